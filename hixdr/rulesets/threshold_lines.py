"""Propose lines for Suricata's threshold.config.

There, "src" is the sender of the packet that matched, while an event's source opened the connection. `by_either` and
`by_both` hold whichever way the packet went. `by_src` and `by_dst` are used only where the rule states its direction.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from hixdr.config.site import Allowance
from hixdr.rulesets.harmless import is_harmless
from hixdr.rulesets.noise import Noise
from hixdr.rulesets.proposal import Proposal
from hixdr.rulesets.simulation import WINDOW_SECONDS, Trial

TARGET = "threshold.config"
_ADDRESSES_WEIGHED = 1000
_ADDRESSES_IN_A_LINE = 16

_SOURCE, _DESTINATION = pl.col("source"), pl.col("destination")


def suppressions(noise: Noise, rule: dict[str, Any], allow: Sequence[Allowance]) -> Iterator[Proposal]:
    start = f"suppress {_identity(rule)}"
    if is_harmless(allow, noise.rule, []):
        yield Proposal(TARGET, "no alerts at all", Trial(pl.lit(True)), lambda _: start)
        return
    relays = set(noise.talkers.filter("relayed")["destination"])
    leading = noise.leading(_SOURCE, _ADDRESSES_WEIGHED) + noise.leading(_DESTINATION, _ADDRESSES_WEIGHED)
    ranked = dict.fromkeys(address for address, _ in sorted(leading, key=lambda talker: -talker[1]))
    addresses = [address for address in ranked if is_harmless(allow, noise.rule, [address], address in relays)]
    if addresses := addresses[:_ADDRESSES_IN_A_LINE]:
        listed = addresses[0] if len(addresses) == 1 else f"[{','.join(addresses)}]"
        trial = Trial(_SOURCE.is_in(addresses) | _DESTINATION.is_in(addresses))
        effect = f"no alerts that involve {', '.join(addresses)}"
        yield Proposal(TARGET, effect, trial, lambda _: f"{start}, track by_either, ip {listed}")


def limits(rule: dict[str, Any]) -> Iterator[Proposal]:
    """Alternatives, the narrowest first: a rule can have one threshold only."""
    pair = pl.concat_str(
        pl.min_horizontal(_SOURCE, _DESTINATION), pl.max_horizontal(_SOURCE, _DESTINATION), separator=" "
    )
    yield _limit(rule, "by_both", pair, "pair of addresses")
    flow = " ".join(condition for condition in rule["conditions"] if condition.startswith("flow:"))
    if direction := re.search("(to_server|from_client)|to_client|from_server", flow):
        client, server = ("by_src", "by_dst") if direction[1] else ("by_dst", "by_src")
        yield _limit(rule, client, _SOURCE, "client")
        yield _limit(rule, server, _DESTINATION, "server")


def _limit(rule: dict[str, Any], track: str, key: pl.Expr, each: str) -> Proposal:
    line = f"threshold {_identity(rule)}, type limit, track {track}, count 1, seconds {WINDOW_SECONDS}"
    return Proposal(TARGET, f"one alert an hour for each {each}", Trial(pl.lit(True), key), lambda _: line)


def _identity(rule: dict[str, Any]) -> str:
    gid, _, sid = rule["id"].rpartition(":")
    return f"gen_id {gid or 1}, sig_id {sid}"

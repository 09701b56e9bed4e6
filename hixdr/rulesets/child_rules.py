"""Propose Wazuh child rules that quiet one talker of a noisy rule.

A child has level 1, never 0: it is then tried after its graver siblings and cannot take an event from them. A rate
limit adds a grandchild with `ignore`, which falls back to the quiet child until the window ends. It has the level,
groups and techniques of the original, so that dashboards still find it.

Log text enters a rule only as a checked address, or as a pattern in which all but letters and digits are escaped.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from ipaddress import ip_address
from typing import Any

import polars as pl

from hixdr.config.site import Allowance
from hixdr.rulesets.harmless import is_harmless
from hixdr.rulesets.noise import Noise
from hixdr.rulesets.proposal import Proposal
from hixdr.rulesets.simulation import WINDOW_SECONDS, Trial

TARGET = "local_rules.xml"
TALKERS_TRIED = 8

_LONGEST_NAME = 128
# Where a record keeps the address that became the event's source, and the field that a rule tests for it.
_ADDRESS_FIELDS = {
    "srcip": None,  # It has an element of its own.
    "src_ip": "src_ip",
    "ipAddress": "win.eventdata.ipAddress",
    "sourceIp": "win.eventdata.sourceIp",
}
_RULE_ID = re.compile(r'"rule"\s*:\s*\{(?:[^{}"]|"(?:[^"\\]|\\.)*"|\{[^{}]*\})*?"id"\s*:\s*"?(\d+)')
_LOGGED_HOSTNAME = re.compile(r'"predecoder"\s*:\s*\{[^{}]*"hostname"\s*:\s*"([^"]*)"')
_PLAIN_DESCRIPTION = re.compile(r"(?:[^<\\$]|\$\([\w.]+\))+")


@dataclass(frozen=True)
class _Scope:
    """The alerts of one talker, said once for Wazuh and once for the simulation."""

    who: str
    conditions: tuple[str, ...]
    matches: pl.Expr
    addresses: tuple[str | None, ...]
    relay: bool = False
    repeats_itself: bool = True


def repeating_rule(record: str) -> str | None:
    """The id of the Wazuh rule that repeated a Suricata alert: 86601, unless the user wrote their own."""
    return found[1] if (found := _RULE_ID.search(record)) else None


def proposals(
    noise: Noise, parent: dict[str, Any], records: dict[int, str], allow: Sequence[Allowance], limit: bool
) -> Iterator[Proposal]:
    """`records` holds a log line of each of the first talkers. Without `limit`, only suppressions."""
    spell = partial(_spelled, noise.rule, parent)
    if is_harmless(allow, noise.rule, []):
        conditions = () if noise.ruleset == "wazuh" else (_field("alert.signature_id", [noise.rule]),)
        whole = _Scope("at all", conditions, pl.lit(True), ())
        yield Proposal(TARGET, "no alerts at all", Trial(whole.matches), partial(spell, whole, False))
        return
    scopes = _host_scopes(noise, records) if noise.ruleset == "wazuh" else _signature_scopes(noise)
    for scope in {scope.conditions: scope for scope in scopes}.values():
        if is_harmless(allow, noise.rule, scope.addresses, scope.relay):
            yield Proposal(TARGET, f"no alerts {scope.who}", Trial(scope.matches), partial(spell, scope, False))
        elif limit and scope.repeats_itself:
            trial = Trial(scope.matches, pl.lit(""), whole_seconds=True)
            yield Proposal(TARGET, f"one alert an hour {scope.who}", trial, partial(spell, scope, True))


def _signature_scopes(noise: Noise) -> Iterator[_Scope]:
    for talker in noise.talkers.head(TALKERS_TRIED).drop_nulls(["source", "destination"]).iter_rows(named=True):
        # The record names the packet's sender first, which can be either end.
        ends = sorted({talker["source"], talker["destination"]})
        spellings = [spelling for end in ends for spelling in _as_suricata_spells(end)]
        fields = {"alert.signature_id": [noise.rule], "src_ip": spellings, "dest_ip": spellings}
        conditions = tuple(_field(name, values) for name, values in fields.items())
        matches = pl.col("source").is_in(ends) & pl.col("destination").is_in(ends)
        yield _Scope(f"between {ends[0]} and {ends[-1]}", conditions, matches, tuple(ends), talker["relayed"])


def _as_suricata_spells(address: str) -> list[str]:
    return list(dict.fromkeys([address, ip_address(address).exploded]))


def _host_scopes(noise: Noise, records: dict[int, str]) -> Iterator[_Scope]:
    for talker in noise.talkers.head(TALKERS_TRIED).iter_rows(named=True):
        host, source, record = talker["host"], talker["source"], records.get(talker["origin"], "")
        # A rule's `hostname` is the agent's name. On the manager itself it is the name in the log line.
        logged = _LOGGED_HOSTNAME.search(record)
        if not host or len(host) > _LONGEST_NAME or (talker["on_manager"] and logged and logged[1] != host):
            continue
        on_host = f'<hostname type="pcre2">{_exactly([host])}</hostname>'
        matches = pl.col("host") == pl.lit(host)
        alike = noise.talkers.filter(matches)
        # An agent's address can change, and then an entry about one of them does not cover the agent.
        address = talker["host_address"] if alike["host_address"].n_unique() == 1 else None
        if source and (from_source := _source_condition(source, record)):
            matches &= pl.col("source") == pl.lit(source)
            yield _Scope(f"from {source} on {host}", (on_host, from_source), matches, (source, address))
        elif alike["source"].is_null().all():
            same = alike["least_detail"].min() == alike["most_detail"].max()
            yield _Scope(f"on {host}", (on_host,), matches, (address,), repeats_itself=same)


def _source_condition(address: str, record: str) -> str | None:
    for key, field in _ADDRESS_FIELDS.items():
        if found := re.search(rf'"{key}"\s*:\s*"((?:::ffff:)?{re.escape(address)})"', record):
            return _field(field, [found[1]]) if field else f"<srcip>{found[1]}</srcip>"
    return None


def _field(name: str, values: list[str]) -> str:
    return f'<field name="{name}" type="pcre2">{_exactly(values)}</field>'


def _exactly(values: list[str]) -> str:
    """In a file that defines a variable, Wazuh takes `$` for the start of one. `\\z` is safe everywhere."""
    escaped = "|".join("".join(map(_literal, value.encode())) for value in values)
    return rf"^(?:{escaped})\z" if len(values) > 1 else rf"^{escaped}\z"


def _literal(byte: int) -> str:
    character = chr(byte)
    if re.fullmatch(r"[A-Za-z0-9_:-]", character):
        return character
    return r"\." if character == "." else rf"\x{byte:02x}"


def _spelled(noisy_id: str, parent: dict[str, Any], scope: _Scope, limited: bool, unused_ids: Iterator[int]) -> str:
    groups = "".join(f"{group}," for group in parent["groups"] if re.fullmatch(r"[\w.-]+", group, re.ASCII))
    quiet = next(unused_ids)
    lines = [f'<group name="hixdr_tuning,{groups}">']
    lines += _rule(f'id="{quiet}" level="1"', parent["id"], scope.conditions, f"Known noise of rule {noisy_id}")
    if limited:
        attributes = f'id="{next(unused_ids)}" level="{parent["level"]}" ignore="{WINDOW_SECONDS}"'
        plain = _PLAIN_DESCRIPTION.fullmatch(parent["description"]) and parent["description"].isprintable()
        description = parent["description"] if plain else f"Rule {parent['id']}"
        techniques = "".join(f"<id>{technique}</id>" for technique in parent["techniques"])
        mitre = [f"<mitre>{techniques}</mitre>"] if techniques else []
        lines += _rule(attributes, str(quiet), mitre, f"{description} (once an hour)")
    return "\n".join([*lines, "</group>"])


def _rule(attributes: str, parent: str, elements: Sequence[str], description: str) -> list[str]:
    body = [f"<if_sid>{parent}</if_sid>", *elements, f"<description>{description}</description>"]
    return [f"  <rule {attributes}>", *(f"    {line}" for line in body), "  </rule>"]

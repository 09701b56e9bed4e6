"""An nftables table of hixdr's own, replaced whole in one transaction. The kernel ends timed measures by itself.

Wazuh's response script runs this file too, so it keeps to the standard library of Python 3.9.
"""

from __future__ import annotations

import math
import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from ipaddress import ip_network
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hixdr.respond.measures import Measure

_SETS = {"block_peer": "blocked", "rate_limit_peer": "slowed", "isolate_host": "isolated"}
_FAMILIES = {4: "ip", 6: "ip6"}
_PACKETS_A_SECOND = 50
_ENDS = (("saddr", "daddr"), ("daddr", "saddr"))


class Nftables:
    place = "nftables"
    actions = tuple(_SETS)
    refresh = 30.0

    def __init__(self, management: Sequence[str], table: str = "hixdr", *, on_target: bool = False) -> None:
        """`on_target`: this is the very machine that is to be isolated."""
        self._management = [ip_network(network) for network in management]
        self._table, self._on_target = table, on_target

    def impose(self, measure: Measure, standing: Sequence[Measure]) -> str:
        routes = _forwards(6 if ":" in measure.target else 4)
        if measure.name == "isolate_host" and not (routes or self._on_target):
            raise NotImplementedError("this machine routes no traffic, so it cannot isolate another")
        self.restore(standing)
        return "for all traffic through this machine" if routes else "for this machine's own traffic only"

    def lift(self, measure: Measure, standing: Sequence[Measure]) -> None:
        self.restore(standing)

    def restore(self, standing: Sequence[Measure]) -> None:
        _nft(self.script(standing, time.time()))

    def life(self) -> object:
        return None

    def check(self) -> str:
        _nft(self.script([], 0) + self._whole([], 0), "--check")
        return "the kernel accepts hixdr's table"

    def script(self, standing: Sequence[Measure], now: float) -> str:
        current = [measure for measure in standing if measure.until is None or measure.until > now]
        return f"add table inet {self._table}\ndelete table inet {self._table}\n" + (
            self._whole(current, now) if current else ""
        )

    def _whole(self, current: Sequence[Measure], now: float) -> str:
        sets, blocks, isolation = [], [], []
        for version, ip in _FAMILIES.items():
            kind = f"type ipv{version}_addr"
            own = [measure for measure in current if (":" in measure.target) == (version == 6)]
            for action, name in _SETS.items():
                members = [_element(measure, now) for measure in own if measure.name == action]
                sets.append(f"set {name}{version} {{ {kind}; flags timeout;{_elements(members)} }}")
            open_to = [str(network) for network in self._management if network.version == version]
            sets.append(f"set management{version} {{ {kind}; flags interval; auto-merge;{_elements(open_to)} }}")
            for end, other in _ENDS:
                rate = f"{end}_rate{version}"
                limit = f"{ip} {end} limit rate over {_PACKETS_A_SECOND}/second burst {_PACKETS_A_SECOND} packets"
                sets.append(f"set {rate} {{ {kind}; flags dynamic, timeout; timeout 1m; size 65535; }}")
                blocks.append(f"{ip} {end} @blocked{version} counter drop")
                blocks.append(f"{ip} {end} @slowed{version} update @{rate} {{ {limit} }} counter drop")
                isolation.append(f"{ip} {end} @isolated{version} {ip} {other} != @management{version} counter drop")
        # Without its address and its neighbours, an isolated machine would lose the management path too.
        upkeep = [
            "udp sport { 67, 68, 546, 547 } udp dport { 67, 68, 546, 547 } accept",
            "icmpv6 type { nd-router-solicit, nd-router-advert, nd-neighbor-solicit, nd-neighbor-advert } accept",
        ]
        hooks = {"input": ['iif "lo" accept', *upkeep], "forward": [], "output": ['oif "lo" accept', *upkeep]}
        chains = [
            f"chain {hook} {{\n type filter hook {hook} priority -10;\n "
            + "\n ".join([*blocks, *spared, *isolation, "}"])
            for hook, spared in hooks.items()
        ]
        return "\n".join([f"table inet {self._table} {{", *sets, *chains, "}\n"])


def _element(measure: Measure, now: float) -> str:
    return measure.target + ("" if measure.until is None else f" timeout {math.ceil(measure.until - now)}s")


def _elements(members: Sequence[str]) -> str:
    return f" elements = {{ {', '.join(members)} }}" if members else ""


def _forwards(version: int) -> bool:
    switch = Path("/proc/sys/net", "ipv4/ip_forward" if version == 4 else "ipv6/conf/all/forwarding")
    return switch.exists() and switch.read_text().strip() != "0"


def _nft(script: str, *flags: str) -> None:
    program = shutil.which("nft", path=f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/sbin")
    if not program:
        raise NotImplementedError("the program nft is not installed")
    try:
        ran = subprocess.run([program, *flags, "-f", "-"], input=script, text=True, capture_output=True, timeout=30)
    except subprocess.TimeoutExpired:
        raise TimeoutError("nft did not end within 30 s") from None
    if ran.returncode:
        cause = ran.stderr.strip().partition("\n")[0]
        raise OSError(f"nft failed: {cause}" + (". It needs CAP_NET_ADMIN" if "not permitted" in cause else ""))

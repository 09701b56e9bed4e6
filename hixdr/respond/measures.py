"""What an action may be aimed at. Actuators take only a `Measure`, and none can be made of text that is not a target.

Wazuh's response script runs this file too, so it keeps to the standard library of Python 3.9.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from pathlib import Path

# Each network with the words that follow an address in it, as in "is loopback".
Protected = list[tuple["IPv4Network | IPv6Network", str]]

ON_ADDRESSES = ("watch_peer", "rate_limit_peer", "block_peer", "ban_peer", "isolate_host")
OWN, RESOLVER = "is this machine's own address", "is this machine's resolver"
BUILT_IN_ACCOUNTS = ("root", "administrator", "wazuh", "ossec", "hixdr")

_NO_MACHINE = {
    "is loopback": ("127.0.0.0/8", "::1"),
    "is multicast": ("224.0.0.0/4", "ff00::/8"),
    "is link-local": ("169.254.0.0/16", "fe80::/10"),
    "is no single machine": ("0.0.0.0/8", "240.0.0.0/4", "::"),
}
# The last four bytes of these are an IPv4 address.
_CARRIERS = [IPv6Network(network) for network in ("::/96", "::ffff:0:0:0/96", "64:ff9b::/96", "64:ff9b:1::/48")]
_DOMAIN = re.compile(r"(?=.{,253}$)([a-z0-9_][a-z0-9_-]{,62}\.)+[a-z][a-z0-9-]{1,62}")
_ACCOUNT = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]{,31}")
_NET = Path("/proc/self/net")
_RESOLVER_FILES = (Path("/etc/resolv.conf"), Path("/run/systemd/resolve/resolv.conf"))


@dataclass(frozen=True)
class Measure:
    """Something to keep in force. A ban is a `block_peer` with no end."""

    name: str
    target: str
    # Seconds since 1970.
    until: float | None = None
    incident: str = ""
    # The Wazuh agent of the machine, for its isolation and its accounts.
    agent: str = ""

    def __post_init__(self) -> None:
        if self.target != spelled(self.name, self.target) or not re.fullmatch("[0-9a-f]*", self.incident + self.agent):
            raise ValueError("the target is not in its one spelling")

    @property
    def key(self) -> tuple[str, str, str]:
        return self.name, self.target, self.agent


def spelled(name: str, target: str) -> str:
    """The one spelling of that action's target, or a `ValueError`."""
    if name in ON_ADDRESSES:
        return str(address_of(target))
    if name == "block_domain":
        if target.isascii() and _DOMAIN.fullmatch(domain := target.lower().removesuffix(".")):
            return domain
        raise ValueError(f"{target[:80]!a} is not a domain")
    if name == "disable_account":
        if _ACCOUNT.fullmatch(target):
            return target
        raise ValueError(f"{target[:80]!a} is not the name of a local account")
    raise ValueError(f"{name[:80]!a} is not an action with a target")


def address_of(text: str) -> IPv4Address | IPv6Address:
    # `ipaddress` takes any text for the zone after a "%".
    with suppress(ValueError):
        if "%" not in text:
            address = ip_address(text)
            return getattr(address, "ipv4_mapped", None) or address
    raise ValueError(f"{text[:80]!a} is not an address")


def aliases(target: str) -> list[IPv4Address | IPv6Address]:
    """The address, and the IPv4 ones for which it stands behind a translator or a tunnel."""
    address = address_of(target)
    if isinstance(address, IPv4Address):
        return [address]
    carried = [IPv4Address(address.packed[-4:]) for network in _CARRIERS if address in network]
    return [address, *carried, *filter(None, [address.sixtofour]), *(address.teredo or ())]


def protection(target: str, protected: Iterable[tuple[IPv4Network | IPv6Network, str]]) -> str | None:
    """Why the address must not be touched."""
    fixed = [(ip_network(network), why) for why, networks in _NO_MACHINE.items() for network in networks]
    spellings = aliases(target)
    found = (why for network, why in (*fixed, *protected) if any(address in network for address in spellings))
    return next((f"{target} {why}." for why in found), None)


def of_this_machine() -> Protected:
    """Its addresses, gateways and resolvers, as Linux tells them now."""
    local = re.findall(r"-- ([\d.]+)\n((?: +/32 .*\n)+)", _read(_NET / "fib_trie"))
    resolvers = "\n".join(map(_read, _RESOLVER_FILES))
    found = {
        OWN: [
            *(address for address, routes in local if "LOCAL" in routes),
            *(str(IPv6Address(int(row[0], 16))) for row in _rows("if_inet6")),
        ],
        "is a broadcast address": [address for address, routes in local if "BROADCAST" in routes],
        "is this machine's gateway": [
            *(str(IPv4Address(int(row[2], 16).to_bytes(4, sys.byteorder))) for row in _rows("route")[1:]),
            *(str(IPv6Address(int(row[4], 16))) for row in _rows("ipv6_route")),
        ],
        RESOLVER: re.findall(r"(?m)^\s*nameserver\s+([0-9a-fA-F.:]+)", resolvers),
    }
    return [pair for why, addresses in found.items() for pair in as_protected(addresses, why)]


def as_protected(texts: Iterable[str], why: str) -> Iterator[tuple[IPv4Network | IPv6Network, str]]:
    """Those of the texts that are addresses."""
    for text in dict.fromkeys(texts):
        with suppress(ValueError):
            yield ip_network(address_of(text.partition("%")[0])), why


def _rows(name: str) -> list[list[str]]:
    return [line.split() for line in _read(_NET / name).splitlines()]


def _read(path: Path) -> str:
    # A machine without IPv6 or systemd lacks some of them.
    try:
        return path.read_text(errors="replace")
    except FileNotFoundError:
        return ""

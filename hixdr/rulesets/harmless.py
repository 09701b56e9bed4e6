"""Decide whether the user's allowlist covers all that a tuning line would silence.

A line can name only a rule and some addresses, and it never expires. An entry that is narrower than that, by a domain,
a kind of finding or a date, permits no line.
"""

from collections.abc import Iterable, Sequence
from ipaddress import ip_address

from hixdr.config.site import Allowance


def is_harmless(entries: Sequence[Allowance], rule: str, addresses: Iterable[str | None], relay: bool = False) -> bool:
    """Whether every alert of this rule that involves all these addresses is allowed.

    A `relay` is a resolver or proxy. Allowing it says nothing of what its clients ask, so the entry must name the rule.
    """
    involved = [ip_address(address) for address in addresses if address]
    for entry in entries:
        if entry.domain or entry.kind or entry.until or entry.rule not in (None, rule) or (relay and not entry.rule):
            continue
        named = entry.address or entry.network
        demands = [networks for networks in ((named,) if named else (), entry.hosts) if networks]
        if all(any(address in network for address in involved for network in networks) for networks in demands):
            return True
    return False

"""Work out the home networks when the user names none: the private ranges, and what the logs show to be local."""

from collections import Counter
from ipaddress import collapse_addresses, ip_network
from typing import Any

import polars as pl

from hixdr.config.values import IPNetwork
from hixdr.features.addresses import GROUP_NETS, LINK_NETS, PRIVATE_NETS, Addresses

_MAX_ADDRESSES = 100_000
_SAMPLE_ROWS = 2_000
_MIN_PARTNERS = 5


class HomeSurvey:
    def __init__(self) -> None:
        self._shown: dict[str, set[str]] = {}
        # Of the sampled connections between two public addresses: who took part, and with whom.
        self._public_pairs: Counter[tuple[str, str]] = Counter()
        self._sampled = 0

    def saved(self) -> list[Any]:
        """As JSON values."""
        shown = {reason: sorted(addresses) for reason, addresses in self._shown.items()}
        return [shown, [(*ends, count) for ends, count in self._public_pairs.items()], self._sampled]

    def restore(self, saved: list[Any]) -> None:
        shown, pairs, self._sampled = saved
        self._shown = {reason: set(addresses) for reason, addresses in shown.items()}
        self._public_pairs = Counter({(one, other): count for one, other, count in pairs})

    def observe(self, events: pl.DataFrame) -> None:
        for side in ("source", "destination"):
            self._note("marked local by Zeek", events[f"{side}.ip"].filter(events[f"hixdr.{side}_local"]))
        self._note("a Wazuh agent or a DHCP client", events["host.ip"])

        ends = events.select("source.ip", "destination.ip").drop_nulls()
        ends = ends.gather_every(len(ends) // _SAMPLE_ROWS + 1)
        if len(self._public_pairs) < _MAX_ADDRESSES:
            public = _public(*ends.get_columns()).implode()
            self._public_pairs.update(ends.filter(pl.all_horizontal(pl.all().is_in(public))).iter_rows())
            self._sampled += len(ends)

    def networks(self) -> list[tuple[IPNetwork, str]]:
        """Each network with the reason for it."""
        found: list[tuple[IPNetwork, str]] = [(network, "private") for network in PRIVATE_NETS]
        known: set[str] = set()
        for reason, addresses in sorted(self._shown.items()):
            found += [(network, reason) for network in _collapse(addresses - known)]
            known |= addresses
        return found + [(network, "at the centre of the traffic") for network in _collapse(self._centres(known))]

    def _note(self, reason: str, addresses: pl.Series) -> None:
        shown = self._shown.setdefault(reason, set())
        if len(shown) < _MAX_ADDRESSES and addresses.null_count() < len(addresses):
            shown.update(_public(addresses))

    def _centres(self, known: set[str]) -> set[str]:
        """A sensor sees its own machines' traffic: where neither end is known as home, the busy end is."""
        pairs = {ends: count for ends, count in self._public_pairs.items() if known.isdisjoint(ends)}
        centres: set[str] = set()
        while sum(pairs.values()) > self._sampled / 20:
            partners = Counter(address for ends in pairs for address in ends)
            centre = min(partners, key=lambda address: (-partners[address], address))
            if partners[centre] < max(_MIN_PARTNERS, len(pairs) / 100):
                break
            # IPv6 machines change the lower half of their address every day.
            centre_net = _site_of(centre)
            members = {address for address in partners if ":" in address and _site_of(address) == centre_net}
            centres.add(centre)
            pairs = {ends: count for ends, count in pairs.items() if (members | {centre}).isdisjoint(ends)}
        return centres


def _public(*columns: pl.Series) -> pl.Series:
    addresses = Addresses(*columns)
    return addresses.texts.filter(~addresses.within([*PRIVATE_NETS, *LINK_NETS, *GROUP_NETS]))


def _site_of(address: str) -> IPNetwork:
    return ip_network(f"{address}/64" if ":" in address else address, strict=False)


def _collapse(addresses: set[str]) -> list[IPNetwork]:
    networks = set(map(_site_of, addresses))
    return [
        *collapse_addresses(network for network in networks if network.version == 4),
        *collapse_addresses(network for network in networks if network.version == 6),
    ]

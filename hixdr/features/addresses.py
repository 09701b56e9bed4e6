"""Where addresses lie: at home, outside, or with no single machine."""

import socket
from collections.abc import Iterable, Sequence
from ipaddress import ip_network

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hixdr.config.values import IPNetwork
from hixdr.features.ids import NO_ID, distinct_ids, joint_id

NOWHERE, HOME, OUTSIDE, GROUP = range(4)

PRIVATE_NETS = tuple(map(ip_network, ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7"]))
# These never cross a router, so they are at home whatever the user lists.
LINK_NETS = tuple(map(ip_network, ["127.0.0.0/8", "169.254.0.0/16", "::1/128", "fe80::/10"]))
GROUP_NETS = tuple(map(ip_network, ["0.0.0.0/32", "224.0.0.0/4", "255.255.255.255/32", "::/128", "ff00::/8"]))

LITERAL = r"^[0-9.]+$|:"
_IPV4_IN_IPV6 = 0xFFFF << 32
_WORD = (1 << 64) - 1


class Addresses:
    """Distinct addresses as 128-bit numbers, IPv4 in its mapped form."""

    def __init__(self, *columns: pl.Series) -> None:
        self.texts = pl.concat([column.rename("address") for column in columns]).drop_nulls().unique()
        text = pl.col("address")
        spelled = pl.when(text.str.contains(":", literal=True)).then(text).otherwise("::ffff:" + text)
        addresses = self.texts.to_frame().select(spelled).to_series().to_list()
        packed = b"".join([socket.inet_pton(socket.AF_INET6, address) for address in addresses])
        self._high, self._low = np.frombuffer(packed, ">u8").astype(np.uint64).reshape(-1, 2).T
        self._ipv4 = (self._high == 0) & (self._low >> 32 == 0xFFFF)

    def within(self, networks: Iterable[IPNetwork]) -> NDArray[np.bool_]:
        by_size: dict[tuple[int, int], list[int]] = {}
        for network in networks:
            first = int(network.network_address) | (_IPV4_IN_IPV6 if network.version == 4 else 0)
            by_size.setdefault((network.version, network.max_prefixlen - network.prefixlen), []).append(first)
        inside = np.zeros(len(self.texts), bool)
        for (version, free_bits), firsts in by_size.items():
            mask = -1 << free_bits
            masked = _fold(self._high & np.uint64(mask >> 64 & _WORD), self._low & np.uint64(mask & _WORD))
            wanted = _fold(*np.array([divmod(first, 1 << 64) for first in firsts], np.uint64).T)
            inside |= np.isin(masked, wanted) & (self._ipv4 == (version == 4))
        return inside

    def table(self, home_nets: Sequence[IPNetwork]) -> pl.DataFrame:
        """Each address with its id, its zone, and the id of its /24 or /48: a service's servers sit side by side."""
        zone = np.select([self.within(GROUP_NETS), self.within([*home_nets, *LINK_NETS])], [GROUP, HOME], OUTSIDE)
        prefix = np.where(self._ipv4, self._low >> 8, self._high >> 16 | 1 << 60).astype(np.int64)
        columns = {"id": distinct_ids(self.texts), "zone": zone.astype(np.int8), "net": prefix}
        return pl.DataFrame({"address": self.texts, **columns}).with_columns(net=joint_id("net"))


def _fold(high: NDArray[np.uint64], low: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return high * np.uint64(0x9E3779B97F4A7C15) + low


def look_up(addresses: pl.Series, home_nets: Sequence[IPNetwork], prefix: str) -> pl.DataFrame:
    """The columns of `Addresses.table` for each row, as `prefix`, `prefix_zone` and `prefix_net`."""
    table = Addresses(addresses).table(home_nets)
    found = addresses.to_frame("address").join(table, on="address", how="left", maintain_order="left")
    return found.select(
        pl.col("id").fill_null(NO_ID).alias(prefix),
        pl.col("zone").fill_null(NOWHERE).alias(f"{prefix}_zone"),
        pl.col("net").fill_null(NO_ID).alias(f"{prefix}_net"),
    )

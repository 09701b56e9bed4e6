"""Learn from the logs what must not be blocked: who resolves, relays and routes, and whom many hosts rely on.

It meets every record, so it works on columns and remembers by hash what it has stored. Where it errs, it protects.
"""

import time
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hixdr.config import Settings
from hixdr.features.addresses import LINK_NETS, LITERAL, PRIVATE_NETS, Addresses
from hixdr.store.database import Store
from hixdr.store.duties import Watcher

# A domain is counted under its last two, three and four labels.
MOST_LABELS = 4
_DAY = 86_400
_KEEP, _KEEP_LEASES = 7 * _DAY, 30 * _DAY
_MOST_HASHES, _MOST_ROWS = 2_000_000, 200_000
# Past this, a higher count changes no decision that is worth a write.
_MOST_HOSTS = 256
_HOST_BITS = np.uint64(24)
# Router advertisement, redirect and time exceeded.
_ROUTER_ICMP, _ROUTER_ICMP6 = [9, 5, 11], [134, 137, 3]
_DHCP_SERVER = 67

_SOURCE, _DESTINATION, _KIND = pl.col("source.ip"), pl.col("destination.ip"), pl.col("hixdr.kind")


class Sightings(Watcher):
    _is_tidy: bool

    def __init__(self, settings: Settings) -> None:
        self._home = [*settings.home_nets, *PRIVATE_NETS, *LINK_NETS]
        self._many = settings.response.many_hosts
        self._begin_day()

    def read(self, store: Store, events: pl.DataFrame) -> None:
        if time.time() > self._day_ends or len(self._pairs) > _MOST_HASHES or len(self._told) > _MOST_ROWS:
            self._begin_day()
        if not self._is_tidy:
            _forget(store)
            self._is_tidy = True
        self._note_reliance(store, events)
        self._note_roles(store, events)
        self._note_machines(store, events)

    def _begin_day(self) -> None:
        # Sorted. The upper bits stand for a target and the lower for a host, so a target's hosts lie side by side.
        self._pairs: NDArray[np.uint64] = np.zeros(0, np.uint64)
        self._told: set[tuple[str, ...]] = set()
        self._day_ends: float = time.time() + _DAY
        self._is_tidy = False

    def _note_reliance(self, store: Store, events: pl.DataFrame) -> None:
        pairs = _served(events)
        targets = pairs["target"].hash().to_numpy() >> _HOST_BITS << _HOST_BITS
        keys, rows = np.unique(targets | pairs["host"].to_numpy() >> (np.uint64(64) - _HOST_BITS), return_index=True)
        places = np.searchsorted(self._pairs, keys)
        new = self._pairs.take(places, mode="clip") != keys if len(self._pairs) else np.ones(len(keys), bool)
        if not new.any():
            return
        self._pairs = np.insert(self._pairs, places[new], keys[new])

        grown, first, added = np.unique(targets[rows[new]], return_index=True, return_counts=True)
        last = grown | np.uint64((1 << int(_HOST_BITS)) - 1)
        hosts = np.searchsorted(self._pairs, last, "right") - np.searchsorted(self._pairs, grown)
        due = (hosts >= self._many) & (hosts - added < _MOST_HOSTS)
        store.db.executemany(
            "INSERT INTO reliance VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET hosts = ?2, seen_at = ?3"
            f" WHERE ?2 >= hosts OR seen_at < ?3 - {_KEEP - 2 * _DAY}",
            _stamped(pl.DataFrame([pairs["target"][rows[new][first[due]]], pl.Series("hosts", hosts[due])]).rows()),
        )

    def _note_roles(self, store: Store, events: pl.DataFrame) -> None:
        port, icmp = pl.col("destination.port"), pl.col("hixdr.icmp_type")
        udp = (_KIND == "flow") & (pl.col("network.transport") == "udp")
        replied = udp & (pl.col("destination.packets") > 0)
        of_router = pl.when(_SOURCE.str.contains(":", literal=True)).then(icmp.is_in(_ROUTER_ICMP6))
        signs = [
            ("a resolver", _DESTINATION, (port == 53) & (replied | pl.col("dns.response_code").is_not_null())),
            ("a proxy", _DESTINATION, pl.col("hixdr.proxied") & (pl.col("http.response.status_code") < 400)),
            ("a DHCP server or relay", _SOURCE, udp & (pl.col("source.port") == _DHCP_SERVER)),
            ("a DHCP server or relay", _DESTINATION, replied & (port == _DHCP_SERVER)),
            ("a router", _SOURCE, icmp.is_not_null() & of_router.otherwise(icmp.is_in(_ROUTER_ICMP))),
        ]
        found = pl.concat(
            events.lazy().filter(sign).select(address=end, role=pl.lit(role), sender=_SOURCE).unique()
            for role, end, sign in signs
        ).collect()
        found = found.drop_nulls()
        if all(row in self._told for row in found.select("address", "role").unique().rows()):
            return
        # A stranger must not earn protection by what he sends.
        senders = Addresses(found["sender"])
        at_home = senders.texts.filter(senders.within(self._home))
        found = found.filter(pl.col("sender").is_in(at_home.implode()) | (pl.col("role") == "a resolver"))
        store.db.executemany("INSERT OR REPLACE INTO roles VALUES (?, ?, ?)", self._untold(found.drop("sender")))

    def _note_machines(self, store: Store, events: pl.DataFrame) -> None:
        if events["agent.id"].null_count() < len(events):
            agents = events.select(host=pl.coalesce("host.ip", "host.name"), agent="agent.id").drop_nulls()
            store.db.executemany("INSERT OR REPLACE INTO agents VALUES (?, ?, ?)", self._untold(agents))
        if events["host.mac"].null_count() < len(events):
            leases = events.lazy().filter(_KIND == "lease")
            leases = leases.select("host.ip", "host.mac", pl.col("@timestamp").to_physical() / 1e6).drop_nulls()
            store.db.executemany(
                "INSERT INTO leases VALUES (?1, ?2, ?3, NULL, ?4) ON CONFLICT DO UPDATE SET mac = ?2, leased_at = ?3,"
                " moved_at = iif(mac = ?2, moved_at, ?3), seen_at = ?4 WHERE ?3 > leased_at",
                _stamped(leases.collect().rows()),
            )

    def _untold(self, rows: pl.DataFrame) -> list[tuple[object, ...]]:
        new = [row for row in rows.unique(keep="last", maintain_order=True).rows() if row not in self._told]
        self._told.update(new)
        return _stamped(new)


def _served(events: pl.DataFrame) -> pl.DataFrame:
    """Each address and domain that has answered a host, with a hash of that host."""
    answered = (pl.col("destination.packets") > 0) & pl.col("hixdr.handshake").fill_null(True)
    host, lazy = _SOURCE.hash().alias("host"), events.lazy().filter(_SOURCE.is_not_null())
    addresses = lazy.filter(((_KIND == "flow") & answered) | _KIND.is_in(["http", "tls", "ssh"]))
    resolved = pl.when(pl.col("dns.response_code") == "NOERROR").then("dns.question.name")
    by_address, by_name = pl.collect_all(
        [
            addresses.select(host, target=_DESTINATION).drop_nulls(),
            lazy.select(host, name=pl.coalesce("destination.domain", resolved)).drop_nulls().unique(),
        ]
    )
    names = by_name.select(pl.col("name").unique()).filter(~pl.col("name").str.contains(LITERAL))
    labels = pl.col("name").str.split(".")
    suffixes = pl.concat(
        names.with_columns(target=labels.list.tail(count).list.join(".")) for count in range(2, MOST_LABELS + 1)
    )
    return pl.concat([by_address, by_name.join(suffixes.unique(), on="name").select("host", "target")])


def _stamped(rows: Sequence[tuple[object, ...]]) -> list[tuple[object, ...]]:
    now = time.time()
    return [(*row, now) for row in rows]


def _forget(store: Store) -> None:
    for table, keep in {"roles": _KEEP, "reliance": _KEEP, "leases": _KEEP_LEASES, "agents": _KEEP_LEASES}.items():
        crowded = f"coalesce((SELECT seen_at FROM {table} ORDER BY seen_at DESC LIMIT 1 OFFSET {_MOST_ROWS}), 0)"
        # Age counts from the newest sighting, so that a stopped service forgets nothing.
        old = f"(SELECT max(seen_at) FROM {table}) - {keep}"
        store.db.execute(f"DELETE FROM {table} WHERE seen_at < max({old}, {crowded})")

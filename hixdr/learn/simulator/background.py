"""Real harmless traffic, copied onto other addresses and hours."""

import polars as pl

from hixdr.config.values import IPNetwork
from hixdr.features.addresses import HOME, OUTSIDE, Addresses
from hixdr.learn.simulator.dice import PUBLIC_OCTETS, Dice

_ADDRESSES = ("source.ip", "destination.ip", "host.ip")
_MOST_MACHINES = 65_000
_BROADCAST = "10.255.255.255"
# A machine with a smaller share of the records is only passing by.
_LEAST_SHARE = 0.02


class Background:
    def __init__(self, events: pl.DataFrame, home_nets: list[IPNetwork]) -> None:
        """`events` are in the order of `hixdr.seen`."""
        table = Addresses(*(events[name] for name in _ADDRESSES)).table(home_nets).sort("address")
        self._home = table.filter(zone=HOME)["address"].head(_MOST_MACHINES)
        self._outside = table.filter(zone=OUTSIDE)["address"].implode()
        self.events = events.drop("agent.id", "host.name", "host.mac", "hixdr.origin").filter(
            pl.col("hixdr.kind") != "lease"
        )
        self.kinds = frozenset(self.events["hixdr.kind"].unique())
        self._clock = self.events["hixdr.seen"].to_physical()
        acting = self.events.select(pl.coalesce("host.ip", "source.ip").alias("address").value_counts(normalize=True))
        busy = acting.unnest("address").filter(pl.col("proportion") >= _LEAST_SHARE)["address"]
        self._machines = self._home.is_in(busy.implode()).arg_true().to_list()

    def copy(self, dice: Dice, number: int, span: float, same_peers: bool) -> tuple[pl.DataFrame, list[str]]:
        """A stretch of at most `span` seconds within that time of 1970, and its main machines' new addresses."""
        first, last, length = self._clock[0], self._clock[-1], int(span * 1e6)
        # A stretch is cut from a longer capture, and a shorter one lands anywhere.
        start = first + int(dice.random() * (last - first - length))
        lo, hi = (self._clock.search_sorted(edge) for edge in (start, start + length))
        moved = [f"fd00:{number + 1:x}::{place + 1:x}" for place in range(len(self._home))]
        moved = [_BROADCAST if old.endswith(".255") else new for old, new in zip(self._home, moved, strict=True)]

        def elsewhere(address: pl.Expr) -> pl.Expr:
            octet = str(PUBLIC_OCTETS[number % len(PUBLIC_OCTETS)])
            far = pl.when(address.is_in(self._outside)).then(address.str.replace(r"^\d+\.", f"{octet}."))
            return address if same_peers else far.otherwise(address)

        events = self.events[lo:hi].with_columns(
            pl.col("@timestamp", "event.end", "hixdr.seen") - pl.duration(microseconds=start),
            *(
                pl.col(name).replace_strict(self._home, moved, default=elsewhere(pl.col(name)), return_dtype=pl.String)
                for name in _ADDRESSES
            ),
            pl.col("dns.resolved_ip").list.eval(elsewhere(pl.element())),
        )
        return events, [moved[place] for place in self._machines]

"""Sizes, packet counts, durations and source ports for simulated connections, borrowed from real ones.

Numbers that were made up would give the simulation away by their roundness or their ratios.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from hixdr.features.memory import Array
from hixdr.learn.simulator.dice import Dice

FIELDS = ("source.bytes", "destination.bytes", "source.packets", "destination.packets", "seconds")
# One textbook connection for each transport and outcome, for logs that hold none.
_TEXTBOOK = {
    ("tcp", "answered"): (1400, 4800, 11, 9, 0.4),
    ("tcp", "refused"): (60, 40, 1, 1, 0.02),
    ("tcp", "silent"): (60, 0, 1, 0, 0),
    ("udp", "answered"): (76, 76, 1, 1, 0.02),
    ("udp", "silent"): (76, 0, 1, 0, 0),
    ("icmp", "answered"): (84, 84, 1, 1, 0.001),
    ("icmp", "silent"): (84, 0, 1, 0, 0),
}
_LONGEST_SECONDS, _MOST_FROM_EACH = 120, 4000
_FIRST_EPHEMERAL_PORT = 1024


def described(events: pl.DataFrame) -> pl.DataFrame:
    """The connections among the events, with their `transport`, `outcome` and `seconds`."""
    transport, replies = pl.col("network.transport").cast(pl.String), pl.col("destination.packets")
    refused = (transport == "tcp") & (pl.col("destination.bytes") <= 64 * replies) & (replies <= 3)
    flows = events.filter(pl.col("hixdr.kind") == "flow").with_columns(
        transport=transport,
        outcome=pl.when(replies == 0).then(pl.lit("silent")).when(refused).then(pl.lit("refused")),
        seconds=(pl.col("event.end") - pl.col("@timestamp")).dt.total_microseconds() / 1e6,
    )
    return flows.drop_nulls(FIELDS).with_columns(pl.col("outcome").fill_null("answered"))


class Shapes:
    def __init__(self, backgrounds: Sequence[pl.DataFrame]) -> None:
        short = (pl.col("seconds") <= _LONGEST_SECONDS) & (pl.col("source.packets") > 0)
        parts = [described(events).filter(short) for events in backgrounds]
        flows = pl.concat((part.sample(min(len(part), _MOST_FROM_EACH), seed=0) for part in parts), how="diagonal")
        self._donors: dict[tuple[str, str], Array] = {}
        for (transport, outcome), textbook in _TEXTBOOK.items():
            real = flows.filter(transport=transport, outcome=outcome).select(pl.col(FIELDS).cast(pl.Float64)).to_numpy()
            donors = np.vstack([real, textbook])
            self._donors[transport, outcome] = donors[np.argsort(donors[:, 0] + donors[:, 1], kind="stable")]
        self._sizes = {key: donors[:, 0] + donors[:, 1] for key, donors in self._donors.items()}
        clients = flows.filter(pl.col("source.port") >= _FIRST_EPHEMERAL_PORT, outcome="answered")
        ports = {name: clients.filter(transport=name)["source.port"].to_numpy() for name in ("tcp", "udp")}
        self._ports = {name: own if len(set(own)) > 1000 else np.arange(32_768, 61_000) for name, own in ports.items()}

    def source_ports(self, dice: Dice, transport: str, count: int) -> Array:
        return np.asarray(dice.many.choice(self._ports[transport], count))

    def draw(self, dice: Dice, transport: str, outcome: str, sizes: Array) -> Array:
        """A row of `FIELDS` for each of the wanted sizes, in bytes both ways."""
        key = (transport, "silent" if (transport, outcome) not in self._donors else outcome)
        known = self._sizes[key]
        if outcome != "answered":
            # A network stack retries in one way, whatever it wanted to say.
            return np.tile(self._donors[key][dice.randrange(len(known))], (len(sizes), 1))
        low, high = np.searchsorted(known, sizes * 0.98), np.searchsorted(known, sizes * 1.02, "right")
        chosen = (low + dice.many.random(len(sizes)) * (high - low)).astype(int).clip(0, len(known) - 1)
        rows, scale = self._donors[key][chosen], (sizes / known[chosen].clip(1))[:, None]
        # Where no real connection comes near, the nearest is stretched.
        rows[:, :4] = np.where(scale > 2, np.ceil(rows[:, :4] * scale), rows[:, :4])
        rows[:, 4] *= dice.many.lognormal(0, 0.02, len(rows))
        return np.asarray(rows)

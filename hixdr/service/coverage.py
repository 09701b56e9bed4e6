"""Say what could not be seen in the logs that were given, and what has not yet had time to learn."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import polars as pl

from hixdr.detect.monitor import WARM_UP_WINDOWS
from hixdr.engine import Scored
from hixdr.features.clock import QUARTER_MICROS

_BLIND_WITHOUT = {
    ("flow",): ("connection records", "scans, floods, uploads and long connections"),
    ("dns",): ("DNS records", "generated domains and DNS tunnels"),
    ("http", "tls"): ("HTTP or TLS records", "beacons through a proxy"),
    ("alert",): ("alerts", "signature matches"),
}
_NOTABLE_LOSS = 0.05
_EARLIEST, _LATEST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


@dataclass
class Coverage:
    """Seeing the same windows twice changes nothing."""

    first: datetime = _LATEST
    last: datetime = _EARLIEST
    any_host: bool = False
    kinds: set[str] = field(default_factory=set)
    modules: set[str] = field(default_factory=set)
    worst_loss: float = 0.0

    def observe(self, judged: Scored) -> None:
        events = judged.events
        lost = pl.col("hixdr.packets_lost")
        first, last, loss = events.select(
            pl.min("@timestamp"), pl.max("event.end"), (lost / pl.col("hixdr.packets_captured").clip(1000)).max()
        ).row(0)
        self.first, self.last = min(self.first, first), max(self.last, last)
        self.worst_loss = max(self.worst_loss, loss or 0)
        self.any_host |= len(judged.hosts) > 0
        self.kinds.update(events["hixdr.kind"].unique())
        self.modules.update(events["event.module"].unique())

    def notes(self) -> list[str]:
        blind = [gap for kinds, gap in _BLIND_WITHOUT.items() if self.kinds.isdisjoint(kinds)]
        notes = [f"With no {records}, hixdr cannot see {what}." for records, what in blind]
        if "wazuh" not in self.modules:
            notes.append("With no Wazuh records, hixdr cannot see what happens on a host, such as privilege use.")
        if not self.any_host:
            notes.insert(0, "No record is about a host in the home networks. Name yours with --home-net.")
        warm_up = timedelta(microseconds=WARM_UP_WINDOWS * QUARTER_MICROS)
        if self.last - self.first < warm_up:
            notes.append(
                f"The monitor is still learning: it needs {warm_up // timedelta(hours=1)} hours of a host's activity. "
                "The site baseline needs one. The rules and the autoencoder work from the first record."
            )
        if self.worst_loss >= _NOTABLE_LOSS:
            notes.append(f"A sensor reports losing {min(self.worst_loss, 1):.0%} of its packets at its worst moment.")
        return notes

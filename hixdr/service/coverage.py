"""Say what could not be seen in the logs that were given, and what has not yet had time to learn."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import polars as pl

from hixdr.detect.monitor import WARM_UP_WINDOWS
from hixdr.engine import Judged
from hixdr.features.clock import QUARTER_MICROS

_BLIND_WITHOUT = {
    ("flow",): ("connection records", "scans, floods, uploads and long connections"),
    ("dns",): ("DNS records", "generated domains and DNS tunnels"),
    ("http", "tls"): ("HTTP or TLS records", "beacons through a proxy"),
    ("alert",): ("alerts", "signature matches"),
}
_NOTABLE_LOSS = 0.05


class Coverage:
    def __init__(self) -> None:
        self.first, self.last = datetime.max.replace(tzinfo=UTC), datetime.min.replace(tzinfo=UTC)
        self._hosts = pl.Series(dtype=pl.Int64)
        self._kinds: Counter[str] = Counter()
        self._modules: set[str] = set()
        self._worst_loss = 0.0

    @property
    def hosts(self) -> int:
        return len(self._hosts)

    def observe(self, judged: Judged) -> None:
        events = judged.events
        lost = pl.col("hixdr.packets_lost")
        first, last, loss = events.select(
            pl.min("@timestamp"), pl.max("event.end"), (lost / pl.col("hixdr.packets_captured").clip(1000)).max()
        ).row(0)
        self.first, self.last = min(self.first, first), max(self.last, last)
        self._worst_loss = max(self._worst_loss, loss or 0)
        self._hosts = pl.concat([self._hosts, judged.hosts]).unique()
        self._kinds.update(events["hixdr.kind"].unique())
        self._modules.update(events["event.module"].unique())

    def notes(self) -> list[str]:
        blind = [gap for kinds, gap in _BLIND_WITHOUT.items() if not any(map(self._kinds.get, kinds))]
        notes = [f"With no {records}, hixdr cannot see {what}." for records, what in blind]
        if "wazuh" not in self._modules:
            notes.append("With no Wazuh records, hixdr cannot see what happens on a host, such as privilege use.")
        if not self.hosts:
            notes.insert(0, "No record is about a host in the home networks. Name yours with --home-net.")
        warm_up = timedelta(microseconds=WARM_UP_WINDOWS * QUARTER_MICROS)
        if self.last - self.first < warm_up:
            notes.append(
                f"The monitor is still learning: it needs {warm_up // timedelta(hours=1)} hours of a host's activity. "
                "The site baseline needs one. The rules and the autoencoder work from the first record."
            )
        if self._worst_loss >= _NOTABLE_LOSS:
            notes.append(f"A sensor reports losing {min(self._worst_loss, 1):.0%} of its packets at its worst moment.")
        return notes

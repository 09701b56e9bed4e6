"""Read from the sources in rounds, and commit each round's lines together with the positions after them."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from hixdr.adapters.sections import Splitter
from hixdr.config import Settings
from hixdr.inputs.live.source import Positions, Source
from hixdr.inputs.live.sources import open_sources
from hixdr.store import journal, logs
from hixdr.store.database import Store
from hixdr.store.journal import Entry
from hixdr.store.logs import Log

ROUND_BYTES = 4 << 20
# Only the first lines tell where in time a log belongs, and there may be thousands of archives.
_FIRST_READ, _LEAST_SHARE, _GROWTH = 4 << 10, 1 << 20, 8
_NO_CLOCK = -(1 << 62)


@dataclass
class Round:
    entries: list[Entry] = field(default_factory=list)
    moved: list[Log] = field(default_factory=list)
    # The logs that have more to give than was taken.
    behind: list[int] = field(default_factory=list)


class Intake:
    def __init__(self, store: Store, settings: Settings, round: int) -> None:
        self._store, self.round = store, round
        self._logs: dict[str, dict[str, Log]] = {}
        self._next_number = logs.next_number(store)
        self._sizes: dict[int, int] = {}
        self.sources = open_sources(settings, store.folder, self._positions)

    def read(self, clock_of: Callable[[int], int | None], *, only_earliest: bool) -> Round:
        """The logs that are furthest back in time come first, so that few records wait for them."""
        ready = [(source, self._log(source, key)) for source in self.sources for key in source.poll()]
        ready.sort(key=lambda one: clock_of(one[1].number) or _NO_CLOCK)
        wanted = 1 if only_earliest else len(ready)
        round, room = Round(), ROUND_BYTES
        for place, (source, log) in enumerate(ready):
            if place >= wanted or room <= 0:
                round.behind.append(log.number)
                continue
            size = min(self._sizes.get(log.number, _FIRST_READ), max(ROUND_BYTES // wanted, _LEAST_SHARE))
            taken = self._take(source, log, size, round)
            room -= taken
            if taken >= size // 2:
                round.behind.append(log.number)
                self._sizes[log.number] = size * _GROWTH
        self.round += bool(round.entries)
        return round

    def commit(self, round: Round) -> None:
        entries = [journal.packed(entry) for entry in round.entries]
        with self._store.transaction():
            journal.append(self._store, entries)
            for log in round.moved:
                logs.save(self._store, log)
        for source in self.sources:
            source.committed()

    def retire(self) -> list[int]:
        """Forget the positions of logs that are gone, and return those logs."""
        gone = [
            log
            for source in self.sources
            if (present := source.present()) is not None
            for key in self._known(source.name).keys() - set(present)
            for log in [self._logs[source.name][key]]
        ]
        with self._store.transaction():
            logs.retire(self._store, [log.number for log in gone])
        for log in gone:
            del self._logs[log.source][log.key]
            self._sizes.pop(log.number, None)
        return [log.number for log in gone]

    def close(self) -> None:
        for source in self.sources:
            source.close()

    def _take(self, source: Source, log: Log, size: int, round: Round) -> int:
        chunk = source.read(log.key, size)
        if chunk.text:
            splitter = Splitter(log.number, log.lines, log.header)
            list(splitter.feed(chunk.text))
            lines = splitter.lines - log.lines
            round.entries.append(
                Entry(self.round + 1, log.number, log.lines, lines, log.header, time.time(), chunk.text)
            )
            log.lines, log.header = splitter.lines, splitter.header
        if chunk.text or (log.name, log.position) != (chunk.name, chunk.position):
            log.name, log.position = chunk.name, chunk.position
            round.moved.append(log)
        return len(chunk.text)

    def _known(self, source: str) -> dict[str, Log]:
        if source not in self._logs:
            self._logs[source] = logs.of_source(self._store, source)
        return self._logs[source]

    def _positions(self, source: str) -> Positions:
        return {key: log.position for key, log in self._known(source).items()}

    def _log(self, source: Source, key: str) -> Log:
        known = self._known(source.name)
        if key not in known:
            known[key] = Log(self._next_number, source.name, key, key)
            self._next_number += 1
        return known[key]

"""Say how the service is doing: in its log, in the store and on its port."""

import json
import logging
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from datetime import UTC, datetime

from hixdr.adapters.tally import Tally
from hixdr.config.service import ServiceSettings
from hixdr.inputs.counting import NAMED_FAULTS
from hixdr.outputs.text import visible
from hixdr.outputs.words import duration
from hixdr.service.health import Health, save_health
from hixdr.service.metrics import HealthServer
from hixdr.store import chain, incidents, logs
from hixdr.store.database import Store
from hixdr.store.duties import CURSOR

# A tool that has been silent for this long was switched off.
_MISSED_FOR = 7 * 86_400
_CLOCK_SLACK, _LATE_TOLD_FOR = 900, 3600  # seconds
_MANY_LATE = 1000  # in one step

_log = logging.getLogger(__name__)


class Reporter:
    def __init__(self, store: Store, settings: ServiceSettings, health: Health) -> None:
        self._store, self._settings, self._health = store, settings, health
        self._faults_named: Counter[int] = Counter()
        self._heard: dict[str, float] = {}
        self._counted_at: int = store.fact(incidents.REVISION, 0)
        self._told_until: int = store.fact(chain.HEAD, {"entry": 0})["entry"]
        self._late, self._late_at = health.records.get("late", 0), 0.0
        self._count_open()
        self._server: HealthServer | None = None
        if port := settings.health_port:
            try:
                self._server = HealthServer(port, deepcopy(health))
            except OSError as error:
                _log.warning("No health port: %s is taken (%s). Set service.health_port.", port, error.strerror)

    def heard(self, sources: Iterable[str]) -> None:
        self._heard.update(dict.fromkeys(sources, time.time()))

    def name_faults(self, tallies: Mapping[int, Tally]) -> None:
        """The first few of each log. The rest are counted."""
        for log, tally in tallies.items():
            for position, cause in tally.faults[: max(NAMED_FAULTS - self._faults_named[log], 0)]:
                self._faults_named[log] += 1
                _log.warning("%s", visible(f"{logs.described(self._store, log).path}:{position}: {cause}"))

    def name_incidents(self) -> None:
        """Those that are worth reading, when they are found or change severity."""
        for entry in list(chain.entries(self._store, "entry > ? ORDER BY entry", [self._told_until])):
            self._told_until = entry.entry
            if entry.what in ("found", "rescored") and (severity := entry.details["severity"]) != "low":
                _log.info("%s", visible(f"{severity} {entry.subject}: {entry.details['summary']}"))

    def report(self, problems: Iterable[str]) -> None:
        health, store = self._health, self._store
        health.updated_at = time.time()
        problems = [*problems, *self._silences(health.updated_at), *self._wrong_clocks()]
        for problem in problems:
            if problem not in health.problems:
                _log.warning("%s", visible(problem))
        if health.problems and not problems:
            _log.info("All is well again.")
        health.problems = problems
        # A full disk is among the problems, and the port still tells of it.
        with suppress(sqlite3.OperationalError):
            revision = store.fact(incidents.REVISION, 0)
            cursors = store.db.execute("SELECT name, value FROM facts WHERE name LIKE ?", [CURSOR + "%"]).fetchall()
            after = "SELECT count(*) FROM incidents WHERE revision > ?"
            health.unsent = {
                name.removeprefix(CURSOR): store.db.execute(after, [json.loads(value)]).fetchone()[0]
                for name, value in cursors
            }
            if revision != self._counted_at:
                self._counted_at = revision
                self._count_open()
            save_health(store, health)
        if self._server:
            self._server.health = deepcopy(health)

    def close(self) -> None:
        if self._server:
            self._server.close()

    def _count_open(self) -> None:
        query = f"SELECT severity, count(*) FROM incidents WHERE status IN {incidents.OPEN} GROUP BY severity"
        self._health.open = dict(self._store.db.execute(query).fetchall())

    def _wrong_clocks(self) -> Iterator[str]:
        for name, feed in self._health.feeds.items():
            if feed.newest - feed.read_at > _CLOCK_SLACK:
                yield f"{name.capitalize()}'s records are dated in the future. Check its clock and time zone."
        late = self._health.records.get("late", 0)
        if late - self._late >= _MANY_LATE:
            self._late_at = self._health.updated_at
        self._late = late
        if self._health.updated_at - self._late_at < _LATE_TOLD_FOR:
            yield "Many records came after their windows closed. Compare the sensors' clocks, or raise service.grace."

    def _silences(self, now: float) -> Iterator[str]:
        health, limit = self._health, self._settings.silent_after
        last = {f"The source {name}": self._heard.get(name, 0) for name in health.sources}
        # With one source, that would say the same as its tools' silence does.
        last = last if len(last) > 1 or not health.feeds else {}
        last |= {
            name.capitalize(): feed.read_at for name, feed in health.feeds.items() if now - feed.read_at < _MISSED_FOR
        }
        for name, heard in last.items():
            if not health.behind and now - max(heard, health.started_at) > limit:
                span = duration(*(datetime.fromtimestamp(moment, UTC) for moment in (0, limit)))
                yield f"{name} has been silent for over {span}. Check that it runs and writes where hixdr reads."

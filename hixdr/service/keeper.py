"""Store a scan's result in the form that `run` does."""

import sqlite3
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from hixdr.config import Settings
from hixdr.engine import Context, Judged
from hixdr.errors import HixdrError
from hixdr.incidents.publish import with_ids
from hixdr.outputs.overview import totals
from hixdr.outputs.result import ScanResult
from hixdr.respond.duties import shadow
from hixdr.schema import POSITION_BITS, split_origin
from hixdr.service import parts
from hixdr.service.health import Health, save_health
from hixdr.service.learning import as_learned
from hixdr.service.publisher import Publisher, Scope
from hixdr.store import drift, hosts, logs, snapshot
from hixdr.store.database import Store
from hixdr.store.incidents import Original
from hixdr.store.lock import locked


class Keeper:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self.settings = store, settings
        self._watchers = parts.watchers(settings)
        self._health = Health("scan")

    def observe(self, judged: Judged) -> None:
        assert judged.activity is not None
        self._health.note_feeds(judged.events, None)
        with self._store.transaction():
            hosts.note(self._store, judged.activity)
            for watcher in self._watchers:
                watcher.read(self._store, judged.events)
                watcher.judged(self._store, judged)

    def keep(
        self,
        findings: pl.DataFrame | None,
        result: ScanResult,
        context: Context,
        read: Callable[[Collection[int]], dict[int, str]],
    ) -> None:
        store, numbers = self._store, logs.number_scanned(self._store, result.logs)
        scanned = {number: own for own, number in enumerate(numbers)}

        def fetch(origins: Collection[int]) -> dict[int, Original]:
            places = {
                origin: (scanned[log], position) for origin in origins for log, position in [split_origin(origin)]
            }
            texts = read([log << POSITION_BITS | position for log, position in places.values()])
            return {
                origin: Original(
                    result.logs[log].path, result.logs[log].unit, texts.get(log << POSITION_BITS | position)
                )
                for origin, (log, position) in places.items()
            }

        if findings is not None:
            publisher = Publisher(store, self.settings, context, fetch, follows=False)
            publisher.publish(with_ids(_renumbered(findings, numbers)), Scope.WHOLE)
        shadow(store, self.settings)
        health = self._health
        health.records = {name: count for name, count in totals(result.logs).items() if name != "read"}
        health.home_nets, health.updated_at = result.home_nets, time.time()
        health.notes = [*result.notes, *drift.notes(store)]
        save_health(store, health)


@contextmanager
def keeping(folder: Path, settings: Settings, config: Path | None) -> Iterator[Keeper]:
    try:
        with Store(folder, create=True) as store, locked(folder):
            if snapshot.exists(store) or store.db.execute("SELECT 1 FROM journal").fetchone():
                raise HixdrError(
                    f"{folder} belongs to `hixdr run`, whose incidents a scan would overwrite. Give another --state."
                )
            learned = as_learned(store, settings)
            parts.put_on_record(store, settings, learned, config)
            yield Keeper(store, learned)
    except sqlite3.OperationalError as error:
        raise HixdrError(f"{folder}: the result cannot be stored ({error}).") from error


def _renumbered(findings: pl.DataFrame, numbers: list[int]) -> pl.DataFrame:
    origin, size = pl.element(), 1 << POSITION_BITS
    log = (origin // size).replace_strict(range(len(numbers)), numbers, return_dtype=pl.Int64)
    return findings.with_columns(pl.col("sample", "early_sample").list.eval(log * size + origin % size))

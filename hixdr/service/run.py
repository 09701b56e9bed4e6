"""The loop of `hixdr run`: read, commit, judge, publish.

Nothing is parsed before it is in the journal with its position, and nothing is acknowledged before that either. After a
crash the last snapshot and the journal give back the same engine, and the same findings give the same incidents.
"""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from shutil import disk_usage

import polars as pl

from hixdr.config import Settings
from hixdr.errors import HixdrError
from hixdr.inputs.live.source import Source
from hixdr.outputs.text import visible
from hixdr.service import parts
from hixdr.service.faults import Faults
from hixdr.service.health import HEARTBEAT
from hixdr.service.intake import ROUND_BYTES, Intake
from hixdr.service.learning import as_learned
from hixdr.service.live import Live, Models, Outcome, Work
from hixdr.service.orders import Orders
from hixdr.service.pace import FULL_ROWS, MOST_ROWS, Duty, Frontier, Novelty
from hixdr.service.publisher import Publisher, Scope
from hixdr.service.reporter import Reporter
from hixdr.service.workers import Workers
from hixdr.store import drift, hosts, journal, snapshot
from hixdr.store.database import DATABASE, Store
from hixdr.store.duties import LEARNED
from hixdr.store.journal import Entry

_POLL, _LONGEST_POLL = 0.1, 0.3  # seconds
# A snapshot is taken when this much would have to be replayed.
_REPLAY_BYTES, _REPLAY_SECONDS = 256 << 20, 600

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Running:
    future: Future[Outcome]
    is_preview: bool
    began: float


class Service:
    def __init__(self, store: Store, load: Callable[[], Settings], config: Path | None, orders: Orders) -> None:
        self._store, self._load, self._config, self._orders = store, load, config, orders
        self._faults = Faults(store.folder, orders, self._report)
        self._given, self._learned = load(), store.fact(LEARNED)
        self._live = Live(self._models(self._given), *snapshot.load(store))
        self._running: _Running | None = None
        self._behind: Sequence[int] = ()
        # Whether there is something to preview, and whether some change to an incident is not yet stored.
        self._is_stale, self._is_owed = True, False
        self._unsaved, self._saved_at, self._reported_at = 0, time.monotonic(), 0.0
        self._previews, self._looks, self._news = Duty(0.15, burst=3), Duty(0.5, burst=3), Duty(0.03, burst=1)
        self._rewrites, self._novelty = Duty(0.01, least_pause=10), Novelty()
        self._held, self._held_sources = ExitStack(), ExitStack()
        self._sources: Sequence[Source] = ()

    def run(self, until_idle: float | None) -> None:
        with ThreadPoolExecutor(1) as self._pool, self._held, self._held_sources:
            self._open_parts(self._given, self._live.models)
            self._recover()
            self._open_sources()
            names = [
                *map(str, self._given.sources.files),
                *self._live.health.sources[bool(self._given.sources.files) :],
            ]
            _log.info("Following %s.", visible(", ".join(names)))
            last_read = time.monotonic()
            while not self._orders.stop:
                began = time.monotonic()
                last_read = began if self._read() else last_read
                reading = time.monotonic() - began
                self._judge()
                self._tend()
                if until_idle is not None and began - last_read >= until_idle and began != last_read:
                    self._conclude()
                    break
                if not self._behind:
                    # A round has a fixed cost, so a trickle is read in fewer.
                    self._rest(min(max(_POLL, 4 * reading), _LONGEST_POLL))
            self._wait_for_step()
            self._save()
            self._workers.close()
            self._report()

    def _open_parts(self, given: Settings, models: Models) -> None:
        jobs, self._watchers = parts.jobs(models.settings), parts.watchers(models.settings)
        self._held.close()
        self._given, self._frontier = given, Frontier(given.service.grace)
        self._reporter = self._held.enter_context(closing(Reporter(self._store, given.service, self._live.health)))
        self._workers = self._held.enter_context(closing(Workers(jobs, self._store.folder)))
        self._use(models)

    def _open_sources(self) -> None:
        self._held_sources.close()
        self._sources = ()
        self._intake = self._held_sources.enter_context(closing(Intake(self._store, self._given, self._live.round)))
        self._sources = self._intake.sources
        self._live.health.sources = [source.name for source in self._sources]
        if not self._sources:
            raise HixdrError("There is nothing to read. Give a PATH, or name sources in the settings.")

    def _use(self, models: Models) -> None:
        fetch = partial(journal.originals, self._store)
        self._publisher = Publisher(self._store, models.settings, models.context, fetch, follows=True)
        self._live.models, self._is_stale = models, True
        self._faults.persist(partial(parts.put_on_record, self._store, self._given, models.settings, self._config))

    def _recover(self) -> None:
        """Replay the journal, with the same releases between the same rounds."""
        releases, batch = journal.releases(self._store, self._live.round), list[Entry]()

        def catch_up(before: float) -> None:
            if batch:
                self._take(batch)
                batch.clear()
            for round in [round for round in releases if round < before]:
                self._start(self._live.release(releases.pop(round)), is_preview=False)
                self._wait_for_step()

        for entry in journal.after(self._store, self._live.round):
            if next(iter(releases), entry.round) < entry.round or sum(len(one.text) for one in batch) > ROUND_BYTES:
                catch_up(entry.round)
            batch.append(entry)
        catch_up(float("inf"))

    def _read(self) -> bool:
        waiting = self._live.waiting
        round = self._intake.read(waiting.clock_of, only_earliest=len(waiting) >= FULL_ROWS and bool(self._behind))
        self._behind = round.behind
        if round.moved:
            self._faults.persist(partial(self._intake.commit, round))
        if not round.entries:
            return False
        self._reporter.heard(log.source for log in round.moved)
        self._frontier.heard((entry.log for entry in round.entries), time.monotonic())
        events, began = self._take(round.entries), time.monotonic()
        if len(events) and not self._behind and self._looks.allows(began) and len(grave := self._novelty.grave(events)):
            with self._faults.guard("Looking at a grave alert"):
                self._live.look_at(grave)
                self._publish(Scope.PARTIAL)
            self._looks.spent(began, time.monotonic())
        return True

    def _take(self, entries: Sequence[Entry]) -> pl.DataFrame:
        self._unsaved += sum(len(entry.text) for entry in entries)
        events = pl.DataFrame()
        with self._faults.guard("Parsing"):
            events, tallies = self._live.take(entries)
            self._reporter.name_faults(tallies)
        if len(events):
            self._is_stale = True
            for watcher in self._watchers:
                self._watch(partial(watcher.read, self._store, events))
        return events

    def _judge(self) -> None:
        # Reading waits for the engine here, so that memory stays bounded.
        is_stepping = self._running and not self._running.is_preview
        finished = self._accept(must=len(self._live.waiting) >= (FULL_ROWS if is_stepping else MOST_ROWS))
        is_overdue = self._unsaved >= _REPLAY_BYTES or time.monotonic() - self._saved_at >= _REPLAY_SECONDS
        if self._running:
            return
        if self._unsaved and is_overdue:
            self._store_outcome(finished)
            self._save()
        else:
            # The next step runs while this one's outcome is stored.
            self._release()
            self._store_outcome(finished)
        if self._is_stale and not (self._running or self._behind) and self._previews.allows(time.monotonic()):
            self._is_stale = False
            self._start(self._live.preview(), is_preview=True)

    def _release(self) -> None:
        live = self._live
        until = self._frontier.due(live.waiting, self._behind, time.monotonic(), time.time_ns() // 1000)
        if until is not None:
            self._faults.persist(partial(journal.note_release, self._store, live.round, until))
            self._start(live.release(until), is_preview=False)

    def _start(self, work: Work, *, is_preview: bool) -> None:
        self._running = _Running(self._pool.submit(work), is_preview, time.monotonic())

    def _wait_for_step(self) -> None:
        self._store_outcome(self._accept(must=True))

    def _accept(self, *, must: bool) -> tuple[_Running, Outcome] | None:
        """Take in the running step's outcome, if it has one or it `must` be waited for."""
        running = self._running
        if not running or not (must or running.future.done()):
            return None
        self._running = None
        with self._faults.guard("Judging"):
            outcome = running.future.result()
            self._live.accept(outcome)
            return running, outcome
        if not running.is_preview:
            self._live.abandon()
        return None

    def _store_outcome(self, finished: tuple[_Running, Outcome] | None) -> None:
        if not finished:
            return
        running, outcome = finished
        began = time.monotonic()
        if running.is_preview:
            self._publish(Scope.GIST)
        elif outcome.findings is not None and self._news.allows(began):
            self._publish(Scope.PARTIAL)
            self._news.spent(began, time.monotonic())
        for judged in outcome.judged:
            assert judged.activity is not None
            self._watch(partial(hosts.note, self._store, judged.activity))
            for watcher in () if running.is_preview else self._watchers:
                self._watch(partial(watcher.judged, self._store, judged))
        if running.is_preview:
            self._is_owed = True
            self._previews.spent(running.began, time.monotonic())
        else:
            # What was previewed of the windows that have now closed may not have been borne out.
            self._is_stale, self._is_owed = True, False

    def _publish(self, scope: Scope) -> None:
        with self._faults.guard("Publishing"):
            if self._faults.persist(partial(self._publisher.publish, self._live.findings, scope)):
                self._workers.wake()
                self._reporter.name_incidents()

    def _tend(self) -> None:
        now = time.monotonic()
        if self._is_owed and not self._behind and self._rewrites.allows(now):
            self._is_owed = False
            self._publish(Scope.WHOLE)
            self._rewrites.spent(now, time.monotonic())
        if self._orders.reload:
            self._orders.reload = False
            self._reload()
        if (learned := self._store.fact(LEARNED)) != self._learned:
            self._learned = learned
            self._wait_for_step()
            with self._faults.guard("Taking in marks and models"):
                self._use(self._models(self._given))
        if now - self._reported_at >= min(HEARTBEAT, self._given.service.silent_after):
            self._report()

    def _models(self, given: Settings) -> Models:
        return Models(as_learned(self._store, given))

    def _reload(self) -> None:
        self._wait_for_step()
        before, models = self._given, self._live.models
        try:
            given = self._load()
            self._open_parts(given, self._models(given))
            # Reopening a socket would drop what it has queued.
            if given.sources != before.sources:
                self._open_sources()
            self._faults.problems.pop("settings", None)
            _log.info("The settings were reloaded.")
        except HixdrError as error:
            self._faults.problems["settings"] = f"The new settings were refused, and the old ones hold. {error}"
            if self._given is not before:
                self._open_parts(before, models)
                self._open_sources()
        self._report()

    def _conclude(self) -> None:
        """The open windows are judged but not closed, so a later start goes on as if there had been no stop."""
        if not self._live.health.records.get("used"):
            if problems := self._source_problems():
                raise HixdrError(f"Nothing was read. {problems[0]}")
            _log.warning("No record of Suricata, Wazuh or Zeek was read. `hixdr scan` on the same paths says why.")
        self._wait_for_step()
        if self._is_stale:
            self._start(self._live.preview(), is_preview=True)
            self._wait_for_step()
        self._publish(Scope.WHOLE)

    def _save(self) -> None:
        live, store = self._live, self._store
        if (findings := live.findings) is not None:
            with self._faults.guard("Publishing"):
                live.drop(self._faults.persist(partial(self._publisher.finish, findings, live.now)))
        live.waiting.forget(self._faults.persist(self._intake.retire))
        self._faults.persist(partial(snapshot.save, store, *live.saved()))
        # The journal never takes more than half of the room that there is for it.
        room = (disk_usage(store.folder).free + (store.folder / DATABASE).stat().st_size) // 2
        keep = min(self._given.service.journal_mb << 20, room), time.time() - self._given.service.retention
        self._faults.persist(partial(journal.trim, store, live.round, *keep))
        self._unsaved, self._saved_at = 0, time.monotonic()

    def _report(self) -> None:
        live = self._live
        live.health.waiting, live.health.behind = len(live.waiting), bool(self._behind)
        live.health.notes = [*live.coverage.notes(), *drift.notes(self._store)] if live.coverage.kinds else []
        self._reporter.report([*self._faults.problems.values(), *self._source_problems(), *self._workers.problems()])
        self._reported_at = time.monotonic()

    def _source_problems(self) -> list[str]:
        return [problem for source in self._sources for problem in source.problems()]

    def _rest(self, seconds: float) -> None:
        if self._running:
            wait([self._running.future], seconds)
        else:
            time.sleep(seconds)

    def _watch(self, call: Callable[[], None]) -> None:
        def write() -> None:
            with self._store.transaction():
                call()

        with self._faults.guard("Keeping records"):
            self._faults.persist(write)

"""The engine: one pure step from events to findings.

A step does no I/O and reads no clock. It holds back the events of the open window and judges all that closed, each
window by what came before it alone, so the way the input is cut into batches changes nothing.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import chain, pairwise
from operator import itemgetter

import numpy as np
import polars as pl

from hixdr.detect.activity import activity_of
from hixdr.detect.detector import Detector
from hixdr.detect.drift import Quarter, quarters_of
from hixdr.detect.findings import extend_findings
from hixdr.detect.fusion import Judgement, judge
from hixdr.detect.monitor import watch
from hixdr.features.alerts import ReadMeaning, no_meaning
from hixdr.features.clock import MAX_WINDOW_RECORDS, MICROS, QUARTER, QUARTER_MICROS
from hixdr.features.event import EventFeatures
from hixdr.features.measure import Measurements, Site, measure
from hixdr.features.memory import Array, Memory, changes
from hixdr.parallel import THREADS, side_by_side
from hixdr.schema import EVENT

Tables = Mapping[str, pl.DataFrame]

STATE_FORMAT = 1
END = datetime.max.replace(tzinfo=UTC)
# Working ahead holds one more version of the tables.
_MOST_BYTES_TO_COPY = 200 << 20


@dataclass(frozen=True)
class State:
    format: int = STATE_FORMAT
    tables: Tables = field(default_factory=dict)
    # The open window, and its events so far.
    window: int = 0
    pending: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=EVENT))
    # Records that came after their window had closed, and joined the open one.
    late: int = 0


@dataclass(frozen=True)
class Context:
    site: Site
    detector: Detector
    score_events: Callable[[EventFeatures], Array]
    max_state_rows: int
    read_meaning: ReadMeaning = no_meaning
    # Every log has passed this time, so the windows before it close even if no later event has come.
    complete_until: datetime | None = None
    tell_activity: bool = False
    # A cluster's shard brings its own kind, which knows its hosts and hears from the other shards.
    memory: Callable[[Tables], Memory] = Memory

    @property
    def is_shard(self) -> bool:
        """Shards hear from each other in a fixed order, so none may work ahead or cut a batch by itself."""
        return self.memory is not Memory


@dataclass(frozen=True)
class Scored:
    """What came of a run of closed windows."""

    # Those that opened or changed, whole. None if there are none.
    findings: pl.DataFrame | None
    # With `hixdr.score`.
    events: pl.DataFrame
    # The ids of the assets that were active.
    hosts: pl.Series


@dataclass(frozen=True)
class Judged(Scored):
    # What the findings came from.
    judgement: Judgement
    # Each host's windows, if the context asks for them.
    activity: pl.DataFrame | None
    # Likewise, what the site's traffic was like.
    quarters: list[Quarter]


@dataclass(frozen=True)
class _Begun:
    """Closed windows that have been measured, and the tables that this changed."""

    measured: Measurements
    changed: Tables


def step(state: State, events: pl.DataFrame, context: Context) -> tuple[State, list[Judged]]:
    """`events` are in the order of `hixdr.seen`."""
    state, closed = _close_windows(state, events, context.complete_until)
    judged = []
    for tables, part in _judge(state.tables, iter([closed] if len(closed) else []), context):
        state = replace(state, tables=tables)
        judged.append(part)
    return state, judged


def replay(batches: Iterable[pl.DataFrame], context: Context) -> Iterator[Judged]:
    """Run the engine over logs that have an end."""
    return map(itemgetter(1), _judge({}, _closed_windows(batches, context), context))


def _closed_windows(batches: Iterable[pl.DataFrame], context: Context) -> Iterator[pl.DataFrame]:
    state = State()
    for events, following in pairwise(chain(batches, [None])):
        assert events is not None
        state, closed = _close_windows(state, events, END if following is None else context.complete_until)
        if len(closed):
            yield closed


def _close_windows(state: State, events: pl.DataFrame, complete_until: datetime | None) -> tuple[State, pl.DataFrame]:
    """The state with the open window's events, and all earlier ones with their `window`."""
    quarters = events["hixdr.seen"].to_physical().to_numpy() // QUARTER_MICROS
    on_clock = np.maximum(np.maximum.accumulate(quarters), state.window // QUARTER)
    windows = _number_windows(np.append(np.full(len(state.pending), state.window // QUARTER), on_clock), state.window)
    waiting = pl.concat([state.pending, events]) if len(state.pending) else events

    open_window = int(windows[-1]) if len(windows) else state.window
    if complete_until:
        open_window = max(open_window, int(complete_until.timestamp() * MICROS) // QUARTER_MICROS * QUARTER)
    closed = int(np.searchsorted(windows, open_window))
    late = state.late + int((on_clock > quarters).sum())
    state = replace(state, window=open_window, pending=waiting.slice(closed), late=late)
    return state, waiting.head(closed).with_columns(window=windows[:closed])


def _number_windows(quarters: Array, open_window: int) -> Array:
    place = np.arange(len(quarters))
    slices = (place - np.maximum.accumulate(place * changes(quarters))) // MAX_WINDOW_RECORDS
    slices += (quarters == open_window // QUARTER) * (open_window % QUARTER)
    return np.asarray(quarters * QUARTER + np.minimum(slices, QUARTER - 1))


def _judge(tables: Tables, batches: Iterator[pl.DataFrame], context: Context) -> Iterator[tuple[Tables, Judged]]:
    """Measuring reads no table that judging writes, so the next batch is measured while this one is judged."""
    queue, cap = _Queue(batches, context), context.max_state_rows
    with side_by_side() as pool:
        coming: Future[_Begun | None] | None = None
        while begun := coming.result() if coming else queue.begin(tables):
            events, memory, coming = begun.measured.batch.events, Memory({**tables, **begun.changed}), None
            if _may_work_ahead(memory, context):
                coming = pool.submit(queue.begin, memory.trimmed(events["window"][-1], cap))
            finished = _finish(tables, begun, context)
            del begun, memory
            if finished:
                tables = finished[0]
                yield finished
                continue
            # Rows must be evicted after the very window that overfills a table, so find it by halves.
            if coming and (too_early := coming.result()):
                queue.put_back(too_early.measured.batch.events)
            queue.put_back(*_cut(events, len(events) // 2))
            coming = too_early = None


def _may_work_ahead(memory: Memory, context: Context) -> bool:
    small = sum(table.estimated_size() for table in memory.tables.values()) < _MOST_BYTES_TO_COPY
    return THREADS > 1 and small and not context.is_shard and not memory.exceeds(context.max_state_rows)


class _Queue:
    """The closed windows that wait to be measured."""

    def __init__(self, batches: Iterator[pl.DataFrame], context: Context) -> None:
        self._batches, self._context = batches, context
        self._first: list[pl.DataFrame] = []
        # The rows that each table last gained for a record.
        self._growth: dict[str, float] = {}

    def put_back(self, *parts: pl.DataFrame) -> None:
        self._first[:0] = filter(len, parts)

    def begin(self, tables: Tables) -> _Begun | None:
        """Measure the next batch, or as much of it as the tables are likely to have room for."""
        events, context = self._first.pop(0) if self._first else next(self._batches, None), self._context
        if events is None:
            return None
        sizes = Counter({name: len(table) for name, table in tables.items()})
        rooms = [(context.max_state_rows - sizes[name]) / rows for name, rows in self._growth.items() if rows > 0]
        if rooms and min(rooms) < len(events) and not context.is_shard:
            events, rest = _cut(events, max(int(min(rooms)), 0))
            self.put_back(rest)

        memory = context.memory(tables)
        measured = measure(memory, events, context.site, context.read_meaning)
        changed = {name: table for name, table in memory.tables.items() if table is not tables.get(name)}
        self._growth = {name: (len(table) - sizes[name]) / len(events) for name, table in changed.items()}
        return _Begun(measured, changed)


def _cut(events: pl.DataFrame, row: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Before this row's window, or after it if that is the first."""
    windows = events["window"].to_numpy()
    place = int(np.searchsorted(windows, windows[row]) or np.searchsorted(windows, windows[row], "right"))
    return events.head(place), events.slice(place)


def _finish(tables: Tables, begun: _Begun, context: Context) -> tuple[Tables, Judged] | None:
    """None if a table overfills, and there is more than one window in which it may have."""
    memory, measured = context.memory({**tables, **begun.changed}), begun.measured
    events = measured.batch.events
    first, last = events["window"][0], events["window"][-1]
    if first < last and memory.exceeds(context.max_state_rows):
        return None
    scores = context.score_events(measured.events)
    hosts = watch(memory, measured.hosts)
    judgement = judge(memory, measured, hosts, scores, context.detector)
    if (results := judgement.results) is not None:
        results = context.site.allowlist.spare(results)
    findings = extend_findings(memory, results) if results is not None and len(results) else None
    if first < last and memory.exceeds(context.max_state_rows):
        return None

    scored = events.drop("window").with_columns(pl.Series("hixdr.score", scores))
    activity = activity_of(measured, hosts, judgement) if context.tell_activity else None
    quarters = quarters_of(measured, judgement) if context.tell_activity else []
    judged = Judged(findings, scored, hosts.rows.filter("exists")["about"].unique(), judgement, activity, quarters)
    return memory.trimmed(last, context.max_state_rows), judged

"""The engine: one pure step from events to findings.

A step does no I/O and reads no clock. It holds back the events of the open window and judges all that closed, each
window by what came before it alone, so the way the input is cut into batches changes nothing.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import chain, pairwise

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
from hixdr.features.measure import Site, measure
from hixdr.features.memory import Array, Memory, changes
from hixdr.schema import EVENT

STATE_FORMAT = 1
END = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class State:
    format: int = STATE_FORMAT
    tables: Mapping[str, pl.DataFrame] = field(default_factory=dict)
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
    memory: Callable[[Mapping[str, pl.DataFrame]], Memory] = Memory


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


def step(state: State, events: pl.DataFrame, context: Context) -> tuple[State, list[Judged]]:
    """`events` are in the order of `hixdr.seen`."""
    quarters = events["hixdr.seen"].to_physical().to_numpy() // QUARTER_MICROS
    on_clock = np.maximum(np.maximum.accumulate(quarters), state.window // QUARTER)
    windows = _number_windows(np.append(np.full(len(state.pending), state.window // QUARTER), on_clock), state.window)
    waiting = pl.concat([state.pending, events]) if len(state.pending) else events

    open_window = int(windows[-1]) if len(windows) else state.window
    if context.complete_until:
        open_window = max(open_window, int(context.complete_until.timestamp() * MICROS) // QUARTER_MICROS * QUARTER)
    closed = int(np.searchsorted(windows, open_window))
    tables, judged = _judge(state.tables, waiting.head(closed).with_columns(window=windows[:closed]), context)
    late = state.late + int((on_clock > quarters).sum())
    return replace(state, tables=tables, window=open_window, pending=waiting.slice(closed), late=late), judged


def replay(batches: Iterable[pl.DataFrame], context: Context) -> Iterator[Judged]:
    """Run the engine over logs that have an end."""
    state = State()
    for events, following in pairwise(chain(batches, [None])):
        assert events is not None
        state, judged = step(state, events, context if following is not None else replace(context, complete_until=END))
        yield from judged


def _number_windows(quarters: Array, open_window: int) -> Array:
    place = np.arange(len(quarters))
    slices = (place - np.maximum.accumulate(place * changes(quarters))) // MAX_WINDOW_RECORDS
    slices += (quarters == open_window // QUARTER) * (open_window % QUARTER)
    return np.asarray(quarters * QUARTER + np.minimum(slices, QUARTER - 1))


def _judge(
    tables: Mapping[str, pl.DataFrame], events: pl.DataFrame, context: Context
) -> tuple[Mapping[str, pl.DataFrame], list[Judged]]:
    if events.is_empty():
        return tables, []
    memory = context.memory(tables)
    measured = measure(memory, events, context.site, context.read_meaning)
    scores = context.score_events(measured.events)
    hosts = watch(memory, measured.hosts)
    judgement = judge(memory, measured, hosts, scores, context.detector)
    if (results := judgement.results) is not None:
        results = context.site.allowlist.spare(results)
    findings = extend_findings(memory, results) if results is not None and len(results) else None

    windows = events["window"].to_numpy()
    if memory.exceeds(context.max_state_rows) and windows[0] < windows[-1]:
        # Rows must be evicted after the very window that overfills a table, so find it by halves.
        del memory, measured, judgement
        starts = np.flatnonzero(changes(windows))
        middle = int(starts[len(starts) // 2])
        tables, earlier = _judge(tables, events.head(middle), context)
        tables, later = _judge(tables, events.slice(middle), context)
        return tables, earlier + later

    scored = events.drop("window").with_columns(pl.Series("hixdr.score", scores))
    activity = activity_of(measured, hosts, judgement) if context.tell_activity else None
    quarters = quarters_of(measured) if context.tell_activity else []
    judged = Judged(findings, scored, hosts.rows.filter("exists")["about"].unique(), judgement, activity, quarters)
    return memory.trimmed(int(windows[-1]), context.max_state_rows), [judged]

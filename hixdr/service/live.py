"""The engine over logs that have no end.

Windows close for good only once every log has passed them, which takes minutes. Incidents do not wait for that: the
step is pure, so it is also run on a copy to the end of all that was read. That preview is what `scan` would say now.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl
from pydantic import TypeAdapter

from hixdr import schema
from hixdr.adapters import sections
from hixdr.adapters.parsed import stack
from hixdr.adapters.sections import Splitter
from hixdr.adapters.tally import Tally
from hixdr.config import Settings
from hixdr.detect.findings import latest_versions
from hixdr.engine import END, STATE_FORMAT, Context, Judged, State, step
from hixdr.errors import HixdrError
from hixdr.features.clock import QUARTER, QUARTER_MICROS
from hixdr.features.home import HomeSurvey
from hixdr.incidents.publish import with_ids
from hixdr.inputs import counting
from hixdr.inputs.clock import LiveClock
from hixdr.service.context import at_home, enrichment, home_of, make_context, with_techniques
from hixdr.service.coverage import Coverage
from hixdr.service.health import Health
from hixdr.service.waiting import Waiting, in_order
from hixdr.store.journal import Entry

_TABLE = "table:"
# A look at one alert takes in all that is unjudged, or failing that its machines' records, up to this many.
_FOCUS_ROWS = 15_000
_ENDS = ("source.ip", "destination.ip", "host.ip", "agent.id")


@dataclass(frozen=True)
class Outcome:
    # None for a preview.
    state: State | None
    judged: list[Judged]
    # With ids. None if there are none.
    findings: pl.DataFrame | None


# Touches nothing that is shared, so it may run in another thread.
Work = Callable[[], Outcome]


@dataclass
class _Saved:
    format: int = STATE_FORMAT
    round: int = 0
    window: int = 0
    late: int = 0
    clocks: dict[int, LiveClock] = field(default_factory=dict)
    survey: list[Any] = field(default_factory=lambda: HomeSurvey().saved())
    coverage: Coverage = field(default_factory=Coverage)
    health: Health = field(default_factory=lambda: Health("run"))


class Models:
    """What the settings make of the engine. Building it checks them."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.context = replace(make_context(settings, settings.home_nets), tell_activity=True)
        self.enrich = enrichment(settings.rules)


class Live:
    def __init__(self, models: Models, values: Mapping[str, Any], frames: Mapping[str, pl.DataFrame]) -> None:
        """`values` and `frames` are what `saved` gave, or empty."""
        if (found := values.get("format", STATE_FORMAT)) != STATE_FORMAT:
            raise HixdrError(f"The engine's state has format {found}, and this hixdr reads {STATE_FORMAT}. Upgrade it.")
        saved = TypeAdapter(_Saved).validate_python(values)
        self.models, self.round, self.coverage = models, saved.round, saved.coverage
        self.health = Health("run", feeds=saved.health.feeds, records=saved.health.records)
        self._survey = HomeSurvey()
        self._survey.restore(saved.survey)
        tables = {name.removeprefix(_TABLE): frame for name, frame in frames.items() if name.startswith(_TABLE)}
        self._state = State(tables=tables, window=saved.window, late=saved.late)
        if "pending" in frames:
            self._state = replace(self._state, pending=schema.conform(frames["pending"]))
        self.waiting = Waiting([frames["waiting"]] if "waiting" in frames else [], saved.clocks)
        # Released, and with the step that is running.
        self._in_step: list[pl.DataFrame] = []
        self._final = frames.get("findings")
        self._previewed: pl.DataFrame | None = None
        # From looks at alerts that came after the last preview began.
        self._looked: pl.DataFrame | None = None

    @property
    def findings(self) -> pl.DataFrame | None:
        return _latest(self._previewed, self._looked, self._final)

    @property
    def now(self) -> int:
        """The start of the open window."""
        return self._state.window // QUARTER * QUARTER_MICROS

    def saved(self) -> tuple[dict[str, Any], dict[str, pl.DataFrame]]:
        assert not self._in_step
        state = self._state
        values = (state.window, state.late, self.waiting.clocks, self._survey.saved(), self.coverage, self.health)
        frames = {_TABLE + name: table for name, table in state.tables.items()}
        own = {"pending": stack([state.pending]), "waiting": stack(self.waiting.frames), "findings": self._final}
        frames |= {name: frame for name, frame in own.items() if frame is not None and len(frame)}
        return TypeAdapter(_Saved).dump_python(_Saved(STATE_FORMAT, self.round, *values), mode="json"), frames

    def take(self, entries: Sequence[Entry]) -> tuple[pl.DataFrame, Mapping[int, Tally]]:
        """The events in these lines, and what became of each log's records."""
        self.round = entries[-1].round
        parsed = sections.parse(
            section
            for entry in entries
            for section in Splitter(entry.log, entry.lines_before, entry.header).feed(entry.text)
        )
        tallies: dict[int, Tally] = defaultdict(lambda: Tally(""))
        counting.count(parsed, tallies)
        for name in ("used", "ignored", "malformed"):
            count = sum(getattr(tally, name) for tally in tallies.values())
            self.health.records[name] = self.health.records.get(name, 0) + count
        events = parsed.events()
        if events.is_empty():
            return events, tallies
        self.waiting.add(events, entries[-1].read_at)
        events = schema.conform(events)
        self.health.note_feeds(events, entries[-1].read_at)
        if not self.models.settings.home_nets:
            self._survey.observe(events)
        return events, tallies

    def release(self, until: int) -> Work:
        """Its outcome must be accepted before the next release."""
        self._in_step = self.waiting.release(until)
        return self._work(self._state, self._in_step, is_preview=False)

    def preview(self) -> Work:
        self._previewed, self._looked = _latest(self._previewed, self._looked), None
        return self._work(self._state, [*self._in_step, *self.waiting.placed()], is_preview=True)

    def look_at(self, alerts: pl.DataFrame) -> None:
        """A preview that is quick however much is unjudged, since it leaves out other machines' records."""
        frames = [self._state.pending, *self._in_step, *self.waiting.placed()]
        names = pl.concat(alerts[end] for end in _ENDS).drop_nulls().unique().implode()
        for narrower in self._narrowings(names):
            if sum(map(len, frames)) > _FOCUS_ROWS:
                frames = [frame.filter(narrower(frame)) for frame in frames]
        outcome = self._work(replace(self._state, pending=frames[0]), frames[1:], is_preview=True)()
        self._looked = _latest(self._looked, outcome.findings)

    def accept(self, outcome: Outcome) -> None:
        if outcome.state:
            self._state, self._in_step = outcome.state, []
            self._final = _latest(self._final, outcome.findings)
            self.health.records["late"] = outcome.state.late
        else:
            self._previewed = outcome.findings
        for judged in outcome.judged:
            self.coverage.observe(judged)

    def abandon(self) -> None:
        """The running step failed. Its records, and the open window's, are left unjudged."""
        self._in_step, self._state = [], replace(self._state, pending=self._state.pending.clear())

    def drop(self, ids: pl.Series) -> None:
        is_kept = ~pl.col("id").is_in(ids.implode())
        self._final, self._previewed = (
            None if some is None else some.filter(is_kept) for some in (self._final, self._previewed)
        )

    @staticmethod
    def _narrowings(names: pl.Series) -> Iterator[Callable[[pl.DataFrame], pl.Expr]]:
        yield lambda frame: pl.any_horizontal(False, *(pl.col(end).is_in(names) for end in _ENDS if end in frame))
        yield lambda _: pl.col("hixdr.kind") == "alert"

    def _work(self, state: State, frames: Sequence[pl.DataFrame], *, is_preview: bool) -> Work:
        home_nets = home_of(self.models.settings, self._survey)
        self.health.home_nets = [(str(network), reason) for network, reason in home_nets]
        context, enrich = at_home(self.models.context, home_nets), self.models.enrich

        def work() -> Outcome:
            after, judged = step(
                state, enrich(in_order(frames)), replace(context, complete_until=END if is_preview else None)
            )
            return Outcome(None if is_preview else after, judged, _found(judged, context))

        return work


def _found(judged: Sequence[Judged], context: Context) -> pl.DataFrame | None:
    findings = _latest(*(part.findings for part in judged))
    return None if findings is None else with_ids(with_techniques(findings, context))


def _latest(*findings: pl.DataFrame | None) -> pl.DataFrame | None:
    present = [some for some in findings if some is not None and len(some)]
    return latest_versions(pl.concat(present).sort("window", maintain_order=True)) if present else None

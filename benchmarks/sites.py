"""Simulated sites, and an analyst who knows the truth, for the benchmarks of feedback and drift."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime

import polars as pl

from hixdr.config import Settings
from hixdr.engine import Context, Judged, State, step
from hixdr.features.addresses import PRIVATE_NETS
from hixdr.incidents.model import Finding, Incident
from hixdr.learn.simulator.dice import Dice
from hixdr.learn.simulator.recorder import HARMLESS
from hixdr.learn.simulator.site import Plan, Simulator
from hixdr.learn.simulator.world import Role, World
from hixdr.schema import EVENT
from hixdr.service.context import make_context
from hixdr.store import verdicts
from hixdr.store.database import Store

ROLES: dict[Role, float] = {"desktop": 6, "server": 2, "device": 1}


class Site:
    def __init__(
        self,
        seed: int,
        machines: int,
        span: float,
        logged: frozenset[str],
        victims: int = 0,
        more: Callable[[World], None] = lambda _: None,
    ) -> None:
        plan = Plan(machines, span, logged, 0, victims, ROLES, has_patch_day=False)
        events = Simulator([]).site(Dice(seed), plan, more).events
        self._attack = events["attack"].to_numpy()
        self.events = events.with_columns(pl.int_range(pl.len()).alias("hixdr.origin")).select(EVENT.names()).rechunk()

    def run(self, state: State, start: float, end: float, context: Context) -> tuple[State, list[Judged]]:
        """Times are seconds from the site's first moment."""
        first, last = (datetime.fromtimestamp(moment, UTC) for moment in (start, end))
        events = self.events.filter(pl.col("hixdr.seen").is_between(first, last, "left"))
        return step(state, events, replace(context, complete_until=last))

    def attacks_in(self, findings: Iterable[Finding]) -> set[int]:
        return {int(self._attack[origin]) for finding in findings for origin in finding.evidence} - {HARMLESS}

    def judge(self, store: Store, incident: Incident) -> None:
        """One verdict. A mixed incident that holds an attack is judged by its strongest behaviour."""
        holds_attack = bool(self.attacks_in(incident.findings))
        attack = bool(self.attacks_in(incident.findings[:1])) if incident.mixed else holds_attack
        verdicts.give(store, incident.id, attack, "analyst", whole=not holds_attack)


def context_for(settings: Settings) -> Context:
    return replace(make_context(settings, PRIVATE_NETS), tell_activity=True)

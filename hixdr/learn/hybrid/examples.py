"""Labelled tokens, from real scenarios and simulated sites."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl

from hixdr.config.values import IPNetwork
from hixdr.detect.autoencoder import Autoencoder
from hixdr.detect.cascade import ATTACKS
from hixdr.detect.scenes import Tokens
from hixdr.features.addresses import PRIVATE_NETS
from hixdr.features.clock import DAY
from hixdr.learn.corpus import measured
from hixdr.learn.scenario import Scenario
from hixdr.learn.simulator.background import Background
from hixdr.learn.simulator.dice import Dice
from hixdr.learn.simulator.recorder import HARMLESS
from hixdr.learn.simulator.site import Simulated, Simulator, some_plan
from hixdr.learn.token_labels import joined, labelled, marked, weighed
from hixdr.rulesets.meaning import Meaning
from hixdr.schema import EVENT

# Sites share a run of the engine, so far apart in time that it remembers nothing of the one before.
_DAYS_APART = 50
_RECORDS_PER_RUN = 400_000
LEAST_BACKGROUND = 100
# A real episode counts for so many simulated ones.
_REAL_ATTACK_WEIGHT, _REAL_HARMLESS_WEIGHT = 3.0, 3.0
# The kind of a real attack, since labels name none.
UNNAMED = -1
_LABELS = ("attack", "kind", "site", "episode", "weight")


@dataclass(frozen=True)
class Examples:
    tokens: Tokens
    # For each token: `attack`, an id or null; its `kind`, a place in `ATTACKS`; `site`, `episode` and `weight`.
    labels: pl.DataFrame
    # For each site, how many days it spans.
    days: list[float]


class Examiner:
    """Measures with the event autoencoder and the text encoder of a bundle."""

    def __init__(self, bundle: Path) -> None:
        self._autoencoder, self._meaning = Autoencoder(bundle), Meaning(folder=bundle)

    def real(self, scenario: Scenario) -> Examples:
        events = scenario.events
        tokens = self._tokens(events, scenario.home_nets)
        labels = labelled(tokens, scenario).with_columns(kind=pl.lit(UNNAMED, pl.Int64)).select(_LABELS)
        worth = pl.when(pl.col("attack").is_null()).then(_REAL_HARMLESS_WEIGHT).otherwise(_REAL_ATTACK_WEIGHT)
        days = events.select(pl.col("hixdr.seen").max() - pl.col("hixdr.seen").min()).item() / timedelta(days=1)
        return Examples(tokens, labels.with_columns(pl.col("weight") * worth), [days])

    def simulated(self, sites: Sequence[Simulated]) -> Examples:
        firsts = np.cumsum([0, *(len(site.planted) for site in sites)]).tolist()
        events = pl.concat(
            site.events.with_columns(
                pl.col("@timestamp", "event.end", "hixdr.seen") + timedelta(days=_DAYS_APART * (number + 1)),
                attack=pl.when(pl.col("attack") != HARMLESS).then(pl.col("attack") + firsts[number]),
            )
            for number, site in enumerate(sites)
        ).with_columns(pl.int_range(pl.len()).alias("hixdr.origin"))
        tokens = self._tokens(events.select(EVENT.names()).rechunk(), PRIVATE_NETS)
        attacks = [planted.attack for site in sites for planted in site.planted]
        facts = pl.DataFrame(
            [(place, ATTACKS.index(attack.kind), list(attack.shows_in)) for place, attack in enumerate(attacks)],
            {"attack": pl.Int32(), "kind": pl.Int64(), "shows_in": pl.List(pl.String)},
            orient="row",
        )
        rows = marked(tokens, events.select("attack", origin="hixdr.origin", doubtful=False))
        rows = rows.join(facts, on="attack", how="left", maintain_order="left").with_columns(
            site=pl.col("window") // (_DAYS_APART * DAY) - 1, shows=pl.col("subject").is_in("shows_in")
        )
        return Examples(
            tokens,
            weighed(rows).with_columns(pl.col("kind").fill_null(UNNAMED)).select(_LABELS),
            [site.plan.span / 86_400 for site in sites],
        )

    def _tokens(self, events: pl.DataFrame, home_nets: Sequence[IPNetwork]) -> Tokens:
        judged = measured(events, home_nets, self._autoencoder, self._meaning.read)
        return joined([part.judgement.tokens for part in judged])


def views(scenario: Scenario) -> Iterator[Scenario]:
    """The scenario, and what a site that logs only connections would have of it."""
    yield scenario
    flows = scenario.events.filter(pl.col("hixdr.kind") == "flow")
    if 0 < len(flows) < len(scenario.events):
        yield replace(scenario, events=flows)


def harmless_events(scenario: Scenario) -> pl.DataFrame:
    return scenario.events.filter(~scenario.doubtful())


def simulator_over(scenarios: Sequence[Scenario]) -> Simulator:
    harmless = [(harmless_events(scenario), scenario.home_nets) for scenario in scenarios]
    return Simulator([Background(*part) for part in harmless if len(part[0]) >= LEAST_BACKGROUND])


def simulate(simulator: Simulator, examiner: Examiner, count: int, seed: int) -> Iterator[Examples]:
    sites: list[Simulated] = []
    for number in range(count):
        dice = Dice(seed * 1_000_003 + number)
        sites.append(simulator.site(dice, some_plan(dice)))
        if number == count - 1 or sum(len(site.events) for site in sites) >= _RECORDS_PER_RUN:
            yield examiner.simulated(sites)
            sites = []

"""Measure the detector's errors: scan simulated sites with the real engine, and tell true incidents from false."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from hixdr.config import Settings
from hixdr.detect.findings import latest_versions
from hixdr.engine import replay
from hixdr.features.addresses import PRIVATE_NETS
from hixdr.incidents.model import Incident
from hixdr.incidents.publish import publish
from hixdr.learn.corpus import BATCH_ROWS
from hixdr.learn.hybrid.examples import simulator_over
from hixdr.learn.scenario import Scenario
from hixdr.learn.simulator.dice import Dice
from hixdr.learn.simulator.recorder import HARMLESS
from hixdr.learn.simulator.site import some_plan
from hixdr.service.context import make_context

# Far from the seeds of the sites on which the detector is trained.
_FIRST_SEED = 7_000_000_000


def judged_sites(scenarios: Sequence[Scenario], detector: Path, count: int) -> Iterator[list[tuple[Incident, bool]]]:
    """For each site its incidents, and whether a record of an attack is among their evidence."""
    settings = Settings(models=detector)
    simulator, context = simulator_over(scenarios), make_context(settings, PRIVATE_NETS)
    for number in range(count):
        dice = Dice(_FIRST_SEED + number)
        events = simulator.site(dice, some_plan(dice)).events.with_columns(pl.int_range(pl.len()).alias("hixdr.origin"))
        judged = replay(events.drop("attack").iter_slices(BATCH_ROWS), context)
        found = [part.findings for part in judged if part.findings is not None]
        incidents = publish(latest_versions(*found), context.detector, "low", settings.daily_budget)[0] if found else []
        attacked = (events["attack"] != HARMLESS).to_numpy()
        yield [(one, any(attacked[list(finding.evidence)].any() for finding in one.findings)) for one in incidents]

"""Run the engine over training data, so that models learn from the very features that they will be given."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from hixdr.config.values import IPNetwork
from hixdr.detect.detector import Detector
from hixdr.engine import Context, Judged, replay
from hixdr.features.alerts import ReadMeaning, no_meaning
from hixdr.features.allowlist import Allowlist
from hixdr.features.event import EventFeatures
from hixdr.features.measure import Site
from hixdr.features.memory import Array
from hixdr.learn.scenario import Scenario

# Labels mark an attack's first telling record, and its first steps may come earlier.
_MARGIN_SECONDS = 2 * 3600
BATCH_ROWS = 500_000


def measured(
    events: pl.DataFrame,
    home_nets: Sequence[IPNetwork],
    score_events: Callable[[EventFeatures], Array],
    read_meaning: ReadMeaning = no_meaning,
) -> list[Judged]:
    # With no limit on its tables, the engine measures each event once.
    context = Context(Site(home_nets, (), Allowlist((), ())), Detector({}), score_events, 1 << 62, read_meaning)
    return list(replay(events.iter_slices(BATCH_ROWS), context))


def event_features(scenario: Scenario) -> tuple[EventFeatures, Array, Array]:
    """Each event's features, whether it is benign, and whether it is part of an attack."""
    seen: list[EventFeatures] = []

    def record(features: EventFeatures) -> Array:
        seen.append(features)
        return np.zeros(len(features.numbers), np.float32)

    measured(scenario.events, scenario.home_nets, record)
    first = min((attack.start for attack in scenario.labels.attacks), default=np.inf)
    benign, attack = scenario.events.select(
        benign=pl.col("@timestamp").dt.epoch("s") < first - _MARGIN_SECONDS, attack=scenario.attack().is_not_null()
    )
    features = EventFeatures(np.vstack([part.numbers for part in seen]), np.vstack([part.categories for part in seen]))
    return features, benign.to_numpy(), attack.to_numpy()

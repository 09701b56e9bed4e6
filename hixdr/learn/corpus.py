"""Event features of labelled scenarios, as the engine itself computes them."""

import json
from pathlib import Path

import numpy as np
import polars as pl

from hixdr.config import Settings, parse_network
from hixdr.engine import Context, replay
from hixdr.features.allowlist import Allowlist
from hixdr.features.event import EventFeatures
from hixdr.features.measure import Site
from hixdr.features.memory import Array
from hixdr.inputs.reading import Reading

# Labels mark an attack's first telling record, and its first steps may come earlier.
_MARGIN_SECONDS = 2 * 3600


def read_scenario(folder: Path) -> tuple[EventFeatures, Array, Array]:
    """The features of a folder with `logs/` and `truth.json`, which events are benign, and which are attacks."""
    truth = json.loads((folder / "truth.json").read_bytes())
    seen: list[EventFeatures] = []

    def record(features: EventFeatures) -> Array:
        seen.append(features)
        return np.zeros(len(features.numbers), np.float32)

    site = Site([parse_network(network) for network in truth["home_nets"]], (), Allowlist((), ()))
    moment, ends = pl.col("@timestamp").dt.epoch("us") / 1e6, ("source.ip", "destination.ip", "host.ip")

    def touches(addresses: list[str]) -> pl.Expr:
        return pl.any_horizontal(pl.col(ends).is_in(addresses)).fill_null(False) if addresses else pl.lit(True)

    attacks = truth["attacks"]
    benign = moment < min((attack["start"] for attack in attacks), default=np.inf) - _MARGIN_SECONDS
    attack = [moment.is_between(a["start"], a["end"]) & touches(a["hosts"]) & touches(a["peers"]) for a in attacks]
    labels, kept = [], []
    with Reading([str(folder / "logs")]) as reading:
        reading.load(lambda _: None, lambda _: None)
        for judged in replay(reading.batches(), Context(site, {}, record, Settings().max_state_rows)):
            kept.append(seen.pop())
            labels.append(judged.events.select(benign=benign, attack=pl.any_horizontal(moment.is_null(), *attack)))
    label = pl.concat(labels)
    features = EventFeatures(np.vstack([part.numbers for part in kept]), np.vstack([part.categories for part in kept]))
    return features, label["benign"].to_numpy(), label["attack"].to_numpy()

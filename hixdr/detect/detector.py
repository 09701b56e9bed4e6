"""All that gives a verdict on a subject: the soft rules, the networks, and the weights that fuse them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hixdr.detect.cascade import Cascade
from hixdr.detect.soft_rule import SoftRule
from hixdr.detect.weights import Weights
from hixdr.models.bundle import load_file

FUSION = "fusion.json"


@dataclass(frozen=True)
class Networks:
    cascade: Cascade
    weights: Weights


def load_weights(folder: Path) -> Weights:
    return Weights(**json.loads(load_file(folder, FUSION)))


def load_networks(folder: Path) -> Networks:
    return Networks(Cascade(folder), load_weights(folder))


@dataclass(frozen=True)
class Detector:
    written: Mapping[str, SoftRule]
    # None while the networks' own training data is measured.
    networks: Networks | None = None

    @cached_property
    def weighted(self) -> dict[str, SoftRule]:
        """The rules that share their verdict with the networks."""
        return self.networks.weights.apply(self.written.values()) if self.networks else {}

    @cached_property
    def rules(self) -> dict[str, SoftRule]:
        """Every rule, as it is in force."""
        return {**self.written, **self.weighted}

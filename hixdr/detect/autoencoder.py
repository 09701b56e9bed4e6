"""Score every event by how badly the autoencoder rebuilds it."""

from pathlib import Path

import numpy as np

from hixdr.features.event import CATEGORIES, FAMILIES, NUMBERS, EventFeatures
from hixdr.models.bundle import SHIPPED, load_model
from hixdr.models.network import Floats

MODEL = "events"
FEATURES = {"numbers": list(NUMBERS), "categories": CATEGORIES, "families": list(FAMILIES)}


class Autoencoder:
    def __init__(self, folder: Path = SHIPPED) -> None:
        self._network = load_model(folder, MODEL, features=FEATURES)
        self._thresholds = np.array([self._network.facts["thresholds"][family] for family in FAMILIES], np.float32)

    def __call__(self, features: EventFeatures) -> Floats:
        """From 0 to 1, and one half at the threshold: the score's odds are the error over the threshold."""
        errors = self._network.run("error", numbers=features.numbers, categories=features.categories)
        return errors / (errors + self._thresholds[features.families])

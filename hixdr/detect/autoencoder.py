"""Score every event by how badly the autoencoder rebuilds it."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hixdr.errors import HixdrError
from hixdr.features.event import CATEGORIES, FAMILIES, NUMBERS, EventFeatures
from hixdr.models import SHIPPED, load_bundle

# Read when the library loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

# Small enough for the layers' outputs to stay in the processor's cache.
_ROWS_PER_RUN = 4096


class Autoencoder:
    def __init__(self, folder: Path = SHIPPED) -> None:
        manifest, model = load_bundle(folder)
        if (manifest.numbers, manifest.categories) != (list(NUMBERS), CATEGORIES):
            raise HixdrError(f"{folder}: the autoencoder was trained on other features. Train it again.")
        self._thresholds = np.array([manifest.thresholds[family] for family in FAMILIES], np.float32)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def errors(self, features: EventFeatures) -> NDArray[np.float32]:
        errors = np.empty(len(features.numbers), np.float32)
        for first in range(0, len(errors), _ROWS_PER_RUN):
            rows = slice(first, first + _ROWS_PER_RUN)
            inputs = {"numbers": features.numbers[rows], "categories": features.categories[rows]}
            errors[rows] = self._session.run(None, inputs)[0]
        return errors

    def __call__(self, features: EventFeatures) -> NDArray[np.float32]:
        """From 0 to 1, and one half at the threshold: the score's odds are the error over the threshold."""
        errors = self.errors(features)
        return errors / (errors + self._thresholds[features.families])

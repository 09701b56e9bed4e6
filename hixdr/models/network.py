"""Run one ONNX model on arrays whose first dimension is the batch."""

import hashlib
import json
import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Read when the library loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

from hixdr.parallel import side_by_side

Floats = NDArray[np.float32]

FACTS_KEY = "hixdr"
# Small enough for the layers' outputs to stay in the processor's cache.
_ROWS_PER_RUN = 4096


class Network:
    """A model and its `facts`: the feature names, vocabularies and thresholds that travel inside the file."""

    def __init__(self, content: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        self.checksum = hashlib.sha256(content).hexdigest()
        self.facts: dict[str, Any] = json.loads(self._session.get_modelmeta().custom_metadata_map[FACTS_KEY])

    def run(self, output: str, **inputs: NDArray[Any]) -> Floats:
        count = len(next(iter(inputs.values())))
        parts = [
            self._session.run([output], {name: rows[first : first + _ROWS_PER_RUN] for name, rows in inputs.items()})[0]
            for first in range(0, max(count, 1), _ROWS_PER_RUN)
        ]
        return np.concatenate(parts)

    def run_evenly(self, output: str, size: int, **inputs: NDArray[Any]) -> Floats:
        return in_equal_runs(partial(self.run, output), size, **inputs)


def in_equal_runs(run: Callable[..., Floats], size: int, **inputs: NDArray[Any]) -> Floats:
    """Matrix kernels round differently for different shapes. In runs of one size, no row depends on its batch."""
    count = len(next(iter(inputs.values())))
    runs = max(-(-count // size), 1)
    padded = [np.resize(rows, (runs, size, *rows.shape[1:])) for rows in inputs.values()]
    with side_by_side() as pool:
        results = list(pool.map(lambda *parts: run(**dict(zip(inputs, parts, strict=True))), *padded))
    return np.concatenate(results)[:count]

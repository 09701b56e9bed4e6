"""Run one ONNX model on arrays whose first dimension is the batch."""

import hashlib
import json
import os
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache, partial
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Read when the library loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

from hixdr.errors import HixdrError
from hixdr.parallel import side_by_side

Floats = NDArray[np.float32]

FACTS_KEY = "hixdr"
# Small enough for the layers' outputs to stay in the processor's cache.
_ROWS_PER_RUN = 4096

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
# TF32 keeps only ten bits of a factor, which would move verdicts that lie near a threshold.
_PROVIDERS: dict[str, list[object]] = {"cpu": [_CPU], "cuda": [(_CUDA, {"use_tf32": "0"}), _CPU]}
_ERRORS_ONLY = 3
_device = "cpu"


def use_device(device: str) -> None:
    """Where this process runs the networks that it loads from now on: "cpu" or "cuda"."""
    global _device
    if device == "cuda":
        _require_cuda()
    _device = device


class Network:
    """A model and its `facts`: the feature names, vocabularies and thresholds that travel inside the file."""

    def __init__(self, content: bytes) -> None:
        self._session = _session(content, _device)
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
        each = pool.map if runs > 1 else map
        results = list(each(lambda *parts: run(**dict(zip(inputs, parts, strict=True))), *padded))
    return np.concatenate(results)[:count]


def _session(content: bytes, device: str) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, _ERRORS_ONLY
    onnxruntime.disable_telemetry_events()
    # Left alone, ONNX Runtime turns to the processor: when CUDA fails, and also when its libraries do not load.
    session = onnxruntime.InferenceSession(content, options, providers=_PROVIDERS[device], enable_fallback=False)
    if device == "cuda" and _CUDA not in session.get_providers():
        raise RuntimeError("CUDA's libraries do not load")
    return session


@cache
def _require_cuda() -> None:
    if _CUDA not in onnxruntime.get_available_providers():
        raise HixdrError(
            "device cuda: this ONNX Runtime is built without CUDA. Use --device cpu, or run: "
            "pip uninstall -y onnxruntime onnxruntime-gpu && pip install 'onnxruntime-gpu[cuda,cudnn]'"
        )
    with redirect_stdout(sys.stderr):
        # Those that pip installed are not on the system's path.
        onnxruntime.preload_dlls()
    try:
        _session(files(__package__).joinpath("screen.onnx").read_bytes(), "cuda")
    except Exception as error:  # ONNX Runtime's errors have no common base.
        cause = found[0] if (found := re.search(r"CUDA failure \d+: [^;]*[^; ]", str(error))) else error
        raise HixdrError(
            f"device cuda: no GPU can be used ({cause}). Check the driver with nvidia-smi, or use --device cpu."
        ) from error

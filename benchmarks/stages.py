"""Each stage's share of a scan's processor time: `python benchmarks/stages.py LOG`."""

import os
import sys
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

# On one thread, no stage's time falls into another's.
os.environ["POLARS_MAX_THREADS"] = "1"

from hixdr import engine
from hixdr.config import Settings
from hixdr.detect import fusion
from hixdr.detect.autoencoder import Autoencoder
from hixdr.detect.cascade import Cascade
from hixdr.inputs.reading import Reading
from hixdr.service import scan

STAGES = {
    "reading and parsing": (Reading, "load"),
    "features": (engine, "measure"),
    "autoencoder": (Autoencoder, "__call__"),
    "circumstances and tokens": (fusion, "find_candidates"),
    "cascade": (Cascade, "__call__"),
    "incidents and explanations": (scan, "conclude"),
}
spent: Counter[str] = Counter()


def timed(stage: str, work: Callable[..., Any]) -> Callable[..., Any]:
    def run(*arguments: Any) -> Any:
        began = time.process_time()
        result = work(*arguments)
        spent[stage] += time.process_time() - began
        return result

    return run


for stage, (owner, name) in STAGES.items():
    setattr(owner, name, timed(stage, getattr(owner, name)))
with Reading(sys.argv[1:]) as reading:
    scan.scan(reading, Settings(), None, [])
spent["start, merging, monitor, rules and findings"] = time.process_time() - spent.total()
for stage, seconds in spent.items():
    print(f"{stage}: {seconds / spent.total():.0%}")

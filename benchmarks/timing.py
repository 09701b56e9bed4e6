"""Time whole processes, in turn, so that a slow spell of the machine falls on all alike."""

import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def run_once(command: Sequence[str | Path]) -> Cost:
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return Cost(time.perf_counter() - began, usage.ru_maxrss / 1024)


def race(commands: Mapping[str, Sequence[str | Path]], rounds: int) -> dict[str, Cost]:
    """Each command's median time and largest memory."""
    costs = [{name: run_once(command) for name, command in commands.items()} for _ in range(rounds)]
    return {
        name: Cost(median(cost[name].seconds for cost in costs), max(cost[name].megabytes for cost in costs))
        for name in commands
    }

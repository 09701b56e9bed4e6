"""Time whole processes, in turn, so that a slow spell of the machine falls on all alike."""

import compileall
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import hixdr

Command = Sequence[str | Path]

HIXDR = Path(sys.executable).with_name("hixdr")


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.processor_seconds:.2f} s of processor time), {self.megabytes:,.0f} MB"


def run_once(command: Command) -> Cost:
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def race(commands: Mapping[str, Command], rounds: int) -> dict[str, Cost]:
    """Each command's median times and largest memory."""
    # As pip does when it installs. The peers have their bytecode too.
    compileall.compile_dir(hixdr.__path__[0], quiet=2)
    runs = [[run_once(command) for command in commands.values()] for _ in range(rounds)]
    return dict(zip(commands, map(summary, zip(*runs, strict=True)), strict=True))


def summary(costs: Sequence[Cost]) -> Cost:
    return Cost(
        median(cost.seconds for cost in costs),
        median(cost.processor_seconds for cost in costs),
        max(cost.megabytes for cost in costs),
    )

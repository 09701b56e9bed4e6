"""Time the everyday commands on the examples, each as a whole process: `python benchmarks/commands.py`."""

import argparse
import json
import subprocess
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import HIXDR, Command, Cost, race, summary

EXAMPLES = Path(__file__).parent.parent / "examples"


def commands(folder: Path, incident: str, host: str) -> dict[str, Command]:
    """In an order in which each finds what it needs, from an empty folder."""
    state: Command = ["--state", folder / "state"]
    labels, case = folder / "labels.yaml", folder / "case.zip"
    labels.write_text(f"attacks:\n  - {{hosts: '{host}', start: 2000-01-01, end: 2099-01-01}}\n")
    arguments: dict[str, Command] = {
        "--help": ["--help"],
        "scan, one small log": ["scan", EXAMPLES / "zeek" / "conn.log"],
        "scan, all examples": ["scan", EXAMPLES],
        "scan --report": ["scan", EXAMPLES, "--report", folder / "report.html"],
        "scan --state": ["scan", EXAMPLES, *state],
        "evaluate": ["evaluate", EXAMPLES, "--labels", labels],
        "incidents": ["incidents", *state],
        "incidents ID": ["incidents", incident, *state],
        "why": ["why", host, *state],
        "questions": ["questions", *state],
        "respond list": ["respond", "list", *state],
        "models list": ["models", "list", *state],
        "evidence export": ["evidence", "export", incident, *state, "--output", case],
        "evidence verify": ["evidence", "verify", case],
        "feedback": ["feedback", incident, "false-positive", *state],
        "backup": ["backup", *state, "--output", folder / "copy"],
        "doctor": ["doctor"],
    }
    return {f"hixdr {name}": [HIXDR, *words] for name, words in arguments.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds

    found = subprocess.run([HIXDR, "scan", EXAMPLES, "--format", "json"], check=True, capture_output=True)
    first = json.loads(found.stdout.splitlines()[0])
    costs: dict[str, list[Cost]] = defaultdict(list)
    for _ in range(rounds):
        with TemporaryDirectory() as folder:
            for name, cost in race(commands(Path(folder), first["id"], first["host"]), 1).items():
                costs[name].append(cost)
    for name, own in costs.items():
        print(f"{name}: {summary(own)}")


if __name__ == "__main__":
    main()

"""Rebuild the shipped models from a data folder with `scenarios/` and `rules/`."""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path

from hixdr.errors import HixdrError
from hixdr.learn.encoder import build_encoder
from hixdr.learn.event_model import build_event_model
from hixdr.learn.families import read_families
from hixdr.learn.hybrid.build import build_detector
from hixdr.learn.meaning import build_meaning
from hixdr.learn.response.build import build_policies
from hixdr.learn.rule_model import build_rule_model
from hixdr.learn.scenario import load_scenario, scenario_folders
from hixdr.learn.update.known import build_known

# Each takes the data folder, the bundle and the seed, and returns what it measured. Later ones read earlier models.
STEPS: dict[str, Callable[[Path, Path, int], object]] = {
    "events": lambda data, output, seed: build_event_model(scenario_folders(data), output, seed),
    "encoder": lambda data, output, seed: build_encoder(read_families(data / "rules"), output, seed),
    "meaning": lambda data, output, seed: build_meaning(read_families(data / "rules"), output, seed),
    "detector": lambda data, output, seed: build_detector(
        list(map(load_scenario, scenario_folders(data))), output, seed
    ),
    "known": lambda data, output, seed: build_known(list(map(load_scenario, scenario_folders(data))), output, seed),
    "rules": lambda data, output, seed: build_rule_model(read_families(data / "rules"), output, seed),
    "policy": lambda data, output, seed: build_policies(list(map(load_scenario, scenario_folders(data))), output, seed),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m hixdr.learn", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path, help="the bundle's folder")
    parser.add_argument("--only", action="append", choices=STEPS, help="one model; may be repeated")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    try:
        for name, step in STEPS.items():
            if name in (arguments.only or STEPS):
                print(json.dumps({name: step(arguments.data, arguments.output, arguments.seed)}), flush=True)
    except HixdrError as error:
        print(error, file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()

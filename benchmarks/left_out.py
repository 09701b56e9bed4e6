"""Train one bundle for each group of publishers, without that group: `python benchmarks/left_out.py DATA BUNDLES`.

A left-out scenario is no training example, no simulator background and no donor of connection sizes.
"""

import argparse
from pathlib import Path

from hixdr.learn.event_model import build_event_model
from hixdr.learn.hybrid.build import build_detector
from hixdr.learn.scenario import load_scenario, scenario_folders
from hixdr.models.bundle import SHIPPED, copy_bundle

# The starts of the scenarios' names.
FOLDS = {
    "iot23-ait": ("iot-", "quiet-hue", "quiet-somfy", "siem-ait-"),
    "ctu-socbed": ("njrat", "nmap", "p2p-bot", "quiet-desk-", "quiet-ubuntu", "simda", "ssh-takeover", "siem-socbed"),
    "acm-otrf": ("apt29", "comfoo", "proxy-beacon", "quiet-home", "taidoor"),
}


def fold_of(folder: Path) -> str:
    return next(fold for fold, starts in FOLDS.items() if folder.name.startswith(starts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("bundles", type=Path)
    parser.add_argument("--only", choices=FOLDS, nargs="+", default=list(FOLDS))
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    for fold in arguments.only:
        kept = [folder for folder in scenario_folders(arguments.data) if fold_of(folder) != fold]
        bundle = arguments.bundles / fold
        # The text models were trained on rule sets, and have seen no scenario.
        copy_bundle(SHIPPED, bundle)
        build_event_model(kept, bundle, arguments.seed)
        print(fold, build_detector(list(map(load_scenario, kept)), bundle, arguments.seed), flush=True)


if __name__ == "__main__":
    main()

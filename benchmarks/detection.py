"""Score the scenarios with each part of the detector alone: `python benchmarks/detection.py DATA [BUNDLES]`.

With the `BUNDLES` of `left_out.py`, each scenario is judged by models that never saw its publisher's captures.
"""

import argparse
import json
import runpy
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl
from left_out import fold_of
from robustness import probe

from hixdr.config import Settings
from hixdr.detect.cascade import Cascade
from hixdr.detect.detector import Detector, Networks
from hixdr.engine import Context
from hixdr.learn.evaluation import ranking, scan_scenario
from hixdr.learn.scenario import Scenario, load_scenario, scenario_folders
from hixdr.models.bundle import SHIPPED
from hixdr.outputs.documents import incident_document
from hixdr.service.context import make_context

COLUMNS = ("found", "attacks", "first", "attacked", "false", "false_high", "strays", "read")
SOURCES = {
    "connections alone": pl.col("hixdr.kind") == "flow",
    "protocol logs alone": ~pl.col("hixdr.kind").is_in(["flow", "alert"]),
    "Wazuh's alerts alone": pl.col("rule.ruleset") == "wazuh",
    "Suricata's and Zeek's alerts alone": pl.col("rule.ruleset") != "wazuh",
}
NO_BUDGET = 1_000_000


def variants(scenario: Scenario, bundle: Path) -> Iterator[tuple[str, Scenario, Context]]:
    context = make_context(Settings(models=bundle), scenario.home_nets)
    written, networks = context.detector.written, context.detector.networks
    assert networks
    shut = Cascade(bundle)
    shut.threshold = float("inf")
    weights = networks.weights
    detectors = {
        "fused": context.detector,
        "rules alone": Detector(written),
        "networks alone": Detector({}, Networks(networks.cascade, replace(weights, rules_share=0, networks_share=1))),
        "fused, the sieve only": Detector(written, Networks(shut, weights)),
        "fused, no Bayesian network": Detector(written, Networks(networks.cascade, replace(weights, bayes_share=0))),
    }
    for name, detector in detectors.items():
        yield name, scenario, replace(context, detector=detector)
    for name, kept in SOURCES.items():
        yield name, replace(scenario, events=scenario.events.filter(kept)), context


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("bundles", type=Path, nargs="?")
    arguments = parser.parse_args()
    score = runpy.run_path(str(arguments.data.parent / "tools" / "score_scenarios.py"))["score"]

    totals: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    scored: dict[tuple[str, str], list[pl.DataFrame]] = defaultdict(list)
    probed: Counter[str] = Counter()
    for folder in scenario_folders(arguments.data):
        bundle = arguments.bundles / fold_of(folder) if arguments.bundles else SHIPPED
        whole, truth = load_scenario(folder), json.loads((folder / "truth.json").read_bytes())
        probed += probe(whole, bundle)
        for name, scenario, context in variants(whole, bundle):
            # Grouping by the daily budget would hide how many false incidents each part raises.
            scanned = scan_scenario(scenario, context, NO_BUDGET) if len(scenario.events) else None
            incidents = [incident_document(incident, whole.logs) for incident in scanned.incidents] if scanned else []
            counts, missed = score(incidents, truth)
            totals["siem" if folder.name.startswith("siem") else "network", name].update(counts)
            if scanned and name not in SOURCES:
                scored["episodes", name].append(scanned.episodes)
                scored["windows", name].append(scanned.windows)
            if name == "fused" and (missed or counts["false"]):
                print(f"{folder.name}: {counts['false']} false, missed {missed}")

    for (group, name), counts in sorted(totals.items(), key=lambda item: item[0][0]):
        print(f"{group:8}{name:36}", *(f"{column} {counts[column]:<3}" for column in COLUMNS))
    for (unit, name), parts in sorted(scored.items(), key=lambda item: item[0][0]):
        if ranked := ranking(pl.concat(parts)):
            print(
                f"{name:28} {sum(map(len, parts))} {unit}, ROC AUC {ranked.roc_auc:.3f},",
                f"average precision {ranked.average_precision:.3f}, calibration error {ranked.calibration_error:.3f}",
            )
    print(dict(probed))


if __name__ == "__main__":
    main()

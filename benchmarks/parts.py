"""What each part adds on new simulated sites, at equal false incidents: `python benchmarks/parts.py DATA`.

Few real scenarios hold more than one source or host, which is what the hybrid and the Bayesian network read.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import polars as pl

from hixdr.detect.cascade import Cascade
from hixdr.detect.detector import load_weights
from hixdr.learn.hybrid import calibration
from hixdr.learn.hybrid.build import load_rule_layer
from hixdr.learn.hybrid.examples import Examiner, simulate, simulator_over
from hixdr.learn.scenario import load_scenario, scenario_folders
from hixdr.models.bundle import SHIPPED

SITES = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=100)
    arguments = parser.parse_args()
    simulator = simulator_over([load_scenario(folder) for folder in scenario_folders(arguments.data)])
    examples = list(simulate(simulator, Examiner(SHIPPED), SITES, arguments.seed))
    allowed = int(calibration.BUDGET * sum(days for run in examples for days in run.days))

    shut, weights = Cascade(), load_weights(SHIPPED)
    shut.threshold = float("inf")
    whole, sieved = (calibration.opinions(examples, cascade, load_rule_layer(SHIPPED)) for cascade in (Cascade(), shut))
    variants = {
        "fused": (whole, weights),
        "rules alone": (whole, replace(weights, rules_share=1, networks_share=0, bayes_share=0)),
        "networks alone": (whole, replace(weights, rules_share=0, networks_share=1)),
        "fused, the sieve only": (sieved, weights),
        "fused, no Bayesian network": (whole, replace(weights, bayes_share=0)),
    }
    for name, (rows, own) in variants.items():
        rows = rows.with_columns(log_odds=calibration.fused(rows, own))
        false = rows.filter(pl.col("attack").is_null()).group_by("site", "host").agg(pl.max("log_odds"))["log_odds"]
        attacks = rows.drop_nulls("attack").group_by("attack").agg(pl.max("log_odds"))["log_odds"]
        found = (attacks > false.sort(descending=True)[allowed]).sum()
        print(f"{name:28} {found} of {len(attacks)} attacks found with {allowed} false incidents")


if __name__ == "__main__":
    main()

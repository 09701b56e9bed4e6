"""Scan a simulated week of 500 mostly Windows hosts, with a patch day and a vulnerability scan.

python benchmarks/week.py DATA [--seed N]
"""

import argparse
from collections import Counter
from pathlib import Path

import polars as pl

from hixdr.config import Settings
from hixdr.detect.findings import latest_versions
from hixdr.engine import replay
from hixdr.features.addresses import PRIVATE_NETS
from hixdr.incidents.publish import publish
from hixdr.learn.corpus import BATCH_ROWS
from hixdr.learn.hybrid.examples import simulator_over
from hixdr.learn.scenario import load_scenario, scenario_folders
from hixdr.learn.simulator.dice import Dice
from hixdr.learn.simulator.recorder import HARMLESS
from hixdr.learn.simulator.rhythms import DAY
from hixdr.learn.simulator.site import AGENTS, WIRE, Plan
from hixdr.service.context import make_context

WEEK = Plan(
    machines=500,
    span=7 * DAY,
    logged=WIRE | AGENTS,
    copies=0,
    victims=10,
    roles={"desktop": 430, "server": 40, "public server": 3, "device": 27},
    has_patch_day=True,
    has_vulnerability_scan=True,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--models", type=Path)
    arguments = parser.parse_args()
    quiet = [load_scenario(folder) for folder in scenario_folders(arguments.data) if folder.name.startswith("quiet")]
    site = simulator_over(quiet).site(Dice(arguments.seed), WEEK)
    events = site.events.with_columns(pl.int_range(pl.len()).alias("hixdr.origin"))

    settings = Settings(models=arguments.models)
    context = make_context(settings, PRIVATE_NETS)
    judged = replay(events.drop("attack").iter_slices(BATCH_ROWS), context)
    findings = latest_versions(*(part.findings for part in judged if part.findings is not None))
    print(f"{len(events):,} records, {len(site.planted)} attacks on {WEEK.victims} hosts")
    for budget in (settings.daily_budget, 1_000_000):
        found, false = set(), []
        for incident in publish(findings, context.detector, "medium", budget)[0]:
            origins = [origin for finding in incident.findings for origin in finding.evidence]
            attacks = set(events["attack"][origins]) - {HARMLESS}
            found |= attacks
            false += [] if attacks else [incident]
            if len(incident.hosts) > WEEK.machines / 2:
                print(f"  an incident on {len(incident.hosts)} hosts holds {len(attacks)} attacks")
        days = Counter(incident.start.day for incident in false)
        missed = [planted.attack.play.__name__ for place, planted in enumerate(site.planted) if place not in found]
        victims = len({site.planted[place].host for place in found})
        print(f"daily_budget {budget}: {len(found)} attacks found on {victims} hosts, missed {missed}")
        print(f"  false by day {[days[day] for day in range(1, 8)]}, {dict(Counter(i.severity for i in false))}")
    for incident in false:
        print(f"  {incident.severity} {incident.log_odds:+.1f} {incident.summary}")


if __name__ == "__main__":
    main()

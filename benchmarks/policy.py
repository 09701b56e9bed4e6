"""Compare the learned policies with playbooks, on sites and settings that training has not met.

python benchmarks/policy.py FOLDER

Each seed is trained into FOLDER, unless it is there already. Intervals are 95%, over the seeds.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import stats

from hixdr.config.policy import Costs
from hixdr.detect.severity import SEVERITIES
from hixdr.learn.response.build import PRECISION, lessons, train
from hixdr.learn.response.cases import Cases
from hixdr.learn.response.environment import Site
from hixdr.learn.response.trials import Chooser, chooser, lifter, play, waits
from hixdr.respond.observation import ACTION, LOG_ODDS, OPEN
from hixdr.respond.policy import SHIPPED

SEEDS = range(1, 6)
USUAL = Site(Costs())
# Each with the share of its incidents that are true.
SETTINGS = {
    "noisy": (USUAL, 0.2),
    "clean": (USUAL, 0.85),
    "slow analyst": (replace(USUAL, hours_unseen=16, hours_after_call=5), PRECISION),
    "evasive attacker": (replace(USUAL, grip=0.6, hours_to_clean_up=6), PRECISION),
    "dear attacks": (Site(Costs(attack_hour=500)), PRECISION),
    "dear mistakes": (Site(Costs(wrong_block=5000, downtime_hour=400)), PRECISION),
}
# A playbook takes the first of these that is open and whose threshold the log-odds has reached.
LADDER = (
    *("block_peer", "block_domain", "disable_account", "isolate_host", "rate_limit_peer"),
    *("collect_evidence", "notify", "watch_peer", "ban_peer"),
)
GRID = (0, 0.5, 1, 1.5, 2.2, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9, np.inf)


def playbook(thresholds: dict[str, float]) -> Chooser:
    def choose(seen):
        actions = np.full(len(seen), ACTION["observe"])
        for name in reversed(LADDER):
            due = (seen[:, OPEN][:, ACTION[name]] > 0) & (seen[:, LOG_ODDS] >= thresholds.get(name, np.inf))
            actions[due] = ACTION[name]
        return actions

    return choose


def searched(cases: Cases, site: Site) -> dict[str, float]:
    """The whole grid has 15^9 points, so one threshold is searched at a time, until none moves."""
    best, before = {"notify": 0.0}, None
    while best != before:
        before = best
        for name in LADDER:
            tried = [best | {name: threshold} for threshold in reversed(GRID)]
            best = min(tried, key=lambda thresholds: play(playbook(thresholds), cases, site, 6000).cost)
    return best


def interval(values, digits: int) -> str:
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return f"{np.mean(values):.{digits}f} ± {half:.{digits}f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folders = [parser.parse_args().folder / str(seed) for seed in SEEDS]
    training, held_out = lessons(SHIPPED), Cases.load(SHIPPED).split()[1]
    for seed, folder in zip(SEEDS, folders, strict=True):
        if not folder.exists():
            train(training, USUAL, folder, seed)

    best = searched(training, USUAL)
    print("best playbook:", best)
    # hixdr's rules for Wazuh give an incident level 10 or more from high severity up.
    level_10 = playbook(dict.fromkeys(("block_peer", "block_domain"), SEVERITIES["high"]))
    policies = {"level 10": [level_10], "playbook": [playbook(best)]}
    policies |= {name: [chooser(folder, name) for folder in folders] for name in ("dqn", "ppo")}
    trials = [(held_out.at_precision(precision), site) for site, precision in SETTINGS.values()]
    played = {name: [[play(one, *trial) for trial in trials] for one in seeds] for name, seeds in policies.items()}
    costs = {name: np.array([[one.cost for one in seed] for seed in seeds]) for name, seeds in played.items()}

    print(f"{'cost of an incident':20}", *(f"{name:>14}" for name in costs))
    for place, setting in enumerate(SETTINGS):
        cells = (interval(rows[:, place], 0) if len(rows) > 1 else f"{rows[0, place]:.0f}" for rows in costs.values())
        print(f"{setting:20}", *(f"{cell:>14}" for cell in cells))
    for name, seeds in played.items():
        print(
            f"{name}: {100 * np.mean([one.wrong_actions for seed in seeds for one in seed]):.1f} wrong actions in 100"
        )
    for name in ("dqn", "ppo"):
        for other in ("level 10", "playbook"):
            print(f"{name} / {other}: {interval((costs[name] / costs[other]).mean(axis=1), 3)}")

    # With the truth known, a playbook is searched for the true incidents, and the false ones are left alone.
    true, false = (held_out.where(held_out.truth == truth) for truth in (1, 0))
    told = playbook(searched(true, USUAL))
    floor = [
        precision * play(told, true, site).cost + (1 - precision) * play(playbook({}), false, site).cost
        for site, precision in SETTINGS.values()
    ]
    print(f"a playbook that is told the truth / level 10: {np.mean(floor / costs['level 10']):.3f}")

    print("incidents read before a true one, of 16: by score, by PPO; the same weighted by value")
    for precision in (0.2, PRECISION, 0.85):
        cases = held_out.at_precision(precision)
        for queue, drawn in (("all severities", cases), ("medium and up", cases.where(cases.to_read))):
            plain = waits(lambda seen: np.zeros(len(seen)), drawn)
            learned = np.array([waits(lifter(folder), drawn) for folder in folders]).T
            cells = (f"{by_score:.3f}  {interval(seeds, 3)}" for by_score, seeds in zip(plain, learned, strict=True))
            print(f"precision {precision:<4} {queue:15}", *cells, sep="    ")


if __name__ == "__main__":
    main()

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
from hixdr.learn.response.trials import best_playbook, chooser, following, lifter, play, waits
from hixdr.respond.observation import FEATURES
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


def unvalued(lift):
    """As with no `assets` in the settings."""
    return lambda seen: lift(seen * (np.array(FEATURES) != "value"))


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

    best = best_playbook(training, USUAL)
    print("best playbook:", best)
    # hixdr's rules for Wazuh give an incident level 10 or more from high severity up.
    level_10 = following(dict.fromkeys(("block_peer", "block_domain"), SEVERITIES["high"]))
    policies = {"level 10": [level_10], "playbook": [following(best)]}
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
    told = following(best_playbook(true, USUAL))
    floor = [
        precision * play(told, true, site).cost + (1 - precision) * play(following({}), false, site).cost
        for site, precision in SETTINGS.values()
    ]
    print(f"a playbook that is told the truth / level 10: {np.mean(floor / costs['level 10']):.3f}")

    print("incidents read before a true one, of 16: by score, by PPO; with assets and weighted by value, the same")
    for precision in (0.2, PRECISION, 0.85):
        cases = held_out.at_precision(precision)
        for queue, drawn in (("all severities", cases), ("medium and up", cases.where(cases.to_read))):
            plain = waits(lambda seen: np.zeros(len(seen)), drawn)
            learned = np.array(
                [(waits(unvalued(one), drawn)[0], waits(one, drawn)[1]) for one in map(lifter, folders)]
            ).T
            cells = (f"{by_score:.3f}  {interval(seeds, 3)}" for by_score, seeds in zip(plain, learned, strict=True))
            print(f"precision {precision:<4} {queue:15}", *cells, sep="    ")


if __name__ == "__main__":
    main()

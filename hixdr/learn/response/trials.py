"""Play a policy in an environment, and count what it costs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hixdr.learn.response.cases import Cases
from hixdr.learn.response.environment import QUEUE, Choices, Queue, Response, Site
from hixdr.models.network import Floats
from hixdr.respond.observation import LOG_ODDS
from hixdr.respond.playbook import LADDER, Thresholds, load_playbook, merits_by
from hixdr.respond.policy import RANKING, load_policy

Chooser = Callable[[Floats], Choices]
Lifter = Callable[[Floats], Floats]

_GRID = (0, 0.5, 1, 1.5, 2.2, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9)


@dataclass(frozen=True)
class Outcome:
    """For one incident, on average."""

    cost: float
    wrong_actions: float


def following(thresholds: Thresholds) -> Chooser:
    return lambda seen: merits_by(thresholds, seen).argmax(axis=1)


def chooser(folder: Path, name: str) -> Chooser:
    if name == "playbook":
        return following(load_playbook(folder))
    network = load_policy(folder, name)
    return lambda seen: network.run("merits", seen=seen).argmax(axis=1)


def lifter(folder: Path) -> Lifter:
    network = load_policy(folder, RANKING)
    return lambda seen: network.run("lift", seen=seen)


def play(choose: Chooser, cases: Cases, site: Site, incidents: int = 20_000) -> Outcome:
    """Every policy meets the same incidents."""
    env = Response(cases, site, incidents)
    env.reset(seed=0)
    cost, wrong = env.play_out(choose)
    return Outcome(cost / incidents, wrong / incidents)


def best_playbook(cases: Cases, site: Site, effort: float = 1) -> Thresholds:
    """The whole grid has 15^9 points, so one threshold is searched at a time, until none moves."""
    best: Thresholds = {"notify": 0}
    before = None
    while best != before:
        before = best
        for name in LADDER:
            without = {other: threshold for other, threshold in best.items() if other != name}
            tried = [without, *(without | {name: threshold} for threshold in reversed(_GRID))]
            best = min(tried, key=lambda one: play(following(one), cases, site, int(10_000 * effort)).cost)
    return best


def waits(lift: Lifter, cases: Cases, queues: int = 4000) -> tuple[float, float]:
    """How many incidents are read before a true one, on average: plainly, and weighted by the machine's value."""
    env = Queue(cases, queues)
    seen, _ = env.reset(seed=0)
    priority = seen[..., LOG_ODDS] + lift(seen.reshape(queues * QUEUE, -1)).reshape(queues, QUEUE)
    steps = [env.step(actions) for actions in np.argsort(-priority, kind="stable").T]
    true, value = [step[4]["true"].sum() for step in steps], [step[1].sum() for step in steps]
    return float(np.average(range(QUEUE), weights=true)), float(np.average(range(QUEUE), weights=value))

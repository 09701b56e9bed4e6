"""Play a policy in an environment, and count what it costs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hixdr.learn.response.cases import Cases
from hixdr.learn.response.environment import QUEUE, Choices, Queue, Response, Site
from hixdr.models.network import Floats
from hixdr.respond.observation import LOG_ODDS
from hixdr.respond.policy import RANKING, load_policy

Chooser = Callable[[Floats], Choices]
Lifter = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Outcome:
    """For one incident, on average."""

    cost: float
    wrong_actions: float


def chooser(folder: Path, name: str) -> Chooser:
    network = load_policy(folder, name)
    return lambda seen: network.run("merits", seen=seen).argmax(axis=1)


def lifter(folder: Path) -> Lifter:
    network = load_policy(folder, RANKING)
    return lambda seen: network.run("lift", seen=seen)


def play(choose: Chooser, cases: Cases, site: Site, incidents: int = 20_000) -> Outcome:
    """Every policy meets the same incidents."""
    env = Response(cases, site, incidents)
    seen, _ = env.reset(seed=0)
    running, cost, wrong = np.ones(incidents, bool), 0.0, 0
    while running.any():
        actions = np.zeros(incidents, np.int64)
        actions[running] = choose(seen[running])
        seen, _, ended, _, info = env.step(actions)
        cost, wrong = cost + info["cost"][running].sum(), wrong + info["wrong"][running].sum()
        running &= ~ended
    return Outcome(float(cost) / incidents, int(wrong) / incidents)


def waits(lift: Lifter, cases: Cases, queues: int = 10_000) -> tuple[float, float]:
    """How many incidents are read before a true one, on average: plainly, and weighted by the machine's value."""
    env = Queue(cases, queues)
    seen, _ = env.reset(seed=0)
    priority = seen[..., LOG_ODDS] + lift(seen.reshape(queues * QUEUE, -1)).reshape(queues, QUEUE)
    steps = [env.step(actions) for actions in np.argsort(-priority, kind="stable").T]
    true, value = [step[4]["true"].sum() for step in steps], [step[1].sum() for step in steps]
    return float(np.average(range(QUEUE), weights=true)), float(np.average(range(QUEUE), weights=value))

"""Gymnasium environments, each of which steps many episodes at once.

The incidents and their truth are measured. What an attack costs, how well an action works and how soon a person looks
are assumptions, which `Site` and the constants here hold.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from hixdr.config.policy import LEAST_VALUE, MOST_VALUE, Costs
from hixdr.learn.response.cases import Cases
from hixdr.models.network import Floats
from hixdr.respond.observation import ACTION, FACTS, FEATURES, LOG_ODDS, OPEN, VALUE, Flags, flags_of, observe
from hixdr.respond.targets import ACTIONS, LASTING

Choices = NDArray[np.int64]
Numbers = NDArray[np.float64]
Step = tuple[Floats, Floats, Flags, Flags, dict[str, Any]]

QUEUE = 16
# The share of machines that are not of ordinary value.
_SPECIAL = 0.3


def _by_action(otherwise: float, **values: float) -> Numbers:
    return np.array([values.get(name, otherwise) for name in ACTIONS])


# The share of an attack's damage that an action stops. Malware has other servers; a stranger mostly moves on.
_STOPS_OUTBOUND = _by_action(
    0, rate_limit_peer=0.2, block_peer=0.7, block_domain=0.7, ban_peer=0.2, isolate_host=0.95, disable_account=0.7
)
_STOPS_INBOUND = np.maximum(_STOPS_OUTBOUND, _by_action(0, rate_limit_peer=0.5, block_peer=0.9))
# In `wrong_block`s. A service that the site calls is missed more than one outside client.
_WRONG_OUTBOUND = _by_action(
    0, rate_limit_peer=0.35, block_peer=1, block_domain=1, ban_peer=1, isolate_host=1, disable_account=0.5
)
_WRONG_INBOUND = _WRONG_OUTBOUND * _by_action(1, rate_limit_peer=0.4, block_peer=0.2)
_DOWNTIME = _by_action(0, isolate_host=1, disable_account=0.4)
# In hours of the analyst's time: being called away, going through the evidence, giving an approval.
_CALL = 0.5
_EFFORT = _by_action(0.1, observe=0, notify=0, collect_evidence=0.5, **dict.fromkeys(LASTING, 0.5))
_CALLS = ~flags_of(("observe", "watch_peer"))
_LASTING = flags_of(LASTING)
# What is left of the hours that cleaning up takes.
_SHORTENS = _by_action(1, collect_evidence=0.8, watch_peer=0.9)
# By how much the log-odds of an unhindered attack and of a false incident rise in an hour, on average.
_RISE, _FALSE_RISE = 0.3, 0.05


@dataclass(frozen=True)
class Site:
    costs: Costs
    # Until a person looks at an incident, on average. A call tells from the next hour.
    hours_unseen: float = 8
    hours_after_call: float = 2
    hours_to_clean_up: float = 4
    # Scales the share of an attack that each action stops.
    grip: float = 1

    @property
    def unit(self) -> float:
        """A cost that few steps exceed. Rewards are in it, so that no currency makes them too large to learn."""
        costs = self.costs
        return 10 * (costs.attack_hour + costs.downtime_hour + costs.analyst_hour) + costs.wrong_block


class _Drawing(VectorEnv[Floats, Choices, Any]):
    """An episode that ends is followed by the next in the same step."""

    def __init__(self, cases: Cases, count: int, shape: tuple[int, ...], choices: int) -> None:
        self.metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}
        self.num_envs = count
        self.single_observation_space = Box(-np.inf, np.inf, shape, np.float32)
        self.single_action_space = Discrete(choices)
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        self._cases, self._shares = cases, np.cumsum(cases.weight, dtype=np.float64)

    def _draw(self, count: int) -> tuple[Floats, Flags, Flags]:
        """The facts, the actions with a target, and the hidden truth."""
        dice, cases = self.np_random, self._cases
        rows = np.searchsorted(self._shares, dice.random(count) * self._shares[-1])
        facts = cases.facts[rows]
        facts[:, VALUE] = dice.uniform(np.log(LEAST_VALUE), np.log(MOST_VALUE), count)
        facts[:, VALUE] *= dice.random(count) < _SPECIAL
        return facts, cases.aimed[rows], dice.random(count) < cases.truth[rows]


class Response(_Drawing):
    """One incident, an hour and an action a step, until a person has looked at it. The reward is minus the cost."""

    def __init__(self, cases: Cases, site: Site, count: int) -> None:
        super().__init__(cases.where(cases.to_read), count, (len(FEATURES),), len(ACTIONS))
        self._site = site

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        self._facts, self._aimed, self._true = self._draw(self.num_envs)
        self._taken = np.zeros_like(self._aimed)
        self._seen = observe(self._facts, self._aimed, self._taken)
        return self._seen, {}

    def step(self, actions: Choices) -> Step:
        cost, _, looks = self._hour(actions, *self._chance())
        info = {"final_obs": observe(self._facts, self._aimed, self._taken)}
        self._facts[looks], self._aimed[looks], self._true[looks] = self._draw(int(looks.sum()))
        self._taken[looks] = False
        self._seen = observe(self._facts, self._aimed, self._taken)
        return self._seen, (-cost / self._site.unit).astype(np.float32), looks, np.zeros_like(looks), info

    def play_out(self, choose: Callable[[Floats], Choices]) -> tuple[float, int]:
        """The cost and the wrong actions of the running episodes. Each has the same luck whatever is chosen."""
        running, costs, wrongs = np.arange(self.num_envs), 0.0, 0
        while len(running):
            cost, wrong, looks = self._hour(choose(self._seen), *self._chance()[:, running])
            costs, wrongs, running = costs + float(cost.sum()), wrongs + int(wrong.sum()), running[~looks]
            self._facts, self._aimed = self._facts[~looks], self._aimed[~looks]
            self._true, self._taken = self._true[~looks], self._taken[~looks]
            self._seen = observe(self._facts, self._aimed, self._taken)
        return costs, wrongs

    def _chance(self) -> Numbers:
        return np.array([self.np_random.random(self.num_envs), self.np_random.exponential(size=self.num_envs)])

    def _hour(self, actions: Choices, luck: Numbers, pace: Numbers) -> tuple[Numbers, Flags, Flags]:
        """What it costs, whether the action wrongly disrupts, and whether a person looks."""
        site = self._site
        chosen = np.eye(len(ACTIONS), dtype=bool)[actions] & (self._seen[:, OPEN] > 0)
        was_called = self._taken[:, _CALLS].any(axis=1)
        self._taken |= chosen
        called = self._taken[:, _CALLS].any(axis=1)
        looks = luck < 1 / np.where(was_called, site.hours_after_call, site.hours_unseen)

        # What needs an approval is in force from the next hour.
        in_force = self._taken & ~(chosen & _LASTING)
        clean_up = looks * self._true * site.hours_to_clean_up * np.where(self._taken, _SHORTENS, 1).prod(axis=1)
        analyst_hours = chosen @ _EFFORT + _CALL * (called & ~was_called) + looks
        wrong = np.where(self._is("outbound"), chosen @ _WRONG_OUTBOUND, chosen @ _WRONG_INBOUND) * ~self._true
        cost = self._hourly(in_force) + clean_up * self._hourly(self._taken)
        cost += site.costs.analyst_hour * analyst_hours + site.costs.wrong_block * wrong

        rise = np.where(self._true, _RISE * self._unstopped(in_force), _FALSE_RISE)
        self._facts[:, LOG_ODDS] += rise * pace
        return cost, wrong > 0, looks

    def _is(self, fact: str) -> Flags:
        return self._facts[:, FACTS.index(fact)] > 0

    def _hourly(self, in_force: Flags) -> Numbers:
        costs = self._site.costs
        damage = self._true * costs.attack_hour * self._unstopped(in_force)
        return np.asarray(np.exp(self._facts[:, VALUE]) * (damage + costs.downtime_hour * (in_force @ _DOWNTIME)))

    def _unstopped(self, in_force: Flags) -> Numbers:
        stops = np.where(self._is("outbound")[:, None], _STOPS_OUTBOUND, _STOPS_INBOUND) * in_force * self._site.grip
        stops[:, ACTION["rate_limit_peer"]] *= ~in_force[:, ACTION["block_peer"]]
        return np.asarray((1 - stops).prod(axis=1))


class Queue(_Drawing):
    """A queue of incidents, of which a person reads one a step. The reward is the value at stake in a true one.

    Discounting makes sooner better. An incident that has been read has nothing open, not even `observe`.
    """

    _seen: Floats
    _true: Flags
    _read: int

    def __init__(self, cases: Cases, count: int) -> None:
        super().__init__(cases, count, (QUEUE, len(FEATURES)), QUEUE)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        return self._fill(), {}

    def step(self, actions: Choices) -> Step:
        place = np.arange(self.num_envs), actions
        true = self._true[place]
        reward = np.exp(self._seen[place][:, VALUE], dtype=np.float32) * true.astype(np.float32)
        self._seen = self._seen.copy()
        self._seen[place], self._true[place] = 0, False
        self._read += 1
        info = {"true": true, "final_obs": self._seen}
        ends = np.full(self.num_envs, self._read == QUEUE)
        return self._fill() if ends[0] else self._seen, reward, ends, np.zeros_like(ends), info

    def _fill(self) -> Floats:
        facts, aimed, true = self._draw(self.num_envs * QUEUE)
        self._seen = observe(facts, aimed, np.zeros_like(aimed)).reshape(self.num_envs, QUEUE, -1)
        self._true, self._read = true.reshape(self.num_envs, QUEUE), 0
        return self._seen

"""When things happen, in seconds from a site's first moment."""

import numpy as np

from hixdr.features.memory import Array
from hixdr.learn.simulator.dice import Dice

MINUTE, HOUR, DAY = 60, 3600, 86_400


def timer(dice: Dice, start: float, end: float, period: float, jitter: float = 0.0) -> Array:
    gaps = period * dice.many.uniform(1 - jitter, 1 + jitter, int(max(end - start, 0) / period * 1.1) + 2)
    times = start + np.cumsum(gaps) - gaps[0] + dice.many.exponential(0.05, len(gaps))
    return np.asarray(times[times < end])


def scattered(dice: Dice, start: float, end: float, count: int) -> Array:
    return np.sort(dice.many.uniform(start, max(start, end), count))


def at_rate(dice: Dice, start: float, end: float, per_day: float) -> Array:
    return scattered(dice, start, end, dice.many.poisson(per_day * max(end - start, 0) / DAY))


def followed_up(dice: Dice, times: Array, most: int, within: float) -> Array:
    """Each moment with up to `most` more soon after it."""
    more = np.repeat(times, dice.many.integers(0, most + 1, len(times)))
    return np.sort(np.concatenate([times, more + dice.many.uniform(0, within, len(more))]))


def thinned(dice: Dice, times: Array, kept: float) -> Array:
    return np.asarray(times[dice.many.random(len(times)) < kept])


def in_spells(dice: Dice, times: Array, length: float, kept: float) -> Array:
    """Only the moments in some stretches of this length."""
    spell = (times // length).astype(int)
    return np.asarray(times[(dice.many.random(spell.max(initial=0) + 1) < kept)[spell]])

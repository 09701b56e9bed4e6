"""Set a threshold by extreme value theory.

The largest errors on benign data follow a generalised Pareto law, whatever the rest do. Fitting it gives a steadier
far quantile than reading one off a handful of points.
"""

import numpy as np
from scipy.stats import genpareto

from hixdr.features.memory import Array

_TAIL = 0.1


def evt_threshold(errors: Array, false_rate: float) -> float:
    """The error that a benign row exceeds with this probability."""
    foot = np.quantile(errors, 1 - _TAIL)
    excesses = errors[errors > foot] - foot
    if not len(excesses):
        return float(foot)
    # Errors are tiny, and the optimiser's tolerances are absolute.
    unit = excesses.mean()
    shape, _, scale = genpareto.fit(excesses / unit, floc=0)
    return float(foot + unit * genpareto.isf(false_rate * len(errors) / len(excesses), shape, scale=scale))

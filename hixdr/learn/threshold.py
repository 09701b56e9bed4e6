"""Set a threshold from the errors on ordinary data, by extreme value theory or by a Gaussian mixture.

The largest errors follow a generalised Pareto law, whatever the rest do. Fitting it gives a steadier far quantile than
reading one off a handful of points. The mixture describes all errors instead, and so is a second opinion.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.stats import genpareto, norm
from sklearn.mixture import GaussianMixture

from hixdr.features.memory import Array

FALSE_RATE = 0.01
_TAIL = 0.1
_COMPONENTS = 3


def evt_threshold(errors: Array, false_rate: float) -> float:
    """The error that an ordinary row exceeds with this probability."""
    errors = errors.astype(float)
    foot = np.quantile(errors, 1 - _TAIL)
    excesses = errors[errors > foot] - foot
    if len(excesses) <= false_rate * len(errors):
        return float(foot)
    # Errors are tiny, and the optimiser's tolerances are absolute.
    unit = excesses.mean()
    shape, _, scale = genpareto.fit(excesses / unit, floc=0)
    fitted = foot + unit * genpareto.isf(false_rate * len(errors) / len(excesses), shape, scale=scale)
    # Errors that come in clumps fit an endless tail, which would put the threshold beyond any error there can be.
    return float(min(fitted, errors.max()))


def gmm_threshold(errors: Array, false_rate: float) -> float:
    """The same, from a mixture fitted to the errors' logarithms."""
    logarithms = np.log(errors.astype(float).clip(1e-12))
    mixture = GaussianMixture(_COMPONENTS, random_state=0).fit(logarithms[:, None])
    parts = norm(mixture.means_.ravel(), np.sqrt(mixture.covariances_.ravel()))
    return float(np.exp(brentq(lambda limit: mixture.weights_ @ parts.sf(limit) - false_rate, -100, 100)))

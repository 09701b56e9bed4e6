"""From the parts' opinions of the validation rows, the fusion and the threshold."""

from collections.abc import Mapping

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve
from torch import nn

from hixdr.features.memory import Array
from hixdr.learn.tables.presets import Preset

_NOVELTY = ("crossed", "autoencoder")
_TAIL = 0.03
# The log-odds that a row is an attack of a kind that training did not hold, before anything is known of it.
_UNKNOWN_ATTACK = -8.0


def fit_fusion(preset: Preset, said: Mapping[str, Array], attacked: Array) -> nn.Linear:
    """The log-odds of a known attack, and of an unknown one by each measure of novelty.

    Validation holds no unknown attack to fit those on. Their odds grow as harmless rows so strange become rare.
    """
    names, opinions = list(said), np.stack(list(said.values()), 1).astype(float)
    known = np.array([name not in _NOVELTY or len(names) == 1 for name in names])
    regression = LogisticRegression(max_iter=1000).fit(opinions * known, attacked)
    weights, biases = [regression.coef_[0] * known], [regression.intercept_[0]]
    for place in np.flatnonzero(~known & preset.wary):
        harmless = opinions[~attacked, place]
        foot = np.quantile(harmless, 1 - _TAIL)
        # An exponential tail, which makes the logarithm of its rarity linear.
        scale = max((harmless[harmless >= foot] - foot).mean(), 0.1)
        weights.append(np.eye(len(names))[place] / scale)
        biases.append(_UNKNOWN_ATTACK - np.log(_TAIL) - foot / scale)
    fusion = nn.Linear(len(names), len(biases))
    fusion.load_state_dict({"weight": torch.tensor(np.array(weights)), "bias": torch.tensor(biases)})
    return fusion


def choose_threshold(scores: Array, attacked: Array, false_rate: float | None) -> float:
    """An attack scores above it. Without a `false_rate`, it gives the best F1.

    It lies midway between two scores, so that rounding cannot move a row with many equals across it.
    """
    distinct = np.unique(scores.astype(float))
    if false_rate is None:
        precision, recall, lowest = precision_recall_curve(attacked, scores)
        place = distinct.searchsorted(lowest[(precision * recall / (precision + recall + 1e-12))[:-1].argmax()])
    else:
        place = distinct.searchsorted(np.quantile(scores[~attacked], 1 - false_rate, method="higher"), "right")
    return float(np.r_[distinct[0] - 1, distinct, distinct[-1] + 1][place : place + 2].mean())

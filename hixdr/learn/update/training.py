"""Teach the hybrid network a site's verdicts, without its forgetting the rest and without trusting every label.

- The robust loss takes a share of the labels to be hostile, so one that the network finds incredible pulls little.
- Prioritised replay goes back to the known cases on which the network has moved the wrong way.
- Elastic weight consolidation (EWC) holds each weight as firmly as the known cases depend on it.
- Gradients are clipped, in `descend`.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from hixdr.detect.scenes import Scenes
from hixdr.detect.soft_rule import BASE
from hixdr.detect.weights import Weights
from hixdr.features.memory import Array
from hixdr.learn.hybrid import losses
from hixdr.learn.hybrid.networks import Hybrid, Shown
from hixdr.learn.hybrid.training import descend
from hixdr.learn.update.known import Cases

_TAUGHT_PER_STEP, _REPLAYED_PER_STEP = 32, 96
_FISHER_BATCHES, _FISHER_BATCH = 40, 16
# A verdict is met once it lies this far on its side of the threshold, in log-odds.
_MARGIN = 1.0
_REPRIORITISE_EVERY = 60


@dataclass(frozen=True)
class Recipe:
    steps: int = 240
    rate: float = 3e-3
    # Huber's epsilon: the share of labels that may be hostile.
    contamination: float = 0.05
    replay: float = 30.0
    consolidation: float = 300.0


def teach(hybrid: Hybrid, fusion: Weights, taught: Cases, worth: Array, kept: Cases, recipe: Recipe) -> None:
    """`worth` weighs the `taught` cases. On the `kept` ones, the network is to stay as right as it is."""

    def log_odds(cases: Cases, strength: float = 0) -> Tensor:
        tokens, past, neighbours = map(torch.from_numpy, Scenes.unpack(cases.scenes))
        shown = losses.disturbed(Shown.of(tokens), strength)
        own = hybrid.judge(shown, past, neighbours).log_odds[torch.arange(len(cases)), torch.from_numpy(cases.slots)]
        term = fusion.networks_share * (own.clamp(min=fusion.least) - BASE) + fusion.shift
        return torch.from_numpy(cases.apart).float() + term

    def margins(cases: Cases, strength: float = 0) -> Tensor:
        """How far each lies on the right side of the threshold."""
        return log_odds(cases, strength) * torch.from_numpy(cases.attacked * 2 - 1)

    @torch.no_grad()
    def kept_margins() -> Tensor:
        return torch.cat([margins(kept[rows]) for rows in np.array_split(np.arange(len(kept)), len(kept) // 1024 + 1)])

    parameters = list(hybrid.eval().parameters())
    anchors = [parameter.detach().clone() for parameter in parameters]
    # Ground far from the threshold may be given up, down to twice the margin.
    floors = kept_margins().clamp(max=2 * _MARGIN)
    nearness = (-floors.abs() / 2).exp()
    priorities = nearness.clone()

    fisher = [torch.zeros_like(parameter) for parameter in parameters]
    for _ in range(_FISHER_BATCHES if recipe.consolidation else 0):
        own = log_odds(kept[torch.multinomial(nearness, _FISHER_BATCH).numpy()])
        # With labels drawn from the network itself the cases' gradients are independent, so their squares add up.
        surprise = nn.functional.binary_cross_entropy_with_logits(
            own, own.detach().sigmoid().bernoulli(), reduction="sum"
        )
        for total, slope in zip(fisher, torch.autograd.grad(surprise, parameters, materialize_grads=True), strict=True):
            total += slope.square() / (_FISHER_BATCHES * _FISHER_BATCH)

    def loss_at(step: int) -> Tensor:
        if step and step % _REPRIORITISE_EVERY == 0 and recipe.replay:
            priorities[:] = nearness * (0.1 + (floors - kept_margins()).relu())
        lesson = taught[torch.multinomial(torch.from_numpy(worth), _TAUGHT_PER_STEP, replacement=True).numpy()]
        loss = robust_loss(margins(lesson, 1) - _MARGIN, recipe.contamination)
        if recipe.replay:
            rows = torch.multinomial(priorities, _REPLAYED_PER_STEP, replacement=True)
            lost = (floors[rows] - margins(kept[rows.numpy()])).relu()
            loss = loss + recipe.replay * nn.functional.huber_loss(lost, torch.zeros_like(lost))
        strain = sum(
            (f * (now - then).square()).sum() for f, now, then in zip(fisher, parameters, anchors, strict=True)
        )
        return loss + recipe.consolidation / 2 * strain

    descend(parameters, loss_at, recipe.steps, recipe.rate)


def robust_loss(margins: Tensor, contamination: float) -> Tensor:
    """The log-loss of labels of which a share is arbitrary. It is bounded, which censors the likelihood ratio."""
    return -((1 - contamination) * margins.sigmoid() + contamination / 2 + 1e-12).log().mean()

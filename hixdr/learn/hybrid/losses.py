"""What training asks of a network besides the right answer, and the attacker that it trains against."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from hixdr.detect.tokens import COLUMN, FALLING, FEATURES, PLIABLE, RISING
from hixdr.features.catalogue import CIRCUMSTANCES
from hixdr.learn.hybrid.networks import Shown
from hixdr.learn.pgd import Attacker

Judge = Callable[[Shown], Tensor]

# No label is certain, and a network that believes so is too sure of itself on new sites.
_TARGETS = (0.0005, 0.999)
_TEMPERATURE = 0.2
_GRADIENT_PENALTY, _MONOTONY_PENALTY = 0.003, 0.02
_NOISE = 0.01

_ATTACKER = Attacker(numbers=slice(0, len(PLIABLE)))
_DIRECTIONS = torch.tensor([(name in RISING) - (name in FALLING) for name in FEATURES], dtype=torch.float32)
# Whether these are known depends on the sensors and their settings.
_OPTIONAL = ("unnamed", "named", "peer_hosts", "port_hosts", "rule_hosts", "alone_among", "serves", "breadth")
_DROPOUT = torch.tensor([0.03 if name in CIRCUMSTANCES else 0.015 for name in FEATURES])
_DROPOUT[[COLUMN[name] - 1 for name in _OPTIONAL]] = 0.08


def disturbed(shown: Shown, strength: float = 1.0) -> Shown:
    """With some features unknown, and the rest a little off."""
    kept = torch.rand_like(shown.known) >= _DROPOUT * strength
    return Shown(shown.types, shown.values + _NOISE * strength * torch.randn_like(shown.values), shown.known * kept)


def evasive(judge: Judge, shown: Shown, attacked: Tensor, epsilon: float, steps: int) -> Shown:
    """The attacked tokens, moved by PGD to look as harmless as they can."""

    def placed(rows: Tensor) -> Shown:
        return shown._replace(values=shown.values.masked_scatter(attacked[..., None], rows))

    rows = shown.values[attacked].clamp(0, 1)
    return placed(_ATTACKER.evade(lambda rows: judge(placed(rows))[attacked], rows, epsilon, steps))


def verdict_loss(log_odds: Tensor, attacked: Tensor, weights: Tensor) -> Tensor:
    targets = torch.where(attacked, _TARGETS[1], _TARGETS[0])
    losses = nn.functional.binary_cross_entropy_with_logits(log_odds, targets, reduction="none")
    return (losses * weights).sum() / weights.sum().clamp(min=1e-9)


def slope_loss(judge: Judge, shown: Shown, attacked: Tensor, weights: Tensor) -> Tensor:
    """The norm of the loss's gradient, which bounds what a small change can do, and each slope of the wrong sign."""
    values = shown.values.detach().requires_grad_()
    log_odds = judge(shown._replace(values=values))
    counted = weights > 0
    (slopes,) = torch.autograd.grad(log_odds[counted].sum(), values, create_graph=True)
    steepness = (slopes.square().sum(-1) + 1e-9).sqrt() * (log_odds.sigmoid() - attacked.float()).abs().detach()
    backwards = (-slopes * _DIRECTIONS).relu().sum(-1)
    total = weights.sum().clamp(min=1e-9)
    return _GRADIENT_PENALTY * (steepness * weights).sum() / total + _MONOTONY_PENALTY * (backwards * counted).mean()


def logic_loss(judge: Judge, rules: Judge, shown: Shown) -> Tensor:
    """Where there are no examples, the rules should hold. Such tokens are made by crossing two of one type."""
    alike = (shown.types[:, None] == shown.types).float()
    partners, swapped = torch.multinomial(alike, 1)[:, 0], torch.rand_like(shown.values) < 0.5
    crossed = Shown(shown.types, *(torch.where(swapped, part[partners], part) for part in shown[1:]))
    with torch.no_grad():
        targets = rules(crossed).sigmoid()
    return nn.functional.binary_cross_entropy_with_logits(judge(crossed), targets)


def contrastive_loss(one: Tensor, other: Tensor) -> Tensor:
    """InfoNCE: each row of `one` should be nearer to the same row of `other` than to the rest."""
    likeness = nn.functional.normalize(one, dim=-1) @ nn.functional.normalize(other, dim=-1).T / _TEMPERATURE
    return nn.functional.cross_entropy(likeness, torch.arange(len(one)))

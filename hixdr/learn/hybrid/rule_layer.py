"""The soft rules as a differentiable layer over tokens, whose weights are learned."""

import math
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from hixdr.detect.soft_rule import BASE, SoftRule
from hixdr.detect.tokens import COLUMN, MOST, STEPS, type_of
from hixdr.detect.weights import digest
from hixdr.learn.hybrid.networks import Shown

_TINY = 1e-9


class Ramps(nn.Module):
    """`Facts.holds` for many features at once."""

    def __init__(self, ramps: Sequence[tuple[str, tuple[float, float]]]) -> None:
        super().__init__()
        self.columns = torch.tensor([COLUMN[name] - 1 for name, _ in ramps])
        self.reach = torch.tensor([math.log1p(MOST[name]) for name, _ in ramps])
        self.logarithmic = torch.tensor([min(ramp) > 0 for _, ramp in ramps])
        ends = torch.tensor([ramp for _, ramp in ramps], dtype=torch.float32).T
        self.zero, self.one = torch.where(self.logarithmic, ends.clamp(min=_TINY).log(), ends)

    def forward(self, shown: Shown, lift: float = 0) -> Tensor:
        value = ((shown.values[..., self.columns] + lift) * self.reach).expm1()
        value = torch.where(self.logarithmic, value.clamp(min=_TINY).log(), value)
        return torch.clamp((value - self.zero) / (self.one - self.zero), 0, 1) * shown.known[..., self.columns]


class RuleLayer(nn.Module):
    """Learning scales each written weight. It cannot change a weight's sign, so a rule keeps meaning what it says."""

    def __init__(self, rules: Sequence[SoftRule], learned: Mapping[str, list[float]]) -> None:
        """A rule starts from what was `learned` of it before, or else as it is written."""
        super().__init__()
        self.rules = rules
        self.types = torch.tensor([type_of(rule.subject, rule.span) for rule in rules])
        self.needs = Ramps([item for rule in rules for item in rule.needs.items()])
        self.weighs = Ramps([(name, weight.ramp) for rule in rules for name, weight in rule.weighs.items()])
        self.when = Ramps([(name, (0, 1)) for rule in rules for name in rule.when])
        self.wanted = torch.tensor([wanted for rule in rules for wanted in rule.when.values()])
        self.owners = {part: _owners([len(getattr(r, part)) for r in rules]) for part in ("needs", "weighs", "when")}
        starts = [learned.get(digest(r), [r.log_odds, *(weight.by for weight in r.weighs.values())]) for r in rules]
        self.heights = torch.tensor([log_odds - BASE for log_odds, *_ in starts])
        self.weights = torch.tensor([weight for _, *weights in starts for weight in weights])
        self.added, self.scales = nn.Parameter(torch.zeros(len(rules))), nn.Parameter(torch.zeros(len(self.weights)))

    def forward(self, shown: Shown) -> Tensor:
        """For each token, the log-odds of the rule that objects most."""
        # A token's byte is rounded, and a value that just reaches a floor must not fall short of it.
        holds = self.needs(shown, 0.5 / STEPS)
        degrees = (holds.clamp(min=_TINY).log() @ self.owners["needs"]).exp()
        unmet = ((self.when(shown) > 0.5) != self.wanted).float() @ self.owners["when"]
        applies = (shown.types[..., None] == self.types) & (unmet == 0) & (degrees > 1e-6)
        weighed = (self.weighs(shown) * self.weights * self.scales.exp()) @ self.owners["weighs"]
        return torch.amax((degrees * (self.heights + self.added) + weighed) * applies, -1) + BASE

    def departure(self) -> Tensor:
        """How far the weights lie from the written ones, in squared log-odds."""
        return self.added.square().sum() + (self.weights * (self.scales.exp() - 1)).square().sum()

    def learned(self) -> dict[str, list[float]]:
        weights = iter((self.weights * self.scales.exp()).tolist())
        return {
            digest(rule): [round(number, 3) for number in (BASE + height, *(next(weights) for _ in rule.weighs))]
            for rule, height in zip(self.rules, (self.heights + self.added).tolist(), strict=True)
        }


def _owners(counts: Sequence[int]) -> Tensor:
    """One row for each ramp, with a 1 in its rule's column."""
    return torch.eye(len(counts)).repeat_interleave(torch.tensor(counts), 0)

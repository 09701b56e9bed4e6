"""The learned weights with which rules and networks are fused.

The rules and the networks each have a share of a verdict. Both shares are taken of the height above `BASE`, so a
weighted rule is still a soft rule, and the networks' part is one more term of its sum.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np

from hixdr.detect.soft_rule import BASE, Circumstance, SoftRule
from hixdr.detect.tokens import hunches, type_of
from hixdr.features.memory import Array

# The threshold follows these, since each has its own rate of false findings. Their weights are learned.
CONTEXT = {"serves": (0.2, 0.8), "breadth": (5.0, 100.0), "off_hours": (0.0, 1.0), "active_hosts": (10.0, 1000.0)}


@dataclass(frozen=True)
class Weights:
    rules_share: float
    networks_share: float
    bayes_share: float
    # Holds the rate of false findings to the budget.
    shift: float
    context: Mapping[str, float]
    # By a rule's `digest`: its `log_odds`, then the weight of each thing that it weighs.
    learned: Mapping[str, list[float]]
    # The lowest log-odds of the networks that count. Those that have learned a site's verdicts may go lower.
    least: float = BASE

    def networks_term(self, log_odds: Array) -> Array:
        return np.asarray(self.networks_share * (log_odds.clip(self.least, -BASE) - BASE) + self.shift)

    def apply(self, written: Iterable[SoftRule]) -> dict[str, SoftRule]:
        """The weighted form of each rule that was trained with the networks. A user's rule was not."""
        trained = [rule for rule in weighable(written) if digest(rule) in self.learned]
        return {rule.id: self._weighted(rule) for rule in trained}

    def _weighted(self, rule: SoftRule) -> SoftRule:
        log_odds, *weights = self.learned[digest(rule)]
        weighs = {name: Circumstance(by=self.context[name], ramp=ramp) for name, ramp in CONTEXT.items()}
        for (name, written), by in zip(rule.weighs.items(), weights, strict=True):
            weighs[name] = Circumstance(by=self.rules_share * by, ramp=written.ramp)
        height = self.rules_share * (log_odds - BASE)
        # A copy would bring along the features that the written rule has cached.
        fields: dict[str, Any] = {name: getattr(rule, name) for name in SoftRule.model_fields}
        fields.update(log_odds=BASE + height, weighs=weighs)
        return SoftRule.model_construct(**fields)


def weighable(written: Iterable[SoftRule]) -> list[SoftRule]:
    plain = (rule for rule in (*written, *hunches()) if not (rule.stands_alone or rule.limits))
    return [rule for rule in plain if type_of(rule.subject, rule.span)]


def digest(rule: SoftRule) -> str:
    logic = rule.model_dump_json(include={"id", "subject", "over", "when", "needs", "log_odds", "weighs"})
    return blake2b(logic.encode(), digest_size=8).hexdigest()

"""A tuning line before it has proved its worth."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hixdr.rulesets.simulation import Trial


@dataclass(frozen=True)
class Proposal:
    target: str  # the file to paste it in
    effect: str  # in words
    trial: Trial
    spell: Callable[[Iterator[int]], str]  # given the unused Wazuh ids; only lines that are offered take any
    caution: str | None = None

    @property
    def suppresses(self) -> bool:
        return self.trial.track is None

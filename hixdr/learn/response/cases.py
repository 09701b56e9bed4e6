"""The incidents from which the environments draw, each with how likely it is to be true."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from hixdr.detect.severity import SEVERITIES
from hixdr.errors import HixdrError
from hixdr.incidents.model import Incident
from hixdr.models.bundle import load_file, save_model
from hixdr.models.network import Floats
from hixdr.respond.observation import FACTS, LOG_ODDS, Flags, facts_of, flags_of
from hixdr.respond.targets import aims_of

_FILE = "cases.npz"
# So many sites in each ten are kept from training.
_HELD_OUT = 3
# A verdict from the user's own site counts for so many simulated incidents.
_VERDICT_WEIGHT = 5.0


@dataclass(frozen=True)
class Cases:
    facts: Floats
    aimed: Flags
    # 0 or 1 as measured, and a probability once `smoothed`.
    truth: Floats
    # How often it is drawn.
    weight: Floats
    site: NDArray[np.int32]

    @classmethod
    def of(cls, sites: Iterable[Sequence[tuple[Incident, bool]]]) -> Self:
        rows = [
            (facts_of(incident), flags_of(aims_of(incident)), np.float32(truth), np.float32(1), np.int32(site))
            for site, judged in enumerate(sites)
            for incident, truth in judged
        ]
        return cls(*map(np.array, zip(*rows, strict=True)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = dict(np.load(io.BytesIO(load_file(folder, _FILE))))
        if tuple(arrays.pop("names")) != FACTS:
            raise HixdrError(f"{folder / _FILE}: holds other facts than this hixdr uses. Install hixdr again.")
        return cls(**arrays)

    def save(self, folder: Path) -> None:
        packed = io.BytesIO()
        np.savez_compressed(packed, names=FACTS, **vars(self))
        counts = {"sites": int(self.site.max()) + 1, "incidents": len(self.truth), "true": int(self.truth.sum())}
        save_model(folder, _FILE, packed.getvalue(), counts)

    def where(self, kept: Flags) -> Self:
        return replace(self, **{name: column[kept] for name, column in vars(self).items()})

    @property
    def to_read(self) -> Flags:
        return self.facts[:, LOG_ODDS] >= SEVERITIES["medium"]

    def split(self) -> tuple[Self, Self]:
        """Those for training, and those of other sites."""
        held_out = self.site % 10 < _HELD_OUT
        return self.where(~held_out), self.where(held_out)

    def at_precision(self, precision: float) -> Self:
        """Simulated sites are attacked far more often than real ones. Make attacks rarer, until that share of the
        incidents to read is true."""
        measured = np.average(self.truth[self.to_read], weights=self.weight[self.to_read])
        rarer = precision / (1 - precision) * (1 - measured) / measured
        kept = self.truth * rarer + (1 - self.truth)
        return replace(self, truth=self.truth * rarer / kept, weight=self.weight * kept)

    def with_verdicts(self, verdicts: Sequence[tuple[Incident, bool]]) -> Self:
        if not verdicts:
            return self
        own = self.of([verdicts])
        own = replace(own, weight=own.weight * _VERDICT_WEIGHT)
        return replace(self, **{name: np.concatenate([rows, vars(own)[name]]) for name, rows in vars(self).items()})

    def smoothed(self) -> Self:
        """False incidents of high severity are so few that a network would learn each by heart."""
        weights = np.concatenate([self.weight * self.truth, self.weight * (1 - self.truth)])
        labels = np.repeat([1, 0], len(self.truth))
        model = LogisticRegression(max_iter=1000).fit(np.tile(self.facts, (2, 1)), labels, weights)
        return replace(self, truth=model.predict_proba(self.facts)[:, 1].astype(np.float32))

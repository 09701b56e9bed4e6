"""Arrange examples into what each network is given, as the cascade will."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from hixdr.detect.scenes import Stage
from hixdr.detect.tokens import TYPES
from hixdr.features.memory import Array, Memory
from hixdr.learn.hybrid.examples import Examples

# An episode's tokens are much alike, so about this many stand for all.
_PER_EPISODE = 10
# An attack is drawn so many times as often as a plainly harmless example.
_ATTACK_BOOST = 25.0


@dataclass(frozen=True)
class Lessons:
    """Rows to learn from. With scenes as `inputs`, each label has a column for every slot."""

    inputs: tuple[Tensor, ...]
    attacked: Tensor
    kinds: Tensor
    weights: Tensor

    def __getitem__(self, rows: Tensor) -> "Lessons":
        inputs = tuple(part[rows] for part in self.inputs)
        return Lessons(inputs, self.attacked[rows], self.kinds[rows], self.weights[rows])

    def drawer(self, size: int, log_odds: Tensor | None = None) -> Callable[[], "Lessons"]:
        """Draws attacks, and harmless rows with high `log_odds`, more often, and weighs them back to their shares."""
        doubt = self.attacked.float() if log_odds is None else log_odds.sigmoid().sqrt().maximum(self.attacked.float())
        wanted = (self.weights * (1 + _ATTACK_BOOST * doubt)).reshape(len(doubt), -1).sum(1)
        totals = wanted.double().cumsum(0)

        def draw() -> Lessons:
            rows = torch.searchsorted(totals, torch.rand(size, dtype=torch.float64) * totals[-1], right=True)
            batch = self[rows]
            weights = batch.weights / wanted[rows].reshape(-1, *[1] * (doubt.dim() - 1))
            return Lessons(batch.inputs, batch.attacked, batch.kinds, weights)

        return draw


@torch.no_grad()
def predict(model: Callable[..., Tensor], *inputs: Tensor | Array) -> Tensor:
    parts = (torch.as_tensor(rows).tensor_split(len(rows) // 2048 + 1) for rows in inputs)
    return torch.cat([model(*run) for run in zip(*parts, strict=True)])


def token_lessons(examples: Iterable[Examples]) -> Lessons:
    """Each token, and that of its host's window."""
    parts = []
    for own in examples:
        attacked, kinds, weights = _labels(own)
        chance = (weights * _PER_EPISODE).clamp(max=1)
        inputs = (own.tokens.codes, own.tokens.host_codes[own.tokens.window_of])
        every = Lessons(tuple(map(torch.from_numpy, inputs)), attacked, kinds, weights / chance)
        parts.append(every[torch.rand_like(chance) < chance])
    return _joined(parts)


def ordinary(lessons: Lessons) -> list[list[int]]:
    """For each type, the median harmless token: what explanations compare with."""
    drawn = lessons[~lessons.attacked].drawer(200_000)()
    codes = torch.cat(drawn.inputs).float()
    codes = codes.where(codes > 0, torch.nan)
    types = (torch.cat([codes[codes[:, 0] == type_], codes[:1] * torch.nan]) for type_ in range(len(TYPES) + 1))
    return [own.nanmedian(0).values.nan_to_num().int().tolist() for own in types]


def staged(examples: Examples, sieve: Callable[[Tensor], Tensor]) -> Stage:
    return Stage(Memory({}), examples.tokens, predict(sieve, examples.tokens.codes).numpy())


def window_labels(examples: Examples) -> tuple[Array, Array]:
    """For each window, whether it holds an attack, and whether that is sure."""
    attacked, _, weights = (labels.numpy() for labels in _labels(examples))

    def any_token(holds: Array) -> Array:
        return np.bincount(examples.tokens.window_of[holds], minlength=len(examples.tokens.windows)) > 0

    holds_attack = any_token(attacked & (weights > 0))
    return holds_attack, holds_attack | ~any_token(weights == 0)


def window_lessons(examples: Sequence[Examples], stages: Sequence[Stage]) -> Lessons:
    parts = []
    for own, stage in zip(examples, stages, strict=True):
        attacked, sure = map(torch.from_numpy, window_labels(own))
        parts.append(Lessons((torch.from_numpy(stage.recent()),), attacked, attacked.long(), sure.float())[sure])
    return _joined(parts)


def scene_lessons(examples: Sequence[Examples], stages: Sequence[Stage], passes: Callable[[Array], Array]) -> Lessons:
    parts = []
    for own, stage in zip(examples, stages, strict=True):
        if len(own.labels):
            scenes, cast = stage.scenes(np.intersect1d(np.flatnonzero(passes(stage.recent())), own.tokens.window_of))
            # The host's own slot is not judged.
            shown = torch.nn.functional.pad(torch.from_numpy(cast), (1, 0), value=-1)
            attacked, kinds, weights = (labels[shown] * (shown >= 0) for labels in _labels(own))
            parts.append(Lessons(tuple(map(torch.from_numpy, scenes)), attacked, kinds, weights)[weights.sum(1) > 0])
    return _joined(parts)


def _labels(examples: Examples) -> tuple[Tensor, Tensor, Tensor]:
    labels = examples.labels
    return labels["attack"].is_not_null().to_torch(), labels["kind"].to_torch(), labels["weight"].to_torch().float()


def _joined(parts: Sequence[Lessons]) -> Lessons:
    inputs = tuple(torch.cat(column) for column in zip(*(part.inputs for part in parts), strict=True))
    return Lessons(inputs, *(torch.cat([getattr(p, name) for p in parts]) for name in ("attacked", "kinds", "weights")))

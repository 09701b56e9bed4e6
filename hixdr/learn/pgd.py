"""Lower an anomaly score as an attacker could: projected gradient descent that keeps every row a possible one."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

_NONE = slice(0, 0)
# The steps together could cross the allowed distance this many times.
_TRAVEL = 4


class Attacker(NamedTuple):
    """Which columns may move, and how. All stay from 0 to 1, and a column that is not named stays as it is."""

    numbers: slice = _NONE
    # Moves within a ball as well, half as wide as the corners of the box that epsilon allows.
    embedding: slice = _NONE
    # Stays 0 or 1, so it flips only when epsilon is above one half.
    binary: slice = _NONE

    def evade(self, score: Callable[[Tensor], Tensor], rows: Tensor, epsilon: float, steps: int = 20) -> Tensor:
        """For each row, the lowest scoring one met on the way. No column moves by more than `epsilon`."""
        room = torch.zeros(rows.shape[1])
        room[self.numbers] = room[self.embedding] = room[self.binary] = epsilon
        low, high = (rows - room).clamp(min=0), (rows + room).clamp(max=1)
        radius = epsilon * len(room[self.embedding]) ** 0.5 / 2
        stride = epsilon * min(_TRAVEL / steps, 1 / 2)

        position, best, lowest = rows, rows, torch.full((len(rows),), torch.inf)
        for step in range(steps + 1):
            # The position may lie between 0 and 1, so that small steps can add up to a flip.
            tried = position.clone()
            tried[:, self.binary] = tried[:, self.binary].round()
            scores = score(tried.requires_grad_())
            best = torch.where((scores < lowest)[:, None], tried.detach(), best)
            lowest = lowest.minimum(scores.detach())
            if step < steps:
                (gradient,) = torch.autograd.grad(scores.sum(), tried)
                position = (position - stride * gradient.sign()).clamp(low, high)
                shift = (position - rows)[:, self.embedding]
                position[:, self.embedding] = rows[:, self.embedding] + shift.renorm(2, 0, radius)
        return best

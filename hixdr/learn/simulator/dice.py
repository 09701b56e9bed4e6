"""Seeded chance, and made-up names and addresses."""

import math
import random
import string
from collections.abc import Mapping
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")

_SYLLABLES = [first + second for first in "bcdfghlmnprst" for second in "aeiou"]
_ENDINGS = {"com": 10, "net": 3, "org": 2, "io": 1, "info": 1, "co.uk": 1, "ru": 1}
PUBLIC_OCTETS = [octet for octet in range(11, 224) if octet not in (100, 127, 169, 172, 192)]


class Dice(random.Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        # For drawing arrays.
        self.many = np.random.default_rng(seed)

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def between(self, low: float, high: float) -> float:
        """Evenly on a logarithmic scale."""
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def count(self, low: int, high: int) -> int:
        return int(self.between(low, high + 1))

    def weighted(self, weights: Mapping[Item, float]) -> Item:
        return self.choices(list(weights), list(weights.values()))[0]

    def word(self) -> str:
        return "".join(self.choices(_SYLLABLES, k=self.randint(2, 5)))

    def noise(self, length: int, alphabet: str = string.ascii_lowercase) -> str:
        return "".join(self.choices(alphabet, k=length))

    def domain(self, label: str = "") -> str:
        return f"{label or self.word()}.{self.weighted(_ENDINGS)}"

    def outside(self, count: int = 1) -> list[str]:
        firsts, rests = self.many.choice(PUBLIC_OCTETS, count), self.many.integers(1, 254, (count, 3))
        return [f"{a}.{b}.{c}.{d}" for a, (b, c, d) in zip(firsts.tolist(), rests.tolist(), strict=True)]

    def odd_port(self) -> int:
        return self.count(1025, 65_000) if self.chance(0.93) else self.randint(81, 1023)

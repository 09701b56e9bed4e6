"""Cut text into the numbered word pieces that the small encoder reads.

A word outside the vocabulary is cut into the longest pieces that are in it, so no text is unreadable.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

MOST_PIECES = 48
PADDING, START = 0, 1
# Characters that no piece spells share these numbers, which keeps texts in other scripts apart.
_FIRST_FOREIGN, _FOREIGN = 2, 256
FIRST_PIECE = _FIRST_FOREIGN + _FOREIGN
# Marks a piece that continues a word.
INNER = "##"

_MOST_CHARACTERS, _LONGEST_PIECE = 1000, 24
_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile("(?<=[a-z]{2})(?=[A-Z][a-z])")
_ACCENT = re.compile("[\u0300-\u036f]")


def words_of(text: str) -> list[str]:
    return _WORD.findall(_ACCENT.sub("", unicodedata.normalize("NFKD", text[:_MOST_CHARACTERS])))


class Tokeniser:
    def __init__(self, vocabulary: Sequence[str]) -> None:
        self._numbers = {piece: number for number, piece in enumerate(vocabulary, FIRST_PIECE)}
        self._cut = lru_cache(maxsize=1 << 16)(self._cut_word)

    def __call__(self, texts: Sequence[str]) -> NDArray[np.int32]:
        """One row of `MOST_PIECES` for each text."""
        rows = np.full((len(texts), MOST_PIECES), PADDING, np.int32)
        for row, text in zip(rows, texts, strict=True):
            pieces = [START, *(piece for word in words_of(text) for piece in self._cut(word))][:MOST_PIECES]
            row[: len(pieces)] = pieces
        return rows

    def _cut_word(self, word: str) -> list[int]:
        # "PowerShell" is one known word, and "CaptureLoss" is two.
        parts = [word] if word.casefold() in self._numbers else _HUMP.split(word)
        return [piece for part in parts for piece in self._longest_pieces(part.casefold())]

    def _longest_pieces(self, word: str) -> list[int]:
        pieces: list[int] = []
        start = 0
        while start < len(word) and len(pieces) < MOST_PIECES:
            for end in range(min(len(word), start + _LONGEST_PIECE), start, -1):
                if number := self._numbers.get(INNER + word[start:end] if start else word[:end]):
                    break
            pieces.append(number or _FIRST_FOREIGN + ord(word[start]) % _FOREIGN)
            start = end
        return pieces

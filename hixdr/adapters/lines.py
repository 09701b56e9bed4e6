"""Frames of numbered lines: an origin and the text."""

from bisect import bisect
from collections.abc import Sequence

import numpy as np
import polars as pl

from hixdr.adapters.parsed import ORIGIN

LINE = "line"
LONGEST_LINE = 16 << 20  # bytes; Suricata writes up to 10 MiB
# Stands in for a line that was too long to keep. Real NULs never reach an adapter.
OVERLONG = "\0"
LONGEST_ORIGINAL = 8192  # characters


def numbered(text: bytes, origins: pl.Series) -> pl.DataFrame:
    text, added = as_plain_text(text)
    return pl.read_lines(text, name=LINE).slice(added).with_columns(origins.alias(ORIGIN))


def originals_in(text: bytes, lines_before: int, positions: Sequence[int]) -> dict[int, str]:
    """Those of the sorted `positions` that lie in these whole lines, as an incident shows them."""
    starts = np.append(0, np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1)
    found = {}
    for position in positions[bisect(positions, lines_before) : bisect(positions, lines_before + len(starts) - 1)]:
        start, end = starts[position - lines_before - 1 :][:2]
        line = text[start : end - 1].decode().removesuffix("\r")
        found[position] = line if len(line) <= LONGEST_ORIGINAL else line[:LONGEST_ORIGINAL] + "…"
    return found


def as_plain_text(text: bytes) -> tuple[bytes, int]:
    """Polars takes bytes that begin with "x^" for a zlib stream. Returns text that does not, and the lines added."""
    return (b"\n" + text, 1) if text.startswith(b"x") else (text, 0)


def joined(lines: pl.DataFrame) -> bytes:
    text: bytes = lines[LINE].str.join("\n").cast(pl.Binary).item()
    return text


def take(lines: pl.DataFrame, pattern: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The lines that match, and the rest."""
    if lines.is_empty():
        return lines, lines
    matches = lines[LINE].str.contains(pattern)
    if matches.all():
        return lines, lines.clear()
    return (lines.filter(matches), lines.filter(~matches)) if matches.any() else (lines.clear(), lines)

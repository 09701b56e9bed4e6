"""The way into the adapters: whole lines of any log in, events and the fate of every record out.

A `Splitter` follows one log, chunk by chunk, and cuts it into sections that each have one layout. `parse` takes the
sections of any number of logs and reads those of equal layout together, so a thousand small files cost as much as one.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from hixdr import schema
from hixdr.adapters import json_lines, zeek_tsv
from hixdr.adapters.lines import LINE, LONGEST_LINE, OVERLONG, numbered, take
from hixdr.adapters.parsed import Parsed
from hixdr.adapters.zeek_tsv import Header


@dataclass(frozen=True)
class Section:
    header: Header | None  # None where no Zeek header is in force
    text: bytes
    origins: range


@dataclass
class Splitter:
    """Its fields are all that is needed to go on with a log later."""

    log: int
    lines: int = 0
    header: Header = field(default_factory=Header)

    def feed(self, text: bytes) -> Iterator[Section]:
        """`text` is valid UTF-8 and ends with a newline."""
        start = 0
        while start < len(text):
            if text.startswith(b"#", start):
                end = text.index(b"\n", start) + 1
                self.header = self.header.after(text[start : end - 1].decode())
                self.lines += 1
            else:
                # Looking for one byte is many times faster, and most chunks hold no "#" at all.
                mark = text.find(b"#", start)
                end = len(text) if mark < 0 else text.find(b"\n#", mark - 1) + 1 or len(text)
                yield self._section(text[start:end])
            start = end

    def _section(self, text: bytes) -> Section:
        first = (self.log << schema.POSITION_BITS) + self.lines + 1
        count = count_lines(text)
        self.lines += count
        return Section(self.header if len(self.header.fields) > 1 else None, text, range(first, first + count))


def count_lines(text: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def parse(sections: Iterable[Section]) -> Parsed:
    by_layout: dict[Header | None, list[Section]] = defaultdict(list)
    for section in sections:
        by_layout[section.header].append(section)

    parsed = Parsed()
    loose = []
    for header, alike in by_layout.items():
        text = b"".join(section.text for section in alike)
        origins = pl.Series(np.concatenate([np.arange(one.origins.start, one.origins.stop) for one in alike]))
        if header is None:
            loose.append(numbered(text, origins))
            continue
        rows, others = zeek_tsv.parse(header, text, origins)
        parsed.add(rows)
        if others is not None:
            loose.append(others)
    if loose:
        parsed.add(_parse_loose_lines(pl.concat(loose)))
    return parsed


def _parse_loose_lines(lines: pl.DataFrame) -> Parsed:
    records, others = take(lines, r"\{")
    parsed = json_lines.parse(records)
    overlong = pl.when(pl.col(LINE) == OVERLONG).then(pl.lit(f"longer than {LONGEST_LINE >> 20} MiB"))
    parsed.refuse(take(others, r"\S")[0], overlong.otherwise(pl.lit(json_lines.NOT_A_RECORD)))
    return parsed

"""Read the rows of a Zeek TSV log by the header above them.

Rows in, `Parsed` out. Columns are found by name, and a row of the wrong width is refused rather than shifted. Widths
are checked for all rows at once, by counting separators; only when that count is off is each row looked at.
"""

import re
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hixdr.adapters import values, zeek
from hixdr.adapters.lines import LINE, as_plain_text, joined, numbered
from hixdr.adapters.parsed import ORIGIN, Parsed

_ESCAPE = re.compile(rb"\\(\\|x[0-9a-fA-F]{2})")
# Zeek's JSON keeps these as the text "\xNN", and both formats must give equal events.
_UNPRINTABLE = re.compile("[\x00-\x07\x0b\x0e-\x1f\x7f]")
_DIRECTIVE = re.compile(r"#(separator|set_separator|empty_field|unset_field|path|fields)([^\w\r\n])(.*?)\r?$")


class Header(NamedTuple):
    separator: str = "\t"
    set_separator: str = ","
    empty_field: str = "(empty)"
    unset_field: str = "-"
    path: str = ""
    fields: tuple[str, ...] = ()

    def after(self, line: str) -> "Header":
        """The header in force after a line that begins with "#"."""
        directive = _DIRECTIVE.match(line)
        if directive is None:
            return self
        name, separator, value = directive.groups()
        if name == "separator":
            return Header()
        value = value.rstrip("\t ")
        if name != "fields":
            marker: dict[str, Any] = {name: value}
            return self._replace(**marker)
        return self._replace(separator=separator, fields=tuple(value.split(separator))) if separator.isascii() else self

    @property
    def log(self) -> str:
        quoted = "".join(f'"{name}":' for name in self.fields)
        by_fields = (log for log, telltale in zeek.TELLTALES.items() if re.search(telltale, quoted))
        # A filter can write a log under any name, such as "conn-eth0". Zeek's own names have no hyphen.
        return self.path.partition("-")[0] or next(by_fields, "")


def parse(header: Header, text: bytes, origins: pl.Series) -> tuple[Parsed, pl.DataFrame | None]:
    """Also returns the lines that are no rows at all, which may be another tool's records."""
    separator, width = header.separator, len(header.fields)
    if np.count_nonzero(np.frombuffer(text, np.uint8) == ord(separator)) == (width - 1) * len(origins):
        cells = _cells(header, text)
        # With the right total and no row too short, none is too long.
        if cells.height == len(origins) and not cells[str(width - 1)].has_nulls():
            return _map(header, cells, origins), None

    found = pl.col(LINE).str.count_matches(separator, literal=True) + 1
    # Zeek writes no empty cell unless it is set to, so a separator at the end is one too many.
    trailing = (found > width) | bool(header.empty_field)
    tidied = pl.when(trailing).then(pl.col(LINE).str.strip_suffix(separator)).otherwise(LINE)
    lines = numbered(text, origins).with_columns(tidied).with_columns(found=found)
    is_row = (pl.col("found") > 1) & ~pl.col(LINE).str.contains(r"^\s*(\{|$)")
    rows = lines.filter(is_row, found=width)
    parsed = _map(header, _cells(header, joined(rows)), rows[ORIGIN]) if rows.height else Parsed()
    cause = pl.format(f"has {{}} fields where the header names {width}", "found")
    parsed.refuse(lines.filter(is_row, pl.col("found") != width), cause)
    return parsed, lines.filter(~is_row).drop("found")


def _columns(header: Header) -> dict[str, str]:
    """The position of each field that the log's mapping reads, as the name of its column of cells."""
    mapping = zeek.mapping(header.log)
    return {
        path: str(header.fields.index(spelling))
        for path in (mapping.paths if mapping else ())
        for spelling in zeek.spellings(path)
        if spelling in header.fields
    }


def _cells(header: Header, text: bytes) -> pl.DataFrame:
    names = [str(position) for position in range(len(header.fields))]
    text, added = as_plain_text(text)
    rows = pl.scan_csv(
        text,
        skip_lines=added,
        separator=header.separator,
        has_header=False,
        schema=dict.fromkeys(names, pl.String),
        quote_char=None,
        null_values=dict.fromkeys(names[:-1], header.unset_field),  # in the last column, null marks a short row
        truncate_ragged_lines=True,
        extra_columns="ignore",
        missing_columns="insert",
    )
    return rows.select(sorted({*_columns(header).values(), names[-1]})).collect().rechunk()


def _map(header: Header, cells: pl.DataFrame, origins: pl.Series) -> Parsed:
    mapping = zeek.mapping(header.log)
    if mapping is None:
        return Parsed(ignored=[origins])
    records = [origins.alias(ORIGIN)]
    for path, column in _columns(header).items():
        text = cells[column]
        if path in mapping.free_text or column == str(len(header.fields) - 1):
            text = text.replace([header.unset_field, header.empty_field], None)
        if mapping.paths[path]:
            text = text.str.split(header.set_separator)
        elif path in mapping.free_text:
            text = values.respell(text, _unescape, unless=r"^[^\\]*$")
        records.append(text.alias(path))
    return mapping.apply(pl.DataFrame(records))


def _unescape(text: str) -> str:
    raw = _ESCAPE.sub(lambda match: b"\\" if match[1] == b"\\" else bytes([int(match[1][1:], 16)]), text.encode())
    return _UNPRINTABLE.sub(lambda match: f"\\x{ord(match[0]):02x}", raw.decode(errors="backslashreplace"))

"""A CSV or Parquet file in, its cells out: as trimmed text in lower case, under column names in lower case."""

import codecs
import csv
import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

import polars as pl
import yaml

from hixdr.errors import HixdrError
from hixdr.inputs.compression import content

NSL_KDD = yaml.safe_load(Path(__file__).with_name("nsl_kdd.yaml").read_bytes())
PARQUET = b"PAR1"
MOST_ROWS, _MOST_COLUMNS, _MOST_BYTES = 5_000_000, 1000, 2 << 30
_PIECE = 1 << 16


def pieces(path: str) -> Iterator[bytes]:
    """The file's content, unpacked."""

    def refuse(problem: str) -> NoReturn:
        raise HixdrError(f"{path}: {problem.partition(';')[0]}. Fetch it again.")

    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            yield from content(file, _PIECE, refuse)
    except OSError as error:
        raise HixdrError(f"{path}: {error.strerror}. Name a CSV or Parquet file.") from error


def read_cells(path: str) -> pl.DataFrame:
    buffer = io.BytesIO()
    for piece in pieces(path):
        if buffer.tell() + buffer.write(piece) > _MOST_BYTES:
            raise HixdrError(f"{path}: holds more than {_MOST_BYTES >> 30} GiB. Give a sample of it.")
    data = buffer.getvalue()
    try:
        frame = _parquet(path, data) if data.startswith(PARQUET) else _csv(path, decoded(data))
        frame = frame.select(pl.all().cast(pl.String).str.strip_chars().str.to_lowercase().replace("", None))
    except (pl.exceptions.PolarsError, csv.Error) as error:
        cause = str(error).strip().splitlines()[0].rstrip(".")
        raise HixdrError(f"{path}: is no table of numbers and words ({cause}). Save it as CSV or Parquet.") from error
    return frame.filter(pl.any_horizontal(pl.all().is_not_null()))


def decoded(data: bytes) -> str:
    """From the first line that holds a cell."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = re.sub(r"\r\n?", "\n", data.decode("utf-16" if wide else "utf-8-sig", "replace"))
    # Excel reads, and some exporters write, a first line that names the separator.
    return re.sub(r"\A(sep=.\n)?([ \t,;|]*\n)*", "", text, count=1)


def header_of(text: str) -> tuple[list[str], str, bool]:
    """The columns' names, the separator, and whether the first line holds those names."""
    line = text[:_PIECE].partition("\n")[0]
    separator = max(",;\t|", key=line.count)
    cells = [cell.strip().lower() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    if len(cells) in (42, 43) and cells[1] in ("tcp", "udp", "icmp"):
        return NSL_KDD["columns"][: len(cells)], separator, False
    return cells, separator, True


def _csv(path: str, text: str) -> pl.DataFrame:
    names, separator, has_header = header_of(text)
    if len(names) < 2:
        raise HixdrError(f"{path}: is no table. Its first line should name two columns or more.")
    schema = dict.fromkeys(_distinct(path, names), pl.String)
    rows = text.partition("\n")[2] if has_header else text
    # A short first row would be taken for the table's width.
    data = (separator * (len(names) - 1) + "\n" + rows).encode()
    return pl.read_csv(data, has_header=False, separator=separator, schema=schema, n_rows=MOST_ROWS + 2)


def _parquet(path: str, data: bytes) -> pl.DataFrame:
    frame = pl.scan_parquet(io.BytesIO(data))
    names = frame.collect_schema().names()
    distinct = _distinct(path, [name.strip().lower() for name in names])
    return frame.rename(dict(zip(names, distinct, strict=True))).head(MOST_ROWS + 1).collect()


def _distinct(path: str, names: list[str]) -> list[str]:
    """CICIDS2017 has one name twice. Most copies spell the second as pandas does."""
    if len(names) > _MOST_COLUMNS:
        raise HixdrError(f"{path}: has {len(names):,} columns, and the limit is {_MOST_COLUMNS:,}. Give fewer.")
    repeats = [names[:place].count(name) for place, name in enumerate(names)]
    return [f"{name}.{repeat}" if repeat else name for name, repeat in zip(names, repeats, strict=True)]

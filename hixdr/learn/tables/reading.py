"""Labelled tables: NSL-KDD, UNSW-NB15 and CICIDS2017 as they are published, or one with a named label column.

Files in, features and classes out. Columns that name a row or restate its label are no features.
"""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from hixdr.errors import HixdrError
from hixdr.features.memory import Array
from hixdr.learn.tables.cells import MOST_ROWS, NSL_KDD, PARQUET, decoded, header_of, pieces, read_cells
from hixdr.outputs.words import counted, listed

# The class of every harmless row, whatever its table calls it.
HARMLESS = "harmless"
_HARMLESS_LABELS = ("normal", "benign", "0", "false", "no")
_FAMILY_OF = {attack: family for family, attacks in NSL_KDD["families"].items() for attack in attacks}
_ROW_NUMBER = re.compile(r"id|index|unnamed: \d+|__index_level_\d+__|(\.\d+)?")
_MISSING = ["-", "?", "na", "n/a", "#n/a", "nan", "none", "null"]
_DECIMAL_COMMA = r"^-?\d+,\d+$"
_GROUPED = r"^-?[1-9]\d{0,2}(([,'\s]\d{3})+([.,]\d+)?|(\.\d{3})+,\d+)$"
_LEAST_NUMERIC = 0.9


@dataclass(frozen=True)
class Table:
    # Floats and strings, null where a cell is empty or infinite.
    features: pl.DataFrame
    classes: pl.Series

    def __len__(self) -> int:
        return len(self.classes)

    def __getitem__(self, rows: Array) -> "Table":
        return Table(self.features[rows], self.classes[rows])

    @property
    def attacked(self) -> Array:
        return (self.classes != HARMLESS).to_numpy()


@dataclass(frozen=True)
class Labelling:
    """What a user says about their own table."""

    column: str | None = None
    harmless: Sequence[str] = ()
    ignored: Sequence[str] = ()


def files_of(paths: Sequence[str]) -> Iterator[str]:
    for path in paths:
        inside = sorted(Path(path).rglob("*")) if Path(path).is_dir() else []
        yield from [str(file) for file in inside if file.is_file() and not file.name.startswith(".")] or [path]


def is_table(path: str) -> bool:
    """Whether the file, or the folder's first, needs no flag to be told from a log."""
    path = next(files_of([path]))
    try:
        start = next(pieces(path), b"") if Path(path).is_file() else b""
    except HixdrError:
        return False
    return start.startswith(PARQUET) or _published(header_of(decoded(start))[0]) is not None


def read_table(
    paths: Sequence[str], labelling: Labelling, warn: Callable[[str], None], numeric: Mapping[str, bool] | None = None
) -> Table:
    """`numeric` gives the features that a model wants, and whether each holds numbers."""
    where, cells = listed(paths, 3), _joined(paths)
    label, unused = _published(cells.columns) or ("label", [])
    if labelling.column:
        label, unused = _column(labelling.column, cells, where), [*unused, label] if unused else []
    elif label not in cells.columns:
        raise HixdrError(
            f"{where}: which column holds the label? Name it with --label-column. "
            f"The first line must name the columns, and has: {_choices(cells)}."
        )
    # Files that were joined with `cat` repeat their header.
    cells = cells.filter(pl.col(label).ne_missing(label))
    if unlabelled := cells[label].null_count():
        warn(f'{where}: left out {counted(unlabelled, "row")} with nothing in "{label}"')
        cells = cells.drop_nulls(label)
    if cells.is_empty():
        raise HixdrError(f"{where}: has no labelled rows. Check that it is the right file.")

    classes = _class_names(cells[label])
    if "dst_host_srv_rerror_rate" in cells.columns:
        classes = classes.replace(_FAMILY_OF)
    harmless = _class_names(pl.Series(labelling.harmless or _HARMLESS_LABELS))
    classes = classes.replace(harmless.unique().to_list(), HARMLESS)

    unused = [*unused, label, *(_column(name, cells, where) for name in labelling.ignored)]
    names = [name for name in cells.columns if name not in unused and not _ROW_NUMBER.fullmatch(name)]
    if numeric is not None:
        names = [_column(name, cells, where, "The model was trained with it.") for name in numeric]
    if not names:
        raise HixdrError(f"{where}: has no column beside the label. Give a table with features.")
    features = pl.DataFrame([_typed(cells[name], (numeric or {}).get(name), where, warn) for name in names])
    _refuse_thousands_points([cells[name] for name in names if features[name].dtype.is_float()], where)
    return Table(features, classes)


def _published(names: Sequence[str]) -> tuple[str, list[str]] | None:
    """For a benchmark that is known by its columns: the label's column, and those that would give it away."""
    if {"dst_host_srv_rerror_rate", "label"} <= set(names):
        return "label", ["difficulty", "difficulty_level", "level"]
    if {"attack_cat", "sttl"} <= set(names):
        return "attack_cat", ["label"]
    if {"flow iat mean", "label"} <= set(names):
        # Addresses, ports and ids come before the time. One address sends most attacks.
        identity = names[: names.index("timestamp") + 1] if "timestamp" in names else []
        return "label", [*identity, "attempted category"]
    return None


def _joined(paths: Sequence[str]) -> pl.DataFrame:
    parts: list[pl.DataFrame] = []
    for file in files_of(paths):
        parts.append(read_cells(file))
        if odd := sorted(set(parts[0].columns) ^ set(parts[-1].columns)):
            raise HixdrError(f"{file}: differs from the first file in {listed(odd, 3)}. Give tables of one kind.")
        if sum(map(len, parts)) > MOST_ROWS:
            raise HixdrError(f"{file}: the tables hold more than {MOST_ROWS:,} rows. Give a sample of them.")
    return pl.concat(parts, how="diagonal")


def _column(name: str, cells: pl.DataFrame, where: str, advice: str = "") -> str:
    if (wanted := name.strip().lower()) in cells.columns:
        return wanted
    nearest = difflib.get_close_matches(wanted, cells.columns, 1)
    hint = f'The nearest is "{nearest[0]}".' if nearest else f"It has {_choices(cells)}."
    raise HixdrError(f'{where}: has no column "{name}". {advice} {hint}'.replace(".  ", ". "))


def _choices(cells: pl.DataFrame) -> str:
    return listed([name[:40] for name in cells.columns], 12)


def _class_names(labels: pl.Series) -> pl.Series:
    """CICIDS2017's dashes are spelled in three encodings, and a spreadsheet turns 0 into 0.0."""
    words = labels.str.to_lowercase().str.replace(r"[.,]0*$", "").str.replace_all(r"\s+[^\w\s]+\s+|\s+", " ")
    return words.str.strip_chars().rename("class")


def _typed(cells: pl.Series, numeric: bool | None, where: str, warn: Callable[[str], None]) -> pl.Series:
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() > cells.null_count():
        odd = cells.filter(numbers.is_null() & cells.str.contains(r"^-?\d[\d.,'\s]*$"))
        numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        # 1,234 is a fraction only where other cells show that the comma is a decimal mark.
        grouped = odd.filter(odd.str.contains(_GROUPED))
        if len(grouped) and (len(grouped) == len(odd) or not grouped.str.contains(_DECIMAL_COMMA).all()):
            raise _has_separators(grouped, where)
    words = cells.filter(numbers.is_null() & ~cells.is_in(_MISSING))
    is_numeric = numbers.count() >= _LEAST_NUMERIC * (numbers.count() + len(words))
    if numeric and not is_numeric:
        raise HixdrError(f'{where}: "{cells.name}" holds "{words[0][:40]}", and the model wants numbers. Check it.')
    if numeric is False or not is_numeric:
        return cells
    if len(words):
        warn(f'{where}: "{cells.name}" counts as empty in {counted(len(words), "row")}, such as "{words[0][:40]}"')
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def _refuse_thousands_points(columns: Sequence[pl.Series], where: str) -> None:
    """Beside decimal commas, 2.508 is seldom a fraction."""
    if any(cells.str.contains(_DECIMAL_COMMA).any() for cells in columns):
        for cells in columns:
            if len(grouped := cells.filter(cells.str.contains(r"^-?[1-9]\d{0,2}(\.\d{3})+$"))):
                raise _has_separators(grouped, where)


def _has_separators(grouped: pl.Series, where: str) -> HixdrError:
    example = f'"{grouped.name}" holds "{grouped[0][:40]}"'
    return HixdrError(f"{where}: {example}. Save numbers with a decimal point and no thousands separator.")

"""Read chosen fields from lines of JSON.

Numbered lines and paths in, a column of text per path out. Every value is read as text, so a field whose type differs
between records costs none of them. Polars refuses a whole batch for one broken line; only then is each line checked.
"""

import re
from functools import cache
from typing import Any

import orjson
import polars as pl

from hixdr.adapters import zeek
from hixdr.adapters.lines import LINE, joined
from hixdr.adapters.parsed import ORIGIN

DEEPEST_NESTING = 1024  # where both parsers stop

# A record that was cut short can have the next one glued to its end. After a colon, it is an inner object.
_LAST_RECORD = re.compile(r'.+(?<!:)(?<!: )(\{"(?:timestamp|ts|_path)":.*)')
_BROKEN = pl.Schema({"cause": pl.String(), "glued": pl.String()})


def read(lines: pl.DataFrame, paths: dict[str, bool]) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """The valid records, and the other lines, each with its `cause` and with any whole record `glued` to it."""
    try:
        return _decode(lines, paths), None
    except pl.exceptions.ComputeError:
        checked = lines.hstack(pl.DataFrame([_check(line) for line in lines[LINE]], _BROKEN, orient="row"))
    valid = checked.filter(pl.col("cause").is_null()).select(lines.columns)
    if valid.height < lines.height:
        parts, broken = [valid], [checked.drop_nulls("cause")]
    elif lines.height > 1:
        # The two parsers differ on oddities such as a number of forty digits. Halving finds the line.
        parts, broken = list(lines.iter_slices((lines.height + 1) // 2)), []
    else:
        return _decode(lines.clear(), paths), checked.with_columns(cause=pl.lit("not valid JSON"))
    results = [read(part, paths) for part in parts]
    broken += [refused for _, refused in results if refused is not None]
    return pl.concat((records for records, _ in results), how="diagonal"), pl.concat(broken) if broken else None


def _check(line: str) -> tuple[str | None, str | None]:
    cause = _fault(line)
    if cause and (last := _LAST_RECORD.match(line)) and _fault(last[1]) is None:
        return "the next record begins before this line has ended", last[1]
    return cause, None


def _fault(line: str) -> str | None:
    try:
        orjson.loads(line)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg:
            return f"nested deeper than {DEEPEST_NESTING} levels"
        return "cut off" if error.pos >= len(line.rstrip()) else f"not valid JSON at character {error.pos + 1}"
    return None


def _decode(lines: pl.DataFrame, paths: dict[str, bool]) -> pl.DataFrame:
    if lines.is_empty():
        return lines.select(ORIGIN)
    fields, values = _plan(tuple(paths.items()))
    records = pl.read_ndjson(joined(lines), schema=fields, ignore_errors=True)
    return records.select(values).rechunk().with_columns(lines[ORIGIN])


@cache
def _plan(paths: tuple[tuple[str, bool], ...]) -> tuple[pl.Schema, list[pl.Expr]]:
    """The nested fields to ask the parser for, and the expressions that flatten them."""
    tree: dict[str, Any] = {}
    for path, is_list in paths:
        for spelling in zeek.spellings(path):
            *parents, leaf = spelling.split("/")
            node = tree
            for parent in parents:
                node = node.setdefault(parent, {})
            node[leaf] = pl.List(pl.String) if is_list and "[]" not in path else pl.String
    values = [pl.coalesce(map(_value, zeek.spellings(path))).alias(path) for path, _ in paths]
    return pl.Schema(_fields(tree)), values


def _fields(tree: dict[str, Any]) -> dict[str, Any]:
    fields = {}
    for key, node in tree.items():
        dtype = pl.Struct(_fields(node)) if isinstance(node, dict) else node
        fields[key.removesuffix("[]")] = pl.List(dtype) if key.endswith("[]") else dtype
    return fields


def _value(path: str) -> pl.Expr:
    path, _, member = path.partition("[]/")
    first, *steps = path.split("/")
    value = pl.col(first)
    for step in steps:
        value = value.struct.field(step)
    return value.list.eval(pl.element().struct.field(member)) if member else value

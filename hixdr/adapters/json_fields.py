"""Read chosen fields from lines of JSON.

Numbered lines and paths in, a column of text per path out. Every value is read as text, so a field whose type differs
between records costs none of them. Polars refuses a whole batch for one broken line; only then is each line checked.
"""

from typing import Any

import orjson
import polars as pl

from hixdr.adapters import zeek
from hixdr.adapters.lines import LINE, joined
from hixdr.adapters.parsed import ORIGIN, Parsed

DEEPEST_NESTING = 1024  # where both parsers stop

# A record that was cut short has the next one glued to its end.
_RECORD_STARTS = ('{"timestamp":', '{"ts":', '{"_path":')


def read(lines: pl.DataFrame, paths: dict[str, bool]) -> tuple[pl.DataFrame, Parsed]:
    """The records that are valid JSON, and the refusal of the others."""
    parsed = Parsed()
    try:
        return _decode(lines, paths), parsed
    except pl.exceptions.ComputeError:
        checked = pl.DataFrame(
            [_check(line) for line in lines[LINE]], {LINE: pl.String, "cause": pl.String}, orient="row"
        ).with_columns(lines[ORIGIN])
    parsed.refuse(checked.drop_nulls("cause"), pl.col("cause"))
    return _decode(checked.drop_nulls(LINE), paths), parsed


def _check(line: str) -> tuple[str | None, str | None]:
    """What can be kept of a line, and what is wrong with it."""
    cause = _fault(line)
    if cause is None:
        return line, None
    glued = max(line.rfind(start) for start in _RECORD_STARTS)
    if glued > 0 and _fault(line[glued:]) is None:
        return line[glued:], "the next record begins before this line has ended"
    return None, cause


def _fault(line: str) -> str | None:
    try:
        orjson.loads(line)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            return f"nested deeper than {DEEPEST_NESTING} levels"
        return "cut off" if error.pos >= len(line.rstrip()) else f"not valid JSON at character {error.pos + 1}"
    return None


def _decode(lines: pl.DataFrame, paths: dict[str, bool]) -> pl.DataFrame:
    if lines.is_empty():
        return lines.select(ORIGIN)
    tree: dict[str, Any] = {}
    for path, is_list in (paths or {"timestamp": False}).items():
        for spelling in zeek.spellings(path):
            *parents, leaf = spelling.split("/")
            node = tree
            for parent in parents:
                node = node.setdefault(parent, {})
            node[leaf] = pl.List(pl.String) if is_list and "[]" not in path else pl.String
    records = pl.read_ndjson(joined(lines), schema=_fields(tree), ignore_errors=True)
    values = (pl.coalesce(map(_value, zeek.spellings(path))).alias(path) for path in paths)
    return records.select(lines[ORIGIN], *values)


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

"""How an adapter says what a kind of record means, and the one place where that is carried out.

A `Mapping` holds Polars expressions over typed fields. The fields that they mention are the only ones read from the
log. Each is converted once, and a value that does not convert makes its record malformed, with the field named.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import polars as pl

from hixdr import schema
from hixdr.adapters import values
from hixdr.adapters.parsed import ORIGIN, Parsed

Columns = dict[str, pl.Expr]

_SHOWN_CHARACTERS = 60


class _Type(NamedTuple):
    dtype: pl.DataType
    convert: Callable[[pl.Series], pl.Series]
    expected: str | None = None  # what a value that does not convert is not; without it, any value will do


_TYPES = {
    "text": _Type(pl.String(), values.to_text),
    "texts": _Type(pl.List(pl.String()), lambda texts: texts),
    "address": _Type(pl.String(), values.to_address, "an address"),
    "count": _Type(pl.Int64(), values.to_count, "a count"),
    "port": _Type(pl.Int32(), values.to_port, "a number from 0 to 65535"),
    "flag": _Type(pl.Boolean(), values.to_flag, "true or false"),
    "duration": _Type(pl.Duration("us"), values.to_duration, "a duration in seconds"),
    "time": _Type(schema.TIME, values.to_time, "a time from 1970 to 2100, as epoch seconds or ISO 8601 with a zone"),
    "transport": _Type(schema.TRANSPORT, values.to_transport),
    "protocol": _Type(pl.String(), values.to_protocol),
}


@dataclass(frozen=True)
class Fields:
    """A record's fields by type. In a path, "/" steps into an object and "[]/" into each object of an array."""

    prefix: str = ""
    strict: bool = True  # otherwise a value that does not convert is null, and its record is kept

    def text(self, path: str) -> pl.Expr:
        return self._typed("text", path)

    def texts(self, path: str) -> pl.Expr:
        return self._typed("texts", path)

    def address(self, path: str) -> pl.Expr:
        return self._typed("address", path)

    def count(self, path: str) -> pl.Expr:
        return self._typed("count", path)

    def port(self, path: str) -> pl.Expr:
        return self._typed("port", path)

    def flag(self, path: str) -> pl.Expr:
        return self._typed("flag", path)

    def duration(self, path: str) -> pl.Expr:
        return self._typed("duration", path)

    def time(self, path: str) -> pl.Expr:
        return self._typed("time", path)

    def transport(self, path: str) -> pl.Expr:
        return self._typed("transport", path)

    def protocol(self, path: str) -> pl.Expr:
        return self._typed("protocol", path)

    def _typed(self, type_name: str, path: str) -> pl.Expr:
        return pl.col(f"{type_name}:{'strict' if self.strict else 'lenient'}:{self.prefix}{path}")


@dataclass(frozen=True, eq=False)
class Mapping:
    columns: Columns
    # Event columns without which a record is malformed, each with the name that the vendor has for it.
    required: dict[str, str]
    # True for valid records that hixdr has no use for.
    ignore: pl.Expr = field(default_factory=lambda: pl.lit(False))

    @cached_property
    def paths(self) -> dict[str, bool]:
        """The fields to read, each with whether it holds a list."""
        return {name.split(":", 2)[2]: name.startswith("texts:") for name in self._typed_fields}

    @cached_property
    def free_text(self) -> set[str]:
        """Those of `paths` that hold words, which a format may have escaped."""
        return {name.split(":", 2)[2] for name in self._typed_fields if name.startswith(("text", "protocol"))}

    def apply(self, records: pl.DataFrame) -> Parsed:
        """`records` has the origin and, as text, those of `paths` that the log has."""
        typed, causes = self._convert(records)
        # Lazily, so that what several columns have in common is computed once.
        plan = typed.lazy().select(ORIGIN, *self._expressions, _ignore=self.ignore.fill_null(False))
        events = plan.collect(engine="in-memory")
        causes += [
            pl.when(pl.lit(events[column].is_null())).then(pl.lit(f"{name} is missing"))
            for column, name in self.required.items()
            if events[column].has_nulls()
        ]
        parsed = Parsed()
        if causes:
            cause = records.select(pl.coalesce(causes)).to_series()
            parsed.refuse(records.filter(cause.is_not_null()), cause.drop_nulls())
            events = events.filter(cause.is_null())
        if events["_ignore"].any():
            parsed.ignored.append(events.filter("_ignore")[ORIGIN])
            events = events.filter(~pl.col("_ignore"))
        parsed.frames.append(events.drop("_ignore"))
        return parsed

    @cached_property
    def _typed_fields(self) -> list[str]:
        mentioned = (name for value in [*self.columns.values(), self.ignore] for name in value.meta.root_names())
        return list(dict.fromkeys(filter(None, mentioned)))

    @cached_property
    def _expressions(self) -> list[pl.Expr]:
        start = self.columns["@timestamp"]
        end = pl.max_horizontal(start, self.columns["event.end"]) if "event.end" in self.columns else start
        columns = self.columns | {"event.end": end}
        return [value.cast(schema.EVENT[name], strict=False).alias(name) for name, value in columns.items()]

    def _convert(self, records: pl.DataFrame) -> tuple[pl.DataFrame, list[pl.Expr]]:
        typed, absent = [records[ORIGIN]], []
        causes: list[pl.Expr] = []
        for name in self._typed_fields:
            type_name, strictness, path = name.split(":", 2)
            dtype, convert, expected = _TYPES[type_name]
            text = records.get_column(path, default=None)
            if text is None or text.null_count() == len(text):
                absent.append(pl.lit(None, dtype).alias(name))
                continue
            value = convert(text)
            typed.append(value.alias(name))
            if expected and strictness == "strict" and value.null_count() > text.null_count():
                shown = pl.col(path).str.head(_SHOWN_CHARACTERS)
                cause = pl.concat_str(pl.lit(f'{path.replace("/", ".")}: "'), shown, pl.lit(f'" is not {expected}'))
                causes.append(pl.when(pl.lit(value.is_null()), shown != "").then(cause))
        return pl.DataFrame(typed).with_columns(absent), causes

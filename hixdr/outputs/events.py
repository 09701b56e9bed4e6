"""Write every used record with its score, as NDJSON or Parquet.

Batches in, one file out, with no more than a batch in memory. Polars cannot append to Parquet, so batches wait on disk
as parts and are streamed into one file at the end.
"""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from types import TracebackType
from typing import Self

import polars as pl
from polars.exceptions import ComputeError

from hixdr.adapters.tally import Tally
from hixdr.errors import HixdrError
from hixdr.outputs.files import is_stream, private_file, writing
from hixdr.outputs.text import encodable
from hixdr.schema import EVENT, POSITION_BITS

_ENDINGS = (".parquet", ".ndjson", ".jsonl", ".json")
_ROWS_AT_ONCE = 32_768
_RFC_3339 = "%Y-%m-%dT%H:%M:%S%.6fZ"
# Inside a JSON string a quote is always escaped, so only a real field can match.
_NULL_FIELD = r',"[a-z0-9_.]+":null'
# JSON may hold these raw, but terminals obey them and some readers end a line at them.
_OBEYED = [*range(0x7F, 0xA0), 0x61C, 0x200E, 0x200F, *range(0x2028, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {chr(code): f"\\u{code:04x}" for code in _OBEYED}


def check_events_path(path: Path) -> None:
    """Refuse a name that does not tell the format. A device or pipe, such as /dev/stdout, takes NDJSON."""
    with writing(path):
        if path.suffix.lower() not in _ENDINGS and not is_stream(path):
            raise HixdrError(f"{path}: the name does not tell the format. End it with one of {', '.join(_ENDINGS)}.")


class EventWriter:
    """`logs` may grow between batches. The file appears when the block ends without an error."""

    def __init__(self, path: Path, logs: list[Tally]) -> None:
        check_events_path(path)
        self._path = path
        self._logs = logs
        self._parquet = path.suffix.lower() == ".parquet"
        self._parts: list[Path] = []

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._file = stack.enter_context(private_file(self._path))
            if self._parquet:
                # Beside the result, since the system's temporary folder is often memory.
                with writing(self._path):
                    self._folder = Path(stack.enter_context(TemporaryDirectory("", ".hixdr-", self._path.parent)))
                # An empty first part gives the file its columns even if no event follows.
                self.write(pl.DataFrame(schema={**EVENT, "hixdr.score": pl.Float32()}))
            self._stack = stack.pop_all()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if error is not None:
            self._stack.__exit__(kind, error, traceback)
            return
        with self._stack, writing(self._path, ComputeError):
            if self._parquet:
                pl.scan_parquet(self._parts, glob=False).sink_parquet(self._file, row_group_size=_ROWS_AT_ONCE)

    def write(self, events: pl.DataFrame) -> None:
        rows = self._located(events)
        with writing(self._path, ComputeError):
            if self._parquet:
                self._parts.append(self._folder / f"{len(self._parts)}.parquet")
                rows.write_parquet(self._parts[-1], compression="lz4", statistics=False, row_group_size=_ROWS_AT_ONCE)
            else:
                for piece in rows.iter_slices(_ROWS_AT_ONCE):
                    self._file.write(_ndjson(piece))

    def _located(self, events: pl.DataFrame) -> pl.DataFrame:
        """The schema's columns and the score, with each origin spelled out as a file and a position."""
        origins = events["hixdr.origin"]
        numbers = origins // (1 << POSITION_BITS)
        paths = {number: encodable(self._logs[number].path) for number in numbers.unique()}
        return events.select(
            *(name for name in EVENT if name != "hixdr.origin"),
            "hixdr.score",
            numbers.replace_strict(paths, return_dtype=pl.String).cast(pl.String).alias("log.file.path"),
            (origins % (1 << POSITION_BITS)).alias("hixdr.position"),
        )


def _ndjson(rows: pl.DataFrame) -> bytes:
    filled = rows.select(column.name for column in rows.iter_columns() if column.null_count() < rows.height)
    lines = filled.with_columns(pl.col(pl.Datetime).dt.to_string(_RFC_3339)).to_struct().struct.json_encode()
    text: str = lines.str.replace_all(_NULL_FIELD, "").str.replace_many(_ESCAPES).str.join("\n").item()
    return f"{text}\n".encode()

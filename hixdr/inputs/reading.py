"""Read logs from files, folders and standard input as one stream of events.

Paths in, batches in the order of `hixdr.seen` out. The first pass parses everything, since the last record of one file
can precede the first of another; the second merges. Memory follows the size of a chunk, not that of the input.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from io import BufferedReader
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Self

import polars as pl

from hixdr import schema
from hixdr.adapters import sections
from hixdr.adapters.lines import originals_in
from hixdr.adapters.parsed import Parsed
from hixdr.adapters.sections import Section, Splitter
from hixdr.adapters.tally import Tally
from hixdr.errors import HixdrError
from hixdr.inputs import compression, counting, files, framing
from hixdr.inputs.clock import Clocks
from hixdr.inputs.sorter import Sorter
from hixdr.parallel import Map, in_threads

CHUNK_BYTES = 6 << 20
MEMORY_BYTES = 64 << 20


class Reading:
    def __init__(self, paths: Sequence[str], *, chunk_bytes: int = CHUNK_BYTES, memory: int = MEMORY_BYTES) -> None:
        self._files = files.find(paths)
        self._chunk_bytes = chunk_bytes
        self._folder: TemporaryDirectory[str] | None = None
        self._file_numbers = count()
        self._sorter = Sorter(memory, self._temporary_file)
        sizes = [file.size for file in self._files if file.size is not None]
        self.total_bytes: int | None = sum(sizes) if len(sizes) == len(self._files) else None
        self.logs: list[Tally] = [file.tally for file in self._files]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._folder:
            self._folder.cleanup()

    def load(
        self, on_bytes: Callable[[int], None], on_events: Callable[[pl.DataFrame], None], spread: Map = in_threads
    ) -> None:
        """Parse everything. `on_bytes` is told of progress on disk; `on_events` sees events without `hixdr.seen`."""
        clocks = Clocks()
        try:
            for parsed, events in spread(_parse, self._section_batches(on_bytes)):
                counting.count(parsed, self.logs)
                if events.height:
                    on_events(schema.conform(events))
                    self._sorter.add(clocks.stamp(events))
            self._sorter.add(clocks.finish())
            self._sorter.use_own_times(clocks.unordered())
        except OSError as error:
            raise HixdrError(
                f"{gettempdir()}: cannot keep temporary files ({error}). Set TMPDIR to another folder."
            ) from error
        for tally in self.logs:
            counting.settle(tally)
        if not any(tally.used for tally in self.logs):
            raise HixdrError(counting.why_unusable(self.logs))

    def batches(self, rows: int = 160_000) -> Iterator[pl.DataFrame]:
        """All events, ordered by `hixdr.seen` and then by origin, in frames of about `rows`, or fewer wide ones."""
        return map(schema.conform, self._sorter.batches(rows))

    def originals(self, origins: Iterable[int]) -> dict[int, str]:
        """The text of these records. Those of a file that was rotated away meanwhile are left out."""
        wanted: dict[int, set[int]] = defaultdict(set)
        for origin in origins:
            log, position = schema.split_origin(origin)
            wanted[log].add(position)
        texts = {}
        for log, positions in wanted.items():
            file = self._files[log]
            if stream := _open(file, Tally("")):
                with stream:
                    if files.identity(os.fstat(stream.fileno())) == file.identity:
                        for position, line in _pick(self._chunks(stream, Tally("")), positions).items():
                            texts[log << schema.POSITION_BITS | position] = line
        return texts

    def _section_batches(self, on_bytes: Callable[[int], None]) -> Iterator[list[Section]]:
        """A chunk's worth of sections at a time, from one file or from many."""
        batch: list[Section] = []
        length = 0
        for log, file in enumerate(self._files):
            splitter = Splitter(log)
            for chunk in self._read(file, on_bytes):
                if batch and length + len(chunk) > self._chunk_bytes:
                    yield batch
                    batch, length = [], 0
                batch += splitter.feed(chunk)
                length += len(chunk)
        yield batch

    def _read(self, file: files.LogFile, on_bytes: Callable[[int], None]) -> Iterator[bytes]:
        if file.size is None:
            file.keep(self._temporary_file())
        reported = 0
        if stream := _open(file, file.tally):
            with stream:
                for chunk in self._chunks(stream, file.tally):
                    yield chunk
                    # A live file grows past the size that was announced.
                    position = min(stream.tell(), file.size or stream.tell())
                    on_bytes(position - reported)
                    reported = position
        if file.size and reported < file.size:
            on_bytes(file.size - reported)

    def _chunks(self, stream: BufferedReader, tally: Tally) -> Iterator[bytes]:
        pieces = compression.content(stream, self._chunk_bytes, tally.warnings.append)
        return framing.chunks(pieces, self._chunk_bytes, tally)

    def _temporary_file(self) -> Path:
        self._folder = self._folder or TemporaryDirectory(prefix="hixdr-")
        return Path(self._folder.name, str(next(self._file_numbers)))


def _parse(batch: list[Section]) -> tuple[Parsed, pl.DataFrame]:
    """Much of the work on one chunk runs on a single core, so several are parsed at once."""
    parsed = sections.parse(batch)
    # The events may have come from another machine, and should make the trip only once.
    return replace(parsed, frames=[frame.select(counting.COLUMNS) for frame in parsed.frames]), parsed.events()


def _open(file: files.LogFile, tally: Tally) -> BufferedReader | None:
    if file.path is None or tally.skipped:
        return None
    try:
        return file.path.open("rb")
    except OSError as error:
        tally.skipped = files.unreadable(error)
        return None


def _pick(chunks: Iterable[bytes], positions: set[int]) -> dict[int, str]:
    wanted, found, passed = sorted(positions), dict[int, str](), 0
    for chunk in chunks:
        before, passed = passed, passed + sections.count_lines(chunk)
        if wanted[len(found)] <= passed:
            found |= originals_in(chunk, before, wanted)
        if len(found) == len(wanted):
            break
    return found

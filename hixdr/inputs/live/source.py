"""What the service asks of anything that it reads.

The service polls, reads from the logs that are furthest behind, commits the chunks with their positions, and then says
so. A source is built from the positions that were last committed, and from there on gives each line exactly once. No
call waits: a source whose peer may be slow has a thread and a bounded queue.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

# By log key, as JSON values.
Positions = Mapping[str, Any]


@dataclass(frozen=True)
class Chunk:
    # What people call the log now, such as its path.
    name: str
    # Whole lines of valid UTF-8, as `framing` makes them. Empty if only the position has moved.
    text: bytes
    # Where to go on after this chunk.
    position: Any


class Source(Protocol):
    @property
    def name(self) -> str:
        """The same at every start: positions are stored under it."""

    def poll(self) -> Sequence[str]:
        """The keys of the logs that have lines to give. Called up to ten times a second, so it costs next to nothing.

        A log is one run of lines with one clock and one numbering. It keeps its key when it is renamed or compressed.
        """

    def read(self, log: str, size: int) -> Chunk:
        """The log's next lines: about `size` bytes, or all that there are."""

    def committed(self) -> None:
        """Every chunk so far is on disk, and may be acknowledged."""

    def present(self) -> Collection[str] | None:
        """The logs that may yet give lines, so that the others' positions can be forgotten. None if any may."""

    def problems(self) -> Sequence[str]:
        """What is wrong now, as sentences that say how to fix it."""

    def close(self) -> None: ...

"""What became of the records of one log."""

from dataclasses import dataclass, field


@dataclass
class Tally:
    path: str
    # What a position counts, from 1: "line", or "record" in a JSON array or pretty-printed JSON.
    unit: str = "line"
    used: int = 0
    ignored: int = 0
    malformed: int = 0
    # Used records by `event.dataset`.
    datasets: dict[str, int] = field(default_factory=dict)
    # The first few malformed records, as position and cause.
    faults: list[tuple[int, str]] = field(default_factory=list)
    # What is wrong with the file as a whole, such as a cut-off archive.
    warnings: list[str] = field(default_factory=list)
    # Why the file was not read at all.
    skipped: str | None = None

    @property
    def read(self) -> int:
        return self.used + self.ignored + self.malformed

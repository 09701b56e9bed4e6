"""How the service is doing, as it last said. A scan leaves the same account."""

import time
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from hixdr.store.database import Store
from hixdr.store.lock import is_locked

if TYPE_CHECKING:
    import polars as pl

HEARTBEAT = 10  # seconds
# The loop does nothing that takes this long.
STUCK_AFTER = 120
_FACT = "health"


@dataclass
class Feed:
    """The records of one tool: Suricata, Wazuh or Zeek."""

    records: int = 0
    # Seconds since 1970: when the last one came, and the time that it bore.
    read_at: float = 0.0
    newest: float = 0.0


@dataclass
class Health:
    # "run" or "scan".
    command: str
    started_at: float = field(default_factory=time.time)
    updated_at: float = field(default_factory=time.time)
    # The names of the configured sources.
    sources: list[str] = field(default_factory=list)
    feeds: dict[str, Feed] = field(default_factory=dict)
    # `used`, `ignored`, `malformed` and `late`, over the life of the state.
    records: dict[str, int] = field(default_factory=dict)
    # Read, but not yet in a window that has closed for good.
    waiting: int = 0
    # Whether there is more to read than one round takes.
    behind: bool = False
    # Open incidents by severity.
    open: dict[str, int] = field(default_factory=dict)
    # By job: how many changes to incidents it has yet to deal with.
    unsent: dict[str, int] = field(default_factory=dict)
    # Each network with why it counts as home.
    home_nets: list[tuple[str, str]] = field(default_factory=list)
    # Whole sentences: what is wrong now, and what cannot be seen or is still learning.
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def lag(self) -> float | None:
        """Seconds from the time of the newest record to its reading."""
        feed = max(self.feeds.values(), key=lambda feed: feed.read_at, default=None)
        return max(feed.read_at - feed.newest, 0) if feed else None

    def note_feeds(self, events: "pl.DataFrame", read_at: float | None) -> None:
        """`read_at` is None for a scan, which has no lag."""
        ends = events.select("event.module", "event.end").group_by("event.module")
        for module, count, newest in ends.len().join(ends.max(), on="event.module").iter_rows():
            feed = self.feeds.setdefault(module, Feed())
            feed.records, feed.newest = feed.records + count, newest.timestamp()
            feed.read_at = read_at or feed.newest

    def stuck(self, now: float) -> bool:
        return now - self.updated_at > STUCK_AFTER


def save_health(store: Store, health: Health) -> None:
    store.set_fact(_FACT, asdict(health))


def read_health(store: Store) -> Health | None:
    stored = store.fact(_FACT)
    return TypeAdapter(Health).validate_python(stored) if stored else None


def is_running(store: Store) -> bool:
    return is_locked(store.folder)

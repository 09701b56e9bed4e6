"""What works on the store beside the engine: jobs in threads of their own, and watchers in the engine's."""

from typing import TYPE_CHECKING, Protocol

from hixdr.store.database import Store

if TYPE_CHECKING:
    import polars as pl

    from hixdr.engine import Judged

# Count this fact up, and a running service takes in the marks and the models in force anew.
LEARNED = "learned"
# A job that follows incidents keeps the last revision that it has dealt with in the fact `CURSOR + name`.
# Retention spares what is past any such cursor.
CURSOR = "cursor:"


class Job(Protocol):
    """Takes a turn when an incident is stored, once a second, and once more when the service ends."""

    @property
    def name(self) -> str: ...

    def turn(self, store: Store) -> None:
        """Do what is due. An exception shows in the service's health, and the next turn comes after a pause."""

    def close(self) -> None: ...


class Watcher:
    """Called inside a transaction. After a crash it meets the same records again, and must not count them twice."""

    def read(self, store: Store, events: "pl.DataFrame") -> None:
        """Records as they come, before any incident that they lead to is stored."""

    def judged(self, store: Store, judged: "Judged") -> None:
        """Windows that have closed for good, in order."""

"""What the service asks of anything that it sends incidents to."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Protocol

from hixdr.incidents.model import Action, Finding, Incident
from hixdr.outputs.pivots import Pivots
from hixdr.store.chain import HIXDR
from hixdr.store.database import Store
from hixdr.store.incidents import Stored


@dataclass(frozen=True)
class Change:
    """An incident as it is now, with its secrets masked. `stored.status` may be any, `merged` and `withdrawn` too."""

    stored: Stored
    pivots: Pivots
    # It is open, and neither it nor any incident that it has absorbed was sent at this severity or above.
    news: bool
    # It, or one that it has absorbed, was sent while open.
    known: bool = False


class Sink(Protocol):
    """Making one opens nothing. Every method but `close` raises `HixdrError` with what is wrong and what to do."""

    @property
    def name(self) -> str:
        """The same at every start: what was sent is stored under it."""

    @property
    def batch(self) -> int:
        """The most changes in one `send`. Only these can come again after a failure or a crash."""

    def send(self, store: Store, changes: Sequence[Change]) -> None:
        """Return once all have arrived. Log text taken from `store` must pass through `masking.masked`."""

    def check(self) -> str:
        """Find out what can be found out without changing anything, and say it in a few words."""

    def send_test(self, change: Change) -> str:
        """Send `sample_change()` without disturbing real incidents, and say where to look for it."""

    def close(self) -> None: ...


def sample_change() -> Change:
    """A made-up incident between addresses that are reserved for documentation."""
    now, id = datetime.now(UTC), "00000000"
    host, name, peer = "192.0.2.10", "hixdr-test", "203.0.113.9"
    summary = "This is a test from hixdr doctor. Nothing has happened."
    finding = Finding(id, "test", "test", host, name, peer, 443, None, now, now, 0.5, "medium", 1, (), summary, ())
    incident = Incident(
        id=id,
        start=now,
        end=now,
        severity=finding.severity,
        score=finding.score,
        log_odds=0.0,
        base_log_odds=0.0,
        host=host,
        host_name=name,
        hosts=(host,),
        peers=(peer,),
        domains=(),
        summary=summary,
        techniques=(),
        findings=(finding,),
        attributions=(),
        models={},
        sources={},
        counterfactual=None,
        resembles=None,
        action=Action("observe", host),
    )
    return Change(Stored(incident, 0, "open", None, now, now, HIXDR, held=False), Pivots(), news=True)

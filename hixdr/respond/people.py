"""What a named person may do to an action. The commands and the console both call these.

Each stores the person's word and returns the action as it now is, or raises `HixdrError`. An approved action is checked
again and carried out by the service alone, for only the service can also end it in time.
"""

from dataclasses import replace
from datetime import UTC, datetime

from hixdr.errors import HixdrError
from hixdr.store import ledger
from hixdr.store.database import Store
from hixdr.store.ledger import Entry, Status


def approve(store: Store, id: int, who: str) -> Entry:
    """It stays `pending` until enough different people have approved it, and is `intended` then."""
    with store.transaction():
        entry, now = _having(store, id, ("pending",), "approved"), datetime.now(UTC)
        if entry.lapses_at and entry.lapses_at <= now:
            raise HixdrError(f"Action {id} has waited too long. It is proposed again if the behaviour goes on.")
        if who.casefold() in map(str.casefold, entry.approvers):
            raise HixdrError(f"{who} has approved action {id} already. It needs a second person.")
        approvers = (*entry.approvers, who)
        if len(approvers) >= entry.needed:
            entry = replace(entry, status="intended", reasons=(f"Approved by {' and '.join(approvers)}.",))
        return ledger.save(store, replace(entry, approvers=approvers), who, now)


def reject(store: Store, id: int, who: str, note: str = "") -> Entry:
    with store.transaction():
        entry = _having(store, id, ("pending",), "rejected")
        entry = replace(entry, status="rejected", reasons=_said(f"Rejected by {who}.", note))
        return ledger.save(store, entry, who, datetime.now(UTC))


def undo(store: Store, id: int, who: str, note: str = "") -> Entry:
    """It is `undone`, or `lifting` until every actuator has let go of it."""
    with store.transaction():
        entry = _having(store, id, ledger.STANDING, "undone")
        entry = replace(entry, status="lifting", ends_as="undone", reasons=_said(f"Undone by {who}.", note))
        return ledger.save(store, entry, who, datetime.now(UTC))


def _having(store: Store, id: int, statuses: tuple[Status, ...], verb: str) -> Entry:
    entry = ledger.load(store, id)
    if entry.status not in statuses:
        raise HixdrError(f"Action {id} is {entry.status}. Only one that is {' or '.join(statuses)} can be {verb}.")
    return entry


def _said(what: str, note: str) -> tuple[str, ...]:
    return (what, note) if note else (what,)

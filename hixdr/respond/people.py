"""What a named person may do to an action. The commands and the console both call these.

Each stores the person's word and returns the action as it now is, or raises `HixdrError`. An approved action is checked
again and carried out by the service alone, for only the service can also end it in time.
"""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from hixdr.errors import HixdrError
from hixdr.respond.enforcer import Enforcer, ending
from hixdr.store import ledger
from hixdr.store.chain import record
from hixdr.store.database import Store
from hixdr.store.ledger import Entry, Status
from hixdr.store.lock import is_locked

PAUSED = "automatic actions paused"
_WAIT_FOR_SERVICE = 5  # seconds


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
    """It needs no service and no settings. The action is `undone`, or `lifting` while an actuator still holds it."""
    with store.transaction():
        _undo(store, _having(store, id, (*ledger.STANDING, "lifting"), "undone"), who, note)
    return _lifted(store, [id])[0]


def undo_all(store: Store, who: str, note: str = "") -> list[Entry]:
    """Nothing is automatic afterwards until `resume`: what went wrong once would go wrong again."""
    with store.transaction():
        _pause(store, who, True)
        entries = ledger.listing(store, (*ledger.STANDING, "lifting"))
        for entry in entries:
            _undo(store, entry, who, note)
    return _lifted(store, [entry.id for entry in entries])


def resume(store: Store, who: str) -> None:
    with store.transaction():
        _pause(store, who, False)


def awaited(store: Store, ids: Sequence[int], passing: Status) -> list[Entry]:
    """The actions, once a running service has had a moment to move them on from that status."""
    deadline = time.monotonic() + _WAIT_FOR_SERVICE * is_locked(store.folder)
    while True:
        entries = [ledger.load(store, id) for id in ids]
        if time.monotonic() >= deadline or all(entry.status != passing for entry in entries):
            return entries
        time.sleep(0.1)


def _pause(store: Store, who: str, paused: bool) -> None:
    if store.fact(PAUSED, False) != paused:
        store.set_fact(PAUSED, paused)
        record(store, who, "paused" if paused else "resumed", "response", {})


def _undo(store: Store, entry: Entry, who: str, note: str) -> None:
    if entry.status != "lifting":
        ledger.save(store, ending(entry, "undone", *_said(f"Undone by {who}.", note)), who, datetime.now(UTC))


def _lifted(store: Store, ids: Sequence[int]) -> list[Entry]:
    Enforcer(store).lift(store, datetime.now(UTC))
    # A running service may have the rights that this process lacks.
    return awaited(store, ids, "lifting")


def _having(store: Store, id: int, statuses: tuple[Status, ...], verb: str) -> Entry:
    entry = ledger.load(store, id)
    if entry.status not in statuses:
        raise HixdrError(f"Action {id} is {entry.status}. Only one that is {' or '.join(statuses)} can be {verb}.")
    return entry


def _said(what: str, note: str) -> tuple[str, ...]:
    return (what, note) if note else (what,)

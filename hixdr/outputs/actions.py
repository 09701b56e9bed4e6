"""The ledger's actions in a terminal."""

import json
from collections.abc import Iterator, Sequence

from hixdr.outputs.sheet import Sheet
from hixdr.outputs.words import moment, spoken
from hixdr.store import ledger
from hixdr.store.database import Store
from hixdr.store.ledger import Entry
from hixdr.store.lock import is_locked

_HEADER = ("ID", "STATUS", "ACTION", "INCIDENT", "SINCE (UTC)", "WHY")


def print_actions(store: Store, entries: Sequence[Entry], *, paused: bool, as_json: bool) -> None:
    sheet, notes = Sheet(), Sheet(stderr=True)
    if as_json:
        for entry in entries:
            print(json.dumps(ledger.as_document(entry)))
    elif entries:
        sheet.rows(_HEADER, map(_row, entries))
    else:
        sheet.paragraphs(["There are no actions to show."])
    sheet.print()
    if paused:
        notes.paragraphs(["Automatic actions are paused. `hixdr respond resume` ends that."])
    if ledger.listing(store, (*ledger.STANDING, "lifting"), 1) and not is_locked(store.folder):
        notes.paragraphs(["The service is not running. Until it is, nothing starts, and Suricata's blocks do not end."])
    notes.print()


def _row(entry: Entry) -> list[str]:
    action = f"{spoken(entry.name)} {entry.target or ''}".strip()
    return [str(entry.id), entry.status, action, entry.incident, moment(entry.changed_at), " ".join(_story(entry))]


def _story(entry: Entry) -> Iterator[str]:
    yield from entry.reasons
    if entry.status == "pending" and entry.lapses_at:
        yield f"It has {len(entry.approvers)} of {entry.needed} approvals, and lapses at {moment(entry.lapses_at)}."
    if entry.status == "active":
        yield f"It ends at {moment(entry.until)}." if entry.until else "It lasts until it is undone."
    if entry.status != "unsupported":
        yield from (f"{placement.place}: {placement.note}." for placement in entry.placements if placement.note)

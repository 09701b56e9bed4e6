"""One case's part of the history, and how it reads."""

import json
from collections.abc import Mapping
from typing import Any

from hixdr.evidence.layout import Line
from hixdr.incidents.model import Action
from hixdr.outputs.words import counted, proposal, spoken
from hixdr.schema import split_origin
from hixdr.store import chain, incidents
from hixdr.store.database import Store

# Entries that bind content. They matter to `verify`, and would bury what people did.
ROUTINE = ("lines", "updated")
_UNSPOKEN = ("sha256", "lines_sha256", "merged_into")


def parts_of(store: Store, id: str) -> list[str]:
    """The incident, and all that were merged into it."""
    query = (
        "WITH RECURSIVE parts (id) AS (SELECT ? UNION SELECT merged.id FROM incidents AS merged"
        " JOIN parts ON merged.merged_into = parts.id) SELECT id FROM parts"
    )
    return [part for (part,) in store.db.execute(query, [id])]


def of_case(store: Store, id: str, *, routine: bool = True) -> list[chain.Entry]:
    where = f"subject IN (SELECT value FROM json_each(?)) AND (? OR what NOT IN {ROUTINE}) ORDER BY entry"
    return list(chain.entries(store, where, [json.dumps(parts_of(store, id)), routine]))


def lines_of(store: Store, id: str) -> list[Line]:
    return [
        Line(incident=id, origin=origin, position=split_origin(origin)[1], **line._asdict())
        for origin, line in incidents.originals(store, id).items()
    ]


def in_force(store: Store, first: int) -> list[chain.Entry]:
    """The settings and models at that entry, and each change since."""
    last = "SELECT coalesce(max(entry), 0) FROM history WHERE subject = ?1 AND what != 'trained' AND entry < ?2"
    where = f"subject = ?1 AND entry >= ({last})"
    return [entry for subject in chain.CONTEXT for entry in chain.entries(store, where, [subject, first])]


def set_hold(store: Store, id: str, held: bool, who: str, note: str = "") -> str:
    """Returns the id of the incident that the case now goes by."""
    with store.transaction():
        stored = incidents.follow(store, id)
        id = stored.incident.id
        store.db.executemany(
            "UPDATE incidents SET held = ? WHERE id = ?", [(held, part) for part in parts_of(store, id)]
        )
        if stored.held != held:
            incidents.touch(store, id)
            chain.record(store, who, "held" if held else "released", id, {"note": note})
    return id


def describe(what: str, details: Mapping[str, Any]) -> tuple[str, str]:
    """A title, and the rest."""
    rest = dict(details)
    if what == "lines":
        return "Lines copied", counted(len(rest.get("origins", ())), "original line")
    if what == "action" and "name" in rest:
        told = f"{proposal(Action(rest['name'], rest.get('target')))}. {' '.join(rest.get('reasons', ()))}"
        approvers = rest.get("status") == "pending" and " and ".join(rest.get("approvers", ()))
        return (
            f"Action {rest.get('status')}",
            f"{told[0].upper()}{told[1:]}{f' Approved by {approvers}.' if approvers else ''}",
        )
    if what in ("trained", "promoted", "rolled back"):
        return f"Models {what}", f"version {rest.get('version')}"
    if what == "models":
        return "Models in force", f"{counted(len(rest), 'file')}, by their hashes"
    title = spoken(str(rest.pop(what, "") if what in ("status", "verdict") else "") or what).capitalize()
    if into := rest.get("merged_into"):
        title += f" into {into}"
    said = {name: value for name, value in rest.items() if value and name not in _UNSPOKEN}
    return title, "; ".join(_said(name, value) for name, value in said.items())


def _said(name: str, value: object) -> str:
    if value is True:
        return spoken(name)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if name in ("note", "summary", "reason") else f"{spoken(name)}: {text}"

"""Show stored incidents, in a terminal or as JSON."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from hixdr.outputs.documents import incident_document, plain
from hixdr.outputs.sheet import BOLD, DIM, PLAIN, SEVERITY, Sheet
from hixdr.outputs.terminal import add_details
from hixdr.outputs.words import counted, moment, named, period, spoken
from hixdr.schema import split_origin
from hixdr.store import chain, incidents, logs
from hixdr.store.database import Store
from hixdr.store.incidents import Stored

_FINDINGS_SHOWN, _LINES_SHOWN, _CHANGES_SHOWN = 20, 12, 15
_LONGEST_LINE = 400


def stored_document(store: Store, stored: Stored) -> dict[str, Any]:
    """The document of `scan`, with what has become of the incident."""
    standing = ("status", "merged_into", "found_at", "changed_at", "changed_by", "held")
    document = incident_document(stored.incident, logs.behind(store, stored.incident))
    return document | {name: plain(getattr(stored, name)) for name in standing}


def print_documents(store: Store, found: Iterable[Stored]) -> None:
    for stored in found:
        print(json.dumps(stored_document(store, stored)))


def add_queue(sheet: Sheet, found: Iterable[Stored]) -> None:
    rows = [
        (one.severity, one.id, stored.status, named(one.host, one.host_name), moment(one.end), one.summary)
        for stored in found
        for one in [stored.incident]
    ]
    sheet.rows(("SEVERITY", "ID", "STATUS", "HOST", "LAST (UTC)", "WHAT"), rows)


def print_queue(found: Sequence[Stored], min_severity: str, below: int) -> None:
    sheet = Sheet()
    if found:
        add_queue(sheet, found)
    else:
        sheet.line((f"No open incidents of {min_severity} severity or above.", BOLD))
    if below:
        sheet.paragraphs([f"Not listed: {counted(below, 'lower incident')}. Add --min-severity low."])
    sheet.print()


def print_whole(store: Store, stored: Stored) -> None:
    incident, sheet = stored.incident, Sheet()
    status = f"merged into {stored.merged_into}" if stored.merged_into else stored.status
    heading = f"  {incident.id}  {named(incident.host, incident.host_name)}  "
    sheet.line((incident.severity, SEVERITY[incident.severity]), (heading, BOLD), (status, PLAIN))
    sheet.paragraphs([f"{period(incident.start, incident.end)} UTC"])
    sheet.line()
    add_details(sheet, incident, indent=0)

    sheet.line()
    shown = sorted(incident.findings[:_FINDINGS_SHOWN], key=lambda finding: finding.start)
    sheet.rows(("FROM", "SEVERITY", "FINDING"), [(moment(one.start), one.severity, one.summary) for one in shown])
    if rest := len(incident.findings) - len(shown):
        sheet.paragraphs([f"{counted(rest, 'weaker finding')} more; --format json has all."])

    sheet.line()
    lines = incidents.originals(store, incident.id)
    # The first line of every finding comes before the second of any.
    by_turn = sorted((turn, origin) for one in shown for turn, origin in enumerate(one.evidence) if origin in lines)
    for origin in list(dict.fromkeys(origin for _, origin in by_turn))[:_LINES_SHOWN]:
        file, unit, text = lines[origin]
        text = text or "(gone before it could be copied)"
        sheet.line((f"{file}, {unit} {split_origin(origin)[1]}", DIM))
        sheet.line((f"  {text[:_LONGEST_LINE]}{'…' * (len(text) > _LONGEST_LINE)}".replace("\t", " "), PLAIN))

    sheet.line()
    where = "subject = ? AND what NOT IN ('lines', 'updated') ORDER BY entry DESC LIMIT ?"
    changes = list(chain.entries(store, where, [incident.id, _CHANGES_SHOWN]))[::-1]
    rows = [(moment(datetime.fromtimestamp(one.at, UTC)), one.who, _change(one)) for one in changes]
    sheet.rows(("WHEN (UTC)", "WHO", "HISTORY"), rows)
    sheet.print()


def _change(entry: chain.Entry) -> str:
    told = (entry.details.get(name) for name in ("action", "target", "status", "verdict", "severity", "note"))
    return ": ".join(filter(None, [spoken(entry.what), ", ".join(str(part) for part in told if part)]))

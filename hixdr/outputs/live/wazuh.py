"""Incidents as lines of JSON, which Wazuh collects and plugins/wazuh/hixdr_rules.xml turns into alerts.

An alert cannot be changed, so a line is written only for news: an incident, a rise in its severity, or its end.
Wazuh drops a line past 65,279 bytes and every field past the 256th, and its index refuses a field that changes type. So
the fields are a fixed set of texts, numbers and lists of texts. There is no `srcip`: Wazuh's stock response scripts
would block it without asking the safety gate.
"""

import json
import os
from collections.abc import Iterable, Sequence
from typing import Any

from hixdr.config.plugins import WazuhOutput
from hixdr.outputs.documents import plain
from hixdr.outputs.files import check_places, writing
from hixdr.outputs.live.sink import Change
from hixdr.outputs.text import visible
from hixdr.store.database import Store
from hixdr.store.incidents import OPEN

FORMAT = 1
# In bytes of JSON. The summary becomes the alert's description, which Wazuh fills in only up to 1,024 bytes.
_SUMMARY, _SENTENCE, _NAME = 800, 500, 260
_SENTENCES, _NAMES = 10, 20
_CUT = "..."


class WazuhSink:
    name = "wazuh"
    batch = 50

    def __init__(self, settings: WazuhOutput) -> None:
        self._file = settings.file
        self._largest = settings.max_mb << 20

    def send(self, store: Store, changes: Sequence[Change]) -> None:
        ended = [change for change in changes if _has_just_ended(store, change)]
        news = [document(change, "incident") for change in changes if change.news]
        self._append([*news, *(document(change, "ended") for change in ended)])
        with store.transaction():
            store.db.executemany(
                "INSERT OR REPLACE INTO wazuh_statuses SELECT id, ? FROM incidents WHERE id = ?",
                [(change.stored.changed_at.timestamp(), change.stored.incident.id) for change in ended],
            )

    def check(self) -> str:
        check_places([self._file])
        if self._file.exists():
            with writing(self._file):
                self._file.open("ab").close()
        return f"{self._file} can be written"

    def send_test(self, change: Change) -> str:
        self._append([document(change, "test")])
        return f"written to {self._file}. In Wazuh, search for rule.groups:hixdr_test"

    def close(self) -> None:
        pass

    def _append(self, documents: Sequence[object]) -> None:
        if not documents:
            return
        text = "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in documents).encode()
        with writing(self._file):
            if self._file.exists() and self._file.stat().st_size >= self._largest:
                self._file.replace(f"{self._file}.1")
            with os.fdopen(os.open(self._file, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o640), "ab") as file:
                # A full disk or a crash can leave half a line, which must not take the next one with it.
                size = os.fstat(file.fileno()).st_size
                torn = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
                file.write(b"\n" + text if torn else text)
                file.flush()
                os.fsync(file.fileno())


def document(change: Change, event: str) -> dict[str, Any]:
    incident, fit = change.stored.incident, _Fitter()
    findings = incident.findings
    techniques = [*findings[0].techniques, *incident.techniques]
    fields = {
        "format": FORMAT,
        "event": event,
        "id": incident.id,
        "status": change.stored.status,
        "merged_into": change.stored.merged_into,
        "severity": incident.severity,
        "score": round(incident.score, 4),
        "start": incident.start,
        "end": incident.end,
        "summary": fit.text("summary", incident.summary, _SUMMARY),
        "host": fit.text("host", incident.host),
        "host_name": fit.text("host_name", incident.host_name),
        "kind": fit.text("kind", findings[0].kind),
        "technique": fit.text("technique", next(iter(techniques), None)),
        "action": incident.action.name,
        "action_target": fit.text("action_target", incident.action.target),
        "hosts": fit.texts("hosts", incident.hosts),
        "peers": fit.texts("peers", incident.peers),
        "domains": fit.texts("domains", incident.domains),
        "users": fit.texts("users", (finding.user for finding in findings)),
        "kinds": fit.texts("kinds", (finding.kind for finding in findings)),
        "techniques": fit.texts("techniques", techniques),
        "findings": fit.texts("findings", (finding.summary for finding in findings), _SENTENCES, _SENTENCE),
        "reasons": fit.texts("reasons", (a.text for a in incident.attributions if a.shap > 0), _SENTENCES, _SENTENCE),
        **plain(change.pivots),
        "left_out": fit.left_out,
    }
    kept = {name: value for name, value in fields.items() if value not in (None, "", [])}
    return {"integration": "hixdr", "hixdr": plain(kept)}


class _Fitter:
    """Cuts values to size, and keeps count of what that cost."""

    def __init__(self) -> None:
        self.left_out: list[str] = []

    def text(self, name: str, text: str | None, size: int = _NAME) -> str:
        shown = visible(text or "")
        if len(json.dumps(shown)) <= size:
            return shown
        shown = shown[:size]
        while (over := len(json.dumps(shown + _CUT)) - size) > 0:
            shown = shown[: -max(over // 12, 1)]  # A character takes up to 12 bytes.
        if (note := f"the end of long text in {name}") not in self.left_out:
            self.left_out.append(note)
        return shown + _CUT

    def texts(self, name: str, texts: Iterable[str | None], most: int = _NAMES, size: int = _NAME) -> list[str]:
        distinct = list(dict.fromkeys(filter(None, texts)))
        if len(distinct) > most:
            self.left_out.append(f"{len(distinct) - most} of {len(distinct)} {name}")
        return [self.text(name, text, size) for text in distinct[:most]]


def _has_just_ended(store: Store, change: Change) -> bool:
    stored = change.stored
    if stored.status in OPEN or not change.known:
        return False
    told = "SELECT 1 FROM wazuh_statuses WHERE incident = ? AND changed_at = ?"
    return not store.db.execute(told, [stored.incident.id, stored.changed_at.timestamp()]).fetchone()

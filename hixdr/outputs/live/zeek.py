"""The addresses of open incidents, as the table that the package in plugins/zeek/ reads.

Tab-separated, with a `#fields` line and one row an address. Zeek rereads a file whose inode has changed, and keeps its
old rows if the file is missing, so the table is always replaced whole, and an empty one is a header alone.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from ipaddress import ip_address
from typing import NamedTuple

from hixdr.config.plugins import ZeekOutput
from hixdr.detect.severity import SEVERITIES
from hixdr.errors import HixdrError
from hixdr.incidents.model import Incident
from hixdr.outputs.files import check_places, is_stream, private_file, writing
from hixdr.outputs.live.sink import Change
from hixdr.outputs.masking import masked
from hixdr.outputs.text import visible
from hixdr.store import incidents
from hixdr.store.database import Store
from hixdr.store.incidents import OPEN

HEADER = "#fields\tip\trole\tincident\tseverity\tscore\tuntil\tsummary\n#format\t1\n"
_MOST_INCIDENTS, _MOST_ADDRESSES = 1000, 50
_SUMMARY = 300
_TEST_SECONDS = 600
# Zeek is often another user. The folder decides who may read.
_MODE = 0o644


class _Row(NamedTuple):
    log_odds: float
    until: float
    address: str
    line: str


class ZeekSink:
    name = "zeek"
    batch = 1000

    def __init__(self, settings: ZeekOutput, min_severity: str) -> None:
        self._file = settings.file
        self._lifetime = settings.lifetime
        self._severities = [name for name, least in SEVERITIES.items() if least >= SEVERITIES[min_severity]]
        self._rows: dict[tuple[str, int], list[_Row]] = {}

    def send(self, store: Store, changes: Sequence[Change]) -> None:
        wanted = store.db.execute(
            f"SELECT id, revision FROM incidents WHERE status IN ({_marks(OPEN)})"
            f" AND severity IN ({_marks(self._severities)}) ORDER BY end DESC LIMIT ?",
            [*OPEN, *self._severities, _MOST_INCIDENTS],
        ).fetchall()
        self._rows = {
            (id, revision): self._rows.get((id, revision)) or self._load(store, id) for id, revision in wanted
        }
        rows = sorted(row for rows in self._rows.values() for row in rows)
        # By the logs' clock, which Zeek goes by as well. Of an address's rows the gravest, which is the last, stays.
        now = max((row.until for row in rows), default=0) - self._lifetime
        self._write({row.address: row.line for row in rows if row.until > now}.values())

    def check(self) -> str:
        check_places([self._file])
        return f"{self._file} can be written"

    def send_test(self, change: Change) -> str:
        # Zeek announces each id once.
        incident = replace(change.stored.incident, id=f"test-{change.stored.found_at:%H%M%S}")
        *_, address, line = next(self._flag(incident, _TEST_SECONDS))
        with writing(self._file):
            lines = self._file.read_text().splitlines(keepends=True) if self._file.exists() else []
        self._write([*(old for old in lines if not old.startswith(("#", f"{address}\t"))), line])
        return f"{address} is flagged in {self._file}. In Zeek's notice.log, search for {incident.id}"

    def close(self) -> None:
        pass

    def _load(self, store: Store, id: str) -> list[_Row]:
        found = incidents.select(store, "id = ?", [id])
        return [row for stored in found for row in self._flag(stored.incident, self._lifetime)]

    def _flag(self, incident: Incident, lifetime: float) -> Iterator[_Row]:
        # A resolver, a proxy, a scan's targets and a forged source are not the attacker's machines.
        peers = (
            finding.peer
            for finding in incident.findings
            if finding.severity in self._severities
            and finding.grounds.proven
            and not (finding.grounds.peer_inside or finding.grounds.via_hub or finding.grounds.proxy)
        )
        until = incident.end.timestamp() + lifetime
        # Zeek decodes \xNN, which would bring back the controls that `visible` has spelled out.
        summary = visible(masked(incident.summary)[:_SUMMARY]).replace("\\", "\\x5c")
        verdict = f"{incident.id}\t{incident.severity}\t{incident.score:.4f}\t{until:.6f}\t{summary}\n"
        for role, names in (("host", [incident.host, *incident.hosts]), ("peer", peers)):
            for address in list(dict.fromkeys(_addresses(names)))[:_MOST_ADDRESSES]:
                yield _Row(incident.log_odds, until, address, f"{address}\t{role}\t{verdict}")

    def _write(self, lines: Iterable[str]) -> None:
        if is_stream(self._file):
            raise HixdrError(f"{self._file}: is no ordinary file. Name one in outputs.zeek.file.")
        with private_file(self._file) as file, writing(self._file):
            os.fchmod(file.fileno(), _MODE)
            file.write((HEADER + "".join(lines)).encode())


def _addresses(names: Iterable[str | None]) -> Iterator[str]:
    for name in names:
        with suppress(ValueError):  # A Wazuh agent may be known by its name alone.
            yield str(ip_address(name or "")).partition("%")[0]


def _marks(values: Sequence[str]) -> str:
    return ", ".join("?" * len(values))

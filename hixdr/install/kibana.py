"""Put hixdr's saved objects into Kibana, OpenSearch Dashboards or Wazuh's dashboard, or take them out again.

A server rewrites what it imports, so an edit is told by comparing an object with how the server gave it back then.
"""

import base64
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from urllib3 import encode_multipart_formdata

from hixdr.config.elastic import Cluster
from hixdr.errors import HixdrError
from hixdr.install.edits import remove_if_empty, write
from hixdr.install.machine import PLUGINS, Machine
from hixdr.install.record import Record, checksum, read_record, record_path
from hixdr.install.setup import new_backup, working_on
from hixdr.outputs.text import visible
from hixdr.remote import Remote

NAME = "Kibana"
OBJECTS = PLUGINS / "kibana/hixdr.ndjson"
_ADVICE = {
    401: "Check the login.",
    403: "Give the login the right to manage saved objects.",
    404: "Give the dashboard's address (often port 5601), with its base path if it has one.",
}

# By "type/id".
Objects = Mapping[str, Mapping[str, Any]]


@dataclass
class Outcome:
    # A verb and an object's name.
    changes: list[tuple[str, str]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    backup: Path | None = None


def install(server: Cluster, machine: Machine, dry_run: bool) -> Outcome:
    with working_on(machine), _Dashboard(server) as dashboard:
        record, wanted = read_record(machine, NAME) or Record(), _parse(OBJECTS.read_bytes())
        noted, present = record.objects.setdefault(server.url, {}), dashboard.export(wanted)
        edited = _edited(present, noted)
        due = {
            key: each
            for key, each in wanted.items()
            if key not in present or (key not in edited and noted.get(key, [None])[0] != _checksum(each))
        }
        outcome = Outcome([("change" if key in present else "create", key) for key in due])
        outcome.remarks = [
            f"{key} has your edits, and stays as it is. For hixdr's version, delete it." for key in edited
        ]
        if dry_run or not due:
            return outcome
        replaced = {key: present[key] for key in due if key in present}
        backup = _back_up(machine, replaced, outcome)
        try:
            dashboard.put(due)
        except HixdrError as refusal:
            try:
                dashboard.delete(key for key in due if key not in present)
                dashboard.put(replaced)
            except HixdrError:
                raise HixdrError(f"{refusal} Putting the old objects back failed too. They are in {backup}.") from None
            raise HixdrError(f"{refusal} All is as it was.") from None
        noted |= {key: (_checksum(due[key]), _checksum(each)) for key, each in dashboard.export(due).items()}
        _save(machine, record, backup)
    return outcome


def uninstall(server: Cluster, machine: Machine, dry_run: bool) -> Outcome:
    with working_on(machine), _Dashboard(server) as dashboard:
        record = read_record(machine, NAME) or Record()
        noted = record.objects.pop(server.url, {})
        present = dashboard.export([*_parse(OBJECTS.read_bytes()), *noted])
        kept = _edited(present, noted)
        remarks = [f"{key} has your edits, and stays with what it needs." for key in kept]
        for key in kept:  # It grows on the way.
            kept += [name for name in map(_key, present[key].get("references", ())) if name in present.keys() - kept]
        gone = {key: each for key, each in present.items() if key not in kept}
        outcome = Outcome([("remove", key) for key in gone], remarks)
        if not dry_run and gone:
            backup = _back_up(machine, gone, outcome)
            dashboard.delete(gone)
            if kept:
                record.objects[server.url] = {key: noted[key] for key in kept if key in noted}
            _save(machine, record, backup)
    return outcome


class _Dashboard:
    def __init__(self, server: Cluster) -> None:
        self._url = server.url
        self._remote = Remote(server.url, server.ca_file)
        # Each product wants its own.
        self._headers = {"kbn-xsrf": "true", "osd-xsrf": "true"}
        if server.api_key:
            self._headers["Authorization"] = f"ApiKey {server.api_key.reveal()}"
        elif server.password:
            pair = f"{server.user}:{server.password.reveal()}"
            self._headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"

    def __enter__(self) -> "_Dashboard":
        return self

    def __exit__(self, *_: object) -> None:
        self._remote.close()

    def export(self, keys: Iterable[str]) -> Objects:
        """By type, since a request for objects by id fails if one of them is missing."""
        wanted = set(keys)
        asked = {"type": sorted({key.partition("/")[0] for key in wanted}), "excludeExportDetails": True}
        try:
            found = _parse(self._ask("POST", "_export", json.dumps(asked).encode()))
        except (ValueError, LookupError, TypeError):
            raise HixdrError(f"{self._url} does not answer like a dashboard. {_ADVICE[404]}") from None
        return {key: each for key, each in found.items() if key in wanted}

    def put(self, objects: Objects) -> None:
        if not objects:
            return
        body, kind = encode_multipart_formdata({"file": ("hixdr.ndjson", _lines(objects), "application/ndjson")})
        answer = self._ask("POST", "_import?overwrite=true", body, kind)
        # A failure comes with status 200 too.
        try:
            result = json.loads(answer)
            if result["success"] is True:
                return
            said = ", ".join(f"{_key(fault)}: {fault['error']['type']}" for fault in result["errors"])
        except (ValueError, LookupError, TypeError):
            said = "an answer that is no import's result"
        raise HixdrError(f"{self._url} refused the saved objects ({visible(said)}).")

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._ask("DELETE", key, None)

    def _ask(self, method: str, path: str, body: bytes | None, kind: str = "application/json") -> bytes:
        url = f"{self._url}/api/saved_objects/{path}"
        answer = self._remote.ask(method, url, {**self._headers, "Content-Type": kind}, body)
        if answer.status >= 400 and (method, answer.status) != ("DELETE", 404):
            said = _ADVICE.get(answer.status) or f"It said: {answer.body[:300].decode(errors='replace')}"
            raise HixdrError(f"{self._url} answered {answer.status}. {said}")
        return answer.body


def _edited(present: Objects, noted: Mapping[str, tuple[str, str]]) -> list[str]:
    return [key for key, each in present.items() if key in noted and noted[key][1] != _checksum(each)]


def _back_up(machine: Machine, objects: Objects, outcome: Outcome) -> Path:
    folder = new_backup(machine, NAME)
    if objects:
        outcome.backup = folder / "objects.ndjson"
        outcome.backup.write_bytes(_lines(objects))
    return folder


def _save(machine: Machine, record: Record, backup: Path) -> None:
    write(machine.real(record_path(NAME)), record.text(), mode=0o644)
    remove_if_empty(backup)


def _parse(lines: bytes) -> Objects:
    return {_key(each): each for each in map(json.loads, filter(bytes.strip, lines.split(b"\n")))}


def _lines(objects: Objects) -> bytes:
    return "".join(json.dumps(each) + "\n" for each in objects.values()).encode()


def _key(each: Mapping[str, Any]) -> str:
    return f"{each['type']}/{each['id']}"


def _checksum(each: Mapping[str, Any]) -> str:
    # A data view's list of fields changes whenever it is used.
    kept = {name: value for name, value in each.get("attributes", {}).items() if name not in ("fields", "fieldAttrs")}
    return checksum(json.dumps([kept, each.get("references")], sort_keys=True))

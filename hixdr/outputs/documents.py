"""Incidents and reading statistics as JSON, for other programs.

Field names are a contract. Numbers keep all their digits, so that attributions still add up, and the output is strict
JSON in ASCII whatever a log held.
"""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from hixdr.adapters.tally import Tally
from hixdr.incidents.model import Incident
from hixdr.outputs.files import write_private
from hixdr.outputs.overview import totals
from hixdr.outputs.result import ScanResult
from hixdr.outputs.text import encodable
from hixdr.schema import split_origin

# By number.
Logs = Sequence[Tally] | Mapping[int, Tally]


def incident_document(incident: Incident, logs: Logs) -> dict[str, Any]:
    document: dict[str, Any] = plain(incident)
    for finding in document["findings"]:
        finding["evidence"] = [_reference(origin, logs) for origin in finding["evidence"]]
    return document


def print_incidents(result: ScanResult) -> None:
    for incident in result.incidents:
        print(json.dumps(incident_document(incident, result.logs)))


def write_stats(path: Path, logs: list[Tally]) -> None:
    files = [
        {
            "path": log.path,
            **totals([log]),
            "datasets": log.datasets,
            "faults": [{log.unit: position, "cause": cause} for position, cause in log.faults],
            "warnings": log.warnings,
            "skipped": log.skipped,
        }
        for log in logs
    ]
    write_private(path, json.dumps(plain({**totals(logs), "files": files}), indent=2) + "\n")


def _reference(origin: int, logs: Logs) -> dict[str, str | int]:
    number, position = split_origin(origin)
    return {"file": encodable(logs[number].path), logs[number].unit: position}


def plain(value: object) -> Any:
    """The value in types that every JSON parser takes."""
    match value:
        case str():
            return encodable(value)
        case float():
            return value if math.isfinite(value) else None
        case datetime():
            return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
        case list() | tuple():
            return [plain(item) for item in value]
        case dict():
            return {plain(key): plain(item) for key, item in value.items()}
        case _ if is_dataclass(value):
            return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return value

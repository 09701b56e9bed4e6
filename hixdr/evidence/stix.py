"""An incident as a STIX 2.1 bundle.

What was seen becomes observed data. Nothing becomes an indicator: that would tell the receiver's tools to block a peer
on a model's word.
"""

import json
import uuid
from datetime import UTC, datetime
from typing import Any

from hixdr.evidence.pseudonyms import address
from hixdr.incidents.model import Finding, Incident
from hixdr.outputs import words
from hixdr.outputs.documents import plain
from hixdr.rulesets.coverage import technique_name

# Given by the standard, section 2.9, so that everybody gives one address the same id.
_OBSERVABLES = uuid.UUID("00abedb4-aa42-466c-9c01-fed23315a9b7")
_MOST_OBSERVED = 999_999_999


def bundle(incident: Incident, owner: str, now: datetime) -> dict[str, Any]:
    made = _Bundle(owner, now)
    story = made.add(
        "incident",
        name=f"{words.spoken(incident.findings[0].kind).capitalize()} on {incident.host}",
        description=incident.summary,
        labels=[incident.severity],
        confidence=min(round(100 * incident.score), 99),
        external_references=[{"source_name": "hixdr", "external_id": incident.id}],
    )
    for technique in incident.techniques:
        reference = {"source_name": "mitre-attack", "external_id": technique}
        name = technique_name(technique) or technique
        made.relate(story, "related-to", made.add("attack-pattern", name=name, external_references=[reference]))
    hosts: dict[str, str] = {}
    for finding in incident.findings:
        if finding.host not in hosts:
            hosts[finding.host] = made.add("infrastructure", name=words.named(finding.host, finding.host_name))
            made.relate(story, "related-to", hosts[finding.host])
            if own := made.address(finding.host):
                made.relate(hosts[finding.host], "consists-of", own)
        made.add("note", abstract=finding.kind, content=finding.summary, object_refs=[story, *made.observed(finding)])
    contents = list(made.objects)
    made.add(
        "report",
        name=f"hixdr incident {incident.id}",
        report_types=["observed-data"],
        published=_time(now),
        object_refs=contents,
    )
    return plain({"type": "bundle", "id": f"bundle--{uuid.uuid4()}", "objects": list(made.objects.values())})  # type: ignore[no-any-return]


class _Bundle:
    def __init__(self, owner: str, now: datetime) -> None:
        self.objects: dict[str, dict[str, Any]] = {}
        self._common = {"created": _time(now), "modified": _time(now)}
        self._common["created_by_ref"] = self.add("identity", name=owner, identity_class="system")

    def add(self, type: str, **properties: object) -> str:
        return self._put(type, uuid.uuid4(), self._common | properties)

    def relate(self, source: str, how: str, target: str) -> None:
        self.add("relationship", relationship_type=how, source_ref=source, target_ref=target)

    def address(self, text: str | None) -> str | None:
        found = address(text or "")
        return self._observable(f"ipv{found.version}-addr", value=str(found)) if found else None

    def observed(self, finding: Finding) -> list[str]:
        seen = [
            self.address(finding.host),
            self.address(finding.peer),
            finding.domain and (self.address(finding.domain) or self._observable("domain-name", value=finding.domain)),
            finding.user and self._observable("user-account", account_login=finding.user),
        ]
        if not any(seen):
            return []
        return [
            self.add(
                "observed-data",
                first_observed=_time(finding.start),
                last_observed=_time(finding.end),
                number_observed=min(max(finding.records, 1), _MOST_OBSERVED),
                object_refs=list(dict.fromkeys(filter(None, seen))),
            )
        ]

    def _observable(self, type: str, **properties: str) -> str:
        canonical = json.dumps(plain(properties), separators=(",", ":"), ensure_ascii=False)
        return self._put(type, uuid.uuid5(_OBSERVABLES, canonical), properties)

    def _put(self, type: str, number: uuid.UUID, properties: dict[str, Any]) -> str:
        id = f"{type}--{number}"
        self.objects[id] = {"type": type, "spec_version": "2.1", "id": id, **properties}
        return id


def _time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

"""Incidents, actions and the evidence chain's head as documents in the Elastic Common Schema.

What the schema has no field for stands under `hixdr`. Keys are never data, each keeps one type in all three kinds of
document, and every text and list has a limit. plugins/kibana/index-template.json maps the fields.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from ipaddress import ip_address
from typing import Any

from hixdr.detect.cascade import UNKNOWN_ATTACK
from hixdr.incidents.model import Finding, Incident
from hixdr.outputs.advice import next_steps
from hixdr.outputs.documents import plain
from hixdr.outputs.live.sink import Change
from hixdr.outputs.masking import masked
from hixdr.outputs.text import visible
from hixdr.store import ledger

Document = dict[str, Any]

FORMAT = 1
_ECS_VERSION = "8.17.0"
# The numbers that Elastic's own detection rules use.
_SEVERITIES = {"low": 21, "medium": 47, "high": 73, "critical": 99}
_OUTCOMES = {"success": ("active", "done", "lifting", "expired"), "failure": ("failed", "unsupported")}
_MOST_NAMES, _MOST_FINDINGS, _MOST_ATTRIBUTIONS = 256, 20, 10
_LONGEST_NAME = 255
_UNSURE_BELOW = 0.7


def incident_document(change: Change, observer: str) -> Document:
    stored, incident = change.stored, change.stored.incident
    findings, lead = incident.findings, incident.findings[0]
    source, destination = (lead.host, lead.peer) if lead.grounds.outbound else (lead.peer, lead.host)
    users, techniques = _names(finding.user for finding in findings), _names(incident.techniques)
    details = {
        "incident": incident.id,
        "status": stored.status,
        "merged_into": stored.merged_into,
        "changed_at": stored.changed_at,
        "changed_by": stored.changed_by,
        "severity": incident.severity,
        "score": incident.score,
        "priority": incident.priority,
        "uncertain": _is_uncertain(incident),
        "resembles": incident.resembles,
        "host": incident.host,
        "hosts": _names(incident.hosts),
        "peers": _names(incident.peers),
        "domains": _names(incident.domains),
        "kinds": _names(finding.kind for finding in findings),
        "proposal": {"name": incident.action.name, "target": incident.action.target},
        "next_steps": next_steps(incident),
        "counterfactual": incident.counterfactual,
        "zeek_uids": change.pivots.zeek_uids,
        "suricata_flow_ids": change.pivots.suricata_flow_ids,
        "count": {"findings": len(findings), "hosts": len(incident.hosts), "peers": len(incident.peers)},
        "top_findings": [_finding(finding) for finding in findings[:_MOST_FINDINGS]],
        "attributions": plain(incident.attributions[:_MOST_ATTRIBUTIONS]),
    }
    event = {
        "kind": "alert",
        "category": ["intrusion_detection"],
        "type": ["info"],
        "id": incident.id,
        "severity": _SEVERITIES[incident.severity],
        "risk_score": 100 * incident.score,
        "start": incident.start,
        "end": incident.end,
        "created": stored.found_at,
    }
    fields = {
        "message": incident.summary,
        "host": {"name": incident.host_name, "ip": _addresses([incident.host])},
        "user": {"name": next(iter(users), None)},
        "source": {"ip": next(iter(_addresses([source])), None)},
        "destination": {"ip": next(iter(_addresses([destination])), None), "port": lead.port, "domain": lead.domain},
        "network": {"community_id": change.pivots.community_ids},
        "rule": {"id": lead.rule, "name": lead.kind, "ruleset": "hixdr"},
        "threat": {
            "framework": "MITRE ATT&CK" if techniques else None,
            "technique": {
                "id": _names(technique.partition(".")[0] for technique in techniques),
                "subtechnique": {"id": [technique for technique in techniques if "." in technique]},
            },
        },
        "related": {
            "ip": _addresses([*_names(incident.hosts), *_names(incident.peers)]),
            "hosts": _names([*(finding.host_name for finding in findings), *incident.domains]),
            "user": users,
        },
    }
    # Its last record dates it, so one that goes on stays within a dashboard's last day.
    return _document("incident", incident.end, observer, event, details, fields)


def action_document(entry: ledger.Entry, observer: str) -> Document:
    outcome = next((outcome for outcome, statuses in _OUTCOMES.items() if entry.status in statuses), "unknown")
    target = masked(entry.target or "")
    response = {
        "id": entry.id,
        "name": entry.name,
        "target": target,
        "status": entry.status,
        "approvers": entry.approvers,
        "until": entry.until,
        "placements": [masked(f"{at.place}: {at.state}. {at.note}".strip()) for at in entry.placements[:_MOST_NAMES]],
    }
    details = {
        "incident": entry.incident,
        "host": masked(entry.host),
        "changed_at": entry.changed_at,
        "changed_by": entry.changed_by,
        "response": response,
    }
    event = {
        "kind": "event",
        "category": ["configuration"],
        "type": ["change"],
        "id": str(entry.id),
        "action": entry.name,
        "outcome": outcome,
        "reason": " ".join(map(masked, entry.reasons)),
        "created": entry.decided_at,
    }
    fields = {
        "message": f"{entry.name} {target}".strip() + f": {entry.status}",
        "host": {"ip": _addresses([entry.host])},
        "related": {"ip": _addresses([entry.host, entry.target])},
    }
    return _document("action", entry.changed_at, observer, event, details, fields)


def chain_document(head: Mapping[str, Any], observer: str) -> Document:
    at = datetime.fromisoformat(head["at"])
    details = {"chain": {name: head[name] for name in ("entry", "hash", "key", "signature")}}
    message = f"The evidence chain is signed up to entry {head['entry']}."
    return _document("chain", at, observer, {"kind": "state", "id": head["hash"]}, details, {"message": message})


def refusal_document(refused: Document, reason: str) -> Document:
    """What stands in for a document that the index would not take."""
    event = {"kind": "pipeline_error", "dataset": refused["event"]["dataset"], "id": refused["event"]["id"]}
    return {"@timestamp": refused["@timestamp"], "event": event, "error": {"message": visible(reason)}}


def _document(kind: str, at: datetime, observer: str, event: Document, details: Document, fields: Document) -> Document:
    document = {
        "@timestamp": at,
        "ecs": {"version": _ECS_VERSION},
        "observer": {"name": observer, "product": "hixdr"},
        "event": {"module": "hixdr", "dataset": f"hixdr.{kind}", **event},
        **fields,
        "hixdr": {"format": FORMAT, **details},
    }
    return dict(_tidy(plain(document)))


def _finding(finding: Finding) -> Document:
    shown = (
        "kind",
        "severity",
        "score",
        "host",
        "peer",
        "port",
        "domain",
        "user",
        "start",
        "end",
        "records",
        "summary",
    )
    return {name: getattr(finding, name) for name in shown}


def _is_uncertain(incident: Incident) -> bool:
    return incident.score < _UNSURE_BELOW or incident.resembles == UNKNOWN_ATTACK


def _names(names: Iterable[str | None]) -> list[str]:
    return [name[:_LONGEST_NAME] for name in list(dict.fromkeys(filter(None, names)))[:_MOST_NAMES]]


def _addresses(names: Iterable[str | None]) -> list[str]:
    """A host may be known by its name alone, which a field for addresses refuses."""
    addresses = []
    for name in names:
        with suppress(ValueError):
            addresses.append(str(ip_address(name or "")).partition("%")[0])
    return list(dict.fromkeys(addresses))


def _tidy(value: Any) -> Any:
    """Without what is empty, and with texts that are safe to show."""
    match value:
        case str():
            return visible(value)
        case list():
            return [_tidy(item) for item in value]
        case dict():
            return {key: tidy for key, item in value.items() if (tidy := _tidy(item)) not in (None, "", [], {})}
    return value

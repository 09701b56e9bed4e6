"""An audit as JSON, for other programs, and its coverage as a layer for the ATT&CK Navigator."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from hixdr.outputs import rule_overview as overview
from hixdr.outputs.documents import plain
from hixdr.outputs.files import write_private
from hixdr.rulesets.audit import Audit
from hixdr.rulesets.coverage import ATTACK_VERSION
from hixdr.rulesets.tuning import NoisyRule

TALKERS_LISTED = 20

# One technique with thousands of indicator rules must not turn all the others pale.
_DARKEST_SCORE = 20


def print_audit(audit: Audit) -> None:
    documents = list(_documents(audit))
    summary = {
        "type": "summary",
        "sources": overview.totals(audit),
        "alerts": audit.tuning and audit.tuning.census.alerts,
        "counts": dict(Counter(document["type"] for document in documents)),
        "notes": audit.notes,
    }
    for document in (summary, *documents):
        print(json.dumps(plain(document)))


def _documents(audit: Audit) -> Iterator[dict[str, Any]]:
    for problem in audit.corpus.problems:
        yield {"type": "broken_rule", "file": problem.file, "line": problem.line, "text": problem.cause}
    for remark in audit.remarks:
        said = {"own": remark.own, "text": remark.text, "related": remark.related}
        yield {"type": remark.type, **remark.rule, **said, **remark.facts}
    for technique in audit.techniques:
        yield {"type": "technique", **asdict(technique), "rules": technique.rules}
    for tactic in audit.tactics:
        yield {"type": "tactic", **asdict(tactic)}
    for entry in audit.tuning.rules if audit.tuning else ():
        yield from _noise_documents(entry)


def _noise_documents(entry: NoisyRule) -> Iterator[dict[str, Any]]:
    noise = entry.noise
    rule = {"source": noise.ruleset, "id": entry.rule["id"] if entry.rule else noise.rule, "alerts": noise.alerts}
    talkers = {
        role: [{"name": name, "alerts": alerts} for name, alerts in leading]
        for role, leading in overview.talkers(noise, TALKERS_LISTED).items()
    }
    seen = {"level": noise.level, "log": noise.log, "first": noise.first, "last": noise.last}
    yield {
        "type": "noisy_rule",
        **rule,
        "description": overview.name(entry),
        **seen,
        **talkers,
        "refusal": entry.refusal,
    }
    for line in entry.lines:
        yield {"type": "tuning", **rule, **asdict(line)}


def write_layer(path: Path, audit: Audit) -> None:
    """A technique's score is the number of rules that name it or one of its sub-techniques."""
    comments = {each.technique: f"Suricata: {each.suricata}, Wazuh: {each.wazuh}" for each in audit.techniques}
    scores: Counter[str] = Counter()
    for each in audit.techniques:
        scores.update(dict.fromkeys({each.technique, each.technique.partition(".")[0]}, each.rules))
    layer = {
        "name": "hixdr rule coverage",
        "versions": {"attack": ATTACK_VERSION, "navigator": "5.1.0", "layer": "4.5"},
        "domain": "enterprise-attack",
        "description": "Techniques named by rules that are in force and raise alerts.",
        "techniques": [
            {"techniqueID": technique, "score": score, "comment": comments.get(technique, "Through sub-techniques")}
            for technique, score in sorted(scores.items())
        ],
        "gradient": {"colors": ["#d6e6ffff", "#1f5fbfff"], "minValue": 0, "maxValue": _DARKEST_SCORE},
    }
    write_private(path, json.dumps(layer, indent=2) + "\n")

"""What Wazuh 4's JSON decoder and rule engine do with a line, after their source. The rules are the shipped ones."""

import json
import re
from xml.etree import ElementTree

from hixdr.install.machine import PLUGINS
from tests.logs import NOON, stamp

LONGEST_LINE, MOST_FIELDS, LONGEST_DESCRIPTION = 65_279, 256, 1024


def fields_of(document, prefix=""):
    """An array is one field."""
    flat = {}
    for name, value in document.items():
        flat |= fields_of(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat


def rules():
    text = (PLUGINS / "wazuh/hixdr_rules.xml").read_text()
    return [(group.get("name"), rule) for group in ElementTree.fromstring(f"<all>{text}</all>") for rule in group]


def alert_for(line):
    """The record in alerts.json, or None."""
    assert len(line.encode()) < LONGEST_LINE
    assert line.startswith('{"')
    document = json.loads(line)
    fields = dict(list(fields_of(document).items())[:MOST_FIELDS])
    groups, rule, parent = None, None, None
    while found := _first_match(fields, parent):
        groups, rule = found
        parent = rule.get("id")
    if rule is None or rule.get("level") == "0":
        return None
    described = {
        "id": rule.get("id"),
        "level": int(rule.get("level")),
        "description": re.sub(r"\$\((.*?)\)", lambda name: fields.get(name[1], ""), rule.findtext("description")),
        "groups": (groups + rule.findtext("group", "")).strip(",").split(","),
        "mitre": {"id": [id.text for id in rule.findall("mitre/id")]},
    }
    assert len(described["description"].encode()) < LONGEST_DESCRIPTION
    envelope = {"agent": {"id": "000", "name": "manager"}, "location": "/var/log/hixdr/wazuh.json"}
    return {"timestamp": stamp(NOON), "rule": described, **envelope, "data": document}


def _first_match(fields, parent):
    children = [(groups, rule) for groups, rule in rules() if rule.findtext("if_sid") == parent]
    for groups, rule in sorted(children, key=lambda child: -(int(child[1].get("level")) or 99)):
        # In the default dialect a dot is a dot, and case does not count.
        tests = ((test.text.replace(".", r"\."), fields.get(test.get("name"))) for test in rule.findall("field"))
        if all(value is not None and re.search(pattern, str(value), re.I) for pattern, value in tests):
            return groups, rule
    return None

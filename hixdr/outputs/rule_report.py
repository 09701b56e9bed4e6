"""An audit as one HTML page."""

from pathlib import Path

from hixdr.outputs import rule_overview
from hixdr.outputs.page import write_page
from hixdr.rulesets.audit import Audit
from hixdr.rulesets.coverage import ATTACK_CREDIT, technique_name

ENTRIES_OPEN = 5
ENTRIES_LISTED = 200


def write_report(path: Path, audit: Audit) -> None:
    values = {
        "audit": audit,
        "sections": rule_overview.sections(audit),
        "overview": rule_overview,
        "technique_name": technique_name,
        "attack_credit": ATTACK_CREDIT,
        "entries_open": ENTRIES_OPEN,
        "entries_listed": ENTRIES_LISTED,
    }
    write_page(path, "rules.html", "rules.css", values)

"""An audit as one HTML page that needs nothing else. Like the scan report, it may load nothing and run nothing."""

import base64
import hashlib
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hixdr.outputs import rule_overview, words
from hixdr.outputs.files import write_private
from hixdr.outputs.html import _safe
from hixdr.rulesets.audit import Audit
from hixdr.rulesets.coverage import ATTACK_CREDIT, technique_name

ENTRIES_OPEN = 5
ENTRIES_LISTED = 200


def write_report(path: Path, audit: Audit) -> None:
    templates = Environment(
        loader=PackageLoader("hixdr.outputs"), autoescape=True, finalize=_safe, undefined=StrictUndefined
    )
    templates.filters["number"] = "{:,}".format
    style = templates.get_template("rules.css").render()
    page = templates.get_template("rules.html").render(
        audit=audit,
        sections=rule_overview.sections(audit),
        overview=rule_overview,
        words=words,
        technique_name=technique_name,
        attack_credit=ATTACK_CREDIT,
        entries_open=ENTRIES_OPEN,
        entries_listed=ENTRIES_LISTED,
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
    )
    write_private(path, page)

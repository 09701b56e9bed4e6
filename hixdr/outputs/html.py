"""The report: one HTML page that needs nothing else.

A result in, a file out that can be mailed, printed or opened offline. Every value is made visible and then escaped, and
the page's own policy lets it load nothing and run nothing, should the escaping ever fail.
"""

import base64
import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hixdr.incidents.model import Finding, Incident
from hixdr.outputs import charts, overview, words
from hixdr.outputs.files import write_private
from hixdr.outputs.result import ScanResult
from hixdr.outputs.text import visible
from hixdr.schema import split_origin

INCIDENTS_LISTED = 200
INCIDENTS_DETAILED = 50
FINDINGS_SHOWN = 20
LINES_SHOWN = 5
REASONS_SHOWN = 10
NAMES_SHOWN = 16
FILES_LISTED = 100


def write_report(path: Path, result: ScanResult, originals: Callable[[Iterable[int]], dict[int, str]]) -> None:
    """`originals` is asked once for the log text of every origin shown, and may leave out what it cannot find."""
    detailed = [(incident, _shown_findings(incident)) for incident in result.incidents[:INCIDENTS_DETAILED]]
    wanted = {origin for _, findings in detailed for finding in findings for origin in finding.evidence[:LINES_SHOWN]}
    texts = originals(sorted(wanted))

    def evidence(finding: Finding) -> list[tuple[str, Markup | None]]:
        """Where each shown record is, and what it says."""
        lines = []
        for origin in finding.evidence[:LINES_SHOWN]:
            number, position = split_origin(origin)
            text = _log_text(texts[origin]) if origin in texts else None
            lines.append((overview.place(result.logs[number], position), text))
        return lines

    style = files("hixdr.outputs").joinpath("templates/report.css").read_text("utf-8")
    environment = Environment(
        loader=PackageLoader("hixdr.outputs"),
        autoescape=True,
        finalize=_safe,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(charts=charts, words=words, overview=overview, evidence=evidence)
    environment.globals.update(reasons_shown=REASONS_SHOWN, names_shown=NAMES_SHOWN)
    page = environment.get_template("report.html").render(
        result=result,
        severities=Counter(incident.severity for incident in result.incidents),
        listed=result.incidents[:INCIDENTS_LISTED],
        detailed=detailed,
        logs=sorted(result.logs, key=lambda log: -log.read)[:FILES_LISTED],
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
    )
    write_private(path, page)


def _shown_findings(incident: Incident) -> list[Finding]:
    """In order of time. Kinds take turns, strongest first, so that a thousand scans do not push out the one login."""
    turns: Counter[str] = Counter()

    def turn(finding: Finding) -> int:
        turns[finding.kind] += 1
        return turns[finding.kind]

    return sorted(sorted(incident.findings, key=turn)[:FINDINGS_SHOWN], key=lambda finding: finding.start)


def _log_text(text: str) -> Markup:
    # Tabs part Zeek's columns, and a pretty-printed record has lines. In a block of its own neither can mislead.
    return Markup.escape(visible(text.rstrip("\r\n"), keep="\t\n"))


def _safe(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value

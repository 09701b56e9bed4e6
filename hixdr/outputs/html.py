"""The scan report: one page that can be mailed, printed or opened offline."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from markupsafe import Markup

from hixdr.incidents.model import Finding, Incident
from hixdr.outputs import charts, overview
from hixdr.outputs.page import write_page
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

    values = {
        "charts": charts,
        "overview": overview,
        "evidence": evidence,
        "reasons_shown": REASONS_SHOWN,
        "names_shown": NAMES_SHOWN,
        "result": result,
        "severities": Counter(incident.severity for incident in result.incidents),
        "listed": result.incidents[:INCIDENTS_LISTED],
        "detailed": detailed,
        "logs": sorted(result.logs, key=lambda log: -log.read)[:FILES_LISTED],
    }
    write_page(path, "report.html", "report.css", values)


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

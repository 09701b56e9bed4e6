"""The scan report: one page that can be mailed, printed or opened offline."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from hixdr.adapters.tally import Tally
from hixdr.incidents.model import Finding, Incident
from hixdr.outputs import overview
from hixdr.outputs.page import write_page
from hixdr.outputs.result import ScanResult
from hixdr.schema import split_origin
from hixdr.store.incidents import Original

INCIDENTS_LISTED = 200
INCIDENTS_DETAILED = 50
FINDINGS_SHOWN = 20
LINES_SHOWN = 5
FILES_LISTED = 100


def write_report(path: Path, result: ScanResult, originals: Callable[[Iterable[int]], dict[int, str]]) -> None:
    """`originals` is asked once for the log text of every origin shown, and may leave out what it cannot find."""
    detailed = [(incident, shown_findings(incident)) for incident in result.incidents[:INCIDENTS_DETAILED]]
    wanted = {origin for _, findings in detailed for finding in findings for origin in finding.evidence[:LINES_SHOWN]}
    texts = originals(sorted(wanted))

    def evidence(finding: Finding) -> list[tuple[str, str | None]]:
        """Where each shown record is, and what it says."""
        lines = []
        for origin in finding.evidence[:LINES_SHOWN]:
            number, position = split_origin(origin)
            lines.append((overview.place(result.logs[number], position), texts.get(origin)))
        return lines

    values = {
        "overview": overview,
        "evidence": evidence,
        "result": result,
        "severities": Counter(incident.severity for incident in result.incidents),
        "listed": result.incidents[:INCIDENTS_LISTED],
        "detailed": detailed,
        "logs": sorted(result.logs, key=lambda log: -log.read)[:FILES_LISTED],
    }
    write_page(path, "report.html", "report.css", values)


def kept_evidence(originals: Mapping[int, Original], limit: int) -> Callable[[Finding], list[tuple[str, str | None]]]:
    """As `evidence` above, for a stored incident."""

    def evidence(finding: Finding) -> list[tuple[str, str | None]]:
        kept = [(split_origin(origin)[1], originals[origin]) for origin in finding.evidence if origin in originals]
        return [(overview.place(Tally(line.file, unit=line.unit), at), line.text) for at, line in kept[:limit]]

    return evidence


def shown_findings(incident: Incident) -> list[Finding]:
    """In order of time. Kinds take turns, strongest first, so that a thousand scans do not push out the one login."""
    turns: Counter[str] = Counter()

    def turn(finding: Finding) -> int:
        turns[finding.kind] += 1
        return turns[finding.kind]

    return sorted(sorted(incident.findings, key=turn)[:FINDINGS_SHOWN], key=lambda finding: finding.start)

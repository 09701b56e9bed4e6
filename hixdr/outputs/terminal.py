"""Show a result in a terminal.

Lines are wrapped here and handed to rich as finished segments. So rich never parses a log's text as markup, an address
is never cut to fit a column, and thousands of incidents print at once.
"""

import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from hixdr.adapters.tally import Tally
from hixdr.incidents.model import Finding, Incident
from hixdr.outputs import overview
from hixdr.outputs.result import ScanResult
from hixdr.outputs.text import visible
from hixdr.outputs.words import listed, moment, named, period, proposal, spoken

KINDS_SHOWN = 6
REASONS_SHOWN = 3
NAMES_SHOWN = 10

_WIDEST = 120  # Prose is hard to follow on longer lines.
_LABEL = 8
_INDENT = 10
_ID_WIDTH = 10
_OTHER_COLUMNS = 50  # Severity, id and a period within one day.

_PLAIN = Style()
_BOLD = Style(bold=True)
_DIM = Style(dim=True)
_SEVERITY = {
    "critical": Style(color="red", bold=True, reverse=True),
    "high": Style(color="red", bold=True),
    "medium": Style(color="yellow", bold=True),
    "low": Style(color="cyan"),
}


class _Page:
    """Lines bound for one stream. All text passes through `line`, which makes it safe."""

    def __init__(self, *, stderr: bool) -> None:
        self._console = Console(stderr=stderr)
        self._segments: list[Segment] = []
        self.width = min(self._console.width, _WIDEST)

    def line(self, *pieces: tuple[str, Style]) -> None:
        self._segments += [Segment(visible(text), style) for text, style in pieces]
        self._segments.append(Segment.line())

    def paragraphs(self, texts: Iterable[str], label: str = "", indent: int = 0, hang: int = 0) -> None:
        """Wrap each text beside the label, which is shown once."""
        margin = indent + (_LABEL if label else 0)
        wrapper = textwrap.TextWrapper(
            max(self.width - margin, 20), subsequent_indent=" " * hang, break_long_words=False, break_on_hyphens=False
        )
        for text in texts:
            for row in wrapper.wrap(visible(text)):
                self.line((" " * indent, _PLAIN), (label.ljust(margin - indent), _DIM), (row, _PLAIN))
                label = ""

    def print(self) -> None:
        # Left to write by itself, rich answers a closed pipe with status 1, which here means a failed check.
        with self._console.capture() as capture:
            self._console.print(Segments(self._segments), end="", crop=False)
        encoding = self._console.encoding
        self._console.file.write(capture.get().encode(encoding, "backslashreplace").decode(encoding))
        self._console.file.flush()


def print_table(result: ScanResult) -> None:
    page = _Page(stderr=False)
    _add_facts(page, result)
    page.line()
    page.line((f"{overview.headline(result)}.", _BOLD))
    if result.incidents:
        _add_incidents(page, result.incidents)
    if result.hidden or result.notes:
        page.line()
    _add_notes(page, result)
    page.print()


def print_context(result: ScanResult) -> None:
    page = _Page(stderr=True)
    _add_facts(page, result)
    _add_notes(page, result)
    page.print()


def print_facts(facts: Iterable[tuple[str, str]]) -> None:
    page = _Page(stderr=False)
    for label, text in facts:
        page.paragraphs([text], label)
    page.print()


def print_warnings(logs: list[Tally]) -> None:
    for problem in overview.problems(logs):
        print(f"warning: {visible(problem)}", file=sys.stderr)


def print_error(message: str) -> None:
    print(f"hixdr: {visible(message)}", file=sys.stderr)


def _add_facts(page: _Page, result: ScanResult) -> None:
    for label, text in overview.facts(result):
        page.paragraphs([text], label)


def _add_notes(page: _Page, result: ScanResult) -> None:
    if notice := overview.hidden_notice(result):
        page.paragraphs([notice])
    for note in result.notes:
        page.paragraphs([note], "Note")


def _add_incidents(page: _Page, incidents: list[Incident]) -> None:
    hosts = [visible(named(incident.host, incident.host_name)) for incident in incidents]
    host_width = min(max(len("HOST"), *map(len, hosts)), max(page.width - _OTHER_COLUMNS, 15))
    page.line()
    page.line((f"{'SEVERITY':{_INDENT}}{'ID':{_ID_WIDTH}}  {'HOST':{host_width}}  WHEN (UTC)", _DIM))
    for incident, host in zip(incidents, hosts, strict=True):
        severity = (incident.severity, _SEVERITY[incident.severity])
        identifier = f"{'':{_INDENT - len(incident.severity)}}{incident.id:{_ID_WIDTH}}  "
        when = period(incident.start, incident.end)
        gap = " " * (max(host_width - len(host), 0) + 2)
        if len(incident.severity + identifier + host + gap + when) <= page.width:
            page.line(severity, (identifier, _PLAIN), (host, _BOLD), (gap + when, _PLAIN))
        else:
            page.line(severity, (identifier, _PLAIN), (host, _BOLD))
            page.paragraphs([when], indent=_INDENT)
        _add_details(page, incident)
        page.line()
    page.paragraphs(["Actions are proposals: a scan changes nothing."])


def _add_details(page: _Page, incident: Incident) -> None:
    reasons = [f"{reason.shap:+.1f} {reason.text}" for reason in incident.attributions[:REASONS_SHOWN]]
    page.paragraphs([incident.summary], indent=_INDENT)
    page.paragraphs(_other_findings(incident), "Also", _INDENT, hang=6)
    if len(incident.hosts) > 1:
        page.paragraphs([listed(incident.hosts, NAMES_SHOWN)], "Hosts", _INDENT)
    page.paragraphs(reasons, "Why", _INDENT, hang=5)
    page.paragraphs([incident.counterfactual or ""], "Else", _INDENT)
    page.paragraphs([incident.resembles or ""], "Kind", _INDENT)
    page.paragraphs([listed(incident.techniques, NAMES_SHOWN)], "ATT&CK", _INDENT)
    page.paragraphs([f"would {proposal(incident.action)}"], "Action", _INDENT)


def _other_findings(incident: Incident) -> list[str]:
    """One line for each kind after the strongest finding, in the order in which they began."""
    by_kind = defaultdict(list)
    for finding in incident.findings[1:]:
        by_kind[finding.kind].append(finding)
    kinds = list(by_kind.values())
    shown = sorted(kinds[:KINDS_SHOWN], key=lambda findings: min(finding.start for finding in findings))
    lines = [_in_brief(findings, incident) for findings in shown]
    if rest := [spoken(findings[0].kind) for findings in kinds[KINDS_SHOWN:]]:
        lines.append(f"and {listed(rest, NAMES_SHOWN)}")
    return lines


def _in_brief(findings: list[Finding], incident: Incident) -> str:
    hosts = list(dict.fromkeys(finding.host for finding in findings))
    peers = list(dict.fromkeys(peer for finding in findings if (peer := finding.peer or finding.domain)))
    parts = [moment(min(finding.start for finding in findings), since=incident.start), spoken(findings[0].kind)]
    if len(findings) > 1:
        parts.append(f"x{len(findings):,}")
    if hosts != [incident.host]:
        parts.append(f"on {listed(hosts, 2)}")
    if peers:
        parts.append(f"({listed(peers, 2)})")
    return " ".join(parts)

"""Show a result in a terminal."""

import sys
from collections import defaultdict
from collections.abc import Iterable

from hixdr.adapters.tally import Tally
from hixdr.incidents.model import Finding, Incident
from hixdr.outputs import overview
from hixdr.outputs.result import ScanResult
from hixdr.outputs.sheet import BOLD, DIM, PLAIN, SEVERITY, Sheet
from hixdr.outputs.text import visible
from hixdr.outputs.words import listed, moment, named, period, proposal, spoken

KINDS_SHOWN = 6
REASONS_SHOWN = 3
NAMES_SHOWN = 10

_INDENT = 10
_ID_WIDTH = 10
_OTHER_COLUMNS = 50  # Severity, id and a period within one day.


def print_table(result: ScanResult) -> None:
    page = Sheet()
    _add_facts(page, result)
    page.line()
    page.line((f"{overview.headline(result)}.", BOLD))
    if result.incidents:
        _add_incidents(page, result.incidents)
    if result.hidden or result.notes:
        page.line()
    _add_notes(page, result)
    page.print()


def print_context(result: ScanResult) -> None:
    page = Sheet(stderr=True)
    _add_facts(page, result)
    _add_notes(page, result)
    page.print()


def print_facts(facts: Iterable[tuple[str, str]]) -> None:
    page = Sheet()
    for label, text in facts:
        page.paragraphs([text], label)
    page.print()


def print_warnings(logs: list[Tally]) -> None:
    for problem in overview.problems(logs):
        print_warning(problem)


def print_warning(message: str) -> None:
    print(f"warning: {visible(message)}", file=sys.stderr)


def print_error(message: str) -> None:
    print(f"hixdr: {visible(message)}", file=sys.stderr)


def _add_facts(page: Sheet, result: ScanResult) -> None:
    for label, text in overview.facts(result):
        page.paragraphs([text], label)


def _add_notes(page: Sheet, result: ScanResult) -> None:
    if notice := overview.hidden_notice(result):
        page.paragraphs([notice])
    for note in result.notes:
        page.paragraphs([note], "Note")


def _add_incidents(page: Sheet, incidents: list[Incident]) -> None:
    hosts = [visible(named(incident.host, incident.host_name)) for incident in incidents]
    host_width = min(max(len("HOST"), *map(len, hosts)), max(page.width - _OTHER_COLUMNS, 15))
    page.line()
    page.line((f"{'SEVERITY':{_INDENT}}{'ID':{_ID_WIDTH}}  {'HOST':{host_width}}  WHEN (UTC)", DIM))
    for incident, host in zip(incidents, hosts, strict=True):
        severity = (incident.severity, SEVERITY[incident.severity])
        identifier = f"{'':{_INDENT - len(incident.severity)}}{incident.id:{_ID_WIDTH}}  "
        when = period(incident.start, incident.end)
        gap = " " * (max(host_width - len(host), 0) + 2)
        if len(incident.severity + identifier + host + gap + when) <= page.width:
            page.line(severity, (identifier, PLAIN), (host, BOLD), (gap + when, PLAIN))
        else:
            page.line(severity, (identifier, PLAIN), (host, BOLD))
            page.paragraphs([when], indent=_INDENT)
        add_details(page, incident)
        page.line()
    page.paragraphs(["Actions are proposals: a scan changes nothing."])


def add_details(page: Sheet, incident: Incident, indent: int = _INDENT) -> None:
    reasons = [f"{reason.shap:+.1f} {reason.text}" for reason in incident.attributions[:REASONS_SHOWN]]
    page.paragraphs([incident.summary], indent=indent)
    page.paragraphs(_other_findings(incident), "Also", indent, hang=6)
    if len(incident.hosts) > 1:
        page.paragraphs([listed(incident.hosts, NAMES_SHOWN)], "Hosts", indent)
    page.paragraphs(reasons, "Why", indent, hang=5)
    page.paragraphs([incident.counterfactual or ""], "Else", indent)
    page.paragraphs([incident.resembles or ""], "Kind", indent)
    page.paragraphs([listed(incident.techniques, NAMES_SHOWN)], "ATT&CK", indent)
    page.paragraphs([f"would {proposal(incident.action)}"], "Action", indent)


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

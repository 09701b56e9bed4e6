"""What a scan read, and what it could not.

A result in, plain sentences out, for the terminal and the report to lay out. The text is not yet made `visible`.
"""

from collections import Counter, defaultdict

from hixdr.adapters.tally import Tally
from hixdr.outputs.result import ScanResult
from hixdr.outputs.words import counted, duration, listed, period

FAULTS_SHOWN = 5
WARNINGS_SHOWN = 10
SKIP_REASONS_SHOWN = 10
SKIPPED_NAMES_SHOWN = 5
NETWORKS_SHOWN = 8


def totals(logs: list[Tally]) -> dict[str, int]:
    return {name: sum(getattr(log, name) for log in logs) for name in ("read", "used", "ignored", "malformed")}


def sources(logs: list[Tally]) -> list[tuple[str, int]]:
    """Used records by the tool that wrote them, most first."""
    records: Counter[str] = Counter()
    for log in logs:
        for dataset, count in log.datasets.items():
            records[dataset.partition(".")[0].capitalize()] += count
    return records.most_common()


def facts(result: ScanResult) -> list[tuple[str, str]]:
    """Labelled lines on the input and on what was assumed about it."""
    total = totals(result.logs)
    skipped = sum(log.skipped is not None for log in result.logs)
    read = f"{counted(total['read'], 'record')} in {counted(len(result.logs) - skipped, 'file')}"
    by_source = ", ".join(f"{source} {count:,}" for source, count in sources(result.logs))
    unused = [
        (total["malformed"], counted(total["malformed"], "malformed record")),
        (total["ignored"], f"{counted(total['ignored'], 'record')} of kinds that hixdr ignores"),
        (skipped, counted(skipped, "skipped file")),
    ]
    span = f"{period(result.first, result.last)} UTC ({duration(result.first, result.last)})"
    lines = [
        ("Read", f"{read}: {by_source}" if by_source else read),
        ("Unused", ", ".join(text for count, text in unused if count)),
        ("Span", f"{span}, {counted(result.hosts, 'host')}"),
        ("Home", _home_networks(result.home_nets)),
    ]
    return [(label, text) for label, text in lines if text]


def headline(result: ScanResult) -> str:
    scope = "" if result.min_severity == "low" else f" of {result.min_severity} severity or above"
    if not result.incidents:
        return f"No incidents{scope}: nothing to read"
    return f"{counted(len(result.incidents), 'incident')}{scope}"


def hidden_notice(result: ScanResult) -> str | None:
    if not result.hidden:
        return None
    verb, pronoun = ("is", "it") if result.hidden == 1 else ("are", "them")
    return f"{counted(result.hidden, 'lower incident')} {verb} hidden. See {pronoun} with --min-severity low."


def problems(logs: list[Tally]) -> list[str]:
    """Malformed records, damaged files and skipped files, each capped so that a bad folder cannot flood the screen."""
    return _faults(logs) + _damaged_files(logs) + _skipped_files(logs)


def place(log: Tally, position: int) -> str:
    return f"{log.path}:{position}" if log.unit == "line" else f"{log.path}, {log.unit} {position}"


def _home_networks(home_nets: list[tuple[str, str]]) -> str:
    by_reason = defaultdict(list)
    for network, reason in home_nets:
        by_reason[reason].append(network)
    return "; ".join(f"{listed(networks, NETWORKS_SHOWN)} ({reason})" for reason, networks in by_reason.items())


def _faults(logs: list[Tally]) -> list[str]:
    # Every file's first fault comes before any file's second, so one bad file does not hide the others.
    by_turn = sorted((turn, number, fault) for number, log in enumerate(logs) for turn, fault in enumerate(log.faults))
    chosen = sorted((number, fault) for _, number, fault in by_turn[:FAULTS_SHOWN])
    lines = [f"{place(logs[number], position)}: {cause}" for number, (position, cause) in chosen]
    return _with_rest(lines, totals(logs)["malformed"], "more malformed record")


def _damaged_files(logs: list[Tally]) -> list[str]:
    lines = [f"{log.path}: {warning}" for log in logs for warning in log.warnings]
    return _with_rest(lines[:WARNINGS_SHOWN], len(lines), "more file warning")


def _skipped_files(logs: list[Tally]) -> list[str]:
    by_reason = defaultdict(list)
    for log in logs:
        if log.skipped is not None:
            by_reason[log.skipped].append(log.path)
    lines = [f"skipped {listed(paths, SKIPPED_NAMES_SHOWN)}: {reason}" for reason, paths in by_reason.items()]
    return _with_rest(lines[:SKIP_REASONS_SHOWN], len(lines), "more group", " of skipped files")


def _with_rest(lines: list[str], total: int, noun: str, suffix: str = "") -> list[str]:
    if total <= len(lines):
        return lines
    return [*lines, f"{counted(total - len(lines), noun)}{suffix}; --stats FILE.json has each file's account"]

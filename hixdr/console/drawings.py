"""Geometry for the two charts that only the console has: who talked to whom, and a host against its baseline."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from hixdr.detect.severity import SEVERITIES
from hixdr.incidents.model import Finding, Incident
from hixdr.outputs.charts import Axis, time_axis
from hixdr.outputs.words import listed, spoken
from hixdr.store.hosts import Total, Window

BOX_WIDTH, BOX_HEIGHT = 164, 46
_COLUMN, _ROW = 296, 66
_MOST_EDGES, _MOST_COLUMNS = 10, 4
_QUARTER = timedelta(minutes=15)


@dataclass
class Node:
    name: str
    protected: bool
    label: str = ""
    # What it did with no one other end.
    alone: list[str] = field(default_factory=list)
    x: float = 0
    y: float = 0


@dataclass(frozen=True)
class Edge:
    path: str
    label: str
    severity: str
    x: float
    y: float


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    edges: list[Edge]
    width: float
    height: float
    left_out: int


def graph(incident: Incident) -> Graph:
    """From left to right as the attack moved: each arrow leaves the side that opened the connection."""
    links: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in incident.findings:
        if other := _other_end(finding):
            links[(finding.host, other) if finding.grounds.outbound else (other, finding.host)].append(finding)
    shown = sorted(list(links)[:_MOST_EDGES], key=lambda ends: min(finding.start for finding in links[ends]))
    column = {} if any(incident.host in ends for ends in shown) else {incident.host: 0}
    for source, target in shown:
        column.setdefault(source, max(column.get(target, 0) - 1, 0))
        column.setdefault(target, min(column[source] + 1, _MOST_COLUMNS - 1))

    nodes = {name: Node(name, name == incident.host or name in incident.hosts) for name in column}
    for finding in incident.findings:
        if own := nodes.get(finding.host):
            own.label = own.label or finding.host_name or ""
            if not _other_end(finding) and spoken(finding.kind) not in own.alone:
                own.alone.append(spoken(finding.kind))
        if finding.domain and finding.peer and finding.domain == _other_end(finding) and finding.domain in nodes:
            nodes[finding.domain].label = finding.peer
    stacks = [[nodes[name] for name in column if column[name] == at] for at in sorted(set(column.values()))]
    height = max(map(len, stacks)) * _ROW
    for at, stack in enumerate(stacks):
        for place, node in enumerate(stack):
            node.x, node.y = at * _COLUMN + 1, height * (place + 0.5) / len(stack)
    edges = [_edge(nodes[source], nodes[target], links[source, target]) for source, target in shown]
    # An arrow within a column bends out to the right.
    bends = any(nodes[source].x == nodes[target].x for source, target in shown)
    width = len(stacks) * _COLUMN if bends else (len(stacks) - 1) * _COLUMN + BOX_WIDTH + 2
    return Graph(list(nodes.values()), edges, width, height + 12, len(links) - len(shown))


def _other_end(finding: Finding) -> str | None:
    by_name = finding.grounds.outbound and (finding.grounds.via_hub or not finding.grounds.peer_inside)
    other = (by_name and finding.domain) or finding.peer or finding.domain
    return None if other == finding.host else other


def _edge(source: Node, target: Node, findings: Sequence[Finding]) -> Edge:
    start, end = source.x + BOX_WIDTH * (source.x <= target.x), target.x + BOX_WIDTH * (source.x >= target.x)
    # An answer runs below the call, so that neither hides the other.
    dip = 14 * (source.x > target.x)
    middle = (start + end) / 2 + 60 * (source.x == target.x)
    leaves, arrives = round(source.y + dip), round(target.y + dip)
    path = f"M{start} {leaves}C{middle} {leaves} {middle} {arrives} {end} {arrives}"
    kinds = list(dict.fromkeys(spoken(finding.kind) for finding in findings))
    severity = max((finding.severity for finding in findings), key=SEVERITIES.__getitem__)
    below = dip or arrives > leaves
    return Edge(path, listed(kinds, 4), severity, middle, arrives + (14 if below else -7))


@dataclass(frozen=True)
class Band:
    """One aggregate over time, as paths in a box of 100 by 100. Heights are logarithms, as they are to the monitor."""

    name: str
    band: str
    line: str
    # Those above the band: where, when, and how much.
    above: list[tuple[float, float, Window, Total]]
    # From the top, in percent.
    marks: list[tuple[float, str]]
    last: Total


def bands(windows: Sequence[Window]) -> tuple[Axis, list[Band]]:
    clock = time_axis(windows[0].start, windows[-1].start + _QUARTER)
    names = dict.fromkeys(name for window in windows for name in window.totals)
    return clock, [_band(name, [window for window in windows if name in window.totals], clock) for name in names]


def _band(name: str, windows: Sequence[Window], clock: Axis) -> Band:
    totals = [window.totals[name] for window in windows]
    values = [edge for total in totals for edge in (total.value, *(total.band or ()))]
    low, high = math.floor(math.log10(1 + max(min(values), 0))), math.ceil(math.log10(1 + max(*values, 1)))
    scale = Axis(low, max(high, low + 1), [])

    def y(value: float) -> float:
        return round(100 - scale.at(math.log10(1 + max(value, 0))), 2)

    band, line, above, reached = [], [], [], None
    for window, total in zip(windows, totals, strict=True):
        left, right = clock.at(window.start.timestamp()), clock.at((window.start + _QUARTER).timestamp())
        line.append(f"V{y(total.value)}H{right}" if reached == left else f"M{left} {y(total.value)}H{right}")
        reached = right
        if total.band:
            band.append(f"M{left} {y(total.band[0])}H{right}V{y(total.band[1])}H{left}Z")
            if total.value > total.band[1]:
                above.append((round((left + right) / 2, 2), y(total.value), window, total))
    powers = range(low, int(scale.high) + 1, math.ceil((scale.high - low) / 4))
    marks = [(y(10**power if power else 0), _power(power)) for power in powers]
    return Band(name, "".join(band), "".join(line), above, marks, totals[-1])


def _power(power: int) -> str:
    return f"{10 ** (power % 3)}{' kMGTPE'[power // 3]}".strip() if 0 < power < 21 else f"1e{power}" if power else "0"

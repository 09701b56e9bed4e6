"""Geometry for the report's charts.

Times and attributions in, positions out, in percent of a chart's width. The page keeps labels as text beside the
shapes, so one drawing fits a phone, a desktop and paper.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate, pairwise

from hixdr.incidents.model import Attribution, Incident

_MOST_TICKS = 6
_THINNEST = 0.7  # An instant must still be seen.
_MINUTE, _HOUR, _DAY = 60, 3_600, 86_400
_TIME_STEPS = (
    *(1, 2, 5, 15, 30),
    *(count * _MINUTE for count in (1, 2, 5, 10, 15, 30)),
    *(count * _HOUR for count in (1, 2, 3, 6, 12)),
)


@dataclass(frozen=True)
class Bar:
    x: float
    width: float


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    marks: list[tuple[float, str]]

    def at(self, value: float) -> float:
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 2)

    def bar(self, one: float, other: float) -> Bar:
        left, right = sorted((self.at(one), self.at(other)))
        width = round(max(right - left, _THINNEST), 2)
        return Bar(min(left, 100 - width), width)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        return [(self.at(value), label) for value, label in self.marks]


@dataclass(frozen=True)
class Step:
    """One attribution, drawn from where the one before it ended."""

    reason: Attribution
    bar: Bar


def time_axis(start: datetime, end: datetime) -> Axis:
    """In seconds since the epoch, with ticks at round times in UTC."""
    low = start.timestamp()
    high = max(end.timestamp(), low + 1)
    least = (high - low) / _MOST_TICKS
    step = next((step for step in _TIME_STEPS if step >= least), math.ceil(least / _DAY) * _DAY)

    def label(value: float) -> str:
        time = datetime.fromtimestamp(value, UTC)
        if step >= 60 * _DAY:
            return f"{time:%Y-%m}"
        if step < _MINUTE:
            return f"{time:%H:%M:%S}"
        return f"{time:%H:%M}" if value % _DAY else f"{time:%b} {time.day}"

    return Axis(low, high, [(value, label(value)) for value in _multiples(step, low, high)])


def waterfall(base: float, reasons: Sequence[Attribution], limit: int) -> tuple[Axis, list[Step]]:
    """The way from the base log-odds to the final ones. Reasons past the limit are one step, so the sum holds."""
    shown, rest = list(reasons[:limit]), reasons[limit:]
    if rest:
        text = f"{len(rest):,} more, together" if len(rest) > 1 else rest[0].text
        shown.append(Attribution("", math.nan, sum(reason.shap for reason in rest), text))
    levels = list(accumulate((reason.shap for reason in shown), initial=base))
    low, high = min(0, *levels), max(0, *levels)
    margin = max((high - low) * 0.04, 0.1)
    low, high = low - margin, high + margin
    axis = _number_axis(low, high)
    return axis, [Step(reason, axis.bar(*ends)) for reason, ends in zip(shown, pairwise(levels), strict=True)]


def importance(incidents: Sequence[Incident], limit: int) -> tuple[Axis, list[tuple[Attribution, float]]]:
    """The features with the largest mean absolute attribution, each by its largest one."""
    weights: dict[str, float] = defaultdict(float)
    every = (reason for incident in incidents for reason in incident.attributions)
    reasons = sorted((r for r in every if not r.feature.startswith("finding:")), key=lambda r: abs(r.shap))
    for reason in reasons:
        weights[reason.feature] += abs(reason.shap) / len(incidents)
    examples = {reason.feature: reason for reason in reasons}
    largest = [(examples[name], weights[name]) for name in sorted(weights, key=lambda name: -weights[name])[:limit]]
    return _number_axis(0, max([0.1, *weights.values()])), largest


def _number_axis(low: float, high: float) -> Axis:
    least = (high - low) / _MOST_TICKS
    step = next(step for digit in (1, 2, 5, 10) if (step := digit * 10 ** math.floor(math.log10(least))) >= least)
    return Axis(low, high, [(value, f"{value:g}") for value in _multiples(step, low, high)])


def _multiples(step: float, low: float, high: float) -> list[float]:
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]

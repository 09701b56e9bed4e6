"""What makes two behaviours alike: for grouping them, and for describing a kind of attack from a few examples."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hixdr.detect.tokens import COLUMN, MOST, RISING, TYPES, WIDTH, Codes, hunches, values_of
from hixdr.features.catalogue import CIRCUMSTANCES, features_of
from hixdr.features.memory import Array

LEAST_EXAMPLES = 3

# The other circumstances describe the host, the site or the hour, and not what is being done.
_TELLING = (
    *("outbound", "peer_outside", "tcp", "port_oddness", "web_port", "admin_port", "mail_port", "timer_service"),
    "named",
)
_AGES = ("pair_age_hours", "host_unseen_hours", "site_unseen_hours", "failed_before", "found_domains")
# These only say how long it has gone on.
_GROWING = ("calls", "daily_calls", "span_seconds")
_SHAPE = [name for name in COLUMN if name in _TELLING or name not in (*CIRCUMSTANCES, *_AGES)]

# In a distance, a flag or a whole share counts 1, and so does a factor of twenty in an amount.
_SCALE = np.zeros(WIDTH)
for _name in set(_SHAPE) - set(_GROWING):
    _SCALE[COLUMN[_name]] = max(np.log1p(MOST[_name]) / np.log(20), 1) / 255
_RADIUS = 0.95

# How far beyond its examples a kind reaches in full, and where it ends: as a factor of an amount, or added to a share.
_FULL, _END = (1.5, 0.15), (2.5, 0.3)
_LOG_ODDS = 1.0


def clusters(tokens: Codes) -> Array:
    """For each token, the first one that it is near. Those that come first lead, so more tokens change no cluster."""
    leader, points = np.full(len(tokens), -1), tokens * _SCALE
    for first in range(len(tokens)):
        if leader[first] < 0:
            free = np.flatnonzero((leader < 0) & (tokens[:, 0] == tokens[first, 0]))
            leader[free[np.linalg.norm(points[free] - points[first], axis=1) <= _RADIUS]] = first
    return leader


def rule_from(name: str, tokens: Sequence[Codes]) -> dict[str, Any]:
    """A soft rule, as its file has it, that holds for what these tokens of one type have in common."""
    subject, span = TYPES[tokens[0][0] - 1]
    examples = [values_of(token) for token in tokens]
    shared = [feature for feature in _SHAPE if all(feature in example for example in examples)]
    own_hunches = [hunch for hunch in hunches() if (hunch.subject, hunch.span) == (subject, span)]
    floors = {feature for hunch in own_hunches for feature in hunch.needs}
    needs, limits = {}, {}
    for feature in shared:
        low, high = (extreme(example[feature] for example in examples) for extreme in (min, max))
        # More of what speaks for an attack never makes it less of one.
        is_open = feature in (*RISING, *_GROWING, *floors) and feature not in _TELLING
        if ramp := _ramp(feature, low, -1):
            needs[feature] = ramp
        if not is_open and (ramp := _ramp(feature, high, 1)):
            limits[feature] = ramp
    hunch = next((h for h in own_hunches if all(_reaches(e, h.needs) for e in examples)), own_hunches[0])
    kind = name.replace(" ", "_")
    return {
        "id": f"taught_{kind}_{subject}_{span}",
        "kind": kind,
        "subject": subject,
        "over": span,
        "summary": f'{hunch.summary} It is like {len(tokens)} examples of "{name}".',
        "when": {"relayed": False} | {name: False for name in ("to_proxy",) if name in features_of(subject)},
        "needs": {feature: list(ramp) for feature, ramp in hunch.needs.items()} | needs,
        "limits": limits,
        "log_odds": _LOG_ODDS,
    }


def _ramp(feature: str, edge: float, way: int) -> list[float] | None:
    """From where the kind ends to where it holds in full, below (-1) or above (1) its examples. None for no end."""
    is_share = MOST[feature] == 1
    end, full = (edge + way * added if is_share else (edge + 1) * factor**way - 1 for factor, added in (_END, _FULL))
    return [round(max(end, 0), 3), round(full, 3)] if 0.01 < full < MOST[feature] else None


def _reaches(example: Mapping[str, float], floors: Mapping[str, tuple[float, float]]) -> bool:
    return all(example.get(feature, 0) >= 0.9 * floor for feature, (floor, _) in floors.items())

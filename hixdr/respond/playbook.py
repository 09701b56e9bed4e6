"""A threshold for each action, found by a search in the environment in which the networks are trained."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hixdr.models.bundle import load_file
from hixdr.models.network import Floats
from hixdr.respond.observation import LOG_ODDS, OPEN
from hixdr.respond.targets import ACTIONS

PLAYBOOK = "playbook.json"
# It takes the first of these that is open and whose threshold the log-odds has reached.
LADDER = (
    *("block_peer", "block_domain", "disable_account", "isolate_host", "rate_limit_peer"),
    *("collect_evidence", "notify", "watch_peer", "ban_peer"),
)
# An action without one is never taken.
Thresholds = Mapping[str, float]

_STEPS = np.array([len(LADDER) - LADDER.index(name) if name in LADDER else 0 for name in ACTIONS], np.float32)


def load_playbook(folder: Path) -> Thresholds:
    return dict(json.loads(load_file(folder, PLAYBOOK)))


def merits_by(thresholds: Thresholds, seen: Floats) -> Floats:
    """As a network's: the highest wins. What is not due yet stands below `observe`."""
    due = seen[:, [LOG_ODDS]] >= np.array([thresholds.get(name, np.inf) for name in ACTIONS], np.float32)
    merits = np.where(due | (_STEPS == 0), _STEPS, _STEPS - len(ACTIONS))
    return np.where(seen[:, OPEN] > 0, merits, -np.inf).astype(np.float32)


def ratings_by(thresholds: Thresholds) -> list[str]:
    otherwise = {"observe": "when nothing is due"}
    return [
        f"due from log-odds {thresholds[name]:g}" if name in thresholds else otherwise.get(name, "never due")
        for name in ACTIONS
    ]

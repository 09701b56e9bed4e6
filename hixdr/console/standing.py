"""How things stand: what waits for a person, and how the service and its models are doing."""

import time
from dataclasses import dataclass
from typing import Any, Literal

from hixdr.console import queue
from hixdr.service.health import Health, is_running, read_health
from hixdr.store import chain, drift, verdicts, versions
from hixdr.store.database import Store
from hixdr.store.verdicts import Tally
from hixdr.store.versions import Version

Service = Literal["running", "stuck", "stopped", "scan"]
_DRIFTS_SHOWN = 5
_SPANS = {"7 days": 7, "30 days": 30, "All": None}


@dataclass(frozen=True)
class Waiting:
    incidents: int
    actions: int
    service: Service


@dataclass(frozen=True)
class Standing:
    service: Service
    health: Health | None
    lag: float | None
    mode: str
    verdicts: dict[str, Tally]
    drifts: list[drift.Drift]
    # Whole sentences: what has drifted of late, or what the watch for it lacks.
    drift_notes: list[str]
    versions: list[Version]
    chain_head: dict[str, Any] | None


def waiting(store: Store) -> Waiting:
    (actions,) = store.db.execute("SELECT count(*) FROM actions WHERE status = 'pending'").fetchone()
    return Waiting(queue.unread(store), actions, _service(store, read_health(store)))


def standing(store: Store) -> Standing:
    health = read_health(store)
    return Standing(
        service=_service(store, health),
        health=health,
        lag=health.lag if health and health.command == "run" else None,
        mode=mode(store),
        verdicts={span: verdicts.tally(store, days) for span, days in _SPANS.items()},
        drifts=drift.listed(store, _DRIFTS_SHOWN),
        drift_notes=drift.notes(store),
        versions=versions.listed(store),
        chain_head=store.fact(chain.HEAD),
    )


def mode(store: Store) -> str:
    return str(store.fact("settings_in_force", {}).get("response", {}).get("mode", "shadow"))


def _service(store: Store, health: Health | None) -> Service:
    if health and health.command == "scan":
        return "scan"
    if not is_running(store):
        return "stopped"
    return "stuck" if health and health.stuck(time.time()) else "running"

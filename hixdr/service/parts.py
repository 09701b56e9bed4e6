"""The parts that work beside the engine, and what `run` and `scan --state` both put on record."""

import json
from pathlib import Path

from hixdr.config import Settings
from hixdr.evidence import duties as evidence
from hixdr.models.bundle import SHIPPED, checksums
from hixdr.outputs.live import jobs as outputs
from hixdr.respond import duties as respond
from hixdr.service import learning
from hixdr.service.retention import Retention
from hixdr.store.chain import record
from hixdr.store.database import Store, operator
from hixdr.store.duties import Job, Watcher


def jobs(settings: Settings) -> list[Job]:
    made = (job for part in (respond, outputs, evidence, learning) for job in part.jobs(settings))
    return [*made, Retention(settings.service.retention)]


def watchers(settings: Settings) -> list[Watcher]:
    return [watcher for part in (respond, evidence, learning) for watcher in part.watchers(settings)]


def put_on_record(store: Store, given: Settings, learned: Settings, config: Path | None) -> None:
    """Any change to the user's settings or to the models goes into the history."""
    models = checksums(learned.models or SHIPPED)
    spelled = json.loads(json.dumps(given.model_dump(exclude_defaults=True, warnings=False), default=str))
    with store.transaction():
        store.set_fact("config", config and str(config.resolve()))
        store.set_fact("files", [str(path.absolute()) for path in given.sources.files])
        for name, value in {"settings": spelled, "models": models}.items():
            if store.fact(f"{name}_in_force") != value:
                store.set_fact(f"{name}_in_force", value)
                record(store, operator(), name, name, value)

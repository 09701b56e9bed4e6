"""Whether hixdr itself is whole: its models, its state, the service, and what it has installed."""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel

from hixdr.config import Settings
from hixdr.config.values import Secret
from hixdr.inputs.reading import Reading
from hixdr.install.machine import Machine
from hixdr.install.plan import installation
from hixdr.install.record import read_record
from hixdr.install.results import Results, failed, ok, warning
from hixdr.install.tool import Tool
from hixdr.models.bundle import SHIPPED, checksums, load_file
from hixdr.outputs.words import counted, duration
from hixdr.service.context import enrichment, make_context
from hixdr.service.health import Health, is_running, read_health
from hixdr.service.scan import scan
from hixdr.store.database import DATABASE, Store

_LEAST_FREE, _LITTLE_FREE = 100 << 20, 1 << 30
_CLOCK_SLACK = 60  # seconds
_MOST_LATE = 0.05


def check_program(account: str) -> Results:
    for path in (os.__file__, __file__):
        if not os.access(path, os.R_OK):
            yield failed(
                f"{account} cannot read {path}, and so cannot run hixdr. Install hixdr outside any home folder, with "
                "the system's Python."
            )
            return
    yield ok(f"Files are tried as {account}.")


def check_models(settings: Settings) -> Results:
    """They are checked against their checksums, and then have to judge a made-up alert."""
    bundle = settings.models or SHIPPED
    names = checksums(bundle)
    for name in names:
        load_file(bundle, name)
    rules = make_context(settings, settings.home_nets).detector.rules
    enrichment(settings.rules)
    with tempfile.NamedTemporaryFile("w", prefix="hixdr-") as log:
        print(json.dumps(_grave_alert()), file=log, flush=True)
        with Reading([log.name]) as reading:
            found = scan(reading, Settings.model_construct(models=settings.models), None, ()).severities
    if found:
        yield ok(f"{len(names)} models and {len(rules)} rules load, and turn a made-up alert into an incident.")
    else:
        yield failed(f"The models in {bundle} find nothing in a grave alert. Use the shipped ones.")


def _grave_alert() -> dict[str, object]:
    return {
        "timestamp": datetime.now(UTC).isoformat(),
        "rule": {"id": "100000", "level": 15, "description": "A rootkit was found"},
        "agent": {"id": "001", "name": "hixdr-test", "ip": "10.0.0.10"},
    }


def check_secrets(settings: BaseModel) -> Results:
    for secret in _secrets(settings):
        secret.reveal()
        if secret.file and secret.file.stat().st_mode & 0o004:
            yield warning(f"Anybody can read the secret in {secret.file}. Run: chmod o= {secret.file}")


def _secrets(value: object) -> Iterator[Secret]:
    if isinstance(value, Secret):
        yield value
    elif isinstance(value, BaseModel):
        yield from _secrets(tuple(vars(value).values()))
    elif isinstance(value, tuple):
        for each in value:
            yield from _secrets(each)


def check_state(state: Path) -> Results:
    folder = next(each for each in (state, *state.absolute().parents) if each.exists())
    if not folder.is_dir():
        yield failed(f"{folder} is a file. Give a folder with --state.")
        return
    own = [each for each in state.glob("*") if each.is_file()] if os.access(state, os.R_OK | os.X_OK) else []
    if closed := [each for each in (folder, *own) if not os.access(each, os.W_OK) and not each.name.endswith(".pem")]:
        mend = "chown -R ACCOUNT" if folder == state else "install -d -m 700 -o ACCOUNT"
        yield failed(f"{closed[0]} cannot be written. With the name of hixdr's account, run: {mend} {state}")
        return
    free = shutil.disk_usage(folder).free
    if free < _LITTLE_FREE:
        verdict = failed if free < _LEAST_FREE else warning
        yield verdict(f"{folder} has {free >> 20} MB free. Make room, or shorten service.retention.")
    if folder == state and state.stat().st_mode & 0o007 and (state / DATABASE).exists():
        yield warning(f"Anybody can enter {state}, which holds log lines and keys. Run: chmod 700 {state}")
    yield ok(f"{state} can be {'written' if folder == state else 'made'}, with {free / (1 << 30):.1f} GB free.")


def check_service(state: Path) -> Results:
    if not (state / DATABASE).exists():
        yield warning(f"It has never run on {state}. Start it with `hixdr run --state {state}`.")
        return
    with Store(state) as store:
        health, running = read_health(store), is_running(store)
    if health and (back := health.updated_at - time.time()) > _CLOCK_SLACK:
        yield failed(
            f"This machine's clock has gone back {_span(back)} since hixdr last wrote. Keep it with NTP: blocks end "
            "by this clock."
        )
    if not running:
        yield warning(f"It is not running. Start it with `hixdr run --state {state}`.")
    elif not health:
        yield warning("It is starting. Ask again in a moment.")
    else:
        yield from _health(health)


def _health(health: Health) -> Results:
    now = time.time()
    if health.stuck(now):
        yield failed(f"It has given no sign for {_span(now - health.updated_at)}. Look at its log, and restart it.")
        return
    yield ok(
        f"It has run for {_span(now - health.started_at)}, and used {counted(health.records.get('used', 0), 'record')}."
    )
    yield from map(failed, health.problems)
    if health.behind:
        yield warning("It is behind its logs. If that lasts, give it more cores or fewer logs.")
    if (late := health.records.get("late", 0)) > _MOST_LATE * health.records.get("used", 0):
        yield warning(f"{late:,} records came after their window had closed. Check the clocks, or raise service.grace.")
    yield from map(ok, health.notes)


def _span(seconds: float) -> str:
    return duration(*(datetime.fromtimestamp(moment, UTC) for moment in (0, max(seconds, 0))))


def check_plugin(kind: type[Tool], machine: Machine, settings: Settings | None) -> Results:
    if not (record := read_record(machine, kind.name)):
        return
    tool = kind(machine, Path(record.choices.settings or "/"), record.choices)
    name = kind.name.lower()
    try:
        plan = installation(tool, record)
    except PermissionError:
        yield warning(f"{kind.name}: only root can check its files.")
        return
    if stale := [folder.path for folder in plan.folders] + [edit.path for edit in plan.edits]:
        yield warning(f"{kind.name}: {stale[0]} is missing or from another version. Run: hixdr install {name}")
    else:
        yield ok(f"{kind.name} has this version's files.")
    if settings and "outputs" in tool.hixdr_settings() and not getattr(settings.outputs, name):
        yield warning(f"{kind.name} waits for incidents, and gets none. Set outputs.{name}.")

"""Put hixdr's part into a tool or take it out: back up, change, have the tool check, and roll back if it fails."""

import fcntl
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from hixdr.errors import HixdrError
from hixdr.install.edits import Edit, made, remove_if_empty
from hixdr.install.machine import Machine
from hixdr.install.plan import Plan, installation, removal
from hixdr.install.record import RECORDS, Record, read_record, record_path
from hixdr.install.tool import Choices, Tool

_CHECK_SECONDS = 600
_SAID_LINES = 5


class _Refused(Exception):
    """The tool does not accept its settings."""


def install(kind: type[Tool], machine: Machine, given: Mapping[str, Any], dry_run: bool) -> Plan:
    """`given` are those of the `Choices` that the command line names."""
    with working_on(machine):
        old = read_record(machine, kind.name) or Record()
        tool = _find(kind, machine, old.choices, given)
        if "user" in given and not tool.account:
            raise HixdrError(f'--user: there is no account "{given["user"]}". Name the one that runs `hixdr run`.')
        tool.refuse_clashes()
        plan = installation(tool, old)
        if dry_run:
            return plan
        try:
            _carry_out(plan, plan.record.text())
        except _Refused as refusal:
            before = _refusal(tool)
            blame = " It refuses the old ones too, so mend those first." if before else ""
            raise HixdrError(
                f"{kind.name} refused the new settings, so all is as it was.{blame} It said: {before or refusal}"
            ) from None
    return plan


def uninstall(kind: type[Tool], machine: Machine, given: Mapping[str, Any], dry_run: bool) -> Plan:
    with working_on(machine):
        old = read_record(machine, kind.name) or Record()
        tool = _find(kind, machine, old.choices, given, may_be_gone=True)
        plan = removal(tool, old)
        if dry_run:
            return plan
        try:
            _carry_out(plan, None)
        except _Refused as refusal:
            if not _refusal(tool):
                raise HixdrError(
                    f"{kind.name} refused its settings without hixdr's part, so all is as it was. Remove what of yours "
                    f"depends on it, and try again. It said: {refusal}"
                ) from None
            plan.remarks.append(f"{kind.name} refuses its settings, with hixdr's part or without. It said: {refusal}")
            _carry_out(plan, None, checked=False)
        for folder in reversed(old.folders):
            remove_if_empty(machine.real(Path(folder)))
    return plan


@contextmanager
def working_on(machine: Machine) -> Iterator[None]:
    """One at a time, and with the system's refusals in plain words."""
    try:
        lock = os.open(machine.root, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        finally:
            os.close(lock)
    except OSError as error:
        advice = " Run this as root." if isinstance(error, PermissionError) else ""
        place = error.filename2 or error.filename or machine.root
        raise HixdrError(f"{place}: {error.strerror}. Nothing was changed.{advice}") from error


def new_backup(machine: Machine, tool: str) -> Path:
    """Settings may hold passwords, so the folder is its owner's alone."""
    records = machine.real(RECORDS)
    records.mkdir(0o755, parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=f"{tool.lower()}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}-", dir=records))


def _find(
    kind: type[Tool], machine: Machine, old: Choices, given: Mapping[str, Any], may_be_gone: bool = False
) -> Tool:
    choices = replace(old, **given)
    if old.settings and choices.settings != old.settings:
        raise HixdrError(f"hixdr is installed in {old.settings}. Run `hixdr uninstall {kind.name.lower()}` first.")
    places = [Path(choices.settings)] if choices.settings else kind.usual
    settings = machine.first_file(places)
    if not (settings or may_be_gone):
        tried = " or ".join(str(machine.real(place)) for place in places)
        raise HixdrError(f"There is no {tried}. Name {kind.name}'s {kind.usual[0].name} with --tool-config.")
    settings = settings or places[0]
    return kind(machine, settings, replace(choices, settings=str(settings)))


def _carry_out(plan: Plan, record: str | None, checked: bool = True) -> None:
    tool, machine = plan.tool, plan.tool.machine
    path = record_path(tool.name)
    noted = Edit(path, machine.read(path), record)
    edits = [*plan.edits, noted] if noted.before != noted.after else plan.edits
    if not (edits or plan.folders):
        return
    backup = new_backup(machine, tool.name)
    with made(machine, plan.folders, edits, backup):
        if said := _refusal(tool) if checked else None:
            raise _Refused(said)
    plan.checked = said is not None
    if any(edit.before is not None for edit in plan.edits):
        plan.backup = backup
    remove_if_empty(backup)


def _refusal(tool: Tool) -> str | None:
    """What the tool has against its settings: nothing if it takes them, and None if it is not here to ask."""
    with tempfile.TemporaryDirectory(prefix="hixdr-") as outer:
        # A tool may drop its privileges before it writes. Nobody else can learn the inner name.
        scratch = Path(tempfile.mkdtemp(dir=outer))
        scratch.chmod(0o777)
        Path(outer).chmod(0o711)
        commands = tool.checks(scratch)
        for command in commands:
            try:
                ended = subprocess.run(
                    command,
                    cwd=scratch,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    timeout=_CHECK_SECONDS,
                    errors="replace",
                    check=False,
                )
            except subprocess.TimeoutExpired:
                return f"nothing. {command[0]} had not ended after {_CHECK_SECONDS} s."
            if ended.returncode:
                said = " ".join(ended.stdout.strip().splitlines()[-_SAID_LINES:])
                return said or f"nothing. {command[0]} ended with status {ended.returncode}."
    return "" if commands else None

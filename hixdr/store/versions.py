"""Models that were trained on this site: the candidate in shadow, the one in force, and those before it.

Version 0 is the bundle that the settings name. Every other was trained from it, so no update builds on another.
"""

import json
import shutil
import sqlite3
import time
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

from hixdr.errors import HixdrError
from hixdr.models.bundle import SHIPPED, checksums, load_file
from hixdr.store.chain import HIXDR, record
from hixdr.store.database import Store
from hixdr.store.duties import LEARNED

# `earlier` ones were in force, and a rollback returns to them. `dropped` ones were superseded or rolled back.
Status = Literal["shadow", "failed", "current", "earlier", "dropped"]

_FOLDER, _BASE = "models", "base_models"
_KEPT_EARLIER, _KEPT_ROWS = 3, 50
# As shares of the known attacks, and of the known harmless behaviours.
_MOST_LOST, _MOST_ADDED = 0.01, 0.01


@dataclass(frozen=True)
class Trial:
    """A candidate against version 0. Each pair is how many would be reported: by version 0, then by the candidate."""

    known_attacks: int
    attacks_found: tuple[int, int]
    known_harmless: int
    harmless_reported: tuple[int, int]
    # Examples from the analysts' verdicts.
    called_true: int
    true_found: tuple[int, int]
    called_false: int
    false_reported: tuple[int, int]

    @property
    def faults(self) -> list[str]:
        """Why it must not be promoted."""
        pairs = (self.attacks_found, self.harmless_reported, self.true_found, self.false_reported)
        attacks, harmless, true, false = (after - before for before, after in pairs)
        checks = {
            f"finds {-attacks} fewer of the known attacks": -attacks > _MOST_LOST * self.known_attacks,
            f"reports {harmless} more harmless behaviours": harmless > _MOST_ADDED * self.known_harmless,
            f"misses {-true} more of the attacks that you confirmed": true < 0,
            "agrees with your verdicts no better than version 0": true >= 0 and true <= false,
        }
        return [fault for fault, holds in checks.items() if holds]


@dataclass(frozen=True)
class Shadow:
    """Behaviours worth reading since a candidate was made, by who would report them."""

    hours: float
    both: int
    only_current: int
    only_candidate: int


@dataclass(frozen=True)
class Version:
    number: int
    status: Status
    made_at: datetime
    who: str
    trial: Trial
    shadow: Shadow
    # It was trained from other models than the settings now name, and is not used.
    stale: bool


def note_base(store: Store, folder: Path | None) -> None:
    """Remember which bundle the engine's settings name, for the commands that have no settings."""
    if store.fact(_BASE) != (spelled := folder and str(folder.resolve())):
        store.set_fact(_BASE, spelled)


def folder_of(store: Store, number: int) -> Path:
    return store.folder / _FOLDER / str(number) if number else Path(store.fact(_BASE) or SHIPPED)


def listed(store: Store, where: str = "1") -> list[Version]:
    """Newest first."""
    rows = store.db.execute(f"SELECT * FROM versions WHERE {where} ORDER BY number DESC").fetchall()
    base = _base(store) if rows else ""
    return [_version(store, row, base) for row in rows]


def with_status(store: Store, status: Status) -> Version | None:
    """The newest that can be used."""
    return next((version for version in listed(store, f"status = '{status}'") if not version.stale), None)


def differences(store: Store, number: int, limit: int = 20) -> list[tuple[bool, str]]:
    """Where a candidate disagreed in shadow: whether it is the one that reports, and about what."""
    query = "SELECT by_candidate, about FROM shadow_reports WHERE version = ? AND by_current != by_candidate LIMIT ?"
    return [(bool(reports), about) for reports, about in store.db.execute(query, [number, limit])]


def add(store: Store, draft: Path, trial: Trial, who: str) -> Version:
    """`draft` is a bundle inside the state's folder. If it has passed, it takes the place of any other candidate."""
    with store.transaction():
        if not trial.faults:
            store.db.execute("UPDATE versions SET status = 'dropped' WHERE status = 'shadow'")
        number = store.db.execute(
            "INSERT INTO versions (status, base, made_at, who, trial) VALUES (?, ?, ?, ?, ?)",
            ["failed" if trial.faults else "shadow", _base(store), time.time(), who, json.dumps(asdict(trial))],
        ).lastrowid
        assert number
        details = {"version": number, "faults": trial.faults, "hybrid": checksums(draft)["hybrid"], **asdict(trial)}
        record(store, who, "trained", "versions", details)
        # A crash may have left one that the database never heard of.
        shutil.rmtree(folder := folder_of(store, number), ignore_errors=True)
        folder.parent.mkdir(exist_ok=True)
        draft.rename(folder)
    _tidy(store)
    return load(store, number)


def drop(store: Store, number: int, why: str) -> None:
    store.db.execute("UPDATE versions SET status = 'dropped' WHERE number = ?", [number])
    record(store, HIXDR, "dropped", "versions", {"version": number, "why": why})


def load(store: Store, number: int) -> Version:
    if not (found := listed(store, f"number = {number:d}")):
        raise HixdrError(f"There is no trained version {number} in {store.folder}. `hixdr models` lists them.")
    return found[0]


def promote(store: Store, number: int | None, who: str) -> Version:
    """With no number, the candidate."""
    with store.transaction():
        version = with_status(store, "shadow") if number is None else load(store, number)
        if not version:
            raise HixdrError("There is no candidate to promote. `hixdr models update` trains one.")
        if version.trial.faults:
            raise HixdrError(f"Version {version.number} cannot be promoted: it {' and '.join(version.trial.faults)}.")
        if version.stale or not folder_of(store, version.number).exists():
            raise HixdrError(f"Version {version.number} is out of date. `hixdr models update` trains a new one.")
        store.db.execute("UPDATE versions SET status = 'earlier' WHERE status = 'current'")
        _put_in_force(store, version.number, "promoted", who)
    _tidy(store)
    return load(store, version.number)


def roll_back(store: Store, who: str) -> int:
    """Return to the version that was in force before, and give its number."""
    with store.transaction():
        if not with_status(store, "current"):
            raise HixdrError("Version 0 is in force, so there is nothing to roll back.")
        store.db.execute("UPDATE versions SET status = 'dropped' WHERE status = 'current'")
        earlier = with_status(store, "earlier")
        _put_in_force(store, number := earlier.number if earlier else 0, "rolled back", who)
    return number


def _put_in_force(store: Store, number: int, how: str, who: str) -> None:
    # A damaged file is refused here, and not by the running service.
    for name in checksums(folder := folder_of(store, number)):
        load_file(folder, name)
    store.db.execute("UPDATE versions SET status = 'current' WHERE number = ?", [number])
    record(store, who, how, "versions", {"version": number})
    store.count_up(LEARNED)


def _base(store: Store) -> str:
    return sha256(json.dumps(checksums(folder_of(store, 0)), sort_keys=True).encode()).hexdigest()


def _tidy(store: Store) -> None:
    newest = "SELECT number FROM versions WHERE status = ? ORDER BY number DESC LIMIT ?"
    with store.transaction():
        store.db.execute(
            f"UPDATE versions SET status = 'dropped' WHERE status = 'earlier' AND number NOT IN ({newest})",
            ["earlier", _KEPT_EARLIER],
        )
        unused = "FROM versions WHERE status IN ('failed', 'dropped')"
        for (number,) in store.db.execute(f"SELECT number {unused}").fetchall():
            shutil.rmtree(folder_of(store, number), ignore_errors=True)
        store.db.execute(f"DELETE {unused} AND number <= (SELECT max(number) FROM versions) - ?", [_KEPT_ROWS])


def _version(store: Store, row: sqlite3.Row, base: str) -> Version:
    query = "SELECT by_current, by_candidate, count(*) FROM shadow_reports WHERE version = ? GROUP BY 1, 2"
    counts = {(current, candidate): count for current, candidate, count in store.db.execute(query, [row["number"]])}
    trial: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in json.loads(row["trial"]).items()
    }
    return Version(
        number=row["number"],
        status=row["status"],
        made_at=datetime.fromtimestamp(row["made_at"], UTC),
        who=row["who"],
        trial=Trial(**trial),
        shadow=Shadow(row["windows"] / 4, *(counts.get(pair, 0) for pair in ((1, 1), (1, 0), (0, 1)))),
        stale=row["base"] != base,
    )

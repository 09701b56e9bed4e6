"""Make the world match the ledger: impose what is intended, lift what has ended, and put back what a tool has lost.

It decides nothing. Every step can be repeated, so after a crash it simply starts over from the ledger.
"""

import fcntl
import logging
import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from hixdr.respond.actuators import places
from hixdr.respond.measures import Measure
from hixdr.store import ledger
from hixdr.store.chain import HIXDR
from hixdr.store.database import Store
from hixdr.store.ledger import STANDING, Entry, Placement, Status

_FIRST_PAUSE, _LONGEST_PAUSE, _RESTORE_PAUSE = 1.0, 300.0, 2.0  # seconds
# So long it tries to lift what it never managed to impose.
_GIVE_UP = timedelta(minutes=10)
_LONGEST_WAIT = 15.0
_TROUBLE = ". Now: "

_log = logging.getLogger(__name__)


class Enforcer:
    def __init__(self, store: Store, to_clear: Sequence[str] = ()) -> None:
        """The places `to_clear` are made to match once even if the ledger has nothing for them."""
        self._actuators = places.remembered(store)
        # By action and place: when the next try is due, and the pause that led to it.
        self._retries: dict[tuple[int, str], tuple[float, float]] = {}
        # By place: when it is next restored, and its sign of life at the last time.
        self._restored: dict[str, tuple[float, object]] = {}
        self._to_clear = set(to_clear)
        self._down: set[str] = set()

    def is_due(self, live: Sequence[Entry], now: datetime) -> bool:
        ids = {entry.id for entry in live}
        self._retries = {key: retry for key, retry in self._retries.items() if abs(key[0]) in ids}
        held = {placement.place for entry in live for placement in _placed(entry)}
        return (
            bool(self._to_clear)
            or any(_overdue(entry, now) or any(self._tries(entry, now)) or _settled(entry) != entry for entry in live)
            or any(self._needs_restoring(place, now) for place in held)
        )

    def settle(self, store: Store, now: datetime) -> None:
        with _alone(store.folder):
            self._end_overdue(store, now)
            standing = ledger.listing(store, STANDING)[::-1]
            for place in self._actuators:
                self._restore(store, place, standing, now)
            for entry in standing:
                for placement in self._tries(entry, now):
                    self._impose(store, entry, placement, now)
            self._lift_ended(store, now)

    def lift(self, store: Store, now: datetime) -> None:
        """Only what takes something away, which anybody may do at any time."""
        with _alone(store.folder):
            self._end_overdue(store, now)
            self._lift_ended(store, now)

    def _end_overdue(self, store: Store, now: datetime) -> None:
        with store.transaction():
            for entry in ledger.listing(store, ledger.LIVE):
                if (ended := _settled(_overdue(entry, now) or entry)) != entry:
                    ledger.save(store, ended, HIXDR, now)

    def _lift_ended(self, store: Store, now: datetime) -> None:
        standing = ledger.listing(store, STANDING)
        for entry in ledger.listing(store, ["lifting"]):
            for placement in self._tries(entry, now):
                self._lift(store, entry, placement, _measures(standing, placement.place), now)
        self._down.clear()

    def _tries(self, entry: Entry, now: datetime) -> Iterator[Placement]:
        wanted = ("due", "placed") if entry.status == "lifting" else ("due",)
        for placement in entry.placements:
            due, _ = self._retries.get(_try_of(entry, placement), (0, 0))
            if placement.state in wanted and due <= now.timestamp() and placement.place not in self._down:
                yield placement

    def _impose(self, store: Store, entry: Entry, at: Placement, now: datetime) -> None:
        standing = _measures(ledger.listing(store, STANDING), at.place, entry)
        # With the latest end among the actions that share it.
        measure = next(measure for measure in standing if measure.key == _measure(entry).key)
        actuator = self._actuators[at.place]
        try:
            life = actuator.life()
            after = Placement(at.place, "placed", actuator.impose(measure, standing))
            if len(standing) == 1:
                self._restored[at.place] = (now.timestamp() + actuator.refresh, life)
        except NotImplementedError as error:
            after = Placement(at.place, "unsupported", str(error))
        except OSError as error:
            after = self._failed(entry, at, error, now)
        _note(store, entry, after, now)

    def _lift(self, store: Store, entry: Entry, at: Placement, standing: list[Measure], now: datetime) -> None:
        measure = _measure(entry)
        try:
            if any(other.key == measure.key for other in standing):
                after = Placement(at.place, "lifted", "another action keeps it in force")
            elif at.place not in self._actuators:
                after = Placement(at.place, "stuck", "the state has no record of this actuator")
            else:
                self._actuators[at.place].lift(measure, standing)
                after = Placement(at.place, "lifted")
        except NotImplementedError as error:
            after = Placement(at.place, "stuck" if at.state == "placed" else "lifted", str(error))
        except OSError as error:
            after = self._failed(entry, at, error, now)
            if at.state == "due" and now - entry.changed_at > _GIVE_UP:
                after = replace(after, state="unsupported")
        _note(store, entry, after, now)

    def _failed(self, entry: Entry, at: Placement, error: OSError, now: datetime) -> Placement:
        _, pause = self._retries.get(_try_of(entry, at), (0, _FIRST_PAUSE / 2))
        pause = min(2 * pause, _LONGEST_PAUSE)
        self._retries[_try_of(entry, at)] = (now.timestamp() + pause, pause)
        # One wait for a tool that hangs is enough for this round.
        self._down.add(at.place)
        return _troubled(at, places.cause(error))

    def _needs_restoring(self, place: str, now: datetime) -> bool:
        due, life = self._restored.get(place, (0, None))
        return due <= now.timestamp() or life != self._actuators[place].life()

    def _restore(self, store: Store, place: str, standing: Sequence[Entry], now: datetime) -> None:
        held = [(entry, at) for entry in standing for at in _placed(entry) if at.place == place]
        if not (self._needs_restoring(place, now) if held else place in self._to_clear):
            return
        actuator = self._actuators[place]
        self._to_clear.discard(place)
        life, pause = actuator.life(), actuator.refresh
        try:
            actuator.restore(_measures(standing, place))
            after = [_troubled(at, "") for _, at in held]
        except NotImplementedError as error:
            after = [Placement(place, "unsupported", str(error))] * len(held)
        except OSError as error:
            after = [_troubled(at, places.cause(error)) for _, at in held]
            pause = max(_RESTORE_PAUSE, pause / 15)
        self._restored[place] = (now.timestamp() + pause, life)
        for (entry, _), placement in zip(held, after, strict=True):
            _note(store, entry, placement, now)


def troubles(live: Sequence[Entry]) -> list[str]:
    """What keeps actuators from doing as the ledger says."""
    found = (
        f"{at.place}: {cause}."
        for entry in live
        for at in entry.placements
        if (cause := at.note if at.state == "due" else at.note.partition(_TROUBLE)[2])
    )
    return list(dict.fromkeys(found))


def ending(entry: Entry, status: Status, *reasons: str) -> Entry:
    """It has that status once no actuator holds it."""
    return _settled(replace(entry, status="lifting", ends_as=status, reasons=reasons))


def _overdue(entry: Entry, now: datetime) -> Entry | None:
    if entry.status == "active" and entry.until and entry.until <= now:
        return ending(entry, "expired", "Its time is up.")
    if entry.status in ("pending", "intended") and entry.lapses_at and entry.lapses_at <= now:
        if entry.placements:
            return ending(entry, "failed", "It could not be carried out in time.")
        return ending(entry, "lapsed", "It was not approved and carried out in time.")
    return None


def _settled(entry: Entry) -> Entry:
    """With the status that its placements add up to."""
    states = {placement.state for placement in entry.placements}
    if entry.status == "lifting" and entry.ends_as and not states & {"due", "placed"}:
        return replace(entry, status=entry.ends_as)
    if entry.status in STANDING and "placed" in states:
        return replace(entry, status="active")
    if entry.status in STANDING and states == {"unsupported"}:
        return replace(entry, status="unsupported", reasons=tuple(f"{at.place}: {at.note}." for at in entry.placements))
    return entry


def _note(store: Store, entry: Entry, placement: Placement, now: datetime) -> None:
    with store.transaction():
        # A person may have undone it meanwhile.
        before = ledger.load(store, entry.id)
        placements = tuple(placement if old.place == placement.place else old for old in before.placements)
        if (after := _settled(replace(before, placements=placements))) != before:
            ledger.save(store, after, HIXDR, now)
            told = f"{placement.place}: {placement.note or placement.state}"
            _log.info("Action %d, %s %s, is %s. %s", entry.id, entry.name, entry.target, after.status, told)


def _troubled(placement: Placement, cause: str) -> Placement:
    if placement.state == "due":
        return replace(placement, note=cause)
    return replace(placement, note=placement.note.partition(_TROUBLE)[0] + (cause and _TROUBLE + cause))


def _try_of(entry: Entry, placement: Placement) -> tuple[int, str]:
    # Lifting does not inherit the pauses of imposing.
    return -entry.id if entry.status == "lifting" else entry.id, placement.place


def _placed(entry: Entry) -> list[Placement]:
    return [placement for placement in entry.placements if placement.state == "placed" and entry.status in STANDING]


def _measure(entry: Entry) -> Measure:
    until = entry.until.timestamp() if entry.until else None
    return Measure(as_measure(entry.name), entry.target or "", until, entry.incident, entry.agent)


def as_measure(name: str) -> str:
    return "block_peer" if name == "ban_peer" else name


def _measures(entries: Sequence[Entry], place: str, *coming: Entry) -> list[Measure]:
    """Those in force there and those coming, each once, with the latest of its ends."""
    held = [entry for entry in entries if any(at.place == place for at in _placed(entry))]
    there = map(_measure, sorted([*held, *coming], key=lambda entry: entry.id))
    return list({measure.key: measure for measure in sorted(there, key=lambda one: one.until or math.inf)}.values())


@contextmanager
def _alone(folder: Path) -> Iterator[None]:
    """The service and an undo take turns. A service that hangs must not stand in the undo's way for ever."""
    descriptor, deadline = os.open(folder, os.O_RDONLY), time.monotonic() + _LONGEST_WAIT
    try:
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.02)
        yield
    finally:
        os.close(descriptor)

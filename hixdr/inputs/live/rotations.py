"""Find where a named log goes when it is rotated.

Someone who names `eve.json` wants all that is written to it, also while hixdr is down, and not last year's archives.
So the rotated logs that are there at the first start are noted in the state folder, and any other is read.
"""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import orjson

from hixdr.inputs.live.tree import Root

_VERSION = 1
_DAY = r"\d{4}-\d\d-\d\d"
_WAZUH_ARCHIVES = r"\d{4}(/[A-Z][a-z]{2}(/ossec-(alerts|archive)-[\d-]+\.json(\.gz)?)?)?"


class Rotations:
    def __init__(self, path: Path, state: Path) -> None:
        path = path.absolute()
        self._note = state / "followed" / (hashlib.sha256(os.fsencode(path)).hexdigest()[:16] + ".json")
        # Zeek dates a folder by local time and by the log's opening.
        self._first_day = f"{datetime.now(UTC) - timedelta(days=2):%Y-%m-%d}"
        # The openings of the logs that were rotated before the first start. None until they are known.
        self.history: set[str] | None = None
        with suppress(OSError, ValueError):
            note = orjson.loads(self._note.read_bytes())
            if note["version"] == _VERSION:
                self._first_day, self.history = note["first_day"], set(note["history"])
        self.roots = [Root(str(folder), admits, named=False) for folder, admits in self._places(path)]

    def _places(self, path: Path) -> list[tuple[Path, Callable[[str], object]]]:
        if path.name == "current":
            return [(path.parent, self._zeek_archives("[^/]+"))]
        if os.path.isdir(path):  # noqa: PTH112 (Path raises where it may not look)
            return []
        name, stem, suffix = map(re.escape, (path.name, path.stem, path.suffix))
        beside = rf"{name}[._-][^/]+|{stem}(\.\d+{suffix}|[._-](\d{{4}}|\d\d-\d\d))[^/]*"
        if path.name in ("alerts.json", "archives.json"):
            beside += "|" + _WAZUH_ARCHIVES
        places: list[tuple[Path, Callable[[str], object]]] = [(path.parent, re.compile(beside).fullmatch)]
        if (target := Path(os.path.realpath(path))).parent != Path(os.path.realpath(path.parent)):
            places.append((target.parent, re.compile(re.escape(target.name) + "[._-][^/]+").fullmatch))
        if path.parent.name == "current":
            places.append((path.parent.parent, self._zeek_archives(rf"{stem}\.[^/]+")))
        return places

    def _zeek_archives(self, names: str) -> Callable[[str], object]:
        pattern = re.compile(f"{_DAY}(/{names})?")
        return lambda below: below >= self._first_day and pattern.fullmatch(below)

    def note_history(self, openings: set[str]) -> None:
        self.history = openings
        # Without the note, the next start takes what was rotated meanwhile for history. Logs begun are still finished.
        with suppress(OSError):
            self._note.parent.mkdir(parents=True, exist_ok=True)
            draft = self._note.with_suffix(".new")
            note = {"version": _VERSION, "first_day": self._first_day, "history": sorted(openings)}
            draft.write_bytes(orjson.dumps(note))
            draft.replace(self._note)

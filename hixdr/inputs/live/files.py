"""Follow files and folders through every kind of rotation.

Names and inodes only say where to look. A log is known by its opening and has one position, however many files hold it
now: the live file, a hard link, a copy, a half-written archive. Whichever reaches past the position is read.
"""

import os
import time
from collections import OrderedDict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hixdr.errors import HixdrError
from hixdr.inputs import files, framing
from hixdr.inputs.live.cursor import Cursor, OtherLogError
from hixdr.inputs.live.logfile import GoneError, LogFile
from hixdr.inputs.live.rotations import Rotations
from hixdr.inputs.live.source import Chunk, Positions
from hixdr.inputs.live.tree import Root, Tree

_VERSION = 1
# A writer goes on in a renamed file until it is told to reopen.
_LINGER_SECONDS = 300
_MOST_STRAYS = 128
# A log may be out of sight for a while: between two folders, or on a disk that is not mounted.
_REMEMBER_SECONDS = 86_400
# The weight of the cursors that are kept. A log that loses its own is unpacked from its start again.
_CURSOR_BUDGET = 256
# An archive that is still being written is unpacked from its start each time, so that is done at this rate at most.
_RETRY_BYTES_PER_SECOND = 10 << 20
_RETRY_SECONDS = 5
_NAMED_PROBLEMS = 5


@dataclass(eq=False)
class _Log:
    key: str
    name: str = ""
    offset: int = 0
    checksum: int = 0
    # The sizes of packed files that have nothing more to give.
    spent: list[int] = field(default_factory=list)
    # A named symbolic link and the file that it led to.
    link: list[str] | None = None
    holders: set[LogFile] = field(default_factory=set)
    unread: set[LogFile] = field(default_factory=set)
    last_held: float = field(default_factory=lambda: time.monotonic())

    @property
    def position(self) -> dict[str, Any]:
        kept = {"offset": self.offset, "checksum": self.checksum, "spent": self.spent, "link": self.link}
        return {"version": _VERSION} | {name: value for name, value in kept.items() if value}


class FileSource:
    name = "files"

    def __init__(self, paths: Sequence[Path], state: Path, positions: Positions) -> None:
        if any(position["version"] != _VERSION for position in positions.values()):
            raise HixdrError(f"{state}: a later hixdr has noted how far the files were read. Upgrade this one.")
        self._logs = {
            key: _Log(key, **{name: value for name, value in position.items() if name != "version"})
            for key, position in positions.items()
        }
        self._named = dict.fromkeys(map(str, paths))
        rotations = [Rotations(Path(path), state) for path in self._named]
        self._rotations = {root: one for one in rotations for root in one.roots}
        targets = {log.link[1] for log in self._logs.values() if log.link and log.link[0] in self._named}
        roots = [*map(Root, self._named), *self._rotations, *(Root(path, named=False) for path in sorted(targets))]
        self._tree = Tree(roots, str(state), self._changed, self._lost)
        self._roots: dict[LogFile, Root] = {}
        self._log_of: dict[LogFile, _Log] = {}
        self._ready: dict[str, None] = {}
        self._cursors: OrderedDict[str, Cursor] = OrderedDict()
        # Open files that have lost their name, and when each last grew.
        self._strays: dict[LogFile, float] = {}
        self._not_before: dict[LogFile, float] = {}
        self._put_off: set[LogFile] = set()
        self._troubles: dict[LogFile, str] = {}
        self._ever_found: set[str] = set()

    def poll(self) -> Sequence[str]:
        self._tree.poll()
        self._ever_found.update(top.path for top in self._tree.tops if top.identity)
        for rotations in self._rotations.values():
            if rotations.history is None:
                rotated = (file.opening for file, root in self._roots.items() if root in rotations.roots)
                rotations.note_history({opening for opening in rotated if opening and opening not in self._logs})
        now = time.monotonic()
        for file in list(self._strays):
            self._follow_stray(file, now)
        for file in [file for file in self._put_off if self._not_before[file] <= now]:
            self._put_off.remove(file)
            self._changed(file, self._roots[file])
        return list(self._ready)

    def read(self, log: str, size: int) -> Chunk:
        wanted, text = self._logs[log], b""
        while wanted.unread and len(text) < size:
            cursor = self._cursors.pop(log, None) or self._new_cursor(wanted)
            text += self._take(wanted, cursor, size - len(text))
        return Chunk(wanted.name, text, wanted.position)

    def committed(self) -> None:
        """Files need no acknowledgement."""

    def present(self) -> Collection[str]:
        if not any(top in self._tree.faults for top in self._tree.tops if top.root.named):
            long_ago = time.monotonic() - _REMEMBER_SECONDS
            self._logs = {key: log for key, log in self._logs.items() if log.holders or log.last_held > long_ago}
        return set(self._logs)

    def problems(self) -> Sequence[str]:
        found = [(file.path, trouble) for file, trouble in self._troubles.items()]
        for entry, error in self._tree.faults.items():
            if not isinstance(error, FileNotFoundError):
                found += [(entry.path, files.unreadable(error))] if entry.root.named else []
            elif entry.path in self._named and entry.path not in self._ever_found:
                found.append((entry.path, "does not exist yet. Check the path; it is read as soon as it appears"))
        sentences = sorted({f"{files.printable(path)}: {trouble}." for path, trouble in found})
        if len(sentences) > _NAMED_PROBLEMS + 1:
            sentences[_NAMED_PROBLEMS:] = [f"{len(sentences) - _NAMED_PROBLEMS:,} more files cannot be read in full."]
        return sentences

    def close(self) -> None:
        self._tree.close()
        for file in self._strays:
            file.release()

    def _changed(self, file: LogFile, root: Root) -> None:
        self._roots[file] = root
        if not file.holds_the_same_log():
            self._identify(file)
        elif self._not_before.get(file, 0) > time.monotonic():
            self._put_off.add(file)
        else:
            self._offer(file)

    def _identify(self, file: LogFile) -> None:
        self._detach(file)
        try:
            file.identify()
        except GoneError as error:
            self._failed(file, error)
            return
        root = self._roots[file]
        if file.opening and self._is_wanted(file.opening, root):
            self._attach(file, file.opening)
        is_missed = file.path in self._named or file.skipped == framing.HEADERLESS
        if root.named and is_missed and file.skipped and file.skipped != framing.EMPTY:
            self._troubles[file] = file.skipped

    def _failed(self, file: LogFile, error: GoneError) -> None:
        if error.trouble and self._roots[file].named:
            self._troubles[file] = error.trouble
        # New permissions count as a change, so they need no retry.
        if not error.lasts:
            self._not_before[file] = time.monotonic() + _RETRY_SECONDS
            self._put_off.add(file)

    def _is_wanted(self, opening: str, root: Root) -> bool:
        if root.named or opening in self._logs:
            return True
        history = self._rotations[root].history if root in self._rotations else None
        return history is not None and opening not in history

    def _attach(self, file: LogFile, key: str) -> None:
        log = self._log_of[file] = self._logs.setdefault(key, _Log(key))
        log.holders.add(file)
        log.name = log.name or files.printable(file.path)
        self._offer(file)
        if not file.packed and file.size >= log.offset:
            for shorter in [one for one in log.holders if not one.packed and one.size < log.offset]:
                self._offer(shorter)

    def _move_to_twin(self, file: LogFile, log: _Log) -> None:
        self._detach(file)
        self._attach(file, _twin(log.key))

    def _offer(self, file: LogFile) -> None:
        """Have it read if it may reach past its log's position."""
        if not (log := self._log_of.get(file)):
            return
        if not file.packed and file.size < log.offset:
            longer = next((one for one in log.holders if not one.packed and one.size >= log.offset), None)
            if longer and file.differs_from(longer):
                self._move_to_twin(file, log)
                return
        try:
            if file.packed:
                has_more = file.size not in log.spent and not file.unpacks_to(log.offset)
                if file.size not in log.spent:
                    self._troubles.pop(file, None)
            elif file.size == log.offset:
                Cursor(file, log.offset, log.checksum).take(1, is_last_copy=False)
                has_more = False
            else:
                has_more = file.size > log.offset or _twin(log.key) in self._logs
        except (GoneError, OtherLogError):
            has_more = True
        if has_more:
            log.unread.add(file)
            self._ready[log.key] = None

    def _new_cursor(self, log: _Log) -> Cursor:
        # The shortest goes first, so that the others are checked against all of it.
        file = min(log.unread, key=lambda one: (one.packed, one.size, one in self._strays, len(one.path), one.path))
        return Cursor(file, log.offset, log.checksum)

    def _take(self, log: _Log, cursor: Cursor, size: int) -> bytes:
        file, text, is_other = cursor.file, b"", False
        try:
            if file.packed and file.unpacks_to(log.offset) and not cursor.arrived:
                self._exhausted(log, file)
                return b""
            text = cursor.take(size, is_last_copy=all(holder.packed for holder in log.holders))
        except OtherLogError:
            is_other = True
        except GoneError as error:
            self._exhausted(log, file)
            self._failed(file, error)
            return b""
        # Asked afterwards, this also catches a truncation in the middle of the read.
        if not file.holds_the_same_log():
            self._identify(file)
            return b""
        if is_other or (cursor.ended and not cursor.arrived and not cursor.damage and _twin(log.key) in self._logs):
            self._move_to_twin(file, log)
            return b""
        log.offset, log.checksum = cursor.offset, cursor.checksum
        self._troubles.pop(file, None)
        if text:
            log.name = files.printable(file.path)
            if file.path in self._named and file not in self._strays and os.path.islink(file.path):  # noqa: PTH114
                log.link = [file.path, os.path.realpath(file.path)]
        if cursor.ended:
            self._finish(log, cursor)
        else:
            self._keep(log, cursor)
        return text

    def _finish(self, log: _Log, cursor: Cursor) -> None:
        file = cursor.file
        self._exhausted(log, file)
        if file.packed:
            log.spent = [*log.spent[-3:], cursor.file_size]
            if (pause := log.offset / _RETRY_BYTES_PER_SECOND) > 0.1:
                self._not_before[file] = time.monotonic() + pause
            if cursor.damage and all(holder.packed for holder in log.holders):
                self._troubles[file] = cursor.damage[0]
            if file.size != cursor.file_size:
                self._changed(file, self._roots[file])

    def _keep(self, log: _Log, cursor: Cursor) -> None:
        self._cursors[log.key] = cursor
        weight = sum(one.weight for one in self._cursors.values())
        while weight > _CURSOR_BUDGET:
            weight -= self._cursors.popitem(last=False)[1].weight

    def _exhausted(self, log: _Log, file: LogFile) -> None:
        log.unread.discard(file)
        if not log.unread:
            self._ready.pop(log.key, None)

    def _detach(self, file: LogFile) -> None:
        self._troubles.pop(file, None)
        self._not_before.pop(file, None)
        self._put_off.discard(file)
        if log := self._log_of.pop(file, None):
            log.holders.remove(file)
            log.last_held = time.monotonic()
            self._exhausted(log, file)
            if log.key in self._cursors and self._cursors[log.key].file is file:
                del self._cursors[log.key]

    def _lost(self, file: LogFile) -> None:
        if file.descriptor is None:
            self._forget(file)
            return
        self._troubles.pop(file, None)
        self._strays[file] = time.monotonic()
        if len(self._strays) > _MOST_STRAYS:
            self._forget(min(self._strays, key=self._is_unread))

    def _follow_stray(self, file: LogFile, now: float) -> None:
        assert file.descriptor is not None
        try:
            size = os.fstat(file.descriptor).st_size
        except OSError:
            self._forget(file)
            return
        if size != file.size:
            file.size, self._strays[file] = size, now
            self._changed(file, self._roots[file])
        elif now - self._strays[file] > _LINGER_SECONDS and not self._is_unread(file):
            self._forget(file)

    def _is_unread(self, file: LogFile) -> bool:
        return file in self._log_of and file in self._log_of[file].unread

    def _forget(self, file: LogFile) -> None:
        self._detach(file)
        self._strays.pop(file, None)
        self._roots.pop(file, None)
        file.release()


def _twin(key: str) -> str:
    """The key of another log with the same opening."""
    return key + "+"

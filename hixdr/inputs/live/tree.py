"""Notice which files have changed under some paths, at a cost that does not grow with their number.

Each poll looks at the named paths and at what changed last, and takes the rest in turn. Asking, unlike inotify, works
on network file systems and has no limit on watches.
"""

import heapq
import os
import re
import stat
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from hixdr.inputs import files
from hixdr.inputs.live.logfile import LogFile

# By kind: how many of the latest are looked at in every poll, and how many of the others. Archives have dates or
# numbers in their names and are kinds apart, so that they cannot crowd out a quiet live log.
_ATTENTION = {"file": (96, 8), "numbered file": (24, 16), "folder": (16, 4), "numbered folder": (8, 8), "other": (4, 8)}
_NUMBERED = re.compile(r"[/._-]\d[^/]*\Z")
_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000


@dataclass(eq=False)
class Root:
    path: str
    # Which paths below it count, given as "folder/name".
    admits: Callable[[str], object] = bool
    named: bool = True
    folders: dict[tuple[int, int], "Entry"] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Entry:
    root: Root
    path: str
    below: str = ""
    # As its folder lists it.
    inode: int = 0
    is_link: bool = True
    signature: tuple[int, ...] | None = None
    modified: int = 0
    identity: tuple[int, int] | None = None
    children: dict[str, "Entry"] | None = None
    file: LogFile | None = None
    removed: bool = False

    @property
    def kind(self) -> str:
        if self.children is None and not (self.file and self.file.may_be_live):
            return "other"
        return ("numbered " if _NUMBERED.search(self.path) else "") + ("file" if self.file else "folder")


class Tree:
    def __init__(
        self,
        roots: list[Root],
        excluded: str,
        on_change: Callable[[LogFile, Root], None],
        on_loss: Callable[[LogFile], None],
    ) -> None:
        self._excluded = os.path.realpath(excluded) + os.sep
        self._on_change, self._on_loss = on_change, on_loss
        self.tops = [Entry(root, root.path) for root in roots]
        self.faults: dict[Entry, OSError] = {}
        self._latest: dict[str, set[Entry]] = {kind: set() for kind in _ATTENTION}
        self._turns: dict[str, deque[Entry]] = {kind: deque() for kind in _ATTENTION}
        self._in_turns: dict[Entry, str] = {}
        self._changed: set[Entry] = set()

    def poll(self) -> None:
        for entry in [*self.tops, *self._due()]:
            self._look(entry)
        if self._changed:
            self._rank()

    def close(self) -> None:
        for entry in set(self.tops).union(*self._latest.values()):
            if entry.file:
                entry.file.release()

    def _due(self) -> Iterator[Entry]:
        for kind, (_, others) in _ATTENTION.items():
            yield from self._latest[kind]
            turns = self._turns[kind]
            for _ in range(min(others, len(turns))):
                entry = turns.popleft()
                if self._in_turns.get(entry) == kind:
                    turns.append(entry)
                    if entry not in self._latest[kind]:
                        yield entry

    def _rank(self) -> None:
        changed, self._changed = self._changed, set()
        candidates = [entry for entry in changed.union(*self._latest.values()) if not entry.removed]
        for entry in changed:
            if entry.below and not entry.removed and self._in_turns.get(entry) != (kind := entry.kind):
                self._in_turns[entry] = kind
                self._turns[kind].append(entry)
        for kind, (latest, _) in _ATTENTION.items():
            of_kind = [entry for entry in candidates if self._in_turns.get(entry) == kind]
            self._latest[kind] = set(heapq.nlargest(latest, of_kind, key=lambda entry: entry.modified))
        for entry in candidates:
            if entry.file:
                held = entry.file.may_be_live and (not entry.below or entry in self._latest[self._in_turns[entry]])
                (entry.file.hold if held else entry.file.release)()

    def _look(self, entry: Entry) -> None:
        if entry.removed:
            return
        try:
            status = os.stat(entry.path)  # noqa: PTH116 (a Path costs as much again)
            signature = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            if signature != entry.signature:
                self._update(entry, status, signature)
        except OSError as error:
            self._clear(entry)
            self.faults[entry] = error

    def _update(self, entry: Entry, status: os.stat_result, signature: tuple[int, ...]) -> None:
        self.faults.pop(entry, None)
        identity, is_folder = files.identity(status), stat.S_ISDIR(status.st_mode)
        if not is_folder or (identity, status.st_mtime_ns) != (entry.identity, entry.modified):
            self._changed.add(entry)
        if identity != entry.identity or is_folder != (entry.children is not None):
            self._clear(entry)
            if (is_folder or entry.is_link) and self._is_excluded(entry):
                entry.signature = signature
                return
        # A second change within one tick of the file system's clock leaves the same times.
        tick = _TICK_NS if status.st_ctime_ns % 1_000_000_000 else _COARSE_TICK_NS
        entry.signature = signature if abs(time.time_ns() - status.st_ctime_ns) > tick else None
        entry.identity, entry.modified = identity, status.st_mtime_ns
        if is_folder:
            self._list(entry, identity)
        elif stat.S_ISREG(status.st_mode):
            entry.file = entry.file or LogFile(entry.path, identity)
            entry.file.size = status.st_size
            self._on_change(entry.file, entry.root)
        elif not entry.below:
            self.faults[entry] = OSError(0, "it is neither a file nor a folder")

    def _is_excluded(self, entry: Entry) -> bool:
        return (os.path.realpath(entry.path) + os.sep).startswith(self._excluded)

    def _list(self, folder: Entry, identity: tuple[int, int]) -> None:
        children = folder.children = folder.children or {}
        if folder.root.folders.setdefault(identity, folder) is not folder:
            # A second way to one folder. It takes over when the first is gone.
            folder.signature = None
            return
        prefix = folder.below and folder.below + "/"
        with os.scandir(folder.path) as listing:
            found = {item.name: item for item in listing if folder.root.admits(prefix + item.name)}
        for name in children.keys() - found.keys():
            self._remove(children.pop(name))
        for name, item in sorted(found.items()):
            if name not in children:
                children[name] = Entry(folder.root, item.path, prefix + name)
            child = children[name]
            if child.inode != item.inode() or child.signature is None or item.is_symlink():
                child.inode, child.is_link = item.inode(), item.is_symlink()
                self._changed.add(child)
                self._look(child)

    def _remove(self, entry: Entry) -> None:
        self._clear(entry)
        entry.removed = True
        self.faults.pop(entry, None)
        self._in_turns.pop(entry, None)
        self._changed.add(entry)

    def _clear(self, entry: Entry) -> None:
        if entry.file:
            self._on_loss(entry.file)
        for child in (entry.children or {}).values():
            self._remove(child)
        if entry.identity and entry.root.folders.get(entry.identity) is entry:
            del entry.root.folders[entry.identity]
        entry.signature = entry.identity = entry.file = entry.children = None

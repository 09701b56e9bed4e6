"""Find the files behind the paths that a user gave.

Paths in, one `LogFile` per file out, in a fixed order. Zeek's `current` is a symlink and Wazuh's `alerts.json` a hard
link, so links are followed and a file counts once, by its inode.
"""

import os
import shutil
import stat
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hixdr.adapters.tally import Tally
from hixdr.errors import HixdrError

STDIN = "-"


@dataclass
class LogFile:
    tally: Tally
    path: Path | None  # None for standard input
    size: int | None  # None for a pipe
    identity: tuple[int, int] | None = None

    def keep(self, copy: Path) -> None:
        """Save what comes through a pipe, which can be read only once, to show its lines later."""
        with copy.open("wb") as kept, self.path.open("rb") if self.path else sys.stdin.buffer as pipe:
            shutil.copyfileobj(pipe, kept)
        self.path, self.identity = copy, identity(copy.stat())


def identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def find(paths: Sequence[str]) -> list[LogFile]:
    found: list[LogFile] = []
    visited: set[tuple[int, int]] = set()
    for name in dict.fromkeys(paths):
        if name == STDIN:
            found.append(LogFile(Tally("standard input"), None, None))
            continue
        try:
            status = os.stat(name)  # noqa: PTH116 (as a Path, an empty name would be the current folder)
        except OSError as error:
            raise HixdrError(
                f"{name}: {error.strerror}. Give a log file, a folder of logs, or - for standard input."
            ) from error
        if stat.S_ISFIFO(status.st_mode):
            found.append(LogFile(Tally(printable(name)), Path(name), None))
        else:
            found += _walk(Path(name), visited)
    return found


def _walk(path: Path, visited: set[tuple[int, int]]) -> Iterator[LogFile]:
    tally = Tally(printable(str(path)))
    try:
        status = path.stat()
        if identity(status) in visited:
            return
        visited.add(identity(status))
        children = sorted(path.iterdir()) if stat.S_ISDIR(status.st_mode) else None
    except OSError as error:
        tally.skipped = unreadable(error)
        yield LogFile(tally, path, 0)
        return
    if children is None:
        if not stat.S_ISREG(status.st_mode):
            tally.skipped = "not a regular file"
        yield LogFile(tally, path, status.st_size, identity(status))
    for child in children or ():
        yield from _walk(child, visited)


def unreadable(error: OSError) -> str:
    advice = "; run as a user in the group that owns the logs" if isinstance(error, PermissionError) else ""
    return f"cannot be read ({error.strerror}){advice}"


def printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")

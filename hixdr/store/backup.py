"""Copy a state folder, in use or not. The copy is a state folder itself.

The database is not opened as a `Store`, so a state of any format is copied as it is.
"""

import os
import shutil
import sqlite3
import stat
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from hixdr.errors import HixdrError
from hixdr.store.database import DATABASE
from hixdr.store.lock import LOCK

_LEFT_OUT = (LOCK, DATABASE, *(f"{DATABASE}-{part}" for part in ("wal", "shm", "journal")))


def back_up(folder: Path, target: Path) -> int:
    """The copy appears whole or not at all. Gives its size in bytes."""
    try:
        if not (folder / DATABASE).exists():
            raise HixdrError(f"{folder} holds no state. Give the folder of `hixdr run` or `hixdr scan --state`.")
        if os.path.lexists(target):
            raise HixdrError(f"{target} exists already. Give the name of a new folder.")
        if target.resolve().is_relative_to(folder.resolve()):
            raise HixdrError(f"{target} lies inside the state. Give a place outside {folder}.")
        with TemporaryDirectory(prefix=".hixdr-", dir=target.parent) as scratch:
            draft = Path(scratch, "state")
            draft.mkdir(0o700)
            # A file is written before the database names it, so the files are copied second.
            _copy_database(folder / DATABASE, draft / DATABASE)
            _copy_files(folder, draft)
            size = sum(map(_flushed, [draft, *draft.rglob("*")]))
            draft.rename(target)
        _flushed(target.parent)
    except OSError as error:
        place = target.parent if ".hixdr-" in str(error.filename) else error.filename or target
        raise HixdrError(f"{place}: {error.strerror}. No backup was made.") from error
    except sqlite3.Error as error:
        raise HixdrError(f"{folder / DATABASE}: cannot be copied ({error}). No backup was made.") from error
    return size


def _copy_database(path: Path, target: Path) -> None:
    target.touch(0o600)
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(target)) as copy:
        source.backup(copy)
        if (verdict := copy.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(f"it is damaged: {' '.join(verdict.split())}")


def _copy_files(folder: Path, target: Path, left_out: tuple[str, ...] = _LEFT_OUT) -> None:
    """Sockets are left out, and links stay links."""
    for path in folder.iterdir():
        # A running service may remove one meanwhile.
        with suppress(FileNotFoundError):
            mode = path.lstat().st_mode
            if stat.S_ISDIR(mode):
                (target / path.name).mkdir(0o700)
                _copy_files(path, target / path.name, ())
            elif path.name not in left_out and (stat.S_ISREG(mode) or stat.S_ISLNK(mode)):
                shutil.copy2(path, target, follow_symlinks=False)


def _flushed(path: Path) -> int:
    """Its size, once it is on the disk."""
    if path.is_symlink():
        return 0
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
        return os.fstat(descriptor).st_size
    finally:
        os.close(descriptor)

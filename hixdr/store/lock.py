"""One engine to a state. The kernel frees the lock however its holder ends."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hixdr.errors import HixdrError

LOCK = "lock"
# `is_locked` holds the lock for an instant.
_TRIES, _PAUSE = 5, 0.05


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    with (folder / LOCK).open("a+") as file:
        for _ in range(_TRIES):
            if _take(file.fileno(), fcntl.LOCK_EX):
                break
            time.sleep(_PAUSE)
        else:
            holder = (folder / LOCK).read_text().strip()
            raise HixdrError(
                f"{folder} is in use by another hixdr (process {holder}). Stop it, or give another --state."
            )
        file.truncate(0)
        print(os.getpid(), file=file, flush=True)
        yield


def is_locked(folder: Path) -> bool:
    if not (folder / LOCK).exists():
        return False
    with (folder / LOCK).open() as file:
        return not _take(file.fileno(), fcntl.LOCK_SH)


def _take(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True

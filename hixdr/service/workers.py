"""Run each job in a thread of its own, so that a slow output never holds up detection or another output."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from threading import Event, Thread

from hixdr.errors import HixdrError
from hixdr.store.database import Store
from hixdr.store.duties import Job

_TURN, _LONGEST_PAUSE = 1.0, 30.0  # seconds
_LAST_TURNS = 20.0

_log = logging.getLogger(__name__)


class _Worker(Thread):
    def __init__(self, job: Job, folder: Path) -> None:
        super().__init__(name=job.name, daemon=True)
        self._job, self._store = job, Store(folder)
        self.woken, self.ending = Event(), Event()
        self.problem: str | None = None

    def run(self) -> None:
        pause = _TURN
        while True:
            is_last = self.ending.is_set()
            self.woken.clear()
            self._take_turn()
            if is_last:
                break
            pause = min(2 * pause, _LONGEST_PAUSE) if self.problem else _TURN
            if not self.ending.is_set():
                (self.ending if self.problem else self.woken).wait(pause)
        self._job.close()
        self._store.close()

    def _take_turn(self) -> None:
        try:
            self._job.turn(self._store)
            self.problem = None
        except Exception as error:  # noqa: BLE001 (it shows in the health, and the job tries again)
            if not self.problem and not isinstance(error, HixdrError | OSError):
                _log.exception("%s failed", self.name)
            self.problem = f"{self.name}: {error}"


class Workers:
    def __init__(self, jobs: Sequence[Job], folder: Path) -> None:
        self._workers = [_Worker(job, folder) for job in jobs]
        self._last_problems: list[str] = []
        for worker in self._workers:
            worker.start()

    def wake(self) -> None:
        for worker in self._workers:
            worker.woken.set()

    def problems(self) -> list[str]:
        return [worker.problem for worker in self._workers if worker.problem] + self._last_problems

    def close(self) -> None:
        """Each takes a last turn. What one cannot finish in time stays in the store for the next start."""
        for worker in self._workers:
            worker.ending.set()
        self.wake()
        deadline = time.monotonic() + _LAST_TURNS
        for worker in self._workers:
            worker.join(max(deadline - time.monotonic(), 0))
        self._last_problems, self._workers = self.problems(), []

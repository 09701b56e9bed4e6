"""How the service lives through a full disk and through its own bugs."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from polars.exceptions import PanicException

from hixdr.service.orders import Orders

Result = TypeVar("Result")
_STORAGE = "storage"

_log = logging.getLogger(__name__)


class Faults:
    def __init__(self, folder: Path, orders: Orders, report: Callable[[], None]) -> None:
        self._folder, self._orders, self._report = folder, orders, report
        self.problems: dict[str, str] = {}

    def persist(self, write: Callable[[], Result]) -> Result:
        """Try until there is room. Nothing is read meanwhile, so the logs keep what is to come."""
        while True:
            try:
                result = write()
            except (sqlite3.OperationalError, OSError) as error:
                if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR:
                    raise
                problem = f"{self._folder}: the state cannot be written ({error}). Reading waits until it can."
                if self._orders.stop:
                    raise SystemExit(problem) from error
                self.problems[_STORAGE] = problem
                self._report()
                time.sleep(1)
            else:
                if self.problems.pop(_STORAGE, None):
                    self._report()
                return result

    @contextmanager
    def guard(self, what: str) -> Iterator[None]:
        """Attackers write the input, and the journal would bring a fatal record back at every start."""
        try:
            yield
        except (Exception, PanicException) as error:  # noqa: BLE001
            if what not in self.problems:
                _log.exception("%s failed", what)
            self.problems[what] = f"{what} failed, and hixdr went on without it ({error})."

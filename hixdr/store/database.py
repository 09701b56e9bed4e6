"""The state folder and its one SQLite database, which the service, the commands and the console share."""

import getpass
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from hixdr.errors import HixdrError

FORMAT = 1
DATABASE = "state.db"
_TABLES = Path(__file__).with_name("tables")
_LONGEST_WAIT = 60  # seconds, for another writer


class Store:
    """One connection, for one thread at a time."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder
        path = folder / DATABASE
        try:
            if folder.is_file():
                raise HixdrError(f"{folder} is a file. Give a folder with --state.")
            if create:
                folder.mkdir(0o700, parents=True, exist_ok=True)
                if not path.exists():
                    path.touch(0o600)
            elif not path.exists():
                raise HixdrError(f"{folder} holds no state. Give the folder of `hixdr run` or `hixdr scan --state`.")
            self.db = sqlite3.connect(path, _LONGEST_WAIT, isolation_level=None, check_same_thread=False)
            self.db.row_factory = sqlite3.Row
            self._prepare()
        except (OSError, sqlite3.Error) as error:
            raise HixdrError(f"{folder}: the state cannot be opened ({getattr(error, 'strerror', error)}).") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of it reaches the disk, or none. One inside another is part of the outer one."""
        if self.db.in_transaction:
            yield
            return
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield

    def fact(self, name: str, default: Any = None) -> Any:
        row = self.db.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return json.loads(row["value"]) if row else default

    def set_fact(self, name: str, value: object) -> None:
        self.db.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", [name, json.dumps(value)])

    def count_up(self, name: str) -> int:
        with self.transaction():
            number: int = self.fact(name, 0) + 1
            self.set_fact(name, number)
        return number

    def _prepare(self) -> None:
        if (found := self._format()) > FORMAT:
            raise HixdrError(
                f"{self.folder}: the state has format {found}, and this hixdr reads up to {FORMAT}. Upgrade hixdr."
            )
        if not found:
            self.db.executescript("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
            with self.transaction():
                if not self._format():
                    for file in sorted(_TABLES.glob("*.sql")):
                        for statement in _statements(file.read_text()):
                            self.db.execute(statement)
                    self.db.execute(f"PRAGMA user_version = {FORMAT}")
        self.db.executescript(
            "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 67108864"
        )

    def _format(self) -> int:
        return int(self.db.execute("PRAGMA user_version").fetchone()[0])


def operator() -> str:
    """Who is at the command line, as the history names them."""
    return os.environ.get("SUDO_USER") or getpass.getuser()


def lookup_key(text: str) -> str:
    """An id or name as someone typed it. SQLite refuses an argument's bytes that are not UTF-8."""
    return text.encode(errors="replace").decode().strip().lower()


def _statements(script: str) -> Iterator[str]:
    # `executescript` would commit the transaction that keeps two first starts apart.
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""

import os
import socket
import sqlite3
from contextlib import closing

import pytest

from hixdr.store.database import DATABASE, Store
from hixdr.store.lock import locked
from tests.conftest import ROOT


@pytest.fixture
def state(tmp_path):
    Store(tmp_path / "state", create=True).close()
    return tmp_path / "state"


def test_a_backup_of_a_state_in_use_is_a_whole_state(hixdr, state, tmp_path, monkeypatch):
    backup = tmp_path / "backup"
    (state / "models/1").mkdir(parents=True)
    (state / "models/1/lock").write_text("kept")
    (state / "elsewhere").symlink_to(tmp_path)
    monkeypatch.chdir(state)
    # While it is open, what is committed lies in the write-ahead log alone.
    with Store(state) as store, socket.socket(socket.AF_UNIX) as listening:
        listening.bind("eve.socket")
        [incident] = hixdr("scan", ROOT / "examples", "--state", state, "--format", "json").incidents
        with locked(state), store.transaction():
            store.set_fact("unfinished", True)
            assert hixdr("backup", "--state", state, "--output", backup).status == 0

    [key] = state.glob("*.key")
    assert {path.name for path in backup.iterdir()} == {DATABASE, key.name, "models", "elsewhere"}
    assert (backup / "models/1/lock").read_text() == "kept"
    assert (backup / "elsewhere").is_symlink()
    assert [path.stat().st_mode & 0o077 for path in (backup, backup / DATABASE, backup / key.name)] == [0, 0, 0]
    with Store(backup) as copy:
        assert copy.fact("unfinished") is None
    assert hixdr("evidence", "export", incident["id"], "--state", backup, "--output", tmp_path / "a.zip").status == 0
    assert hixdr("evidence", "verify", tmp_path / "a.zip").status == 0


def test_a_state_of_another_format_is_copied_as_it_is(hixdr, state, tmp_path):
    with closing(sqlite3.connect(state / DATABASE)) as database:
        database.execute("PRAGMA user_version = 99")

    assert hixdr("backup", "--state", state, "--output", tmp_path / "backup").status == 0
    assert "has format 99" in hixdr("incidents", "--state", tmp_path / "backup").err


@pytest.mark.parametrize(
    ("source", "target", "said"),
    [
        ("nothing", "backup", "holds no state"),
        ("state", "state", "exists already"),
        ("state", "state/backup", "lies inside the state"),
        ("state", "missing/backup", "missing: No such file or directory"),
    ],
)
def test_a_wrong_place_is_refused(hixdr, state, tmp_path, source, target, said):
    ran = hixdr("backup", "--state", tmp_path / source, "--output", tmp_path / target)

    assert ran.status == 2
    assert said in ran.err
    assert list(tmp_path.iterdir()) == [state]


def test_a_damaged_state_leaves_no_half_backup(hixdr, state, tmp_path):
    with (state / DATABASE).open("r+b") as file:
        file.seek(-8192, os.SEEK_END)
        file.write(b"\xff" * 8192)

    ran = hixdr("backup", "--state", state, "--output", tmp_path / "backup")

    assert ran.status == 2
    assert "No backup was made" in ran.err
    assert list(tmp_path.iterdir()) == [state]

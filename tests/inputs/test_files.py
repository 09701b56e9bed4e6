import gzip
import io
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from hixdr import schema
from hixdr.errors import HixdrError
from hixdr.inputs.reading import Reading
from tests.inputs.logs import conn, json_lines, read_paths

LOG = json_lines(conn(), conn(1))


def test_links_are_followed_and_each_file_is_read_once(tmp_path):
    logs, spool = tmp_path / "logs", tmp_path / "spool"
    for folder in (logs, spool):
        folder.mkdir()
        (folder / "conn.log").write_text(LOG)
    (logs / "current").symlink_to(spool)
    (logs / "loop").symlink_to(logs)
    (logs / "twin.log").hardlink_to(logs / "conn.log")

    result = read_paths(logs, spool / "conn.log")

    assert [log.path for log in result.logs] == [f"{logs}/conn.log", f"{logs}/current/conn.log"]


def test_what_cannot_be_read_in_a_folder_is_named_and_skipped(tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9.log")).write_text(LOG)
    (tmp_path / "dangling").symlink_to(tmp_path / "gone")
    os.mkfifo(tmp_path / "pipe")

    log, dangling, pipe = read_paths(tmp_path).logs

    assert log.path.endswith(r"caf\xe9.log")
    assert (log.used, dangling.skipped, pipe.skipped) == (
        2,
        "cannot be read (No such file or directory)",
        "not a regular file",
    )


def test_a_missing_path_is_an_error(tmp_path):
    with pytest.raises(HixdrError, match="gone: No such file"):
        Reading([str(tmp_path / "gone")])


def test_standard_input_can_be_compressed_and_keeps_its_lines(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(LOG.encode()))))

    assert Reading(["-"]).total_bytes is None
    assert read_paths("-").originals == LOG.splitlines()


def test_a_named_pipe_is_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        pool.submit((tmp_path / "pipe").write_text, LOG)

        assert read_paths(tmp_path / "pipe").originals == LOG.splitlines()


def test_progress_adds_up_and_every_event_is_shown_once(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(LOG.encode() * 50))
    (tmp_path / "b.txt").write_text("notes")
    steps, frames = [], []

    with Reading([str(tmp_path)], chunk_bytes=4000) as reading:
        reading.load(steps.append, frames.append)

    assert sum(steps) == reading.total_bytes == sum(file.stat().st_size for file in tmp_path.iterdir())
    assert sum(frame.height for frame in frames) == 100
    assert all(frame.schema == schema.EVENT for frame in frames)


def test_temporary_files_are_private_and_removed(tmp_path, monkeypatch):
    (tmp_path / "conn.log").write_text(LOG)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    with Reading([str(tmp_path / "conn.log")], memory=0) as reading:
        reading.load(lambda _: None, lambda _: None)
        (folder,) = tmp_path.glob("hixdr-*")
        assert folder.stat().st_mode & 0o077 == 0

    assert not folder.exists()


def test_a_file_that_was_rotated_gives_no_wrong_lines(tmp_path):
    log = tmp_path / "conn.log"
    log.write_text(LOG)
    with Reading([str(log)]) as reading:
        reading.load(lambda _: None, lambda _: None)
        log.rename(tmp_path / "conn.1.log")
        log.write_text(json_lines(conn(9)))

        assert reading.originals([1]) == {}

import bz2
import gzip
import json
import lzma
import os
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hixdr.adapters.lines import LONGEST_LINE
from hixdr.adapters.tally import Tally
from hixdr.inputs import compression, framing
from hixdr.inputs.live.logfile import LogFile
from tests.inputs import logs
from tests.inputs.live.following import Follower, append, record, records
from tests.servers import until

TODAY = f"{datetime.now(UTC):%Y-%m-%d}"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"


@pytest.fixture
def eve(folder):
    append(folder / "eve.json", records(0, 3))
    return folder / "eve.json"


@pytest.fixture(params=["running", "down"])
def after(request):
    """What the follower has once it has caught up with a change that came while it ran, or while it was down."""

    def catch_up(follower):
        if request.param == "down":
            follower.start()
        return follower.drain()

    return catch_up


@pytest.fixture
def bytes_read(monkeypatch):
    lengths, read_at = [], LogFile.read_at

    def counting(*arguments):
        lengths.append(len(piece := read_at(*arguments)))
        return piece

    monkeypatch.setattr(LogFile, "read_at", counting)
    return lengths


def upto(count):
    return list(range(count))


def conn_log(start, stop):
    return logs.tsv("conn", *map(logs.conn, range(start, stop))).encode()


def pack(path, archive):
    append(archive, gzip.compress(path.read_bytes()))
    path.unlink()


def as_scan_frames_it(path):
    with path.open("rb") as file:
        return b"".join(framing.chunks(compression.content(file, 1 << 20, print), 1 << 20, Tally("")))


def open_descriptors():
    return len(list(Path("/proc/self/fd").iterdir()))


def test_known_inode_with_other_opening_is_read_from_its_start_though_longer(follow, eve, after):
    follower = follow(eve)
    follower.drain()

    eve.write_bytes(records(3, 20))

    assert after(follower) == upto(20)


@pytest.mark.parametrize("named", ["", "eve.json"])
def test_write_rotate_twice_stop_append_start_gives_each_line_once(follow, folder, eve, named):
    follower = follow(folder / named)
    follower.drain()
    eve.rename(folder / "eve.json.1")
    append(eve, records(3, 6))
    follower.drain()
    pack(folder / "eve.json.1", folder / "eve.json.2.gz")
    eve.rename(folder / "eve.json.1")
    append(eve, records(6, 9))
    follower.drain()

    follower.stop()
    append(eve, records(9, 12))
    follower.start()

    assert follower.drain() == upto(12)


def test_link_is_followed_through_rename_truncation_repointing_and_absence(follow, tmp_path, folder, eve):
    link = tmp_path / "link.json"
    link.symlink_to(eve)
    follower = follow(link)
    follower.drain()

    eve.rename(folder / "old")
    append(eve, records(3, 6))
    assert follower.drain() == upto(6)
    eve.write_bytes(record(6))
    assert follower.drain() == upto(7)
    link.unlink()
    assert follower.drain() == upto(7) and not follower.source.problems()
    append(folder / "other", record(7))
    link.symlink_to(folder / "other")
    assert follower.drain() == upto(8)


def test_old_target_of_a_repointed_link_is_finished(follow, tmp_path, folder, eve, after):
    link = tmp_path / "link.json"
    link.symlink_to(eve)
    follower = follow(link)
    follower.drain()

    append(eve, record(3))
    append(folder / "other", record(4))
    link.unlink()
    link.symlink_to(folder / "other")

    assert after(follower) == upto(5)


def test_added_lines_come_at_the_next_poll_and_a_half_written_one_waits(follow, eve, after):
    follower = follow(eve)
    follower.drain()

    append(eve, record(3) + record(4)[:40])
    assert after(follower) == upto(4) and len(follower.lines) == 4
    append(eve, record(4)[40:])
    assert after(follower) == upto(5) and len(follower.lines) == 5


def test_whole_json_record_needs_no_newline_and_its_newline_adds_no_line(follow, eve, after):
    append(eve, record(3).rstrip())
    follower = follow(eve)
    assert follower.drain() == upto(4)

    append(eve, b"\r\n" + record(4))

    assert after(follower) == upto(5) and len(follower.lines) == 5


def test_paths_and_files_may_appear_later(follow, tmp_path):
    follower = follow(tmp_path / "later")
    assert follower.drain() == []
    assert "later: does not exist yet" in follower.problem()

    append(tmp_path / "later" / "a" / "b" / "eve.json", records(0, 2))

    assert follower.drain() == upto(2) and not follower.source.problems()


@pytest.mark.parametrize("named", ["logs", "logs/current", "logs/current/conn.log"])
def test_zeek_archiving_gives_each_hour_whole_with_its_header(follow, tmp_path, folder, named, after):
    spool, hours = tmp_path / "spool", [conn_log(0, 5), conn_log(5, 9), conn_log(9, 12)]
    append(spool / "conn.log", hours[0][:-150])
    (folder / "current").symlink_to(spool)
    follower = follow(tmp_path / named)
    follower.drain()

    append(spool / "conn.log", hours[0][-150:])
    for hour in (0, 1):
        pack((spool / "conn.log").rename(spool / "conn.moved.log"), folder / TODAY / f"conn.0{hour}:00:00.log.gz")
        append(spool / "conn.log", hours[hour + 1])
    after(follower)

    assert sorted(follower.texts.values()) == sorted(hours)


def test_zeek_logs_with_equal_headers_wait_for_a_record_that_tells_them_apart(follow, folder):
    texts = [conn_log(0, 1), conn_log(1, 2)]
    header = texts[0].index(b"1772625600") + 9
    for number, text in enumerate(texts):
        append(folder / f"{number}.log", text[:header])
    follower = follow(folder)
    assert follower.source.poll() == [] and not follower.source.problems()

    for number, text in enumerate(texts):
        append(folder / f"{number}.log", text[header:])
    follower.drain()

    assert sorted(follower.texts.values()) == texts


@pytest.mark.parametrize("named", ["", "alerts.json"])
def test_wazuh_hard_link_and_archive_are_one_log(follow, folder, named, after):
    month = folder / "2026" / "Mar"
    append(month / "ossec-alerts-04.json", records(0, 3))
    (folder / "alerts.json").hardlink_to(month / "ossec-alerts-04.json")
    follower = follow(folder / named)
    assert follower.drain() == upto(3)

    append(folder / "alerts.json", record(3))
    (folder / "alerts.json").unlink()
    pack(month / "ossec-alerts-04.json", month / "ossec-alerts-04.json.gz")
    append(month / "ossec-alerts-04.json.sum", b"Current checksum:\nMD5 = 0\n")
    append(month / "ossec-alerts-05.json", record(4))
    (folder / "alerts.json").hardlink_to(month / "ossec-alerts-05.json")

    assert after(follower) == upto(5) and not follower.source.problems()


def test_named_file_leaves_older_rotations_and_its_neighbours_alone(follow, folder, eve, after):
    append(folder / "eve.json.1", records(100, 103))
    follower = follow(eve)
    follower.drain()

    pack(folder / "eve.json.1", folder / "eve.json.2.gz")
    for neighbour in ("eve-2.json", "events.json"):
        append(folder / neighbour, records(200, 203))

    assert after(follower) == upto(3)


def test_file_that_is_moved_out_of_sight_or_deleted_is_finished(follow, tmp_path, folder, eve):
    follower = follow(folder)
    follower.drain()

    with eve.open("ab", buffering=0) as writer:
        eve.rename(tmp_path / "elsewhere").unlink()
        follower.drain()
        writer.write(record(3))

    assert follower.drain() == upto(4)


def test_logs_that_only_begin_alike_are_each_read_whole(follow, folder, after):
    short, long = record(0) + record(1), record(0) + records(10, 20)
    for name in ("alerts.json", "archives.json"):
        append(folder / name, record(0))
    follower = follow(folder)
    follower.drain()

    append(folder / "archives.json", records(10, 20))
    after(follower)
    append(folder / "alerts.json", record(1))
    after(follower)
    follower.start()
    follower.drain()

    assert sorted(follower.texts.values()) == sorted([short, long])


DOCUMENT = json.dumps([json.loads(record(number)) for number in range(40)], indent=2).encode()
ODD_FILES = {
    "marks and CRLF": b"\xef\xbb\xbf" + records(0, 3).replace(b"\n", b"\r\n") + b"\xef\xbb\xbf" + record(3),
    "NULs": b"\0" * 3_000_000 + record(0) + b"\0" * 5 + b"\n\n" + record(1),
    "junk first": b"junk\n" * 20_000 + b"\xff\xfe\n" + records(0, 3),
    "overlong": lambda: record(0) + record(1, LONGEST_LINE) + record(2),
    "overlong first": lambda: record(0, LONGEST_LINE) + record(1),
    "long first": lambda: record(0, 3 << 20) + record(1),
    "array": DOCUMENT,
    "one-line array": json.dumps(json.loads(DOCUMENT)).encode(),
    "packed array": gzip.compress(DOCUMENT),
    "two members": gzip.compress(records(0, 9)) + gzip.compress(records(9, 12)),
    "bzip2": bz2.compress(conn_log(0, 9)[:-30]),
    "xz": lzma.compress(records(0, 9)),
    "zstd": compression.zstd.compress(records(0, 9)),
    "text": b"hello\n" * 300_000 + record(0),
    "UTF-16": records(0, 3).decode().encode("utf-16"),
}


@pytest.mark.parametrize("kind", ODD_FILES)
def test_lines_are_those_of_scan_with_a_restart_after_every_read(follow, folder, kind):
    content = ODD_FILES[kind]() if callable(ODD_FILES[kind]) else ODD_FILES[kind]
    append(folder / "log", content)
    follower = follow(folder)

    while keys := follower.source.poll():
        follower.read(keys[0], 100 + len(content) // 4)
        follower.commit()
        if follower.source.poll():
            follower.start()

    assert b"".join(follower.texts.values()) == as_scan_frames_it(folder / "log")


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from([b"\n", b"\r\n", b"\0", b"\xef\xbb\xbf", b"\xc3", b"\xa9", b"#x", record(1), b"y" * 700])),
    st.lists(st.integers(0, 3000), max_size=6),
    st.sampled_from([1, 64, 4096]),
)
def test_lines_are_those_of_scan_wherever_the_writer_pauses(tmp_path_factory, parts, cuts, size):
    content, folder = (
        conn_log(0, 1) + b"".join(b"z" + part + b"z" for part in parts) + b"\n",
        tmp_path_factory.mktemp("l"),
    )
    follower = Follower(folder / "state", files=[folder])

    for start, stop in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
        append(folder / "log", content[start:stop])
        follower.drain(size)
    follower.stop()

    assert list(follower.texts.values()) == [as_scan_frames_it(folder / "log")]


def test_document_that_is_still_being_written_gives_each_record_once(follow, folder):
    follower = follow(folder)

    for start in range(0, len(DOCUMENT), 333):
        append(folder / "export.json", DOCUMENT[start : start + 333])
        follower.drain(100)

    assert follower.numbers == upto(40) and len(follower.lines) == 40


def test_other_files_are_a_problem_only_when_named_and_cost_little(follow, folder, bytes_read):
    append(folder / "traffic.pcap", b"\xd4\xc3\xb2\xa1" + b"p" * 3_000_000)
    append(folder / "stats.log", b"counter | 1\n" * 1_000_000)
    os.mkfifo(folder / "pipe")
    follower = follow(folder)
    assert follower.drain() == [] and not follower.source.problems()
    for _ in range(20):
        append(folder / "stats.log", b"counter | 2\n")
        follower.drain()

    assert sum(bytes_read) < 2_000_000
    assert "traffic.pcap: a packet capture; run Zeek" in follow(folder / "traffic.pcap").problem()
    assert "pipe: cannot be read (it is neither a file nor a folder)" in follow(folder / "pipe").problem()


def test_zeek_rows_that_lost_their_header_are_a_problem(follow, folder):
    append(folder / "conn.log", conn_log(0, 1).splitlines(True)[-1].replace(b"1772625600", b"1772625600.000000"))

    assert "without their #fields header" in follow(folder).problem()


def test_cut_off_archive_is_a_problem_until_it_is_whole(follow, folder):
    archive = gzip.compress(records(0, 2000))
    append(folder / "eve.json.gz", archive[:-200])
    follower = follow(folder)
    assert 0 < len(follower.drain()) < 2000
    assert "eve.json.gz: the archive is cut off" in follower.problem()

    append(folder / "eve.json.gz", archive[-200:])

    assert follower.drain() == upto(2000) and not follower.source.problems()


def test_state_folder_is_not_read_and_link_loops_end(follow, tmp_path, folder, eve):
    append(tmp_path / "state" / "journal", records(100, 103))
    (folder / "sly").symlink_to(tmp_path / "state" / "journal")
    (folder / "up").symlink_to(tmp_path)

    assert follow(tmp_path).drain() == upto(3)


def test_archives_read_in_turn_are_unpacked_once_and_keep_no_descriptors(follow, folder, bytes_read):
    for number in range(100):
        append(folder / f"{number}.gz", gzip.compress(records(1500 * number, 1500 * (number + 1)), 0))
        append(folder / f"eve.json.{number}", record(150_000 + number))
    before = open_descriptors()
    follower = follow(folder)

    for key in follower.source.poll():
        follower.read(key, 20_000)
    assert open_descriptors() - before < 40
    follower.drain(20_000)

    assert len(set(follower.lines)) == len(follower.lines) == 150_100
    assert sum(bytes_read) < 2.5 * sum(path.stat().st_size for path in folder.iterdir())
    follower.start()
    assert follower.source.poll() == []
    follower.stop()
    assert open_descriptors() == before


def test_archive_of_a_log_that_was_read_live_is_not_unpacked(follow, folder, eve, bytes_read):
    append(eve, records(3, 9000))
    follower = follow(folder)
    follower.drain()
    bytes_read.clear()

    append(folder / "eve.json.1.gz", gzip.compress(eve.read_bytes(), 0))

    assert follower.source.poll() == [] and sum(bytes_read) < 50_000


def test_idle_poll_looks_at_few_files_yet_sees_a_quiet_live_one_at_once(follow, folder, eve, monkeypatch):
    for number in range(3, 1500):
        append(folder / f"day-{number // 25}" / f"eve.{number}.json", record(number))
    follower = follow(folder)
    follower.drain()
    looks, stat = [], os.stat
    monkeypatch.setattr(os, "stat", lambda *arguments, **flags: looks.append(1) or stat(*arguments, **flags))

    assert until(lambda: looks.clear() or follower.source.poll() or len(looks) < 100) is True
    append(eve, record(1500))
    assert follower.drain() == upto(1501)
    append(folder / "day-0" / "eve.3.json", record(1501))
    assert any(follower.source.poll() for _ in range(200))


def test_position_is_kept_for_a_day_after_its_last_file_is_gone(follow, folder, eve, monkeypatch):
    append(folder / "old.gz", gzip.compress(record(9)))
    follower = follow(folder)
    follower.drain()
    (folder / "old.gz").unlink()
    follower.drain()
    assert len(follower.source.present()) == 2

    tomorrow = time.monotonic() + 90_000
    monkeypatch.setattr(time, "monotonic", lambda: tomorrow)

    assert [follower.names[key] for key in follower.source.present()] == [str(eve)]

import socket
import stat
import threading

import pytest

from hixdr.adapters.lines import LONGEST_LINE, OVERLONG
from hixdr.errors import HixdrError
from hixdr.inputs.live import queued
from tests.inputs.live.following import record, records
from tests.servers import until


def connect(path, kind=socket.SOCK_STREAM):
    writer = socket.socket(socket.AF_UNIX, kind)
    until(lambda: writer.connect_ex(str(path)) == 0)
    return writer


def test_lines_of_two_writers_do_not_mix_and_an_overlong_one_costs_only_itself(follow, socket_path):
    follower = follow(sockets=[{"path": socket_path}])
    follower.drain()

    with connect(socket_path) as one, connect(socket_path) as other:
        one.sendall(record(0) + record(1)[:30])
        other.sendall(record(9, LONGEST_LINE) + record(2))
        follower.gather(3)
        one.sendall(record(1)[30:] + b"cut")

    assert follower.gather(5) == [0, 1, 2]
    assert {OVERLONG.encode(), b"cut"} < set(follower.lines)
    assert stat.S_IMODE(socket_path.stat().st_mode) == 0o660


def test_full_queue_takes_no_more_says_so_and_loses_nothing_of_a_writer_that_waits(follow, socket_path, monkeypatch):
    monkeypatch.setattr(queued, "QUEUE_BYTES", 1000)
    follower = follow(sockets=[{"path": socket_path}])
    follower.drain()

    with connect(socket_path) as writer:
        sending = threading.Thread(target=writer.sendall, args=[records(0, 40_000)])
        sending.start()
        assert "fell behind" in follower.problem() and sending.is_alive()
        assert follower.gather(40_000) == list(range(40_000))
        sending.join()


def test_socket_left_by_a_crash_is_replaced_and_removed_at_the_end(follow, socket_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as stale:
        stale.bind(str(socket_path))
    follower = follow(sockets=[{"path": socket_path, "type": "unix_dgram"}])
    follower.drain()

    with connect(socket_path, socket.SOCK_DGRAM) as writer:
        writer.send(record(0, 100_000))
        writer.send(record(1).rstrip())

    assert follower.gather(2) == [0, 1]
    follower.stop()
    assert not socket_path.exists()


def test_path_in_use_is_left_alone_until_it_is_free(follow, socket_path):
    socket_path.write_text("mine")
    follower = follow(sockets=[{"path": socket_path}])
    assert "a file that is no socket is in the way" in follower.problem()
    assert socket_path.read_text() == "mine"

    socket_path.unlink()
    until(lambda: not follower.source.problems())

    assert "another program listens there" in follow(sockets=[{"path": socket_path}]).problem()


@pytest.mark.parametrize(
    ("change", "message"), [({"path": "/tmp/" + "x" * 200}, "Choose a shorter"), ({"group": "no such"}, "no group")]
)
def test_socket_that_can_never_be_made_is_refused_at_once(follow, socket_path, change, message):
    with pytest.raises(HixdrError, match=message):
        follow(sockets=[{"path": socket_path} | change])

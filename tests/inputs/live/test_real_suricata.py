import json

import pytest

from tests.inputs.live.peers import replay
from tests.servers import until


@pytest.mark.parametrize("kind", ["unix_stream", "unix_dgram"])
def test_socket_gives_the_lines_of_the_log_file(follow, tmp_path, socket_path, kind):
    follower = follow(sockets=[{"path": socket_path, "type": kind}])
    follower.drain()
    until(socket_path.exists)

    written = replay(tmp_path, {"filetype": kind, "filename": str(socket_path)}, 1000)
    follower.gather(2000)

    assert_same(follower.lines, written)


@pytest.mark.parametrize("mode", ["list", "rpush", "channel"])
def test_redis_gives_the_lines_of_the_log_file(follow, tmp_path, redis_server, mode):
    follower = follow(redis=[{"url": redis_server.url, "mode": mode}])
    follower.drain()
    until(lambda: mode != "channel" or redis_server.client.pubsub_channels())

    server = {"server": "127.0.0.1", "port": redis_server.port, "mode": mode, "key": "suricata"}
    written = replay(tmp_path, {"filetype": "redis", "redis": server}, 1000)
    follower.gather(2000)

    assert_same(follower.lines, written)


def assert_same(received, written):
    """A flow's `timestamp` is the time of writing, Redis gets the sensor's name, and two threads write."""

    def by_type(lines):
        records = (json.loads(line) | {"timestamp": None, "host": None} for line in lines)
        return sorted(records, key=lambda one: (one["event_type"], one["event_type"] == "flow" and one["src_port"]))

    assert by_type(received) == by_type(written) and len(written) == 2000

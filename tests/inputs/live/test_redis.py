import json
import random

import pytest

from hixdr.inputs.live import queued
from tests.inputs.live.following import record
from tests.servers import make_certificate, until


def send(server, mode, numbers, **fields):
    with server.client.pipeline() as batch:
        for line in (record(number).rstrip() for number in numbers):
            if mode == "stream":
                batch.xadd("suricata", {"eve": line, **fields})
            else:
                getattr(batch, mode)("suricata", line)
        batch.execute()


@pytest.mark.parametrize("mode", ["lpush", "rpush", "stream"])
def test_crashes_before_and_after_the_commit_neither_lose_nor_repeat_a_record(follow, redis_server, mode):
    follower, chance = follow(redis=[{"url": redis_server.url, "mode": mode}]), random.Random(1)

    for start in range(0, 6000, 1200):
        send(redis_server, mode, range(start, start + 1200))
        follower.next_text()
        if chance.random() < 0.6:
            follower.commit(acknowledge=False)
        follower.start()
    follower.gather(6000)

    assert [json.loads(line)["flow_id"] for line in follower.lines] == list(range(6000))


def test_records_of_a_list_stay_in_redis_until_they_are_committed(follow, redis_server):
    send(redis_server, "lpush", range(3))
    follower = follow(redis=[{"url": redis_server.url}])
    follower.next_text()
    assert redis_server.client.xlen("suricata:hixdr") == 1

    follower.commit()

    until(lambda: redis_server.client.xlen("suricata:hixdr") == 0)
    assert redis_server.client.llen("suricata") == 0


def test_group_of_a_stream_shows_what_is_committed_and_a_new_state_goes_on_from_there(follow, redis_server):
    settings = [{"url": redis_server.url, "mode": "stream"}]
    send(redis_server, "stream", range(3))
    follower = follow(redis=settings)
    follower.next_text()
    assert redis_server.client.xinfo_groups("suricata")[0]["last-delivered-id"] == b"0-0"

    follower.commit()
    follower.stop()
    send(redis_server, "stream", [3])

    assert follow(redis=settings, state="new").gather(1) == [3]


def test_instances_share_a_stream_by_sensor(follow, redis_server):
    for number in range(6):
        send(redis_server, "stream", [number], sensor="ab"[number % 2])

    one, other = (
        follow(redis=[{"url": redis_server.url, "mode": "stream", "where": {"sensor": name}}], state=name)
        for name in "ab"
    )

    assert (one.gather(3), other.gather(3)) == ([0, 2, 4], [1, 3, 5])


def test_any_message_becomes_whole_lines(follow, redis_server):
    pretty = json.dumps(json.loads(record(0)), indent=1)
    for fields in ({"eve": pretty}, {"eve": record(1) + b"\xff\0" + record(2)}, {"other": b"\xff"}):
        redis_server.client.xadd("suricata", fields)
    follower = follow(redis=[{"url": redis_server.url, "mode": "stream"}])

    assert follower.gather(4) == [0, 1, 2]
    assert json.loads(follower.lines[-1]) == {"other": "\ufffd"}


@pytest.mark.parametrize("mode", ["lpush", "stream", "publish"])
def test_redis_that_goes_away_is_a_problem_until_it_is_back(follow, redis_server, mode):
    follower = follow(redis=[{"url": redis_server.url, "mode": mode}])

    for number in range(2):
        follower.drain()
        until(lambda: mode != "publish" or redis_server.client.pubsub_channels())
        send(redis_server, mode, [number])
        assert follower.gather(number + 1) == list(range(number + 1))
        assert not follower.source.problems()
        redis_server.stop()
        assert "Check that Redis runs there" in follower.problem()
        redis_server.start()


def test_channel_drops_what_the_queue_cannot_hold_and_says_how_much(follow, redis_server, monkeypatch):
    monkeypatch.setattr(queued, "QUEUE_BYTES", 1)
    follower = follow(redis=[{"url": redis_server.url, "mode": "channel"}])
    follower.drain()
    until(redis_server.client.pubsub_channels)

    send(redis_server, "publish", range(50))

    until(lambda: "49 records came faster" in follower.problem())
    assert follower.drain() == [0]


def test_wrong_mode_is_a_problem_and_takes_nothing(follow, redis_server):
    send(redis_server, "stream", range(3))

    assert "`mode`" in follow(redis=[{"url": redis_server.url}]).problem()
    assert redis_server.client.xlen("suricata") == 3


def test_list_is_emptied_in_a_full_redis_and_left_whole_where_its_records_cannot_be_kept(follow, redis_server):
    send(redis_server, "lpush", range(3))
    redis_server.client.config_set("maxmemory", 1)
    redis_server.client.execute_command("ACL SETUSER default -xadd")
    follower = follow(redis=[{"url": redis_server.url}])
    assert "can't run this command" in follower.problem()

    redis_server.client.execute_command("ACL SETUSER default +xadd")

    assert follower.gather(3) == [0, 1, 2]


def test_certificate_and_password_are_checked(follow, redis_server, tmp_path, monkeypatch):
    own, other = make_certificate(tmp_path / "own.pem"), make_certificate(tmp_path / "other.pem")
    redis_server.client.lpush("suricata", record(0))
    redis_server.client.save()
    redis_server.stop()
    tls = ["--port", 0, "--tls-port", redis_server.port, "--tls-cert-file", own, "--tls-key-file", own]
    redis_server.start(*tls, "--tls-auth-clients", "no", "--requirepass", "sesame")
    monkeypatch.setenv("RIGHT", "sesame")
    monkeypatch.setenv("WRONG", "barley")
    good = {"url": redis_server.url.replace("redis", "rediss"), "ca_file": own, "password": {"env": "RIGHT"}}

    assert "certificate verify failed" in follow(redis=[good | {"ca_file": other}]).problem()
    assert "mismatch" in follow(redis=[good | {"url": f"rediss://localhost:{redis_server.port}"}]).problem()
    refusal = follow(redis=[good | {"password": {"env": "WRONG"}}]).problem()
    assert "password" in refusal and "barley" not in refusal
    assert follow(redis=[good]).gather(1) == [0]

"""Against librdkafka's mock broker, which speaks Kafka's protocol on loopback."""

import socket

import pytest
from confluent_kafka import Consumer

from hixdr.inputs.live import kafka
from tests.inputs.live.peers import Broker
from tests.servers import make_certificate, serving, until


@pytest.fixture
def broker():
    return Broker()


def test_only_committed_records_are_acknowledged_and_none_comes_twice_after_a_crash(follow, broker):
    broker.send(range(40))
    follower = follow(kafka=broker.settings(partitions=[0, 1, 2, 3]))
    follower.next_text()
    follower.commit(acknowledge=False)
    follower.next_text()

    follower.start()
    assert broker.acknowledged() == 0
    broker.send(range(40, 80))

    assert follower.gather(80) == list(range(80))
    assert len(follower.texts) == 4
    until(lambda: broker.acknowledged() == 80)


def test_second_instance_takes_over_partitions_without_repeating_a_record(follow, broker, monkeypatch):
    # The mock waits out a whole session before it deals the partitions anew.
    brief = {"session.timeout.ms": 6000, "heartbeat.interval.ms": 200}
    monkeypatch.setattr(kafka, "Consumer", lambda options: Consumer(options | brief))
    broker.send(range(40))
    one = follow(kafka=broker.settings(), state="one")
    assert one.gather(40) == list(range(40))
    until(lambda: broker.acknowledged() == 40)
    other, sent = follow(kafka=broker.settings(), state="other"), 40

    def both_have_read():
        nonlocal sent
        if len(one.drain() + other.drain()) >= sent:
            broker.send(range(sent, sent + 4))
            sent += 4
        return other.numbers

    until(both_have_read)
    until(lambda: len(one.drain() + other.drain()) >= sent)

    assert sorted(one.numbers + other.numbers) == list(range(sent))
    assert len(other.texts) == 2


def test_absent_broker_and_absent_partition_are_problems(follow, broker, monkeypatch):
    assert "no partition 9" in follow(kafka=broker.settings(partitions=[9])).problem()

    monkeypatch.setattr(kafka, "_TIMEOUT", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        problem = follow(kafka=broker.settings(brokers=f"127.0.0.1:{closed.getsockname()[1]}")).problem()
    assert "refused" in problem and "Check `brokers`" in problem


def test_broker_whose_certificate_is_not_trusted_is_a_problem(follow, tmp_path, monkeypatch):
    monkeypatch.setenv("PASSWORD", "sesame")
    login = {"user": "hixdr", "password": {"env": "PASSWORD"}}
    trust = {"tls": True, "ca_file": make_certificate(tmp_path / "other.pem")}

    with serving(certificate=make_certificate(tmp_path / "own.pem")) as server:
        follower = follow(kafka=[{"brokers": f"127.0.0.1:{server.server_port}", "topic": "eve"} | trust | login])
        until(lambda: "certificate verify failed" in follower.problem(), 40)
        follower.stop()

"""`hixdr run` itself, with each kind of source in place of a PATH."""

import json
import signal
import socket

import pytest

from tests import logs
from tests.inputs.live.peers import Broker, replay, zeek_event, zeek_server
from tests.inputs.logs import zeek
from tests.running import Running
from tests.servers import until


class WithoutPath(Running):
    @property
    def arguments(self):
        return ["run", "--state", self.state, "--config", self.config]

    def hosts(self):
        return {finding.host for one in self.stored("true") for finding in one.incident.findings}

    def records(self):
        return self.health()["records"]


@pytest.fixture
def service(tmp_path):
    running = WithoutPath(tmp_path)
    yield running
    running.end(signal.SIGKILL)


def alert(host):
    return json.dumps(logs.eve(logs.signature(0, sid=int(host[-1]), src=host))).encode()


def test_each_kind_of_source_gives_its_finding_and_a_kill_repeats_no_record(service, socket_path, redis_server):
    broker = Broker()
    broker.producer.produce("eve", alert("10.0.0.1"))
    assert broker.producer.flush(60) == 0
    redis_server.client.lpush("list", alert("10.0.0.2"))
    redis_server.client.xadd("stream", {"eve": alert("10.0.0.3")})
    intel = zeek(0, **{"id.orig_h": "10.0.0.4", "seen.indicator": "203.0.113.9"})

    with zeek_server([zeek_event("intel", intel)]) as server:
        sources = {
            "sockets": [{"path": str(socket_path)}],
            "redis": [{"url": redis_server.url, "mode": mode, "key": mode} for mode in ("list", "stream")],
            "kafka": broker.settings(partitions=[0, 1, 2, 3]),
            "zeek": [{"url": server.url}],
        }
        service.configure(sources=sources)
        service.start()
        until(socket_path.exists)
        replay(service.logs, {"filetype": "unix_stream", "filename": str(socket_path)}, 1)
        until(lambda: service.hosts() >= {f"10.0.0.{n}" for n in range(1, 6)})
        until(lambda: service.records().get("used") == 6)

        service.end(signal.SIGKILL)
        service.start()
        with socket.socket(socket.AF_UNIX) as writer:
            until(lambda: writer.connect_ex(str(socket_path)) == 0)
            writer.sendall(alert("10.0.0.6"))
        broker.producer.produce("eve", alert("10.0.0.7"))
        redis_server.client.lpush("list", alert("10.0.0.8"))
        redis_server.client.xadd("stream", {"eve": alert("10.0.0.9")})
        until(lambda: service.hosts() >= {f"10.0.0.{n}" for n in range(1, 10)})

        assert until(lambda: (used := service.records()["used"]) >= 10 and used) == 10
        assert service.end() == 0 and not socket_path.exists()

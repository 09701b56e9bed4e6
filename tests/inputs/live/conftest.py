import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
import redis

from tests.conftest import require
from tests.inputs.live.following import Follower
from tests.servers import until


@pytest.fixture
def follow(tmp_path):
    followers = []

    def start(*files, state="state", **sources):
        followers.append(Follower(tmp_path / state, files=files, **sources))
        return followers[-1]

    yield start
    for follower in followers:
        follower.stop()


@pytest.fixture
def socket_path():
    """pytest's own folders have names too long for a socket."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "eve.sock")


class RedisServer:
    def __init__(self, folder):
        self.folder, self.process = folder, None
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis.from_url(self.url, protocol=2)

    def start(self, *options):
        log = self.folder / "redis.out"
        command = ["redis-server", "--bind", "127.0.0.1", "--port", self.port, "--save", "", "--dir", self.folder]
        with log.open("w") as output:
            self.process = subprocess.Popen([*map(str, (*command, *options))], stdout=output)
        until(lambda: "Ready to accept" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        self.client.close()
        self.process.kill()
        self.process.wait()


@pytest.fixture
def redis_server(tmp_path):
    require(shutil.which("redis-server"), "redis-server")
    server = RedisServer(tmp_path)
    server.start()
    yield server
    server.stop()

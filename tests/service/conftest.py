import signal

import pytest

from tests.running import Running


@pytest.fixture
def service(tmp_path):
    running = Running(tmp_path)
    yield running
    running.end(signal.SIGKILL)


@pytest.fixture
def catch_up(hixdr, service):
    """Run until the logs are read, and return every open incident."""

    def run():
        ran = hixdr(*service.arguments, "--until-idle", "0")
        assert (ran.status, "Traceback" in ran.err) == (0, False), ran.err
        return hixdr("incidents", "--state", service.state, "--format", "json", "--min-severity", "low").incidents

    return run


@pytest.fixture
def scanned(hixdr, service):
    return lambda: hixdr("scan", service.logs, "--format", "json", "--min-severity", "low").incidents

import shutil
from datetime import UTC, datetime

import pytest
from fastapi.testclient import TestClient

from hixdr.config.console import ConsoleSettings
from hixdr.console.app import make_app
from hixdr.store import accounts, incidents, ledger
from hixdr.store.database import Store
from tests.outputs.factories import make_incident

PASSWORD = "correct horse battery"


def propose(store, incident, name="block_peer", target="203.0.113.9", status="pending", needed=1, reason="It is sure."):
    now = datetime.now(UTC)
    return ledger.save(
        store, ledger.Entry(incident, name, target, "10.0.0.5", status, (reason,), now, needed=needed), "hixdr", now
    )


@pytest.fixture(scope="session")
def staffed(tmp_path_factory):
    """Made once, for a password's hash is slow on purpose."""
    folder = tmp_path_factory.mktemp("staffed")
    with Store(folder, create=True) as store:
        for name, role in (("alice", "approver"), ("bob", "approver"), ("vera", "viewer")):
            accounts.add(store, name, role, PASSWORD, "root")
        incidents.put(store, make_incident(), {})
    return folder


@pytest.fixture
def store(staffed, tmp_path):
    with Store(shutil.copytree(staffed, tmp_path / "state")) as store:
        yield store


@pytest.fixture
def visit(store):
    """A client within this process, logged in by name if one is given."""
    app = make_app(store.folder, ConsoleSettings(names=("hixdr.example",)))

    def client(name=None):
        made = TestClient(app, "http://127.0.0.1:8470")
        if name:
            token = made.post("/api/session", json={"name": name, "password": PASSWORD}).json()["token"]
            made.headers["Authorization"] = f"Bearer {token}"
        return made

    return client

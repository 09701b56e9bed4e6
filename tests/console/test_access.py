import io
import re
import socket
import time

import pytest

from hixdr.console import pages
from hixdr.store import accounts, chain, incidents
from tests.console.conftest import PASSWORD

CLOSE = ("/api/incidents/7f3a9c1e/status", {"status": "closed"})


def log_in(client, name="alice", password=PASSWORD):
    return client.post("/api/session", json={"name": name, "password": password})


def operations(client):
    paths = client.get("/api/openapi.json").json()["paths"]
    return [(method, re.sub(r"{\w+}", "1", path)) for path, own in paths.items() for method in own]


def test_nothing_is_shown_or_changed_without_a_login(visit):
    calls = [
        call for call in operations(visit("vera")) if call not in [("post", "/api/session"), ("post", "/api/welcome")]
    ]
    calls += [("get", route.path) for route in pages.pages.routes] + [("get", "/api/openapi.json")]

    assert len(calls) > 30
    assert {visit().request(method, path, json={}).status_code for method, path in calls} == {401}


def test_a_viewer_reads_and_changes_nothing(visit):
    vera = visit("vera")
    changes = [(method, path) for method, path in operations(vera) if method != "get" and path.count("/") > 2]

    assert len(changes) > 10
    assert {vera.request(method, path, json={}).status_code for method, path in changes} == {403}
    page = vera.get("/incidents/7f3a").text
    assert "No other host talks to it" in page and "Acknowledge <" not in page


def test_a_cookie_alone_or_another_origin_changes_nothing(visit, store):
    browser, (path, body) = visit(), CLOSE
    assert "HttpOnly" in log_in(browser).headers["set-cookie"]
    token = {"X-CSRF-Token": re.search('data-csrf="(.+?)"', browser.get("/").text)[1]}

    assert browser.post(path, json=body).status_code == 403
    assert browser.post(path, json=body, headers={"X-CSRF-Token": "guess"}).status_code == 403
    for origin in ("http://evil.test", "http://127.0.0.1:9999", "null"):
        assert browser.post(path, json=body, headers=token | {"Origin": origin}).status_code == 403
    assert incidents.load(store, "7f3a").status == "open"
    assert browser.post(path, json=body, headers=token | {"Origin": "http://127.0.0.1:8470"}).status_code == 204
    assert incidents.load(store, "7f3a").changed_by == "alice"


def test_only_its_own_names_are_answered(visit):
    alice = visit("alice")
    wanted = {"localhost:9000": 200, "hixdr.example": 200, "evil.test:8470": 421, "127.0.0.1.evil.test": 421}

    answers = {name: alice.get("/", headers={"Host": name}) for name in wanted}

    assert {name: answer.status_code for name, answer in answers.items()} == wanted
    assert all("default-src 'none'" in answer.headers["content-security-policy"] for answer in answers.values())


@pytest.mark.parametrize("name", ["alice", "nobody"])
def test_guessing_is_slowed_alike_for_real_and_made_up_names(visit, monkeypatch, name):
    client, clock = visit(), [time.monotonic()]
    monkeypatch.setattr("hixdr.console.sessions.monotonic", lambda: clock[0])

    assert [log_in(client, name, "wrong").status_code for _ in range(5)] == [401] * 5
    refused = log_in(client, name.upper())
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "5")
    clock[0] += 6
    assert log_in(client, name).status_code == (200 if name == "alice" else 401)


def test_a_session_ends_with_its_time_its_password_or_its_account(visit, store, hixdr, monkeypatch):
    alice, bob, vera, leaver = visit("alice"), visit("bob"), visit("vera"), visit("alice")
    monkeypatch.setattr("sys.stdin", io.StringIO("another long password\r\n"))

    assert hixdr("accounts", "password", "bob", "--state", store.folder).status == 0
    assert hixdr("accounts", "remove", "VERA", "--state", store.folder).status == 0
    assert hixdr("accounts", "role", "alice", "viewer", "--state", store.folder).status == 0
    leaver.delete("/api/session")

    assert [client.get("/").status_code for client in (alice, bob, vera, leaver)] == [200, 401, 401, 401]
    assert alice.post(CLOSE[0], json=CLOSE[1]).status_code == 403
    assert log_in(visit(), "bob", "another long password").status_code == 200
    tomorrow = time.time() + 86_400
    monkeypatch.setattr("hixdr.console.sessions.time", lambda: tomorrow)
    assert alice.get("/").status_code == 401


@pytest.mark.parametrize(
    ("name", "password", "said"),
    [
        ("Alice", PASSWORD, "already"),
        ("HIXDR", PASSWORD, "cannot name"),
        ("a b", PASSWORD, "cannot name"),
        ("eve", "short", "12 to"),
    ],
)
def test_a_bad_account_is_refused_with_the_cause(hixdr, store, monkeypatch, name, password, said):
    monkeypatch.setattr("sys.stdin", io.StringIO(password))

    run = hixdr("accounts", "add", name, "--state", store.folder)

    assert run.status == 2 and said in " ".join(run.err.split())


def test_a_new_account_is_a_viewer_on_record_and_its_password_is_nowhere(hixdr, store, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(PASSWORD + "\n"))

    hixdr("accounts", "add", "eve", "--state", store.folder)

    assert ["eve", "viewer"] in map(str.split, hixdr("accounts", "list", "--state", store.folder).out.splitlines())
    assert list(chain.entries(store, "subject = ?", [accounts.SUBJECT]))[-1].details == {
        "name": "eve",
        "role": "viewer",
    }
    assert not any(PASSWORD.encode() in path.read_bytes() for path in store.folder.iterdir())


def test_the_first_account_needs_the_invitation_which_works_once(visit, store):
    store.db.execute("DELETE FROM accounts")
    client = visit()
    client.app.state.sessions.invitation = "printed"

    def welcome(name, invitation):
        return client.post("/api/welcome", json={"name": name, "password": PASSWORD, "invitation": invitation})

    assert [welcome("eve", guess).status_code for guess in ("", "guess")] == [403, 403]
    assert welcome("dana", "printed").json()["role"] == "approver"
    assert welcome("eve", "printed").status_code == 403


def test_bad_requests_get_a_reason_and_no_echo(visit):
    alice, json = visit("alice"), {"Content-Type": "application/json"}

    assert alice.post(CLOSE[0], json={"status": "closed", "note": "x" * 100_000}).status_code == 413
    assert alice.post(CLOSE[0], content='{"status": "closed", "note": "\\ud800"}', headers=json).status_code == 422
    assert alice.post(CLOSE[0], content="[" * 50_000, headers=json).status_code in (400, 422)
    assert "secret" not in log_in(alice, password="secret" * 99).text
    assert "There is no incident" in alice.get("/incidents/nothing").text
    for path in (f"/api/actions/{10**30}/approve", f"/api/models/{10**30}/promote"):
        assert alice.post(path).status_code == 404


def test_a_port_in_use_is_named(hixdr, store):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = hixdr("console", "--state", store.folder, "--port", taken.getsockname()[1])

    assert run.status == 2 and "(Address already in use). Give another with --port" in run.err

import shutil
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hixdr.console import drawings, queue
from hixdr.detect.drift import FEATURES
from hixdr.incidents.model import Grounds
from hixdr.models.bundle import SHIPPED
from hixdr.store import incidents, versions
from hixdr.store.database import Store
from tests.console.conftest import propose
from tests.outputs.factories import HOUR, NINE, make_finding, make_incident


@pytest.fixture
def alice(visit):
    return visit("alice")


def test_the_queue_is_ranked_searched_and_filtered(alice, store):
    login = make_finding(kind="privilege_use", host="10.0.0.50", host_name="db_1", user="Deploy")
    names = {"host": "10.0.0.50", "hosts": ("10.0.0.50",), "peers": ("2001:db8::9",), "domains": ("evil.test",)}
    other = make_incident(
        id="b2", priority=5, summary="10.0.0.50 sent 100%.", findings=(make_finding(host_name=None), login), **names
    )
    incidents.put(store, other, {})
    incidents.put(store, make_incident(id="c3", severity="low", priority=-1, end=NINE + 9 * HOUR), {})
    incidents.put(store, make_incident(id="d4"), {})
    incidents.triage(store, "d4", "closed", "bob")

    def found(**wanted):
        return [row["id"] for row in alice.get("/api/incidents", params=wanted).json()["rows"]]

    assert found() == ["b2", "7f3a9c1e"]
    assert found(severity="low", order="latest")[0] == "c3"
    assert found(status="closed") == ["d4"]
    assert found(q="10.0.0.5") == found(q="7F3A") == found(q="other talks") == ["7f3a9c1e"]
    for q in ("deploy", "DB_1", "evil[.]test", "2001:DB8:0::9", "%", "t1071 sent"):
        assert found(q=q) == ["b2"], q
    assert found(kind="privilege_use") == ["b2"]
    assert found(q="' OR 1 --") == found(page=2) == []
    assert alice.get("/api/incidents").json()["rows"][0]["also"] == ["privilege_use"]


def test_pages_of_the_queue_hold_each_incident_once(store):
    with store.transaction():
        for number in range(120):
            incidents.put(store, make_incident(id=f"{number:04}", priority=number % 3), {})

    ids = [row.id for page in (1, 2, 3) for row in queue.search(store, queue.Filter(page=page)).rows]

    assert len(ids) == len(set(ids)) == 121


@given(st.text(max_size=40))
def test_any_search_is_only_a_search(staffed, words):
    with Store(staffed) as store:
        found = queue.search(store, queue.Filter(q=words))

    assert len(found.rows) == found.total <= 1


def test_a_verdict_on_what_has_grown_since_it_was_read_is_refused(alice, store):
    gist = alice.get("/api/incidents/7f3a").json()["gist"]
    incidents.put(store, make_incident(severity="critical"), {})

    answer = alice.post("/api/incidents/7f3a9c1e/verdict", json={"verdict": "false-positive", "gist": gist})

    assert answer.status_code == 409 and "has changed" in answer.json()["detail"]
    assert alice.get("/api/marks").json() == []


def test_two_approvals_take_two_people(alice, visit, store):
    path = f"/api/actions/{propose(store, '7f3a9c1e', needed=2).id}/approve"

    assert alice.post(path).json()["status"] == "pending"
    assert alice.post(path).status_code == 409
    assert visit("bob").post(path).json()["status"] == "intended"
    assert [entry["approvers"] for entry in alice.get("/api/actions?status=intended").json()] == [["alice", "bob"]]


def test_undoing_all_pauses_automatic_actions_until_somebody_resumes(alice, store):
    propose(store, "7f3a9c1e", status="intended")

    assert [entry["status"] for entry in alice.post("/api/actions/undo", json={}).json()] == ["undone"]
    assert "are paused" in alice.get("/actions").text
    alice.post("/api/actions/resume")
    assert "are paused" not in alice.get("/actions").text


def test_health_shows_precision_drift_and_a_candidate_that_can_be_promoted(alice, store):
    shutil.copytree(SHIPPED, store.folder / "draft")
    versions.add(
        store, store.folder / "draft", versions.Trial(400, (390, 390), 900, (9, 8), 3, (3, 3), 12, (12, 2)), "bob"
    )
    store.db.execute(
        "INSERT INTO drifts VALUES (1969000, ?)",
        [f'[{{"feature": "{FEATURES[0]}", "ks": 0.5, "js": 0.4, "rose": true}}]'],
    )
    alice.post("/api/incidents/7f3a/verdict", json={"verdict": "true-positive"})

    page = alice.get("/health").text
    assert all(text in page for text in ("100%", "KS 0.50", "/api/models/1/promote"))
    assert alice.post("/api/models/1/promote").json()["status"] == "current"
    assert "Version 1 is in force" in alice.get("/health").text
    assert alice.post("/api/models/rollback").json() == {"version": 0}
    assert alice.get("/api/health").json()["versions"][0]["status"] == "dropped"


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(0, 5), st.none() | st.integers(0, 9), st.booleans()), min_size=1, max_size=20))
def test_the_graph_keeps_its_boxes_apart_and_in_view(links):
    findings = tuple(
        replace(make_finding(), host=f"h{host}", peer=peer and f"h{peer}", grounds=Grounds(outbound=outbound))
        for host, peer, outbound in links
    )

    graph = drawings.graph(make_incident(host=findings[0].host, findings=findings))

    assert findings[0].host in {node.name for node in graph.nodes}
    for node in graph.nodes:
        assert 0 <= node.x <= graph.width - drawings.BOX_WIDTH and 0 < node.y < graph.height
        assert [
            other for other in graph.nodes if other.x == node.x and abs(other.y - node.y) < drawings.BOX_HEIGHT
        ] == [node]

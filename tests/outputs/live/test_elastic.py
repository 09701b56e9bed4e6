"""What needs no real cluster. The rest is in tests/test_opensearch.py."""

import base64
import json
import re
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta, timezone

import pytest

from hixdr.config import Settings
from hixdr.errors import HixdrError
from hixdr.incidents.model import Grounds
from hixdr.outputs.live.jobs import jobs
from hixdr.store import incidents, ledger
from hixdr.store.database import Store
from tests import behaviours, logs, make_dashboards
from tests.outputs.factories import NINE
from tests.outputs.live.delivering import COMMUNITY_ID, UID, deliver, put
from tests.servers import make_certificate, serving

MAPPED = json.loads((make_dashboards.FOLDER / "index-template.json").read_text())["template"]["mappings"]["properties"]


def accept(request):
    return 200, {"items": [{"index": {"status": 201}}] * (request.body.count(b"\n") // 2)}


def indexed(store, **outputs):
    with serving(accept) as server:
        deliver(store, {"elastic": {"url": server.url}, **outputs})
    return [
        json.loads(line) for each in server.requests if each.path == "/_bulk" for line in each.body.splitlines()[1::2]
    ]


def fields(value, path=""):
    """Each path with its value, as an index sees them: a list is any number of values."""
    if isinstance(value, list):
        for item in value:
            yield from fields(item, path)
        return
    yield path, value
    for key, item in value.items() if isinstance(value, dict) else ():
        yield from fields(item, f"{path}.{key}".lstrip("."))


def fill(store, at=NINE):
    lines = [f"1.0\t{UID}\t{COMMUNITY_ID}", '{"flow_id":7}']
    put(
        store, "a", lines, {"user": "ana", "domain": "evil.test", "start": at}, domains=("evil.test",), start=at, end=at
    )
    put(
        store, "b", finding={"peer": None, "port": None, "host": "laptop"}, host="laptop", host_name=None, techniques=()
    )
    put(store, "c", finding={"grounds": Grounds(outbound=True)})
    incidents.set_status(store, "b", "merged", "hixdr", into="a")
    placed = {"until": at, "approvers": ("ana",), "placements": (ledger.Placement("nftables", "placed"),)}
    for target, more in (("203.0.113.9", placed), (None, {})):
        ledger.save(
            store, ledger.Entry("a", "block_peer", target, "10.0.0.5", "active", ("Yes.",), at, **more), "ana", at
        )


def test_across_all_outputs_each_field_keeps_one_type(store, tmp_path):
    fill(store)
    documents = indexed(store, wazuh={"file": tmp_path / "wazuh.json"})
    documents += map(json.loads, (tmp_path / "wazuh.json").read_text().splitlines())

    types = defaultdict(set)
    for path, value in fields(documents):
        types[path].add(type(value))

    assert {path: found for path, found in types.items() if len(found) > 1} == {}
    assert {"integration", "hixdr.chain.hash", "hixdr.response.status", "hixdr.top_findings.kind"} <= set(types)


def test_the_template_maps_exactly_the_fields_that_are_written(store):
    fill(store)

    written = {path for path, value in fields(indexed(store)) if not isinstance(value, dict)}

    unindexed = tuple(name for name, field in MAPPED.items() if field["type"] == "object")
    assert {path for path in written if not path.startswith(unindexed)} == set(MAPPED) - {*unindexed, "error.message"}


def test_every_time_is_rfc_3339_in_utc_whatever_the_machines_zone(store, monkeypatch):
    try:
        with monkeypatch.context() as machine:
            machine.setenv("TZ", "NPT-5:45")
            time.tzset()
            fill(store, NINE.astimezone(timezone(timedelta(hours=-7), "Mountain Standard Time")))
            documents = indexed(store)
    finally:
        time.tzset()

    times = [(path, value) for path, value in fields(documents) if re.match(r"\d{4}-\d\d", str(value))]
    assert {path for path, _ in times} >= {name for name, field in MAPPED.items() if field["type"] == "date"}
    assert all(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{6})?Z", value) for _, value in times)
    assert documents[0]["@timestamp"] == "2026-03-04T09:00:00Z"
    assert abs(datetime.fromisoformat(documents[0]["event"]["created"]) - datetime.now(UTC)) < timedelta(hours=1)


def test_old_logs_give_incidents_dated_by_their_traffic(scan, tmp_path):
    records = [record | {"ts": record["ts"] - 366 * 86_400} for record in behaviours.beacon(port=4444)]
    scan(records, "--state", tmp_path / "old")

    with Store(tmp_path / "old") as store:
        (document,) = [each for each in indexed(store) if each["event"]["kind"] == "alert"]

    first, last = (datetime.fromtimestamp(records[at]["ts"], UTC) for at in (0, -1))
    for written, traffic in ((document["event"]["start"], first), (document["@timestamp"], last)):
        assert abs(datetime.fromisoformat(written) - traffic) < timedelta(minutes=2)
    assert (document["source"]["ip"], document["destination"]["ip"]) == (logs.HOST, logs.STRANGER)
    assert document["hixdr"]["zeek_uids"][0] in {record["uid"] for record in records}


def test_logins_come_from_a_file_or_the_environment_and_go_only_to_a_trusted_server(store, tmp_path, monkeypatch):
    certificate = make_certificate(tmp_path / "ca.pem")
    (tmp_path / "password").write_bytes("\ufeffpäss\r\n".encode())
    monkeypatch.setenv("KEY", "a2V5")
    logins = {
        f"Basic {base64.b64encode('ana:päss'.encode()).decode()}": {
            "user": "ana",
            "password": {"file": tmp_path / "password"},
        },
        "ApiKey a2V5": {"api_key": {"env": "KEY"}},
    }
    for header, login in logins.items():
        put(store)
        with serving(accept, certificate) as server:
            with pytest.raises(HixdrError, match="not trusted"):
                deliver(store, {"elastic": {"url": server.url, **login}})
            assert server.requests == []
            deliver(store, {"elastic": {"url": server.url, "ca_file": certificate, **login}})

        assert {request.headers["Authorization"] for request in server.requests} == {header}


def test_a_key_of_several_lines_is_refused_without_being_shown(store, monkeypatch):
    monkeypatch.setenv("KEY", "s3cr3t\nX-Other: 1")
    put(store)

    with serving(accept) as server, pytest.raises(HixdrError, match="api_key") as error:
        deliver(store, {"elastic": {"url": server.url, "api_key": {"env": "KEY"}}})

    assert "s3cr3t" not in str(error.value)


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        ((401, b"Unauthorized"), "Check the user and password"),
        ((403, {"error": {"reason": "no permissions\x1b[2J"}}), r"no permissions \[2J\. Give the login"),
        ((200, b"<html>Kibana</html>"), "not the dashboard's"),
        ((302, b"", ("Location", "/login")), "redirects"),
        ((200, {}), "answered for 0 of 1"),
    ],
)
def test_a_wrong_login_or_server_is_explained_and_loses_nothing(store, answer, advice):
    put(store)

    with serving(lambda _: answer) as server, pytest.raises(HixdrError, match=advice):
        deliver(store, {"elastic": {"url": server.url}})

    assert indexed(store)[0]["event"]["id"] == "7f3a9c1e"


def test_a_role_that_may_only_write_is_asked_for_nothing_else(store):
    put(store)

    with serving(accept) as server:
        deliver(store, {"elastic": {"url": server.url, "install_template": False}})

    assert {request.path for request in server.requests} == {"/_bulk"}


def test_with_nothing_new_nothing_is_sent(store):
    fill(store)
    with serving(accept) as server:
        running = jobs(Settings.model_validate({"outputs": {"elastic": {"url": server.url}}}))
        for _ in range(2):
            server.requests.clear()
            for job in running:
                job.turn(store)

    assert server.requests == []


def test_the_saved_objects_are_up_to_date_and_refer_only_to_each_other():
    objects = make_dashboards.saved_objects()
    known = {(each["type"], each["id"]) for each in objects}

    assert (make_dashboards.FOLDER / "hixdr.ndjson").read_text() == make_dashboards.ndjson()
    assert len(known) == len(objects)
    for each in objects:
        used = re.findall(r'RefName\\": \\"([^\\]+)', json.dumps(each["attributes"]))
        assert used == [reference["name"] for reference in each["references"]]
        assert {(reference["type"], reference["id"]) for reference in each["references"]} <= known

"""Everything that needs a real OpenSearch, in one file so that it is started once."""

import json
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest
import yaml

from hixdr.config import Settings
from hixdr.config.elastic import IndexSource
from hixdr.errors import HixdrError
from hixdr.incidents.model import Grounds
from hixdr.inputs.live.index import IndexLink
from hixdr.inputs.live.queued import QueuedSource
from hixdr.inputs.live.shards import ShardReader
from hixdr.outputs.live import bulk
from hixdr.outputs.live.jobs import jobs, sinks
from hixdr.outputs.live.sink import sample_change
from hixdr.store import chain, incidents, ledger
from hixdr.store.database import Store
from tests import behaviours, logs, make_dashboards
from tests.conftest import ROOT
from tests.outputs.factories import HOSTILE, NINE, make_finding
from tests.outputs.live.delivering import COMMUNITY_ID, UID, deliver, put
from tests.servers import OpenSearch, running_opensearch, serving, until

pytestmark = pytest.mark.xdist_group("opensearch")

INCIDENTS, ACTIONS = "hixdr-incidents-default", "hixdr-actions-default"


@pytest.fixture(scope="module")
def server():
    with running_opensearch() as running:
        yield running


@pytest.fixture
def siem(server):
    server("DELETE", "/hixdr-*,wazuh-*,logs-*")
    return server


@pytest.fixture
def network(siem, monkeypatch):
    """The way to the SIEM, with faults to order."""
    monkeypatch.setattr(bulk, "_PAUSES", (0, 0, 0))
    with serving(siem.forward) as proxy:
        yield proxy


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "state", create=True) as opened:
        yield opened


def send(store, to, **settings):
    deliver(store, {"elastic": {"url": to.url, **settings}})


def act(store, status, **changes):
    entry = ledger.Entry("a", "block_peer", "203.0.113.9", "10.0.0.5", status, ("It is a beacon.",), NINE)
    return ledger.save(store, replace(entry, **changes), "hixdr", NINE)


def ids(documents):
    return sorted(document["event"]["id"] for document in documents)


def bulks(network):
    """The ids in each request for the incidents' index."""
    bodies = [each.body.splitlines() for each in network.requests if INCIDENTS.encode() in each.body]
    return [[json.loads(line)["event"]["id"] for line in lines[1::2]] for lines in bodies]


def test_an_incident_is_one_ecs_document_that_follows_its_changes(siem, store):
    finding = {"user": "ana", "grounds": Grounds(outbound=True)}
    put(store, "a", lines=[f"1.0\t{UID}\t{COMMUNITY_ID}"], finding=finding)
    put(store, "b")
    send(store, siem)
    incidents.set_status(store, "a", "merged", "hixdr", into="b")
    send(store, siem)

    wanted = [
        "source.ip:10.0.0.0\\/8 destination.ip:203.0.113.9 destination.port:443 user.name:ana host.name:web01",
        "threat.technique.id:T1071 threat.technique.subtechnique.id:T1071.001 event.kind:alert event.severity:73",
        f'network.community_id:"{COMMUNITY_ID}" hixdr.zeek_uids:{UID} hixdr.status:merged hixdr.merged_into:b',
    ]
    assert ids(siem.documents(INCIDENTS, " AND ".join(" ".join(wanted).split()))) == ["a"]
    assert ids(siem.documents(INCIDENTS)) == ["a", "b"]


def test_actions_and_each_new_head_of_the_chain_are_indexed(siem, store):
    entry = act(store, "active", reasons=("It ran curl -u ana:hunter2.",))
    send(store, siem)
    first = store.fact(chain.HEAD)
    act(store, "undone", id=entry.id, reasons=entry.reasons)
    send(store, siem)
    send(store, siem)

    (action,) = siem.documents(ACTIONS)
    assert (action["hixdr"]["response"]["status"], action["event"]["reason"]) == (
        "undone",
        "It ran curl -u ana:[masked]",
    )
    heads = sorted((each["hixdr"]["chain"] for each in siem.documents("hixdr-chain-*")), key=lambda head: head["entry"])
    assert heads == [{k: v for k, v in head.items() if k != "at"} for head in (first, store.fact(chain.HEAD))]


def test_two_instances_share_the_indices_without_overwriting_each_other(siem, tmp_path):
    for name in ("north", "south"):
        with Store(tmp_path / name, create=True) as store:
            put(store)
            act(store, "active")
            send(store, siem, observer=name)

    for index in (INCIDENTS, ACTIONS):
        assert sorted(each["observer"]["name"] for each in siem.documents(index)) == ["north", "south"]


def test_a_renamed_machine_goes_on_with_the_same_documents(siem, store, monkeypatch):
    for name in ("container1", "container2"):
        monkeypatch.setattr("socket.gethostname", lambda name=name: name)
        put(store)
        send(store, siem)

    assert len(siem.documents(INCIDENTS)) == 1


def test_the_most_hostile_and_the_largest_incident_are_stored_and_add_no_field(siem, store):
    text = HOSTILE.replace("\udcff", "") * 400
    named = {"host": text, "host_name": text, "summary": text, "techniques": (text,)}
    many = [f"10.1.{number // 250}.{number % 250}" for number in range(1000)]
    put(store, "a", finding={"user": text, "domain": text, "peer": "-", **named}, score=float("nan"), **named)
    put(store, "b", host="fe80::1%eth0", hosts=tuple(many), findings=tuple(make_finding(host=host) for host in many))
    act(store, "failed", target=text, host=text, reasons=(text,), placements=(ledger.Placement(text, "due", text),))

    send(store, siem)

    assert ids(siem.documents("hixdr-*", "event.kind:(alert OR event)")) == ["1", "a", "b"]
    assert siem.documents(INCIDENTS, "event.id:b")[0]["hixdr"]["count"]["findings"] == 1000
    assert len({json.dumps(index) for index in siem("GET", "/hixdr-*/_mapping").values()}) == 1


@pytest.mark.parametrize("fault", [None, (503, b"<html>"), (429, {"error": {"reason": "circuit breaker"}})])
def test_a_siem_that_is_down_for_a_while_loses_nothing(siem, network, store, fault):
    running = jobs(Settings.model_validate({"outputs": {"elastic": {"url": network.url}}}))
    put(store, "a")
    for job in running:
        job.turn(store)

    network.answer = lambda _: fault
    for id in "bcd":
        put(store, id)
        act(store, "active")
        for job in running[:2]:
            with pytest.raises(HixdrError, match=network.url):
                job.turn(store)
    incidents.set_status(store, "a", "closed", "ana")
    network.answer = siem.forward
    for job in running:
        job.turn(store)

    assert ids(siem.documents(INCIDENTS, "hixdr.status:open")) == ["b", "c", "d"]
    assert ids(siem.documents(ACTIONS)) == ["1", "2", "3"]


def test_an_answer_that_is_lost_doubles_nothing(siem, network, store):
    put(store, "a")
    for lost in (b"hixdr-incidents", b"hixdr-chain"):
        network.answer = lambda request, lost=lost: [siem.forward(request), None][lost in request.body]
        with pytest.raises(HixdrError):
            send(store, network)

    send(store, siem)

    assert len(siem.documents(INCIDENTS)) == len(siem.documents("hixdr-chain-*")) == 1


def test_only_the_items_that_were_turned_away_are_sent_again(siem, network, store):
    def busy_for_the_second(request):
        if bulks(network) != [["a", "b", "c"]]:
            return siem.forward(request)
        lines = request.body.splitlines(keepends=True)
        answer = json.loads(siem.forward(replace(request, body=b"".join(lines[:2] + lines[4:])))[1])
        answer["items"].insert(1, {"index": {"status": 429, "error": {"type": "rejected_execution_exception"}}})
        return 200, answer

    network.answer = busy_for_the_second
    for id in "abc":
        put(store, id)

    send(store, network)

    assert bulks(network) == [["a", "b", "c"], ["b"]]
    assert ids(siem.documents(INCIDENTS)) == ["a", "b", "c"]


def test_a_request_that_is_too_large_is_split(siem, network, store):
    network.answer = lambda request: (413, b"") if len(request.body) > 5000 else siem.forward(request)
    for id in "abcde":
        put(store, id)
    put(store, "f", summary="x" * 2000, finding={"summary": "y" * 2000})

    send(store, network)

    assert ids(siem.documents(INCIDENTS, "event.kind:alert")) == list("abcde")
    assert ids(siem.documents(INCIDENTS, "event.kind:pipeline_error")) == ["f"]


def test_a_document_that_does_not_fit_blocks_no_other_and_is_on_record(siem, store, caplog):
    siem("PUT", f"/{INCIDENTS}", {"mappings": {"properties": {"user.name": {"type": "long"}}}})
    put(store, "a")
    put(store, "b", finding={"user": "ana"})
    put(store, "c")

    with caplog.at_level(logging.WARNING):
        send(store, siem)

    assert ids(siem.documents(INCIDENTS, "event.kind:alert")) == ["a", "c"]
    (stand_in,) = siem.documents(INCIDENTS, "event.kind:pipeline_error AND event.id:b")
    assert "user.name" in stand_in["error"]["message"]
    assert "user.name" in caplog.text
    assert [row[0] for row in store.db.execute("SELECT subject FROM history WHERE what = 'undelivered'")] == ["b"]


@pytest.mark.parametrize(
    ("breaks", "mends"),
    [
        (("POST", f"/{INCIDENTS}/_close"), ("POST", f"/{INCIDENTS}/_open")),
        [("PUT", f"/{INCIDENTS}/_settings", {"index.blocks.write": on}) for on in (True, False)],
        [("PUT", f"/{INCIDENTS}/_settings", {"index.blocks.read_only_allow_delete": on}) for on in (True, False)],
    ],
    ids=["closed", "read-only", "full disk"],
)
def test_an_index_that_refuses_everything_gets_it_all_later(siem, network, store, breaks, mends):
    put(store, "a")
    send(store, network)
    siem(*breaks)
    put(store, "b")

    with pytest.raises(HixdrError, match=r"closed|block"):
        send(store, network)
    siem(*mends)
    send(store, network)

    assert ids(siem.documents(INCIDENTS, "event.kind:alert")) == ["a", "b"]


def test_the_template_is_put_back_before_a_write_and_spares_wazuhs_indices(siem, store):
    put(store)
    send(store, siem)
    siem("DELETE", "/hixdr-*")
    siem("DELETE", "/_index_template/hixdr")
    put(store)

    send(store, siem)

    assert siem("GET", f"/{INCIDENTS}/_mapping")[INCIDENTS]["mappings"]["dynamic"] == "false"
    assert siem("POST", "/_index_template/_simulate_index/wazuh-alerts-4.x-2026.03.04") == {}


def test_a_check_writes_nothing_and_a_test_stays_out_of_the_queue(siem):
    with closing(sinks(Settings.model_validate({"outputs": {"elastic": {"url": siem.url}}}))[0]) as sink:
        assert "answers" in sink.check()
        assert siem("GET", "/hixdr-*") == {}
        query = sink.send_test(sample_change()).split()[-1]

    assert len(siem.documents(INCIDENTS, query)) == 1
    assert siem.documents(INCIDENTS, make_dashboards.OPEN) == []


def shipped(kind):
    lines = (ROOT / "plugins" / "kibana" / "hixdr.ndjson").read_text().splitlines()
    return {each["id"]: each["attributes"] for each in map(json.loads, lines) if each["type"] == kind}


def query_of(attributes):
    text = json.loads(attributes["kibanaSavedObjectMeta"]["searchSourceJSON"])["query"]["query"]
    return {"query_string": {"query": text}}


@pytest.fixture
def triage(siem, store):
    put(store, "beacon", priority=1, domains=("evil.test",), finding={"user": "ana"})
    put(store, "unsure", severity="medium", score=0.55, host="10.0.0.2", techniques=(), finding={"kind": "surge"})
    put(
        store,
        "novel",
        resembles="unlike anything known",
        host="10.0.0.3",
        techniques=("T1046",),
        finding={"kind": "scan"},
    )
    for status in ("closed", "false", "merged", "withdrawn"):
        put(store, status, score=0.6, host="10.0.0.9", techniques=("T1110",))
        incidents.set_status(store, status, status, "ana")
    incidents.set_status(store, "novel", "acknowledged", "ana")
    for status in ("active", "shadow", "refused", "pending"):
        act(store, status)
    send(store, siem)
    siem("PUT", "/hixdr-incidents-odd", {"mappings": {"properties": {"user.name": {"type": "long"}}}})
    with Store(store.folder.with_name("other"), create=True) as other:
        put(other, "odd", finding={"user": "ana"})
        send(other, siem, namespace="odd")
    siem("POST", "/hixdr-*/_refresh")
    return shipped("index-pattern")["hixdr"]["title"]


def test_every_saved_search_finds_its_documents_in_order_and_can_fill_its_columns(siem, triage):
    found = {}
    for id, search in shipped("search").items():
        sort = [{field: order} for field, order in search["sort"]]
        request = {"query": query_of(search), "sort": sort, "fields": search["columns"]}
        hits = siem("POST", f"/{triage}/_search?allow_partial_search_results=false", request)["hits"]["hits"]
        found[id.removeprefix("hixdr-")] = [hit["_source"]["event"]["id"] for hit in hits]
        assert {field for hit in hits for field in hit["fields"]} == set(search["columns"]), id

    assert found == {
        "open": ["beacon", "novel", "unsure"],
        "by-host": ["unsure", "novel", "beacon", "closed"],
        "by-technique": ["novel", "beacon", "closed"],
        "beacons": ["beacon", "closed"],
        "uncertain": ["novel", "unsure"],
        "actions": ["1"],
        "actions-waiting": ["4"],
        "refused": ["odd"],
    }


def test_every_chart_has_something_to_count(siem, triage):
    for id, chart in shipped("visualization").items():
        for bucket in json.loads(chart["visState"])["aggs"][1:]:
            interval = {"calendar_interval": "day"} if bucket["type"] == "date_histogram" else {}
            counts = {"counts": {bucket["type"]: {"field": bucket["params"]["field"], **interval}}}
            answer = siem("POST", f"/{triage}/_search", {"query": query_of(chart), "aggs": counts})
            assert answer["aggregations"]["counts"]["buckets"], id


def alert(number, age=0.0, **more):
    at = datetime.fromtimestamp(time.time() - age, UTC).isoformat(timespec="milliseconds")
    return {"@timestamp": at, "timestamp": at, **logs.wazuh(0)["document"], "id": str(number), **more}


def make_index(siem, name, shards=3):
    """As Wazuh's template has it, but refreshed only when a test says so."""
    settings = {"number_of_shards": shards, "number_of_replicas": 0, "refresh_interval": -1}
    siem(
        "PUT",
        f"/{name}",
        {"settings": settings, "mappings": {"dynamic": False, "properties": {"@timestamp": {"type": "date"}}}},
    )


class Follower:
    def __init__(self, url, **settings):
        self.settings, self.position = IndexSource(url=url, **settings), None
        self.restart()

    def restart(self):
        self.reader = ShardReader(self.settings, json.loads(json.dumps(self.position)))

    def lines(self):
        text = b""
        for chunk, position in self.reader.catch_up():
            text, self.position = text + chunk, position
        return text.splitlines()

    def read(self):
        return [int(json.loads(line)["id"]) for line in self.lines()]


def test_the_first_start_reads_the_last_day_of_all_shards_and_indices_in_order_of_time(siem):
    for name, numbers in (("wazuh-alerts-1", range(1200)), ("wazuh-alerts-2", range(1200, 3000))):
        make_index(siem, name)
        siem.add(
            name,
            [
                alert(number, age=86_400 + 60_000 - 100 * number if number < 590 else 3000 - number)
                for number in numbers
            ],
        )

    assert Follower(siem.url).read() == list(range(590, 3000))


def test_late_documents_are_read_and_none_twice_across_restarts(siem):
    make_index(siem, "wazuh-alerts-1")
    follower, same_moment = Follower(siem.url), alert(0)
    siem.add("wazuh-alerts-1", [same_moment | {"id": str(number)} for number in range(20)])
    assert sorted(follower.read()) == list(range(20))

    siem.add("wazuh-alerts-1", [alert(20, age=30 * 86_400), alert(21, age=-86_400)], refresh=False)
    assert follower.read() == []
    follower.restart()
    siem.add("wazuh-alerts-2", [alert(22, age=3600)])
    siem("POST", "/wazuh-alerts-1/_refresh")
    assert sorted(follower.read()) == [20, 21, 22]

    follower.restart()
    assert follower.read() == []


def test_under_several_writers_at_once_every_document_is_read_exactly_once(siem):
    def write(first):
        own = OpenSearch(siem.url)
        for start in range(first, first + 500, 50):
            own.add("wazuh-alerts-1", [alert(number, age=number % 7 * 600) for number in range(start, start + 50)])

    make_index(siem, "wazuh-alerts-1")
    follower, numbers = Follower(siem.url, settle=3600), []
    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, first) for first in (0, 500, 1000)]
        while not all(writer.done() for writer in writers):
            numbers += follower.read()
            follower.restart()
    until(lambda: numbers.extend(follower.read()) or len(numbers) >= 1500)

    assert sorted(numbers) == list(range(1500))


def test_a_write_that_becomes_searchable_after_a_later_one_is_waited_for(siem, network):
    def hide_the_second(request):
        status, body = siem.forward(request)
        answer = json.loads(body)
        if "hits" in answer:
            answer["hits"]["hits"] = [hit for hit in answer["hits"]["hits"] if hit["sort"][0] != 1]
        return status, answer

    make_index(siem, "wazuh-alerts-1", shards=1)
    siem.add("wazuh-alerts-1", map(alert, range(3)))
    follower = Follower(network.url, settle=3600)

    network.answer = hide_the_second
    assert follower.read() + follower.read() == [0]
    network.answer = siem.forward
    assert follower.read() == [1, 2]


def test_a_deleted_document_does_not_stop_the_reading(siem):
    make_index(siem, "wazuh-alerts-1", shards=1)
    second = siem.add("wazuh-alerts-1", map(alert, range(3)))[1]
    siem("DELETE", f"/wazuh-alerts-1/_doc/{second}?refresh=true")
    follower = Follower(siem.url, settle=1)

    assert follower.read() == [0]
    assert until(follower.read) == [2]


def test_an_index_made_anew_is_read_and_a_reopened_one_is_not_read_again(siem):
    follower = Follower(siem.url)
    for name in ("wazuh-alerts-1", "wazuh-alerts-2"):
        siem.add(name, [alert(1)])
    assert follower.read() == [1, 1]

    siem("POST", "/wazuh-alerts-2/_close")
    siem("DELETE", "/wazuh-alerts-1")
    siem.add("wazuh-alerts-1", [alert(2)])
    assert follower.read() == [2]

    siem("POST", "/wazuh-alerts-2/_open")
    assert follower.read() == []


def test_hixdr_does_not_read_its_own_documents_whatever_the_pattern(siem, store):
    put(store, end=datetime.now(UTC))
    send(store, siem)
    siem.add("wazuh-alerts-1", [alert(1)])
    siem.add("logs-copied", siem.documents(INCIDENTS))

    assert Follower(siem.url, index="*").read() == [1]


def test_of_an_integrations_data_stream_the_original_records_are_read(siem):
    siem("PUT", "/_index_template/logs", {"index_patterns": ["logs-suricata*"], "data_stream": {}})
    record, now = json.dumps(logs.eve(logs.signature(0))), alert(0)["@timestamp"]
    follower = Follower(siem.url, index="logs-suricata.eve-*")
    assert (follower.lines(), follower.reader.problem) == ([], "no index has that name")
    try:
        for event in ({}, {"original": record}):
            document = {"@timestamp": now, "event": {"dataset": "suricata.eve", **event}}
            siem("POST", "/logs-suricata.eve-default/_doc?refresh=true", document)
            lines = follower.lines()
            assert ("Preserve original event" in str(follower.reader.problem)) == (not event)
    finally:
        siem("DELETE", "/_data_stream/logs-*")

    assert lines == [record.encode()]


def test_odd_text_in_one_document_costs_no_other(siem):
    make_index(siem, "wazuh-alerts-1", shards=1)
    siem.add("wazuh-alerts-1", [alert(1, full_log="\ud800\n#fields\x00\u2028"), alert(2)])

    assert Follower(siem.url).read() == [1, 2]


def test_the_source_rides_out_an_outage_and_says_so(siem, network):
    def read():
        numbers.extend(
            int(json.loads(line)["id"]) for log in source.poll() for line in source.read(log, 1 << 20).text.splitlines()
        )
        return numbers

    numbers = []
    siem.add("wazuh-alerts-1", [alert(1)])
    with closing(QueuedSource(IndexLink(IndexSource(url=network.url, interval=0.1)), {})) as source:
        until(read)
        network.answer = lambda _: None
        assert "cannot be reached" in until(source.problems)[0]
        siem.add("wazuh-alerts-1", [alert(2)])
        network.answer = siem.forward
        until(lambda: len(read()) > 1 and not source.problems())

    assert numbers == [1, 2]


def test_the_service_turns_an_index_into_the_incidents_of_a_scan_and_ignores_its_own_alerts(
    siem, scan, hixdr, tmp_path, monkeypatch
):
    attack = [behaviours.failed_login(5 * number) for number in range(150)]
    attack.append(
        logs.wazuh(800, id="5715", level=3, groups=["authentication_success"], srcip=logs.STRANGER, dstuser="root")
    )
    echo = logs.wazuh(900, level=15, groups=["hixdr"], agent="10.0.0.77", integration="hixdr")
    lines = (logs.write(tmp_path / "wazuh", [*attack, echo]) / "alerts.json").read_text().splitlines()
    make_index(siem, "wazuh-alerts-4.x-2026.03.04")
    siem.add(
        "wazuh-alerts-4.x-2026.03.04", [each | {"@timestamp": each["timestamp"]} for each in map(json.loads, lines)]
    )
    settings = {
        "service": {"health_port": 0},
        "sources": {"indices": [{"url": siem.url, "index": "*", "history": "5000w", "interval": 0.2}]},
        "outputs": {"elastic": {"url": siem.url}, "webhooks": [{"url": {"env": "HOOK"}}]},
    }
    (tmp_path / "hixdr.yaml").write_text(yaml.safe_dump(settings))

    def told_after_a_run():
        run = hixdr("run", "--state", tmp_path / "live", "--config", tmp_path / "hixdr.yaml", "--until-idle", 2)
        assert run.status == 0, run.err
        return len(chat.requests)

    with serving() as chat:
        monkeypatch.setenv("HOOK", chat.url)
        # On a busy machine, a run may end before the index has answered.
        assert until(told_after_a_run) == told_after_a_run()

    (expected,) = scan(attack)
    (document,) = siem.documents(INCIDENTS, make_dashboards.OPEN)
    assert (document["event"]["id"], document["message"]) == (expected["id"], expected["summary"])
    titles = [request.json["text"].splitlines()[0] for request in chat.requests]
    assert [title.startswith("hixdr: new") for title in titles] == [True] + [False] * (len(set(titles)) - 1)
    assert "User: root" in chat.requests[-1].json["text"]

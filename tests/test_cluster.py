"""`scan --scheduler`, on a real Dask scheduler and workers, against the same scan on one machine."""

import shutil
import socket
import sys
from dataclasses import replace
from itertools import count

import polars as pl
import pytest
import yaml
from polars.testing import assert_frame_equal

from hixdr.config import Settings
from hixdr.detect.findings import latest_versions
from hixdr.engine import replay
from hixdr.features.addresses import PRIVATE_NETS
from hixdr.inputs import counting
from hixdr.inputs.reading import Reading
from hixdr.models.bundle import SHIPPED, copy_bundle
from hixdr.service.cluster import workers
from hixdr.service.cluster.hub import conduct
from hixdr.service.cluster.shard import Assignment, Shard
from hixdr.service.context import make_context
from tests import logs
from tests.behaviours import ATTACKS, browsing
from tests.conftest import ROOT
from tests.dask_cluster import running_cluster
from tests.logs import HOST, HOUR, SERVER, conn, lease, unanswered, wazuh
from tests.running import eventually


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Every attack, on hosts that also talk to each other, with a second sensor and machines that change address."""
    hosts = [f"10.0.1.{number}" for number in range(1, 12)]
    records = [record for seed, host in enumerate(hosts[:5]) for record in browsing(host, 8 * HOUR, seed)]
    for number, (_, _, make) in enumerate(ATTACKS.values()):
        for record in make()[:700]:
            moved = {end: hosts[number % 11] for end in ("src", "dst") if record.get(end) == HOST}
            records.append(record | moved | {"ts": record["ts"] + number % 5 * HOUR + number * 97})
    records += [conn(n * 41, hosts[n % 11], hosts[(n * n + 1) % 11], 445 + n % 3) for n in range(700)]
    records += [lease(n * HOUR, hosts[n % 3], f"02:00:00:00:00:0{n % 2}", f"m{n % 2}") for n in range(9)]
    records += [unanswered(n, f"192.0.2.{n}", SERVER, 23) for n in range(40)]
    records += [wazuh(2 * HOUR + n * 500, f"10020{n % 7}", level=8, agent=hosts[n % 4]) for n in range(28)]
    folder = tmp_path_factory.mktemp("site")
    logs.write(folder / "a", records)
    logs.write(folder / "b", [record for record in records[::9] if record["log"] in ("conn", "dns")], "eve")
    return folder


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    shared_cluster.add_workers(*(name for name in "ab" if name not in shared_cluster.workers))
    return shared_cluster


@pytest.fixture
def outcome(hixdr, tmp_path, monkeypatch):
    """All that a scan gives, from many small chunks and batches."""
    monkeypatch.setitem(Reading.__init__.__kwdefaults__, "chunk_bytes", 100_000)
    monkeypatch.setattr(Reading.batches, "__defaults__", (2500,))

    def run(*arguments):
        files = ["--events", tmp_path / "events.ndjson", "--stats", tmp_path / "stats.json"]
        ran = hixdr("scan", *arguments, "--format", "json", "--min-severity", "low", *files)
        return (ran.incidents, files[1].read_text(), files[3].read_text()), ran.err

    return run


def test_two_workers_give_the_incidents_and_scores_of_one_machine(cluster, outcome, site, tmp_path):
    shutil.copytree(ROOT / "tests/respond/rules", tmp_path / "rules")
    copy_bundle(SHIPPED, tmp_path / "models")
    allowed = [{"address": "10.0.1.3"}, {"kind": "flood"}]
    own = {"allow": allowed, "soft_rules": ["rules"], "models": "models", "home_nets": ["10.0.0.0/16"]}
    (tmp_path / "hixdr.yaml").write_text(yaml.safe_dump(own))
    arguments = (site, "--config", tmp_path / "hixdr.yaml")

    alone, together = outcome(*arguments), outcome(*arguments, "--scheduler", cluster.address)

    assert together == alone
    kinds = {finding["kind"] for incident in alone[0][0] for finding in incident["findings"]}
    assert {"guessing", "beacon"} <= kinds
    assert "flood" not in kinds
    assert min(cluster.ask(lambda worker: worker.state.executed_count).values()) > 2
    eventually(lambda: cluster.ask(lambda worker: len(worker.state.actors)) == {"a": 0, "b": 0})


def test_a_worker_that_is_killed_midway_changes_nothing(cluster, outcome, site, monkeypatch):
    alone, _ = outcome(site)
    chunks, batches, count_records, in_batches = count(), count(), counting.count, Reading.batches

    def kill_while_parsing(*arguments):
        if next(chunks) == 3:
            cluster.kill("a")
            cluster.add_workers("c")
        count_records(*arguments)

    def kill_while_scoring(reading):
        for events in in_batches(reading):
            if next(batches) == 3:
                cluster.kill("c")
            yield events

    monkeypatch.setattr(counting, "count", kill_while_parsing)
    monkeypatch.setattr(Reading, "batches", kill_while_scoring)
    together, said = outcome(site, "--scheduler", cluster.address)

    assert list(cluster.workers) == ["b"]
    assert said.count("A worker was lost") == 1
    assert together == alone


@pytest.mark.parametrize(("shards", "cap", "records"), [(3, 1_000_000, None), (2, 250, 3000)])
def test_shards_find_and_forget_just_what_one_engine_does(site, shards, cap, records):
    with Reading([str(site)]) as reading:
        reading.load(lambda _: None, lambda _: None)
        events = pl.concat(reading.batches()).slice(0, records)
    settings = Settings(max_state_rows=cap)
    context = make_context(settings, PRIVATE_NETS)
    parts = [Shard(Assignment.of(context, settings), number, shards) for number in range(shards)]

    def findings(results):
        found = (result.findings for result in results if result.findings is not None)
        return latest_versions(*found).sort("key", "opened")

    divided = findings(conduct(lambda answer: [part.turn(answer) for part in parts], events.iter_slices(9000)))

    assert_frame_equal(divided, findings(replay([events], context)), check_exact=True)
    assert (divided["asset"] % shards).n_unique() > 1
    if records:
        assert not divided.equals(findings(replay([events], replace(context, max_state_rows=1_000_000))))


def test_a_scan_on_a_cluster_can_be_stored(cluster, hixdr, tmp_path):
    stored = hixdr("scan", ROOT / "examples", "--format", "json", "--state", tmp_path, "--scheduler", cluster.address)

    listed = hixdr("incidents", "--state", tmp_path, "--format", "json")
    assert [one["id"] for one in listed.incidents] == [one["id"] for one in stored.incidents] != []


def test_a_worker_with_another_version_is_refused(cluster, hixdr, tmp_path):
    (tmp_path / "hixdr-0.0.1.dist-info").mkdir()
    (tmp_path / "hixdr-0.0.1.dist-info/METADATA").write_text("Name: hixdr\nVersion: 0.0.1\n")
    cluster.add_workers("old", PYTHONPATH=str(tmp_path))

    ran = hixdr("scan", ROOT / "examples", "--scheduler", cluster.address)

    cluster.kill("old")
    assert ran.status == 2
    assert "this worker has hixdr 0.0.1" in ran.err


def test_a_scheduler_with_no_workers_or_one_that_dies_is_an_error(hixdr, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_NO_WORKER_SECONDS", 1)
    with running_cluster(tmp_path) as cluster:
        idle = hixdr("scan", ROOT / "examples", "--scheduler", cluster.address)
        cluster.add_workers("a")
        monkeypatch.setattr(workers, "_CONNECT_SECONDS", 3)
        monkeypatch.setattr(counting, "settle", lambda _: cluster.scheduler.kill())
        dead = hixdr("scan", ROOT / "examples", "--scheduler", cluster.address)

    assert (idle.status, dead.status) == (2, 2)
    assert "has had no worker" in idle.err
    assert f"{cluster.address}: the link to the scheduler broke" in dead.err


@pytest.mark.parametrize("address", ["", "localhost", "inproc://x:1", "http://127.0.0.1:8787", "127.0.0.1:99999"])
def test_what_is_no_schedulers_address_is_refused(hixdr, address):
    ran = hixdr("scan", ROOT / "examples", "--scheduler", address)

    assert ran.status == 2
    assert "is not an address" in ran.err


def test_an_absent_scheduler_or_an_absent_dask_is_named(hixdr, monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        arguments = ("scan", ROOT / "examples", "--scheduler", f"127.0.0.1:{closed.getsockname()[1]}")
        assert "no Dask scheduler answers" in hixdr(*arguments).err
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "pip install 'hixdr[cluster]'" in hixdr(*arguments).err

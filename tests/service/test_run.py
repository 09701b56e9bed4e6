import json
import random
import signal
import sqlite3
import time

import pytest

from hixdr.service import intake, pace
from hixdr.service.run import Service
from tests import logs
from tests.behaviours import beacon, browsing, port_scan
from tests.conftest import ROOT
from tests.logs import DAY, HOST, HOUR, SERVER, conn, signature, wazuh
from tests.running import eventually, findings_of


def test_run_stores_the_incidents_that_scan_prints(hixdr, tmp_path):
    hixdr("run", ROOT / "examples", "--state", tmp_path, "--until-idle", "0")

    stored = hixdr("incidents", "--state", tmp_path, "--format", "json", "--min-severity", "low").incidents
    printed = hixdr("scan", ROOT / "examples", "--format", "json", "--min-severity", "low").incidents

    assert len(printed) > 1
    assert [{name: one[name] for name in printed[0]} for one in stored] == printed


def test_a_half_written_line_waits_for_its_end(service, catch_up):
    line = json.dumps(logs.eve(signature(0))) + "\n"
    (service.logs / "eve.json").write_text(line[:150])
    assert catch_up() == []

    with (service.logs / "eve.json").open("a") as log:
        log.write(line[150:])

    assert [finding["kind"] for finding in findings_of(catch_up())] == ["grave_alert"]


@pytest.mark.parametrize("order", ["by time", "newest first", "shuffled"])
def test_a_backlog_larger_than_what_may_wait_is_merged_as_a_scan_does(service, catch_up, scanned, monkeypatch, order):
    for name, rows in {"_STEP_ROWS": 1500, "_SLACK_ROWS": 300}.items():
        monkeypatch.setattr(pace, name, rows)
    monkeypatch.setattr(intake, "ROUND_BYTES", 60_000)
    monkeypatch.setattr(intake, "_LEAST_SHARE", 20_000)
    service.append([*beacon(), *(record for n in range(8) for record in browsing(f"10.0.0.{30 + n}", seed=n))], "json")
    lines = (service.logs / "conn.log").read_text().splitlines(keepends=True)
    reordered = {"by time": lines, "newest first": lines[::-1], "shuffled": random.Random(1).sample(lines, len(lines))}
    (service.logs / "conn.log").write_text("".join(reordered[order]))

    assert findings_of(catch_up()) == findings_of(scanned()) != []


def test_dates_far_in_the_future_do_not_stop_a_logs_clock(service, catch_up):
    service.append([conn(n, src=SERVER) for n in range(20)], "json")
    service.append([conn(80 * 365 * DAY + n, src=SERVER) for n in range(20)], "json")
    service.append([signature(100)])

    assert "grave_alert" in {finding["kind"] for finding in findings_of(catch_up())}
    with sqlite3.connect(service.state / "state.db") as db:
        clocks = json.loads(db.execute("SELECT value FROM facts WHERE name = 'snapshot'").fetchone()[0])["clocks"]
    assert max(clock["settled"]["now"] for clock in clocks.values()) <= time.time() * 1e6


def test_a_quiet_log_whose_clock_is_ahead_makes_no_other_late(service, catch_up, scanned):
    service.configure({"grace": "1s", "silent_after": "1s"})
    service.append([*beacon(span=HOUR), *(wazuh(12 * HOUR + n, level=3) for n in range(20))])
    service.start()
    eventually(lambda: "late" in service.health()["records"])
    time.sleep(2.5)
    service.append(beacon(span=5 * HOUR, start=HOUR))
    eventually(lambda: service.stored("kind = 'beacon' AND severity != 'low'"))
    service.end()

    assert findings_of(catch_up()) == findings_of(scanned())


def test_an_allow_entry_withdraws_what_was_found_before_it(service, catch_up, monkeypatch):
    monkeypatch.setattr(pace, "_STEP_ROWS", 100)
    monkeypatch.setattr(pace, "_SLACK_ROWS", 10)
    service.append(beacon())
    assert len(catch_up()) == 1

    service.configure(allow=[{"address": logs.STRANGER}])

    assert catch_up() == []


def test_a_services_state_takes_no_scan_and_hides_no_logs(service, catch_up, hixdr):
    service.append(port_scan())
    catch_up()

    assert "belongs to `hixdr run`" in hixdr("scan", service.logs, "--state", service.state).err
    assert "lies in the state folder" in hixdr("run", service.logs, "--state", service.logs).err


def test_a_grave_alert_is_an_incident_before_its_window_closes_and_its_line_outlives_the_log(service, hixdr):
    service.start()
    service.append([wazuh(0, "100200", 13, "Rootkit found")])

    [found] = eventually(service.stored)
    (service.logs / "alerts.json").unlink()

    assert (found.incident.host, found.status) == (SERVER, "open")
    assert '"description": "Rootkit found"' in hixdr("incidents", found.incident.id, "--state", service.state).out
    service.wait_for(found.incident.id)


def test_a_grave_alert_that_joins_a_stored_incident_does_not_wait_for_a_preview(service, hixdr, monkeypatch):
    service.configure(daily_budget=1)
    service.append(
        [signature(n * HOUR, 1_000_001 + n, src=f"10.0.0.{30 + n}", dst=f"192.0.2.{n + 1}") for n in range(2)]
    )
    hixdr(*service.arguments, "--until-idle", "0")
    for name in ("_conclude", "_judge"):
        monkeypatch.setattr(Service, name, lambda _: None)

    service.append([signature(5 * HOUR, 1_000_009, src="10.0.0.39", dst="192.0.2.99")])
    hixdr(*service.arguments, "--until-idle", "0")

    [group] = service.stored("status = 'open'")
    assert "192.0.2.99" in group.incident.peers


def test_a_second_instance_on_the_same_state_is_refused(service, hixdr):
    service.append(port_scan())
    process = service.start()

    for second in (service.arguments, ["scan", service.logs, "--state", service.state]):
        refused = hixdr(*second)
        assert (refused.status, f"in use by another hixdr (process {process.pid})" in refused.err) == (2, True)
    assert service.end() == 0


def test_sighup_takes_in_good_settings_and_keeps_the_old_ones_over_bad(service):
    service.append(port_scan())
    process = service.start()
    eventually(service.stored)

    service.config.write_text("alow: []")
    process.send_signal(signal.SIGHUP)
    service.wait_for('The nearest known one is "allow"')
    eventually(lambda: "old ones hold" in "".join(service.health()["problems"]))

    service.configure(allow=[{"kind": "scan", "hosts": HOST}])
    process.send_signal(signal.SIGHUP)
    eventually(lambda: service.stored("status = 'withdrawn'"))
    eventually(lambda: service.health()["healthy"])


def test_health_and_metrics_tell_of_a_silent_source_and_of_its_return(service):
    service.configure({"silent_after": "2s"})
    service.append(port_scan())
    service.start()

    service.wait_for("Zeek has been silent")
    eventually(lambda: service.get("/health")[0] == 503)
    metrics = service.get("/metrics")[1]
    assert 'hixdr_records_total{outcome="used"} 300.0' in metrics
    assert "hixdr_healthy 0.0" in metrics
    assert service.get("/health", Host="rebound.example")[0] == 421

    moments = iter(range(HOUR, DAY))
    eventually(lambda: service.append([conn(next(moments))]) or service.get("/health")[0] == 200)


def test_a_malformed_line_is_named_and_the_rest_is_read(service, hixdr):
    service.append(port_scan())
    with (service.logs / "conn.log").open("a") as log:
        log.write("1772625600.0\tbroken\n")

    ran = hixdr(*service.arguments, "--until-idle", "0")

    assert (ran.status, "conn.log:307: " in ran.err) == (0, True)
    assert len(service.stored()) == 1


@pytest.mark.parametrize(
    ("paths", "words"), [([], "nothing to read"), (["missing.json"], "missing.json"), (["-"], "standard input")]
)
def test_a_run_with_nothing_to_read_says_so(hixdr, tmp_path, paths, words):
    ran = hixdr("run", *paths, "--state", tmp_path, "--until-idle", "0")

    assert (ran.status, words in ran.err) == (2, True)


def test_state_from_a_later_release_is_refused_and_left_alone(service, catch_up, hixdr):
    service.append(port_scan())
    catch_up()
    with sqlite3.connect(service.state / "state.db") as db:
        db.execute("PRAGMA user_version = 99")

    ran = hixdr(*service.arguments)

    assert (ran.status, "format 99" in ran.err) == (2, True)

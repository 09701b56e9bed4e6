import subprocess
import sys

import pytest

from hixdr.store import chain, verdicts
from hixdr.store.database import Store
from tests.behaviours import ATTACKS, beacon, letters, port_scan, times
from tests.logs import DAY, HOST, HOUR, SERVER, STRANGER, conn, dns, lease, signature, tls
from tests.running import Running, eventually

OTHER_HOST, OTHER_PEER = "10.0.0.6", "198.51.100.77"
KINDS = ("beacon through a proxy", "sweep", "dns tunnel", "login after guessing", "grave signature", "privilege use")


def later(records, by=7 * DAY):
    return [record | {"ts": record["ts"] + by} for record in records]


def ends(incidents):
    return {(finding["host"], finding["peer"], finding["port"]) for one in incidents for finding in one["findings"]}


def named_beacon(name, peer, start=0):
    return [record for at in times(60, 6 * HOUR) for record in talk(start + at, name, peer, 30_000 + int(at) // 60)]


def talk(at, name, peer, sport):
    return [conn(at, dst=peer, port=8443, sport=sport), tls(at, name, dst=peer, port=8443, sport=sport)]


@pytest.mark.parametrize("name", KINDS)
def test_what_was_marked_false_leaves_the_queue_and_does_not_come_back(site, name):
    records = ATTACKS[name][2]()
    site.mark(records)

    assert site.listed("incidents") == []
    assert site.scan(later(records)) == []


def test_a_mark_spares_no_other_peer_port_host_or_attack(site):
    site.mark(beacon())
    others = beacon(dst=OTHER_PEER) + beacon(port=4444) + beacon(src=OTHER_HOST) + port_scan()

    assert ends(site.scan(later(beacon() + others))) == {
        (HOST, OTHER_PEER, 443),
        (HOST, STRANGER, 4444),
        (OTHER_HOST, STRANGER, 443),
        (HOST, SERVER, None),
    }


def test_a_mark_on_one_signature_spares_no_other(site):
    site.mark([signature(0)])

    (incident,) = site.scan([signature(DAY), signature(DAY, sid=1_000_002)])

    assert {finding["sensor_rule"] for finding in incident["findings"]} == {"1000002"}


def test_a_mark_follows_a_service_to_its_next_address_and_covers_no_other_name_there(site):
    site.mark(named_beacon("api.example.net", STRANGER))

    assert site.scan(named_beacon("api.example.net", OTHER_PEER, DAY)) == []
    assert ends(site.scan(named_beacon("evil.example.org", STRANGER, 3 * DAY))) == {(HOST, STRANGER, 8443)}


def test_a_mark_follows_the_machine_and_not_its_address(site):
    first_day = [lease(-60, HOST, "02:00:00:00:00:01", "laptop"), *beacon()]
    site.mark(first_day)
    moves = [lease(2 * DAY - 60, OTHER_HOST, "02:00:00:00:00:01", "laptop")]
    moves += [lease(2 * DAY - 30, HOST, "02:00:00:00:00:02", "guest")]

    found = site.scan(first_day + moves + beacon(start=2 * DAY, src=OTHER_HOST) + beacon(start=2 * DAY))

    assert [finding["host_name"] for incident in found for finding in incident["findings"]] == ["guest"]


def test_a_mark_with_no_other_end_does_not_cover_a_much_stronger_attack(site):
    def missing(count, start):
        return [dns(start + n * 2, f"{letters(12, n)}.net", code="NXDOMAIN") for n in range(count)]

    (weak,) = site.scan(missing(12, 0), "--min-severity", "low")
    site("feedback", weak["id"], "false-positive")

    assert site.scan(missing(12, 2 * DAY), "--min-severity", "low") == []
    assert len(site.scan(missing(400, 4 * DAY))) == 1


def test_of_unrelated_findings_in_one_group_only_the_strongest_is_marked(site):
    records = [
        one for n in range(3) for one in beacon(150, src=f"10.0.1.{n}", dst=f"198.18.{n}.1", span=(7 + n) * HOUR)
    ]
    settings = {"daily_budget": 1}
    (group,) = site.scan(records, settings=settings)

    said = site("feedback", group["id"], "false-positive")

    assert "2 of its findings" in said.out
    assert [incident["id"] for incident in site.listed("incidents")] == [group["id"]]
    assert [mark["behaviour"]["host"] for mark in site.listed("marks")] == [group["host"]]

    site("feedback", group["id"], "false-positive", "--all")

    assert site.listed("incidents") == []
    assert len(site.listed("marks")) == 3


def test_a_mark_can_be_widened_but_not_to_a_whole_kind(site):
    site.mark(beacon())

    assert "any host" in site("marks", "widen", 1, "--any", "host").out
    assert ends(site.scan(later(beacon(src=OTHER_HOST) + beacon(dst=OTHER_PEER)))) == {(HOST, OTHER_PEER, 443)}
    refused = site("marks", "widen", 1, "--any", "peer")
    assert (refused.status, "whole site" in refused.err) == (2, True)


@pytest.mark.parametrize("group", ["marks", "models"])
def test_options_may_stand_before_a_groups_command(site, hixdr, group):
    site.mark(beacon())

    assert hixdr(group, "--state", site.state, "--format", "json", "list").incidents == site.listed(group)
    assert "Missing option '--state'" in hixdr(group, "list").err


def test_a_mark_expires_by_the_logs_clock(site):
    site.mark(beacon())
    site("marks", "expire", 1, "--at", "2026-03-08")

    assert site.scan(beacon(start=2 * DAY)) == []
    assert len(site.scan(beacon(start=6 * DAY))) == 1


@pytest.mark.parametrize("how", ["marks remove 1", "feedback {} undo", "feedback {} true-positive"])
def test_a_mark_that_is_taken_back_silences_nothing(site, how):
    incident = site.mark(beacon())

    assert site(*how.format(incident["id"][:6]).split()).status == 0

    assert site.listed("marks") == []
    assert [one["id"] for one in site.listed("incidents")] == [incident["id"]]
    assert len(site.scan(later(beacon()))) == 1


def test_a_verdict_is_on_record_and_outlives_its_incident(site):
    incident = site.mark(beacon(), "--note", "our \x1b[31mown agent")
    with Store(site.state) as store:
        (entry,) = chain.entries(store, "what = 'verdict'")
        store.db.execute("DELETE FROM incidents")

        assert (entry.subject, entry.details["verdict"]) == (incident["id"], "false-positive")
        assert verdicts.tally(store).precision == 0
    assert site.scan(later(beacon())) == []


def test_bad_requests_are_refused_with_their_cause_and_change_nothing(site):
    id = site.mark(beacon())["id"]
    causes = {
        ("feedback", "ffff", "false-positive"): "no incident",
        ("feedback", "caf\udce9", "undo"): "no incident",
        ("feedback", "q\udce9", "true-positive"): "no single question",
        ("why", "caf\udce9"): "No record",
        ("feedback", "q0", "true-positive"): "no single question",
        ("feedback", id, "true-positive", "--name", "{host}"): "no name for an attack",
        ("feedback", id, "false-positive", "--name", "agent"): "Only an attack",
        ("feedback", id, "true-positive", "--note", "x" * 3000): "may have 2,000",
        ("marks", "remove", 10**30): "no mark",
        ("marks", "widen", 1, "--any", "user"): "names no user",
        ("marks", "expire", 1, "--at", "soon"): "not a length of time",
        ("marks", "expire", 1, "--at", "01/02/2027"): "2026-01-31",
        ("marks", "expire", 1, "--at", "999999999w"): "too far off",
        ("models", "promote"): "no candidate",
        ("models", "promote", 10**30): "no trained version",
        ("models", "rollback"): "nothing to roll back",
    }
    before = site.listed("marks")

    for arguments, cause in causes.items():
        refused = site(*arguments)
        assert (refused.status, cause in refused.err) == (2, True), refused.err
    assert site.listed("marks") == before


def test_a_running_service_takes_a_mark_in_at_once_and_feedback_needs_no_torch(tmp_path):
    running = Running(tmp_path)
    running.append(beacon())
    running.start()
    try:
        (first,) = eventually(running.stored)
        command = ["-X", "importtime", "-m", "hixdr", "feedback", first.incident.id, "false-positive", "--state"]
        said = subprocess.run([sys.executable, *command, running.state], capture_output=True, text=True, check=True)
        assert " torch" not in said.stderr

        running.append(beacon(start=6 * HOUR) + beacon(start=6 * HOUR, dst=OTHER_PEER))
        eventually(lambda: running.stored("status = 'open' AND severity != 'low'"))
    finally:
        running.end()

    assert [(one.status, one.incident.peers) for one in running.stored("severity != 'low' AND status != 'merged'")] == [
        ("false", (STRANGER,)),
        ("open", (OTHER_PEER,)),
    ]

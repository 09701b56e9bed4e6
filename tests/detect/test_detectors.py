"""Each detector, from log lines to incidents."""

import pytest

from hixdr.detect.rule_files import load_rules
from tests import logs
from tests.behaviours import ATTACKS, HARMLESS, PROXY, beacon, browsing, port_scan, proxy_beacon, times, upkeep
from tests.logs import DAY, HOST, HOUR, SERVER, STRANGER, conn, http, signature, ssh, unanswered, wazuh


def comparable(incidents):
    """Everything but the file and line that the evidence stands in."""
    return [i | {"findings": [f | {"evidence": len(f["evidence"])} for f in i["findings"]]} for i in incidents]


@pytest.mark.parametrize("name", ATTACKS)
def test_an_attack_among_ordinary_traffic_is_one_incident(scan, name):
    kind, host, records = ATTACKS[name]

    [incident] = scan(records() + browsing("10.0.0.77"))

    assert (kind, host) in {(finding["kind"], finding["host"]) for finding in incident["findings"]}
    assert "10.0.0.77" not in incident["hosts"]


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_look_alike_is_nothing_to_read(scan, name):
    assert scan(HARMLESS[name]()) == []


@pytest.mark.parametrize("name", ATTACKS)
def test_zeek_tsv_zeek_json_and_eve_give_the_same_incidents(scan, name):
    records = ATTACKS[name][2]()

    tsv, json, eve = (comparable(scan(records, "--min-severity", "low", format=f)) for f in ("tsv", "json", "eve"))

    assert tsv and tsv == json == eve


def test_every_kind_that_can_be_worth_reading_has_an_attack_here():
    weak_only = {"probing", "surge", "many_new_alerts"}
    assert {rule.kind for rule in load_rules().values()} - weak_only == {kind for kind, _, _ in ATTACKS.values()}


def test_a_burst_of_retries_is_no_beacon_at_any_severity(scan):
    found = scan(HARMLESS["a burst of retries"](), "--min-severity", "low")

    assert "beacon" not in {finding["kind"] for incident in found for finding in incident["findings"]}


def test_a_beacon_is_told_in_measured_values(scan):
    neighbours = [record for n in range(3) for record in browsing(f"10.0.1.{n + 1}", 6 * HOUR, seed=n)]

    [incident] = scan(beacon(60, 6 * HOUR) + neighbours)

    assert incident["summary"] == "10.0.0.5 has called 203.0.113.9:443 every 60 s for 6 h. No other host talks to it."
    assert (incident["start"][:19], incident["findings"][0]["records"]) == ("2026-03-04T12:00:00", 360)
    assert (incident["peers"], incident["techniques"]) == ([STRANGER], ["T1071"])


def test_a_peer_that_another_host_has_tried_is_not_called_unshared(scan):
    neighbours = [record for n in range(3) for record in browsing(f"10.0.1.{n + 1}", 6 * HOUR, seed=n)]

    [incident] = scan([*beacon(60, 6 * HOUR), *neighbours, unanswered(5.9 * HOUR, src="10.0.1.1", port=80)])

    assert "No other host" not in incident["summary"]


def test_updates_and_time_do_not_hide_a_beacon_in_the_same_log(scan):
    [incident] = scan(upkeep() + beacon(300, DAY, jitter=0.2))

    assert [finding["peer"] for finding in incident["findings"]] == [STRANGER]


def test_a_night_of_sleep_does_not_hide_a_beacon(scan):
    [incident] = scan(beacon(120, 3 * HOUR) + beacon(120, 3 * HOUR, start=17 * HOUR))

    assert incident["start"].startswith("2026-03-04T12:00:00")


def test_a_service_that_the_whole_site_polls_is_nothing_to_read(scan):
    assert scan([record for n in range(1, 16) for record in beacon(120, 12 * HOUR, start=n, src=f"10.0.1.{n}")]) == []


def test_a_beacon_through_a_proxy_names_the_client_and_the_site(scan):
    incidents = scan(proxy_beacon(), "--min-severity", "low")

    [finding] = [finding for incident in incidents for finding in incident["findings"]]
    assert (finding["host"], finding["peer"], finding["domain"]) == (HOST, None, "cc.example.net")
    assert PROXY not in incidents[0]["hosts"]


def test_an_outside_peer_cannot_hide_by_posing_as_a_proxy(scan):
    calls = [
        http(at, f"s{n}.example", method="CONNECT", url=f"s{n}.example:443") for n, at in enumerate(times(30, DAY))
    ]

    assert scan(calls)[0]["peers"] == [STRANGER]


def test_a_record_from_the_future_does_not_end_the_counting_of_calls(scan, tmp_path, hixdr):
    log = logs.write(tmp_path / "logs", [*beacon(), conn(400 * DAY)]) / "conn.log"
    lines = log.read_text().splitlines()
    log.write_text("\n".join([*lines[:12], lines[-1], *lines[12:-1]]) + "\n")

    [incident] = hixdr("scan", log, "--format", "json").incidents

    assert "every 60 s" in incident["summary"]


@pytest.mark.parametrize("scanner", [HOST, STRANGER])
def test_a_scan_of_5000_ports_is_one_incident_also_when_two_sensors_report_it(hixdr, tmp_path, scanner):
    records = port_scan(5000, src=scanner)
    zeek, eve = logs.write(tmp_path / "zeek", records), logs.write(tmp_path / "eve", records, "eve")

    alone, both = (
        hixdr("scan", *paths, "--format", "json", "--min-severity", "low") for paths in ([zeek], [zeek, eve])
    )

    [incident] = both.incidents
    assert "tried 5,000 closed ports" in incident["summary"]
    assert incident["severity"] != "low"
    assert comparable(both.incidents) == comparable(alone.incidents)


def test_an_upload_that_two_sensors_saw_is_counted_once(hixdr, tmp_path):
    records = ATTACKS["bulk upload"][2]()
    paths = logs.write(tmp_path / "zeek", records), logs.write(tmp_path / "eve", records, "eve")

    assert "sent 2.0 GB" in hixdr("scan", *paths, "--format", "json").incidents[0]["summary"]


def test_a_signature_that_wazuh_repeats_is_evidence_once(scan):
    alert = signature(0)
    repeat = wazuh(1, "86601", 3, "Suricata: Alert - Local test", ("ids", "suricata"), **logs.eve(alert))

    [incident] = scan([alert, repeat])

    assert [(finding["host"], finding["records"]) for finding in incident["findings"]] == [(HOST, 1)]


def test_a_grave_alert_is_always_a_finding_and_one_to_read_only_while_it_is_new(scan):
    incidents = scan([wazuh(day * DAY, level=12) for day in range(3)], "--min-severity", "low")

    assert [(i["start"][:10], i["severity"]) for i in incidents if i["severity"] != "low"] == [("2026-03-04", "medium")]
    assert sum(f["records"] for i in incidents for f in i["findings"] if f["kind"] == "grave_alert") == 3


def test_a_grave_alert_with_no_protected_end_is_still_reported(scan):
    [incident] = scan([signature(0, src="198.51.100.1", dst="192.0.2.1")])

    assert (incident["host"], incident["peers"]) == ("192.0.2.1", ["198.51.100.1"])


@pytest.mark.parametrize(
    ("actions", "sentence"),
    [
        (["allowed"], "The sensor allowed this traffic."),
        (["blocked"], "The sensor dropped this traffic."),
        (["blocked", "allowed"], "The sensor dropped part of this traffic and allowed the rest."),
    ],
)
def test_summaries_tell_dropped_traffic_from_allowed(scan, actions, sentence):
    [incident] = scan([signature(n, action=action) for n, action in enumerate(actions)])

    assert incident["summary"].endswith(sentence)


def test_the_internets_knocking_is_one_low_incident(scan):
    probes = [unanswered(n * 20, f"198.18.{n % 250}.{n // 250}", SERVER, 1 + n % 90) for n in range(2000)]
    guesses = [ssh(bot * HOUR + n * 5, False, src=f"198.19.0.{bot}") for bot in range(10) for n in range(200)]

    [incident] = scan(probes + guesses, "--min-severity", "low")

    assert incident["severity"] == "low"
    assert incident["summary"].startswith("Background noise from the Internet against 1 host: password guessing (10)")


def test_a_short_log_does_not_make_a_strangers_routine_alert_worth_reading(scan):
    listed = signature(0, text="Traffic from a listed address", priority=2, src=STRANGER, dst=SERVER, port=8000)

    assert scan([listed]) == []


def test_a_stray_failure_long_before_does_not_date_the_guessing(scan):
    [incident] = scan([ssh(0, False, src=HOST), *(ssh(600 + n, False, src=HOST) for n in range(200))])

    assert incident["start"].startswith("2026-03-04T12:10:00")

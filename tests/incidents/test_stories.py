from tests.behaviours import ATTACKS, beacon, port_scan, sudo
from tests.conftest import ROOT
from tests.logs import DAY, HOST, HOUR, SERVER, STRANGER, conn, signature, wazuh


def test_the_example_attack_is_one_incident_across_network_and_host(hixdr):
    [incident] = hixdr("scan", ROOT / "examples", "--format", "json").incidents

    kinds = {finding["kind"] for finding in incident["findings"]}
    assert kinds >= {"login_after_guessing", "privilege_use", "beacon", "scan", "lateral_movement"}
    assert (incident["severity"], incident["hosts"]) == ("critical", ["10.20.1.10", "10.20.2.20"])
    assert (incident["action"]["name"], incident["action"]["target"]) == ("block_peer", "198.51.100.77")


def test_an_attack_that_moves_is_one_incident(scan):
    records = ATTACKS["lateral movement"][2]() + beacon(start=60, src=SERVER)

    [incident] = scan(records)

    assert set(incident["hosts"]) == {HOST, SERVER}


def test_a_scan_does_not_swallow_what_was_going_on_at_its_target(scan):
    sweep = [record | {"ts": record["ts"] + 2 * HOUR} for record in port_scan()]

    assert sorted(incident["host"] for incident in scan(sweep + beacon(src=SERVER, port=7000))) == sorted(
        [SERVER, HOST]
    )


def test_hosts_that_call_one_controller_are_one_incident_and_others_are_not(scan):
    records = beacon() + beacon(src="10.0.0.6") + beacon(src="10.0.0.7", dst="192.0.2.99")

    assert sorted(sorted(incident["hosts"]) for incident in scan(records)) == [[HOST, "10.0.0.6"], ["10.0.0.7"]]


def test_a_shared_resolver_links_nothing(scan):
    asked = {"dst": "10.0.0.1", "port": 53, "proto": "udp"}

    assert len(scan([signature(0, **asked), signature(HOUR, sid=1_000_002, src="10.0.0.6", **asked)])) == 2


def test_a_busy_hosts_unrelated_noise_stays_out(scan):
    noise = beacon(2200, DAY, jitter=0.2, dst="198.51.100.1")

    strong, weak = scan(beacon() + noise, "--min-severity", "low")

    assert (strong["peers"], weak["peers"], weak["severity"]) == ([STRANGER], ["198.51.100.1"], "low")


def test_a_first_sudo_matters_during_an_attack_and_not_a_day_later(scan):
    def kinds(delay):
        [incident] = scan([wazuh(0, level=13), sudo(delay, "deploy")])
        return [finding["kind"] for finding in incident["findings"]]

    assert kinds(HOUR) == ["grave_alert", "privilege_use"]
    assert kinds(DAY) == ["grave_alert"]


def test_a_second_kind_of_evidence_raises_the_score(scan):
    [alone], [both] = scan(beacon()), scan([*beacon(), wazuh(HOUR, level=12, agent=HOST)])

    assert both["score"] > alone["score"]


def test_an_incident_keeps_its_id_as_it_grows(scan):
    records = [*beacon(span=12 * HOUR), wazuh(10 * HOUR, level=15, agent=HOST)]

    assert scan(records[:400])[0]["id"] == scan(records)[0]["id"]


def test_last_years_logs_give_last_years_incidents(scan):
    [incident] = scan([conn(-400 * DAY, port=4801, duration=5 * HOUR, service=None)])

    assert (incident["start"][:19], incident["end"][:19]) == ("2025-01-28T12:00:00", "2025-01-28T17:00:00")

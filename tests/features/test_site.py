"""Home networks and assets."""

from tests import logs
from tests.behaviours import beacon
from tests.logs import HOST, HOUR, STRANGER, conn, lease, signature, unanswered, wazuh

PUBLIC = "192.0.2.10"
LAPTOP, OTHER = "02:00:00:00:00:01", "02:00:00:00:00:02"


def calls_of_each_finding(scan, records):
    return [f["records"] for incident in scan(records, "--min-severity", "low") for f in incident["findings"]]


def test_the_busy_end_of_public_traffic_is_taken_as_home_and_that_is_said(hixdr, tmp_path):
    visitors = [unanswered(n, f"198.18.0.{n}", PUBLIC) for n in range(1, 60)]

    run = hixdr("scan", logs.write(tmp_path, visitors + beacon(src=PUBLIC), "eve"), "--format", "json")

    assert [incident["host"] for incident in run.incidents] == [PUBLIC]
    assert f"{PUBLIC}/32 (at the centre of the traffic)" in " ".join(run.err.split())


def test_a_wazuh_agents_public_address_is_home(scan):
    assert scan([wazuh(0, level=3, agent=PUBLIC), *beacon(src=PUBLIC)])[0]["host"] == PUBLIC


def test_given_networks_replace_the_private_ranges(scan):
    records = beacon(dst="192.168.7.7")

    assert scan(records) == []
    assert scan(records, "--home-net", "10.0.0.0/8")[0]["peers"] == ["192.168.7.7"]


def test_logs_with_no_home_host_say_so(hixdr, tmp_path):
    run = hixdr("scan", logs.write(tmp_path, [conn(0)]), "--home-net", "172.16.0.0/12")

    assert "No record is about a host in the home networks" in run.out


def test_a_beacon_follows_its_machine_to_a_new_address(scan):
    halves = beacon(90, 3 * HOUR) + beacon(90, 3 * HOUR, start=3 * HOUR, src="10.0.0.99")
    leases = [lease(-5, HOST, LAPTOP, "laptop"), lease(3 * HOUR - 5, "10.0.0.99", LAPTOP, "laptop")]

    assert calls_of_each_finding(scan, halves) == [120, 120]
    [incident] = scan(halves + leases)
    assert (incident["host"], incident["host_name"]) == ("10.0.0.99", "laptop")
    assert incident["findings"][0]["records"] == 240


def test_the_next_holder_of_an_address_starts_afresh(scan):
    leases = [lease(-5, HOST, LAPTOP, "laptop"), lease(3 * HOUR - 5, HOST, OTHER, "phone")]

    assert calls_of_each_finding(scan, beacon(90, 6 * HOUR)) == [240]
    assert calls_of_each_finding(scan, beacon(90, 6 * HOUR) + leases) == [120, 120]


def test_a_first_lease_does_not_cut_a_hosts_history(scan):
    [incident] = scan([*beacon(90, 6 * HOUR), lease(3 * HOUR, HOST, LAPTOP, "laptop")])

    assert incident["findings"][0]["records"] == 240


def test_the_inventory_joins_and_names_a_machines_addresses(scan):
    records = [signature(0), signature(HOUR, sid=1_000_002, src="fd00::5", dst="2001:db8::1")]
    inventory = {"inventory": [{"name": "desk", "addresses": [HOST, "FD00:0::5"]}]}

    assert len(scan(records)) == 2
    [incident] = scan(records, settings=inventory)
    assert (incident["host_name"], set(incident["peers"])) == ("desk", {STRANGER, "2001:db8::1"})

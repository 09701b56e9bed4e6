import pytest

from tests.behaviours import ATTACKS, beacon, letters, port_scan
from tests.logs import HOST, HOUR, RESOLVER, SERVER, STRANGER, dns, signature, wazuh

LOW = ("--min-severity", "low")


def tunnel(domain):
    return [dns(n * 3, f"{letters(48, n)}.{domain}", type="TXT") for n in range(300)]


def kinds(incidents):
    return {finding["kind"] for incident in incidents for finding in incident["findings"]}


@pytest.mark.parametrize("name", ATTACKS)
def test_an_allowed_host_or_kind_gives_nothing_whatever_the_detector(scan, name):
    kind, host, records = ATTACKS[name]

    assert scan(records(), *LOW, settings={"allow": [{"address": host}]}) == []
    assert kind not in kinds(scan(records(), *LOW, settings={"allow": [{"kind": kind}]}))


@pytest.mark.parametrize(
    ("asked", "found"),
    [("dns.example.com", False), ("EXAMPLE.com.", False), ("badexample.com", True), ("example.com.evil.net", True)],
)
def test_a_domain_covers_its_subdomains_and_no_look_alike(scan, asked, found):
    assert bool(scan(tunnel(asked), settings={"allow": [{"domain": "Example.COM."}]})) == found


def test_a_domain_covers_connections_to_the_addresses_that_it_resolved_to(scan):
    records = [dns(-1, "status.example.com", answers=[STRANGER]), *beacon(30)]

    assert scan(records)
    assert scan(records, *LOW, settings={"allow": [{"domain": "example.com"}]}) == []


@pytest.mark.parametrize("spelling", ["203.0.113.0/24", "::ffff:203.0.113.9", "203.0.113.77/24"])
def test_a_network_covers_a_peer_however_it_is_spelled(scan, spelling):
    assert scan(beacon(), *LOW, settings={"allow": [{"network": spelling}]}) == []


def test_an_ipv6_network_does_not_cover_ipv4(scan):
    records = beacon() + beacon(src="fd00::5", dst="2001:db8::9")

    assert [incident["host"] for incident in scan(records, settings={"allow": [{"network": "::/0"}]})] == [HOST]


def test_an_entry_holds_only_for_the_hosts_in_its_scope(scan):
    records = beacon() + beacon(src="10.0.9.9")

    [incident] = scan(records, settings={"allow": [{"address": STRANGER, "hosts": "10.0.0.0/24"}]})

    assert incident["hosts"] == ["10.0.9.9"]


def test_an_entry_ends_by_the_logs_clock(scan):
    allowed = {"allow": [{"address": STRANGER, "until": "2026-03-04"}]}

    assert scan(beacon(), settings=allowed) == []
    assert scan(beacon(span=20 * HOUR), settings=allowed)[0]["start"].startswith("2026-03-05T00:00:00")


def test_an_allowed_scanner_is_still_reported_for_a_beacon(scan):
    allowed = {"allow": [{"kind": "scan", "hosts": [HOST]}]}

    assert kinds(scan(port_scan() + beacon(), *LOW, settings=allowed)) == {"beacon"}


def test_a_sensor_rule_or_a_soft_rule_can_be_silenced(scan):
    records = [signature(0, sid=1_000_001), wazuh(0, id="100777", level=13), *beacon(src="10.0.7.7", dst="192.0.2.7")]

    [incident] = scan(records, settings={"allow": [{"rule": 1_000_001}, {"rule": "beacon"}]})

    assert incident["hosts"] == [SERVER]


def test_allowing_the_resolver_does_not_hide_what_its_clients_ask(scan):
    assert kinds(scan(tunnel("example.net"), settings={"allow": [{"address": RESOLVER}]})) == {"dns_tunnel"}

"""What the logs must show before a peer counts as proven, and what they show of those who must be spared."""

import json

import pytest

from hixdr.respond import people
from hixdr.store import incidents
from hixdr.store.database import Store
from tests import behaviours, logs
from tests.logs import HOST, SERVER, STRANGER, conn, dns, http, lease, signature

VICTIM = "198.51.100.53"


@pytest.fixture
def learn(hixdr, site, tmp_path):
    """Scan records into the site's state, and return their findings."""

    def run(records=(), lines=(), format="tsv"):
        folder = logs.write(tmp_path / "logs", records, format)
        if lines:
            (folder / "more.json").write_text("".join(json.dumps(line) + "\n" for line in lines))
        assert hixdr("scan", folder, "--state", site.state).status == 0
        with Store(site.state) as store:
            return [finding for stored in incidents.select(store, "true") for finding in stored.incident.findings]

    return run


@pytest.mark.parametrize(
    ("records", "proven"),
    [
        (behaviours.beacon(port=4444), True),
        (behaviours.beacon(port=4444, proto="udp", service=None), False),
        ([logs.unanswered(at, port=6000) for at in behaviours.times(200, 4 * logs.HOUR, 0.9)], False),
        (behaviours.ATTACKS["login after guessing"][2](), True),
        ([signature(0, src=STRANGER, dst=SERVER, proto="udp")], False),
        ([signature(0, src=SERVER, dst=STRANGER)], False),
    ],
    ids=["tcp", "datagrams", "bare SYNs", "ssh", "an alert on a datagram", "an alert on what may be a provoked reply"],
)
def test_only_a_handshake_proves_a_peer(learn, records, proven):
    assert {finding.grounds.proven for finding in learn(records) if finding.peer} == {proven}


def test_a_server_that_turns_most_calls_away_is_proven_by_those_that_get_through(learn):
    calls = enumerate(behaviours.times(30, 4 * logs.HOUR))

    findings = learn([logs.unanswered(at, port=6000) if n % 10 else conn(at, port=6000) for n, at in calls])

    assert {finding.grounds.proven for finding in findings} == {True}


def test_blind_acks_prove_nothing(learn):
    bare = {"sent": 520, "sent_packets": 10, "received": 140, "received_packets": 3, "service": None}

    findings = learn([conn(port / 100, STRANGER, SERVER, port, **bare) for port in range(1, 900)])

    assert findings and not any(finding.grounds.proven for finding in findings)


@pytest.mark.parametrize(
    ("more", "proven"),
    [
        ({}, True),
        ({"app_proto": "failed"}, False),
        ({"flow": {"pkts_toserver": 3, "pkts_toclient": 0}}, False),
        ({"http": {"xff": f"192.0.2.1, {STRANGER}"}}, False),
        ({"http": {"xff": "192.0.2.1"}}, True),
    ],
)
def test_an_alert_is_proven_inside_a_session_unless_its_address_came_from_a_header(learn, more, proven):
    session = {"app_proto": "http", "direction": "to_server", "flow": {"pkts_toserver": 3, "pkts_toclient": 1}}

    findings = learn(lines=[logs.eve(signature(0, src=STRANGER, dst=SERVER, port=80)) | session | more])

    assert [(finding.peer, finding.grounds.proven) for finding in findings] == [(STRANGER, proven)]


@pytest.mark.parametrize(
    ("message", "more", "peer", "proven"),
    [
        (f"Failed password for ana from {STRANGER} port 5 ssh2", {}, STRANGER, True),
        (
            f"Failed password for invalid user a from {VICTIM} port 1 ssh2 from {STRANGER} port 5 ssh2",
            {},
            STRANGER,
            True,
        ),
        (f"Invalid user a from {VICTIM} port 1 from {STRANGER} port 5", {}, STRANGER, True),
        (f"Disconnected from invalid user {VICTIM} port 1 {STRANGER} port 5 [preauth]", {}, None, False),
        (
            f"Failed publickey for a from {STRANGER} port 5 ssh2: RSA-CERT ID from {VICTIM} port 1 (serial 0) CA",
            {},
            None,
            False,
        ),
        (
            f"Failed password for a from {VICTIM} port 5 ssh2",
            {"agent": {"id": "000"}, "location": SERVER},
            VICTIM,
            False,
        ),
    ],
)
def test_an_address_in_an_sshd_line_is_proven_only_where_sshd_put_it(learn, message, more, peer, proven):
    alert = logs.wazuh(0, level=12, srcip=VICTIM)["document"] | {"timestamp": logs.stamp(logs.NOON)}
    line = {"decoder": {"name": "sshd"}, "full_log": f"Mar  4 12:00:00 web sshd[7]: {message}"}

    findings = learn(lines=[alert | line | more])

    assert [(finding.peer, finding.grounds.proven) for finding in findings] == [(peer, proven)]


@pytest.mark.parametrize("format", ["tsv", "eve"])
def test_resolvers_proxies_and_gateways_in_the_logs_are_never_blocked(learn, site, format):
    udp = {"proto": "udp", "service": None}
    learn(
        [
            dns(0, "www.example.org", dst="192.0.2.53"),
            http(1, "example.org", dst="192.0.2.31", method="CONNECT", url="example.org:443"),
            conn(2, "10.0.0.254", HOST, 68, sport=67, **udp),
            conn(3, "10.0.0.253", HOST, 0, proto="icmp", sport=5, service=None),
            conn(4, STRANGER, HOST, 68, sport=67, **udp),
        ],
        format=format,
    )

    spared = ["192.0.2.53", "192.0.2.31", "10.0.0.254", "::ffff:10.0.0.253"]
    reasons = [site.find(target=target, id=f"a{n}").reasons[0].partition(" ")[2] for n, target in enumerate(spared)]

    assert reasons == [
        f"acts as a {role} in the logs." for role in ("resolver", "proxy", "DHCP server or relay", "router")
    ]
    assert site.find(target=STRANGER, id="b1").status == "active"


def test_what_many_hosts_rely_on_is_not_blocked(learn, site):
    hosts = [f"10.0.0.{n}" for n in range(5, 9)]
    visits = [conn(n, host, "192.0.2.80") for n, host in enumerate(hosts)]
    visits += [dns(n, f"www{n}.popular.example", host) for n, host in enumerate(hosts)]
    learn([*visits, *(logs.unanswered(9, host) for host in hosts), *(conn(9, host, VICTIM) for host in hosts[:3])])

    assert site.find(target="192.0.2.80").reasons == ("3 other hosts or more rely on 192.0.2.80.",)
    assert site.find("block_domain", "popular.example", "a2").status == "refused"
    assert [site.find(target=peer, id=f"b{n}").status for n, peer in enumerate([STRANGER, VICTIM])] == ["active"] * 2


def test_an_address_that_has_gone_to_another_machine_is_not_isolated(learn, site, tmp_path):
    site.restart(
        wazuh_api={"url": "https://127.0.0.1:1", "user": "a", "password": {"env": "A"}, "agents": "5"},
        management="10.9.0.0/24",
    )
    waiting = site.find("isolate_host", HOST)
    at = site.now.timestamp() - logs.NOON
    learn([lease(at - 600, HOST, "02:00:00:00:00:01", "laptop"), lease(at + 60, HOST, "02:00:00:00:00:02", "printer")])

    people.approve(site.store, waiting.id, "ana")
    site.turn()

    assert site.entry(waiting).reasons == (f"{HOST} has gone to another machine since.",)


def test_collected_evidence_is_the_hosts_own_lines(hixdr, site, tmp_path):
    records = [conn(0), conn(1, "10.0.0.50"), conn(2, STRANGER, HOST), dns(3, "example.org", "10.0.0.6")]
    folder = logs.write(tmp_path / "logs", records)
    (tmp_path / "hixdr.yaml").write_text("service: {health_port: 0}")
    ran = hixdr("run", folder, "--state", site.state, "--config", tmp_path / "hixdr.yaml", "--until-idle", 0.2)
    assert ran.status == 0, ran.err

    entry = site.find("collect_evidence", HOST)

    collected = site.state / "collected" / str(entry.id) / "records.ndjson"
    lines = (folder / "conn.log").read_text().splitlines()
    assert [(one["line"], one["text"]) for one in map(json.loads, collected.read_text().splitlines())] == [
        (9, lines[8]),
        (7, lines[6]),
    ]
    assert entry.status == "done" and entry.reasons[0].startswith("Records: 2 in")
    assert collected.stat().st_mode & 0o077 == 0

import pytest

from tests.inputs.logs import (
    CLIENT,
    REPLY,
    SERVER,
    assert_event,
    assert_same_events,
    at,
    conn,
    eve,
    flow,
    iso,
    json_lines,
    read,
    signature,
    zeek,
)

FROM_CLIENT = {"source.ip": CLIENT, "source.port": 50123, "destination.ip": SERVER}
ASKED = {"proto": "UDP", "dest_port": 53}
ANSWERED = REPLY | {"proto": "UDP", "src_port": 53}
QUESTION = {"rrname": "A.example", "rrtype": "A"}
ANSWERS = [{"rrtype": "CNAME", "rdata": "b.example"}, {"rrtype": "SOA", "soa": {}}, {"rdata": "192.0.2.1"}]
ONE_WAY = {"pkts": 2, "bytes": 128, "start": iso(0), "end": iso(1)}


@pytest.mark.parametrize(
    ("from_suricata", "from_zeek"),
    [
        (flow(0.000417, hours_east=-7), conn(0.000417)),
        (
            flow(
                src_ip="2001:0db8:0000:0000:0000:0000:0000:0001", proto="IPv6-ICMP", app_proto="failed", icmp_type=128
            ),
            conn(proto="icmp", service=None, **{"id.orig_h": "2001:db8::1", "id.orig_p": 128}),
        ),
        (flow(tcp={"tcp_flags_ts": "02", "tcp_flags_tc": "14"}), conn(conn_state="REJ", history="Sr")),
        (flow(tcp={"tcp_flags_ts": "06", "tcp_flags_tc": "12"}), conn(conn_state="RSTO", history="ShR")),
        (flow(app_proto_orig="smtp"), conn(service="ssl,smtp")),
        (
            eve("http", http={"hostname": "a.example", "url": "/", "http_method": "GET", "status": 200, "length": 7}),
            zeek(host="a.example", uri="/", method="GET", status_code=200, response_body_len=7),
        ),
        (eve("tls", tls={"sni": "a.example", "subject": "CN=a"}), zeek(server_name="a.example", subject="CN=a")),
        (eve("quic", proto="UDP", quic={"sni": "a.example"}), zeek(client_initial_dcid="1", server_name="a.example")),
    ],
)
def test_the_same_traffic_gives_the_event_that_zeek_gives(from_suricata, from_zeek):
    both = read(json_lines(from_suricata)), read(json_lines(from_zeek))

    assert_same_events(*both, but=["event.module", "event.dataset"])


@pytest.mark.parametrize(
    "record",
    [
        eve("dns", **ANSWERED, dns={"type": "answer", "rcode": "NOERROR", "rdata": "192.0.2.1"} | QUESTION),
        eve("dns", **ASKED, dns={"version": 2, "type": "answer", "rcode": "NOERROR", "answers": ANSWERS} | QUESTION),
        eve(
            "dns",
            **ASKED,
            dns={"version": 2, "type": "answer", "rcode": "NOERROR", "grouped": {"A": ["192.0.2.1"]}} | QUESTION,
        ),
        eve(
            "dns",
            **ANSWERED,
            dns={"version": 3, "type": "response", "rcode": "NOERROR", "queries": [QUESTION], "answers": ANSWERS},
        ),
    ],
)
def test_every_dns_layout_gives_one_answer(record):
    answer = {"dns.question.name": "a.example", "dns.response_code": "NOERROR", "dns.resolved_ip": ["192.0.2.1"]}

    assert_event(record, FROM_CLIENT | answer)


@pytest.mark.parametrize(
    "record",
    [
        eve("alert", **REPLY, alert=signature(), direction="to_client"),
        eve("alert", **REPLY | {"src_port": 60000}, alert=signature(), flow={"src_ip": CLIENT}),
        eve("alert", **REPLY, alert=signature()),
        eve("alert", alert=signature()),
        eve("fileinfo", **REPLY | {"src_port": 60000}, http={"http_method": "GET"}),
        eve("fileinfo", http={"http_method": "POST"}),
        eve("anomaly", **REPLY),
        eve("drop", **REPLY | {"src_port": 60000}, drop={"syn": True, "ack": True}),
    ],
)
def test_source_is_the_client_whoever_sent_the_packet(record):
    assert_event(record, FROM_CLIENT)


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (flow(), {"@timestamp": at(0), "event.end": at(1.5)}),
        (flow(flow={"pkts_toserver": 9, "bytes_toserver": 20}), {"source.bytes": 0}),
        (flow(flow={"action": "drop"}), {"hixdr.dropped": True}),
        (flow(tcp=None), {"hixdr.handshake": True}),
        (eve("netflow", netflow=ONE_WAY), FROM_CLIENT | {"source.bytes": 100, "destination.packets": None}),
        (eve("netflow", **REPLY, netflow=ONE_WAY), FROM_CLIENT | {"source.bytes": None, "destination.packets": 2}),
        (eve("netflow", **REPLY, netflow=ONE_WAY, tcp={"tcp_flags": "02"}), {"source.ip": SERVER}),
        (eve("alert", **REPLY, alert=signature(), flow={"pkts_toclient": 0}), {"source.ip": SERVER}),
        (
            eve("dns", **ASKED, dns={"version": 3, "type": "request", "rcode": "NOERROR", "queries": [QUESTION]}),
            FROM_CLIENT | {"dns.question.type": "A", "dns.response_code": None},
        ),
        (eve("mdns", mdns={"queries": [QUESTION]}), {"hixdr.kind": "dns", "dns.question.name": "a.example"}),
        (
            eve("alert", alert=signature(metadata={"mitre_technique_id": ["T1071"]}), dns={"query": [QUESTION]}),
            {
                "rule.id": "1000001",
                "hixdr.level": 7,
                "threat.technique.id": ["T1071"],
                "dns.question.name": "a.example",
            },
        ),
        (eve("alert", alert=signature(severity=1, action="blocked")), {"hixdr.level": 12, "hixdr.dropped": True}),
        (
            eve("alert", alert=signature(severity=255), verdict={"action": "drop"}),
            {"hixdr.level": 2, "hixdr.dropped": True},
        ),
        (eve("alert", alert=signature(action="blocked"), verdict={"action": "alert"}), {"hixdr.dropped": False}),
        (eve("alert", alert=signature(), src_ip=None, dest_ip=None), {"hixdr.kind": "alert", "source.ip": None}),
        (eve("alert", alert=signature(rule="alert ..."), agent={"type": "filebeat"}), {"event.module": "suricata"}),
        (eve("drop", drop={"reason": "rules"}), {"hixdr.kind": "anomaly", "hixdr.dropped": True}),
        (eve("ssh"), {"hixdr.kind": "ssh", "event.outcome": None}),
        (
            eve("dhcp", dhcp={"dhcp_type": "ack", "assigned_ip": CLIENT, "client_mac": "02:00:00:00:00:01"}),
            {"hixdr.kind": "lease", "host.ip": CLIENT, "host.mac": "02:00:00:00:00:01"},
        ),
        (eve("stats", stats={"capture": {"kernel_packets": 9, "kernel_drops": 1}}), {"hixdr.packets_lost": 1}),
    ],
)
def test_what_a_record_means(record, expected):
    assert_event(record, expected)


def test_unknown_types_are_ignored():
    log = read(json_lines(flow(), eve("smtp"), eve("new_in_9"))).log

    assert (log.used, log.ignored, log.malformed) == (1, 2, 0)

import pytest

from tests.inputs.logs import (
    CLIENT,
    NOON,
    SERVER,
    assert_event,
    assert_same_events,
    at,
    conn,
    json_lines,
    read,
    tsv,
    zeek,
)

MEANINGS = [
    ("conn", conn(0.25), {"@timestamp": at(0.25), "event.end": at(1.75), "source.bytes": 620, "hixdr.handshake": True}),
    ("conn", conn(duration=None, service=None), {"event.end": at(0), "network.protocol": None}),
    ("conn", conn(orig_bytes=2**64 - 1), {"source.bytes": 620}),
    ("conn", conn(proto="icmp"), {"source.port": None, "destination.port": None, "hixdr.handshake": None}),
    ("conn", conn(proto="unknown_transport"), {"network.transport": "other", "source.port": None}),
    ("conn", conn(conn_state="RSTO", history="ShR"), {"hixdr.handshake": False}),
    ("conn", conn(conn_state="OTH", history="DdA"), {"hixdr.handshake": None}),
    ("conn", conn(conn_state="RSTRH", history="^hR"), {"source.ip": SERVER, "destination.bytes": 620}),
    ("conn", conn(conn_state="OTH", history="^dA"), {"source.ip": CLIENT, "source.bytes": 620}),
    ("conn", conn(conn_state="REJ", history=None), {"hixdr.handshake": False}),
    ("conn", conn(service="gssapi,dce_rpc,smb,krb"), {"network.protocol": "smb"}),
    ("conn", conn(service="ssl,-http"), {"network.protocol": "tls"}),
    ("conn", conn(local_orig=True, local_resp=False), {"hixdr.source_local": True, "hixdr.destination_local": False}),
    ("conn", conn(**{"id.orig_h": "::ffff:10.0.0.5"}), {"source.ip": CLIENT}),
    (
        "conn",
        zeek(proto="tcp", conn_state="S0", orig_bytes=10),
        {"source.bytes": 10, "source.packets": None, "destination.packets": 0},
    ),
    (
        "dns",
        zeek(
            query="A.Example.", qtype_name="*", rcode_name="NOERROR", answers=["b.example", "192.0.2.1", "2001:DB8::1"]
        ),
        {"dns.question.name": "a.example", "dns.question.type": "ANY", "dns.resolved_ip": ["192.0.2.1", "2001:db8::1"]},
    ),
    ("dns", zeek(query="a.example", answers=[]), {"dns.response_code": None, "dns.resolved_ip": None}),
    (
        "http",
        zeek(method="GET", host="Site.Example:8080", uri="/a", status_code=404),
        {"destination.domain": "site.example", "hixdr.proxied": False, "http.response.status_code": 404},
    ),
    ("http", zeek(method="GET", host="[2001:db8::1]:80", uri="/"), {"destination.domain": "2001:db8::1"}),
    (
        "http",
        zeek(method="CONNECT", uri="far.example:443"),
        {"destination.domain": "far.example", "hixdr.proxied": True},
    ),
    (
        "http",
        zeek(method="GET", host="proxy", uri="http://ana@far.example:81/a"),
        {"destination.domain": "far.example", "hixdr.proxied": True},
    ),
    ("http", zeek(uri="/", user_agent="conn_state"), {"hixdr.kind": "http"}),
    ("ssl", zeek(server_name="A.example", issuer="CN=ca"), {"destination.domain": "a.example", "x509.issuer": "CN=ca"}),
    ("quic", zeek(client_initial_dcid="1", server_name="a.example"), {"hixdr.kind": "tls", "network.transport": "udp"}),
    ("x509", {"ts": NOON, "certificate.subject": "CN=a"}, {"hixdr.kind": "certificate", "x509.subject": "CN=a"}),
    ("ssh", zeek(auth_success=False, auth_attempts=3), {"event.outcome": "failure", "hixdr.attempts": 3}),
    ("ssh", zeek(auth_success=None, auth_attempts=0), {"event.outcome": None}),
    (
        "files",
        {"ts": NOON, "tx_hosts": [SERVER], "rx_hosts": [CLIENT], "is_orig": False, "seen_bytes": 9},
        {"source.ip": CLIENT, "destination.ip": SERVER, "file.size": 9},
    ),
    ("files", zeek(is_orig=False, seen_bytes=9, mime_type="a/b"), {"source.ip": CLIENT, "file.mime_type": "a/b"}),
    (
        "notice",
        {"ts": NOON, "note": "SSH::Password_Guessing", "msg": "guessing", "src": SERVER},
        {"rule.id": "SSH::Password_Guessing", "rule.category": "SSH", "hixdr.level": 5, "source.ip": SERVER},
    ),
    ("notice", {"ts": NOON, "note": "CaptureLoss::Too_Much_Loss"}, {"hixdr.level": 2, "source.ip": None}),
    ("intel", zeek(**{"seen.indicator": SERVER}), {"hixdr.kind": "alert", "hixdr.level": 10}),
    ("weird", {"ts": NOON, "name": "bad_length", "notice": False}, {"event.action": "bad_length"}),
    (
        "dhcp",
        {"ts": NOON, "mac": "02:AB:00:00:00:01", "host_name": "pc", "client_addr": "0.0.0.0", "assigned_addr": CLIENT},
        {"host.ip": CLIENT, "host.mac": "02:ab:00:00:00:01", "host.name": "pc"},
    ),
    ("dhcp", zeek(mac="02:00:00:00:00:01", assigned_ip="10.0.0.8"), {"host.ip": "10.0.0.8"}),
    ("dce_rpc", zeek(endpoint="svcctl", operation="Open"), {"hixdr.resource": "svcctl", "event.action": "Open"}),
    ("smb_mapping", zeek(path="C$", share_type="DISK"), {"hixdr.kind": "share", "hixdr.resource": "C$"}),
    ("smb_files", zeek(action="SMB::FILE_OPEN", name="a.exe"), {"file.path": "a.exe"}),
    ("ntlm", zeek(username="ana", success=False), {"event.outcome": "failure", "user.name": "ana"}),
    ("rdp", zeek(cookie="ana", result="Success"), {"hixdr.kind": "login", "event.outcome": None}),
    (
        "kerberos",
        zeek(request_type="AS", client="ana/LAB", success=True),
        {"event.outcome": "success", "user.name": "ana"},
    ),
    ("kerberos", zeek(request_type="TGS", success=True), {"event.outcome": None}),
    ("kerberos", zeek(request_type="AS", success=False, error_msg="KDC_ERR_PREAUTH_REQUIRED"), {"event.outcome": None}),
    (
        "kerberos",
        zeek(request_type="AS", success=False, error_msg="KDC_ERR_PREAUTH_FAILED"),
        {"event.outcome": "failure"},
    ),
    ("stats", {"ts": NOON, "pkts_proc": 90, "pkts_dropped": 4}, {"hixdr.kind": "sensor", "hixdr.packets_lost": 4}),
    ("capture_loss", {"ts": NOON, "gaps": 1, "acks": 9, "percent_lost": 11.1}, {"hixdr.packets_captured": 9}),
]


@pytest.mark.parametrize(("log", "record", "expected"), MEANINGS)
def test_a_record_means_the_same_as_tsv_and_as_json(log, record, expected):
    assert_event(tsv(log, record), expected | {"event.dataset": f"zeek.{log}"})
    assert_same_events(read(tsv(log, record)), read(json_lines(record)))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r"\\\\host\\ADMIN$", r"\\host\ADMIN$"),
        (r"a\x09b", "a\tb"),
        (r"\x2d", "-"),
        (r"\x28empty)", "(empty)"),
        (r"\\x41", r"\x41"),
        (r"caf\xc3\xa9", "café"),
        (r"\xff\x1b", r"\xff\x1b"),
        ('"quoted', '"quoted'),
        ("(empty)", None),
    ],
)
def test_tsv_escapes_are_decoded(written, meant):
    assert_event(tsv("http", zeek(user_agent=written, uri="/")), {"user_agent.original": meant})


def test_each_header_rules_the_rows_after_it():
    reordered = dict(reversed(conn(1, orig_pkts=77).items()))

    result = read(tsv("conn", conn()) + "#close\tnow\n" + tsv("conn", reordered) + tsv("dns", zeek(5, query="a")))

    assert result.events["source.packets"].to_list() == [6, 77, None]
    assert result.log.datasets == {"zeek.conn": 2, "zeek.dns": 1}
    assert result.positions == [7, 15, 22]


def test_markers_are_taken_from_the_header():
    text = tsv("dns", zeek(query=None, rcode_name="-", answers="192.0.2.1;192.0.2.2"))
    text = text.replace("#set_separator\t,", "#set_separator\t;").replace("field\t-", "field\tNA")
    text = text.replace("\t-\t-\t", "\tNA\t-\t").replace("\t", "|").replace("\\x09", "|")

    assert_event(
        text, {"dns.question.name": None, "dns.response_code": "-", "dns.resolved_ip": ["192.0.2.1", "192.0.2.2"]}
    )


def test_a_log_without_a_path_line_is_known_by_its_fields():
    assert_event("#fields" + tsv("conn", conn()).partition("#fields")[2], {"event.dataset": "zeek.conn"})


def test_logs_of_no_use_are_ignored_even_where_they_look_like_others():
    others = [zeek(mode=3), zeek(trans_depth=1, helo="a"), zeek(uri="sip:a", call_id="1"), conn(_path="open_conn")]

    log = read(json_lines(conn(), *others, {"ts": NOON, "uri": "/"}) + tsv("open_conn", conn())).log

    assert (log.used, log.ignored, log.malformed) == (1, 6, 0)

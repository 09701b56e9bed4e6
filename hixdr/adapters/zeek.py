"""What the records of Zeek's logs mean, whether they were written as TSV or as JSON.

A log's name in, its `Mapping` out. Stock JSON does not carry that name, so `TELLTALES` knows each log by its fields.
"""

from collections.abc import Callable
from functools import cache

import polars as pl

from hixdr.adapters import traffic
from hixdr.adapters.mapping import Columns, Fields, Mapping
from hixdr.adapters.traffic import either

# The first entry with a field that a record has names its log, so a look-alike stands before its twin.
_TELLING_FIELDS = {
    "conn": "conn_state",
    "dns": "qtype|rcode|TTLs|RD|query",
    "sip": "call_id|request_path|request_from|response_from",
    "smtp": "helo|mailfrom|rcptto|last_reply|fuids",
    "http": "trans_depth|request_body_len|status_code|uri",
    "quic": "client_initial_dcid",
    "ssl": "established|resumed|ssl_history|server_name|cert_hash",
    "files": "seen_bytes|tx_hosts",
    "x509": "certificate[._]subject|certificate[._]serial",
    "ssh": "auth_attempts|auth_success|cipher_alg|direction",
    "notice": "note",
    "weird": "notice",
    "intel": "seen[._]indicator",
    "dhcp": "msg_types|assigned_ip|assigned_addr|lease_time",
    "dce_rpc": "named_pipe|endpoint",
    "smb_mapping": "share_type",
    "tunnel": "tunnel_type",
    "smb_files": "action|times[._]modified",
    "kerberos": "request_type|forwardable|error_msg|till",
    "rdp": "cookie|security_protocol|cert_count|keyboard_layout",
    "radius": "result",
    "ntlm": "username|hostname|domainname|server_nb_computer_name|server_dns_computer_name",
    "stats": "pkts_proc",
    "capture_loss": "percent_lost",
}
TELLTALES = {log: rf'"(?:{names})"\s*:' for log, names in _TELLING_FIELDS.items()}
# The other logs describe a connection in every record.
WITHOUT_CONNECTION = ("files", "x509", "notice", "weird", "intel", "dhcp", "stats", "capture_loss")
# hixdr's Zeek package raises these, from hixdr's own verdicts.
OWN_NOTICES = "Hixdr::"

_NOTICE_LEVEL = 5
_INTEL_LEVEL = 10
# Notices about the sensor itself or about hygiene say little about an attack.
_NOTICE_LEVELS = {
    r"^(CaptureLoss|PacketFilter|Weird|Conn|Cluster|ProtocolDetector|Traceroute)::": 2,
    r"^(SSL|Software|SSH::Interesting_Hostname_Login|LongConnection)\b": 3,
    r"^(Intel|TeamCymruMalwareHashRegistry)::": _INTEL_LEVEL,
}
_KERBEROS_BAD_CREDENTIALS = "PREAUTH_FAILED|C_PRINCIPAL_UNKNOWN|CLIENT_REVOKED|KEY_EXPIRED|BAD_INTEGRITY"

_field = Fields()
_TCP, _UDP, _UNKNOWN = pl.lit("tcp"), pl.lit("udp"), pl.lit(None, pl.String)


@cache
def mapping(log: str) -> Mapping | None:
    """None for a log that hixdr has no use for."""
    if log not in _LOGS:
        return None
    kind, describe = _LOGS[log]
    required = {"@timestamp": "ts"}
    if log not in WITHOUT_CONNECTION:
        required |= {"source.ip": "id.orig_h", "destination.ip": "id.resp_h"}
    columns = traffic.labels("zeek", log, kind) | {"@timestamp": _field.time("ts")} | describe()
    own = _field.text("note").str.starts_with(OWN_NOTICES) if log == "notice" else pl.lit(False)
    return Mapping(columns, required, ignore=own)


def _connection(transport: pl.Expr, protocol: str | None = None) -> Columns:
    source = _field.address("id.orig_h"), _field.port("id.orig_p")
    destination = _field.address("id.resp_h"), _field.port("id.resp_p")
    return traffic.endpoints(source, destination, transport) | {"network.protocol": pl.lit(protocol, pl.String)}


def _conn() -> Columns:
    transport, state, history = _field.transport("proto"), _field.text("conn_state"), _field.text("history")
    # Payload bytes come from sequence numbers and can be absurd, which must not cost a record that has IP bytes.
    payload = Fields(strict=False)
    # A connection picked up midway shows no SYN, and how it began is unknown.
    by_history = pl.when(history.str.contains("S", literal=True)).then(history.str.contains("h.*[ADF]|[ADF].*h"))
    by_state = pl.when(history.is_null(), ~state.is_in(["OTH", "SHR", "RSTRH"])).then(
        state.is_in(["S1", "S2", "S3", "SF", "RSTO", "RSTR"])
    )
    columns = _connection(transport) | {
        "event.end": _field.time("ts") + _field.duration("duration"),
        "network.protocol": _field.protocol("service"),
        "source.bytes": pl.coalesce(_field.count("orig_ip_bytes"), payload.count("orig_bytes")),
        "source.packets": _field.count("orig_pkts"),
        "destination.bytes": pl.coalesce(_field.count("resp_ip_bytes"), payload.count("resp_bytes")),
        "destination.packets": pl.coalesce(_field.count("resp_pkts"), pl.when(state == "S0").then(0)),
        "hixdr.source_local": _field.flag("local_orig"),
        "hixdr.destination_local": _field.flag("local_resp"),
        "hixdr.icmp_type": pl.when(transport == "icmp").then(_field.port("id.orig_p")),
        "hixdr.handshake": pl.when(transport == "tcp").then(pl.coalesce(by_history, by_state)),
    }
    # Zeek takes a stranger's stray SYN-ACK, ACK or RST for a reply, and names its target as the caller.
    unasked = (transport == "tcp") & history.str.contains(r"^\^[^SDd]*$")
    ends = [(f"source.{name}", f"destination.{name}") for name in ("ip", "port", "bytes", "packets")]
    ends.append(("hixdr.source_local", "hixdr.destination_local"))
    swaps = [*ends, *(pair[::-1] for pair in ends)]
    return columns | {own: either(unasked, columns[other], columns[own]) for own, other in swaps}


def _dns() -> Columns:
    return _connection(_field.transport("proto"), "dns") | {
        "dns.question.name": traffic.domain(_field.text("query")),
        "dns.question.type": _field.text("qtype_name").replace("*", "ANY"),
        "dns.response_code": _field.text("rcode_name").str.to_uppercase(),
        "dns.resolved_ip": traffic.addresses(_field.texts("answers")),
    }


def _http() -> Columns:
    return (
        _connection(_TCP, "http")
        | traffic.request(_field.text("method"), _field.text("host"), _field.text("uri"))
        | {
            "http.request.referrer": _field.text("referrer"),
            "http.response.status_code": _field.count("status_code"),
            "http.response.body.bytes": _field.count("response_body_len"),
            "user_agent.original": _field.text("user_agent"),
        }
    )


def _ssl() -> Columns:
    return _connection(either(_field.text("version").str.starts_with("DTLS"), _UDP, _TCP), "tls") | {
        "destination.domain": traffic.site(_field.text("server_name")),
        "x509.subject": _field.text("subject"),
        "x509.issuer": pl.coalesce(_field.text("issuer"), _field.text("issuer_subject")),
    }


def _quic() -> Columns:
    return _connection(_UDP, "quic") | {"destination.domain": traffic.site(_field.text("server_name"))}


def _x509() -> Columns:
    return {"x509.subject": _field.text("certificate.subject"), "x509.issuer": _field.text("certificate.issuer")}


def _ssh() -> Columns:
    success = _field.flag("auth_success")
    return _connection(_TCP, "ssh") | {
        "event.outcome": traffic.outcome(success, ~success),
        "hixdr.attempts": _field.count("auth_attempts"),
    }


def _files() -> Columns:
    # Before Zeek 5.1 a file names its sender and receiver, and not the connection.
    sender, receiver = (traffic.address(_field.texts(hosts).list.first()) for hosts in ("tx_hosts", "rx_hosts"))
    uploaded = _field.flag("is_orig")
    return _connection(_UNKNOWN) | {
        "source.ip": pl.coalesce(_field.address("id.orig_h"), either(uploaded, sender, receiver)),
        "destination.ip": pl.coalesce(_field.address("id.resp_h"), either(uploaded, receiver, sender)),
        "event.end": _field.time("ts") + _field.duration("duration"),
        "network.protocol": _field.protocol("source"),
        "file.path": _field.text("filename"),
        "file.mime_type": _field.text("mime_type"),
        "file.size": pl.coalesce(_field.count("seen_bytes"), _field.count("total_bytes")),
    }


def _notice() -> Columns:
    note = _field.text("note")
    level = pl.coalesce(
        *(pl.when(note.str.contains(notes)).then(n) for notes, n in _NOTICE_LEVELS.items()), _NOTICE_LEVEL
    )
    source = pl.coalesce(_field.address("id.orig_h"), _field.address("src")), _field.port("id.orig_p")
    destination = (
        pl.coalesce(_field.address("id.resp_h"), _field.address("dst")),
        pl.coalesce(_field.port("id.resp_p"), _field.port("p")),
    )
    return traffic.endpoints(source, destination, _field.transport("proto")) | {
        "rule.id": note,
        "rule.ruleset": pl.lit("zeek"),
        "rule.name": pl.coalesce(_field.text("msg"), note),
        "rule.category": note.str.extract("^(.*)::"),
        "hixdr.level": level,
        "hixdr.dropped": _field.flag("dropped"),
    }


def _intel() -> Columns:
    indicator, indicator_type = _field.text("seen.indicator"), _field.text("seen.indicator_type")
    return _connection(_UNKNOWN) | {
        "destination.domain": pl.when(indicator_type == "Intel::DOMAIN").then(traffic.domain(indicator)),
        "rule.id": indicator_type.fill_null("Intel::Match"),
        "rule.ruleset": pl.lit("zeek"),
        "rule.name": pl.concat_str(pl.lit("Intel hit"), indicator, separator=" on ", ignore_nulls=True),
        "rule.category": pl.lit("Intel"),
        "hixdr.level": pl.lit(_INTEL_LEVEL),
    }


def _weird() -> Columns:
    return _connection(_UNKNOWN) | {"event.action": _field.text("name")}


def _dhcp() -> Columns:
    leased = (_field.address(name).replace("0.0.0.0", None) for name in ("assigned_addr", "assigned_ip", "client_addr"))
    return {
        "network.protocol": pl.lit("dhcp"),
        "host.ip": pl.coalesce(leased),
        "host.mac": _field.text("mac").str.to_lowercase(),
        "host.name": pl.coalesce(_field.text("host_name"), _field.text("client_fqdn")),
    }


def _dce_rpc() -> Columns:
    return _connection(_TCP, "dcerpc") | {
        "hixdr.resource": _field.text("endpoint"),
        "event.action": _field.text("operation"),
    }


def _smb_mapping() -> Columns:
    return _connection(_TCP, "smb") | {"hixdr.resource": _field.text("path")}


def _smb_files() -> Columns:
    return _smb_mapping() | {
        "event.action": _field.text("action"),
        "file.path": _field.text("name"),
        "file.size": Fields(strict=False).count("size"),
    }


def _kerberos() -> Columns:
    # Only the first exchange checks a password, and its first step fails by design.
    asks_to_log_in = _field.text("request_type") == "AS"
    refused = _field.text("error_msg").str.contains(_KERBEROS_BAD_CREDENTIALS)
    return _connection(_UNKNOWN, "kerberos") | {
        "event.action": _field.text("request_type"),
        "event.outcome": pl.when(asks_to_log_in).then(traffic.outcome(_field.flag("success"), refused)),
        "user.name": _field.text("client").str.extract("^(.+?)(?:/[^/]*)?$"),
        "hixdr.resource": _field.text("service"),
    }


def _ntlm() -> Columns:
    success = _field.flag("success")
    return _connection(_TCP, "ntlm") | {
        "event.outcome": traffic.outcome(success, ~success),
        "user.name": _field.text("username"),
    }


def _rdp() -> Columns:
    return _connection(_TCP, "rdp") | {"user.name": _field.text("cookie")}


def _stats() -> Columns:
    return {
        "hixdr.packets_captured": _field.count("pkts_proc"),
        "hixdr.packets_lost": Fields(strict=False).count("pkts_dropped"),
    }


def _capture_loss() -> Columns:
    return {"hixdr.packets_captured": _field.count("acks"), "hixdr.packets_lost": _field.count("gaps")}


_LOGS: dict[str, tuple[str, Callable[[], Columns]]] = {
    "conn": ("flow", _conn),
    "dns": ("dns", _dns),
    "http": ("http", _http),
    "ssl": ("tls", _ssl),
    "quic": ("tls", _quic),
    "x509": ("certificate", _x509),
    "ssh": ("ssh", _ssh),
    "files": ("file", _files),
    "notice": ("alert", _notice),
    "intel": ("alert", _intel),
    "weird": ("anomaly", _weird),
    "dhcp": ("lease", _dhcp),
    "dce_rpc": ("rpc", _dce_rpc),
    "smb_mapping": ("share", _smb_mapping),
    "smb_files": ("share", _smb_files),
    "kerberos": ("login", _kerberos),
    "ntlm": ("login", _ntlm),
    "rdp": ("login", _rdp),
    "stats": ("sensor", _stats),
    "capture_loss": ("sensor", _capture_loss),
}


def spellings(path: str) -> list[str]:
    """Zeek can be set to write "id_orig_h" for "id.orig_h"."""
    return list(dict.fromkeys([path, path.replace(".", "_")]))

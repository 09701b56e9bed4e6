"""What the records of Suricata's EVE log mean, on their own or wrapped in a Wazuh record.

An event type in, its event columns out. Many types name the sender of one packet first, so each says when its
addresses must be turned round to put the side that opened the connection in `source`.
"""

from collections.abc import Callable
from functools import cache

import polars as pl

from hixdr import schema
from hixdr.adapters import traffic
from hixdr.adapters.mapping import Columns, Fields, Mapping
from hixdr.adapters.traffic import either

_ETHERNET_HEADER = 14
_LEVEL_OF_PRIORITY = {1: schema.GRAVE_LEVEL, 2: 7, 3: 3}
_LOWEST_LEVEL = 2
_FIRST_USER_PORT, _FIRST_EPHEMERAL_PORT = 1024, 32768
_ICMP_REPLIES = [0, 14, 16, 18, 129]
_SYN, _ACK = 0x02, 0x10


@cache
def mapping(event_type: str) -> Mapping | None:
    """None for a type that hixdr has no use for."""
    if event_type not in TYPES:
        return None
    required = {"@timestamp": "timestamp"}
    if event_type == "alert":
        required |= {"rule.id": "alert.signature_id"}
    elif TYPES[event_type][0] in ("flow", "dns", "http", "tls", "ssh"):
        required |= {"source.ip": "src_ip", "destination.ip": "dest_ip"}
    return Mapping(columns(event_type, Fields()), required, ignore=is_own(event_type, Fields()))


def is_own(event_type: str, field: Fields) -> pl.Expr:
    """Whether one of hixdr's response rules caused the record, which is then no evidence of anything."""
    if event_type not in ("alert", "drop"):
        return pl.lit(False)
    in_range = field.text("alert/signature_id").str.contains(r"^199\d{4}(\.0+)?$")
    return in_range & field.text("alert/signature").str.starts_with("hixdr ")


def columns(event_type: str, field: Fields) -> Columns:
    kind, describe = TYPES[event_type]
    return traffic.labels("suricata", event_type, kind) | {"@timestamp": field.time("timestamp")} | describe(field)


def _connection(field: Fields, protocol: str | None = None, from_server: pl.Expr | None = None) -> Columns:
    source = field.address("src_ip"), field.port("src_port")
    destination = field.address("dest_ip"), field.port("dest_port")
    if from_server is not None:
        source, destination = (
            (either(from_server, other[0], own[0]), either(from_server, other[1], own[1]))
            for own, other in [(source, destination), (destination, source)]
        )
    # After CONNECT or STARTTLS the connection keeps its first protocol's name, as it does in Zeek.
    detected = pl.coalesce(field.protocol("app_proto_orig"), field.protocol("app_proto"))
    named = {"network.protocol": pl.lit(protocol) if protocol else detected}
    return traffic.endpoints(source, destination, field.transport("proto")) | named


def _looks_like_reply(field: Fields) -> pl.Expr:
    """The guess for a record that does not say: the server is the side with the service port."""
    sender, receiver = field.port("src_port"), field.port("dest_port")
    by_ports = [(sender < limit) & (receiver >= limit) for limit in (_FIRST_USER_PORT, _FIRST_EPHEMERAL_PORT)]
    return pl.any_horizontal(*by_ports, field.count("icmp_type").is_in(_ICMP_REPLIES))


def _packet_from_server(field: Fields, *hints: pl.Expr) -> pl.Expr:
    direction = field.text("direction").replace_strict({"to_client": True, "to_server": False}, default=None)
    return pl.coalesce(direction, *hints, _looks_like_reply(field))


def _ip_bytes(frame_bytes: pl.Expr, packets: pl.Expr) -> pl.Expr:
    return (frame_bytes - _ETHERNET_HEADER * packets.fill_null(0)).clip(lower_bound=0)


def _tcp_flags(field: Fields, name: str) -> pl.Expr:
    return field.text(f"tcp/{name}").str.to_integer(base=16, strict=False)


def _flow(field: Fields) -> Columns:
    sent, received = field.count("flow/pkts_toserver"), field.count("flow/pkts_toclient")
    client_flags, server_flags = _tcp_flags(field, "tcp_flags_ts"), _tcp_flags(field, "tcp_flags_tc")
    by_flags = pl.when(client_flags & _SYN > 0).then(client_flags & server_flags & (_SYN | _ACK) == _SYN | _ACK)
    by_state = (field.text("flow/state") != "new") & (sent > 1) & (received > 0)
    return _connection(field) | {
        "@timestamp": pl.coalesce(field.time("flow/start"), field.time("timestamp")),
        "event.end": field.time("flow/end"),
        "source.bytes": _ip_bytes(field.count("flow/bytes_toserver"), sent),
        "source.packets": sent,
        "destination.bytes": _ip_bytes(field.count("flow/bytes_toclient"), received),
        "destination.packets": received,
        "hixdr.icmp_type": field.port("icmp_type"),
        "hixdr.handshake": pl.when(field.transport("proto") == "tcp").then(
            either(client_flags > 0, by_flags, by_state)
        ),
        "hixdr.dropped": pl.when(field.text("flow/action") == "drop").then(True),
    }


def _netflow(field: Fields) -> Columns:
    packets = field.count("netflow/pkts")
    size = _ip_bytes(field.count("netflow/bytes"), packets)
    # A server's packets always acknowledge, so a bare SYN from a low port is a scan.
    reverse = _looks_like_reply(field) & (_tcp_flags(field, "tcp_flags") != _SYN).fill_null(True)
    reverse = reverse.fill_null(False)
    return _connection(field, from_server=reverse) | {
        "@timestamp": pl.coalesce(field.time("netflow/start"), field.time("timestamp")),
        "event.end": field.time("netflow/end"),
        "hixdr.icmp_type": pl.when(~reverse).then(field.port("icmp_type")),
        "source.bytes": pl.when(~reverse).then(size),
        "source.packets": pl.when(~reverse).then(packets),
        "destination.bytes": pl.when(reverse).then(size),
        "destination.packets": pl.when(reverse).then(packets),
    }


def _dns(field: Fields) -> Columns:
    answer = field.text("dns/type").is_in(["answer", "response"])
    # Version 2 keeps the client first, the others the sender. Where only one side has port 53, that settles it.
    from_53, to_53 = field.port("src_port") == 53, field.port("dest_port") == 53
    from_server = answer & either(from_53 != to_53, from_53, field.text("dns/version").ne_missing("2"))
    answers = pl.coalesce(
        field.texts("dns/answers[]/rdata"),
        pl.when(field.text("dns/rdata").is_not_null()).then(pl.concat_list(field.text("dns/rdata"))),
        pl.concat_list(field.texts(f"dns/grouped/{record_type}").fill_null([]) for record_type in ("A", "AAAA")),
    )
    return _connection(field, "dns", from_server) | {
        "dns.question.name": traffic.domain(_asked(field, "rrname")),
        "dns.question.type": _asked(field, "rrtype"),
        "dns.response_code": pl.when(answer).then(field.text("dns/rcode")),
        "dns.resolved_ip": traffic.addresses(answers),
    }


def _mdns(field: Fields) -> Columns:
    return _connection(field, "dns") | {
        "dns.question.name": traffic.domain(field.texts("mdns/queries[]/rrname").list.first()),
        "dns.question.type": field.texts("mdns/queries[]/rrtype").list.first().str.to_uppercase(),
    }


def _asked(field: Fields, name: str) -> pl.Expr:
    listed = (field.texts(f"dns/{questions}[]/{name}").list.first() for questions in ("queries", "query"))
    return pl.coalesce(field.text(f"dns/{name}"), *listed)


def _request(field: Fields) -> Columns:
    return traffic.request(field.text("http/http_method"), field.text("http/hostname"), field.text("http/url")) | {
        "http.request.referrer": field.text("http/http_refer"),
        # Before Suricata 5 this is whatever text the server sent.
        "http.response.status_code": Fields(field.prefix, strict=False).count("http/status"),
        "user_agent.original": field.text("http/http_user_agent"),
    }


def _unless_overwritten(field: Fields, handshake: pl.Expr) -> pl.Expr:
    """With `xff` set to `overwrite`, either address can be the text of a header, which completed no handshake."""
    header = pl.coalesce(field.text("alert/xff"), field.text("http/xff"))
    copied = (header.str.contains(field.text(end), literal=True) for end in ("src_ip", "dest_ip"))
    return either(pl.any_horizontal(copied), pl.lit(False), handshake)


def _http(field: Fields) -> Columns:
    return (
        _connection(field, "http")
        | _request(field)
        | {
            "http.response.body.bytes": field.count("http/length"),
            "hixdr.handshake": _unless_overwritten(field, pl.lit(None, pl.Boolean)),
        }
    )


def _tls(field: Fields) -> Columns:
    return _connection(field, "tls") | {
        "destination.domain": traffic.site(field.text("tls/sni")),
        "x509.subject": field.text("tls/subject"),
        "x509.issuer": field.text("tls/issuerdn"),
    }


def _quic(field: Fields) -> Columns:
    connection = _connection(field, "quic", _packet_from_server(field))
    return connection | {"destination.domain": traffic.site(field.text("quic/sni"))}


def _ssh(field: Fields) -> Columns:
    return _connection(field, "ssh")


def _fileinfo(field: Fields) -> Columns:
    downloaded = pl.when(field.text("http/http_method") == "GET").then(True)
    return (
        _connection(field, from_server=_packet_from_server(field, downloaded))
        | _request(field)
        | {"file.path": field.text("fileinfo/filename"), "file.size": field.count("fileinfo/size")}
    )


def _alert(field: Fields) -> Columns:
    client = field.address("flow/src_ip")
    from_server = _packet_from_server(
        field,
        (client != field.address("src_ip")) | (field.port("flow/src_port") != field.port("src_port")).fill_null(False),
        pl.when(field.count("flow/pkts_toclient") == 0).then(False),
    )
    # The verdict is the packet's fate, the action only that of this one rule.
    dropped = pl.coalesce(field.text("verdict/action") == "drop", field.text("alert/action") == "blocked")
    priority = field.count("alert/severity").fill_null(3)
    request = _request(field)
    # Suricata tells a protocol only from a stream whose sequence numbers fit, which a blind sender's do not.
    in_session = pl.when(
        field.transport("proto") == "tcp",
        field.protocol("app_proto").is_not_null(),
        field.count("flow/pkts_toserver") >= 3,
        field.count("flow/pkts_toclient") >= 1,
    )
    return (
        _connection(field, from_server=from_server)
        | request
        | {
            "destination.domain": pl.coalesce(request["destination.domain"], traffic.site(field.text("tls/sni"))),
            "dns.question.name": traffic.domain(_asked(field, "rrname")),
            "rule.id": field.text("alert/signature_id").str.strip_suffix(".000000"),
            "rule.ruleset": pl.lit("suricata"),
            "rule.name": field.text("alert/signature"),
            "rule.category": field.text("alert/category"),
            "hixdr.level": priority.replace_strict(_LEVEL_OF_PRIORITY, default=_LOWEST_LEVEL),
            "threat.technique.id": traffic.filled(field.texts("alert/metadata/mitre_technique_id")),
            "hixdr.dropped": dropped,
            "hixdr.handshake": _unless_overwritten(field, in_session.then(True)),
        }
    )


def _anomaly(field: Fields) -> Columns:
    return _connection(field, from_server=_packet_from_server(field)) | {
        "network.protocol": pl.coalesce(field.protocol("anomaly/app_proto"), field.protocol("app_proto")),
        "event.action": pl.coalesce(field.text("anomaly/event"), field.text("anomaly/type")),
    }


def _drop(field: Fields) -> Columns:
    answers_syn = pl.when(field.flag("drop/syn")).then(field.flag("drop/ack"))
    return _connection(field, from_server=_packet_from_server(field, answers_syn)) | {
        "event.action": field.text("drop/reason").fill_null("drop"),
        "hixdr.dropped": pl.lit(True),
    }


def _dhcp(field: Fields) -> Columns:
    # An offer is not yet a lease: the client may take another server's.
    assigned = pl.when(field.text("dhcp/dhcp_type").ne_missing("offer")).then(field.address("dhcp/assigned_ip"))
    return {
        "network.protocol": pl.lit("dhcp"),
        "host.ip": pl.coalesce(ip.replace("0.0.0.0", None) for ip in (assigned, field.address("dhcp/client_ip"))),
        "host.mac": field.text("dhcp/client_mac").str.to_lowercase(),
        "host.name": field.text("dhcp/hostname"),
    }


def _stats(field: Fields) -> Columns:
    return {
        "hixdr.packets_captured": pl.coalesce(
            field.count("stats/capture/kernel_packets"), field.count("stats/decoder/pkts")
        ),
        "hixdr.packets_lost": field.count("stats/capture/kernel_drops"),
    }


TYPES: dict[str, tuple[str, Callable[[Fields], Columns]]] = {
    "alert": ("alert", _alert),
    "flow": ("flow", _flow),
    "netflow": ("flow", _netflow),
    "dns": ("dns", _dns),
    "mdns": ("dns", _mdns),
    "http": ("http", _http),
    "tls": ("tls", _tls),
    "quic": ("tls", _quic),
    "ssh": ("ssh", _ssh),
    "fileinfo": ("file", _fileinfo),
    "anomaly": ("anomaly", _anomaly),
    "drop": ("anomaly", _drop),
    "dhcp": ("lease", _dhcp),
    "stats": ("sensor", _stats),
}

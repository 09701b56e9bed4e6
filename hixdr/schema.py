"""The one event frame that every adapter yields, with Elastic Common Schema names.

`source` is the side that opened the connection. Addresses are spelled as `ipaddress` prints them, with IPv4-mapped
ones unmapped. Bytes are counted at the IP layer. What a record does not say is null, never zero.
"""

import polars as pl

TIME = pl.Datetime("us", "UTC")
MODULE = pl.Enum(["zeek", "suricata", "wazuh"])
TRANSPORT = pl.Enum(["tcp", "udp", "icmp", "other"])
OUTCOME = pl.Enum(["success", "failure"])
KIND = pl.Enum(
    [
        "flow",  # a whole connection, with its packet and byte counts
        "dns",
        "http",
        "tls",  # QUIC too
        "ssh",
        "login",  # Kerberos, NTLM and RDP as seen on the wire
        "rpc",
        "share",  # an SMB share or a file on one
        "file",
        "certificate",
        "lease",
        "anomaly",  # a protocol parser's complaint, or a dropped packet
        "alert",  # a Suricata signature, a Wazuh rule or a Zeek notice
        "host",  # a Wazuh archive record that matched no rule
        "metric",  # a protected host's load
        "sensor",  # a sensor's own counters
    ]
)

# `hixdr.level` puts every vendor's severity on Wazuh's scale of 0 to 15.
GRAVE_LEVEL = 12

# `hixdr.origin` is a log's number above these bits, and the record's position in that log below them.
POSITION_BITS = 40

EVENT = pl.Schema(
    {
        "@timestamp": TIME,  # when it began
        "event.end": TIME,  # when it ended; never null, never before `@timestamp`
        "hixdr.seen": TIME,  # its log's clock when it was written: windows follow this
        "hixdr.origin": pl.Int64(),
        "event.module": MODULE,
        "event.dataset": pl.String(),  # "zeek.conn", "suricata.flow", "wazuh.alert"
        "hixdr.kind": KIND,
        "event.id": pl.String(),  # Wazuh's alert id, which is not unique
        "event.action": pl.String(),  # an RPC or SMB operation, a file change, an anomaly's name
        "event.outcome": OUTCOME,  # of a login, and of nothing else
        "hixdr.attempts": pl.Int32(),  # passwords tried in one SSH connection
        "hixdr.dropped": pl.Boolean(),  # an inline sensor stopped the traffic
        "source.ip": pl.String(),
        "source.port": pl.Int32(),  # null unless the transport has ports
        "source.bytes": pl.Int64(),
        "source.packets": pl.Int64(),
        "destination.ip": pl.String(),
        "destination.port": pl.Int32(),
        "destination.bytes": pl.Int64(),
        "destination.packets": pl.Int64(),
        "destination.domain": pl.String(),  # HTTP host, TLS server name or proxy target: lower case, no port or end dot
        "hixdr.proxied": pl.Boolean(),  # `destination.ip` was asked to relay to `destination.domain`
        "hixdr.source_local": pl.Boolean(),  # the sensor's own word on whose address it is
        "hixdr.destination_local": pl.Boolean(),
        "hixdr.handshake": pl.Boolean(),  # TCP only: both sides completed it
        "hixdr.icmp_type": pl.Int32(),  # of a flow's first packet
        "network.transport": TRANSPORT,
        "network.protocol": pl.String(),  # lower case: "dns", "http", "tls", "ssh", "smb", ...
        "dns.question.name": pl.String(),  # lower case, no end dot
        "dns.question.type": pl.String(),  # "A", "TXT"
        "dns.response_code": pl.String(),  # "NOERROR", "NXDOMAIN"; null without a reply
        "dns.resolved_ip": pl.List(pl.String()),
        "http.request.method": pl.String(),
        "http.request.referrer": pl.String(),
        "http.response.status_code": pl.Int32(),
        "http.response.body.bytes": pl.Int64(),
        "url.original": pl.String(),
        "user_agent.original": pl.String(),
        "x509.subject": pl.String(),
        "x509.issuer": pl.String(),
        "hixdr.resource": pl.String(),  # an RPC endpoint such as "svcctl", or a share such as "\\\\host\\ADMIN$"
        "file.path": pl.String(),
        "file.mime_type": pl.String(),
        "file.size": pl.Int64(),
        "rule.id": pl.String(),
        "rule.ruleset": MODULE,  # "suricata" also for a signature that Wazuh repeats
        "rule.name": pl.String(),
        "rule.category": pl.String(),  # Suricata's class text, Wazuh's groups joined by commas, a notice's namespace
        "hixdr.level": pl.Int8(),
        "threat.technique.id": pl.List(pl.String()),
        "agent.id": pl.String(),
        "host.ip": pl.String(),  # the machine that a Wazuh record or a lease is about
        "host.name": pl.String(),
        "host.mac": pl.String(),
        "host.cpu.usage": pl.Float32(),  # 0 to 1
        "hixdr.memory_usage": pl.Float32(),  # 0 to 1
        "user.name": pl.String(),  # who acted, or the account tried in a login
        "user.target.name": pl.String(),  # whom they became or changed
        "process.executable": pl.String(),
        "process.command_line": pl.String(),
        "hixdr.packets_captured": pl.Int64(),  # Suricata: since it started; Zeek: within one interval
        "hixdr.packets_lost": pl.Int64(),
    }
)


def conform(events: pl.DataFrame) -> pl.DataFrame:
    """Give a frame exactly the schema's columns. Absent ones become constant nulls, which take no memory."""
    present = set(events.columns)
    absent = [pl.lit(None, dtype).alias(name) for name, dtype in EVENT.items() if name not in present]
    return events.with_columns(absent).select(EVENT.names())


def split_origin(origin: int) -> tuple[int, int]:
    """The log's number and the position in it."""
    return origin >> POSITION_BITS, origin & ((1 << POSITION_BITS) - 1)

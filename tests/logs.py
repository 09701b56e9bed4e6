"""Made-up records, and writers that spell the same traffic as Zeek TSV, Zeek JSON and EVE."""

import json
from datetime import UTC, datetime, timedelta, timezone
from itertools import count

NOON = datetime(2026, 3, 4, 12, tzinfo=UTC).timestamp()
MINUTE, HOUR, DAY = 60, 3600, 86_400
HOST, SERVER, RESOLVER, STRANGER = "10.0.0.5", "10.0.0.20", "10.0.0.1", "203.0.113.9"

_numbers = count()


def _record(log, at, src, dst, port, sport=None, **fields):
    number = next(_numbers)
    ends = {"src": src, "sport": sport or 20_000 + number % 40_000, "dst": dst, "port": port}
    return {"log": log, "ts": round(NOON + at, 6), "uid": f"C{number:x}", "proto": "tcp", **ends, **fields}


def conn(at, src=HOST, dst=STRANGER, port=443, sent=900, received=2400, duration=0.25, service="ssl", **more):
    packets = {
        "sent_packets": 4 + sent // 1400 + received // 3000,
        "received_packets": 4 + (received + sent // 2) // 1400,
    }
    counts = {"sent": sent, "received": received, **packets}
    return _record("conn", at, src, dst, port, duration=duration, service=service, state="SF", **counts) | more


def unanswered(at, src=HOST, dst=STRANGER, port=443, **more):
    nothing = {"sent": 60, "received": 0, "duration": 0, "service": None}
    return conn(at, src, dst, port, **nothing, state="S0", sent_packets=1, received_packets=0) | more


def dns(at, name, src=HOST, dst=RESOLVER, code="NOERROR", type="A", answers=()):
    return _record("dns", at, src, dst, 53, proto="udp", name=name, code=code, type=type, answers=list(answers))


def http(at, site, src=HOST, dst=STRANGER, port=80, method="GET", url="/", status=200, agent="Mozilla/5.0", **more):
    return _record("http", at, src, dst, port, site=site, method=method, url=url, status=status, agent=agent, **more)


def tls(at, site, src=HOST, dst=STRANGER, port=443, **more):
    return _record("ssl", at, src, dst, port, site=site, **more)


def ssh(at, success, src=STRANGER, dst=SERVER):
    return _record("ssh", at, src, dst, 22, success=success)


def share(at, path, src=HOST, dst=SERVER):
    return _record("smb_mapping", at, src, dst, 445, path=path)


def rpc(at, endpoint, operation, src=HOST, dst=SERVER):
    return _record("dce_rpc", at, src, dst, 445, endpoint=endpoint, operation=operation)


def lease(at, address, mac, name):
    return {"log": "dhcp", "ts": NOON + at, "address": address, "mac": mac, "name": name}


def signature(at, sid=1_000_001, text="Local test", priority=1, src=HOST, dst=STRANGER, port=443, **more):
    fields = {"sid": sid, "text": text, "priority": priority, "category": "Misc Attack", "action": "allowed"}
    return _record("alert", at, src, dst, port, **fields | more)


def wazuh(at, id="100001", level=5, text="Local test", groups=("local",), agent=SERVER, mitre=(), **data):
    rule = {"level": level, "description": text, "id": id, "groups": list(groups)}
    document = {
        "rule": rule | ({"mitre": {"id": list(mitre)}} if mitre else {}),
        "agent": {"id": agent.split(".")[-1].zfill(3), "name": f"box{agent.split('.')[-1]}", "ip": agent},
        "manager": {"name": "manager"},
        "id": f"{int(NOON + at)}.{next(_numbers)}",
        "data": data,
    }
    return {"log": "wazuh", "ts": round(NOON + at, 3), "document": document}


def stamp(moment, offset_hours=0):
    return datetime.fromtimestamp(moment, timezone(timedelta(hours=offset_hours))).strftime("%Y-%m-%dT%H:%M:%S.%f%z")


def _zeek(r):
    if r["log"] == "dhcp":
        lease = {"mac": r["mac"], "host_name": r["name"], "assigned_addr": r["address"], "lease_time": 3600.0}
        return {"ts": r["ts"], "uids": ["C1"], **lease, "msg_types": ["REQUEST", "ACK"]}
    ends = {"id.orig_h": r["src"], "id.orig_p": r["sport"], "id.resp_h": r["dst"], "id.resp_p": r["port"]}
    names = {
        "conn": "proto service duration conn_state:state orig_pkts:sent_packets orig_ip_bytes:sent "
        "resp_pkts:received_packets resp_ip_bytes:received",
        "dns": "proto query:name qtype_name:type rcode_name:code answers",
        "http": "method host:site uri:url user_agent:agent status_code:status",
        "ssl": "server_name:site",
        "ssh": "auth_success:success",
        "smb_mapping": "path",
        "dce_rpc": "endpoint operation",
    }[r["log"]]
    fixed = {
        "conn": {"history": "ShADadFf" if r.get("state") == "SF" else "S"},
        "dns": {"trans_id": 1, "rejected": False},
        "http": {"trans_depth": 1},
        "ssl": {"version": "TLSv13", "resumed": False, "established": True},
        "ssh": {"auth_attempts": 1},
        "smb_mapping": {"share_type": "DISK"},
        "dce_rpc": {"named_pipe": "\\pipe\\svcctl"},
    }[r["log"]]
    own = {name.split(":")[0]: r[name.split(":")[-1]] for name in names.split()}
    return {"ts": r["ts"], "uid": r["uid"], **ends, **own, **fixed}


def eve(r, offset_hours=0):
    end = r["ts"] + r.get("duration", 0)
    ends = {"src_ip": r["src"], "src_port": r["sport"], "dest_ip": r["dst"], "dest_port": r["port"]}
    if r["proto"] == "icmp":
        ends = {"src_ip": r["src"], "dest_ip": r["dst"], "icmp_type": r["sport"], "icmp_code": r["port"]}
    kind = {"conn": "flow", "ssl": "tls"}.get(r["log"], r["log"])
    head = {"timestamp": stamp(end, offset_hours), "event_type": kind, **ends, "proto": r["proto"].upper()}
    match kind:
        case "flow":
            flow = {
                "pkts_toserver": r["sent_packets"],
                "pkts_toclient": r["received_packets"],
                "bytes_toserver": r["sent"] + 14 * r["sent_packets"],
                "bytes_toclient": r["received"] + 14 * r["received_packets"],
                "start": stamp(r["ts"], offset_hours),
                "end": head["timestamp"],
                "state": "closed" if r["state"] == "SF" else "new",
            }
            flags = ("1b", "1b") if r["state"] == "SF" else ("02", "00")
            tcp = (
                {"tcp": dict(zip(("tcp_flags_ts", "tcp_flags_tc"), flags, strict=True))} if r["proto"] == "tcp" else {}
            )
            return (
                head | {"app_proto": {"ssl": "tls", None: "failed"}.get(r["service"], r["service"]), kind: flow} | tcp
            )
        case "dns":
            answers = [{"rrname": r["name"], "rrtype": "A", "rdata": address} for address in r["answers"]]
            asked = {"version": 2, "type": "answer", "rrname": r["name"], "rrtype": r["type"]}
            return head | {kind: asked | {"rcode": r["code"], "answers": answers}}
        case "http":
            request = {
                "hostname": r["site"],
                "url": r["url"],
                "http_method": r["method"],
                "http_user_agent": r["agent"],
            }
            return head | {kind: request | {"status": r["status"]}}
        case "tls":
            return head | {kind: {"sni": r["site"], "version": "TLS 1.3"}}
    alert = {"action": r["action"], "gid": 1, "signature_id": r["sid"], "signature": r["text"]}
    return head | {kind: alert | {"category": r["category"], "severity": r["priority"]}}


def _tsv(log, rows):
    def cell(value):
        if isinstance(value, bool):
            return "T" if value else "F"
        if isinstance(value, list):
            return ",".join(value) or "(empty)"
        return (
            "-" if value is None else f"{value:.6f}" if isinstance(value, float) else str(value).replace("\\", "\\\\")
        )

    header = ["#separator \\x09", "#set_separator\t,", "#empty_field\t(empty)", "#unset_field\t-", f"#path\t{log}"]
    return [*header, "\t".join(["#fields", *rows[0]]), *("\t".join(map(cell, row.values())) for row in rows)]


def write(folder, records, format="tsv", offset_of=lambda moment: 0):
    """Records stand in order of their ends, as sensors write them. What a format lacks goes to its tool's log."""
    files = {}
    for r in sorted(records, key=lambda r: r["ts"] + r.get("duration", 0)):
        if r["log"] == "wazuh":
            files.setdefault("alerts.json", []).append({"timestamp": stamp(r["ts"])[:23] + "+0000", **r["document"]})
        elif r["log"] == "alert" or (format == "eve" and r["log"] in ("conn", "dns", "http", "ssl")):
            files.setdefault("eve.json", []).append(eve(r, offset_of(r["ts"])))
        else:
            files.setdefault(f"{r['log']}.log", []).append(_zeek(r))
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in files.items():
        as_tsv = name.endswith(".log") and format == "tsv"
        lines = (
            _tsv(name[:-4], rows)
            if as_tsv
            else [json.dumps({k: v for k, v in r.items() if v is not None}) for r in rows]
        )
        (folder / name).write_text("\n".join(lines) + "\n")
    return folder

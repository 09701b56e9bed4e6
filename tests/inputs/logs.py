"""Made-up records of each tool, and the reading of them in one call."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from polars.testing import assert_frame_equal

from hixdr import schema
from hixdr.adapters.tally import Tally
from hixdr.inputs.reading import Reading

NOON = 1772625600  # 2026-03-04
CLIENT, SERVER = "10.0.0.5", "203.0.113.9"
IDS = {"uid": "C1", "id.orig_h": CLIENT, "id.orig_p": 50123, "id.resp_h": SERVER, "id.resp_p": 443}
REPLY = {"src_ip": SERVER, "src_port": 443, "dest_ip": CLIENT, "dest_port": 50123}


def at(seconds):
    return datetime.fromtimestamp(NOON, UTC) + timedelta(seconds=seconds)


def iso(seconds, hours_east=0):
    return at(seconds).astimezone(timezone(timedelta(hours=hours_east))).strftime("%Y-%m-%dT%H:%M:%S.%f%z")


def zeek(seconds=0, **fields):
    return {"ts": round(NOON + seconds, 6)} | IDS | fields


def conn(seconds=0, **changes):
    usual = {
        "proto": "tcp",
        "service": "ssl",
        "duration": 1.5,
        "orig_bytes": 300,
        "resp_bytes": 4000,
        "conn_state": "SF",
        "history": "ShADadFf",
        "orig_pkts": 6,
        "orig_ip_bytes": 620,
        "resp_pkts": 5,
        "resp_ip_bytes": 4268,
    }
    return zeek(seconds, **usual | changes)


def eve(event_type, seconds=0, **fields):
    ends = {"src_ip": CLIENT, "src_port": 50123, "dest_ip": SERVER, "dest_port": 443, "proto": "TCP"}
    return {"timestamp": iso(seconds), "flow_id": 1234567890123456, "event_type": event_type} | ends | fields


def flow(seconds=0, hours_east=0, **changes):
    """The connection of `conn`, as Suricata writes it a minute after its end."""
    counts = {"pkts_toserver": 6, "pkts_toclient": 5, "bytes_toserver": 704, "bytes_toclient": 4338}
    times = {"start": iso(seconds, hours_east), "end": iso(seconds + 1.5, hours_east), "state": "closed"}
    usual = {"app_proto": "tls", "flow": counts | times, "tcp": {"tcp_flags_ts": "1b", "tcp_flags_tc": "1b"}}
    return eve("flow", timestamp=iso(seconds + 62, hours_east), **usual | changes)


def signature(**changes):
    return {
        "action": "allowed",
        "signature_id": 1000001,
        "signature": "Demo",
        "category": "Odd",
        "severity": 2,
    } | changes


def wazuh(seconds=0, groups=("syslog",), level=5, **fields):
    return {
        "timestamp": iso(seconds)[:23] + "+0000",
        "rule": {"level": level, "description": "Something happened", "id": "100100", "groups": list(groups)},
        "agent": {"id": "007", "name": "web01", "ip": "10.0.0.7"},
        "manager": {"name": "manager"},
        "id": "1772625600.1",
        "location": "/var/log/auth.log",
    } | fields


def json_lines(*records):
    """A field that is None is left out."""
    kept = ({key: value for key, value in record.items() if value is not None} for record in records)
    return "".join(json.dumps(record, separators=(",", ":"), ensure_ascii=False) + "\n" for record in kept)


def tsv(log, *records):
    def cell(value):
        if isinstance(value, list):
            return ",".join(value) or "(empty)"
        if isinstance(value, bool):
            return "T" if value else "F"
        return "-" if value is None else f"{value:.6f}" if isinstance(value, float) else str(value)

    names = list(dict.fromkeys(name for record in records for name in record))
    header = f"#separator \\x09\n#set_separator\t,\n#empty_field\t(empty)\n#unset_field\t-\n#path\t{log}\n"
    rows = [["#fields", *names], *([cell(record.get(name)) for name in names] for record in records)]
    return header + "".join("\t".join(row) + "\n" for row in rows)


@dataclass
class Result:
    events: pl.DataFrame
    logs: list[Tally]
    originals: list[str]

    @property
    def log(self):
        (log,) = self.logs
        return log

    @property
    def positions(self):
        return [schema.split_origin(origin)[1] for origin in self.events["hixdr.origin"]]


def read_paths(*paths, rows=250_000, **options):
    with Reading([str(path) for path in paths], **options) as reading:
        reading.load(lambda _: None, lambda _: None)
        events = pl.concat(reading.batches(rows))
        first = events["hixdr.origin"].head(100).to_list()
        originals = reading.originals(first)
        return Result(events, reading.logs, [originals[origin] for origin in first])


def read(*contents, **options):
    """Each content, text or bytes, is one file."""
    with TemporaryDirectory() as folder:
        for number, content in enumerate(contents):
            Path(folder, f"{number:04}.log").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_paths(folder, **options)


def assert_event(record, expected):
    """A record, or the text of a log with one record, gives one event with these values."""
    (event,) = read(record if isinstance(record, str) else json_lines(record)).events.to_dicts()
    assert {name: event[name] for name in expected} == expected


def assert_same_events(one, other, but=()):
    assert_frame_equal(*(result.events.drop("hixdr.origin", *but) for result in (one, other)))

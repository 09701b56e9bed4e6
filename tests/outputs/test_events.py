import json
import os
import stat
from pathlib import Path

import polars as pl
import pytest

from hixdr.errors import HixdrError
from hixdr.outputs.events import EventWriter, check_events_path
from hixdr.outputs.files import is_stream
from hixdr.schema import EVENT, conform
from tests.outputs.factories import HOSTILE, NINE, make_log, origin

both_formats = pytest.mark.parametrize("name", ["events.ndjson", "events.parquet"])


def make_events(*rows):
    full = [{"@timestamp": NINE, "event.module": "zeek", "hixdr.origin": origin(0, 9), **row} for row in rows]
    return conform(pl.DataFrame(full, schema=EVENT)).with_columns(pl.lit(0.25, pl.Float32).alias("hixdr.score"))


def read(path):
    return pl.read_parquet(path, glob=False) if path.suffix == ".parquet" else pl.read_ndjson(path.read_bytes())


def test_ndjson_has_flat_keys_utc_times_and_no_nulls(tmp_path):
    with EventWriter(tmp_path / "e.jsonl", [make_log()]) as writer:
        writer.write(make_events({"source.port": 0, "dns.resolved_ip": ["192.0.2.1"]}, {"x509.subject": "CN=a"}))

    first, second = map(json.loads, (tmp_path / "e.jsonl").read_text().splitlines())
    common = {"@timestamp": "2026-03-04T09:00:00.000000Z", "event.module": "zeek", "hixdr.score": 0.25}
    common |= {"log.file.path": "zeek/conn.log", "hixdr.position": 9}
    assert first == {**common, "source.port": 0, "dns.resolved_ip": ["192.0.2.1"]}
    assert second == {**common, "x509.subject": "CN=a"}


@pytest.mark.parametrize("text", [HOSTILE.replace("\udcff", "\u2028\x85"), ',"user.name":null', '\\","a":null', "a,"])
def test_hostile_text_survives_as_one_printable_line(tmp_path, text):
    with EventWriter(tmp_path / "e.json", [make_log("\udcff.log")]) as writer:
        writer.write(make_events({"url.original": text}, {"user.name": "deploy"}))

    line, _ = (tmp_path / "e.json").read_text().splitlines()
    assert line.isprintable()
    assert json.loads(line)["url.original"] == text
    assert json.loads(line)["log.file.path"] == "\\xff.log"


@both_formats
def test_batches_arrive_in_order_and_logs_may_be_added_on_the_way(tmp_path, name):
    folder, logs = tmp_path / "day [1]*", []
    folder.mkdir()

    with EventWriter(folder / name, logs) as writer:
        for number in range(12):
            logs.append(make_log(f"{number}.log"))
            writer.write(make_events({"hixdr.origin": origin(number, 100 + number)}))
            writer.write(make_events())

    rows = read(folder / name).select("log.file.path", "hixdr.position").rows()
    assert rows == [(f"{number}.log", 100 + number) for number in range(12)]
    assert [path.name for path in folder.iterdir()] == [name]
    assert stat.S_IMODE((folder / name).stat().st_mode) == 0o600


def test_parquet_without_events_still_has_every_column(tmp_path):
    with EventWriter(tmp_path / "e.parquet", []):
        pass

    expected = {**EVENT, "hixdr.score": pl.Float32, "log.file.path": pl.String, "hixdr.position": pl.Int64}
    del expected["hixdr.origin"]
    assert dict(read(tmp_path / "e.parquet").schema) == expected


@both_formats
def test_an_interrupted_scan_leaves_the_old_file_and_nothing_else(tmp_path, name):
    (tmp_path / name).write_text("old")

    with pytest.raises(KeyboardInterrupt), EventWriter(tmp_path / name, [make_log()]) as writer:
        writer.write(make_events({}))
        raise KeyboardInterrupt

    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "old"}


@both_formats
def test_a_full_disk_is_named(tmp_path, name):
    (tmp_path / name).symlink_to("/dev/full")
    assert is_stream(tmp_path / name)  # Stop here rather than replace the device.

    with (
        pytest.raises(HixdrError, match=f"{name}: cannot be written"),
        EventWriter(tmp_path / name, [make_log()]) as out,
    ):
        out.write(make_events(*[{}] * 100))


def test_an_unknown_ending_is_refused_with_the_known_ones(tmp_path):
    with pytest.raises(HixdrError, match=r"events\.csv: .* \.parquet, \.ndjson"):
        check_events_path(tmp_path / "events.csv")


def test_standard_output_takes_ndjson_without_an_ending(capfd):
    check_events_path(Path(os.devnull))

    with EventWriter(Path("/dev/stdout"), [make_log()]) as writer:
        writer.write(make_events({}))

    assert json.loads(capfd.readouterr().out)["hixdr.position"] == 9

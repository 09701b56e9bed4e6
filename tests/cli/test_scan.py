import gzip
import json
import os
import random
import subprocess
import sys

import polars as pl
import pytest

from tests import logs
from tests.behaviours import beacon
from tests.conftest import ROOT
from tests.logs import HOUR, NOON, conn, signature

EXAMPLES = ROOT / "examples"


def process(*arguments, prelude="", **options):
    program = f"{prelude}\nfrom hixdr.cli import main; main()"
    return subprocess.run([sys.executable, "-c", program, *map(str, arguments)], capture_output=True, **options)


def test_the_readme_shows_what_the_demo_prints():
    run = process("scan", "examples", cwd=ROOT, text=True, env=os.environ | {"COLUMNS": "100"})

    assert "1 incident of medium severity or above" in run.stdout
    assert run.stdout.strip() in (ROOT / "README.md").read_text()


def test_help_loads_none_of_the_heavy_libraries_and_a_scan_loads_no_torch():
    prelude = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"

    def loaded(*arguments):
        return set(process(*arguments, prelude=prelude, text=True).stderr.split())

    assert not loaded("--help") & {"polars", "numpy", "pydantic", "onnxruntime"}
    assert loaded("scan", EXAMPLES) & {"onnxruntime", "torch", "scipy"} == {"onnxruntime"}


def test_standard_input_is_read_and_reported_with_its_lines(tmp_path):
    log = (logs.write(tmp_path, beacon()) / "conn.log").read_bytes()

    run = process("scan", "-", "--format", "json", "--report", tmp_path / "r.html", input=gzip.compress(log))

    assert json.loads(run.stdout)["findings"][0]["kind"] == "beacon"
    assert log.decode().splitlines()[6].split("\t")[1] in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
def test_a_change_of_utc_offset_changes_no_incident(hixdr, tmp_path, zone):
    records = beacon()
    shifted = logs.write(tmp_path / "a", records, "eve", offset_of=lambda moment: 1 + (moment > NOON + 3 * HOUR))
    twin = logs.write(tmp_path / "b", records, "eve")

    run = process("scan", "eve.json", "--format", "json", cwd=shifted, text=True, env=os.environ | {"TZ": zone})

    assert run.stdout and run.stdout == hixdr("scan", twin, "--format", "json").out.replace(f"{twin}/", "")


def test_an_export_in_no_order_gives_the_incidents_of_the_ordered_log(hixdr, tmp_path):
    log = logs.write(tmp_path, beacon(), "json") / "conn.log"
    [ordered] = hixdr("scan", log, "--format", "json").incidents
    lines = log.read_text().splitlines(keepends=True)
    random.Random(1).shuffle(lines)
    log.write_text("".join(lines))

    [shuffled] = hixdr("scan", log, "--format", "json").incidents

    assert [shuffled[key] for key in ("id", "score", "summary")] == [ordered[key] for key in ("id", "score", "summary")]


def test_events_and_stats_account_for_every_record(hixdr, tmp_path):
    hixdr("scan", EXAMPLES, "--events", tmp_path / "e.parquet", "--stats", tmp_path / "s.json")

    stats, events = json.loads((tmp_path / "s.json").read_text()), pl.read_parquet(tmp_path / "e.parquet")
    lines = [line for log in EXAMPLES.rglob("*.*") for line in log.read_text().splitlines() if not line.startswith("#")]
    assert stats["read"] == stats["used"] == len(events) == len(lines)
    assert events["hixdr.score"].is_between(0, 1).all()
    assert events["hixdr.score"].n_unique() > 100


def test_evidence_points_at_the_lines_that_it_is_about(hixdr, tmp_path):
    records = [conn(0, dst="192.0.2.1"), *beacon(start=5)]

    [incident] = hixdr("scan", logs.write(tmp_path, records), "--format", "json").incidents

    lines = (tmp_path / "conn.log").read_text().splitlines()
    evidence = incident["findings"][0]["evidence"]
    assert evidence[0]["line"] == 8
    assert all("203.0.113.9" in lines[place["line"] - 1] for place in evidence)


@pytest.mark.parametrize(("level", "status"), [("low", 1), ("HIGH", 0)])
def test_fail_on_counts_incidents_that_are_not_shown(hixdr, tmp_path, level, status):
    run = hixdr("scan", logs.write(tmp_path, beacon()), "--fail-on", level, "--min-severity", "critical")

    assert run.status == status


def test_no_usable_input_is_one_line_and_status_2(hixdr, tmp_path):
    (tmp_path / "notes.txt").write_text("not a log\n")

    for path in (tmp_path, tmp_path / "missing"):
        run = hixdr("scan", path)
        assert (run.status, run.out, len(run.err.splitlines())) == (2, "", 1)


def test_an_output_never_overwrites_a_log(hixdr, tmp_path):
    log = logs.write(tmp_path, [signature(0)]) / "eve.json"
    before = log.read_bytes()

    run = hixdr("scan", tmp_path, "--events", log)

    assert (run.status, log.read_bytes()) == (2, before)
    assert "would be overwritten" in run.err


def test_a_place_that_cannot_be_written_is_refused_before_reading(hixdr, tmp_path):
    run = hixdr("scan", tmp_path / "missing.log", "--report", tmp_path / "nowhere" / "r.html")

    assert run.status == 2
    assert "r.html: cannot be written" in run.err


def test_log_text_stays_text_from_the_log_to_the_terminal_and_the_report(hixdr, tmp_path):
    text = "\x1b[2J[bold]{host}<script>alert(1)</script>"

    run = hixdr("scan", logs.write(tmp_path / "logs", [signature(0, text=text)]), "--report", tmp_path / "r.html")

    assert "\x1b" not in run.out
    assert "[bold]{host}<script>" in run.out
    assert "<script>" not in (tmp_path / "r.html").read_text()


def test_it_says_what_it_cannot_see_and_what_is_still_learning(hixdr, tmp_path):
    said = " ".join(hixdr("scan", logs.write(tmp_path, [conn(0)])).out.split())

    assert "cannot see generated domains and DNS tunnels" in said
    assert "The monitor is still learning: it needs 2 hours" in said


@pytest.mark.parametrize("command", ["scan", "run", "doctor", "incidents", "respond undo", "models promote"])
def test_a_usage_line_has_its_brackets_and_dots_once(hixdr, command):
    usage = hixdr(*command.split(), "--help").out.splitlines()[0]

    assert "[[" not in usage
    assert usage.count("...") <= 1

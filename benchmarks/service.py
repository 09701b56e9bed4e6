"""Measure `hixdr run`: records a second beside `scan`, memory over many days, delay to an incident, and idle cost."""

import argparse
import json
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import polars as pl
import psutil

HIXDR = [sys.executable, "-m", "hixdr"]
SEED, DAY = 23, 86_400
HEADER_LINES = 8
STREAM_RATE, ALERTS, IDLE_SECONDS = 1000, 40, 30


def make_day(data: Path, log: Path, records: int) -> tuple[str, pl.DataFrame]:
    """A Zeek log's header, and its rows split into the time and the rest."""
    maker = [sys.executable, data.parent / "tools" / "make_load.py", data / "scenarios", log]
    subprocess.run([*maker, "--format=zeek", f"--records={records}", f"--seed={SEED}"], check=True, capture_output=True)
    lines = pl.read_lines(log, name="line")["line"]
    rows = lines.slice(HEADER_LINES).str.splitn("\t", 2).struct.rename_fields(["ts", "rest"]).struct.unnest()
    rows = rows.drop_nulls().with_columns(pl.col("ts").cast(pl.Float64))
    return "\n".join(lines.head(HEADER_LINES)) + "\n", rows


def spelled(rows: pl.DataFrame, shift: float) -> str:
    moved = rows.with_columns(pl.col("ts") + shift)
    return moved.write_csv(separator="\t", include_header=False, quote_style="never", float_precision=6)


@contextmanager
def running(logs: Path, state: Path, *flags: str) -> Iterator[psutil.Popen]:
    process = psutil.Popen([*HIXDR, "run", logs, "--state", state, *flags], stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        if process.poll() is None:
            process.terminate()
        process.wait()


def throughput(folder: Path, header: str, rows: pl.DataFrame, days: int) -> None:
    logs = folder / "days"
    logs.mkdir()
    for day in range(days):
        (logs / f"conn.{day:03}.log").write_text(header + spelled(rows, day * DAY))
    began = time.perf_counter()
    subprocess.run([*HIXDR, "scan", logs / "conn.000.log"], check=True, capture_output=True)
    scan_rate, began, memory = len(rows) / (time.perf_counter() - began), time.perf_counter(), []
    with running(logs, folder / "days-state", "--until-idle", "0") as process:
        while process.poll() is None:
            memory.append(process.memory_info().rss >> 20)
            time.sleep(0.1)
    rate, fifth = days * len(rows) / (time.perf_counter() - began), len(memory) // 5
    size = sum(file.stat().st_size for file in (folder / "days-state").rglob("*")) >> 20
    print(f"{days * len(rows):,} records: {rate:,.0f} a second, {rate / scan_rate:.2f} of scan's rate; state {size} MB")
    print("Peak MB in each fifth of the run:", *(max(memory[n * fifth : (n + 1) * fifth]) for n in range(5)))


def grave_alert(number: int) -> str:
    alert = {"signature_id": 9_000_000 + number, "signature": f"Trial {number}", "severity": 1, "action": "allowed"}
    ends = {
        "src_ip": f"10.250.0.{number + 1}",
        "src_port": 40_000,
        "dest_ip": f"192.0.2.{number + 1}",
        "dest_port": 443,
    }
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%f%z")
    return json.dumps({"timestamp": now, "event_type": "alert", "proto": "TCP", **ends, "alert": alert}) + "\n"


def delays(folder: Path, header: str, rows: pl.DataFrame) -> None:
    """Grave alerts amid a steady stream, after ten minutes' worth of it has been read."""
    logs, state = folder / "live", folder / "live-state"
    logs.mkdir()
    backlog = min(600 * STREAM_RATE, len(rows) // 2)
    rows = rows.with_columns(ts=time.time() + (pl.int_range(pl.len()) - backlog) / STREAM_RATE)
    # With no duration, a record ends when it begins, so the log is in order.
    rows = rows.with_columns(pl.col("rest").str.replace(r"^((?:[^\t]*\t){7})[^\t]*", "${1}0.0"))
    (logs / "conn.log").write_text(header + spelled(rows.head(backlog), 0))
    written, took = backlog, []

    def stream() -> None:
        nonlocal written
        time.sleep(0.02)
        due = int(rows["ts"].search_sorted(time.time()))
        with (logs / "conn.log").open("a") as log:
            log.write(spelled(rows[written:due], 0))
        written = max(written, due)

    def stream_for(seconds: float) -> None:
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            stream()

    with running(logs, state) as process:
        stream_for(20)
        with closing(sqlite3.connect(state / "state.db")) as db:
            for number in range(ALERTS):
                began = time.perf_counter()
                with (logs / "eve.json").open("a") as log:
                    log.write(grave_alert(number))
                while not db.execute("SELECT 1 FROM mentions WHERE name = ?", [f"192.0.2.{number + 1}"]).fetchall():
                    stream()
                took.append(time.perf_counter() - began)
                stream_for(0.8 + number % 7 / 10)
        print(
            f"Alert to stored incident: median {median(took):.2f} s, 95th percentile {quantiles(took, n=20)[-1]:.2f} s"
        )
        time.sleep(IDLE_SECONDS)
        process.cpu_percent()
        time.sleep(IDLE_SECONDS)
        print(f"Idle: {process.cpu_percent():.1f}% of a core")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--records", type=int, default=2_000_000, help="in a day")
    parser.add_argument("--days", type=int, default=10)
    parser.add_argument("--only", choices=["throughput", "delays"])
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        header, rows = make_day(arguments.data, folder / "day.log", arguments.records)
        if arguments.only != "delays":
            throughput(folder, header, rows, arguments.days)
        if arguments.only != "throughput":
            delays(folder, header, rows)


if __name__ == "__main__":
    main()

"""One protected host using Windows' administrative services on another."""

from collections.abc import Iterator

import polars as pl

from hixdr.features.addresses import HOME
from hixdr.features.clock import DAY, HOUR
from hixdr.features.contacts import Batch
from hixdr.features.groups import history_of
from hixdr.features.ids import joint_id
from hixdr.features.knowledge import matches
from hixdr.features.memory import Memory
from hixdr.features.subjects import PLACE, Subject, sliding

_ROUTINE_FOR = 30 * DAY


def measure_remote_control(memory: Memory, batch: Batch) -> Iterator[Subject]:
    calls = batch.of_kind("rpc", "share", action="event.action", resource="hixdr.resource", path="file.path")
    calls = calls.filter("outbound", pl.col("zone") == HOME).with_columns(
        key=joint_id("host", "peer"),
        runs=matches("action", "remote_execution"),
        opens=matches("resource", "admin_shares"),
    )
    calls = calls.filter(pl.col("runs") | pl.col("opens"))
    if calls.is_empty():
        return
    age = calls["window"] - history_of(memory, "remote_control_pairs", calls, _ROUTINE_FOR)["first_window"]
    rows = calls.select(
        *PLACE,
        *("key", "runs", "opens"),
        counts=True,
        copies=pl.col("opens") & matches("path", "program_files"),
        routine=age > 12 * HOUR,
    )
    sums = {"remote_runs": "runs", "admin_shares": "opens", "programs_copied": "copies", "routine": "routine"}
    derived = {"admin_actions": pl.col("span_records"), "routine": pl.col("routine") > 0}
    yield from sliding(memory, "remote_control", rows, sums, derived, spans=("hour",))

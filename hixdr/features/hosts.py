"""Each host's totals in each of its active windows. A total that no log speaks of is null."""

import polars as pl

from hixdr.features.contacts import Batch
from hixdr.features.groups import Groups, in_order
from hixdr.features.pairs import Pairs
from hixdr.features.subjects import Subject, outline

AGGREGATES = ("bytes", "packets", "peers", "failed_logins", "alerts", "cpu_percent")


def measure_hosts(batch: Batch, pairs: Pairs, logins: pl.DataFrame, alerts: pl.DataFrame) -> Subject:
    groups = Groups(in_order(batch.contacts.select("window", "at", "end", "origin", "contact", key="host")))
    traffic = pairs.windows.filter(pl.col("connections") > 0)
    totals = [
        traffic.group_by("host", "window").agg(
            bytes=(pl.col("bytes_sent") + pl.col("bytes_received")).sum(),
            packets=(pl.col("packets_sent") + pl.col("packets_received")).sum(),
            peers=pl.len(),
        ),
        logins.group_by("host", "window").agg(failed_logins=pl.col("failures").sum()),
        alerts.group_by("host", "window").agg(alerts=pl.len()),
        batch.of_kind("metric", cpu="host.cpu.usage").group_by("host", "window").agg(cpu_percent=pl.max("cpu") * 100),
    ]
    rows = outline(groups, host=groups.key)
    for total in totals:
        rows = rows.join(total, on=["host", "window"], how="left", maintain_order="left")
    return Subject("host", "window", rows.drop("host"), groups.array("contact"))

"""Each host's totals in each of its active windows. A total that no log speaks of is null."""

import numpy as np
import polars as pl

from hixdr.features.addresses import OUTSIDE
from hixdr.features.contacts import Batch
from hixdr.features.groups import Ledger, in_order
from hixdr.features.ids import joint_id
from hixdr.features.memory import Memory
from hixdr.features.pairs import PAIR_IDLE, Pairs
from hixdr.features.subjects import PLACE, Subject, outline

AGGREGATES = ("bytes", "packets", "peers", "failed_logins", "alerts", "cpu_percent")


def measure_hosts(memory: Memory, batch: Batch, pairs: Pairs, logins: pl.DataFrame, alerts: pl.DataFrame) -> Subject:
    contacts = batch.contacts.select(
        *PLACE,
        key="host",
        # A scan reaches addresses that no machine has.
        exists=pl.col("outbound") | (pl.col("kind") != "flow") | (pl.col("packets_sent") > 0),
        stranger=~pl.col("outbound")
        & (pl.col("zone") == OUTSIDE)
        & joint_id("host", "window", pl.when(~pl.col("outbound")).then("peer")).is_first_distinct(),
    )
    with Ledger(memory, "hosts", in_order(contacts), PAIR_IDLE) as ledger:
        strangers = ledger.sum("stranger")
        strangers = np.maximum(strangers, ledger.earlier_peak("strangers", strangers))
    rows = outline(ledger, host=ledger.key, strangers=strangers, exists=ledger.max("exists"))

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
    for total in totals:
        rows = rows.join(total, on=["host", "window"], how="left", maintain_order="left")
    return Subject("host", "window", rows.drop("host"), ledger.array("contact"))

"""Each host's totals in each of its active windows, its role, and how busy the site is. What no log tells is null."""

from dataclasses import replace

import numpy as np
import polars as pl

from hixdr.features.addresses import OUTSIDE
from hixdr.features.contacts import Batch
from hixdr.features.groups import Ledger, in_order
from hixdr.features.ids import joint_id
from hixdr.features.memory import Memory
from hixdr.features.pairs import PAIR_IDLE, Pairs
from hixdr.features.subjects import PLACE, Subject, outline, share

AGGREGATES = ("bytes", "packets", "peers", "failed_logins", "alerts", "cpu_percent")
# What a host's window lends to every subject in it.
SETTING = ("strangers", "serves", "breadth", "active_hosts", "off_hours")

# Logs carry no time zone, so the site's own rhythm says which hours are off. It takes six to know one.
_RHYTHM_WINDOWS, _OFF_HOURS_SHARE = 24, 0.8


def measure_hosts(memory: Memory, batch: Batch, pairs: Pairs, logins: pl.DataFrame, alerts: pl.DataFrame) -> Subject:
    contacts = batch.contacts.select(
        *PLACE,
        key="host",
        # A scan reaches addresses that no machine has.
        exists=pl.col("outbound") | (pl.col("kind") != "flow") | (pl.col("packets_sent") > 0),
    )
    with Ledger(memory, "hosts", in_order(contacts), PAIR_IDLE) as ledger:
        rows = outline(ledger, host=ledger.key, exists=ledger.max("exists"))
        for totals in _totals(batch, pairs, logins, alerts):
            rows = rows.join(totals, on=["host", "window"], how="left", maintain_order="left")
        counts = {name: rows[name].fill_null(0).to_numpy() for name in ("strangers", "peers", "served", "used")}
        peaks = {
            name: np.maximum(counts[name], ledger.earlier_peak(name, counts[name])) for name in ("strangers", "peers")
        }
        so_far = {name: ledger.total(name, counts[name]) for name in ("served", "used")}
    rows = rows.with_columns(**so_far, strangers=peaks["strangers"], breadth=peaks["peers"]).with_columns(
        serves=share("served", pl.col("served") + pl.col("used")),
        breadth=pl.when(pl.col("breadth") > 0).then("breadth"),
    )
    return Subject("host", "window", rows.drop("host"), ledger.array("contact"))


def with_site(memory: Memory, hosts: Subject) -> Subject:
    site = _site(memory, memory.of_site(hosts.rows.select("window", "exists", "records")))
    return replace(hosts, rows=hosts.rows.join(site, on="window", how="left", maintain_order="left"))


def _totals(batch: Batch, pairs: Pairs, logins: pl.DataFrame, alerts: pl.DataFrame) -> list[pl.DataFrame]:
    inbound = ~pl.col("outbound")
    traffic = pairs.windows.filter(pl.col("connections") > 0).with_columns(
        served=inbound & ~pl.col("failed"), used=pl.col("outbound") & ~pl.col("failed")
    )
    strangers = batch.contacts.select("host", "window", "peer", "outbound", "zone").filter(inbound, zone=OUTSIDE)
    return [
        traffic.group_by("host", "window").agg(
            pl.col("served", "used").sum(),
            bytes=(pl.col("bytes_sent") + pl.col("bytes_received")).sum(),
            packets=(pl.col("packets_sent") + pl.col("packets_received")).sum(),
            peers=pl.len(),
        ),
        strangers.group_by("host", "window").agg(strangers=pl.n_unique("peer")),
        logins.group_by("host", "window").agg(failed_logins=pl.col("failures").sum()),
        alerts.group_by("host", "window").agg(alerts=pl.len()),
        batch.of_kind("metric", cpu="host.cpu.usage").group_by("host", "window").agg(cpu_percent=pl.max("cpu") * 100),
    ]


def _site(memory: Memory, hosts: pl.DataFrame) -> pl.DataFrame:
    # In bits, so that one flood does not make every later hour look quiet.
    bits = 64 - pl.col("records").cast(pl.UInt64).bitwise_leading_zeros()
    windows = hosts.filter("exists").group_by("window").agg(active=pl.len(), activity=bits.sum()).sort("window")
    with Ledger(memory, "site_activity", windows.with_columns(key=joint_id(0)), PAIR_IDLE) as site:
        active, activity = site.sum("active"), site.sum("activity")
        usual = site.total("activity", activity) / site.active_windows
        active = np.maximum(active, site.earlier_peak("active", active))
    off_hours = pl.when(pl.Series(site.active_windows >= _RHYTHM_WINDOWS)).then(activity < _OFF_HOURS_SHARE * usual)
    return windows.select("window", active_hosts=active, off_hours=off_hours)

"""Keep the incidents of a day few, however large the site. What is grouped stays a finding of its group."""

import polars as pl

from hixdr.detect.severity import SEVERITIES
from hixdr.features.clock import MICROS

WIDESPREAD, OVER_BUDGET = "widespread", "over budget"

_LEAST_HOSTS = 5
_DAY = 86_400 * MICROS


def grouped(findings: pl.DataFrame, daily_budget: int) -> pl.DataFrame:
    """`findings` come from `correlate`, and gain their incident's log-odds as `total`. A group has its strongest's."""
    findings = findings.with_columns(total=pl.col("adds").sum().over("incident").round(6))
    leads = findings.filter(pl.col("total") >= SEVERITIES["medium"]).unique(
        "incident", keep="first", maintain_order=True
    )
    leads = leads.sort("total", descending=True, maintain_order=True).with_columns(day=pl.col("start") // _DAY)

    behaviour = ("day", "kind", "port", "sensor_rule", "domain")
    widespread = pl.n_unique("asset").over(behaviour) >= _LEAST_HOSTS
    leads = leads.with_columns(
        group=pl.when(widespread).then(pl.first("incident").over(behaviour)).otherwise("incident"),
        reason=pl.when(widespread).then(pl.lit(WIDESPREAD)),
    )
    # High and critical incidents are seldom false, and never wait in a group for want of room.
    counted = (pl.col("group") == pl.col("incident")) & (pl.col("total") < SEVERITIES["high"])
    over = counted & (counted.cum_sum().over("day") >= daily_budget) & (counted.sum().over("day") > daily_budget)
    overflow = leads.filter(over).select("group", last=pl.first("incident").over("day"))
    leads = leads.join(overflow, on="group", how="left").select(
        "incident",
        group=pl.coalesce("last", "group"),
        reason=pl.when(pl.col("last").is_not_null()).then(pl.lit(OVER_BUDGET)).otherwise("reason"),
    )

    findings = findings.join(leads, on="incident", how="left", maintain_order="left")
    follows = pl.col("group").is_not_null() & (pl.col("group") != pl.col("incident"))
    findings = findings.sort(follows | ~pl.col("incident").is_first_distinct(), maintain_order=True).with_columns(
        incident=pl.coalesce("group", "incident"),
        folded=pl.coalesce("reason", "folded"),
        adds=pl.when(follows).then(0.0).otherwise("adds"),
    )
    return findings.with_columns(pl.first("total").over("incident")).drop("group", "reason")

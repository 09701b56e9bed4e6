"""Rank rules by their alerts, and find who causes them.

Events in, a batch at a time; the noisiest rules out. Memory follows the number of rules and a capped table of talkers,
never the number of alerts.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

import polars as pl

MOST_TALKERS = 100_000
RULE_KEY = ("ruleset", "rule", "log")
_TALKER = (*RULE_KEY, "host", "host_address", "on_manager", "source", "destination")
_WORST = (pl.col("level").max(), pl.col("dropped").any())
_TOTALS = (pl.sum("alerts"), *_WORST, pl.first("name"), pl.min("first"), pl.max("last"))
# The two details are equal when every alert is about the same user, file and program.
_PER_TALKER = (pl.sum("alerts"), pl.min("origin", "least_detail"), pl.max("most_detail"), pl.col("relayed").any())


@dataclass(frozen=True)
class Noise:
    """The alerts of one rule."""

    ruleset: str
    rule: str
    log: str  # "suricata" or "wazuh": whose log they were counted in
    alerts: int
    level: int
    dropped: bool
    name: str | None
    first: datetime
    last: datetime
    talkers: pl.DataFrame  # by host, source and destination; the most alerts first

    def leading(self, who: pl.Expr, most: int) -> list[tuple[str, int]]:
        counts = self.talkers.group_by(who.alias("who")).agg(pl.col("alerts").sum()).drop_nulls()
        return counts.sort("alerts", "who", descending=[True, False]).head(most).rows()


@dataclass(frozen=True)
class Census:
    alerts: int
    rules: int
    wazuh_ids: set[str]
    noisiest: list[Noise]
    capped: bool  # some rare talkers were forgotten, so a talker's count may be too low


def alerts_of(events: pl.DataFrame) -> pl.DataFrame:
    ruleset = pl.col("rule.ruleset").cast(pl.String)
    level = pl.col("hixdr.level").fill_null(0)
    tunable = pl.col("hixdr.kind") == "alert", pl.col("rule.id").is_not_null(), ruleset != "zeek", level > 0
    return events.filter(tunable).select(
        ruleset=ruleset,
        rule="rule.id",
        log=pl.col("event.module").cast(pl.String),
        name="rule.name",
        level=level,
        time="@timestamp",
        origin="hixdr.origin",
        dropped=pl.col("hixdr.dropped").fill_null(False),
        # Wazuh's agent is only the sensor of a signature that it repeats.
        host=pl.when(ruleset == "wazuh").then("host.name"),
        host_address=pl.when(ruleset == "wazuh").then("host.ip"),
        on_manager=(ruleset == "wazuh") & pl.col("agent.id").eq_missing("000"),
        source="source.ip",
        destination="destination.ip",
        relayed=pl.col("destination.port").eq_missing(53) | pl.col("hixdr.proxied").eq_missing(True),
        detail=pl.struct("user.name", "user.target.name", "file.path", "process.executable").hash(),
    )


def take_census(batches: Iterable[pl.DataFrame], most: int) -> Census:
    """`batches` are from `alerts_of`."""
    totals = talkers = pl.DataFrame()
    capped = False
    for alerts in batches:
        rows = alerts.with_columns(
            alerts=pl.lit(1, pl.Int64), first="time", last="time", least_detail="detail", most_detail="detail"
        )
        totals = _added(totals, rows, RULE_KEY, _TOTALS)
        talkers = _added(talkers, rows, _TALKER, _PER_TALKER)
        if len(talkers) > MOST_TALKERS:
            talkers, capped = _ranked(talkers).head(MOST_TALKERS // 2), True
    if totals.is_empty():
        return Census(0, 0, set(), [], False)
    # Wazuh repeats Suricata's alerts. Of two logs with the same signature, the fuller is counted.
    totals = totals.sort("alerts", *RULE_KEY, descending=[True, False, False, False])
    totals = totals.with_columns(worst.over("ruleset", "rule") for worst in _WORST)
    totals = totals.unique(["ruleset", "rule"], keep="first", maintain_order=True)
    noisiest = [
        Noise(**row, talkers=_ranked(talkers.filter(**{key: row[key] for key in RULE_KEY})))
        for row in totals.head(most).iter_rows(named=True)
    ]
    return Census(
        int(totals["alerts"].sum()), len(totals), set(totals.filter(ruleset="wazuh")["rule"]), noisiest, capped
    )


def _added(table: pl.DataFrame, rows: pl.DataFrame, key: tuple[str, ...], sums: Iterable[pl.Expr]) -> pl.DataFrame:
    return pl.concat([table, rows.group_by(key).agg(sums)]).group_by(key).agg(sums)


def _ranked(talkers: pl.DataFrame) -> pl.DataFrame:
    return talkers.sort("alerts", "origin", descending=[True, False])

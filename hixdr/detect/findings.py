"""Join a rule's results in successive windows into findings.

A finding is one episode. It keeps the start of its first result and the score, values and labels of its strongest, so
it can only grow. `key` and `opened` name it for good.
"""

import polars as pl

from hixdr.features.clock import HOUR
from hixdr.features.memory import Memory

_PAUSE = 12 * HOUR
_EARLY_EVIDENCE = 6


def extend_findings(memory: Memory, results: pl.DataFrame) -> pl.DataFrame:
    """The findings that these results opened or changed, whole."""
    strength = ["log_odds", "span_records"]
    results = results.sort("key", "window", *strength, "rule", "start", "end", "values")
    # Only the host's own log names the account, and the wire's view of the same logins may be the stronger.
    results = results.with_columns(pl.col("user").forward_fill().over("key", "window"))
    results = results.unique(["key", "window"], keep="last", maintain_order=True).with_columns(
        opened="window",
        expires=pl.col("window") + _PAUSE,
        records_before=pl.col("span_records") - pl.col("records"),
        early_sample="sample",
    )
    stored = memory.tables.get("findings", results.clear())
    touched = pl.col("key").is_in(results["key"].implode())
    rows = pl.concat([stored.filter(touched).with_columns(new=False), results.with_columns(new=True)])
    rows = rows.sort("key", "window")
    opens = pl.col("key").ne_missing(pl.col("key").shift()) | (pl.col("window") > pl.col("expires").shift())
    rows = rows.with_columns(episode=opens.cum_sum())

    whole = rows.group_by("episode").agg(
        pl.col("opened", "start", "records_before").first(),
        pl.col("window", "expires", "end", "new").max(),
        pl.col("records", "dropped").sum(),
        # Unlike the other labels, this one must still be true at the end.
        pl.col("alone_among").last(),
        pl.col("early_sample").explode().unique(maintain_order=True).head(_EARLY_EVIDENCE),
    )
    peaks = rows.sort("episode", *strength, "window").unique("episode", keep="last", maintain_order=True)
    findings = peaks.drop(whole.columns[1:]).join(whole, on="episode", maintain_order="left")
    # Text is copied, since a view of it would keep the whole batch's text in memory for as long as the finding.
    findings = findings.with_columns(pl.col(pl.String) + "")
    latest = findings.unique("key", keep="last", maintain_order=True)
    memory.tables["findings"] = pl.concat([stored.filter(~touched), latest.select(results.columns)], rechunk=True)
    return findings.filter("new").select(results.columns)


def latest_versions(*findings: pl.DataFrame) -> pl.DataFrame:
    """Of findings as successive steps returned them, each one's last version."""
    return pl.concat(findings).unique(["key", "opened"], keep="last", maintain_order=True)

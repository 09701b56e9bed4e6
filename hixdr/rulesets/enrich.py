"""Give alerts what the user's rule files say of their rules and the log does not."""

import polars as pl

from hixdr.schema import MODULE

_FILLED = ("rule.name", "rule.category", "hixdr.level")
_TECHNIQUES = "threat.technique.id"


class Enrichment:
    def __init__(self, rules: pl.DataFrame) -> None:
        """`rules` is a corpus. A rule that has since been disabled still explains its old alerts."""
        rules = rules.sort("in_force", descending=True, maintain_order=True).unique(["source", "id"], keep="first")
        # Logs give Suricata's class as its text, and rule files as a name with hyphens.
        category = pl.coalesce(pl.col("category").str.replace_all("-", " "), pl.col("groups").list.join(","))
        facts = (pl.col("description"), category, pl.col("level"), pl.col("techniques"))
        self._rules = rules.select(
            pl.col("source").cast(MODULE).alias("rule.ruleset"),
            pl.col("id").alias("rule.id"),
            *(fact.alias(name) for fact, name in zip(facts, (*_FILLED, _TECHNIQUES), strict=True)),
        )

    def __call__(self, events: pl.DataFrame) -> pl.DataFrame:
        if events["rule.id"].null_count() == len(events):
            return events
        keys = ["rule.ruleset", "rule.id"]
        known = events.select(keys).join(self._rules, on=keys, how="left", maintain_order="left")
        logged = pl.col(_TECHNIQUES)
        return events.with_columns(
            *(pl.coalesce(name, known[name]) for name in _FILLED),
            pl.when(logged.list.len() > 0).then(logged).otherwise(known[_TECHNIQUES]),
        )

"""Each sensor rule on each host: how grave it is, what it is about, and how new it is here."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import polars as pl

from hixdr.features.addresses import HOME, OUTSIDE
from hixdr.features.clock import DAY, HOUR
from hixdr.features.contacts import DESTINATION, Batch
from hixdr.features.groups import Groups, Ledger, history_of, in_order
from hixdr.features.ids import joint_id, text_ids
from hixdr.features.knowledge import KNOWLEDGE, matches
from hixdr.features.memory import Memory
from hixdr.features.subjects import PLACE, Subject, outline, sliding
from hixdr.schema import GRAVE_LEVEL

_FAMILIAR_FOR = 30 * DAY
# Below this level an alert records routine, and a new one says little.
_NOTABLE_LEVEL = 5
_LIKELY = 0.7

# From descriptions to the probability of each theme.
ReadMeaning = Callable[[Sequence[str]], pl.DataFrame]


def no_meaning(descriptions: Sequence[str]) -> pl.DataFrame:
    """For training the models that come before the text encoder."""
    return pl.DataFrame({theme: np.zeros(len(descriptions)) for theme in KNOWLEDGE["themes"]})


def rule_id(vendor_ids: pl.Series) -> pl.Expr:
    """Vendors number their rules alike, so the `ruleset` column is part of the id."""
    return joint_id(pl.lit(text_ids(vendor_ids)), "ruleset")


def alert_contacts(batch: Batch) -> pl.DataFrame:
    """Contacts that are alerts, with their `rule`, `ruleset` and `level`."""
    alerts = batch.of_kind("alert", rule="rule.id", ruleset="rule.ruleset", level="hixdr.level")
    # Between two protected hosts, the one that opened the connection is the one to name.
    alerts = alerts.filter((pl.col("side") != DESTINATION) | (pl.col("zone") != HOME))
    return alerts.with_columns(rule=rule_id(alerts["rule"]), level=pl.col("level").fill_null(0))


def measure_alerts(memory: Memory, batch: Batch, alerts: pl.DataFrame, read: ReadMeaning) -> Iterator[Subject]:
    if alerts.is_empty():
        return
    alerts = alerts.join(_themes(batch, alerts, read), on=["window", "rule"], maintain_order="left")
    # An administrator's daily sudo must not make the web server's first one familiar.
    user = pl.when("about_privilege").then(pl.lit(batch.events["user.name"][alerts["row"]]))
    actor = text_ids(alerts.select(user).to_series())
    alerts = alerts.with_columns(habit=joint_id("host", "rule", pl.lit(actor)))

    with Ledger(memory, "alert_habits", in_order(alerts.select("window", key="habit")), _FAMILIAR_FOR) as habits:
        past = pl.DataFrame(
            {
                "habit": habits.key,
                "window": habits.window,
                "host_first": habits.opened_with("first_window", habits.window),
                "burst_factor": habits.size / np.maximum(habits.earlier_peak("peak", habits.size), 1),
            }
        )

    groups = Groups(in_order(alerts.with_columns(key=joint_id("habit", "peer", "level")), "at"))
    shown = groups.rows[groups.hi - 1]
    shown = batch.detailed(shown, user="user.name", command="process.command_line", outcome="event.outcome")
    shown = shown.join(past, on=["habit", "window"], maintain_order="left").with_columns(
        site_first=history_of(memory, "site_rules", shown.with_columns(key="rule"), _FAMILIAR_FOR)["first_window"],
        watched_since=history_of(memory, "rulesets", shown.with_columns(key=joint_id("ruleset")), _FAMILIAR_FOR)[
            "first_window"
        ],
    )

    def is_new(first: str) -> pl.Expr:
        return pl.col("window") - pl.col(first) < HOUR

    def unseen_hours(first: str) -> pl.Expr:
        return pl.when(is_new(first)).then((pl.col(first) - pl.col("watched_since")) / HOUR)

    features = shown.select(
        "level",
        "burst_factor",
        *(f"about_{theme}" for theme in KNOWLEDGE["themes"]),
        alerts=groups.size,
        grave=pl.col("level") >= GRAVE_LEVEL,
        new_for_host=is_new("host_first"),
        new_for_site=is_new("site_first"),
        host_unseen_hours=unseen_hours("host_first"),
        site_unseen_hours=unseen_hours("site_first"),
        about_failed_login=pl.col("outcome").eq_missing("failure"),
        service_account=matches("user", "service_accounts"),
        grasping_command=matches("command", "grasping_commands"),
    )
    # Whether a rule is new to the site takes the alerts of all hosts, so only here do shards part ways.
    yield Subject(
        "alert", "window", memory.own(outline(groups).hstack(features), shown["host"]), groups.array("contact")
    )

    # In the first minutes of a log every rule is new, and the Internet brings new ones all day.
    novel = shown.with_columns(at=groups.first("at"), origin=groups.first("origin")).filter(
        pl.col("window") == pl.col("host_first"),
        pl.col("window") - pl.col("watched_since") >= HOUR // 2,
        pl.col("level") >= _NOTABLE_LEVEL,
        ~pl.col("about_housekeeping"),
        pl.col("outbound") | (pl.col("zone") != OUTSIDE),
    )
    novel = memory.own(novel, novel["host"]).sort("contact").filter(joint_id("habit", "window").is_first_distinct())
    sums = {"new_rules": "counts", "new_foothold_rules": "about_foothold"}
    rows = novel.select(*PLACE, "about_foothold", key="host", counts=True)
    yield from sliding(memory, "new_alerts", rows, sums, {}, spans=("hour",))


def _themes(batch: Batch, alerts: pl.DataFrame, read: ReadMeaning) -> pl.DataFrame:
    rules = alerts.select("window", "rule", "row").unique(["window", "rule"], keep="first")
    rules = batch.detailed(rules, category="rule.category", techniques="threat.technique.id", name="rule.name")
    names = rules["name"].drop_nulls().unique()
    rules = rules.join(read(names.to_list()).with_columns(names), on="name", how="left")
    text = pl.concat_str("category", pl.col("techniques").list.join(","), separator=",", ignore_nulls=True)
    themes = {
        f"about_{theme}": text.str.contains(pattern) | (pl.col(theme).fill_null(0) >= _LIKELY)
        for theme, pattern in KNOWLEDGE["themes"].items()
    }
    return rules.select("window", "rule", **themes)

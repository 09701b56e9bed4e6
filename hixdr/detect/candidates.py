"""Pick the rows that a rule or a network should read, and give them their circumstances and the models' evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from hixdr.detect.scenes import Tokens
from hixdr.detect.severity import SEVERITIES
from hixdr.detect.soft_rule import BASE, Facts, SoftRule
from hixdr.detect.tokens import WIDTH, notable, tokens_of
from hixdr.features.catalogue import CIRCUMSTANCES, MODELS, features_of
from hixdr.features.circumstances import circumstances_of
from hixdr.features.ids import joint_id
from hixdr.features.measure import Measurements
from hixdr.features.memory import Array
from hixdr.features.subjects import Subject

# What the autoencoder adds when all of many records are anomalous.
_AUTOENCODER_LOG_ODDS = 1.5
# Imagined ordinary records, so that one odd record is not a share of 100%.
_PRIOR_RECORDS = 2
_MOST_FROM_MODELS = _AUTOENCODER_LOG_ODDS + 1.2
FEW_STRANGERS, MANY_STRANGERS = 2, 6
_PLACE = ("about", "window", "start", "end", "records", "span_records", "first_origin", "contact", "lo", "hi")
_TOKEN_PLACE = pl.Schema(
    {**dict.fromkeys(("host", "window", "neighbour", "about", "origin"), pl.Int64()), "models": pl.Float64()}
)


@dataclass(frozen=True)
class Candidates:
    subject: Subject
    # With `token`: the row's number among the batch's tokens, if it is one.
    rows: pl.DataFrame


def find_candidates(
    measured: Measurements, hosts: Subject, scores: Array, rules: Sequence[SoftRule]
) -> tuple[list[Candidates], Tokens]:
    """The tokens, and the rows on which one of `rules` could fire with no help from the networks."""
    chosen = [(subject, _choose(subject, rules)) for subject in (*measured.subjects, hosts)]
    context = circumstances_of(pl.concat(rows.select("contact", "through_proxy") for _, rows in chosen), measured)
    watched = hosts.rows.select("window", "monitor_log_odds", host="about", host_records="records")
    context = context.with_columns(pl.concat(rows["window"] for _, rows in chosen))
    context = context.join(watched, on=["host", "window"], how="left", maintain_order="left").drop("window")
    contacts = measured.batch.contacts
    marks = {
        "anomalous": (scores > 0.5)[contacts["row"]],
        "dropped": measured.batch.events["hixdr.dropped"].fill_null(False).to_numpy()[contacts["row"]],
    }

    found, offset = [], 0
    codes, places = [np.zeros((0, WIDTH), np.uint8)], [_TOKEN_PLACE.to_frame()]
    for subject, rows in (part for part in chosen if len(part[1])):
        rows, offset = _with_models(rows.hstack(context.slice(offset, len(rows))), subject, marks), offset + len(rows)
        # A resolver or proxy is not blamed for its clients, whatever the networks would make of it.
        is_token = pl.col("notable") & ~pl.col("relayed")
        rows = rows.with_columns(
            token=pl.when(is_token).then(is_token.cum_sum().cast(pl.Int64) + sum(map(len, codes)) - 1)
        )
        found.append(Candidates(subject, rows))
        tokens = rows.filter(is_token)
        if tokens.is_empty():
            continue
        codes.append(tokens_of(tokens, subject.name, subject.span))
        places.append(
            tokens.select(
                "host",
                "window",
                neighbour=pl.when("peer_inside").then("peer_asset"),
                about="about",
                origin=contacts["origin"][tokens["contact"]],
                models=pl.col("autoencoder") + pl.col("monitor").fill_null(0),
            )
        )
    place = pl.concat(places)
    has_token = joint_id("about", "window").is_in(place.select(joint_id("host", "window")).to_series().implode())
    windows = hosts.rows.filter(pl.col("exists") | has_token)
    host_codes = tokens_of(windows, hosts.name, hosts.span)
    return found, Tokens(np.vstack(codes), place, windows.select("window", key="about"), host_codes)


def _choose(subject: Subject, rules: Sequence[SoftRule]) -> pl.DataFrame:
    own = [name for name in features_of(subject.name) if name not in CIRCUMSTANCES]
    facts = Facts(subject.rows)
    is_notable = notable(subject.name, subject.span, facts) & (facts["to_proxy"] == 0 if "to_proxy" in own else True)
    could_fire = (_could_fire(rule, facts) for rule in rules if rule.judges(subject))
    wanted = reduce(np.logical_or, could_fire, is_notable)
    rows = subject.rows[[*_PLACE, *own]].with_columns(notable=is_notable).filter(wanted)
    return rows if "through_proxy" in own else rows.with_columns(through_proxy=False)


def _could_fire(rule: SoftRule, facts: Facts) -> Array:
    """Were every circumstance against the row."""
    unknown = sum(max(weight.by, 0) for name, weight in rule.weighs.items() if name in CIRCUMSTANCES)
    behaviour = rule.behaviour(facts, CIRCUMSTANCES)
    most = sum(rule.additions(facts, CIRCUMSTANCES | MODELS).values(), BASE + behaviour + unknown + _MOST_FROM_MODELS)
    return np.asarray((behaviour > 0) & (most >= SEVERITIES["low"]))


def _with_models(rows: pl.DataFrame, subject: Subject, marks: Mapping[str, Array]) -> pl.DataFrame:
    lo, hi = rows["lo"].to_numpy(), rows["hi"].to_numpy()
    totals = {name: np.append(0, np.cumsum(marked[subject.members])) for name, marked in marks.items()}
    rows = rows.with_columns(**{name: total[hi] - total[lo] for name, total in totals.items()})
    # A surge of the host speaks only against the records that make it up, and not a second time for its own finding.
    part_of_surge = 0 if subject.name == "host" else (pl.col("records") / pl.col("host_records")).clip(0, 1)
    anomalous = pl.col("anomalous") / (pl.col("hi") - pl.col("lo") + _PRIOR_RECORDS)
    if subject.name == "calls":
        # The autoencoder has seen few of the agents and monitors with which a site's machines poll each other.
        anomalous *= ~pl.col("peer_inside")
    # Where strangers knock all day, odd records and sudden bursts from them are the norm.
    telling = pl.Series(1 - Facts(rows).holds("strangers", (FEW_STRANGERS, MANY_STRANGERS)))
    return rows.with_columns(
        autoencoder=_AUTOENCODER_LOG_ODDS * anomalous * telling,
        monitor=pl.col("monitor_log_odds") * part_of_surge * telling,
        networks=0.0,
        bayes=0.0,
        kept=0.0,
        held=0.0,
    )

"""Run the soft rules on every subject, add the models' evidence, and keep what is worth a finding."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import mul

import numpy as np
import polars as pl

from hixdr.detect.severity import SEVERITIES
from hixdr.detect.soft_rule import BASE, SoftRule, holds
from hixdr.features.catalogue import CIRCUMSTANCES, features_of
from hixdr.features.circumstances import describe
from hixdr.features.ids import joint_id, text_id
from hixdr.features.measure import Measurements
from hixdr.features.memory import Array
from hixdr.features.subjects import Subject

# What the autoencoder adds when all of many records are anomalous.
_AUTOENCODER_LOG_ODDS = 1.5
# Imagined ordinary records, so that one odd record is not a share of 100%.
_PRIOR_RECORDS = 2
_MOST_FROM_MODELS = _AUTOENCODER_LOG_ODDS + 1.2
_FEW_TO_MANY_STRANGERS = (2, 6)
_SAMPLE = 3

# These subjects span many peers or ports, so their last record's is not theirs.
_WITHOUT_PEER = {"sweep", "probes", "swarm", "domains", "subdomains", "new_alerts", "host"}
_WITH_PORT = {"calls", "pair", "pair_history", "sweep", "web", "logins", "login_success", "alert"}
_PLACE = ("about", "window", "start", "end", "records", "span_records", "first_origin", "contact", "lo", "hi")


def judge(measured: Measurements, hosts: Subject, scores: Array, rules: Mapping[str, SoftRule]) -> pl.DataFrame | None:
    """One row for each rule that fired on a subject's window. `hosts` come from the monitor."""
    candidates = []
    for subject in (*measured.subjects, hosts):
        fitting = [rule for rule in rules.values() if (rule.subject, rule.span) == (subject.name, subject.span)]
        if fitting and len(rows := _candidates(subject, fitting)):
            candidates.append((subject, fitting, rows))
    if not candidates:
        return None

    asked = (
        rows.select("contact", through_proxy="through_proxy" if subject.name == "calls" else False)
        for subject, _, rows in candidates
    )
    context = describe(pl.concat(asked), measured)
    watched = hosts.rows.select("window", "monitor_log_odds", host="about", host_records="records")
    context = context.join(watched, on=["host", "window"], how="left", maintain_order="left").drop("window")
    contact_rows = measured.batch.contacts["row"].to_numpy()
    marks = {
        "anomalous": (scores > 0.5)[contact_rows],
        "dropped": measured.batch.events["hixdr.dropped"].fill_null(False).to_numpy()[contact_rows],
    }

    fired, offset = [], 0
    for subject, fitting, rows in candidates:
        rows, offset = rows.hstack(context.slice(offset, len(rows))), offset + len(rows)
        rows = _with_models(rows, subject, marks)
        for rule in fitting:
            results = rows.with_columns(log_odds=rule.fused.round(6))
            results = results.filter(rule.applies, pl.col("log_odds") >= SEVERITIES["low"])
            if len(results):
                fired.append(_result(results, rule, subject, measured.batch.contacts["origin"].to_numpy()))
    return pl.concat(fired) if fired else None


def _candidates(subject: Subject, rules: Sequence[SoftRule]) -> pl.DataFrame:
    """The rows on which some rule could fire, were every circumstance against them."""
    could_fire = []
    for rule in rules:
        known = [holds(name, ramp) for name, ramp in rule.needs.items() if name not in CIRCUMSTANCES]
        unknown = sum(max(weight.by, 0) for name, weight in rule.weighs.items() if name in CIRCUMSTANCES)
        degree = reduce(mul, known)
        own = [rule.additions[name] for name in rule.weighs if name not in CIRCUMSTANCES]
        most = reduce(pl.Expr.add, own, BASE + degree * (rule.log_odds - BASE) + unknown + _MOST_FROM_MODELS)
        could_fire.append((degree > 0) & (most >= SEVERITIES["low"]))
    own_features = [name for name in features_of(subject.name) if name not in CIRCUMSTANCES]
    return subject.rows.select(*_PLACE, *own_features).filter(pl.any_horizontal(could_fire))


def _with_models(rows: pl.DataFrame, subject: Subject, marks: Mapping[str, Array]) -> pl.DataFrame:
    lo, hi = rows["lo"].to_numpy(), rows["hi"].to_numpy()
    totals = {name: np.append(0, np.cumsum(marked[subject.members])) for name, marked in marks.items()}
    rows = rows.with_columns(**{name: total[hi] - total[lo] for name, total in totals.items()})
    # A surge of the host speaks only against the records that make it up, and not a second time for its own finding.
    part_of_surge = 0 if subject.name == "host" else (pl.col("records") / pl.col("host_records")).clip(0, 1)
    anomalous = pl.col("anomalous") / (pl.col("hi") - pl.col("lo") + _PRIOR_RECORDS)
    # Where strangers knock all day, odd records and sudden bursts from them are the norm.
    telling = 1 - holds("strangers", _FEW_TO_MANY_STRANGERS)
    return rows.with_columns(
        autoencoder=_AUTOENCODER_LOG_ODDS * anomalous * telling,
        monitor=pl.col("monitor_log_odds") * part_of_surge * telling,
    )


def _result(rows: pl.DataFrame, rule: SoftRule, subject: Subject, origins: Array) -> pl.DataFrame:
    def kept(column: str, wanted: bool) -> pl.Expr:
        return pl.when(wanted).then(column).otherwise(None).alias(column)

    lo, hi = rows["lo"].to_numpy()[:, None], rows["hi"].to_numpy()[:, None]
    members = np.minimum(lo + np.arange(_SAMPLE), hi - 1)
    sample = [rows["first_origin"], origins[subject.members[members]], origins[rows["contact"].to_numpy()]]
    has_peer, is_alert = subject.name not in _WITHOUT_PEER, subject.name == "alert"
    values = pl.struct(pl.col(list(dict.fromkeys([*rule.features, *rule.quoted]))).cast(pl.Float64))
    return rows.select(
        *("window", "start", "end", "records", "span_records", "dropped", "log_odds"),
        *("host_address", "host_name", "user", "transport", "outbound", "proven", "via_hub", "peer_asset"),
        "allowed",
        kept("peer_address", has_peer),
        kept("proxy", has_peer),
        kept("alone_among", has_peer),
        kept("port", subject.name in _WITH_PORT),
        *(kept(column, is_alert) for column in ("sensor_rule", "signature", "techniques")),
        domain=pl.col("asked_domain") if subject.name == "subdomains" else kept("domain", has_peer),
        peer_inside=pl.col("peer_inside") & has_peer,
        from_internet=pl.col("from_internet") & (has_peer or subject.name == "probes"),
        key=joint_id(text_id(rule.kind), "about"),
        topic="about",
        asset="host",
        rule=pl.lit(rule.id),
        kind=pl.lit(rule.kind),
        joins_host=rule.joins_host,
        values=values.struct.json_encode(),
        sample=pl.Series(np.column_stack(sample)).arr.to_list(),
    )

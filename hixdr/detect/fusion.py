"""Add up what the soft rules and the models say of each subject, and keep what is worth a finding."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from hixdr.detect.candidates import Candidates, find_candidates
from hixdr.detect.cascade import Verdicts
from hixdr.detect.detector import Detector
from hixdr.detect.scenes import SCENE_BYTES, Tokens
from hixdr.detect.severity import SEVERITIES
from hixdr.detect.soft_rule import SoftRule
from hixdr.features.catalogue import MODELS, features_of
from hixdr.features.ids import joint_id, text_id
from hixdr.features.labels import labels_of
from hixdr.features.measure import Measurements
from hixdr.features.memory import Array, Memory
from hixdr.features.subjects import Subject

_SAMPLE = 3
_LOW = SEVERITIES["low"]

# These subjects span many peers or ports, so their last record's is not theirs.
_WITHOUT_PEER = {"sweep", "probes", "swarm", "domains", "subdomains", "new_alerts", "host"}
_WITH_PORT = {"calls", "pair", "pair_history", "sweep", "web", "logins", "login_success", "alert"}


@dataclass(frozen=True)
class Judgement:
    # One row for each rule that fired on a subject's window.
    results: pl.DataFrame | None
    tokens: Tokens
    verdicts: Verdicts | None
    # Each rule's `log_odds` for each `token`, however low. Only an evaluation computes them.
    opinions: list[pl.LazyFrame]


def judge(memory: Memory, measured: Measurements, hosts: Subject, scores: Array, detector: Detector) -> Judgement:
    """`hosts` come from the monitor."""
    unaided = [rule for rule in detector.written.values() if rule.id not in detector.weighted]
    candidates, tokens = find_candidates(measured, hosts, scores, unaided)
    verdicts, evidence = None, None
    if networks := detector.networks:
        verdicts = networks.cascade(memory, tokens)
        evidence = verdicts.tokens.select(
            "resembles",
            "slot",
            networks=networks.weights.networks_term(verdicts.tokens["log_odds"].to_numpy()),
            bayes=pl.col("bayes") * networks.weights.bayes_share,
        )
    judged = [(part.subject, *pair) for part in candidates for pair in _judged(part, detector, evidence)]
    queries = [_result(rows, rule, subject, rule.id in detector.weighted) for subject, rule, rows in judged]
    fired = [results for results in pl.collect_all(queries, engine="in-memory") if len(results)]
    results = _labelled(_without_spare_hunches(pl.concat(fired), detector), measured, verdicts) if fired else None
    return Judgement(results, tokens, verdicts, [rows.select("token", "log_odds") for _, _, rows in judged])


def _judged(
    candidates: Candidates, detector: Detector, evidence: pl.DataFrame | None
) -> Iterator[tuple[SoftRule, pl.LazyFrame]]:
    subject, rows = candidates.subject, candidates.rows
    rules = [rule for rule in detector.rules.values() if (rule.subject, rule.span) == (subject.name, subject.span)]
    if evidence is not None:
        rows = rows.with_columns(evidence.select(pl.all().gather(rows["token"]).name.prefix("token_")))
    for rule in rules:
        judged = rows.lazy().filter(rule.applies)
        if rule.id in detector.weighted:
            judged = _with_networks(judged, rule, detector.written.get(rule.id))
        yield rule, judged.with_columns(log_odds=rule.fused.round(6))


def _with_networks(rows: pl.LazyFrame, rule: SoftRule, written: SoftRule | None) -> pl.LazyFrame:
    # A first sudo is nothing by itself, and the networks know it. Hours later it may be the missing step of a story.
    on_record = written.fused >= _LOW if written and written.joins_host else pl.lit(False)
    rows = rows.drop_nulls("token").with_columns(
        **{name: f"token_{name}" for name in ("networks", "bayes", "resembles", "slot")}, on_record=on_record
    )
    return rows.with_columns(kept=(_LOW - rule.fused).clip(lower_bound=0) * pl.col("on_record"))


def _result(rows: pl.LazyFrame, rule: SoftRule, subject: Subject, weighted: bool) -> pl.LazyFrame:
    if not weighted:
        rows = rows.with_columns(token=None, resembles=pl.lit(None, pl.String), slot=pl.lit(None, pl.Int64))
    members = pl.lit(pl.Series(subject.members))
    sample = [members.gather(pl.min_horizontal(pl.col("lo") + place, pl.col("hi") - 1)) for place in range(_SAMPLE)]
    values = pl.struct(pl.col(*features_of(subject.name), *MODELS).cast(pl.Float64))
    return rows.filter(pl.col("log_odds") >= _LOW).select(
        *("window", "start", "end", "records", "span_records", "dropped", "log_odds", "outbound", "peer_asset"),
        *("resembles", "slot", "contact", "through_proxy", "first_origin", "domain", "alone_among"),
        *("peer_inside", "from_internet"),
        pl.col("token").cast(pl.UInt32),
        key=joint_id(text_id(rule.kind), "about"),
        topic="about",
        asset="host",
        subject=pl.lit(subject.name),
        rule=pl.lit(rule.id),
        kind=pl.lit(rule.kind),
        joins_host=rule.joins_host,
        values=values.struct.json_encode(),
        sample=pl.concat_arr(*sample, "contact"),
    )


def _without_spare_hunches(results: pl.DataFrame, detector: Detector) -> pl.DataFrame:
    """A hunch only lends its words to a token of which nothing else has spoken."""
    is_written = pl.col("rule").is_in(list(detector.written))
    spoken = pl.col("token").is_in(pl.col("token").filter(is_written).implode())
    return results.filter(is_written | ~spoken & pl.col("token").is_first_distinct())


def _labelled(results: pl.DataFrame, measured: Measurements, verdicts: Verdicts | None) -> pl.DataFrame:
    origins = measured.batch.contacts["origin"].to_numpy()[results["sample"].to_numpy()]
    seen = np.zeros((len(results), SCENE_BYTES), np.uint8)
    if verdicts:
        seen[results["token"].is_not_null()] = verdicts.seen(results["token"].drop_nulls().to_numpy())
    subject = pl.col("subject")
    has_peer = ~subject.is_in(_WITHOUT_PEER)
    results = results.hstack(labels_of(results, measured)).with_columns(
        pl.when(has_peer).then(pl.col("peer_address", "proxy", "alone_among")).name.keep(),
        pl.when(subject.is_in(_WITH_PORT)).then("port"),
        pl.when(subject == "alert").then(pl.col("sensor_rule", "signature", "techniques")).name.keep(),
        domain=pl.when(subject == "subdomains").then("asked_domain").when(has_peer).then("domain"),
        peer_inside=pl.col("peer_inside") & has_peer,
        from_internet=pl.col("from_internet") & (has_peer | (subject == "probes")),
        sample=pl.Series(np.column_stack([results["first_origin"], origins])).arr.to_list(),
        seen=seen,
    )
    return results.drop("subject", "token", "contact", "through_proxy", "first_origin", "asked_domain")

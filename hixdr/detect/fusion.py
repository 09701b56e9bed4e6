"""Add up what the soft rules and the models say of each subject, and keep what is worth a finding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from hixdr.detect.candidates import MANY_STRANGERS, Candidates, find_candidates
from hixdr.detect.cascade import Verdicts
from hixdr.detect.detector import Detector
from hixdr.detect.scenes import SCENE_BYTES, Tokens
from hixdr.detect.severity import SEVERITIES
from hixdr.detect.soft_rule import BASE, Facts, SoftRule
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
    # For each token, the highest log-odds that any rule came to, however low.
    log_odds: Array
    # And which rule that was.
    rules: Array
    # What all but the networks add up to, so that other networks can judge again. NaN where they had no say.
    apart: Array
    verdicts: Verdicts | None


def judge(memory: Memory, measured: Measurements, hosts: Subject, scores: Array, detector: Detector) -> Judgement:
    """`hosts` come from the monitor."""
    unaided = [rule for rule in detector.written.values() if rule.id not in detector.weighted]
    candidates, tokens = find_candidates(measured, hosts, scores, unaided)
    verdicts = detector.networks.cascade(memory, tokens) if detector.networks else None
    peaks, fired = np.full(len(tokens.codes), -np.inf), []
    closest, apart = np.full(len(peaks), None), np.full(len(peaks), np.nan)
    for part in candidates:
        for rules, rows in _panels(part, detector, verdicts):
            opinions = list(_opinions(rules, Facts(rows), detector))
            by_rule, numbers = np.array([own for own, _ in opinions]), rows["token"].fill_null(-1).to_numpy()
            highest = by_rule.max(axis=0)
            leads = np.flatnonzero(numbers >= 0)
            leads = leads[highest[leads] > peaks[numbers[leads]]]
            peaks[numbers[leads]] = highest[leads]
            closest[numbers[leads]] = np.array([rule.id for rule in rules], object)[by_rule[:, leads].argmax(axis=0)]
            if rules[0].id in detector.weighted:
                unlifted = np.max([own - kept.clip(min=0) for own, kept in opinions], axis=0)
                apart[numbers] = unlifted - rows["networks"].to_numpy()
            if (highest >= _LOW).any():
                fired.append(_results(rows, rules, opinions, part.subject))
    results = _labelled(_without_spare_hunches(pl.concat(fired), detector), measured, verdicts) if fired else None
    return Judgement(results, tokens, peaks, closest, apart, verdicts)


def _panels(
    candidates: Candidates, detector: Detector, verdicts: Verdicts | None
) -> Iterator[tuple[list[SoftRule], pl.DataFrame]]:
    """The rules that judge alone, and those that judge with the networks, each with the rows that they read."""
    rules, rows = [rule for rule in detector.rules.values() if rule.judges(candidates.subject)], candidates.rows
    if alone := [rule for rule in rules if rule.id not in detector.weighted]:
        yield alone, rows.with_columns(resembles=pl.lit(None, pl.String), slot=pl.lit(None, pl.Int64))
    if (weighted := [rule for rule in rules if rule.id in detector.weighted]) and verdicts and detector.networks:
        rows, weights = rows.drop_nulls("token"), detector.networks.weights
        own = verdicts.tokens[rows["token"].to_numpy()]
        networks, bayes = weights.networks_term(own["log_odds"].to_numpy()), own["bayes"] * weights.bayes_share
        yield weighted, rows.with_columns(own["resembles"], own["slot"], networks=networks, bayes=bayes)


def _opinions(rules: Sequence[SoftRule], facts: Facts, detector: Detector) -> Iterator[tuple[Array, Array]]:
    """Each rule's log-odds, and the part of them that keeps the networks from overruling it."""
    for rule in rules:
        log_odds, kept = rule.fused(facts), np.zeros(len(facts))
        if rule.id in detector.weighted:
            written = detector.written.get(rule.id)
            unaided = written.fused(facts) - facts["networks"] - facts["bayes"] if written else np.float64(BASE)
            from_internet = facts["from_internet"] > 0
            # A first sudo or a stranger's guessing is nothing by itself. Hours later it may be a story's missing step.
            on_record = unaided >= np.where(rule.joins_host | from_internet, _LOW, SEVERITIES["medium"])
            # Strangers knock all day on a public address, and the first hour cannot tell whether this is one.
            exposed = from_internet & ((facts["strangers"] >= MANY_STRANGERS) | (facts["watched_hours"] < 1))
            kept = np.maximum(_LOW - log_odds, 0) * on_record + np.minimum(unaided - log_odds, 0) * exposed
        yield np.where(rule.applies(facts), (log_odds + kept).round(6), -np.inf), kept


def _results(
    rows: pl.DataFrame, rules: Sequence[SoftRule], opinions: Sequence[tuple[Array, Array]], subject: Subject
) -> pl.DataFrame:
    log_odds, kept = np.array(opinions).swapaxes(0, 1)
    by_rule, row = fired = np.nonzero(log_odds >= _LOW)
    named = pl.DataFrame(
        [(rule.id, rule.kind, text_id(rule.kind), rule.joins_host) for rule in rules],
        ["rule", "kind", "kind_id", "joins_host"],
        orient="row",
    )
    rows = (
        rows[row]
        .hstack(named[by_rule])
        .with_columns(log_odds=log_odds[fired], kept=kept[fired].clip(min=0), held=kept[fired].clip(max=0))
    )
    sampled = np.minimum(rows["lo"].to_numpy()[:, None] + np.arange(_SAMPLE), rows["hi"].to_numpy()[:, None] - 1)
    return rows.select(
        *("window", "start", "end", "records", "span_records", "dropped", "log_odds", "outbound", "peer_asset"),
        *("resembles", "slot", "contact", "through_proxy", "first_origin", "domain", "alone_among"),
        *("peer_inside", "from_internet", "rule", "kind", "joins_host"),
        token=pl.when(pl.col("slot").is_not_null()).then("token"),
        key=joint_id("kind_id", "about"),
        topic="about",
        asset="host",
        subject=pl.lit(subject.name),
        values=pl.struct(pl.col(*features_of(subject.name), *MODELS).cast(pl.Float64)).struct.json_encode(),
        sample=pl.Series(np.column_stack([subject.members[sampled], rows["contact"]])),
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

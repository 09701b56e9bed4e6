"""Scan labelled logs with the engine itself, and compare."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from sklearn import metrics

from hixdr.detect.findings import latest_versions
from hixdr.engine import Context, replay
from hixdr.features.memory import Array
from hixdr.incidents.evaluation import Curve, Evaluation, Ranking
from hixdr.incidents.model import Finding, Incident
from hixdr.incidents.publish import publish
from hixdr.labels import Attack, Undecided
from hixdr.learn.corpus import BATCH_ROWS
from hixdr.learn.scenario import SLACK_SECONDS, UNDECIDED_SLACK_SECONDS, Scenario
from hixdr.learn.token_labels import joined, labelled

_BINS, _MOST_POINTS = 10, 200


@dataclass(frozen=True)
class Scanned:
    # Of medium severity or above.
    incidents: list[Incident]
    # Each episode whose label is sure: whether it is `attacked`, and its highest `score`.
    episodes: pl.DataFrame
    # The same for each window of a host in which something was judged.
    windows: pl.DataFrame


def scan_scenario(scenario: Scenario, context: Context, daily_budget: int) -> Scanned:
    tokens, peaks, findings = [], [], []
    for judged in replay(scenario.events.iter_slices(BATCH_ROWS), context):
        tokens.append(judged.judgement.tokens)
        peaks.append(judged.judgement.log_odds)
        findings += [] if judged.findings is None else [judged.findings]
    incidents = publish(latest_versions(*findings), context.detector, "medium", daily_budget)[0] if findings else []
    rows = labelled(joined(tokens), scenario).with_columns(log_odds=np.concatenate(peaks)).filter(pl.col("weight") > 0)
    rows = rows.with_columns(attacked=pl.col("attack").is_not_null(), score=1 / (1 + (-pl.col("log_odds")).exp()))
    episodes = rows.group_by("episode", "attacked").agg(pl.max("score"))
    return Scanned(incidents, episodes, rows.group_by("host", "window").agg(pl.max("attacked", "score")))


def evaluate(scenario: Scenario, context: Context, daily_budget: int) -> Evaluation:
    scanned, attacks = scan_scenario(scenario, context, daily_budget), scenario.labels.attacks
    findings = [finding for incident in scanned.incidents for finding in incident.findings]
    return Evaluation(
        attacks=len(attacks),
        missed=[
            attack.name or f"attack {place}"
            for place, attack in enumerate(attacks, 1)
            if not any(_matches(finding, attack) for finding in findings)
        ],
        incidents=len(scanned.incidents),
        false_incidents=sum(_is_false(incident, attacks, scenario.labels.undecided) for incident in scanned.incidents),
        episodes=len(scanned.episodes),
        attack_episodes=int(scanned.episodes["attacked"].sum()),
        ranking=ranking(scanned.episodes),
    )


def ranking(episodes: pl.DataFrame) -> Ranking | None:
    if episodes["attacked"].n_unique() < 2:
        return None
    attacked, scores = episodes["attacked"].to_numpy(), episodes["score"].to_numpy()
    tenths = episodes.group_by(tenth=(pl.col("score") * _BINS).floor().clip(0, _BINS - 1))
    bins = tenths.agg(pl.len(), pl.mean("score", "attacked")).sort("tenth")
    precision, recall, _ = metrics.precision_recall_curve(attacked, scores, drop_intermediate=True)
    return Ranking(
        roc_auc=float(metrics.roc_auc_score(attacked, scores)),
        average_precision=float(metrics.average_precision_score(attacked, scores)),
        calibration_error=float(np.average((bins["score"] - bins["attacked"]).abs(), weights=bins["len"])),
        roc=_curve(*metrics.roc_curve(attacked, scores)[:2]),
        precision_recall=_curve(recall[::-1], precision[::-1]),
        calibration=bins.select("score", "attacked").rows(),
    )


def _curve(xs: Array, ys: Array) -> Curve:
    kept = np.unique(np.linspace(0, len(xs) - 1, _MOST_POINTS).round().astype(int))
    return list(zip(xs[kept].tolist(), ys[kept].tolist(), strict=True))


def _matches(finding: Finding, attack: Attack) -> bool:
    ends = {finding.host, finding.peer}
    in_time = attack.start - SLACK_SECONDS <= finding.start.timestamp() <= attack.end + SLACK_SECONDS
    return in_time and not ends.isdisjoint(attack.hosts) and not (attack.peers and ends.isdisjoint(attack.peers))


def _is_false(incident: Incident, attacks: Sequence[Attack], undecided: Undecided) -> bool:
    def is_open(finding: Finding) -> bool:
        start, slack = finding.start.timestamp(), UNDECIDED_SLACK_SECONDS
        in_span = any(first - slack <= start <= last + slack for first, last in undecided.spans)
        return in_span or not {finding.host, finding.peer}.isdisjoint(undecided.addresses)

    is_true = any(_matches(finding, attack) for finding in incident.findings for attack in attacks)
    return not is_true and not all(map(is_open, incident.findings))

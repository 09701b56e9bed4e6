"""The aggregate monitor: each host's totals against its own censored moving baseline.

The weighted sum of positive z-scores is compared with thresholds that follow it, giving PASS, ALERT or BLOCK. Windows
far above the baseline are kept out of it, so an attack cannot teach the monitor to accept it. A CUSUM adds up excesses
too small for either threshold. Totals are taken as logarithms, since traffic spans orders of magnitude.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from hixdr.features.groups import Ledger
from hixdr.features.hosts import AGGREGATES
from hixdr.features.memory import Array, Memory
from hixdr.features.pairs import PAIR_IDLE
from hixdr.features.subjects import Subject

_WEIGHTS = np.array([0.35, 0.20, 0.20, 0.10, 0.10, 0.05])
_SMOOTHING = 0.01
_CENSOR_AT = 3.0
_ALERT_SIGMAS, _BLOCK_SIGMAS = 3.0, 6.0
# Without floors, a host that has done the same thing every window would make any change infinite.
_LEAST_SIGMA, _LEAST_SCORE_SIGMA = 0.5, 0.5
_CUSUM_SLACK, _CUSUM_ALARM = 1.0, 10.0
# A level that has held for a day of windows is the host's new normal.
_LONGEST_CENSORING = 96
WARM_UP_WINDOWS = 8

_ALERT_LOG_ODDS, _BLOCK_LOG_ODDS, _CUSUM_LOG_ODDS = 0.4, 0.8, 0.4

_METRICS = len(AGGREGATES)
# The columns of a host's state: count, mean and variance of each aggregate and then of the score; two more follow.
_COUNT, _MEAN, _VARIANCE = (slice(part * (_METRICS + 1), (part + 1) * (_METRICS + 1)) for part in range(3))
_CUSUM, _CENSORED = -2, -1
_STATE = [f"{part}_{name}" for part in ("count", "mean", "variance") for name in (*AGGREGATES, "score")]
_STATE += ["cusum", "censored"]


def watch(memory: Memory, hosts: Subject) -> Subject:
    """The hosts' rows with the monitor's features, and its evidence as `monitor_log_odds`."""
    totals = np.log1p(hosts.rows.select(pl.col(AGGREGATES).cast(pl.Float64)).to_numpy(order="c"))
    verdicts, before = np.zeros((len(totals), 4)), np.zeros((len(totals), len(_STATE)), np.float32)
    with Ledger(memory, "monitor", hosts.rows.select("window", key="about"), PAIR_IDLE) as ledger:
        state = np.column_stack([ledger.recall(name, 0.0) for name in _STATE])
        # Each window depends on the one before, so hosts advance together, one window at a time.
        running, rows = np.arange(len(ledger.opening)), ledger.opening
        while len(rows):
            before[rows] = state[running]
            state[running], verdicts[rows] = _advance(state[running], totals[rows])
            more = rows < ledger.closing[running]
            running, rows = running[more], rows[more] + 1
        for name, column in zip(_STATE, state.T, strict=True):
            ledger.keep(name, np.ascontiguousarray(column))

    deviation, alert, block, cusum = verdicts.T
    evidence = np.maximum(alert * _ALERT_LOG_ODDS, block * _BLOCK_LOG_ODDS) + (cusum >= _CUSUM_ALARM) * _CUSUM_LOG_ODDS
    features = {"deviation": deviation, "monitor_alert": alert > 0, "monitor_block": block > 0, "slow_rise": cusum}
    return replace(hosts, rows=hosts.rows.with_columns(**features, **_bands(before), monitor_log_odds=evidence))


def _bands(state: Array) -> dict[str, Array]:
    """What was usual for each aggregate, as `NAME_low` and `NAME_high`. NaN while the monitor is learning."""
    mean = np.where(state[:, _COUNT] >= WARM_UP_WINDOWS, state[:, _MEAN], np.nan)
    width = _CENSOR_AT * np.maximum(np.sqrt(state[:, _VARIANCE]), _LEAST_SIGMA)
    edges = {"low": np.expm1(np.maximum(mean - width, 0)), "high": np.expm1(mean + width)}
    return {f"{name}_{side}": edge[:, at] for at, name in enumerate(AGGREGATES) for side, edge in edges.items()}


def _advance(state: Array, totals: Array) -> tuple[Array, Array]:
    count, mean, variance = state[:, _COUNT], state[:, _MEAN], state[:, _VARIANCE]
    present = ~np.isnan(totals)
    judged = present & (count[:, :-1] >= WARM_UP_WINDOWS)
    z = np.where(judged, (totals - mean[:, :-1]) / np.maximum(np.sqrt(variance[:, :-1]), _LEAST_SIGMA), 0)
    # An aggregate that no log speaks of has no weight, so any subset of sources is on the same scale.
    weights = judged * _WEIGHTS
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    score = (weights * np.maximum(z, 0)).sum(axis=1)
    excess = (score - mean[:, -1]) / np.maximum(np.sqrt(variance[:, -1]), _LEAST_SCORE_SIGMA)

    cusum = np.clip(state[:, _CUSUM] + (weights * z).sum(axis=1) - _CUSUM_SLACK, 0, 2 * _CUSUM_ALARM)
    suspect = (score >= _CENSOR_AT) | (cusum >= _CUSUM_ALARM / 2)
    state[:, _CUSUM], state[:, _CENSORED] = cusum, (state[:, _CENSORED] + 1) * suspect
    trusted = ~suspect | (state[:, _CENSORED] > _LONGEST_CENSORING)

    learns = np.column_stack([present, judged.any(axis=1)]) & trusted[:, None]
    count += learns
    rate = learns * np.maximum(1 / np.maximum(count, 1), _SMOOTHING)
    step = np.where(learns, np.column_stack([totals, score]) - mean, 0)
    mean += rate * step
    variance[:] = (1 - rate) * (variance + rate * step * step)
    return state, np.column_stack([score, excess > _ALERT_SIGMAS, excess > _BLOCK_SIGMAS, cusum])

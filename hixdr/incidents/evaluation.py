"""How well incidents and scores agree with labels: the one source of the table, the JSON and the plots."""

from dataclasses import dataclass

Curve = list[tuple[float, float]]


@dataclass(frozen=True)
class Ranking:
    """Of episodes: each behaviour of a host that was judged, at its highest score."""

    roc_auc: float
    average_precision: float
    calibration_error: float
    # False and true positive rate.
    roc: Curve
    # Recall and precision.
    precision_recall: Curve
    # The mean score in each tenth of the scale, and the share of attacks there.
    calibration: Curve


@dataclass(frozen=True)
class Evaluation:
    attacks: int
    missed: list[str]
    # Of medium severity or above.
    incidents: int
    false_incidents: int
    episodes: int
    attack_episodes: int
    # None unless there are episodes of both kinds.
    ranking: Ranking | None

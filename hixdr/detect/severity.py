"""From log-odds to a score and a severity."""

import math

# The log-odds at which each severity begins. Below `low` nothing is reported; from `medium` a person should read it.
SEVERITIES = {"low": -2.0, "medium": 0.0, "high": 2.2, "critical": 5.0}


def severity_of(log_odds: float) -> str:
    return next((name for name, least in reversed(SEVERITIES.items()) if log_odds >= least), "low")


def score_of(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))

"""The incident document: the one source of the terminal view, the JSON and the report."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Finding:
    """One episode of one behaviour on one host."""

    id: str
    kind: str
    rule: str
    host: str
    host_name: str | None
    peer: str | None
    port: int | None
    domain: str | None
    start: datetime
    end: datetime
    score: float
    severity: str
    records: int
    techniques: tuple[str, ...]
    summary: str
    # A sample of its records, as `hixdr.origin` values.
    evidence: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Attribution:
    feature: str
    value: float
    shap: float  # in log-odds; a negative one speaks against an attack
    text: str


@dataclass(frozen=True, slots=True)
class Action:
    name: str
    target: str | None


@dataclass(frozen=True, slots=True)
class Incident:
    id: str
    start: datetime
    end: datetime
    severity: str
    score: float
    # The attributions add up to `log_odds - base_log_odds`, and `score` is the logistic of `log_odds`.
    log_odds: float
    base_log_odds: float
    host: str
    host_name: str | None
    hosts: tuple[str, ...]
    peers: tuple[str, ...]
    domains: tuple[str, ...]
    summary: str
    techniques: tuple[str, ...]
    # Strongest first. There may be thousands.
    findings: tuple[Finding, ...]
    # Largest effect first.
    attributions: tuple[Attribution, ...]
    # What each model adds to the log-odds of the first finding.
    models: dict[str, float]
    # Each source's share of what speaks for an attack.
    sources: dict[str, float]
    counterfactual: str | None
    # The kind of attack that the hybrid network takes it for, if it takes it for one.
    resembles: str | None
    action: Action

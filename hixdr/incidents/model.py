"""The incident document: the one source of the terminal view, the JSON and the report."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Grounds:
    """What a response must know of a finding. The defaults are those on which nothing may be done."""

    # The machine, whatever its address is now.
    asset: str = ""
    # The host opened the connection.
    outbound: bool = False
    peer_inside: bool = False
    # It went by way of a resolver, a time server or a proxy, which everybody uses.
    via_hub: bool = False
    # The peer's address cannot have been forged: it and the host completed a TCP handshake.
    proven: bool = False
    proxy: str | None = None
    # How many of its records an inline sensor has dropped already.
    dropped: int = 0
    # The `action` of its soft rule.
    remedy: str = "notify"
    # The machine at the other end, if that is a protected one.
    peer_asset: str = ""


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
    user: str | None = None
    # The id of the Suricata or Wazuh rule behind an alert.
    sensor_rule: str | None = None
    grounds: Grounds = Grounds()


@dataclass(frozen=True, slots=True)
class Attribution:
    feature: str
    value: float
    shap: float  # in log-odds; a negative one speaks against an attack
    text: str


@dataclass(frozen=True, slots=True)
class Alternative:
    """An action that was open to the policy and lost."""

    name: str
    target: str | None
    # How the policy rated it, as in "expected cost 41".
    rating: str


@dataclass(frozen=True, slots=True)
class Action:
    name: str
    target: str | None
    # The id of the finding that names the target.
    finding: str | None = None
    # Why it won, in whole sentences.
    reason: str = ""
    # Best first.
    alternatives: tuple[Alternative, ...] = ()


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
    # It only gathers findings to keep the queue short, and they may have nothing to do with each other.
    mixed: bool = False
    # These two come from the policies. The queue is read from the highest priority down.
    action: Action = Action("observe", None)
    priority: float = 0.0

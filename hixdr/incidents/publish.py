"""Make the incident documents: ranked, worded and explained."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from typing import Any

import polars as pl

from hixdr.detect.detector import Detector
from hixdr.detect.severity import SEVERITIES, score_of, severity_of
from hixdr.detect.soft_rule import SoftRule
from hixdr.features.ids import spelled_id
from hixdr.incidents.budget import OVER_BUDGET, WIDESPREAD, grouped
from hixdr.incidents.correlate import INTERNET, correlate
from hixdr.incidents.explain import Explainer
from hixdr.incidents.model import Finding, Grounds, Incident
from hixdr.incidents.wording import counted, summarise

Row = dict[str, Any]
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def publish(
    findings: pl.DataFrame, detector: Detector, min_severity: str, daily_budget: int
) -> tuple[list[Incident], list[str]]:
    """The incidents from that severity up, strongest first, and the severity of each one below it."""
    findings = stories_of(with_ids(findings), daily_budget)
    shown = incidents_of(findings.filter(pl.col("total") >= SEVERITIES[min_severity]), Explainer(detector))
    below = findings.filter(pl.col("total") < SEVERITIES[min_severity]).unique("incident")["total"]
    return shown, [severity_of(log_odds) for log_odds in below]


def with_ids(findings: pl.DataFrame) -> pl.DataFrame:
    names = (f"{key} {opened}".encode() for key, opened in findings.select("key", "opened").iter_rows())
    return findings.with_columns(
        pl.Series("id", [blake2b(name, digest_size=5).hexdigest() for name in names], pl.String)
    )


def stories_of(findings: pl.DataFrame, daily_budget: int) -> pl.DataFrame:
    """As `grouped`, with each incident's id as `incident`: that of its first finding."""
    first = pl.col("id").sort_by("opened", "start", "id").first().over("incident")
    return grouped(correlate(findings), daily_budget).with_columns(incident=first)


def incidents_of(findings: pl.DataFrame, explainer: Explainer) -> list[Incident]:
    """Strongest first. `findings` are whole stories from `stories_of`."""
    stories: dict[str, list[Row]] = defaultdict(list)
    # Only a lead is explained, and a scene as Python numbers takes 8 kB.
    is_lead = pl.col("incident").is_first_distinct()
    for row in findings.with_columns(pl.when(is_lead).then("seen")).iter_rows(named=True):
        stories[row["incident"]].append(row)
    incidents = [_incident(story, explainer) for story in stories.values()]
    return sorted(incidents, key=lambda incident: (-incident.log_odds, incident.start, incident.id))


def _incident(story: Sequence[Row], explainer: Explainer) -> Incident:
    rules = explainer.detector.rules
    callers = Counter(peer for _, peer in {(row["asset"], row["peer_address"]) for row in story})
    findings = tuple(_finding(row, rules[row["rule"]], callers[row["peer_address"]] == 1) for row in story)
    lead, log_odds = findings[0], story[0]["total"]
    inside = (row["peer_address"] for row in story if row["peer_inside"])
    hosts = _distinct([*(finding.host for finding in findings), *inside])
    return Incident(
        id=story[0]["incident"],
        start=min(finding.start for finding in findings),
        end=max(finding.end for finding in findings),
        severity=severity_of(log_odds),
        score=score_of(log_odds),
        log_odds=log_odds,
        host=lead.host,
        host_name=lead.host_name,
        hosts=hosts,
        peers=_distinct(finding.peer for finding in findings),
        domains=_distinct(finding.domain for finding in findings),
        summary=_summary(story[0]["folded"], findings),
        techniques=_distinct(technique for finding in findings for technique in finding.techniques),
        findings=findings,
        resembles=None if lead.severity == "low" else story[0]["resembles"],
        mixed=len(findings) > 1 and story[0]["folded"] not in (None, WIDESPREAD),
        **vars(explainer.explain(story, findings)),
    )


def _finding(row: Row, rule: SoftRule, only_caller: bool) -> Finding:
    records = max(row["records_before"] + row["records"], row["span_records"])
    return Finding(
        id=row["id"],
        kind=rule.kind,
        rule=rule.id,
        host=row["host_address"],
        host_name=row["host_name"],
        peer=row["peer_address"],
        port=row["port"],
        domain=row["domain"],
        start=_EPOCH + timedelta(microseconds=row["start"]),
        end=_EPOCH + timedelta(microseconds=row["end"]),
        score=score_of(row["log_odds"]),
        severity=severity_of(row["log_odds"]),
        records=records,
        techniques=_distinct([*(row["techniques"] or ()), *rule.techniques]),
        summary=summarise(
            rule, row | {"values": json.loads(row["values"])}, records, alone=only_caller and bool(row["alone_among"])
        ),
        evidence=tuple(dict.fromkeys([*row["early_sample"], *row["sample"]])),
        user=row["user"],
        sensor_rule=row["sensor_rule"],
        grounds=Grounds(
            asset=spelled_id(row["asset"]),
            **{name: bool(row[name]) for name in ("outbound", "peer_inside", "via_hub", "proven")},
            proxy=row["proxy"],
            dropped=row["dropped"],
            remedy=rule.action,
            peer_asset=spelled_id(row["peer_asset"]) if row["peer_inside"] else "",
        ),
    )


def _summary(folded: str | None, findings: Sequence[Finding]) -> str:
    hosts = counted(len({finding.host for finding in findings}), "host")
    if folded == INTERNET:
        kinds = Counter(finding.kind.replace("_", " ") for finding in findings).most_common()
        listed = ", ".join(f"{kind} ({count:,})" for kind, count in kinds)
        return f"Background noise from the Internet against {hosts}: {listed}. None of it stands out."
    strongest = f"The strongest: {findings[0].summary}"
    if folded == WIDESPREAD:
        return f"The same behaviour on {hosts}. {strongest}"
    if folded == OVER_BUDGET:
        return f"The day's further medium findings, on {hosts}, which may be unrelated. {strongest}"
    if folded and len(findings) > 1:
        return f"{counted(len(findings), 'weak finding')} of one kind on {hosts}. {strongest}"
    return findings[0].summary


def _distinct(items: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(item for item in dict.fromkeys(items) if item is not None)

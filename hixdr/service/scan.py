"""Run the engine once over logs that have an end."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import polars as pl

from hixdr.config import Settings
from hixdr.detect.findings import latest_versions
from hixdr.engine import Context, replay
from hixdr.features.home import HomeSurvey
from hixdr.incidents.model import Incident
from hixdr.incidents.publish import publish
from hixdr.inputs.reading import Reading
from hixdr.outputs.events import EventWriter
from hixdr.outputs.files import spare_inputs
from hixdr.outputs.progress import progress
from hixdr.outputs.result import ScanResult
from hixdr.respond.policy import Policy
from hixdr.rulesets.enrich import Enrichment
from hixdr.service.context import make_context
from hixdr.service.coverage import Coverage


def scan(reading: Reading, settings: Settings, events_path: Path | None, outputs: Sequence[Path]) -> ScanResult:
    """`outputs` are all the files that will be written."""
    context = make_context(settings, settings.home_nets)
    enrich = _enrichment(settings.rules, outputs)
    survey = HomeSurvey()
    with progress("Reading", reading.total_bytes) as advance:
        reading.load(advance, (lambda _: None) if settings.home_nets else survey.observe)
    spare_inputs((log.path for log in reading.logs if log.used), outputs)
    home_nets = [(network, "given") for network in settings.home_nets] or survey.networks()

    context = replace(context, site=replace(context.site, home_nets=[network for network, _ in home_nets]))
    coverage = Coverage()
    findings: list[pl.DataFrame] = []
    with (
        progress("Scoring", sum(log.used for log in reading.logs)) as advance,
        EventWriter(events_path, reading.logs) if events_path else nullcontext() as writer,
    ):
        for judged in replay(map(enrich, reading.batches()), context):
            coverage.observe(judged)
            if judged.findings is not None:
                findings = [latest_versions(*findings, judged.findings)]
            if writer:
                writer.write(judged.events)
            advance(len(judged.events))

    incidents, hidden = conclude(findings[0], context, settings) if findings else ([], [])
    return ScanResult(
        incidents=incidents,
        min_severity=settings.min_severity,
        hidden=len(hidden),
        severities={*hidden, *(incident.severity for incident in incidents)},
        logs=reading.logs,
        first=coverage.first,
        last=coverage.last,
        hosts=coverage.hosts,
        home_nets=[(str(network), reason) for network, reason in home_nets],
        notes=coverage.notes(),
    )


def conclude(findings: pl.DataFrame, context: Context, settings: Settings) -> tuple[list[Incident], list[str]]:
    """As `publish`. An alert whose rule names no technique gets the one that its description suggests."""
    texts = findings["signature"].drop_nulls().unique()
    if len(texts):
        suggested = findings["signature"].replace_strict(texts, context.read_meaning(texts.to_list())["technique"])
        named = pl.col("techniques")
        findings = findings.with_columns(pl.when(named.list.len() > 0).then(named).otherwise(suggested.str.split(",")))
    incidents, hidden = publish(findings, context.detector, settings.min_severity, settings.daily_budget)
    return Policy(settings).advise(incidents), hidden


def _enrichment(paths: Sequence[Path], outputs: Sequence[Path]) -> Callable[[pl.DataFrame], pl.DataFrame]:
    if not paths:
        return lambda events: events
    from hixdr.outputs.rule_list import print_problems
    from hixdr.rulesets.corpus import read_rules

    corpus = read_rules([str(path) for path in paths])
    spare_inputs(corpus.files, outputs)
    print_problems(corpus.problems)
    return Enrichment(corpus.rules)

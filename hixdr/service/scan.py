"""Run the engine once over logs that have an end."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from hixdr.config import Settings
from hixdr.detect.findings import latest_versions
from hixdr.engine import Context, Judged, replay
from hixdr.features.home import HomeSurvey
from hixdr.incidents.model import Incident
from hixdr.incidents.publish import publish
from hixdr.inputs.reading import Reading
from hixdr.outputs.events import EventWriter
from hixdr.outputs.files import spare_inputs
from hixdr.outputs.progress import progress
from hixdr.outputs.result import ScanResult
from hixdr.parallel import in_threads
from hixdr.respond.policy import Policy
from hixdr.service.context import at_home, enrichment, home_of, make_context, with_techniques
from hixdr.service.coverage import Coverage

if TYPE_CHECKING:
    from hixdr.service.cluster.workers import Workers
    from hixdr.service.keeper import Keeper


def scan(
    reading: Reading,
    settings: Settings,
    events_path: Path | None,
    outputs: Sequence[Path],
    keeper: "Keeper | None" = None,
    workers: "Workers | None" = None,
) -> ScanResult:
    """`outputs` are all the files that will be written."""
    context = replace(make_context(settings, settings.home_nets), tell_activity=keeper is not None)
    enrich = enrichment(settings.rules, outputs)
    survey = HomeSurvey()
    with progress("Reading", reading.total_bytes) as advance:
        observe = (lambda _: None) if settings.home_nets else survey.observe
        reading.load(advance, observe, workers.map if workers else in_threads)
    spare_inputs((log.path for log in reading.logs if log.used), outputs)
    home_nets = home_of(settings, survey)

    def batches() -> Iterator[pl.DataFrame]:
        return map(enrich, reading.batches())

    context = at_home(context, home_nets)
    # What a keeper stores of each window is drawn from all hosts' tokens at once, which no shard has.
    results = workers.replay(batches, context, settings) if workers and not keeper else replay(batches(), context)
    coverage, hosts = Coverage(), pl.Series(dtype=pl.Int64)
    findings: list[pl.DataFrame] = []
    with (
        progress("Scoring", sum(log.used for log in reading.logs)) as advance,
        EventWriter(events_path, reading.logs) if events_path else nullcontext() as writer,
    ):
        for judged in results:
            coverage.observe(judged)
            hosts = pl.concat([hosts, judged.hosts]).unique()
            if keeper and isinstance(judged, Judged):
                keeper.observe(judged)
            if judged.findings is not None:
                findings = [latest_versions(*findings, judged.findings)]
            if writer:
                writer.write(judged.events)
            advance(len(judged.events))

    found = with_techniques(findings[0], context) if findings else None
    incidents, hidden = ([], []) if found is None else conclude(found, context, settings)
    result = ScanResult(
        incidents=incidents,
        min_severity=settings.min_severity,
        hidden=len(hidden),
        severities={*hidden, *(incident.severity for incident in incidents)},
        logs=reading.logs,
        first=coverage.first,
        last=coverage.last,
        hosts=len(hosts),
        home_nets=[(str(network), reason) for network, reason in home_nets],
        notes=coverage.notes(),
    )
    if keeper:
        keeper.keep(found, result, context, reading.originals)
    return result


def conclude(findings: pl.DataFrame, context: Context, settings: Settings) -> tuple[list[Incident], list[str]]:
    """As `publish`, with what the policies make of each incident."""
    incidents, hidden = publish(findings, context.detector, settings.min_severity, settings.daily_budget)
    return Policy(settings).advise(incidents), hidden

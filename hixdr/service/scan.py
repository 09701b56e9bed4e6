"""Run the engine once over logs that have an end."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import polars as pl

from hixdr.adapters.tally import Tally
from hixdr.config import Allowance, IPNetwork, Settings
from hixdr.detect.autoencoder import Autoencoder
from hixdr.detect.findings import latest_versions
from hixdr.detect.rule_files import load_rules
from hixdr.detect.soft_rule import SoftRule
from hixdr.engine import Context, replay
from hixdr.errors import HixdrError
from hixdr.features.allowlist import Allowlist
from hixdr.features.home import HomeSurvey
from hixdr.features.measure import Site
from hixdr.incidents.publish import publish
from hixdr.inputs.reading import Reading
from hixdr.outputs.events import EventWriter
from hixdr.outputs.progress import progress
from hixdr.outputs.result import ScanResult
from hixdr.service.coverage import Coverage
from hixdr.yaml_file import nearest


def make_context(settings: Settings, home_nets: Sequence[IPNetwork]) -> Context:
    rules = load_rules(settings.soft_rules)
    _check_kinds(settings.allow, rules)
    site = Site(home_nets, settings.inventory, Allowlist(settings.allow, rules))
    return Context(site, rules, Autoencoder(), settings.max_state_rows)


def scan(reading: Reading, settings: Settings, events_path: Path | None, outputs: Sequence[Path]) -> ScanResult:
    """`outputs` are all the files that will be written."""
    context = make_context(settings, settings.home_nets)
    survey = HomeSurvey()
    with progress("Reading", reading.total_bytes) as advance:
        reading.load(advance, (lambda _: None) if settings.home_nets else survey.observe)
    _spare_inputs(reading.logs, outputs)
    home_nets = [(network, "given") for network in settings.home_nets] or survey.networks()

    context = replace(context, site=replace(context.site, home_nets=[network for network, _ in home_nets]))
    coverage = Coverage()
    findings: list[pl.DataFrame] = []
    with (
        progress("Scoring", sum(log.used for log in reading.logs)) as advance,
        EventWriter(events_path, reading.logs) if events_path else nullcontext() as writer,
    ):
        for judged in replay(reading.batches(), context):
            coverage.observe(judged)
            if judged.findings is not None:
                findings = [latest_versions(*findings, judged.findings)]
            if writer:
                writer.write(judged.events)
            advance(len(judged.events))

    incidents, hidden = publish(findings[0], context.rules, settings.min_severity) if findings else ([], [])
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


def _spare_inputs(logs: Sequence[Tally], outputs: Sequence[Path]) -> None:
    for output in (path for path in outputs if path.is_file()):
        if any(log.used and Path(log.path).is_file() and output.samefile(log.path) for log in logs):
            raise HixdrError(f"{output}: is one of the logs being read, and would be overwritten. Name another file.")


def _check_kinds(entries: Sequence[Allowance], rules: Mapping[str, SoftRule]) -> None:
    kinds = {rule.kind for rule in rules.values()}
    for kind in (entry.kind for entry in entries):
        if kind and kind not in kinds:
            raise HixdrError(f'allow: unknown kind "{kind}". The nearest known one is "{nearest(kind, kinds)}".')

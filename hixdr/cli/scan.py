"""`hixdr scan`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from hixdr.cli.options import Config, Device, Format, HomeNets, Level, Logs, Models, file_option, settings_from
from hixdr.cli.process import tune_for_batches


def scan(
    paths: Logs,
    home_net: HomeNets = None,
    format: Annotated[Format, typer.Option(case_sensitive=False, help="JSON is one incident a line.")] = Format.table,
    min_severity: Annotated[
        Level | None, typer.Option(case_sensitive=False, help="The lowest severity to show. Default: medium.")
    ] = None,
    fail_on: Annotated[
        Level | None, typer.Option(case_sensitive=False, help="Exit with 1 if an incident reaches this severity.")
    ] = None,
    state: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Store the result, for `incidents`, `why` and the console.")
    ] = None,
    report: Annotated[Path | None, file_option("Write a self-contained HTML report.", "FILE.html")] = None,
    events: Annotated[Path | None, file_option("Write every event with its score.", "FILE.ndjson|.parquet")] = None,
    stats: Annotated[Path | None, file_option("Write how many records were read, per file.", "FILE.json")] = None,
    rules: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Your Suricata or Wazuh rules, to enrich their alerts; may be repeated."),
    ] = None,
    models: Models = None,
    device: Device = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Divide the work among this Dask scheduler's workers.")
    ] = None,
    config: Config = None,
) -> None:
    """Read logs once, and print the incidents worth reading.

    The format of each file is told from its content. Nothing is changed or blocked, and nothing is sent anywhere but
    to a --scheduler.
    """
    tune_for_batches()
    from hixdr.detect.severity import SEVERITIES
    from hixdr.inputs.reading import Reading
    from hixdr.outputs import documents, terminal
    from hixdr.outputs.events import check_events_path
    from hixdr.service import scan as service

    outputs = [path for path in (report, events, stats) if path]
    level = min_severity and min_severity.value
    flags = {"min_severity": level, "rules": tuple(rules or ()), "models": models, "device": device and device.value}
    settings = settings_from(config, home_net, outputs, **flags)
    if events:
        check_events_path(events)

    with Reading(paths) as reading, ExitStack() as held:
        keeper = workers = None
        if scheduler is not None:
            from hixdr.service.cluster.workers import connected

            workers = held.enter_context(connected(scheduler, terminal.print_warning))
        if state:
            from hixdr.service.keeper import keeping

            keeper = held.enter_context(keeping(state, settings, config))
            settings = keeper.settings
        result = service.scan(reading, settings, events, outputs, keeper, workers)
        terminal.print_warnings(result.logs)
        if stats:
            documents.write_stats(stats, result.logs)
        if report:
            from hixdr.outputs.html import write_report

            write_report(report, result, reading.originals)
    if format is Format.json:
        terminal.print_context(result)
        documents.print_incidents(result)
    else:
        terminal.print_table(result)
    if fail_on and any(SEVERITIES[severity] >= SEVERITIES[fail_on] for severity in result.severities):
        raise typer.Exit(1)

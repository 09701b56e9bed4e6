"""`hixdr scan`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer


class Format(StrEnum):
    table = "table"
    json = "json"


class Level(StrEnum):
    low = "low"
    medium = "medium"
    high = "high"
    critical = "critical"


def _file(help: str, metavar: str = "FILE") -> Any:
    return typer.Option(help=help, metavar=metavar, dir_okay=False, readable=False)


def scan(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Log files, folders, or - for standard input.")],
    home_net: Annotated[
        list[str] | None,
        typer.Option(metavar="CIDR", help="A protected network; may be repeated. Default: private and local ones."),
    ] = None,
    format: Annotated[Format, typer.Option(case_sensitive=False, help="JSON is one incident a line.")] = Format.table,
    min_severity: Annotated[
        Level | None, typer.Option(case_sensitive=False, help="The lowest severity to show. Default: medium.")
    ] = None,
    fail_on: Annotated[
        Level | None, typer.Option(case_sensitive=False, help="Exit with 1 if an incident reaches this severity.")
    ] = None,
    report: Annotated[Path | None, _file("Write a self-contained HTML report.", "FILE.html")] = None,
    events: Annotated[Path | None, _file("Write every event with its score.", "FILE.ndjson|.parquet")] = None,
    stats: Annotated[Path | None, _file("Write how many records were read, per file.", "FILE.json")] = None,
    config: Annotated[Path | None, _file("Settings: allowlist, inventory, your own rules.", "FILE.yaml")] = None,
) -> None:
    """Read logs once, and print the incidents worth reading.

    The format of each file is told from its content. Nothing is changed, blocked or sent anywhere.
    """
    from hixdr.config import Settings, load_settings, parse_network
    from hixdr.detect.severity import SEVERITIES
    from hixdr.inputs.reading import Reading
    from hixdr.outputs import documents, terminal
    from hixdr.outputs.events import check_events_path
    from hixdr.outputs.files import check_places
    from hixdr.service import scan as service

    settings = load_settings(config) if config else Settings()
    try:
        networks = tuple(parse_network(text) for listed in home_net or () for text in listed.split(","))
    except ValueError as error:
        raise typer.BadParameter(f"{error}.", param_hint="--home-net") from None
    flags = {"home_nets": networks, "min_severity": min_severity and min_severity.value}
    settings = settings.model_copy(update={name: value for name, value in flags.items() if value})

    outputs = [path for path in (report, events, stats) if path]
    check_places(outputs)
    if events:
        check_events_path(events)

    with Reading(paths) as reading:
        result = service.scan(reading, settings, events, outputs)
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

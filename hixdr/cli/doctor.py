"""`hixdr doctor`."""

from pathlib import Path
from typing import Annotated

import typer

from hixdr.cli.install import Root
from hixdr.cli.options import Format, file_option

commands = typer.Typer()


@commands.command()
def doctor(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH", readable=False, help="Logs, as given to `hixdr run`."),
    ] = None,
    config: Annotated[Path | None, file_option("The settings file. Default: the state's.", "FILE.yaml")] = None,
    state: Annotated[Path | None, typer.Option(metavar="DIR", readable=False, help="The service's state.")] = None,
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="The account that runs hixdr. Default: the state's owner.")
    ] = None,
    send_test: Annotated[
        bool, typer.Option("--send-test", help="Send every output an incident that is marked as a test.")
    ] = False,
    wait: Annotated[float, typer.Option(metavar="SECONDS", min=0, help="How long Wazuh may take over the test.")] = 20,
    root: Root = Path("/"),
    format: Annotated[Format, typer.Option(case_sensitive=False, help="JSON is one result a line.")] = Format.table,
) -> None:
    """Check the models, paths, permissions, clocks, outputs and the service, and say how to fix each fault.

    Exits with 1 if a check fails. Changes nothing, and never causes a response.
    """
    from hixdr.install import results
    from hixdr.install.check_runtime import check_runtime

    runtime, loads = check_runtime()
    found = [runtime]
    if loads:
        from hixdr.install.doctor import Doctor
        from hixdr.install.machine import Machine

        examiner = Doctor(config, state, tuple(paths or ()), Machine(root.resolve()))
        found += examiner.examine(user, wait if send_test else None)
    (results.print_json if format is Format.json else results.print_table)(found)
    if any(result.status == "failed" for result in found):
        raise typer.Exit(1)

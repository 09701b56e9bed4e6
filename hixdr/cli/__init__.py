"""The `hixdr` command. Commands import their work only when they run, so that `--help` answers at once."""

import os
import signal
import sys
from typing import Annotated

import typer

from hixdr.cli import backup, console, doctor, evidence, feedback, incidents, install, policy, respond, run, versions
from hixdr.cli.models import evaluate, train
from hixdr.cli.rules import rules
from hixdr.cli.scan import scan
from hixdr.errors import HixdrError

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
app.command()(scan)
for module in (run, incidents, console, feedback, respond, evidence, backup, install, doctor, versions, policy):
    app.add_typer(module.commands)
app.command()(train)
app.command()(evaluate)
app.add_typer(rules, name="rules")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("hixdr", version("hixdr"))
        raise typer.Exit


@app.callback()
def hixdr(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Turn Suricata, Wazuh and Zeek logs into a few explained incidents."""


def main() -> None:
    # Only training multiplies matrices in NumPy, and idle BLAS threads spin on the cores that Polars needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # An exception, unlike the default action, lets temporary copies of log data be removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app()
    except HixdrError as error:
        from hixdr.outputs.terminal import print_error

        print_error(str(error))
        sys.exit(2)

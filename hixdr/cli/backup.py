"""`hixdr backup`."""

from pathlib import Path
from typing import Annotated

import typer

from hixdr.cli.options import State

commands = typer.Typer()


@commands.command()
def backup(state: State, output: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")]) -> None:
    """Copy the state, whether or not the service runs.

    The copy is a state folder itself. It holds log lines and the signing key, so only its owner can enter it.
    """
    from hixdr.store.backup import back_up

    print(f"{state} is backed up in {output} ({back_up(state, output) / (1 << 20):,.1f} MB).")

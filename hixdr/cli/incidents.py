"""`hixdr incidents` and `hixdr why`."""

import typer

commands = typer.Typer()

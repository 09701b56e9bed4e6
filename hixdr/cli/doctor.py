"""`hixdr doctor`."""

import typer

commands = typer.Typer()

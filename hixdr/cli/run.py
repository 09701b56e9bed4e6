"""`hixdr run`."""

import typer

commands = typer.Typer()

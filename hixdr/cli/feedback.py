"""`hixdr feedback`."""

import typer

commands = typer.Typer()

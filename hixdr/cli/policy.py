"""`hixdr train-policy`."""

import typer

commands = typer.Typer()

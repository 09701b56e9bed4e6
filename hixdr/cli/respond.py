"""`hixdr respond`."""

import typer

commands = typer.Typer()

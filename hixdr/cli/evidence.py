"""`hixdr evidence`."""

import typer

commands = typer.Typer()

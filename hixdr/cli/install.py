"""`hixdr install` and `hixdr uninstall`."""

import typer

commands = typer.Typer()

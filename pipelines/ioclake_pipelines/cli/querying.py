"""Commands that read the warehouse."""

import typer

app = typer.Typer()

"""Commands that hand intelligence on."""

import typer

app = typer.Typer()

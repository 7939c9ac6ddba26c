"""The Typer commands and their Rich output. The only place that prints."""

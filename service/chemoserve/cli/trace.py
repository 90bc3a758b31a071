"""`chemoserve trace`."""

from itertools import islice
from typing import TYPE_CHECKING

import click

from chemoserve.cli.common import show_entries, with_client

if TYPE_CHECKING:
    from chemoserve.client import Client


@click.command()
@click.argument("sample_id", required=False)
@click.option("--model", metavar="NAME", help="Show only the answers of this model.")
@click.option("--limit", type=click.IntRange(1), default=100, show_default=True)
@with_client
def trace(client: "Client", sample_id: str | None, model: str | None, limit: int, as_json: bool) -> None:
    """Show what was answered for a sample or by a model, newest first."""
    if sample_id is None and model is None:
        raise click.UsageError("give a SAMPLE_ID, --model, or both")
    found = list(islice(client.predictions(sample_id, model=model), limit))
    columns = [
        "time",
        "sample_id",
        "key",
        "model",
        "version",
        "status",
        "label",
        "value",
        "claim",
        "conforms",
        "request_id",
    ]
    show_entries(found if as_json else [entry["result"] | entry for entry in found], columns, as_json)

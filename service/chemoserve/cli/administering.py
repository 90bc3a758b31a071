"""The commands of an admin: keys, the audit trail and the prediction log."""

import json
from itertools import islice
from typing import IO, TYPE_CHECKING, Any

import click

from chemoserve import chain
from chemoserve.cli.common import print_json, with_client

if TYPE_CHECKING:
    from chemoserve.client import Client


def _show(entries: list[dict[str, Any]], columns: list[str], as_json: bool) -> None:
    from chemoserve.cli import tables

    print_json(entries) if as_json else tables.show(
        columns, ([entry.get(name) for name in columns] for entry in entries)
    )


@click.group(invoke_without_command=True)
@with_client
def keys(client: "Client", as_json: bool) -> None:
    """List keys; or create or revoke one."""
    _show(client.keys(), ["name", "role", "created_at", "revoked_at"], as_json)


@keys.command()
@click.argument("name")
@click.option("--role", type=click.Choice(["predict", "train", "admin"]), default="predict", show_default=True)
@with_client
def create(client: "Client", name: str, role: Any, as_json: bool) -> None:
    """Make a key and print it. It cannot be shown again."""
    secret = client.create_key(name, role)
    print_json({"name": name, "role": role, "key": secret}) if as_json else click.echo(secret)


@keys.command()
@click.argument("name")
@with_client
def revoke(client: "Client", name: str, as_json: bool) -> None:
    """Make a key invalid for good."""
    _show([client.revoke_key(name)], ["name", "role", "revoked_at"], as_json)


@click.group(invoke_without_command=True)
@with_client
def audit(client: "Client", as_json: bool) -> None:
    """Show the audit trail; with --json, export it."""
    _show(list(client.audit()), ["number", "time", "actor", "action", "details"], as_json)


@audit.command()
@click.argument("export", type=click.File(encoding="utf-8"), required=False)
@click.option("--known", metavar="HASH", help="A last hash noted earlier, which must still be in the chain.")
@with_client
def verify(client: "Client", export: IO[str] | None, known: str | None, as_json: bool) -> None:
    """Check the hash chain of the service's trail, or of an EXPORT."""
    try:
        count, head = chain.verify(json.load(export) if export else client.audit(), known)
    except ValueError as error:
        raise click.ClickException(str(error)) from None
    print_json({"entries": count, "hash": head}) if as_json else click.echo(
        f"{count} entries are intact; the last hash is {head}"
    )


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
    columns = ["time", "sample_id", "key", "model", "version", "status", "label", "value", "request_id"]
    _show(found if as_json else [entry["result"] | entry for entry in found], columns, as_json)

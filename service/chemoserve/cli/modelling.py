"""The commands that take files."""

import csv
import io
import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from chemoserve.cli.common import print_json, with_client, with_files

if TYPE_CHECKING:
    from chemoserve.client import Client

NOT_ALL_OK = 3


def _as_options(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    try:
        return {name: json.loads(value) for name, value in (pair.split("=", 1) for pair in pairs)}
    except ValueError:
        raise click.BadParameter("write NAME=VALUE with the value in JSON, as in confidence=0.9") from None


@click.command()
@click.argument("model")
@with_files
@click.option("--method", type=click.Choice(["fllr", "msr"]), help="[default: fllr for spectra with labels, else msr]")
@click.option(
    "--set", "options", metavar="NAME=JSON", multiple=True, callback=_as_options, help="A training option; repeatable."
)
@click.option("--skip-bad-samples", is_flag=True, help="Leave out samples that cannot be used, instead of refusing.")
@click.option(
    "--promote/--no-promote", default=None, help="Put the version in production.  [default: only a first one]"
)
@click.option("--no-wait", is_flag=True, help="Print the job's id and return at once.")
@with_client
def train(
    client: "Client",
    model: str,
    options: dict[str, Any],
    skip_bad_samples: bool,
    no_wait: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Train a version of MODEL on files and folders, and show its card.

    \b
    chemoserve train ginseng spectra/ --labels labels.xlsx
    chemoserve train octane gasoline.csv --target octane
    chemoserve train logp measured.sdf
    """
    from chemoserve.cli import tables

    options |= {"skip_bad_samples": True} if skip_bad_samples else {}
    job = client.train(model, options=options, wait=False, **given)
    if no_wait:
        return print_json(job) if as_json else click.echo(job.id)
    try:
        job = client.wait(job.id)
    except KeyboardInterrupt:
        raise click.ClickException(f"the job goes on; to stop it: chemoserve jobs cancel {job.id}") from None
    if as_json:
        return print_json(client.card(job.ref))
    tables.show_card(client.card(job.ref))
    if job.production_version != job.version:
        click.echo(f"This version is not in production. To put it there: chemoserve models promote {job.ref}")
    return None


@click.command()
@click.argument("ref", metavar="MODEL[@VERSION]")
@with_files
@click.option("--project", "action", flag_value="project", help="Add coordinates in the subspace (MSR).")
@click.option(
    "--evaluate", "action", flag_value="evaluate", help="Also score the results against known labels or values."
)
@click.option("--explain", is_flag=True, help="With --json: add the windows or the neighbours behind each result.")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, writable=True, path_type=Path), help="Write the results as CSV."
)
@with_client
def predict(
    client: "Client", ref: str, action: Any, explain: bool, output: Path | None, as_json: bool, **data: Any
) -> None:
    """Apply a model to files and folders. Exits with 3 unless every result is ok.

    \b
    chemoserve predict ginseng new/*.jdx
    chemoserve predict logp compounds.smi -o results.csv
    """
    action = action or "predict"
    if output is not None:
        if action == "evaluate":
            raise click.UsageError("a CSV has no place for the figures of --evaluate; use --json for a file of them")
        if any(output.exists() and output.samefile(path) for path in (*data["files"], data["labels"]) if path):
            raise click.UsageError(f"{output} is one of the files to read")
        output.write_bytes(content := client.csv(ref, action, **data))
        statuses = Counter(
            line["status"] for line in csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""))
        )
        click.echo(f"{output}: " + ", ".join(f"{count} {status}" for status, count in statuses.items()), err=True)
    else:
        prediction = getattr(client, action)(ref, explain=explain, **data)
        statuses = Counter(result.status for result in (*prediction.results, *(prediction.samples or ())))
        (print_json if as_json else _show_prediction)(prediction)
    if set(statuses) != {"ok"}:
        raise click.exceptions.Exit(NOT_ALL_OK)


def _show_prediction(prediction: Any) -> None:
    from chemoserve.cli import tables

    click.echo(f"{prediction.model}@{prediction.version}, at a confidence of {prediction.confidence:.3g}\n")
    tables.show_results(prediction.results)
    if prediction.samples:
        tables.show_results(prediction.samples, "sample")
    if prediction.validation:
        tables.show_figures(prediction.model, prediction.validation)
    tables.show_notes(prediction.notes)


@click.command()
@with_files
@with_client
def read(client: "Client", as_json: bool, **data: Any) -> None:
    """Show what the service understands files to hold."""
    from chemoserve.cli import tables

    understood = client.read(**data)
    if as_json:
        return print_json(understood)

    def row(sample: dict[str, Any]) -> list[Any]:
        axis, count = sample["axis"], len(sample["intensities"] or ()) or None
        span = axis and f"{axis[0]:g} to {axis[-1]:g} {sample['axis_unit'] or ''}"
        return [
            sample["id"],
            count,
            span or None,
            *(sample[name] for name in ("smiles", "label", "values", "group", "error")),
        ]

    tables.show(
        ["id", "values", "axis", "smiles", "label", "targets", "group", "error"], map(row, understood["samples"])
    )
    return tables.show_notes(understood["notes"])

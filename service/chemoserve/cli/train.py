"""`chemoserve train`."""

from typing import TYPE_CHECKING, Any

import click

from chemoserve.cli.common import print_json, show_trained, with_client, with_files
from chemoserve.cli.spelling import TRAINING_OPTIONS, TrainingOption

if TYPE_CHECKING:
    from chemoserve.client import Client


@click.command()
@click.argument("model")
@with_files
@click.option("--method", type=click.Choice(["auto", "fllr", "msr"]), help="[default: auto, a blend of the other two]")
@click.option(
    "--set",
    "options",
    type=TrainingOption(),
    multiple=True,
    help=f"A training option; repeatable. One of {', '.join(TRAINING_OPTIONS)}.",
)
@click.option(
    "--challenge",
    "challenges",
    metavar="LABEL",
    multiple=True,
    help="The label of a known adulterant or look-alike, which is tested and never learned; repeatable.",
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
    options: tuple[tuple[str, Any], ...],
    challenges: tuple[str, ...],
    skip_bad_samples: bool,
    no_wait: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Train a version of MODEL on files and folders, and show its card.

    \b
    chemoserve train ginseng spectra/ --labels labels.xlsx
    chemoserve train octane gasoline.csv --target octane
    chemoserve train oregano herbs.csv --challenge olive --challenge myrtle
    chemoserve train logp measured.sdf
    """
    chosen = dict(options) | ({"skip_bad_samples": True} if skip_bad_samples else {})
    chosen |= {"challenges": challenges} if challenges else {}
    job = client.train(model, options=chosen, wait=False, **given)
    if no_wait:
        return print_json(job) if as_json else click.echo(job.id)
    try:
        job = client.wait(job.id)
    except KeyboardInterrupt:
        raise click.ClickException(f"the job goes on; to stop it: chemoserve jobs cancel {job.id}") from None
    return show_trained(client, job, as_json)

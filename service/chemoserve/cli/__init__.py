"""The command line. Each command imports what it needs, so that --help is quick."""

import click

from chemoserve.cli import audit, jobs, keys, models, predict, read, serve, streams, trace, train, watch


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="chemoserve")
def main() -> None:
    """Train and serve MSR and FLLR models for analytical labs.

    `serve`, `worker` and `backup` work on the service's own data. The other commands talk to a running
    service, at CHEMOSERVE_URL with CHEMOSERVE_KEY; in the folder where it was started they need neither.

    \b
    Exit codes: 0 done, 1 failed, 2 wrong usage, 3 done but some result is not ok.
    """
    streams.allow_any_text()


for command in (
    *(serve.serve, serve.worker, serve.backup),
    *(train.train, predict.predict, watch.watch, read.read, jobs.jobs, models.models),
    *(keys.keys, audit.audit, trace.trace),
):
    main.add_command(command)

"""Messages name an option as it is typed on the command line."""

import click
import pandas as pd
import pytest
from click.testing import CliRunner

from chemoserve.cli import main
from chemoserve.cli.spelling import TRAINING_OPTIONS, with_flags
from chemosolve.training.options import Options
from tests.synthetic import AXIS, origins


@pytest.fixture
def run(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, labels = origins(12, axis=AXIS[::10])
    table = pd.DataFrame(X, columns=AXIS[::10]).assign(label=labels).rename_axis("id")
    table.to_csv("good.csv")
    table.assign(value=range(12)).to_csv("both.csv")
    smiles = pd.DataFrame({"smiles": ["C" * n for n in range(1, 9)] + ["C1CC"], "logP": range(9), "mass": range(9)})
    smiles.assign(area=1.5, volume=2.5).to_csv("smiles.csv", index=False)
    runner = CliRunner(env={"CHEMOSERVE_URL": server.url, "CHEMOSERVE_KEY": server.key})
    return lambda line: runner.invoke(main, line, catch_exceptions=False).output


def test_every_training_option_can_be_set():
    assert set(TRAINING_OPTIONS) == set(Options.model_fields)


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("give a larger `lam`, or set `ignore_columns`", "give a larger --set lam=..., or set --ignore"),
        ("time_step: goes with `ions`", "--time-step: goes with --ions"),
        ("the job 1 failed: n_components: too many", "the job 1 failed: --set n_components: too many"),
        ("options.exclude[0]: too short; options.seed: odd", "--set exclude[0]: too short; --set seed: odd"),
        ("labels: there is only one class", None),
        ("sheet.csv: the column seed: is not in `file`", None),
    ],
)
def test_options_are_respelled_and_nothing_else_is(message, shown):
    with click.Context(main):
        assert with_flags(message) == (shown or message)


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("train spelled both.csv", "--label-column or --target"),
        ("train spelled good.csv --set confidence=2", "Error: --set confidence: "),
        ("train spelled good.csv --set confidense=0.9", "'confidense' is not a training option; choose from lam"),
        ("read smiles.csv --target logP", "set --kind to descriptors"),
    ],
)
def test_refusals_and_notes_name_flags(run, line, shown):
    assert shown in run(line)


def test_a_jobs_error_names_flags_then_and_later(run):
    assert "--skip-bad-samples" in run("train spelled smiles.csv --target logP")
    assert "--skip-bad-samples" in run("jobs --model spelled")

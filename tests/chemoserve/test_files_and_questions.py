"""Questions, unreadable files and a model's way of reading, as each client meets them."""

import shlex

import click
import numpy as np
import pytest
from click.testing import CliRunner

from chemoserve import ApiError, Question
from chemoserve.cli import main
from chemoserve.cli.spelling import as_choices
from chemoserve.client import payloads
from tests.synthetic import AXIS, origins, unclear_trace


@pytest.fixture
def unclear(tmp_path):
    (path := tmp_path / "lot.txt").write_text(unclear_trace())
    return path


def test_the_client_is_asked_and_answers(client, origin, unclear):
    with pytest.raises(ApiError) as refusal:
        client.predict("origin", files=unclear)
    assert (refusal.value.status, refusal.value.question) == (422, Question("decimal", [".", ","], "lot.txt"))
    (result,) = client.predict("origin", files=unclear, decimal=",", sample_id="007").results
    assert (result.id, result.file, result.error) == ("007", "lot.txt", None)


def test_the_command_line_shows_the_flags_to_type(server, origin, unclear):
    runner = CliRunner(env={"CHEMOSERVE_URL": server.url, "CHEMOSERVE_KEY": server.key})
    asked = runner.invoke(main, command := ["predict", "origin", str(unclear), "--sample-id", "007"])
    assert asked.exit_code == 1 and asked.output.splitlines()[-2:] == ['  --decimal "."', '  --decimal ","']
    answered = runner.invoke(main, [*command, *shlex.split(asked.output.splitlines()[-1])])
    assert ["007", "lot.txt"] in [line.split()[:2] for line in answered.output.splitlines()]


def test_a_choice_stays_text_in_a_shell():
    with click.Context(main):
        shown = as_choices(Question("signal", ["2", "Detector B", "$(id)"]))
    assert shown == ["--signal 2", '--signal "Detector B"', "--signal '$(id)'"]


def test_splitting_a_batch_does_not_turn_an_unreadable_file_into_a_refusal(client, origin, unclear, monkeypatch):
    monkeypatch.setattr(payloads, "FILES_PER_REQUEST", 1)
    for name in "a", "z":
        unclear.with_name(name).touch()
    results = client.predict("origin", files=unclear.parent, decimal=",").results
    assert [(one.file, one.status == "error") for one in results] == [("a", True), ("lot.txt", False), ("z", True)]
    unclear.unlink()
    with pytest.raises(ApiError, match="a: is empty"):
        client.predict("origin", files=unclear.parent)


def test_the_reading_and_the_unit_outlast_a_refit_and_a_bundle(client, unclear):
    X, labels = origins(12)
    rows = [";".join([label, *(f"{value:.5f}" for value in row)]) for label, row in zip(labels, X, strict=True)]
    table = unclear.with_name("table.csv")
    table.write_text("\n".join([";".join(["label", *map(str, AXIS)]), *rows]).replace(".", ","))
    options = {"preprocessing": [], "ridge": 1.0}
    client.train("commas", method="msr", options=options, files=table, decimal=",", intensity_unit="AU")
    card = client.import_bundle("commas-copy", client.export_bundle(client.refit("commas").ref))
    assert card["reading"].items() >= {"decimal": ",", "intensity_unit": "AU"}.items()
    assert card["data"]["intensity_unit"] == "absorbance"
    assert client.predict("commas-copy@1", files=unclear).results[0].error is None
    own, milli = (
        client.predict("commas-copy@1", spectra=size * X[:1], intensity_unit=unit).results[0]
        for size, unit in ((1, "AU"), (1000, "mAU"))
    )
    assert np.isclose(own.distance, milli.distance) and milli.notes[0] == "intensities converted from mAU to absorbance"
    with pytest.raises(ApiError, match="intensity_unit: cannot convert counts to the model's absorbance"):
        client.predict("commas-copy@1", spectra=X[:1], intensity_unit="counts")

import csv
import io
import json
import subprocess
import sys

import httpx
import numpy as np
import pandas as pd
import pytest

import chemoserve
from chemoserve import ApiError, JobFailedError
from chemoserve.client import payloads
from tests.harness.service import CHEMOSERVE
from tests.synthetic import AXIS, origins

X, LABELS = origins()
X, IDS = X.round(6), [f"{row:03}" for row in range(48)]
NEW, NEW_LABELS = origins(6, seed=5)
QUICK = {"preprocessing": [{"step": "snv"}], "alpha": 0.2}


@pytest.fixture
def run(server, tmp_path):
    """The command line, which has to find the key in the data folder."""

    def run(*arguments):
        env = server.env | {"CHEMOSERVE_URL": server.url}
        return subprocess.run([CHEMOSERVE, *map(str, arguments)], env=env, cwd=tmp_path, capture_output=True, text=True)

    return run


def save_traces(folder, rows, names):
    folder.mkdir()
    for name, row in zip(names, rows, strict=True):
        (folder / f"{name}.txt").write_text("".join(f"{x}\t{y}\n" for x, y in zip(AXIS, row, strict=True)))
    return folder


@pytest.mark.slow
def test_json_tables_a_workbook_and_a_folder_give_the_same_model_and_verdicts(client, tmp_path):
    frame = pd.DataFrame(X, columns=AXIS, index=pd.Index(IDS, name="id"))
    table = frame.assign(label=LABELS)[["label", *AXIS]]
    table.to_csv(tmp_path / "rows.csv")
    table.T.to_csv(tmp_path / "columns.csv", index_label="id")
    table.to_excel(tmp_path / "book.xlsx")
    table[["label"]].to_excel(tmp_path / "labels.xlsx")
    sources = [
        {"spectra": X, "axis": AXIS, "labels": LABELS},
        {"spectra": frame, "labels": table.label},
        *({"files": tmp_path / name} for name in ("rows.csv", "columns.csv", "book.xlsx")),
        {"files": save_traces(tmp_path / "folder", X, IDS), "labels": tmp_path / "labels.xlsx"},
    ]
    refs = [client.train("same", options=QUICK, **source).ref for source in sources]
    answers = [client.evaluate(ref, **source) for ref, source in zip(refs, sources, strict=True)]
    assert len({json.dumps([client.card(ref)["windows"], client.card(ref)["validation"]]) for ref in refs}) == 1
    assert len({json.dumps([[r.label, r.probabilities] for r in answer.results]) for answer in answers}) == 1
    assert [result.id for result in answers[2].results] == IDS


def test_a_large_batch_is_split_with_its_order_and_replicates_kept(client, origin, monkeypatch):
    replicates = ["a", "b", "a", "c", "d", "b"]
    whole = client.predict("origin", spectra=NEW, replicates=replicates, ids=range(6))
    monkeypatch.setattr(payloads, "VALUES_PER_REQUEST", 2 * len(AXIS))
    parts = client.predict("origin", spectra=NEW, replicates=replicates, ids=range(6))
    assert (len(whole.request_ids), len(parts.request_ids)) == (1, 3)
    assert (parts.results, parts.samples) == (whole.results, whole.samples)


def test_a_lost_reply_is_retried_without_a_second_job(client, monkeypatch):
    send, lost = httpx.Client.send, []

    def lose_the_first_reply(self, request, **options):
        reply = send(self, request, **options)
        if not lost:
            lost.append(reply)
            raise httpx.ReadError("connection reset")
        return reply

    monkeypatch.setattr(httpx.Client, "send", lose_the_first_reply)
    job = client.train("retried", spectra=X, labels=LABELS, options=QUICK)
    assert [listed.id for listed in client.jobs("retried")] == [job.id] == [lost[0].json()["id"]]


def test_errors_carry_the_services_explanation(client):
    with pytest.raises(ApiError, match="has 47 entries") as refusal:
        client.train("bad", spectra=X, labels=["a"] * 47)
    assert refusal.value.status == 422
    with pytest.raises(JobFailedError, match="cannot be parsed"):
        client.train("bad", smiles=["C1"] * 6, values=np.arange(6.0))


def test_the_client_and_the_command_line_load_no_heavy_library():
    code = "import sys, chemoserve.cli; from chemoserve import Client; print(*sys.modules)"
    loaded = set(
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    )
    assert not loaded & {"numpy", "pydantic", "fastapi", "sqlalchemy", "chemosolve", "pandas"}
    assert chemoserve.__all__ == [
        "ApiError",
        "ChemoserveError",
        "Client",
        "Job",
        "JobFailedError",
        "Prediction",
        "Question",
        "Result",
    ]


def test_csv_keeps_ids_leaves_failed_rows_blank_and_runs_nothing(client, origin):
    rows, ids = [NEW[0], NEW[1, :9], NEW[1], NEW[2]], ["007", "1E5", '=HYPERLINK("x"),\n', "-20"]
    content = client.csv("origin", spectra=rows, ids=ids)
    lines = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))
    assert [line["id"] for line in lines] == ["007", "1E5", "'" + ids[2], "-20"]
    assert [lines[1][name] for name in ("status", "label", "estimate", "probability Korea")] == ["error", "", "", ""]
    assert (lines[2]["label"], lines[2]["version"], content[:3]) == ("Korea", "1", b"\xef\xbb\xbf")


@pytest.mark.slow
def test_from_a_folder_to_verdicts_on_the_command_line(run, tmp_path):
    save_traces(tmp_path / "spectra", X, IDS)
    (tmp_path / "labels.csv").write_text(
        "File;Origin\n" + "".join(f"{a}.txt;{b}\n" for a, b in zip(IDS, LABELS, strict=True))
    )
    trained = run("train", "ginseng", "spectra", "--labels", "labels.csv", "--set", "alpha=0.2")
    assert (trained.returncode, trained.stdout[:28]) == (0, "ginseng@1 (production): AUTO"), trained.stderr

    new = sorted(save_traces(tmp_path / "new", [*NEW[:2], NEW[0, ::-1]], ["[bold]a", "b", "odd"]).iterdir())
    shown = run("predict", "ginseng", *new[:2])
    assert (shown.returncode, [line.split()[:3] for line in shown.stdout.splitlines()[4:6]]) == (
        0,
        [["[bold]a.txt", "ok", "China"], ["b.txt", "ok", "Korea"]],
    )
    assert json.loads(run("predict", "ginseng", "new", "--json").stdout)["results"][2]["status"] == "outside_domain"
    assert run("predict", "ginseng", "new", "-o", "results.csv").returncode == 3
    assert pd.read_csv(tmp_path / "results.csv").label.fillna("").tolist() == ["China", "Korea", ""]
    assert run("predict", "ginseng", new[1], "-o", new[1]).returncode == 2

    assert "400 to 998" in run("read", new[1]).stdout
    assert json.loads(run("jobs", "--model", "ginseng", "--json").stdout)[0]["status"] == "succeeded"
    assert "version 1" in run("models", "promote", "ginseng@latest", "--alias", "trial").stdout
    assert "trial: 1" in run("models").stdout
    missing = run("models", "show", "nothing")
    assert (missing.returncode, missing.stderr) == (1, "Error: there is no model 'nothing' (HTTP 404)\n")


def test_the_labels_of_pandas_objects_are_honoured(client, run, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(4, 6, (24, 3)), columns=["Pb", "Zn", "Cu"])
    total = 12_000 + frame @ [1, 2, 0] + np.random.default_rng(1).normal(0, 0.01, 24)
    with pytest.raises(chemoserve.ChemoserveError, match="different orders"):
        client.train("metals", descriptors=frame, values=total.sort_values())
    client.train("metals", descriptors=frame, values=total.to_frame("total"))
    (result,) = client.predict("metals", descriptors=pd.Series({"Zn": 5.5, "Pb": 4.5, "Cu": 5})).results
    assert result.value == pytest.approx(12_015.5, abs=0.05)
    assert (
        client.predict("metals", descriptors=frame.astype("Float64").mask(frame > 0)[:1]).results[0].status == "error"
    )
    with pytest.raises(ApiError, match="the model's targets are total"):
        client.evaluate("metals", descriptors=frame, values=total.to_frame("logP"))
    (tmp_path / "new.csv").write_text("id,Cu,Zn,Pb,remark\na,5,5.5,4.5,\nb,5,5,<0.1,low\nc,5,5,<0.1,low")
    shown = run("predict", "metals", "new.csv").stdout
    assert "12015." in shown
    assert shown.count("Pb is below 0.1") == 2

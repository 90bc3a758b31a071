import hashlib
import io
import json
import re
import signal
import sqlite3
import subprocess
import time
import zipfile
from contextlib import closing

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.operations import answers_under_kills
from chemoserve import ApiError, Client, audit_chain
from tests.harness.service import CHEMOSERVE, Server, encode, wait_until
from tests.synthetic import AXIS, origins, quick_job

NEW, _ = origins(2, seed=5)
ROWS = quick_job()["data"]["spectra"]


def command(server, *arguments):
    env = server.env | {"CHEMOSERVE_URL": server.url}
    return subprocess.run([CHEMOSERVE, *map(str, arguments)], env=env, capture_output=True, text=True)


def test_a_versions_life_is_in_the_audit_trail(server, client):
    chemist = command(server, "keys", "create", "chemist", "--role", "train").stdout.strip()
    server.finish(server.post("/v1/jobs", quick_job("life"), X_API_Key=chemist).json())
    answer = client.predict("life", spectra=ROWS).results
    assert client.predict(client.refit("life").ref, spectra=ROWS).results == answer
    with pytest.raises(ApiError, match="the alias production points at this version"):
        client.set_archived("life@1")
    client.set_archived("life@2")
    with pytest.raises(ApiError, match="life@2 is archived"):
        client.predict("life@2", spectra=ROWS)
    assert (client.card("life@latest")["version"], bool(client.card("life@2")["archived_at"])) == (1, True)
    client.set_archived("life@2", False)
    assert client.predict("life@2", spectra=ROWS).results == answer
    command(server, "keys", "revoke", "chemist")
    ours = [e for e in client.audit() if e["details"].get("model") == "life" or e["details"].get("key") == "chemist"]
    assert [f"{entry['actor']}: {entry['action']}" for entry in ours] == [
        *("admin: key created", "chemist: trained", "chemist: promoted", "admin: trained"),
        *("admin: archived", "admin: restored", "admin: key revoked"),
    ]


def test_the_trail_cannot_be_changed_unnoticed(server, client, origin, tmp_path):
    trail = list(client.audit())
    assert f"{len(trail)} entries are intact" in command(server, "audit", "verify").stdout
    (export := tmp_path / "audit.json").write_text(
        command(server, "audit", "--json").stdout.replace("admin", "nobody", 1)
    )
    assert "entry 1 was changed" in command(server, "audit", "verify", export).stderr
    for forged in trail[1:], trail[:-1]:
        with pytest.raises(audit_chain.BrokenChainError):
            audit_chain.verify(forged, known=trail[-1]["hash"])
    with closing(sqlite3.connect(server.data_dir / "chemoserve.db")) as database:
        for statement in "DELETE FROM audit", "UPDATE audit SET actor = 'nobody'":
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                database.execute(statement)


def test_a_result_can_be_traced_by_its_sample_id(server, client, origin):
    body, lims = encode({"ids": ["lot-9", "lot-10"], "spectra": NEW}), client.create_key("tracer")
    reply = server.post("/v1/models/origin/predict", body, X_API_Key=lims).json()
    (entry,) = wait_until(lambda: list(client.predictions("lot-9")))
    assert (entry["key"], entry["request_id"], entry["result"]) == ("tracer", reply["request_id"], reply["results"][0])
    assert (entry["input_digest"], entry["model_digest"]) == (
        hashlib.sha256(NEW.tobytes()).hexdigest(),
        origin["model_digest"],
    )
    assert "China" in command(server, "trace", "lot-9").stdout
    with Client(server.url, client.create_key("stranger")) as stranger:
        assert list(stranger.predictions("lot-9")) == []
    samples = [s for family in text_string_to_metric_families(server.http.get("/metrics").text) for s in family.samples]
    assert any(
        s.name == "chemoserve_results_total" and s.labels == {"model": "origin", "status": "ok"} for s in samples
    )


def test_the_log_of_a_large_request_is_paged_and_searched_whole(server, client, origin):
    ids = [f"many-{row % 600}" for row in range(1100)]
    (request_id,) = client.predict("origin", spectra=NEW[[0] * 1100], ids=ids).request_ids
    assert len(wait_until(lambda: list(client.predictions("many-499")))) == 2
    logged, params = [], {"request_id": request_id, "limit": 333}
    while params.get("after", 0) is not None:
        page = server.http.get("/v1/predictions", params=params).json()
        logged, params["after"] = logged + page["predictions"], page["next"]
    assert [entry["sample_id"] for entry in logged] == ids[::-1]


@pytest.mark.slow
def test_shutdown_writes_the_log_a_backup_restores_it_and_retention_ends_it(tmp_path):
    with Server(tmp_path / "data") as server:
        server.finish(server.submit(**quick_job()))
        before = server.ask("quick", spectra=ROWS[:1], ids=["last"])["results"]
        server.stop()
        server.start()
        waiting = server.submit(**quick_job())
        assert command(server, "backup", tmp_path / "copy").returncode == 0
    with Server(tmp_path / "copy", takeover_seconds=1) as restored:
        assert [entry["result"] for entry in restored.http.get("/v1/predictions").json()["predictions"]] == before
        assert restored.ask("quick", spectra=ROWS[:1], ids=["last"])["results"] == before
        assert restored.finish(waiting)["version"] == 2
    time.sleep(0.1)
    with Server(tmp_path / "copy", "--workers", "0", keep_predictions_days=1e-6) as later:
        wait_until(lambda: later.http.get("/v1/predictions").json()["predictions"] == [])


@pytest.mark.parametrize("kind", ["spectra", "smiles"])
def test_a_bundle_holds_no_pickle_and_answers_the_same_when_imported(server, client, origin, kind):
    smiles = [f"{'C' * length}{end}" for length in range(1, 9) for end in ("O", "Cl")]
    ref = "origin" if kind == "spectra" else client.train("lengths", smiles=smiles, values=list(map(len, smiles))).ref
    bundle, samples = client.export_bundle(ref), {"spectra": NEW} if kind == "spectra" else {"smiles": ["CCCO"]}
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        for name in archive.namelist():
            content = archive.read(name)
            json.loads(content) if name.endswith(".json") else np.load(io.BytesIO(content), allow_pickle=False)
    card = client.import_bundle(f"imported-{kind}", bundle)
    assert card["validation"] == client.card(ref)["validation"]
    assert (
        client.predict(card["name"], explain=True, **samples).results
        == client.predict(ref, explain=True, **samples).results
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda array: array.astype(object), "damaged"),
        (lambda array: array * 1.01 if array.ndim == 2 and len(array) == 2 else array, "check samples"),
    ],
    ids=["a pickle", "other coefficients"],
)
def test_a_changed_bundle_is_refused(client, origin, change, cause):
    forged = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(client.export_bundle("origin"))) as source, zipfile.ZipFile(forged, "w") as target:
        for name in source.namelist():
            with target.open(name, "w") as file:
                content = source.read(name)
                np.save(file, change(np.load(io.BytesIO(content)))) if name.endswith(".npy") else file.write(content)
    with pytest.raises(ApiError, match=cause):
        client.import_bundle("forged", forged.getvalue())


@pytest.mark.slow
def test_what_a_locked_database_cannot_take_is_in_a_backup_and_outlives_a_kill(client, origin, tmp_path):
    with Server(tmp_path / "data", "--workers", "0") as server:
        with Client(server.url, server.key) as own:
            own.import_bundle("copied", client.export_bundle("origin"))
        with closing(sqlite3.connect(server.data_dir / "chemoserve.db")) as database:
            database.execute("BEGIN IMMEDIATE")
            request_id = server.ask("copied@1", spectra=NEW[:1])["request_id"]
            assert command(server, "backup", tmp_path / "copy").returncode == 0
            server.stop(signal.SIGKILL)
    for folder in "data", "copy":
        with Server(tmp_path / folder, "--workers", "0") as later, Client(later.url, later.key) as own:
            assert [entry["request_id"] for entry in own.predictions()] == [request_id]


@pytest.mark.slow
def test_every_answer_outlives_kills():
    given, logged = answers_under_kills(2, large=3000)
    assert given and all(logged[request_id] == results for request_id, results in given.items())


def test_a_service_that_cannot_log_answers_nothing_and_is_not_ready(server, origin):
    def statuses():
        paths = "/readyz", "/v2/health/ready", "/v2/models/origin/ready", "/v2/models/origin/versions/1/ready"
        replies = [*map(server.http.get, paths), server.post("/v1/models/origin/predict", {"spectra": NEW})]
        return [reply.status_code for reply in replies]

    journal = server.data_dir / "journal"
    wait_until(lambda: not any(journal.glob("*.segment")))
    away = journal.rename(server.data_dir / "away")
    try:
        assert statuses() == [503, 400, 400, 400, 503]
    finally:
        away.rename(journal)
    assert statuses() == [200] * 5


def test_the_log_is_searched_by_model_and_by_the_longest_ids(server, client, origin):
    client.import_bundle("twin", client.export_bundle("origin"))
    name = "批" * 20_000
    table = "\n".join(",".join(map(str, row)) for row in [["id", *AXIS], [name, *NEW[0]], ["short", *NEW[1]]])
    for model in "origin", "twin@1":
        reply = server.http.post(f"/v1/models/{model}/predict", files={"file": ("lots.csv", table)})
        assert reply.status_code == 200, reply.text
    wait_until(lambda: list(client.predictions(model="twin")))
    assert [entry["model"] for entry in client.predictions(name)] == ["twin", "origin"]
    assert [entry["model"] for entry in client.predictions(name, model="origin")] == ["origin"]
    traced = json.loads(command(server, "trace", "--model", "twin", "--json").stdout)
    assert [entry["sample_id"] for entry in traced] == ["short", name]


def test_every_route_refuses_a_query_that_it_would_ignore(server):
    for path, methods in server.http.get("/openapi.json").json()["paths"].items():
        for method in methods if path.startswith("/v1/") else ():
            reply = server.http.request(method, re.sub(r"{\w+}", "x", path), params={"modle": "x"})
            assert (reply.status_code, "query.modle: is not a parameter" in reply.text) == (422, True), path
    assert "more than once" in server.http.get("/v1/predictions?model=a&model=b").json()["detail"]

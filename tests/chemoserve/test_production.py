"""Several processes on a real PostgreSQL and a real S3 server, and what happens when parts of it fail."""

import os
import shutil
import subprocess

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from benchmarks import backends
from benchmarks.operations import survive_kills
from benchmarks.service import Server, wait_until
from chemoserve.store.database import Database
from chemoserve.store.tables import metadata
from tests.synthetic import quick_job

ROWS = quick_job()["data"]["spectra"]


def require(found, program):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


@pytest.fixture(scope="module")
def postgres():
    require(backends.postgres_programs(), "PostgreSQL")
    with backends.Postgres() as running:
        yield running


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_no_job_is_lost_or_doubled_under_kills(engine, request):
    statuses, _ = survive_kills(12, 4, request.getfixturevalue("postgres") if engine == "postgres" else None)
    assert statuses == {"succeeded": 12}


def test_two_apis_share_postgresql_and_s3_and_outlive_the_database(postgres, tmp_path, monkeypatch):
    require(shutil.which("weed"), "SeaweedFS")
    with backends.s3() as (bucket, environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        shared = {"database_url": postgres.new_database(), "artifact_url": bucket, "admin_key": "a-long-secret"}
        with Server(tmp_path / "one", **shared) as one, Server(tmp_path / "two", "--workers", "0", **shared) as two:
            for seed in 0, 1:
                assert two.finish(two.submit(**quick_job(seed=seed)))["status"] == "succeeded"
            key = one.post("/v1/keys", {"name": "lims", "role": "predict"}).json()["key"]

            def ask():
                return two.post("/v1/models/quick/predict", {"spectra": ROWS[:1], "ids": ["nul\0"]}, X_API_Key=key)

            assert ask().json()["version"] == 1
            one.http.put("/v1/models/quick/aliases/production", json={"version": 2})
            wait_until(lambda: ask().json()["version"] == 2)

            postgres.stop()
            wait_until(lambda: ask().status_code == 503)
            assert one.post("/v1/jobs", quick_job()).json()["detail"] == "the database is not available"
            postgres.start()
            wait_until(lambda: ask().status_code == 200)
            assert one.finish(one.submit(**quick_job()))["version"] == 3
            assert one.http.get("/v1/predictions", params={"sample_id": "nul\0"}).json()["predictions"]
            one.http.delete("/v1/keys/lims")
            wait_until(lambda: ask().status_code == 401)
        assert not (tmp_path / "one").exists()


def test_a_dump_of_postgresql_and_a_copy_of_the_artifacts_restore_the_service(postgres, tmp_path):
    first, second, programs = postgres.new_database(), postgres.new_database(), backends.postgres_programs()
    with Server(tmp_path / "data", database_url=first) as server:
        server.finish(server.submit(**quick_job()))
        before = server.ask("quick", spectra=ROWS)["results"]
        dump = subprocess.run([programs / "pg_dump", "--format=custom", first], capture_output=True, check=True).stdout
        shutil.copytree(tmp_path / "data", tmp_path / "copy")
    subprocess.run([programs / "pg_restore", "--dbname", second], input=dump, check=True)
    with Server(tmp_path / "copy", "--workers", "0", database_url=second) as restored:
        assert restored.ask("quick", spectra=ROWS)["results"] == before
    database = Database(second)
    with database.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    with pytest.raises(Exception, match="append-only"), database.transaction() as connection:
        connection.exec_driver_sql("TRUNCATE audit")
    database.engine.dispose()


def test_an_artifact_store_that_cannot_be_written_makes_no_version_and_recovers(tmp_path):
    (artifacts := tmp_path / "artifacts").mkdir()
    with Server(tmp_path / "data", artifact_url=artifacts) as server:
        for shelf in "inputs", "models":
            (artifacts / shelf).touch()  # a file in the place of a folder stops even root
        refused = server.post("/v1/jobs", quick_job())
        assert (refused.status_code, refused.json()["detail"][:36]) == (503, "the artifact store cannot be written")
        (artifacts / "inputs").unlink()
        assert "cannot be written" in server.finish(server.submit(**quick_job()))["error"]
        assert server.http.get("/v1/models").json()["models"] == []
        (artifacts / "models").unlink()
        assert server.finish(server.submit(**quick_job()))["version"] == 1

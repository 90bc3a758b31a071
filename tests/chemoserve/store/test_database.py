import sqlite3

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from chemoserve.errors import ServiceError
from chemoserve.settings import Settings
from chemoserve.store.database import Database
from chemoserve.store.queue import prepare_database
from chemoserve.store.schema import metadata
from tests.harness.service import Server
from tests.synthetic import quick_job


def test_the_migrations_give_the_declared_tables(tmp_path):
    database = Database(f"sqlite:///{tmp_path / 'test.db'}")
    database.migrate()
    database.migrate()
    with database.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    database.engine.dispose()


def test_an_old_sqlite_is_refused_with_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(ServiceError, match=r"needs 3\.35 or later; use a newer Python"):
        Database(f"sqlite:///{tmp_path / 'test.db'}")


def test_everything_is_kept_in_the_data_folder_whatever_its_name(tmp_path):
    folder = tmp_path / "100% pure %41 ?mode=ro #2 a::b [é]*"
    with Server(folder) as server:
        body = quick_job()
        assert server.finish(server.submit(**body))["status"] == "succeeded"
        assert server.ask("quick", spectra=body["data"]["spectra"])["version"] == 1
    assert {"chemoserve.db", "artifacts"} <= {path.name for path in folder.iterdir()}
    assert [path for path in tmp_path.iterdir() if path.suffix != ".log"] == [folder]


def test_a_database_that_was_kept_beside_its_folder_is_not_passed_over(tmp_path):
    (tmp_path / "lots").touch()
    settings = Settings(data_dir=tmp_path / "lots?2026")
    with pytest.raises(ServiceError, match=r"seems to be at .*lots; move it to"):
        prepare_database(settings, Database(settings.database))

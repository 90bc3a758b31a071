from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from chemoserve.store.database import Database
from chemoserve.store.tables import metadata


def test_the_migrations_give_the_declared_tables(tmp_path):
    database = Database(f"sqlite:///{tmp_path / 'test.db'}")
    database.migrate()
    database.migrate()
    with database.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    database.engine.dispose()

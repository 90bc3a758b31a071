"""A consistent copy of a running service's SQLite database, journal and artifacts, which is itself a data folder."""

import shutil
from pathlib import Path

from chemoserve.errors import ServiceError
from chemoserve.settings import DATABASE_FILE, JOURNAL_FOLDER, Settings
from chemoserve.store.database import Database
from chemoserve.store.journal import copy_journal


def back_up(settings: Settings, folder: Path) -> None:
    if settings.database_url or settings.artifact_url:
        raise ServiceError("with a database or artifact URL of your own, back those up; see docs/deployment.md")
    if not (settings.data_dir / DATABASE_FILE).exists():
        raise ServiceError(f"there is no database in {settings.data_dir}")
    folder.mkdir(mode=0o700, parents=True)
    # The journal first: a record leaves it only once the database has it.
    copy_journal(settings.data_dir / JOURNAL_FOLDER, folder / JOURNAL_FOLDER)
    # Then the database: artifacts never change, and each is written before the row that names it.
    with Database(settings.database).transaction() as connection:
        connection.exec_driver_sql("VACUUM INTO ?", (str(folder / DATABASE_FILE),))
    if Path(settings.artifacts).exists():
        shutil.copytree(settings.artifacts, folder / "artifacts", ignore=shutil.ignore_patterns(".draft-*"))

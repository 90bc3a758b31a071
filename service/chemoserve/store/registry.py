"""Models, their versions, and the aliases that point at them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from chemoserve.errors import NotFoundError
from chemoserve.store.database import Database
from chemoserve.store.tables import aliases, models, now, versions

PRODUCTION = "production"
LATEST = "latest"


@dataclass(frozen=True)
class NewVersion:
    model_digest: str
    data_digest: str
    card: dict[str, Any]
    libraries: dict[str, str]


@dataclass(frozen=True)
class Version:
    name: str
    version: int
    model_digest: str


@dataclass(frozen=True)
class VersionSummary:
    version: int
    method: str
    created_at: datetime


@dataclass(frozen=True)
class ModelSummary:
    name: str
    aliases: dict[str, int]
    versions: list[VersionSummary]


class Registry:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self, connection: sa.Connection, name: str, new: NewVersion, job_id: str | None, promote: bool | None
    ) -> int:
        """Within the caller's transaction. With `promote` unsaid, only a name's first version is promoted."""
        # This also locks the model's row, so that concurrent jobs take their numbers in turn.
        counted = self._database.upsert(models).values(name=name, last_version=1)
        counted = counted.on_conflict_do_update(
            index_elements=["name"], set_={"last_version": models.c.last_version + 1}
        )
        number: int = connection.execute(counted.returning(models.c.last_version)).scalar_one()
        row = {
            "model": name,
            "version": number,
            "method": new.card["method"],
            "job_id": job_id,
            "created_at": now(),
        }
        connection.execute(versions.insert().values(**row, **vars(new)))
        if promote or (promote is None and number == 1):
            self._point(connection, name, PRODUCTION, number)
        return number

    def set_alias(self, name: str, alias: str, version: int) -> None:
        with self._database.transaction() as connection:
            self._find(connection, f"{name}@{version}")
            self._point(connection, name, alias, version)

    def resolve(self, ref: str) -> Version:
        with self._database.transaction() as connection:
            row = self._find(connection, ref)
        return Version(row.model, row.version, row.model_digest)

    def card(self, ref: str) -> dict[str, Any]:
        with self._database.transaction() as connection:
            row = self._find(connection, ref, versions.c.card, versions.c.libraries)
            pointing = sa.select(aliases.c.alias).filter_by(model=row.model, version=row.version)
            names = sorted(connection.scalars(pointing))
        known = {
            name: getattr(row, name) for name in ("model_digest", "data_digest", "job_id", "created_at", "libraries")
        }
        return {"name": row.model, "version": row.version, "aliases": names, **known, **row.card}

    def list(self, after: str | None, limit: int) -> list[ModelSummary]:
        with self._database.transaction() as connection:
            page = sa.select(models.c.name).where(models.c.name > (after or "")).order_by(models.c.name).limit(limit)
            names = list(connection.scalars(page))
            pointers: dict[str, dict[str, int]] = defaultdict(dict)
            for row in connection.execute(aliases.select().where(aliases.c.model.in_(names))):
                pointers[row.model][row.alias] = row.version
            history = defaultdict(list)
            columns = versions.c["model", "version", "method", "created_at"]
            for name, *rest in connection.execute(
                sa.select(*columns).where(versions.c.model.in_(names)).order_by(versions.c.version)
            ):
                history[name].append(VersionSummary(*rest))
        return [ModelSummary(name, pointers[name], history[name]) for name in names]

    def _point(self, connection: sa.Connection, name: str, alias: str, version: int) -> None:
        pointer = self._database.upsert(aliases).values(model=name, alias=alias, version=version)
        connection.execute(pointer.on_conflict_do_update(index_elements=["model", "alias"], set_={"version": version}))

    def _find(self, connection: sa.Connection, ref: str, *more: sa.Column[Any]) -> sa.Row[Any]:
        name, _, which = ref.partition("@")
        columns = versions.c["model", "version", "model_digest", "data_digest", "job_id", "created_at"]
        of_name = sa.select(*columns, *more).filter_by(model=name).order_by(versions.c.version.desc()).limit(1)
        if which.isascii() and which.isdigit() and len(which) < 10:
            query, missing = of_name.filter_by(version=int(which)), f"no version {which}"
        elif which == LATEST:
            query, missing = of_name, "no version"
        else:
            target = sa.select(aliases.c.version).filter_by(model=name, alias=which or PRODUCTION)
            query, missing = (
                of_name.filter_by(version=target.scalar_subquery()),
                f"no alias {which or PRODUCTION!r}",
            )
        if ref.isprintable():
            if (row := connection.execute(query).first()) is not None:
                return row
            if (latest := connection.execute(of_name).first()) is not None:
                raise NotFoundError(f"the model {name!r} has {missing}; its latest version is {name}@{latest.version}")
        raise NotFoundError(f"there is no model {name!r}")

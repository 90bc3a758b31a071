"""Named keys. They are random and long, so a plain hash is all that needs to be kept."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from chemoserve.errors import ConflictError, NotFoundError
from chemoserve.store.audit import Audit
from chemoserve.store.database import Database
from chemoserve.store.schema import keys, now

Role = Literal["predict", "train", "admin"]
_RESERVED = ("admin", "demo")


@dataclass(frozen=True)
class Key:
    name: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None


def digest(secret: bytes) -> str:
    return hashlib.sha256(secret).hexdigest()


class Keys:
    def __init__(self, database: Database, audit: Audit) -> None:
        self._database, self._audit = database, audit

    def create(self, name: str, role: Role, actor: str) -> str:
        """The secret, which cannot be had again."""
        secret = f"cs_{secrets.token_urlsafe(32)}"
        new = self._database.upsert(keys).values(name=name, role=role, digest=digest(secret.encode()), created_at=now())
        with self._database.transaction() as connection:
            if name in _RESERVED or not connection.execute(new.on_conflict_do_nothing().returning(keys.c.name)).first():
                raise ConflictError(f"the name {name!r} is taken; records name their key, so no name is used twice")
            self._audit.record(connection, actor, "key created", key=name, role=role)
        return secret

    def revoke(self, name: str, actor: str) -> Key:
        with self._database.transaction() as connection:
            if connection.execute(
                keys.update().filter_by(name=name, revoked_at=None).values(revoked_at=now())
            ).rowcount:
                self._audit.record(connection, actor, "key revoked", key=name)
        if (revoked := next((key for key in self.list() if key.name == name), None)) is None:
            raise NotFoundError(f"there is no key {name!r}")
        return revoked

    def valid(self) -> dict[str, tuple[str, Role]]:
        """The name and role of each, by its digest."""
        with self._database.transaction() as connection:
            return {
                row.digest: (row.name, row.role) for row in connection.execute(keys.select().filter_by(revoked_at=None))
            }

    def list(self) -> list[Key]:
        query = sa.select(*keys.c["name", "role", "created_at", "revoked_at"]).order_by(keys.c.name)
        with self._database.transaction() as connection:
            return [Key(*row) for row in connection.execute(query)]

"""Who is calling, and whether they may. This is settled before a body is read."""

import hashlib
import hmac
import secrets
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from fastapi import Request

from chemoserve.errors import ForbiddenError, UnauthenticatedError
from chemoserve.settings import Settings
from chemoserve.store.artifacts import write_durably

Role = Literal["predict", "train", "admin"]
_RANKS = {"predict": 0, "train": 1, "admin": 2}


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role

    def require(self, role: Role, action: str = "this") -> None:
        if _RANKS[self.role] < _RANKS[role]:
            raise ForbiddenError(f"{action} needs the role {role}, and the key {self.name!r} has {self.role}")


def admin_key(settings: Settings) -> str:
    """The one that is set, or else the one in the data folder, which the first start makes."""
    if settings.admin_key is not None:
        return settings.admin_key.get_secret_value()
    path = settings.data_dir / "admin.key"
    if not path.exists():
        with suppress(FileExistsError):  # another process was first
            write_durably(path, f"{secrets.token_urlsafe(32)}\n".encode(), replace=False)
    return path.read_text().strip()


class Gate:
    def __init__(self, admin_secret: str) -> None:
        self._admin_digest = hashlib.sha256(admin_secret.encode()).digest()

    async def admit(self, request: Request, role: Role) -> Caller:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        secret = (secret if scheme.lower() == "bearer" else request.headers.get("x-api-key", "")).strip()
        if not secret:
            raise UnauthenticatedError("send a key, as `Authorization: Bearer KEY` or `X-API-Key: KEY`")
        if not hmac.compare_digest(hashlib.sha256(secret.encode("latin-1")).digest(), self._admin_digest):
            raise UnauthenticatedError("the key is not valid")
        caller = Caller("admin", "admin")
        caller.require(role)
        return caller

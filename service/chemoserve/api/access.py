"""Who is calling, and whether they may. This is settled before a body is read."""

import hmac
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field

from anyio.to_thread import run_sync
from fastapi import Request

from chemoserve.api.codecs.bodies import header
from chemoserve.errors import ForbiddenError, UnauthenticatedError
from chemoserve.settings import Settings
from chemoserve.store.artifacts import write_durably
from chemoserve.store.keys import Keys, Role, digest
from chemoserve.usecases.model_cache import FRESH_SECONDS

_RANKS = {"predict": 0, "train": 1, "admin": 2}


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role

    def require(self, role: Role, action: str = "this") -> None:
        if _RANKS[self.role] < _RANKS[role]:
            raise ForbiddenError(f"{action} needs the role {role}, and the key {self.name!r} has {self.role}")


def origin(request: Request) -> tuple[str, str]:
    """The name of the key that asks, and the request's id."""
    return request.scope["caller"].name, request.scope["request_id"]


def admin_key(settings: Settings) -> str:
    """The one that is set, or else the one in the data folder, which the first start makes."""
    if settings.admin_key is not None:
        return settings.admin_key.get_secret_value()
    path = settings.data_dir / "admin.key"
    if not path.exists():
        with suppress(FileExistsError):  # another process was first
            write_durably(path, f"{secrets.token_urlsafe(32)}\n".encode(), replace=False)
    return path.read_text().strip()


class Authenticator:
    """Holds the valid keys for a second at a time, so that no flood of wrong ones reaches the database."""

    def __init__(self, admin_secret: str, keys: Keys) -> None:
        self._admin_digest, self._keys = digest(admin_secret.encode()), keys
        self.forget_keys()

    def forget_keys(self) -> None:
        """A look-up under way fills the old cache."""
        self._cache = _KeyCache()

    async def admit(self, request: Request, role: Role) -> None:
        request.scope["caller"] = caller = await self._identify(request)
        caller.require(role)

    async def _identify(self, request: Request) -> Caller:
        scheme, _, secret = (header(request, "authorization") or "").partition(" ")
        secret = (secret if scheme.lower() == "bearer" else header(request, "x-api-key") or "").strip()
        if not secret:
            raise UnauthenticatedError("send a key, as `Authorization: Bearer KEY` or `X-API-Key: KEY`")
        presented, cache = digest(secret.encode("latin-1")), self._cache
        if hmac.compare_digest(presented, self._admin_digest):
            return Caller("admin", "admin")
        if (asked_at := time.monotonic()) > cache.expiry:
            cache.valid, cache.expiry = await run_sync(self._keys.valid), asked_at + FRESH_SECONDS
        if presented not in cache.valid:
            raise UnauthenticatedError("the key is not valid")
        return Caller(*cache.valid[presented])


@dataclass
class _KeyCache:
    valid: dict[str, tuple[str, Role]] = field(default_factory=dict)
    expiry: float = 0.0

"""The routes of models, versions and aliases."""

from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import Path, Request, Response

from chemoserve.api import bodies
from chemoserve.api.examples import MODEL
from chemoserve.api.paging import After, Limit, next_after
from chemoserve.api.routes import Routes
from chemoserve.api.schemas import SLUG, Alias, AliasRequest, ModelCard, ModelPage
from chemoserve.service import Service
from chemoserve.store.registry import LATEST, PRODUCTION
from chemosolve.errors import DataError

Ref = Annotated[
    str,
    Path(description="`name` (in production), `name@3`, `name@latest` or `name@ALIAS`.", examples=[MODEL]),
]
Name = Annotated[str, Path(pattern=SLUG, examples=[MODEL])]
AliasName = Annotated[str, Path(pattern=r"^[a-z][a-z0-9_-]{0,63}$", examples=[PRODUCTION])]


def add_routes(route: Routes, service: Service) -> None:
    registry = service.store.registry

    @route("GET", "/v1/models", "predict", tag="models")
    def list_models(after: After = None, limit: Limit = 100) -> ModelPage:
        page = registry.list(after, limit)
        return ModelPage(page, next_after([model.name for model in page], limit))

    @route("GET", "/v1/models/{ref}", "predict", tag="models", fails=(404,), response_model=ModelCard)
    def get_model_card(ref: Ref) -> Response:
        return bodies.reply(registry.card(ref))

    @route("PUT", "/v1/models/{name}/aliases/{alias}", "admin", tag="models", body=AliasRequest, fails=(404,))
    async def set_alias(request: Request, name: Name, alias: AliasName) -> Alias:
        """Point an alias at a version. A bare model name means the alias `production`."""
        version = bodies.parse(AliasRequest, await bodies.read(request, bodies.SMALL_BODY)).version
        if alias == LATEST:
            raise DataError("alias: `latest` always means the newest version, and cannot be set")
        await run_sync(registry.set_alias, name, alias, version)
        service.catalogue.forget_references()
        return Alias(model=name, alias=alias, version=version)

"""Declaring a route: the role it needs, the body it takes, and how it can fail."""

from collections.abc import Callable
from typing import Any, TypeVar

from fastapi import FastAPI, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.types import ASGIApp, Receive, Scope, Send

from chemoserve.api.access import Authenticator
from chemoserve.api.examples import EXAMPLES
from chemoserve.api.problems import documented
from chemoserve.store.keys import Role
from chemosolve.errors import DataError

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
BINARY = "application/octet-stream"


class Routes:
    def __init__(self, app: FastAPI, authenticator: Authenticator) -> None:
        self._app, self._authenticator = app, authenticator
        self.bodies: list[type[BaseModel]] = []  # routes decode these themselves; the API description needs them
        self._direct: list[tuple[APIRoute, Role]] = []

    def __call__(
        self,
        method: str,
        path: str,
        role: Role | None,
        *,
        tag: str,
        body: type[BaseModel] | None = None,
        form: type[BaseModel] | None = None,
        takes: str | None = None,
        gives: str | None = None,
        fails: tuple[int, ...] = (),
        direct: bool = False,
        **options: Any,
    ) -> Callable[[Endpoint], Endpoint]:
        """A `direct` route takes the request and the parts of its path as they are, and returns a Response."""
        extra: dict[str, Any] = {}
        if role is not None:
            extra |= {"security": [{"bearer": []}, {"apiKey": []}], "x-role": role}
            fails += (401, 403, 422, 503)
        content: dict[str, Any] = {}
        if body is not None:
            content["application/json"] = {"schema": self._reference(body), "example": EXAMPLES[body.__name__]}
        if form is not None:
            content["multipart/form-data"] = {"schema": self._reference(form)}
        if takes is not None:
            content[takes] = {"schema": {"type": "string", "format": "binary"}}
        if content:
            extra["requestBody"] = {"required": True, "content": content}
            fails += (400, 413, 415)
        responses = documented(path, sorted(fails))
        if gives is not None:
            responses[200] = {"content": {gives: {"schema": {"type": "string"}}}}

        def register(endpoint: Endpoint) -> Endpoint:
            self._app.router.add_api_route(
                path,
                endpoint,
                methods=[method],
                tags=[tag],
                operation_id=endpoint.__name__,
                responses=responses,
                openapi_extra=extra,
                route_class_override=self._guarded(role) if role else None,
                **options,
            )
            if direct:
                added = self._app.router.routes[-1]
                assert role is not None and isinstance(added, APIRoute)
                self._direct.append((added, role))
            return endpoint

        return register

    def dispatcher(self, router: ASGIApp) -> ASGIApp:
        """Calls the direct routes itself: FastAPI's general way to an endpoint costs more than a prediction."""

        async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
            for route, role in self._direct:
                if {scope.get("method")} == route.methods and (match := route.path_regex.match(scope["path"])):
                    scope["route"], request = route, Request(scope, receive)
                    await self._authenticator.admit(request, role)
                    _check_query(request, route)
                    response: Response = await route.endpoint(request, **match.groupdict())
                    return await response(scope, receive, send)
            return await router(scope, receive, send)

        return dispatch

    def _reference(self, body: type[BaseModel]) -> dict[str, str]:
        self.bodies.append(body)
        return {"$ref": f"#/components/schemas/{body.__name__}"}

    def _guarded(self, role: Role) -> type[APIRoute]:
        authenticator = self._authenticator

        class GuardedRoute(APIRoute):
            def get_route_handler(self) -> Any:
                handle = super().get_route_handler()

                async def admit_and_handle(request: Request) -> Response:
                    await authenticator.admit(request, role)
                    _check_query(request, self)
                    return await handle(request)

                return admit_and_handle

        return GuardedRoute


def _check_query(request: Request, route: APIRoute) -> None:
    """A filter that was ignored would give the wrong records. Under /v2, the protocol decides what is refused."""
    if not request.scope["query_string"] or not route.path.startswith("/v1/"):
        return
    known = [parameter.alias for parameter in route.dependant.query_params]
    for name in request.query_params:
        if name not in known:
            raise DataError(
                f"query.{name[:100]}: is not a parameter of this route, which takes {', '.join(known) or 'none'}"
            )
        if len(request.query_params.getlist(name)) > 1:
            raise DataError(f"query.{name}: is given more than once; send one request for each value")

"""The application, built from the service that it is handed."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.middleware.asyncexitstack import AsyncExitStackMiddleware
from pydantic.json_schema import models_json_schema
from starlette.types import ASGIApp

from chemoserve.api import problems
from chemoserve.api.access import Authenticator
from chemoserve.api.metrics import Metrics
from chemoserve.api.observer import Observer
from chemoserve.api.recorder import Recorder
from chemoserve.api.routes import admin, jobs, models, operations, pages, plots, predictions, uploads
from chemoserve.api.routing import Routes
from chemoserve.api.v2 import routes
from chemoserve.service import Service

_SECURITY = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "apiKey": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


class _App(FastAPI):
    routes_declared: Routes
    observed: Callable[[ASGIApp], ASGIApp]

    def build_middleware_stack(self) -> ASGIApp:
        """In the place of FastAPI's layers of error handling, which the observer does for every route."""
        return self.observed(self.routes_declared.dispatcher(AsyncExitStackMiddleware(self.router)))

    def openapi(self) -> dict[str, Any]:
        description = super().openapi()
        own = [
            (body, "validation") for body in (*self.routes_declared.bodies, problems.Problem, problems.InferenceError)
        ]
        schemas = models_json_schema(own, ref_template="#/components/schemas/{model}")[1]["$defs"]  # type: ignore[arg-type]
        description["components"] = {
            "schemas": dict(sorted((description["components"]["schemas"] | schemas).items())),
            "securitySchemes": _SECURITY,
        }
        return description


def build_app(service: Service, authenticator: Authenticator) -> FastAPI:
    app = _App(
        title="chemoserve",
        version=version("chemoserve"),
        summary="Trains and serves multivariate subspace regression and fused lasso logistic regression.",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        separate_input_output_schemas=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.routes_declared = route = Routes(app, authenticator)
    metrics = Metrics(service.store)
    recorder = Recorder(service.prediction_log, metrics)
    predictions.add_routes(route, service, recorder)  # the busiest routes are matched first
    routes.add_routes(route, service, recorder)
    for part in jobs, models, uploads:
        part.add_routes(route, service)
    plots.add_routes(route, service, recorder)
    admin.add_routes(route, service, authenticator)
    operations.add_routes(route, service, metrics)
    pages.add_routes(app)
    app.observed = lambda inner: Observer(inner, metrics, service.settings.log_requests)
    return app

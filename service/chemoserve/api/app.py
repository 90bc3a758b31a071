"""The application, built from the service that it is handed."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from chemoserve.api import jobs, models, operations, predictions, problems, records, uploads
from chemoserve.api.access import Gate
from chemoserve.api.metrics import Metrics
from chemoserve.api.observer import Observer
from chemoserve.api.routes import Routes
from chemoserve.service import Service

_SECURITY = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "apiKey": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


class _App(FastAPI):
    routes_declared: Routes

    def openapi(self) -> dict[str, Any]:
        description = super().openapi()
        own = [(body, "validation") for body in (*self.routes_declared.bodies, problems.Problem)]
        schemas = models_json_schema(own, ref_template="#/components/schemas/{model}")[1]["$defs"]  # type: ignore[arg-type]
        description["components"] = {
            "schemas": dict(sorted((description["components"]["schemas"] | schemas).items())),
            "securitySchemes": _SECURITY,
        }
        return description


def build_app(service: Service, gate: Gate) -> FastAPI:
    app = _App(
        title="chemoserve",
        version=version("chemoserve"),
        summary="Trains and serves multivariate subspace regression and fused lasso logistic regression.",
        redoc_url=None,
        redirect_slashes=False,
        separate_input_output_schemas=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.routes_declared = route = Routes(app, gate)
    metrics = Metrics(service.store)
    predictions.add_routes(route, service, metrics)  # the busiest routes are matched first
    for part in jobs, models, uploads:
        part.add_routes(route, service)
    records.add_routes(route, service, gate)
    operations.add_routes(route, service, metrics)
    problems.install(app)
    app.add_middleware(Observer, metrics, service.settings.log_requests)
    return app

"""The routes that an operator's tools call."""

from fastapi import Response

from chemoserve.api.routing import Routes
from chemoserve.api.schemas import Health, Readiness
from chemoserve.service import Service


def add_routes(route: Routes, service: Service) -> None:
    @route("GET", "/healthz", None, tag="operations")
    async def health() -> Health:
        """The process is alive."""
        return Health(status="alive")

    @route("GET", "/readyz", None, tag="operations", fails=(503,))
    def readiness() -> Readiness:
        """The database answers, and predictions can be logged."""
        return Readiness(status="ready", workers=service.check_ready())

    @route("GET", "/metrics", "predict", tag="operations", gives="text/plain", response_class=Response)
    def read_metrics() -> Response:
        """For Prometheus."""
        return Response(service.metrics.render(), media_type="text/plain; version=0.0.4")

"""The routes that an operator's tools call."""

from chemoserve.api.routes import Routes
from chemoserve.api.schemas import Health, Readiness
from chemoserve.service import Service


def add_routes(route: Routes, service: Service) -> None:
    @route("GET", "/healthz", None, tag="operations")
    async def health() -> Health:
        """The process is alive."""
        return Health(status="alive")

    @route("GET", "/readyz", None, tag="operations", fails=(503,))
    def readiness() -> Readiness:
        """The database answers."""
        return Readiness(status="ready", workers=len(service.store.heartbeats.alive()))

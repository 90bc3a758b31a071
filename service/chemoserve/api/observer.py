"""The one middleware: it gives each request an id, logs and times it, and turns a failure into a problem."""

import logging
import os
import time

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from chemoserve import logs
from chemoserve.api.problems import explain, problem
from chemoserve.metrics import Metrics

_PROBES = ("health", "readiness", "read_metrics", "server_live", "server_ready")

_log = logging.getLogger(__name__)


class Observer:
    def __init__(self, app: ASGIApp, metrics: Metrics, log_requests: bool) -> None:
        self._app, self._metrics, self._log_requests = app, metrics, log_requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        status, started = None, time.perf_counter()
        # Ids begin with the time, so that the log's index of them only ever grows at its end.
        scope["request_id"] = request_id = f"{time.time_ns() // 10**6:012x}{os.urandom(8).hex()}"
        scope["headers_by_name"] = dict(scope["headers"])

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id.encode())]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except ClientDisconnect:
            pass
        except Exception as error:
            if (reply := explain(scope, error)) is None:
                _log.exception("a request failed", extra={"fields": {"request_id": request_id}})
                reply = problem(scope, 500, "the service failed; its log has the request id")
            if status is None:
                await reply(scope, receive, send_with_id)
        return self._observe(scope, status, time.perf_counter() - started)

    def _observe(self, scope: Scope, status: int | None, seconds: float) -> None:
        """Routes are named by their templates, so nothing that a caller typed gets into a log or a label."""
        route = getattr(scope.get("route"), "name", "unmatched")
        self._metrics.requests(route, status or "abandoned").observe(seconds)
        if self._log_requests and not (route in _PROBES and status == 200):
            key = getattr(scope.get("caller"), "name", None)
            logs.often("request", request_id=scope["request_id"], route=route, status=status, key=key, seconds=seconds)

"""Every failure as an RFC 9457 problem."""

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from chemoserve import errors
from chemosolve.errors import DataError
from chemosolve.records import Record

MEDIA_TYPE = "application/problem+json"
_MOST_LISTED = 5
_STATUSES: dict[type[Exception], int] = {
    errors.MalformedError: 400,
    errors.UnauthenticatedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.UnsupportedMediaError: 415,
    DataError: 422,
    ValidationError: 422,
    RequestValidationError: 422,
    errors.BusyError: 429,
    errors.UnusableVersionError: 503,
    errors.StorageError: 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "30"}, 503: {"Retry-After": "5"}}
_MESSAGES = {
    "extra_forbidden": "is not a known field",
    "missing": "is required",
    "model_type": "must be a JSON object",
}


class Problem(Record):
    type: str
    title: str
    status: int
    detail: str
    """The field and the cause."""
    request_id: str


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {
        status: {"description": HTTPStatus(status).name.replace("_", " ").capitalize(), "content": content}
        for status in statuses
    }


def problem(scope: Mapping[str, Any], status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    content = json.dumps(body | {"request_id": scope["request_id"]})  # as ASCII, whatever the detail quotes
    return Response(content, status, headers or _HEADERS.get(status), MEDIA_TYPE)


def install(app: FastAPI) -> None:
    async def handle(request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return problem(request.scope, error.status_code, error.detail, error.headers)
        status = next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)
        invalid = isinstance(error, ValidationError | RequestValidationError)
        return problem(request.scope, status, _describe(error.errors()) if invalid else str(error))  # type: ignore[attr-defined]

    for kind in (*_STATUSES, HTTPException):
        app.add_exception_handler(kind, handle)


def _describe(faults: Sequence[Mapping[str, Any]]) -> str:
    def describe(fault: Mapping[str, Any]) -> str:
        field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
        message = _MESSAGES.get(fault["type"]) or fault["msg"].removeprefix("Value error, ").replace(
            "Input should", "should"
        )
        return f"{field[:200].removeprefix('.') or 'body'}: {message[:300]}"

    more = f"; and {len(faults) - _MOST_LISTED} more" if len(faults) > _MOST_LISTED else ""
    return "; ".join(map(describe, faults[:_MOST_LISTED])) + more

"""Every failure as an RFC 9457 problem or, under /v2, as the Open Inference Protocol's error."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from http import HTTPStatus
from typing import Any

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from chemoserve import errors
from chemosolve.errors import DataError
from chemosolve.schema import Record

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
    question: errors.Question | None = None
    """If a file can be read in several ways: send it again with one of the `values` in the form field `option`."""


class InferenceError(Record):
    error: str
    """The field and the cause."""


def _speaks_v2(path: str) -> bool:
    return path.split("/")[:2] == ["", "v2"]


def documented(path: str, statuses: Sequence[int]) -> dict[int | str, dict[str, Any]]:
    media_type, body = ("application/json", InferenceError) if _speaks_v2(path) else (MEDIA_TYPE, Problem)
    content = {media_type: {"schema": {"$ref": f"#/components/schemas/{body.__name__}"}}}
    return {
        status: {"description": HTTPStatus(status).name.replace("_", " ").capitalize(), "content": content}
        for status in statuses
    }


def problem(
    scope: Mapping[str, Any], status: int, detail: str, headers: Mapping[str, str] | None = None, **more: Any
) -> Response:
    if _speaks_v2(scope["path"]):
        status = 400 if status == 422 else status
        return Response(json.dumps({"error": detail}), status, headers or _HEADERS.get(status), "application/json")
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail, **more}
    content = json.dumps(body | {"request_id": scope["request_id"]})  # as ASCII, whatever the detail quotes
    return Response(content, status, headers or _HEADERS.get(status), MEDIA_TYPE)


def explain(scope: Mapping[str, Any], error: Exception) -> Response | None:
    """The reply to a failure that is foreseen."""
    if isinstance(error, HTTPException):
        return problem(scope, error.status_code, error.detail, error.headers)
    if isinstance(error, ValidationError | RequestValidationError):
        return problem(scope, 422, _describe(error.errors()))
    if isinstance(error, errors.AmbiguousError):
        return problem(scope, 422, str(error), question=asdict(error.question))
    status = next((_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES), None)
    return None if status is None else problem(scope, status, str(error))


def _describe(faults: Sequence[Mapping[str, Any]]) -> str:
    def describe(fault: Mapping[str, Any]) -> str:
        field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
        message = _MESSAGES.get(fault["type"]) or fault["msg"].removeprefix("Value error, ").replace(
            "Input should", "should"
        )
        return f"{field[:200].removeprefix('.') or 'body'}: {message[:300]}"

    more = f"; and {len(faults) - _MOST_LISTED} more" if len(faults) > _MOST_LISTED else ""
    return "; ".join(map(describe, faults[:_MOST_LISTED])) + more

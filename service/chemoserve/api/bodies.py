"""Reading request bodies within their limits, and writing replies."""

from collections.abc import AsyncGenerator
from typing import Any, TypeVar

import orjson
from fastapi import Request, Response
from pydantic import BaseModel

from chemoserve.errors import TooLargeError
from chemoserve.formats import json

Body = TypeVar("Body", bound=BaseModel)

SMALL_BODY = 100_000


async def stream(request: Request, limit: int) -> AsyncGenerator[bytes, None]:
    def check(size: int) -> None:
        if size > limit:
            raise TooLargeError(f"the body is larger than the limit of {limit:,} bytes")

    check(int(request.headers.get("content-length", 0)))
    size = 0
    async for chunk in request.stream():
        check(size := size + len(chunk))
        yield chunk


async def read(request: Request, limit: int) -> bytes:
    return b"".join([chunk async for chunk in stream(request, limit)])


def parse(schema: type[Body], body: bytes) -> Body:
    return schema.model_validate(json.decode(body))


def reply(content: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    encoded = orjson.dumps(
        content, default=lambda record: record.model_dump(exclude_none=True), option=orjson.OPT_UTC_Z
    )
    return Response(encoded, status, headers, "application/json")

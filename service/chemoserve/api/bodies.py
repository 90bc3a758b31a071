"""Reading request bodies within their limits, and writing replies."""

from collections.abc import AsyncGenerator
from typing import Any, TypeVar

import orjson
from anyio.to_thread import run_sync
from fastapi import Request, Response
from pydantic import BaseModel

from chemoserve.errors import MalformedError, TooLargeError, UnsupportedMediaError
from chemoserve.formats import json
from chemoserve.formats.text import expand
from chemosolve.errors import DataError

Body = TypeVar("Body", bound=BaseModel)

SMALL_BODY = 100_000


async def stream(request: Request, limit: int) -> AsyncGenerator[bytes, None]:
    def check(size: int) -> None:
        if size > limit:
            raise TooLargeError(f"the body is larger than the limit of {limit:,} bytes")

    check(int(request.headers.get("content-length", 0)))
    size = 0
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise UnsupportedMediaError("Content-Encoding: only gzip is supported")
    chunks = []
    async for chunk in request.stream():
        check(size := size + len(chunk))
        if encoding == "gzip":
            chunks.append(chunk)
        else:
            yield chunk
    if chunks:
        try:
            yield await run_sync(expand, b"".join(chunks), limit)
        except (DataError, TooLargeError) as error:
            raise (TooLargeError if isinstance(error, TooLargeError) else MalformedError)(f"body: {error}") from None
        yield b""  # as Starlette's own stream ends


async def read(request: Request, limit: int) -> bytes:
    return b"".join([chunk async for chunk in stream(request, limit)])


def parse(schema: type[Body], body: bytes) -> Body:
    return schema.model_validate(json.decode(body))


def reply(content: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    encoded = orjson.dumps(
        content, default=lambda record: record.model_dump(exclude_none=True), option=orjson.OPT_UTC_Z
    )
    return Response(encoded, status, headers, "application/json")

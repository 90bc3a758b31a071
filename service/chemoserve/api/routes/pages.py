"""The console and the API docs: files that hold no data and need no key."""

from importlib.resources import files
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse

from chemoserve.errors import NotFoundError

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {"Content-Security-Policy": _POLICY, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-cache"}
# Python would ask the Windows registry, where .js is often text/plain, and a browser runs no such script.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".png": "image/png",
}


def add_routes(app: FastAPI) -> None:
    folders = files("chemoserve") / "console", files("fastapi_offline") / "static"  # which ships Swagger UI
    known = {
        path.name: path for folder in folders for path in Path(str(folder)).iterdir() if path.suffix in _MEDIA_TYPES
    }

    @app.get("/static/{name}", include_in_schema=False)
    async def static_file(name: str) -> FileResponse:
        if name not in known:
            raise NotFoundError("there is no such file")
        return FileResponse(known[name], headers=_HEADERS, media_type=_MEDIA_TYPES[known[name].suffix])

    @app.get("/", include_in_schema=False)
    async def console() -> FileResponse:
        return await static_file("index.html")

    @app.get("/docs", include_in_schema=False)
    async def api_docs() -> FileResponse:
        return await static_file("docs.html")

"""HTTP with retries. A job is safe to repeat because it carries an idempotency key."""

import io
import os
import ssl
import time
import urllib.request
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx

from chemoserve.client.errors import ApiError, ChemoserveError
from chemoserve.client.replies import Question

DEFAULT_URL = "http://127.0.0.1:8000"
_LOCAL = ("127.0.0.1", "localhost", "::1")
_SENT_WHOLE = 1_000_000  # bytes; httpx copies the rest of such a body after every write, but streams a file
_PASSING = (429, 502, 503, 504)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 30.0


class Transport:
    def __init__(self, url: str | None, key: str | None, timeout: float, retries: int) -> None:
        url = url or os.environ.get("CHEMOSERVE_URL") or DEFAULT_URL
        address = httpx.URL(url if "://" in url else f"http://{url}")
        local = address.host in _LOCAL
        key = key or os.environ.get("CHEMOSERVE_KEY") or (_local_admin_key() if local else None)
        self.url, self._retries = str(address), retries
        self._http = httpx.Client(
            base_url=address,
            headers={b"Authorization": f"Bearer {key.strip()}".encode()} if key else {},
            timeout=httpx.Timeout(timeout, connect=10),
            verify=_authorities() if address.scheme == "https" else True,
            # A proxy has no business with the key of this machine. httpx takes Windows' proxy, but not its exclusions.
            trust_env=not (local or urllib.request.proxy_bypass(address.netloc.decode())),
        )

    def request(self, method: str, path: str, repeatable: bool = True, **arguments: Any) -> httpx.Response:
        retries, content = self._retries if repeatable else 0, arguments.get("content", b"")
        for attempt in range(retries + 1):
            if len(content) > _SENT_WHOLE:
                arguments["content"] = io.BytesIO(content)
            pause = _FIRST_PAUSE * 2**attempt
            try:
                reply = self._http.request(method, path, **arguments)
            except httpx.TransportError as error:
                failure = ChemoserveError(f"cannot reach chemoserve at {self.url}: {error or type(error).__name__}")
            else:
                if reply.is_success:
                    return reply
                failure = _refusal(reply)
                if reply.status_code not in _PASSING:
                    break
                asked = reply.headers.get("retry-after", "")
                pause = float(asked) if asked.isdigit() else pause
            if attempt < retries:
                time.sleep(min(pause, _LONGEST_PAUSE))
        raise failure

    def close(self) -> None:
        self._http.close()


def _authorities() -> ssl.SSLContext:
    """The public ones and the system's, where a lab's IT puts its own; or only those that the environment names."""
    context = httpx.create_ssl_context()
    if not (os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")):
        context.load_default_certs()
    return context


def _local_admin_key() -> str | None:
    """Only ever sent to this machine."""
    with suppress(OSError):
        folder = Path(os.environ.get("CHEMOSERVE_DATA_DIR") or "chemoserve-data")
        return os.environ.get("CHEMOSERVE_ADMIN_KEY") or (folder / "admin.key").read_text()
    return None


def _refusal(reply: httpx.Response) -> ApiError:
    is_problem = reply.headers.get("content-type", "").startswith("application/problem+json")
    problem: Any = reply.json() if is_problem else {"detail": reply.reason_phrase}  # from a proxy, say
    question = Question.from_json(problem["question"]) if "question" in problem else None
    return ApiError(reply.status_code, problem["detail"], reply.headers.get("x-request-id"), question)

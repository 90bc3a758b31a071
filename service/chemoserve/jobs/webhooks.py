"""Telling a caller that its job has ended, in the Standard Webhooks format."""

import logging
import re

import orjson

from chemoserve.settings import Settings
from chemoserve.store.jobs import Job, Jobs
from chemoserve.store.schema import now
from chemosolve.errors import DataError

_PAUSES = 2, 10, 60, 300, 1800, 7200, 18_000, 36_000, 86_400  # seconds after each failed attempt
_TIMEOUT_SECONDS = 15
_PLAIN_REST = re.compile(r"(/[\w~-][\w.~-]*)*/?(\?[\w.~=&%+-]*)?", re.ASCII)  # no way up or out of the prefix
_log = logging.getLogger(__name__)


def check_address(url: str, settings: Settings) -> None:
    if not settings.webhook_urls or settings.webhook_secret is None:
        raise DataError("webhook: the operator has not set CHEMOSERVE_WEBHOOK_URLS and CHEMOSERVE_WEBHOOK_SECRET")
    prefixes = (prefix.strip().rstrip("/") for prefix in settings.webhook_urls.split(","))
    if not any(prefix and url.startswith(prefix) and _PLAIN_REST.fullmatch(url, len(prefix)) for prefix in prefixes):
        raise DataError("webhook: this address is not one that the operator allows")


def deliver(settings: Settings, jobs: Jobs, job_id: str, attempt: int) -> None:
    url = jobs.original(job_id)[0].webhook
    if url and (failure := _send(jobs.get(job_id), url, settings)):
        retry(jobs, job_id, attempt, failure)


def retry(jobs: Jobs, job_id: str, attempt: int, failure: str) -> None:
    if attempt <= len(_PAUSES):
        jobs.retry_webhook(job_id, attempt + 1, _PAUSES[attempt - 1])
    _log.warning("the webhook of job %s failed (attempt %d): %s", job_id, attempt, failure)


def _send(job: Job, url: str, settings: Settings) -> str | None:
    """Why it failed, if it did."""
    import httpx  # the API imports this module, and does without these
    from standardwebhooks import Webhook

    body, sent = orjson.dumps({"type": f"job.{job.status}", "timestamp": job.finished_at, "data": job}), now()
    try:
        check_address(url, settings)  # the operator may have withdrawn it meanwhile
        assert settings.webhook_secret is not None
        headers = {
            "content-type": "application/json",
            "webhook-id": job.id,
            "webhook-timestamp": str(int(sent.timestamp())),
            "webhook-signature": Webhook(settings.webhook_secret.get_secret_value()).sign(job.id, sent, body),
        }
        with httpx.stream(
            "POST", url, content=body, headers=headers, timeout=_TIMEOUT_SECONDS, follow_redirects=False
        ) as reply:
            return None if reply.is_success else f"HTTP {reply.status_code}"
    except (httpx.HTTPError, httpx.InvalidURL, DataError) as error:
        return f"{type(error).__name__}: {error}"

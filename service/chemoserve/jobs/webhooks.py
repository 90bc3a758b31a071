"""Telling a caller that its job has ended, in the Standard Webhooks format."""

import logging
import re
import threading
from datetime import timedelta

import orjson

from chemoserve.errors import StorageError
from chemoserve.settings import Settings
from chemoserve.store.jobs import Job, Jobs
from chemoserve.store.schema import now
from chemosolve.errors import DataError

PAUSES = [timedelta(seconds=seconds) for seconds in (2, 10, 60, 300, 1800, 7200, 18_000, 36_000, 86_400)]
_TIMEOUT_SECONDS = 15
_LOOK_SECONDS = 0.5
_PLAIN_REST = re.compile(r"(/[\w~-][\w.~-]*)*/?(\?[\w.~=&%+-]*)?", re.ASCII)  # no way up or out of the prefix
_log = logging.getLogger(__name__)


def check_address(url: str, settings: Settings) -> None:
    if not settings.webhook_urls or settings.webhook_secret is None:
        raise DataError("webhook: the operator has not set CHEMOSERVE_WEBHOOK_URLS and CHEMOSERVE_WEBHOOK_SECRET")
    prefixes = (prefix.strip().rstrip("/") for prefix in settings.webhook_urls.split(","))
    if not any(prefix and url.startswith(prefix) and _PLAIN_REST.fullmatch(url, len(prefix)) for prefix in prefixes):
        raise DataError("webhook: this address is not one that the operator allows")


def deliver_until(stopping: threading.Event, settings: Settings, jobs: Jobs) -> None:
    """What is due is in the database, so any worker can take it, also after a restart."""
    while not stopping.wait(_LOOK_SECONDS):
        try:
            while due := jobs.claim_webhook(lease=timedelta(seconds=4 * _TIMEOUT_SECONDS)):
                job_id, url, attempts = due
                failure = _send(jobs.get(job_id), url, settings)
                if failure:
                    _log.warning("the webhook of job %s failed (attempt %d): %s", job_id, attempts, failure)
                jobs.reschedule_webhook(job_id, PAUSES[attempts - 1] if failure and attempts <= len(PAUSES) else None)
        except StorageError:
            pass  # already logged
        except Exception:
            _log.exception("a webhook could not be sent; it is due again when its lease ends")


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

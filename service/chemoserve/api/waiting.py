"""Requests that wait for a job to end. One poll of the database serves them all."""

import asyncio
import threading
import time
from typing import Any

from anyio.to_thread import run_sync
from starlette.types import Receive

from chemoserve.store.jobs import Job, Jobs

_FIRST_POLL, _LAST_POLL = 0.01, 0.2
_POLLS_PER_WAIT = 20  # so a short job is reported soon, and a long one costs little


class JobWaiters:
    def __init__(self, jobs: Jobs, stopping: threading.Event) -> None:
        self._jobs, self._stopping = jobs, stopping
        self._waiting: dict[asyncio.Future[Job | None], str] = {}
        self._last_arrival = 0.0
        self._poller: asyncio.Task[None] | None = None

    async def wait(self, job_id: str, seconds: float, receive: Receive) -> Job | None:
        """The ended job. None if the time is up, the client has left or the service is stopping."""
        ended: asyncio.Future[Job | None] = asyncio.Future()
        self._waiting[ended], self._last_arrival = job_id, time.monotonic()
        if self._poller is None or self._poller.done():
            self._poller = asyncio.create_task(self._poll())
        left: asyncio.Future[Any] = asyncio.create_task(_disconnection(receive))
        try:
            await asyncio.wait([ended, left], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            left.cancel()
            self._waiting.pop(ended, None)
        return ended.result() if ended.done() else None

    async def _poll(self) -> None:
        while self._waiting:
            try:
                found = {job.id: job for job in await run_sync(self._jobs.ended_among, set(self._waiting.values()))}
            except Exception as error:  # each request reports it
                while self._waiting:
                    self._waiting.popitem()[0].set_exception(error)
                return
            for waiter, job_id in list(self._waiting.items()):
                if job_id in found or self._stopping.is_set():
                    del self._waiting[waiter]
                    waiter.set_result(found.get(job_id))
            if self._waiting:
                waited = time.monotonic() - self._last_arrival
                await asyncio.sleep(min(max(_FIRST_POLL, waited / _POLLS_PER_WAIT), _LAST_POLL))


async def _disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass

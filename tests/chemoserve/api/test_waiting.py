"""What waiting for a job costs the database."""

import asyncio
import threading
from types import SimpleNamespace

import httpx
import pytest

from chemoserve.api.waiting import JobWaiters
from chemoserve.errors import StorageError
from tests.harness.service import wait_until
from tests.synthetic import slow_job


class CountedJobs:
    def __init__(self):
        self.ended, self.polls, self.error = set(), [], None

    def ended_among(self, job_ids):
        self.polls.append(job_ids)
        if self.error:
            raise self.error
        return [SimpleNamespace(id=job_id) for job_id in job_ids & self.ended]


async def stays():
    await asyncio.Future()


async def leaves():
    return {"type": "http.disconnect"}


def test_one_poll_answers_every_waiter_with_its_own_job():
    jobs, asked = CountedJobs(), [str(number % 7) for number in range(300)]
    jobs.ended = set(asked)

    async def wait():
        waiters = JobWaiters(jobs, threading.Event())
        return await asyncio.gather(*(waiters.wait(job_id, 60, stays) for job_id in asked))

    assert [job.id for job in asyncio.run(wait())] == asked
    assert len(jobs.polls) == 1


def test_clients_that_left_are_not_polled_for():
    jobs = CountedJobs()

    async def wait():
        waiters = JobWaiters(jobs, threading.Event())
        assert await asyncio.gather(*(waiters.wait("left", 3600, leaves) for _ in range(300))) == [None] * 300
        jobs.ended.add("stayed")
        await waiters.wait("stayed", 60, stays)

    asyncio.run(wait())
    assert jobs.polls[-1] == {"stayed"}


def test_a_wait_ends_with_its_time_the_service_or_the_database():
    jobs, stopping = CountedJobs(), threading.Event()

    async def wait():
        waiters = JobWaiters(jobs, stopping)
        assert await waiters.wait("job", 0.01, stays) is None
        stopping.set()
        assert await waiters.wait("job", 3600, stays) is None
        jobs.error = StorageError("the database is not available")
        with pytest.raises(StorageError):
            await waiters.wait("job", 3600, stays)

    asyncio.run(wait())


def test_a_request_ends_when_its_client_hangs_up(spawned):
    def answered():
        return spawned.output.count('"get_job"')

    path = f"/v1/jobs/{spawned.submit(**slow_job('left', permutations=1000))['id']}"
    before = answered()
    try:
        with pytest.raises(httpx.ReadTimeout):
            spawned.http.get(path, params={"wait": 3600}, timeout=1)
        wait_until(lambda: answered() > before)
    finally:
        assert spawned.post(f"{path}/cancel").json()["status"] == "cancelled"

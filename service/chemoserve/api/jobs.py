"""The routes of training jobs."""

import time
from typing import Annotated

import anyio
from anyio.to_thread import run_sync
from fastapi import Header, Query, Request, Response

from chemoserve.api import bodies
from chemoserve.api.paging import After, Limit, next_after
from chemoserve.api.routes import Routes
from chemoserve.api.schemas import SLUG, JobPage, JobRequest
from chemoserve.service import Service
from chemoserve.store.jobs import Job, Status

_FIRST_POLL, _LAST_POLL = 0.01, 0.2

IdempotencyKey = Annotated[
    str | None,
    Header(
        min_length=1,
        max_length=200,
        description="A repeated request with the same value returns the first job.",
    ),
]


def add_routes(route: Routes, service: Service) -> None:
    jobs = service.store.jobs

    def seen(job: Job) -> Job:
        if job.status == "succeeded":
            service.catalogue.forget_references()  # whoever learns of a new version can use it at once
        return job

    @route(
        "POST",
        "/v1/jobs",
        "train",
        tag="jobs",
        body=JobRequest,
        fails=(429,),
        status_code=202,
        response_model=Job,
    )
    async def submit_job(request: Request, idempotency_key: IdempotencyKey = None) -> Response:
        """Queue a training job. With no options, the service chooses everything and validates its choice."""
        body, caller = (
            await bodies.read(request, service.settings.max_training_bytes),
            request.scope["caller"],
        )

        def submit() -> Job:
            asked = bodies.parse(JobRequest, body)
            if asked.promote:
                caller.require("admin", "promote: true")
            return service.submissions.submit(
                asked.model,
                asked.method,
                asked.data.samples(),
                asked.options,
                promote=asked.promote,
                caller=caller.name,
                idempotency_key=idempotency_key,
            )

        job = seen(await run_sync(submit))
        return bodies.reply(job, 202, {"Location": f"/v1/jobs/{job.id}"})

    @route("GET", "/v1/jobs", "train", tag="jobs")
    def list_jobs(
        model: Annotated[str | None, Query(pattern=SLUG)] = None,
        status: Status | None = None,
        after: After = None,
        limit: Limit = 100,
    ) -> JobPage:
        """Newest first."""
        page = [seen(job) for job in jobs.list(model, status, after, limit)]
        return JobPage(page, next_after([job.id for job in page], limit))

    @route("GET", "/v1/jobs/{id}", "train", tag="jobs", fails=(404,))
    async def get_job(
        id: str,
        wait: Annotated[float, Query(ge=0, le=3600, description="Seconds to wait for the job to end.")] = 0,
    ) -> Job:
        started = time.monotonic()
        while not (job := await run_sync(jobs.get, id)).ended and not service.stopping.is_set():
            if (waited := time.monotonic() - started) >= wait:
                break
            await anyio.sleep(min(max(_FIRST_POLL, waited / 20), _LAST_POLL, wait - waited))
        return seen(job)

    @route("POST", "/v1/jobs/{id}/cancel", "train", tag="jobs", fails=(404, 409))
    def cancel_job(id: str) -> Job:
        """A running fit is stopped within a second."""
        return jobs.cancel(id)

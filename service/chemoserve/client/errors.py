"""What the client raises."""

from chemoserve.client.replies import Job, Question


class ChemoserveError(Exception):
    """The base of the others. By itself: the service cannot be reached, or there is nothing to send."""


class ApiError(ChemoserveError):
    """The service refused a request, and `detail` is its explanation. A `question` says what would settle it."""

    def __init__(self, status: int, detail: str, request_id: str | None, question: Question | None = None) -> None:
        super().__init__(f"{detail} (HTTP {status})")
        self.status, self.detail, self.request_id = status, detail, request_id
        self.question = question


class JobFailedError(ChemoserveError):
    """A job ended without a model."""

    def __init__(self, job: Job) -> None:
        super().__init__(f"the job {job.id} " + (f"failed: {job.error}" if job.error else "was cancelled"))
        self.job = job

"""Accepting a training job: check it, store its input, queue it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from chemoserve.errors import ConflictError
from chemoserve.jobs.webhooks import check_address
from chemoserve.limits import check_work
from chemoserve.settings import Settings
from chemoserve.store.jobs import Job, JobTerms
from chemoserve.store.store import Store
from chemosolve.data.samples import Samples
from chemosolve.model.card import MethodName
from chemosolve.storage.documents import dump_input
from chemosolve.training.checks import check_job
from chemosolve.training.options import Options


@dataclass(frozen=True)
class Submission:
    model: str
    method: MethodName
    samples: Samples
    options: Options
    promote: bool | None = None
    webhook: str | None = None
    notes: Sequence[str] = ()  # on how files were read, for the card


@dataclass(frozen=True)
class Submissions:
    settings: Settings
    store: Store

    def submit(self, asked: Submission, caller: str, idempotency_key: str | None = None) -> Job:
        samples, method, options = asked.samples, asked.method, asked.options
        terms = JobTerms(
            asked.model, method, options.model_dump(exclude_unset=True), asked.promote, samples.digest(), asked.webhook
        )
        if (earlier := self.store.jobs.repeated(terms, caller, idempotency_key)) is not None:
            return earlier
        if asked.webhook is not None:
            check_address(asked.webhook, self.settings)
        check_work(samples, options)
        check_job(samples, method, options)
        self.store.jobs.require_room(self.settings.max_queued_jobs)
        input_digest = self.store.artifacts.put("inputs", dump_input(samples, asked.notes))
        return self.store.jobs.create(terms, input_digest, caller, idempotency_key)

    def refit(self, ref: str, caller: str) -> Job:
        """The same input and options again, as a new version that is not promoted."""
        if (job_id := self.store.registry.card(ref)["job_id"]) is None:
            raise ConflictError("this version was imported, and its training input is at the site that trained it")
        terms, input_digest = self.store.jobs.original(job_id)
        self.store.jobs.require_room(self.settings.max_queued_jobs)
        return self.store.jobs.create(replace(terms, promote=False, webhook=None), input_digest, caller)

"""What is kept of every prediction, whichever protocol asked for it: its entry in the log, and its count."""

from dataclasses import dataclass

from fastapi import Request

from chemoserve.api.metrics import Metrics
from chemoserve.store.prediction_log import LogHeader, PredictionLog
from chemoserve.store.registry import Version
from chemoserve.store.schema import now
from chemosolve.model.predictions import Predictions


@dataclass(frozen=True)
class Recorder:
    log: PredictionLog
    metrics: Metrics

    def __call__(self, request: Request, version: Version, input_digest: str, found: Predictions) -> None:
        scope, identity = request.scope, (version.name, version.version, version.model_digest)
        header = LogHeader(now(), scope["caller"].name, scope["request_id"], *identity, input_digest)
        self.log.add(header, found.results + (found.joint.results if found.joint else []))
        statuses = [result.status for result in found.results]
        for status in set(statuses):
            self.metrics.results(version.name, status).inc(statuses.count(status))

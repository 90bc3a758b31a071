"""Prometheus metrics of one API process, and of the queue that all of them share."""

from contextlib import suppress

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from chemoserve.errors import StorageError
from chemoserve.store.store import Store

_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60)


class Metrics:
    def __init__(self, store: Store) -> None:
        self._store, self._registry = store, (registry := CollectorRegistry())
        ProcessCollector(registry=registry)
        self.requests = Histogram(
            "chemoserve_request_seconds", "Time to answer.", ["route", "status"], buckets=_BUCKETS, registry=registry
        )
        self.results = Counter("chemoserve_results", "Rows answered.", ["model", "status"], registry=registry)
        self._jobs = Gauge("chemoserve_jobs", "Jobs on record.", ["status"], registry=registry)
        self._workers = Gauge("chemoserve_workers", "Live workers.", registry=registry)
        self._database = Gauge("chemoserve_database_up", "Whether the database answers.", registry=registry)

    def render(self) -> bytes:
        answered = False
        with suppress(StorageError):
            for status, count in self._store.jobs.counts().items():
                self._jobs.labels(status).set(count)
            self._workers.set(len(self._store.heartbeats.alive()))
            answered = True
        self._database.set(answered)
        return generate_latest(self._registry)

"""The queue and the log under kills, more workers, and warm jobs. Run: python -m benchmarks.operations [SECTION ...]"""

import json
import random
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext, suppress
from datetime import datetime

import httpx
import numpy as np
import psutil
import sqlalchemy as sa

from benchmarks.datasets import chromatograms
from benchmarks.timing import header, row
from chemoserve import audit_chain
from chemoserve.store.database import Database
from tests.harness.backends import Postgres
from tests.harness.service import CHEMOSERVE, encode, temporary_server, wait_until


def small_job(model, seed, n=12, p=300, **options):
    data, _ = chromatograms(n, p, seed, effect=2)
    return {"model": model, "method": "fllr", "data": {"spectra": data.X, "labels": data.y}, "options": options}


FIXED = {"lam": 0.5, "alpha": 0.5, "preprocessing": []}


class Worker:
    def __init__(self, server, core=None):
        self._command = [*(["taskset", "-c", str(core)] if core is not None else []), CHEMOSERVE, "worker"]
        self._env = server.env
        self.start()

    def start(self):
        self.process = subprocess.Popen(self._command, env=self._env, stderr=subprocess.DEVNULL)

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def workers(server, cores):
    running = [Worker(server, core) for core in cores]
    try:
        yield running
    finally:
        for worker in running:
            worker.kill()


def survive_kills(n_jobs, n_kills, postgres=None, seed=0):
    """Submits jobs between kill -9s and a restart of the database, and checks what became of each."""
    rng, accepted, killed = random.Random(seed), [], Counter()
    settings = {"database_url": postgres.new_database()} if postgres else {}
    with (
        temporary_server("--workers", "0", takeover_seconds=3, **settings) as server,
        workers(server, [None] * 2) as running,
    ):

        def in_a_fit():
            return server.http.get("/v1/jobs", params={"status": "running"}).json().get("jobs")

        for turn in range(n_kills):
            for _ in range(n_jobs * (turn + 1) // n_kills - len(accepted)):
                accepted.append(server.submit(**small_job(f"m{len(accepted) % 7}", len(accepted), **FIXED)))
            wait_until(in_a_fit)
            time.sleep(rng.uniform(0, 3))
            victim, worker = ("API", "worker", "fit")[turn % 3], rng.choice(running)
            if victim == "API":
                server.stop(signal.SIGKILL)
                server.start()
            elif victim == "worker":
                worker.kill()
                worker.start()
            else:
                family = psutil.Process(worker.process.pid)
                with suppress(psutil.NoSuchProcess):
                    wait_until(
                        lambda family=family: [c for c in family.children() if "spawn_main" in " ".join(c.cmdline())]
                    )[0].kill()
            killed[victim] += 1
            if turn == n_kills // 2 and postgres:
                postgres.stop()
                assert server.http.get("/readyz").status_code == 503
                postgres.start()
        ended = [server.finish(job) for job in accepted]

        assert {job["status"] for job in ended} <= {"succeeded", "failed"}
        made = [(job["model"], job["version"]) for job in ended if job["status"] == "succeeded"]
        listed = [
            (m["name"], v["version"]) for m in server.http.get("/v1/models").json()["models"] for v in m["versions"]
        ]
        assert sorted(made) == sorted(listed)
        for model, version in made:
            assert server.ask(f"{model}@{version}", spectra=np.ones((1, 300)))["results"][0]["estimate"]
        trail = server.http.get("/v1/audit", params={"limit": 1000}).json()["entries"]
        assert audit_chain.verify(trail)[0] == len(made) + len({model for model, _ in made})
        if not postgres:
            with closing(sqlite3.connect(server.data_dir / "chemoserve.db")) as database:
                assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return Counter(job["error"] or job["status"] for job in ended), killed


def kills_on_sqlite():
    print("SQLite", *map(dict, survive_kills(200, 50)))


def kills_on_postgres():
    with Postgres() as postgres:
        print("PostgreSQL", *map(dict, survive_kills(200, 50, postgres)))


@contextmanager
def locked_log(database):
    with database.transaction() as connection:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if database.is_sqlite else "LOCK predictions IN EXCLUSIVE MODE")
        yield


def ask_until_killed(server, rows, v2, answers):
    """Notes the ids and estimates of each answer that arrives."""
    X = np.random.default_rng(rows).random((rows, 8)).round(3)
    with httpx.Client(base_url=server.url, headers=server.http.headers, timeout=120, trust_env=False) as http:
        while True:
            ids = [f"{time.time_ns()}-{row}" for row in range(rows)]
            path, body = "/v1/models/traced/predict", {"spectra": X, "ids": ids}
            if v2:
                tensors = [("spectra", "FP64", X.shape, X), ("ids", "BYTES", [rows], ids)]
                inputs = [dict(zip(("name", "datatype", "shape", "data"), each, strict=True)) for each in tensors]
                path, body = "/v2/models/traced/infer", {"inputs": inputs, "outputs": [{"name": "estimate"}]}
            try:
                reply = http.post(path, content=encode(body), headers={"Content-Type": "application/json"})
            except httpx.TransportError:
                return
            assert reply.status_code == 200, reply.text
            said = reply.json()
            estimates = said["outputs"][0]["data"] if v2 else [result["estimate"] for result in said["results"]]
            answers[reply.headers["x-request-id"]] = list(zip(ids, estimates, strict=True))


def answers_under_kills(n_kills, large, postgres=None, seed=0):
    """Kills the API under mixed load, every other time with the log locked. Returns the answers given, and logged."""
    rng, given = random.Random(seed), {}
    settings = {"database_url": postgres.new_database()} if postgres else {}
    with temporary_server("--workers", "0", **settings) as server:
        database = Database(settings.get("database_url") or f"sqlite:///{server.data_dir / 'chemoserve.db'}")
        with workers(server, [None]):
            X = np.random.default_rng(seed).random((20, 8))
            server.train("traced", "fllr", {"spectra": X, "labels": np.where(X[:, 0] > 0.5, "a", "b")}, **FIXED)
        for turn in range(n_kills):
            kinds = [(1, False, {}), (1, True, {}), (50, False, {}), (large, False, {})]
            with locked_log(database) if turn % 2 else nullcontext(), ThreadPoolExecutor(len(kinds)) as pool:
                callers = [pool.submit(ask_until_killed, server, *kind) for kind in kinds]
                wait_until(lambda k=kinds, c=callers: all(kind[2] for kind in k) or any(each.done() for each in c))
                time.sleep(rng.uniform(0, 0.5))
                server.process.kill()
                server.process.wait()
            for caller, (_, _, answers) in zip(callers, kinds, strict=True):
                caller.result()
                given |= answers
            server.http.close()
            server.start()
        wait_until(lambda: not any((server.data_dir / "journal").glob("*.segment")))
        logged = defaultdict(list)
        with database.transaction() as connection:
            for request_id, results in connection.execute(
                sa.text("SELECT request_id, results FROM predictions ORDER BY part")
            ):
                logged[request_id] += [(result["id"], result["estimate"]) for result in json.loads(results)]
        database.engine.dispose()
    return given, logged


def log_under_kills():
    header("20 kills", "answers", "results", "answers not logged exactly once")
    with Postgres() as postgres:
        for name, backend in ("SQLite", None), ("PostgreSQL", postgres):
            given, logged = answers_under_kills(20, 60_000, backend)
            row(name, len(given), sum(map(len, given.values())), sum(logged[id] != given[id] for id in given))


def scaling():
    header("workers, one core each", "12 jobs, s")
    with temporary_server("--workers", "0") as server:
        for count in 1, 2:
            with workers(server, psutil.Process().cpu_affinity()[:count]):
                wait_until(lambda count=count: server.http.get("/readyz").json()["workers"] >= count)
                for _ in range(2):  # the first batch warms the workers
                    start = time.perf_counter()
                    for job in [server.submit(**small_job("batch", seed, 40, 1000)) for seed in range(12)]:
                        assert server.finish(job)["status"] == "succeeded"
                row(count, time.perf_counter() - start)


def latency():
    header("40 x 300, lam and alpha given", "start, median ms", "start, worst ms", "model, median s", "model, worst s")
    with temporary_server() as server:
        server.finish(server.submit(**small_job("warm", 0)))
        for name, options in ("one treatment", FIXED), ("treatments searched", {"lam": 0.5, "alpha": 0.5}):
            starts, ends = [], []
            for seed in range(15):
                body, begun = small_job("warm", seed, 40, **options), time.time()
                job = server.finish(server.submit(**body))
                ends.append(time.time() - begun)
                starts.append(1e3 * (datetime.fromisoformat(job["started_at"]).timestamp() - begun))
            row(name, float(np.median(starts)), max(starts), float(np.median(ends)), max(ends))


if __name__ == "__main__":
    for section in latency, scaling, kills_on_sqlite, kills_on_postgres, log_under_kills:
        if section.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            section()

"""Several API processes on one port."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from tests.harness.service import Server, wait_until
from tests.synthetic import quick_job

ROW = {"spectra": quick_job()["data"]["spectra"][:1]}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("processes") / "data", "--processes", "2") as running:
        for seed in 1, 2:
            running.finish(running.submit(**quick_job(seed=seed)))
        yield running


def predict(server, key=None):
    """On a new connection, which any of the processes may take."""
    with httpx.HTTPTransport(verify=False) as transport, httpx.Client(transport=transport, timeout=60) as http:
        return http.post(f"{server.url}/v1/models/quick/predict", json=ROW, headers={"X-API-Key": key or server.key})


def answer(reply):
    return reply["version"], reply["model_digest"], str(reply["results"])


def test_no_answer_mixes_two_versions_while_an_alias_moves_and_all_are_counted(server):
    true = {answer(server.ask(f"quick@{version}", **ROW)) for version in (1, 2)}
    deadline, seen = time.monotonic() + 3, []

    def ask():
        while time.monotonic() < deadline:
            seen.append(answer(predict(server).json()))

    with ThreadPoolExecutor() as pool:
        asking = [pool.submit(ask) for _ in range(4)]
        while time.monotonic() < deadline:
            server.http.put("/v1/models/quick/aliases/production", json={"version": 1 + len(seen) % 2})
    assert [future.result() for future in asking] and set(seen) == true
    counts = re.findall(r"^chemoserve_results_total\S+ (\S+)", server.http.get("/metrics").text, re.M)
    assert sum(map(float, counts)) == len(seen) + 2


def test_a_promotion_and_a_revocation_reach_every_process(server):
    key = server.post("/v1/keys", {"name": "brief", "role": "predict"}).json()["key"]
    for version in 1, 2:
        server.http.put("/v1/models/quick/aliases/production", json={"version": version})
        time.sleep(2)
        assert {predict(server, key).json()["version"] for _ in range(20)} == {version}
    server.http.delete("/v1/keys/brief")
    time.sleep(2)
    assert {predict(server, key).status_code for _ in range(20)} == {401}


def test_processes_that_die_are_replaced_and_a_stop_loses_no_record(server):
    before_the_kill = {"request_id": predict(server).json()["request_id"]}
    for child in server.family()[0].children():
        if any(connection.status == "LISTEN" for connection in child.net_connections()):
            child.kill()

    def answered():
        with suppress(httpx.TransportError):
            return predict(server).json()

    request_id = wait_until(answered)["request_id"]
    wait_until(lambda: server.http.get("/v1/predictions", params=before_the_kill).json()["predictions"])
    assert server.stop() == 0
    server.start()
    assert len(server.http.get("/v1/predictions", params={"request_id": request_id}).json()["predictions"]) == 1

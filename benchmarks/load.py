"""Load from wrk, on loopback."""

import json
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

_SCRIPT = """
wrk.method, wrk.body = "POST", io.open("body", "rb"):read("*a")
function done(summary, latency)
    local errors = summary.errors
    local failed = errors.status + errors.connect + errors.read + errors.write + errors.timeout
    local figures = {summary.requests, failed, latency:percentile(99), latency.max}
    io.open("out", "w"):write("[" .. table.concat(figures, ",") .. "]")
end
"""


@dataclass(frozen=True)
class Load:
    requests: int
    cpu_ms: float  # of the server, for each request
    p99_ms: float
    worst_ms: float


def load(pid, url, body, headers, seconds, connections=4):
    def cpu_seconds():
        time.sleep(0.4)  # what the server does after its answers counts too
        return sum(psutil.Process(pid).cpu_times()[:2])

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "body").write_bytes(body)
        Path(folder, "post.lua").write_text(_SCRIPT)
        options = [f"--header={name}: {value}" for name, value in headers.items()]
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=60s", "-spost.lua", *options, url]
        before = cpu_seconds()
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        requests, failed, p99, worst = json.loads(Path(folder, "out").read_text())
    assert not failed, f"{failed} of {requests} requests failed"
    return Load(requests, 1e3 * (cpu_seconds() - before) / requests, p99 / 1e3, worst / 1e3)

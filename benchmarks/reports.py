"""Reports of large models, from a service that has drawn nothing yet. Run: python -m benchmarks.reports"""

import time

from benchmarks.datasets import chromatograms, load_logp
from benchmarks.timing import header, row
from tests.harness.browser import chromium
from tests.harness.service import temporary_server

if __name__ == "__main__":
    spectra, compounds = chromatograms(500, 20_000, seed=4, n_classes=3)[0], load_logp("physprop")[:10_000]
    header("report", "until Chromium has loaded it, s", "the second time, s", "MB")
    for title, method, data in (
        ("500 x 20,000 spectra", "fllr", {"spectra": spectra.X, "labels": spectra.y}),
        ("10,000 molecules", "msr", {"smiles": compounds.smiles.tolist(), "values": compounds.logp.tolist()}),
    ):
        with temporary_server() as server, chromium() as browser:
            server.train("large", method, data)
            page, times = browser.new_page(extra_http_headers={"X-API-Key": server.key}), []
            for _ in range(2):
                start = time.perf_counter()
                reply = page.goto(f"{server.url}/v1/models/large/report")
                times.append(time.perf_counter() - start)
            assert reply.ok
            row(title, *times, len(reply.body()) / 1e6)

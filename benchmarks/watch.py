"""1,000 files through `chemoserve watch`, which is killed twice. Run: python -m benchmarks.watch [FILES [KILLS]]"""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import header, row
from tests.harness.service import temporary_server
from tests.harness.watching import watch_through_kills
from tests.synthetic import AXIS, origins


def main(files=1000, kills=2):
    (X, labels), (new, _) = origins(), origins(files, seed=1)
    with temporary_server() as server, tempfile.TemporaryDirectory() as folder:
        server.train("origin", "fllr", {"spectra": X, "axis": AXIS, "labels": labels}, preprocessing=[{"step": "snv"}])
        started = time.perf_counter()
        imported = watch_through_kills(server, "origin", Path(folder), new, kills)
        seconds = time.perf_counter() - started
        direct = server.ask("origin", spectra=new, axis=AXIS)["results"]
    results = sum(map(len, imported.values()))
    right = sum(
        [(line["status"], line["estimate"]) for line in imported[f"{number:04}.txt"]]
        == [(one["status"], one["estimate"])]
        for number, one in enumerate(direct)
    )
    header("files", "kills", "results", "once, and as over JSON", "s")
    row(files, kills, results, right, seconds)
    assert results == right == files


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

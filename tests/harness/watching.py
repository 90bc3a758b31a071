"""A real `chemoserve watch` that is killed, between an instrument and a LIMS."""

import csv
import subprocess
from collections import defaultdict

from tests.harness.service import CHEMOSERVE, wait_until
from tests.synthetic import AXIS


def trace_text(row):
    return "".join(f"{x}\t{y}\n" for x, y in zip(AXIS, row, strict=True))


def read_result(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def watch_through_kills(server, ref, folder, rows, kills):
    """The lines that the LIMS got for each file. It removes what it has read, so a repeat would show."""
    command = [CHEMOSERVE, "watch", folder, "--model", ref, "--url", server.url, "--settle", "0.2"]
    imported = defaultdict(list)

    def import_results():
        for path in (folder / "results").glob("*.csv"):
            taken = path.replace(folder / "results" / "taken")
            imported[path.name.removesuffix(".result.csv")] += read_result(taken)
        return imported

    def watch_until(condition):
        with subprocess.Popen(command, env=server.env, stderr=subprocess.DEVNULL) as watcher:
            try:
                wait_until(lambda: condition(import_results()) or watcher.poll() is not None, seconds=900)
                assert watcher.poll() is None
            finally:
                watcher.kill()

    for number, row in enumerate(rows):
        (folder / f"{number:04}.txt").write_text(trace_text(row))
    for life in range(1, kills + 1):
        watch_until(lambda done, life=life: len(done) >= life * len(rows) // (kills + 1))
    (folder / "last.txt").write_text(trace_text(rows[0]))  # the newest goes last, after anything that is repeated
    watch_until(lambda done: "last.txt" in done)
    import_results().pop("last.txt")
    return imported

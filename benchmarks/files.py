"""Reading a large CSV beside pandas, and the command line's answers. Run: python -m benchmarks.files"""

import io
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.datasets import chromatograms
from benchmarks.timing import best_time, header, peak_megabytes, row
from chemoserve.ingest.documents import ReadingOptions
from chemoserve.ingest.readers.files import read_file
from tests.harness.service import CHEMOSERVE, temporary_server


def large_tables():
    data, _ = chromatograms(500, 20_000, seed=0)
    header("500 x 20,000", "file MB", "processor s", "pandas.read_csv, times as long", "peak memory over the array's")
    for name, digits, in_columns in (
        ("in rows, 6 digits", 6, False),
        ("in rows, 17 digits", 17, False),
        ("in columns, 6 digits", 6, True),
    ):
        text, ids = io.BytesIO(), np.arange(1, 501)
        first, top, values = (data.axis + 0.5, ids, data.X.T) if in_columns else (ids, data.axis + 0.5, data.X)
        headings = ",".join(["time" if in_columns else "id", *map(str, top)])
        np.savetxt(text, np.column_stack([first, values]), f"%.{digits}g", ",", header=headings, comments="")
        content = text.getvalue()

        def read(content=content):
            return read_file("table.csv", content, ReadingOptions(), 10**9)

        ours, table = best_time(read, 3, clock=time.process_time)
        np.testing.assert_allclose(table.rows, data.X, rtol=1e-5)
        theirs, _ = best_time(lambda content=content: pd.read_csv(io.BytesIO(content)), 3, clock=time.process_time)
        row(name, len(content) / 1e6, ours, theirs / ours, peak_megabytes(read) / (data.X.nbytes / 1e6))


def command_line():
    data, _ = chromatograms(61, 2000, seed=0, effect=2)
    header("command", "s")
    with temporary_server() as server, tempfile.TemporaryDirectory() as folder:
        server.train("timed", "fllr", {"spectra": data.X[1:], "axis": data.axis, "labels": data.y[1:]})
        np.savetxt(path := Path(folder, "new.txt"), np.column_stack([data.axis, data.X[0]]))
        env = server.env | {"CHEMOSERVE_URL": server.url}
        for name, arguments, budget in (
            ("--help", ["--help"], 2),
            ("predict, the service's first file", ["predict", "timed", path], 0),
            ("predict, one file", ["predict", "timed", path], 2),
        ):
            seconds, done = best_time(
                lambda a=arguments: subprocess.run([CHEMOSERVE, *a], env=env, capture_output=True), budget
            )
            assert done.returncode in (0, 3), done.stderr
            row(name, seconds)


if __name__ == "__main__":
    large_tables()
    command_line()

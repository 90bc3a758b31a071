"""Coverage-guided fuzzing of the parsers that we wrote. It needs `pip install atheris`.

Run: python -m benchmarks.fuzz [--seconds 600] [parser ...]. The seconds are for each parser. It fails on any exception
that is not a refusal, on a slow input and on growing memory, and says where it kept the input.
"""

import argparse
import functools
import io
import multiprocessing
import os
import resource
import struct
import subprocess
import sys
import tempfile
import time
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil

SLOW_SECONDS, MOST_GROWTH_MEGABYTES, MOST_MEGABYTES, WARM_UP_RUNS = 5, 300, 2000, 200
FUZZER_MEGABYTES = 3 * MOST_MEGABYTES  # with room for what atheris itself leaks
LIMIT = 10**9


def file_target(name, *choices):
    """The first byte picks the reading options."""
    from chemoserve.ingest.assembly import assemble
    from chemoserve.ingest.documents import ReadingOptions, Traces
    from chemoserve.ingest.entries import list_entries
    from chemoserve.ingest.ions import by_unit_mass
    from chemoserve.ingest.readers.files import read_format

    def target(content):
        choice = content[0] if content else 0
        options = ReadingOptions(**[{}, *choices][choice // 2 % (len(choices) + 1)])
        # Not read_file, which would call any fault of ours a damaged file.
        document = read_format(name, content[1:], options, LIMIT)
        if isinstance(document, Traces):
            document = by_unit_mass(document, options.time_step) if options.ions else document.summed_over_scans()
        entries = list_entries([(name, document)], options, [], labelled=bool(choice % 2))
        assemble(entries, None, options.bin_width, labelled=bool(choice % 2))

    return target


def with_choices(*seeds):
    return [bytes([choice]) + seed for seed in seeds for choice in range(6)]


def csv_case():
    choices = (
        {"orientation": "columns"},
        {"orientation": "rows", "kind": "descriptors"},
        {"decimal": ",", "kind": "spectra"},
        {"target_columns": ["y"], "descriptor_columns": ["a", "b"], "replicate_column": "id"},
        {"bin_width": 1},
    )
    return file_target("f.csv", *choices), with_choices(
        b'id,label,1.5,2.5,3.5\n"a\nb",x,1,2,3\nc,"y ""z""",4,5,6\ntotal,,5,7,9\n',
        b"Title\r\nnm;a;b\r\nlabel;x;y\r\n400,5;1,5;2\r\n401,5;2;n.d.\r\n402,5;3;4\r\n",
        b"# remark\nNumber of points\t3\ntime (min)\tsignal\n1\t2\n2\t3\n3\t5\n",
        "id,smiles,a,b,y\né,CCO,1,2,3\nf,CC,\u22122,,4\n".encode(),
        b",,1,2,3," + b"4.25," * 60 + b"\n,,3,2,1," + b"1e-3," * 60,
    )


def jcamp_case():
    head = b"##TITLE=t\n##XUNITS=1/CM\n##YFACTOR=0.5\n##FIRSTX=1\n##LASTX=6\n##NPOINTS=6\n##XYDATA=(X++(Y..Y))\n"
    peaks = b"##TITLE=p\n##XUNITS=M/Z\n##NPOINTS=2\n##PEAK TABLE=(XY..XY)\n41,5 43,9\n##END=\n"
    pages = b"".join(b"##PAGE=T=%d\n##NPOINTS=2\n##DATA TABLE=(XY..XY), PEAKS\n41,5;43,9\n" % time for time in range(3))
    return file_target("f.jdx", {"ions": True}, {"bin_width": 2}), with_choices(
        head + b"1 1 2.5 3E+1\n4 4-5+6 $$ remark\n##END=\n",
        head + b"1AJU\n4Dj%\n##END=\n",
        b"##TITLE=l\n##BLOCKS=2\n" + 2 * peaks + b"##END=\n",
        b"##TITLE=n\n##NTUPLES=MASS SPECTRUM\n##SYMBOL=X,Y,T\n##UNITS=M/Z,,SECONDS\n##FACTOR=1,1,1\n"
        + pages
        + b"##END=",
    )


def spa_case():
    directory = struct.pack("<H8xHII6xHII6x", 2, 2, 336, 24, 3, 360, 16)
    content = b"Spectral Data File".ljust(294, b"\0") + directory + struct.pack("<4xIIIff4f", 4, 1, 0, 9, 6, 1, 2, 3, 4)
    return file_target("f.spa", {"bin_width": 1}), with_choices(content)


def mzml_case():
    from benchmarks.expansion import mzml

    scans = [([41, 43], [5, 9])] * 3
    group = b'<referenceableParamGroup id="g"><cvParam accession="MS:1000128"/></referenceableParamGroup>'
    grouped = mzml(scans[:1]).replace(b"<mzML>", b'<?xml version="1.0" encoding="utf-8"?><mzML>' + group)
    chromatogram = mzml([([1, 2, 3], [4, 5, 6])], bytes).replace(b"spectrum", b"chromatogram")
    return file_target("f.mzML", {"ions": True, "time_step": 2}), with_choices(
        mzml(scans),
        mzml(scans, bytes),
        grouped.replace(b"<scanList>", b'<referenceableParamGroupRef ref="g"/><scanList>'),
        chromatogram.replace(b'"MS:1000514"', b'"MS:1000595" unitAccession="UO:0000031"'),
    )


def json_case():
    from chemoserve.api.codecs import json
    from chemoserve.api.schemas import EvaluationRequest

    return lambda content: EvaluationRequest.model_validate(json.decode(content)).samples().digest(), [
        b'{"spectra": [[1, 2.5e3], [NaN, null], [3]], "axis": [1, 2],"ids":["a","\\u00e9","]"],"labels":[1,"x",2]}',
        b'{"descriptors":[[1,2],[3,99999999999999999999]],"names":["a","b"],"values":[[1],[2]],"target_names":["y"]}',
        b'{"smiles":["CC",null],"replicates":[1,1],"groups":["a","b"],"explain":true}',
        b'{"spectra":[[1,2,3,4]],"shape":[2,2],"trace_axis":[1,2],"trace_unit":"m/z"}',
    ]


def tensors_case():
    """A line of JSON, and the bytes that follow it."""
    from types import SimpleNamespace

    from chemoserve.api.codecs import json, tensors
    from chemoserve.api.schemas import PredictionRequest
    from chemoserve.api.v2.schemas import InferenceRequest
    from chemosolve.data.descriptors import Descriptors

    def target(content):
        text, _, rest = content.partition(b"\n")
        text, binary = tensors.split(text + rest, str(len(text)))
        if isinstance(decoded := json.decode(text), dict) and "inputs" in decoded:
            reader = SimpleNamespace(kind="smiles") if b"smiles" in text else Descriptors(2, None)
            InferenceRequest.model_validate(decoded).samples(reader, binary).digest()
        else:
            PredictionRequest.model_validate(decoded, context={"binary": binary}).samples().digest()

    def one(name, datatype, shape, content):
        return f'{{"name":"{name}","datatype":"{datatype}","shape":{shape},{content}}}'

    def request(*inputs):
        return f'{{"inputs":[{",".join(inputs)}]}}\n'.encode()

    size = '"parameters":{"binary_data_size":6}'
    return target, [
        b'{"spectra":{"datatype":"FP32","shape":[1,2]}}\n' + bytes(8),
        request(one("x", "INT8", [2, 2], '"data":[[1,2],[3,4]]'), one("axis", "FP64", [2], '"data":[1,2.5]')),
        request(one("x", "FP16", [1, 3], size), one("ids", "BYTES", [1], size)) + bytes(6) + b"\2\0\0\0ab",
        request(one("x", "UINT64", [1, 2, 1], '"data":[[[1],[2]]]')),
        request(one("smiles", "BYTES", [2, 1], '"data":[["C"],["N"]]')),
    ]


def bundles_case():
    """The members, one after another, since a changed zip would rarely get past its checksums; or else a zip."""
    from benchmarks.expansion import zipped
    from chemoserve.store import bundles
    from chemosolve.molecules.describing import in_this_process

    whole, mark = exported_bundle(), b"\n--member--\n"
    with zipfile.ZipFile(io.BytesIO(whole)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}

    def target(content):
        if not content.startswith(b"PK"):
            content = zipped(dict(zip(members, content.split(mark), strict=False)), zipfile.ZIP_STORED)
        try:
            bundles.unpack(content, LIMIT, in_this_process)
        except Exception as error:
            raise error.__cause__ if isinstance(error.__cause__, MemoryError) else error from None

    return target, [whole, mark.join(members.values())]


@functools.cache
def exported_bundle():
    import numpy as np

    from tests.harness.service import temporary_server

    X = np.random.default_rng(0).normal(size=(12, 8))
    with temporary_server() as server:
        server.train("seed", "msr", {"spectra": X, "values": X[:, 0]}, preprocessing=[{"step": "snv"}])
        return server.http.get("/v1/models/seed/bundle").content


CASES = {
    "json": json_case,
    "csv": csv_case,
    "jcamp": jcamp_case,
    "spa": spa_case,
    "mzml": mzml_case,
    "tensors": tensors_case,
    "bundles": bundles_case,
}


def attempt(target, content):
    """As a request of this size would be treated. A refusal is as good as a result."""
    from pydantic import ValidationError

    from chemoserve import budget
    from chemoserve.errors import MalformedError, TooLargeError
    from chemosolve.errors import DataError

    with (
        warnings.catch_warnings(action="ignore", category=RuntimeWarning),  # NumPy's, on numbers refused later
        budget.applied(budget.Budget(len(content))),
        suppress(DataError, MalformedError, TooLargeError, ValidationError),
    ):
        target(content)


def repeat(name, connection):
    """Attempts each input that it is sent, and answers None with the most megabytes it has held and those it holds.

    atheris never frees the result of a comparison of arrays that it traces, so memory is judged here, in a process
    without it. This one is sent every input: the corpus alone would not show a cache that grows with each new one.
    """
    target, _ = CASES[name]()
    with suppress(EOFError):
        while True:
            if (content := connection.recv()) is None:
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
                connection.send((peak, psutil.Process().memory_info().rss / 1e6))
            else:
                attempt(target, content)


def fuzz(name, seconds, folder):
    import atheris

    with atheris.instrument_imports(include=["chemoserve", "chemosolve.model", "chemosolve.data.samples"]):
        target, seeds = CASES[name]()
    (corpus := folder / "corpus").mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    uninstrumented, other_end = multiprocessing.Pipe()
    multiprocessing.get_context("spawn").Process(target=repeat, args=(name, other_end)).start()
    other_end.close()

    def megabytes():
        uninstrumented.send(None)
        peak, held = uninstrumented.recv()
        assert peak < MOST_MEGABYTES, f"held {peak:.0f} MB"
        return held

    megabytes()  # so that its start is not timed as an input
    end, start, runs, settled = time.monotonic() + seconds, time.process_time(), 0, 0.0

    def run(content):
        nonlocal runs, settled
        before = time.process_time()
        attempt(target, content)
        runs, now = runs + 1, time.process_time()
        assert now - before < SLOW_SECONDS, f"took {now - before:.1f} s"
        uninstrumented.send(content)
        if (over := time.monotonic() > end) or runs % WARM_UP_RUNS == 0:
            held = megabytes()
            settled = settled or held
            assert held - settled < MOST_GROWTH_MEGABYTES, f"grew by {held - settled:.0f} MB"
            if over:
                print(f"{name}: {runs:,} inputs in {now - start:.0f} s of CPU; grew by {held - settled:.0f} MB")
                sys.stdout.flush()
                os._exit(0)  # libFuzzer's own way to stop would skip this report

    longest = max(4096, 2 * max(map(len, seeds)))
    flags = f"-max_len={longest}", f"-rss_limit_mb={FUZZER_MEGABYTES}", "-timeout=120", f"-artifact_prefix={folder}/"
    atheris.Setup([name, str(corpus), *flags, "-verbosity=0"], run)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parsers", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)  # libFuzzer runs once in a process
    asked = parser.parse_args()
    if asked.folder:
        fuzz(asked.parsers[0], asked.seconds, asked.folder)
    failed = False
    for name in asked.parsers:
        folder = Path(tempfile.mkdtemp(prefix=f"fuzz-{name}-"))
        command = [sys.executable, "-m", "benchmarks.fuzz", name, f"--seconds={asked.seconds}", f"--folder={folder}"]
        with (folder / "log").open("w") as log:
            if subprocess.run(command, stderr=log).returncode:
                failed = True
                print(f"{name}: failed; the input and the log are in {folder}", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()

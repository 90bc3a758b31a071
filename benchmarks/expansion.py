"""Requests of under 1 MB that expand to much more, sent to a server whose processes may each take 2 GB.

Run: python -m benchmarks.expansion [part of a name ...]. It needs Linux, which enforces the cap.
"""

import base64
import gzip
import io
import resource
import sys
import time
import zipfile
import zlib
from pathlib import Path

import numpy as np
import openpyxl
import psutil

from benchmarks.timing import header, row
from tests.harness.service import encode, temporary_server

CAP, MOST_SECONDS = 2_000_000_000, 5
READ, WIDE, CLASSES = "/v1/files/read", "/v1/models/wide/predict", "/v1/models/classes/predict"


def repeated_points(count):
    """JCAMP-DX, in which a letter stands for the first digit of a repeat count."""
    repeat = "STUVWXYZs"[int(str(count)[0]) - 1] + str(count)[1:]
    head = f"##TITLE=t\n##FIRSTX=1\n##LASTX={count}\n##NPOINTS={count}\n##XYDATA=(X++(Y..Y))"
    return f"{head}\n1A{repeat}\n##END=\n".encode()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(cells):
    book = openpyxl.Workbook()
    for place, value in cells.items():
        book.active[place] = value
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def repeated_cells(rows, columns):
    """An OpenDocument spreadsheet."""
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table")
    )
    content = (
        f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="s">'
        f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell office:value-type="float" '
        f'office:value="1" table:number-columns-repeated="{columns}"/></table:table-row>'
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def mzml(scans, compress=zlib.compress):
    """Of (masses, intensities), a second apart."""

    def array(accession, values):
        packing = "MS:1000574" if compress is zlib.compress else "MS:1000576"
        stated = "".join(f'<cvParam accession="{one}"/>' for one in (accession, "MS:1000521", packing))
        text = base64.b64encode(compress(np.asarray(values, "<f4").tobytes())).decode()
        return f"<binaryDataArray>{stated}<binary>{text}</binary></binaryDataArray>"

    spectra = "".join(
        f'<spectrum defaultArrayLength="{len(x)}"><cvParam accession="MS:1000511" value="1"/><scanList><scan>'
        f'<cvParam accession="MS:1000016" value="{second}" unitAccession="UO:0000010"/></scan></scanList>'
        f"<binaryDataArrayList>{array('MS:1000514', x)}{array('MS:1000515', y)}</binaryDataArrayList></spectrum>"
        for second, (x, y) in enumerate(scans)
    )
    return f"<mzML>{spectra}</mzML>".encode()


def declared_array(count):
    np.lib.format.write_array_header_1_0(
        file := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": (count,)}
    )
    return file.getvalue()


def line(items):
    return ",".join(map(str, items)).encode() + b"\n"


def words(count):
    return [f"d{number:x}" for number in range(count)]


def files(path, *contents, name="f.csv", **fields):
    return path, {"files": [("file", (name, content)) for content in contents], "data": fields}


def body(path, content, **headers):
    return path, {"content": content if isinstance(content, bytes) else encode(content), "headers": headers}


def packed(path, content):
    return body(path, gzip.compress(content, 6), **{"Content-Encoding": "gzip"})


def job(**data):
    return body("/v1/jobs", {"model": "m", "method": "msr", "data": data})


def tensor(path, rows, columns, **fields):
    text = encode({"spectra": {"datatype": "INT8", "shape": [rows, columns]}, **fields})
    return body(path, text + b"\1" * rows * columns, **{"Inference-Header-Content-Length": str(len(text))})


def bundle(content):
    return body("/v1/models/copy/versions", content)


gz = gzip.compress
REQUESTS = {
    "JCAMP-DX: 20,000,000 repeated points": lambda: files(READ, repeated_points(20_000_000)),
    "JCAMP-DX: 4,900,000 repeated points": lambda: files(READ, repeated_points(4_900_000)),
    "JCAMP-DX: the same, drawn": lambda: files(READ, repeated_points(4_900_000), preview="true"),
    "JCAMP-DX: 25 files of 4,000,000": lambda: files(WIDE, *[repeated_points(4_000_000)] * 25),
    "JCAMP-DX: one line of 30 MB": lambda: files(READ, gz(repeated_points(9).replace(b"As", b"A" * 30_000_000))),
    "JCAMP-DX: a comment of dollars": lambda: files(READ, b"$" * 900_000),
    "JCAMP-DX: carriage returns": lambda: files(READ, b"##TITLE=t" + b"\r" * 140_000 + b"x"),
    "CSV: an unclosed quotation mark": lambda: files(READ, b'id,1,2,3\n"a,1,2,3\n' + b"b,1,2,3\n" * 120_000),
    "CSV: 490,000 lines": lambda: files(READ, b"a\n" + b"1\n" * 490_000),
    "CSV: 249,000 lines": lambda: files(READ, b"1,2\n" * 249_000),
    "CSV: 99,000 faulty rows": lambda: files(CLASSES, b"id,1,2,3\n" + b"a,1\n" * 99_000),
    "CSV: short lines under many headings": lambda: files(READ, line(words(50_000)) + line([1] * 25_001) * 10),
    "CSV: two cells under many headings": lambda: files(READ, line(words(50_000)) + b"x,1\n" * 90_000),
    "CSV: many columns of words": lambda: files(
        READ, line(words(45_000)) + line([1] * 45_000) + line("x" * 45_000) * 4
    ),
    "CSV: 900 named columns of 40,000": lambda: files(
        READ, line(words(40_000)) + line([1] * 40_000), ignore_columns=[word.upper() for word in words(900)]
    ),
    "CSV: many empty first columns": lambda: files(READ, (b"," * 200_000 + b"1,2\n") * 4),
    "CSV: many faulty samples in columns": lambda: files(
        READ, b"nm," + line(words(40_000)) + b"".join(line([x, *"x" * 40_000]) for x in (1.5, 2.5, 3.5))
    ),
    "CSV: a long file name on every row": lambda: files(READ, b"a,b\n" + b"1,x\n" * 99_000, name="n" * 3000),
    "CSV: a long heading on every row": lambda: files(READ, b"h" * 100_000 + b",id\n" + b"1,x\n" * 99_000),
    "gzip: 900 MB of zeros": lambda: files(READ, gz(b"0," * 5_000_000) * 90),
    "gzip: 9,000,000 values": lambda: files(READ, gz(line(range(3000)) + line([0] * 3000) * 3000)),
    "gzip: 9,000,000 words": lambda: files(READ, gz(line(words(3000)) + line(["né"] * 3000) * 3000)),
    "gzip: one line of words": lambda: files(READ, gz(b"ab," * 9_000_000)),
    "files: 2,400 tiny ones, the last bad": lambda: files(READ, *["é,y\n1,2\n2,3\n3,4".encode()] * 2400, b"\0"),
    "files: 6,900 tiny ones": lambda: files(READ, *[b"1,2\n2,3\n3,4"] * 6900),
    "workbook: a cell in the far corner": lambda: files(READ, workbook({"A1": 1, "XFD1048576": 1})),
    "workbook: 9,000,000 empty cells": lambda: files(READ, workbook({"A1": 1, "ALL9000": 1})),
    "workbook: repeated cells": lambda: files(READ, repeated_cells(1_000_000, 1000)),
    "workbook: 2,000,000 repeated cells": lambda: files(READ, repeated_cells(1900, 1000)),
    "mzML: 400 MB of zeros": lambda: files(READ, mzml([(np.zeros(5_000_000),) * 2] * 10)),
    "mzML: two masses far apart": lambda: files(READ, *[mzml([([1, 19_000], [1, 1])] * 100)] * 15, ions="true"),
    "mzML: 9,000,000 elements": lambda: files(READ, gz(b"<mzML>" + b"<a/>" * 9_000_000)),
    "SMILES: short lines under many headings": lambda: files(
        READ, " ".join(["smiles", *words(50_000)]).encode() + b"\nC" * 90_000, name="f.smi"
    ),
    "SMILES: 200,000 to train on": lambda: packed(
        "/v1/jobs", job(smiles=["C"] * 200_000, values=[1] * 200_000)[1]["content"]
    ),
    "JSON: 900 MB of zeros": lambda: body(WIDE, gz(b"0," * 5_000_000) * 90, **{"Content-Encoding": "gzip"}),
    "JSON: 9,000,000 empty rows": lambda: packed(WIDE, b'{"spectra":[' + b"[]," * 9_000_000 + b"[]]}"),
    "JSON: 9,000,000 objects": lambda: packed(WIDE, b'{"ids":[' + b"{}," * 9_000_000 + b"{}]}"),
    "JSON: 9,000,000 values and a null": lambda: packed(WIDE, b'{"spectra":[[' + b"0.5," * 9_000_000 + b"null]]}"),
    "JSON: 900,000 wrong ids": lambda: packed(WIDE, encode({"spectra": [[1]], "ids": [1] * 900_000})),
    "JSON: 400,000 unknown fields": lambda: packed(WIDE, encode(dict.fromkeys(words(400_000), 1))),
    "JSON: 900,000 wrong steps": lambda: packed("/v1/jobs", encode({"options": {"preprocessing": [1] * 900_000}})),
    "JSON: 400,000 empty tensors": lambda: packed("/v2/models/wide/infer", encode({"inputs": [{}] * 400_000})),
    "rows: 19,000 short ones on a wide model": lambda: tensor(WIDE, 19_000, 3, axis=[0, 10_000, 20_000]),
    "rows: 1,200 short ones on a wide model": lambda: tensor(WIDE, 1200, 40, axis=np.linspace(0, 20_000, 40)),
    "rows: short ones on a long axis": lambda: body(
        CLASSES, {"spectra": [[1]] * 9000 + [[None]], "axis": [0] * 300_000}
    ),
    "rows: short ones to train on": lambda: job(spectra=[[1] * 20_000] + [[1]] * 19_000, values=[1] * 19_001),
    "reply: 100,000 rows on 100 classes": lambda: tensor(CLASSES, 100_000, 8),
    "reply: 28,000 rows on 100 classes": lambda: tensor(CLASSES, 28_000, 8),
    "bundle: 200 MB of zeros": lambda: bundle(zipped({"model.json": bytes(200_000_000)})),
    "bundle: 9,000,000 objects": lambda: bundle(zipped({"manifest.json": "{}", "model.json": "[" + "{}," * 9_000_000})),
}


def train_models(server):
    random = np.random.default_rng(0)
    X = random.normal(size=(12, 20_000))
    server.train(
        "wide", "msr", {"spectra": X, "axis": np.arange(20_000), "values": X[:, 0]}, preprocessing=[], permutations=0
    )
    X = np.repeat(10 * random.normal(size=(100, 8)), 5, axis=0) + random.normal(size=(500, 8))
    server.train("classes", "msr", {"spectra": X, "labels": np.repeat(range(100), 5)}, preprocessing=[], permutations=0)


def take_peak(process):
    """The most megabytes that were resident since the last time."""
    folder = Path("/proc", str(process.pid))
    peak = next(line for line in (folder / "status").read_text().splitlines() if line.startswith("VmHWM"))
    (folder / "clear_refs").write_text("5")
    return int(peak.split()[1]) / 1000


def processor_seconds(server):
    """Of all its processes, with those that have ended."""
    return sum(sum(process.cpu_times()[:4]) for process in server.family())


def main(parts):
    failures = []
    with temporary_server() as server:
        train_models(server)
        processes = server.family()
        for process in processes:  # helpers inherit it
            process.rlimit(resource.RLIMIT_DATA, (CAP, CAP))
        header("request", "kB", "status", "s", "processor s", "peak MB of a process", "message")
        for name, build in REQUESTS.items():
            if parts and not any(part in name for part in parts):
                continue
            path, arguments = build()
            request = server.http.build_request("POST", path, **arguments)
            used = processor_seconds(server)
            size, start = len(request.read()), time.perf_counter()
            reply = server.http.send(request)
            seconds, said = time.perf_counter() - start, reply.text if reply.is_error else ""
            used = processor_seconds(server) - used
            peak = max(take_peak(process) for process in server.family() if process.status() != psutil.STATUS_ZOMBIE)
            detail = reply.json().get("detail", said) if said else ""
            row(name, size // 1000, reply.status_code, f"{seconds:.1f}", f"{used:.1f}", round(peak), detail[:90])
            # On a busy machine, the time on the wall is mostly that of others.
            crashed = reply.is_server_error or "crashed" in said or "fit in memory" in said
            if (
                size >= 1e6
                or crashed
                or reply.status_code in (404, 405)
                or (said and min(seconds, used) > MOST_SECONDS)
            ):
                failures.append(name)
            assert all(process.is_running() for process in processes), name
    sys.exit(f"failed: {failures}" if failures else 0)


if __name__ == "__main__":
    main(sys.argv[1:])

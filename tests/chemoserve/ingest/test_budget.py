"""Small input that would expand to much, or take long."""

import csv
import gzip
import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import expansion
from benchmarks.expansion import line, words
from chemoserve import budget, limits
from chemoserve.api.codecs import json
from chemoserve.client import payloads
from chemoserve.errors import TooLargeError, about
from chemoserve.ingest.assembly import assemble
from chemoserve.ingest.documents import ReadingOptions
from chemoserve.ingest.entries import Entry
from chemoserve.ingest.readers.files import read_file
from chemoserve.ingest.tables.sheets import from_text
from chemoserve.processes.pool import ProcessPool
from chemoserve.store import bundles
from chemosolve.errors import DataError
from chemosolve.molecules.describing import in_this_process


def read(content, name="f", sent=None, **options):
    with budget.applied(budget.Budget(sent or len(content))), about(name):
        return read_file(name, content, ReadingOptions(**options), 10**9)


@pytest.mark.parametrize(
    ("name", "build", "what"),
    [
        ("repeats.jdx", lambda: expansion.repeated_points(20_000_000), "10,000,000 values"),
        ("zeros.gz", lambda: gzip.compress(bytes(1_000_000)) * 50, "40,000,000 bytes"),
        ("lines.csv", lambda: b"\n" * 600_000, "500,000 lines"),
        ("padded.csv", lambda: line(words(5000)) + b"x,1\n" * 2500, "10,000,000 values"),
        ("corner.xlsx", lambda: expansion.workbook({"A1": 1, "XFD1048576": 1}), "row 1,048,576 and column 16,384"),
        ("repeats.ods", lambda: expansion.repeated_cells(1_000_000, 1000), "row 1,000,000 and column 1,000"),
        ("zeros.mzml", lambda: expansion.mzml([(np.zeros(2_000_000),) * 2] * 3), "40,000,000 bytes"),
        ("padded.smi", lambda: " ".join(["smiles", *words(2000)]).encode() + b"\nC" * 2000, "10,000,000 values"),
    ],
)
def test_a_file_is_refused_before_it_expands(name, build, what):
    with pytest.raises(TooLargeError, match=f"^{name}: .*{what}"):
        read(build(), name)


def test_the_budget_grows_with_what_was_sent():
    content = expansion.repeated_points(3) + b"\n" * 300_000
    assert read(content, sent=2_000_000).traces[0].y.tolist() == [1, 1, 1]


def test_a_workbook_within_the_budget_is_read():
    assert np.shape(read(expansion.repeated_cells(4, 5)).rows) == (4, 5)


@pytest.mark.parametrize(
    "items", [b'"spectra":[' + b"[]," * 600_000, b'"ids":[' + b"{}," * 600_000], ids=["rows", "objects"]
)
def test_json_is_refused_before_it_becomes_objects(items):
    with budget.applied(budget.Budget(1000)), pytest.raises(TooLargeError, match="request of 1,000 bytes"):
        json.decode(b"{" + items + b"[]]}")


# At these sizes, reading in quadratic time would take hours.
def test_an_unclosed_quotation_mark_is_refused_with_its_line():
    with pytest.raises(DataError, match="line 2: a quotation mark is never closed"):
        read(b'id,1,2,3\n"a,1,2,3\n' + b"b,1,2,3\n" * 100_000)


def test_many_named_columns_are_found():
    names = words(20_000)
    table = read(line(names) + line(range(20_000)), descriptor_columns=[name.upper() for name in reversed(names)])
    assert table.rows[0].tolist() == list(range(20_000))[::-1]


def test_many_empty_first_columns_are_skipped():
    rows = from_text(("," * 50_000 + "a,2\n") * 3, ReadingOptions()).rows
    assert [row.all_texts() for row in rows] == [["a", "2"]] * 3


def test_a_comment_is_searched_once_for_the_start_of_jcamp():
    with pytest.raises(DataError, match="no samples"):
        read(b"$" * 400)


@given(st.lists(st.text('a,"\n ', max_size=6).map(lambda text: f"x{text}x"), min_size=2, max_size=4))
def test_quoted_cells_are_read_as_the_csv_module_wrote_them(cells):
    rows = [[*cells, "1", "2"], *[["a", "1", "2", "3", "4"]] * 20]
    csv.writer(text := io.StringIO()).writerows(rows)
    assert [row.all_texts() for row in from_text(text.getvalue(), ReadingOptions()).rows] == rows


@pytest.mark.parametrize("axis", [[1, np.nan, 3], [-1e308, 0, 1e308], []])
def test_an_axis_that_spans_no_range_is_refused(axis):
    with pytest.raises(DataError, match=r"^f: (a value of its axis|holds no spectrum)"):
        assemble([Entry("f", "f", "spectra", np.ones(len(axis)), np.array(axis))], None, None, labelled=False)


def test_an_array_of_a_bundle_cannot_declare_more_than_it_holds():
    members = {"manifest.json": "{}", "model.json": '{"$array": "a"}', "a": expansion.declared_array(10**9)}
    with pytest.raises(ValueError, match="shorter than it declares"):
        bundles._array(members["a"])
    with pytest.raises(DataError, match="bundle: is damaged"):
        bundles.unpack(expansion.zipped(members, zipfile.ZIP_BZIP2), 10**9, in_this_process)


def test_a_helper_is_stopped_when_its_processor_time_is_spent():
    helpers, allowed = ProcessPool("builtins:sum", 1), budget.Budget(1000)
    allowed.spent[budget.SECONDS] = budget.SECONDS.per_megabyte - 0.1
    try:
        with pytest.raises(TooLargeError, match="seconds of reading"):
            helpers.call(60, range(10**12), budget=allowed)
        assert helpers.call(60, range(4)) == 6
    finally:
        helpers.close()


@pytest.mark.parametrize(
    ("path", "arguments", "cause"),
    [
        (*expansion.files("/v1/files/read", *[expansion.repeated_points(300_000)] * 25), "10,000,000 values"),
        (*expansion.tensor("/v1/models/origin/predict", 450_000, 1), "expands to more"),
        (*expansion.job(spectra=[[1] * 10_000] + [[1]] * 5000, values=[1] * 5001), "5,001 rows of 10,000"),
    ],
    ids=["files add up", "short rows", "short rows to train on"],
)
def test_the_service_answers_413(server, origin, path, arguments, cause):
    reply = server.http.post(path, **arguments)
    assert (reply.status_code, cause in reply.text) == (413, True), reply.text


def test_a_reply_is_limited_whatever_was_sent():
    with pytest.raises(TooLargeError, match="100,000 results"):
        limits.check_reply(100_000, 105)


def test_the_client_keeps_within_the_limit_on_a_reply():
    parts, order = payloads.split_rows({"descriptors": np.ones((100_000, 2))})
    assert order == list(range(100_000))
    with budget.applied(budget.Budget(0)):
        for part in parts:  # 100 classes with the longest names, 100 coordinates, and an explanation
            limits.check_reply(2 * len(part["descriptors"]), 730)

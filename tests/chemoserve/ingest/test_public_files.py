"""Files that instruments and their software really wrote, against independently checked values."""

import json
import random

import pytest

from benchmarks.datasets import PUBLIC_DATA
from chemoserve.errors import about
from chemoserve.ingest.documents import ReadingOptions, Traces
from chemoserve.ingest.entries import list_entries
from chemoserve.ingest.readers.files import read_file
from chemosolve.errors import DataError

FOLDER = PUBLIC_DATA.parent / "formats"
EXPECTED = json.loads((FOLDER / "expected.json").read_text()) if FOLDER.is_dir() else {"absent": {}}
REFUSED = {"jcamp/iupac/ISAS_CDX.DX": "holds no spectrum", "spc/DOERNER.spc": "old", "spc/m_ordz.spc": "old"}
# Only its user can know that this column is an outcome and not a metabolite.
OPTIONS = {"table/metaboanalyst_rows_cachexia.csv": ReadingOptions(ignore_columns=["Muscle loss per 100 days"])}


def read(name, content=None):
    options = OPTIONS.get(name, ReadingOptions())
    with about(name):
        document = read_file(name, (FOLDER / name).read_bytes() if content is None else content, options, 10**8)
    document = document.summed_over_scans() if name.startswith("andi") and isinstance(document, Traces) else document
    return list_entries([(name, document)], options, [], labelled=True, every_trace=True)


@pytest.mark.parametrize("name", EXPECTED)
def test_each_file_reads_to_its_values_or_is_refused_by_name(public, name):
    if name in REFUSED:
        with pytest.raises(DataError, match=f"{name}: .*{REFUSED[name]}"):
            read(name)
        return
    entries, expected = read(name), EXPECTED[name]
    first = entries[0]
    assert (len(entries), len(first.row), first.fault) == (expected["n_traces"], expected["n_points"], None)
    ends = [expected["first_x"], expected["last_x"]]
    if first.names:
        assert [first.names[0], first.names[-1]] == ends
    else:
        assert first.axis[[0, -1]] == pytest.approx([float(end) for end in ends], rel=1e-6, abs=1e-9)
    wanted = [expected["first_y"], expected["last_y"], expected["sum_y"]]
    assert [first.row[0], first.row[-1], first.row.sum()] == pytest.approx(wanted, rel=1e-6, abs=1e-9)


@pytest.mark.parametrize(
    "name", [name for name in EXPECTED if not name.startswith(("text", "table")) and name not in REFUSED]
)
def test_a_truncated_file_is_refused_or_has_lost_nothing(public, name):
    content, whole = (FOLDER / name).read_bytes(), read(name)
    for share in random.Random(0).sample(range(1, 100), 3):
        try:
            part = read(name, content[: len(content) * share // 100])
        except DataError as error:
            assert str(error).startswith(name)  # noqa: PT017
        else:
            assert [entry.row.tolist() for entry in part] == [entry.row.tolist() for entry in whole]

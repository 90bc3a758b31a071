import csv
import io

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from chemoserve.ingest.documents import ReadingOptions
from chemoserve.ingest.tables.sheets import from_text, to_numbers

ODD = ["", " ", "+1", ".5", "007", "1.5", "1,5", "1e999", "9" * 30, "[2]", "2]", "true", "nan", "1 a", "\u22124", 'a"b']


@settings(max_examples=300)
@given(
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("|", ".")]),
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5),
    st.dictionaries(st.integers(0, 98), st.sampled_from(ODD), max_size=2),
)
def test_a_long_line_reads_as_its_cells_do_one_by_one(marks, values, odd):
    separator, decimal = marks
    usual = [repr(value).replace(".", decimal) for value in np.resize([*values, 1.25], 100).tolist()]
    cells = [odd.get(index, cell) for index, cell in enumerate(usual)]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([usual, usual, usual, cells])
    numbers = from_text(text.getvalue(), ReadingOptions(decimal=decimal)).rows[-1].numbers
    np.testing.assert_array_equal(numbers, to_numbers(cells, decimal, stated=True))


def test_an_id_that_ends_in_a_number_stays_whole_before_a_tab():
    sheet = from_text("file\tlabel\n" + "".join(f"lot {row}\t{row % 2}\n" for row in range(10, 20)), ReadingOptions())
    assert sheet.rows[1].all_texts() == ["lot 10", "0"]

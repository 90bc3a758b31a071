import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from chemoserve.formats.json import decode

numbers = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-(2**70), 2**70)
cells = numbers | st.none() | st.booleans() | st.text("1[]", max_size=2) | st.lists(numbers, max_size=2)
rows = st.lists(numbers, max_size=4) | st.lists(cells, max_size=4) | cells


@given(st.lists(rows, max_size=5), st.lists(st.text('[]"\\a', max_size=3), max_size=2), st.booleans())
def test_a_row_is_read_exactly_or_reported_and_never_reshaped(table, ids, escape_brackets):
    text = json.dumps(ids)[1:-1]
    text = text.replace("[", r"\u005b") if escape_brackets else text
    body = f'{{"ids": [{text}], "spectra": {json.dumps(table)}}}'
    decoded = decode(body.encode())
    assert decoded["ids"] == ids
    for index, row in enumerate(table):
        plain = isinstance(row, list) and all(type(cell) in (int, float) for cell in row)
        assert (index in decoded["spectra"].faults) != plain
        if plain:
            np.testing.assert_array_equal(decoded["spectra"].rows[index], [float(cell) for cell in row])


def test_an_escaped_bracket_cannot_hide_a_nested_list():
    assert list(decode(rb'{"ids": ["\u005b"], "spectra": [[1, [2]]]}')["spectra"].faults) == [0]


def test_byte_order_marks_and_utf_16_are_read():
    for encoding in "utf-8-sig", "utf-16":
        assert decode('{"spectra": [[1.5]]}'.encode(encoding))["spectra"].rows.tolist() == [[1.5]]

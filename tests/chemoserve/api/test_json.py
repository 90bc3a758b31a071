import json
import re

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from chemoserve.api.codecs.json import decode
from chemoserve.errors import MalformedError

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


@given(st.text('[],: \n1.5e-"\\nul{}', max_size=14))
@example("[1,]")
@example("[[1],]")
@example("[[1] [2]]")
def test_what_is_not_json_is_refused_as_python_refuses_it(text):
    body = f'{{"spectra": [[0], {text}], "data": [0, {text}], "ids": []}}'
    try:
        json.loads(body)
    except ValueError as error:
        with pytest.raises(MalformedError, match=re.escape(str(error))):
            decode(body.encode())
    else:
        assert decode(body.encode())["ids"] == []


@pytest.mark.parametrize("indent", [None, 2])
def test_lists_longer_than_a_piece_are_read_exactly(indent):
    X = np.random.default_rng(0).standard_normal((2, 30_000)) * 10.0 ** np.arange(-150, 150, 0.01)
    body = {"ids": ['"axis": [1]'], "spectra": X.tolist(), "axis": X[0].tolist()}
    decoded = decode(json.dumps(body, indent=indent).encode())
    np.testing.assert_array_equal(decoded["spectra"].rows, X)
    np.testing.assert_array_equal(decoded["axis"], X[0])
    assert decoded["ids"] == body["ids"]


def test_a_comma_too_many_is_seen_wherever_a_piece_ends():
    for padding in range(99_990, 100_010):
        with pytest.raises(MalformedError):
            decode(b'{"axis": [' + b" " * padding + b"1,]}")

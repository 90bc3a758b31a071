import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chemosolve.data.labels import find_classes, unify
from chemosolve.errors import DataError


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        ("Korea", "KOREA"),
        ("Korea", " Korea\u00a0"),
        ("Korea", "\ufeffKorea"),
        ("Grade A", "grade  A"),
        ("C\u00f4te", unicodedata.normalize("NFD", "C\u00f4te")),
        ("1", "1.0"),
        ("20.0", "20"),
    ],
)
def test_spellings_of_one_class_take_the_commonest(usual, other):
    labels, (note,) = unify([other, usual, "China", usual])
    assert labels == [usual, usual, "China", usual]
    assert repr(other) in note
    assert find_classes([other], ["China", usual])[other] == 1


@pytest.mark.parametrize("pair", [("a", "A"), ("Co", "CO"), ("type b", "type B"), ("1.1", "1.10")])
def test_doubtful_spellings_are_refused_with_both_named(pair):
    with pytest.raises(DataError) as refusal:
        unify(pair)
    assert all(repr(label) in str(refusal.value) for label in pair)
    assert pair[1] not in find_classes(pair[1:], pair[:1])


def test_different_numbers_stay_apart():
    assert unify(labels := ["1", "10", "100.0", "01", "1.01", "-1"]) == (labels, [])


@given(st.permutations(["Korea", "korea", "KOREA", "korea", "1", "1.0"]))
def test_the_order_of_rows_does_not_choose_the_spelling(labels):
    assert set(unify(labels)[0]) == {"korea", "1"}

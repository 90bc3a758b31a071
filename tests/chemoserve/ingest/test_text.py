import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import default_rng

from chemoserve.compression import expand
from chemoserve.errors import TooLargeError
from chemosolve.errors import DataError


@given(st.lists(st.integers(1, 70_000), min_size=1, max_size=4))
def test_members_expand_to_their_content_within_the_limit(sizes):
    members = [default_rng(size).bytes(size) for size in sizes]
    packed = b"".join(map(gzip.compress, members))
    assert expand(packed, sum(sizes)) == b"".join(members)
    with pytest.raises(TooLargeError):
        expand(packed, sum(sizes) - 1)
    with pytest.raises(DataError, match="cut short"):
        expand(packed[:-1], sum(sizes))

import struct

import pytest

from chemoserve.ingest.readers import instruments
from chemosolve.errors import DataError

OPUS = b"\x0a\x0a\xfe\xfe"


@pytest.mark.parametrize("length", range(4, 24))
def test_an_opus_file_that_ends_within_its_header_is_refused(length):
    with pytest.raises(DataError, match="is cut short: its header"):
        instruments.read_opus(OPUS.ljust(length, b"\xfe"), None)


def test_an_opus_file_that_ends_within_its_directory_is_refused():
    with pytest.raises(DataError, match="cut short"):
        instruments.read_opus(OPUS + struct.pack("<d3i", 920622, 24, 40, 1) + bytes(5), None)


@pytest.mark.parametrize("length", range(4, 16))
def test_an_andi_file_that_ends_within_its_header_is_refused(length):
    with pytest.raises(DataError, match="cut short"):
        instruments.read_andi(b"CDF\x01".ljust(length, b"\0"))


def test_an_spa_file_is_refused_wherever_it_is_cut():
    directory = struct.pack("<H8xHII6xHII6x", 2, 2, 336, 24, 3, 360, 16)
    whole = b"Spectral Data File".ljust(294, b"\0") + directory + struct.pack("<4xIIIff4f", 4, 1, 0, 9, 6, 1, 2, 3, 4)
    instruments.read_spa(whole)
    for length in range(len(whole)):
        with pytest.raises(DataError, match="cut short"):
            instruments.read_spa(whole[:length])

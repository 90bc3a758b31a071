"""Bytes to text, and compressed bytes to plain ones."""

import zlib

from chemoserve.errors import TooLargeError
from chemosolve.errors import DataError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "cp1251", "gb18030", "cp949", "cp932"]
_PIECE = 32_768  # bytes


def decode(content: bytes) -> str:
    import charset_normalizer  # only the helper processes need it

    if not (readings := charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=10)):
        raise DataError("is neither text nor one of the supported binary formats")
    # They come best first, but it ranks Greek letters in chemical names as noise. Bytes are not UTF-8 by chance.
    return str(min(readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset))


def expand(content: bytes | bytearray, limit: int) -> bytes:
    """Gzip or zlib data, of one member or several, held to `limit` bytes."""
    parts, member = [], None
    for start in range(0, len(content), _PIECE):  # what follows a member is copied, so it is kept short
        piece = content[start : start + _PIECE]
        while piece:
            if member is None or member.eof:
                member = zlib.decompressobj(wbits=zlib.MAX_WBITS | 32)
            try:
                parts.append(member.decompress(piece, limit + 1))
            except zlib.error:
                raise DataError("its compressed data are damaged") from None
            if (limit := limit - len(parts[-1])) < 0:
                raise TooLargeError("expands to more than the limit on the size of a request")
            piece = member.unused_data
    if member is not None and not member.eof:
        raise DataError("its compressed data are cut short")
    return b"".join(parts)

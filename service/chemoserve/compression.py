"""Compressed bytes to plain ones, within a limit and the request's budget."""

import io
import zipfile
import zlib
from collections.abc import Callable

from chemoserve import budget
from chemoserve.errors import TooLargeError
from chemosolve.errors import DataError

_PIECE = 32_768  # bytes


def expand(content: bytes | bytearray, limit: int) -> bytes:
    """Gzip or zlib data, of one member or several, held to `limit` bytes and to the budget."""
    parts, member = [], None
    for start in range(0, len(content), _PIECE):  # what follows a member is copied, so it is kept short
        piece = content[start : start + _PIECE]
        while piece:
            if member is None or member.eof:
                member = zlib.decompressobj(wbits=zlib.MAX_WBITS | 32)
            try:
                parts.append(member.decompress(piece, int(min(limit, budget.current().left(budget.BYTES))) + 1))
            except zlib.error:
                raise DataError("its compressed data are damaged") from None
            if (limit := limit - len(parts[-1])) < 0:
                raise TooLargeError("expands to more than the limit on the size of a request")
            budget.spend(budget.BYTES, len(parts[-1]))
            piece = member.unused_data
    if member is not None and not member.eof:
        raise DataError("its compressed data are cut short")
    return b"".join(parts)


def unzip(content: bytes, limit: int, wanted: Callable[[str], bool] = lambda _: True) -> dict[str, bytes]:
    """The members of a zip archive. None is expanded beyond the size that it declares."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = [entry for entry in archive.infolist() if wanted(entry.filename)]
        if (size := sum(entry.file_size for entry in entries)) > limit:
            raise TooLargeError(f"expands to more than the limit of {limit:,} bytes")
        budget.spend(budget.BYTES, size)
        members = {}
        for entry in entries:
            if entry.flag_bits & 1:
                raise DataError("is protected by a password; save a copy without one")
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile bounds no others
                raise DataError("is compressed by a method other than deflate, which is not supported")
            with archive.open(entry) as member:
                members[entry.filename] = member.read(entry.file_size + 1)
        return members

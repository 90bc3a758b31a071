"""Bytes to text."""

from chemosolve.errors import DataError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "cp1251", "gb18030", "cp949", "cp932"]


def decode(content: bytes) -> str:
    if content.isascii() and b"\0" not in content:
        return content.decode()
    import charset_normalizer  # only the helper processes need it

    if not (readings := charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=10)):
        raise DataError("is neither text nor one of the supported binary formats")
    # They come best first, but it ranks Greek letters in chemical names as noise. Bytes are not UTF-8 by chance.
    return str(min(readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset))

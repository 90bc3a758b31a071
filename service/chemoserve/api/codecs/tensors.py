"""Tensors as the Open Inference Protocol lays them out: little-endian, row-major, in JSON or as bytes after it."""

import math
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from chemoserve.api.codecs.json import Bytes, Rows, as_numbers
from chemoserve.errors import MalformedError
from chemosolve.arrays import Floats
from chemosolve.errors import DataError

HEADER = "inference-header-content-length"
NUMERIC: dict[str, np.dtype[Any]] = {
    f"{name}{bits}": np.dtype(f"<{kind}{bits // 8}")
    for name, kind in (("FP", "f"), ("INT", "i"), ("UINT", "u"))
    for bits in (8, 16, 32, 64)[kind == "f" :]
}
_LENGTH = struct.Struct("<I")


def split(body: Bytes, json_length: str | None) -> tuple[Bytes, memoryview]:
    """The JSON, and the bytes that follow it."""
    if json_length is None:
        return body, memoryview(b"")
    if not (json_length.isascii() and json_length.isdigit() and len(json_length) < 19) or int(json_length) > len(body):
        raise MalformedError(f"Inference-Header-Content-Length: must be a number of bytes, up to {len(body)}")
    return body[: int(json_length)], memoryview(body)[int(json_length) :]


def numbers(name: str, datatype: str, shape: Sequence[int], content: Any, descriptors: bool = False) -> Floats:
    """`content` is bytes, or JSON `data`, flat or nested. It must be exactly what its type and shape declare."""
    if (dtype := NUMERIC.get(datatype)) is None:
        raise DataError(f"{name}: has the datatype {datatype}, but must hold numbers, such as FP64 or FP32")
    if isinstance(content, memoryview):
        if len(content) != (expected := math.prod(shape) * dtype.itemsize):
            raise DataError(f"{name}: has {len(content)} bytes, but {datatype} of shape {list(shape)} takes {expected}")
        table = np.require(np.frombuffer(content, dtype), float, "A").reshape(shape)
        return np.where(np.isnan(table), np.nan, table) if descriptors else table  # every NaN means "not measured"
    values: Any
    if isinstance(content, Rows):
        values = content.rows
        if not isinstance(values, np.ndarray) or values.shape != tuple(shape):
            raise DataError(f"{name}: its data are not nested as its shape, {list(shape)}, says")
    elif isinstance(content, np.ndarray):
        values = content
    elif isinstance(values := as_numbers(_flat(name, shape, content), descriptors), str):
        raise DataError(f"{name}: {values}")
    _require_count(name, shape, values.size)
    limits: Any = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    given = values[~np.isnan(values)] if descriptors and dtype.kind == "f" else values
    if not float(limits.min) <= given.min(initial=0) <= given.max(initial=0) <= float(limits.max):  # false for NaN
        raise DataError(f"{name}: holds a number that {datatype} cannot")
    if dtype.kind != "f" and (values != np.trunc(values)).any():
        raise DataError(f"{name}: holds a fraction, but its datatype is {datatype}")
    return np.reshape(values, shape)


def texts(name: str, datatype: str, shape: Sequence[int], content: Any) -> list[str]:
    if datatype != "BYTES":
        raise DataError(f"{name}: has the datatype {datatype}, but must hold strings, as BYTES")
    is_binary = isinstance(content, memoryview)
    items = _unpacked(name, content, math.prod(shape)) if is_binary else _flat(name, shape, content)
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise DataError(f"{name}: its data must all be strings")
    _require_count(name, shape, len(items))
    return items


def packed(items: Floats | list[str]) -> bytes:
    if isinstance(items, np.ndarray):
        return items.astype("<f8", copy=False).tobytes()
    return b"".join([_LENGTH.pack(len(content)) + content for content in map(str.encode, items)])


def _unpacked(name: str, content: memoryview, count: int) -> list[str]:
    items, start = list[str](), 0
    try:
        while start < len(content) and len(items) < count:
            first = start + _LENGTH.size
            start = first + _LENGTH.unpack_from(content, start)[0]
            items.append(str(content[first:start], "utf-8"))
    except UnicodeDecodeError:
        raise DataError(f"{name}[{len(items)}]: is not UTF-8") from None
    except struct.error:
        start = -1
    if start != len(content):
        raise DataError(f"{name}: its {len(content)} bytes are not {count} strings, each after its length in 4 bytes")
    return items


def _flat(name: str, shape: Sequence[int], items: Any) -> Any:
    if not (len(shape) > 1 and isinstance(items, list) and items and isinstance(items[0], list)):
        return items
    items = [items]
    for length in shape:
        if not all(isinstance(item, list) and len(item) == length for item in items):
            raise DataError(f"{name}: its data are not nested as its shape, {list(shape)}, says")
        items = [inner for item in items for inner in item]
    return items


def _require_count(name: str, shape: Sequence[int], count: int) -> None:
    if count != math.prod(shape):
        raise DataError(f"{name}: has {count} values, but its shape, {list(shape)}, takes {math.prod(shape)}")

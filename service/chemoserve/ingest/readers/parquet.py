"""Parquet as the same kind of grid as delimited text."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from chemoserve import budget
from chemoserve.ingest.tables.sheets import Row, Sheet, to_numbers
from chemosolve.arrays import Floats
from chemosolve.errors import DataError


def read(content: bytes) -> Sheet:
    import pyarrow as pa
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(content))
    for column in file.schema_arrow:
        if pa.types.is_nested(column.type):
            raise DataError(f"its column {column.name[:100]!r} holds lists or records; give each value its own column")
    height, width = file.metadata.num_rows, file.metadata.num_columns
    budget.spend(budget.LINES, height)
    budget.check(budget.VALUES, height * width)
    table = file.read(use_threads=False)
    # pandas stores its index last, and a nameless one under a name of its own.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    order = np.argsort([name not in index for name in table.column_names], kind="stable").tolist()
    table = table.select(order)
    headings = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    columns = table.columns

    @cache
    def texts(place: int) -> list[str]:
        budget.spend(budget.VALUES, height)
        cells = columns[place].cast(pa.large_string()).to_pylist()
        budget.spend(budget.BYTES, sum(len(cell or "") for cell in cells))
        return ["" if cell in (None, "nan") else cell for cell in cells]

    def numbers(place: int) -> Floats:
        column: Any = columns[place]
        if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
            values = np.asarray(column.to_numpy(), dtype=float)
            return np.where(np.isfinite(values), values, np.nan)
        return to_numbers(texts(place))

    def cells(row: int, count: int) -> Sequence[str]:
        return [texts(place)[row] for place in range(width if count < 0 else min(count, width))]

    def filled(row: int) -> int:
        length: int = width
        while length and np.isnan(grid[row, length - 1]) and not texts(length - 1)[row]:
            length -= 1
        return length

    grid = np.column_stack([numbers(place) for place in range(width)])
    rows = [Row(row + 2, grid[row, :length], partial(cells, row)) for row in range(height) if (length := filled(row))]
    return Sheet([Row(1, to_numbers(headings), lambda _: headings), *rows])

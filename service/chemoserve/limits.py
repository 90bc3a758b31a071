"""How much one request may ask for. The limits on bytes are settings."""

from chemosolve.errors import DataError
from chemosolve.samples import Samples
from chemosolve.training.options import Options

MAX_ROWS = 2_000_000
MAX_STRUCTURES = 200_000
MAX_COLUMNS = 2_000_000
MAX_VALUES = 400_000_000  # rows times columns
MAX_SMALLER_SIDE = 30_000  # of a training table: its Gram matrix is held
MAX_WORK = 2_000_000_000  # values, times permutations + 1


def check_size(samples: Samples, width: int) -> None:
    rows, most = len(samples), MAX_STRUCTURES if samples.kind == "smiles" else MAX_ROWS
    for count, limit, what in (
        (rows, most, "rows"),
        (width, MAX_COLUMNS, "columns"),
        (rows * width, MAX_VALUES, "values"),
    ):
        if count > limit:
            raise DataError(f"{samples.kind}: has {count:,} {what}; the limit is {limit:,}")


def check_work(samples: Samples, options: Options) -> None:
    stated = samples.axis if samples.axis is not None else samples.names
    width = 1000 if samples.kind == "smiles" else max(max(map(len, samples.rows)), 0 if stated is None else len(stated))
    check_size(samples, width)
    if min(len(samples), width) > MAX_SMALLER_SIDE:
        raise DataError(
            f"{samples.kind}: rows and columns cannot both be more than {MAX_SMALLER_SIDE:,}; bin the columns"
        )
    if (affordable := MAX_WORK // max(len(samples) * width, 1) - 1) < options.permutations:
        raise DataError(f"permutations: at most {affordable} are allowed for data of this size")

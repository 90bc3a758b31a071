"""How much one request may ask for. The limits on bytes are settings."""

import math
from collections.abc import Sequence
from itertools import count

from chemosolve.errors import DataError
from chemosolve.model.card import Fusion
from chemosolve.samples import Samples
from chemosolve.training.options import Options

MAX_ROWS = 2_000_000
MAX_STRUCTURES = 200_000
MAX_COLUMNS = 2_000_000
MAX_VALUES = 400_000_000  # rows times columns
MAX_GRID_VALUES = {"along": 100_000_000, "both": 20_000_000}  # of a two-dimensional training set
MAX_SMALLER_SIDE = 30_000  # of a training table: its Gram matrix is held
MAX_WORK = 2_000_000_000  # values, times permutations + 1


def check_size(samples: Samples, width: int) -> None:
    rows, most = len(samples), MAX_STRUCTURES if samples.kind == "smiles" else MAX_ROWS
    for amount, limit, what in (
        (rows, most, "rows"),
        (width, MAX_COLUMNS, "columns"),
        (rows * width, MAX_VALUES, "values"),
    ):
        if amount > limit:
            raise DataError(f"{samples.kind}: has {amount:,} {what}; the limit is {limit:,}")


def check_grid(rows: int, shape: Sequence[int], fuse: Fusion | None = None, seconds: float | None = None) -> None:
    """`seconds` is the time between the scans of a run that is being read."""
    (traces, points), most = shape, min(MAX_COLUMNS, MAX_GRID_VALUES[fuse or "along"] // min(rows, MAX_ROWS))
    if traces * points <= most:
        return
    factor = math.ceil(points / max(most // traces, 1))
    advice = f"average every {factor} points along each trace, for a shape of {[traces, math.ceil(points / factor)]}"
    if fuse == "both" or traces > most:
        factor = next(k for k in count(2) if math.ceil(traces / k) * math.ceil(points / k) <= most)
        advice = f"average blocks of {factor} x {factor}, for a shape of {[math.ceil(side / factor) for side in shape]}"
    elif seconds is not None:
        advice = f"set `time_step` to {math.ceil(11 * factor * seconds) / 10:g} s or more"
    raise DataError(f"shape: {rows} samples of {traces:,} x {points:,} are too many values to fit; {advice}")


def check_work(samples: Samples, options: Options) -> None:
    if samples.shape is not None:
        check_grid(len(samples), samples.shape, options.fuse)
    stated = samples.axis if samples.axis is not None else samples.names
    width = 1000 if samples.kind == "smiles" else max(max(map(len, samples.rows)), 0 if stated is None else len(stated))
    check_size(samples, width)
    if min(len(samples), width) > MAX_SMALLER_SIDE:
        raise DataError(
            f"{samples.kind}: rows and columns cannot both be more than {MAX_SMALLER_SIDE:,}; bin the columns"
        )
    if (affordable := MAX_WORK // max(len(samples) * width, 1) - 1) < options.permutations:
        raise DataError(f"permutations: at most {affordable} are allowed for data of this size")

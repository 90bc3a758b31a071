"""Timing and reporting that the benchmarks share."""

import time
import tracemalloc

import numpy as np


def best_time(function, budget=1.0, most=200, clock=time.perf_counter):
    """The shortest of as many runs as fit in `budget` seconds (at least one), and the last result."""
    times = []
    while not times or (sum(times) < budget and len(times) < most):
        start = clock()
        result = function()
        times.append(clock() - start)
    return min(times), result


def peak_megabytes(function):
    """The most that NumPy and Numba held at once during the call, beyond what they held before."""
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def header(*columns):
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    """One line of a Markdown table, with three significant digits."""
    text = [
        (f"{cell:,.0f}" if abs(cell) >= 100 else f"{cell:.3g}") if isinstance(cell, float) else str(cell)
        for cell in cells
    ]
    print("|", " | ".join(text), "|", flush=True)

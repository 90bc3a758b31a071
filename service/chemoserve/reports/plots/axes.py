"""Spectra on their real axes: names, customary directions, and more points than there are pixels."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from chemoserve.reports.plots.canvas import short
from chemosolve.arrays import Floats, Ints
from chemosolve.data.stack import Stack
from chemosolve.data.units import quantity_of

_NAMES = {
    "time": "Time ({})",
    "wavelength": "Wavelength ({})",
    "wavenumber": "Wavenumber (cm\u207b\u00b9)",
    "ppm": "Chemical shift (ppm)",
    "m/z": "m/z",
}
_DESCENDING = ("wavenumber", "ppm")
_BUCKETS = 1000
_CELLS = 120, 360


def axis_name(unit: str | None, unnamed: str) -> str:
    return _NAMES.get(quantity_of(unit), "Axis ({})").format(short(unit)) if unit else unnamed


def set_axis(axes: Axes, posted: Floats, unit: str | None, has_axis: bool = True) -> None:
    """Wavenumbers and chemical shifts fall from left to right. An axis without a unit runs as it was given."""
    descending = quantity_of(unit) in _DESCENDING if unit else posted[0] > posted[-1]
    axes.margins(x=0.005)
    axes.xaxis.set_inverted(bool(descending))
    axes.set_xlabel(axis_name(unit, "Axis (no unit given)" if has_axis else "Point number"))


def trace(axes: Axes, x: Floats, y: Floats, gaps: Ints | None = None, **style: Any) -> Artist:
    """Broken at the `gaps`. Of each run of points that share a pixel, only the extremes are drawn."""
    gaps = np.empty(0, dtype=np.int64) if gaps is None else gaps
    step = -(-len(x) // _BUCKETS)
    buckets = np.pad(y, (0, -len(y) % step), mode="edge").reshape(-1, step)
    extremes = np.stack([buckets.argmin(axis=1), buckets.argmax(axis=1)]) + np.arange(0, len(y), step)
    kept = np.unique(np.concatenate([extremes.ravel(), gaps - 1, gaps, [0, len(y) - 1]]))
    breaks = np.searchsorted(kept, gaps)
    return axes.plot(*(np.insert(part[kept].astype(float), breaks, np.nan) for part in (x, y)), **style)[0]


def surface(axes: Axes, stack: Stack, row: Floats, **style: Any) -> Any:
    """An arranged row as a map. A cell that stands for several points shows the one furthest from zero."""
    values, places = row.reshape(stack.shape), [stack.traces, stack.grid.points]
    for side, most in enumerate(_CELLS):
        starts = np.arange(0, values.shape[side], -(-values.shape[side] // most))
        low, high = np.minimum.reduceat(values, starts, side), np.maximum.reduceat(values, starts, side)
        values = np.where(high >= -low, high, low)
        places[side] = np.add.reduceat(places[side], starts) / np.diff(starts, append=len(places[side]))
    mesh = axes.pcolormesh(_edges(places[1]), _edges(places[0]), values, rasterized=True, **style)
    set_axis(axes, stack.grid.posted, stack.grid.unit, stack.grid.has_axis)
    axes.set_ylabel(axis_name(stack.trace_unit, "Trace"))
    return mesh


def _edges(centres: Floats) -> Floats:
    if len(centres) == 1:
        return np.add(centres, [-0.5, 0.5])
    beyond = np.pad(centres, 1, mode="reflect", reflect_type="odd")
    return (beyond[:-1] + beyond[1:]) / 2

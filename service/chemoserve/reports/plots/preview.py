"""A first look at uploaded files."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist

from chemoserve.ingest.entries import Entry
from chemoserve.reports.plots.axes import set_axis, trace
from chemoserve.reports.plots.canvas import colour, figure, finished, legend, line_style, short
from chemoserve.reports.plots.plot import Plot
from chemosolve.arrays import Floats
from chemosolve.data.samples import LARGEST_VALUE


def spectra(entries: Sequence[Entry], total: int) -> Plot:
    """Those that share the first one's unit. Runs of mass scans are summed over their masses."""
    first, labels = entries[0], sorted({entry.known.label or "" for entry in entries})
    entries = [entry for entry in entries if entry.unit == first.unit]
    axes, lines = (drawn := figure("wide")).subplots(), dict[str, Artist]()
    for entry in entries:
        x, y = _points(entry)
        style = line_style(labels.index(label := entry.known.label or ""))
        style.update(linewidth=0.6, alpha=0.7, rasterized=True)
        if entry.peaks:
            lines[label] = axes.vlines(x, 0, y, **style)
        elif len(x):
            lines[label] = trace(axes, x, y, **style)
    if any(lines):
        legend(axes, [(lines[label], label or "No label") for label in sorted(lines)])
    set_axis(axes, np.arange(2.0) if first.axis is None else first.axis, first.unit, first.axis is not None)
    axes.set_ylabel("Intensity" if first.masses is None else "Total ion current")
    shown = "All" if len(entries) == total else f"{len(entries)} of the {total:,}"
    return finished(drawn, "spectra", "Spectra", f"{shown} spectra, as they were read.")


def values(name: str, measured: Sequence[float]) -> Plot:
    axes = (drawn := figure("half", 0.8)).subplots()
    axes.stairs(*np.histogram(np.clip(measured, -LARGEST_VALUE, LARGEST_VALUE), "rice"), fill=True, color=colour(0))
    axes.set(xlabel=short(name), ylabel="Samples")
    return finished(drawn, "values", f"Values of {name}", f"From {min(measured):.4g} to {max(measured):.4g}.")


def _points(entry: Entry) -> tuple[Floats, Floats]:
    """In the order of the axis, without those that cannot be drawn."""
    y = np.atleast_2d(entry.row).sum(axis=0)
    x = np.arange(len(y), dtype=float) if entry.axis is None else entry.axis
    order = np.argsort(x)
    order = order[np.maximum(np.abs(x), np.abs(y))[order] <= LARGEST_VALUE]
    return x[order], y[order]

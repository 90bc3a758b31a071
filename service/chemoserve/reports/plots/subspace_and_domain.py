"""Where the training rows lie in the subspace and in the domain, and where a new sample does."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from chemoserve.reports.context import ReportContext
from chemoserve.reports.plots.acceptance import acceptance
from chemoserve.reports.plots.canvas import (
    INK,
    bars,
    figure,
    finished,
    legend,
    mark_sample,
    point_style,
    scatter,
    short,
)
from chemoserve.reports.plots.plot import Plot
from chemosolve.arrays import Floats
from chemosolve.model.domains.classes import ClassDomain

_MOST_RELEVANT = 15
Entries = list[tuple[Artist, str]]


def subspace(context: ReportContext, sample: Sequence[float] | None = None) -> Iterator[Plot]:
    if (coordinates := context.diagnostics.coordinates) is None:
        return
    axes, flat, entries = (drawn := figure("half")).subplots(), coordinates.shape[1] == 1, Entries()
    x, y = coordinates[:, 0], coordinates[:, -1]
    axes.set(xlabel="Axis 1", ylabel="Axis 2")
    if context.classes:
        spread = np.random.default_rng(0).uniform(-0.25, 0.25, len(x))
        for index, (label, code) in enumerate(context.classes):
            own = context.codes == code
            heights = index + spread if flat else y
            entries.append((scatter(axes, x[own], heights[own], len(x), **point_style(index)), label))
        if flat:
            axes.set(yticks=[], ylabel="Class (spread out for visibility)")
    else:
        measured, name = context.diagnostics.truth[:, 0], f"Measured {short(context.targets[0])}"
        points = scatter(axes, x, measured if flat else y, c=measured, cmap="viridis")
        if flat:
            axes.set_ylabel(name)
        elif bar := drawn.colorbar(points, label=name).solids:
            bar.set(alpha=1)
    if sample is not None:
        mark = axes.axvline(sample[0], color=INK, linewidth=1.5) if flat else mark_sample(axes, *sample[:2])
        entries.insert(0, (mark, "This sample"))
    if entries:
        legend(axes, entries)
    caption = "The training rows under the final model. It was fitted to them, so this looks tidier than new data will."
    yield finished(drawn, "subspace", "The subspace", caption)


def named_relevance(context: ReportContext) -> Iterator[Plot]:
    if not (top := (context.card.relevance or [])[:_MOST_RELEVANT]):
        return
    axes = (drawn := figure("wide", 0.3 + 0.75 * len(top) / _MOST_RELEVANT)).subplots()
    bars(axes, [entry.name for entry in top], [entry.relevance for entry in top], longest=56)
    axes.set_xlabel("Relevance")
    yield finished(drawn, "relevance", "Relevance profile", f"The {len(top)} features that shape the subspace most.")


def domain(context: ReportContext, sample: Floats | None = None) -> Plot:
    """`sample` is a row's remoteness."""
    if isinstance(context.model.domain, ClassDomain):
        return acceptance(context, sample)
    axes = (drawn := figure("half")).subplots()
    if context.card.data.kind == "smiles":
        entries = _structure_domain(axes, context, sample)
        caption = "Each held-out compound, against its similarity to the five nearest of those that were trained on."
    else:
        entries = _column_domain(axes, context, sample)
        caption = "Held-out training rows. Beyond a dashed limit, a sample gets no reportable result."
    legend(axes, entries)
    return finished(drawn, "domain", "Applicability domain", caption)


def _inside_and_outside(axes: Axes, context: ReportContext, x: Floats, y: Floats) -> Entries:
    outside = context.diagnostics.outside
    return [
        (scatter(axes, x[rows], y[rows], **point_style(index)), name)
        for index, (rows, name) in enumerate([(~outside, "Inside"), (outside, "Outside")])
        if rows.any()
    ]


def _column_domain(axes: Axes, context: ReportContext, sample: Floats | None) -> Entries:
    residual, distance = context.diagnostics.remoteness.T
    entries = _inside_and_outside(axes, context, distance, residual)
    if sample is not None:
        entries.append((mark_sample(axes, sample[1], sample[0]), "This sample"))
    for limit in axes.axhline, axes.axvline:
        limit(1, color=INK, linewidth=0.7, linestyle="--")
    axes.set(xlabel="Score distance, over its limit", ylabel="Residual, over its limit")
    axes.set(xlim=(0, max(1.15, axes.get_xlim()[1])), ylim=(0, max(1.15, axes.get_ylim()[1])))
    return entries


def _structure_domain(axes: Axes, context: ReportContext, sample: Floats | None) -> Entries:
    diagnostics = context.diagnostics
    if context.classes:
        y, name = (diagnostics.out_of_fold * diagnostics.truth).sum(axis=1), "Probability of the true class"
    else:
        y, name = (diagnostics.out_of_fold - diagnostics.truth)[:, 0], f"Error in {short(context.targets[0])}"
    entries = _inside_and_outside(axes, context, 1 - diagnostics.remoteness[:, 0], y)
    if sample is not None:
        entries.append((axes.axvline(1 - sample[0], color=INK, linewidth=1.5), "This sample"))
    axes.set(xlabel="Similarity to the training compounds", ylabel=name)
    return entries

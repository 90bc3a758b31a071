"""Training on spectra and descriptor tables: their treatments, baselines and domain."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.errors import DataError
from chemosolve.linear import Affine
from chemosolve.model.card import Fusion, Method
from chemosolve.model.columns import ColumnReader, Layout, Table
from chemosolve.msr.path import RATIOS
from chemosolve.samples import Samples
from chemosolve.spectra.kernel import Similarities, learn_kernel
from chemosolve.spectra.operations import standard_normal_variate
from chemosolve.spectra.pipeline import Pipeline
from chemosolve.spectra.stack import Stack
from chemosolve.spectra.steps import Savgol, Scale, Snv, Sqrt, Step, shortest_stretch
from chemosolve.training import baselines
from chemosolve.training.checks import arrange, usable_rows
from chemosolve.training.domain import learn_domain
from chemosolve.training.nested import Entrant
from chemosolve.training.options import Options
from chemosolve.training.source import Vetting
from chemosolve.training.split import Split, View
from chemosolve.training.study import Study
from chemosolve.validation.replicates import join, plain_replicates

_AUTOSCALE, _PARETO, _SNV = Scale(step="autoscale"), Scale(step="pareto"), Snv(step="snv")
_SLOPE, _SQRT = Savgol(step="savgol", derivative=1), Sqrt(step="sqrt")
_SMALL = 400_000  # values; up to here more folds cost little, and they make the estimate less pessimistic
_TUNING_ROWS = 5000
_BOTH_WAYS_UNASKED = 5_000_000  # values times classes, up to which fusing in both directions is tried by default


def default_treatments(layout: Layout, X: Floats) -> list[list[Step]]:
    if isinstance(layout, Table):
        return [[_AUTOSCALE], [_SQRT, _AUTOSCALE]]  # the root tames counts, whose rare large values have leverage
    if shortest_stretch(X.shape[1], layout.gaps) < _SLOPE.window:
        return [[_AUTOSCALE], [_PARETO]]
    if isinstance(layout, Stack):
        return [[_PARETO], [_SQRT, _SNV, _PARETO]]
    # For absolute intensities, for bands on a drifting background, and for peaks of very unequal size.
    return [[_PARETO], [_SNV, _SLOPE, _AUTOSCALE], [_SQRT, _SNV, _PARETO]]


class Treatment:
    """The steps before the first that learns from the rows are applied once; the rest in every fold."""

    def __init__(self, steps: Sequence[Step], X: Floats, gaps: Ints, kernel: bool = False) -> None:
        self.steps, self.kernel, self._gaps = list(steps), kernel, gaps
        self.stack: Stack | None = None
        fixed = list(takewhile(lambda step: not step.learns, steps))
        self._fixed, self._X = Pipeline().learn_more(fixed, X, gaps)

    def split(self, train: Ints, held_out: Ints) -> Split:
        learned, X = Pipeline().learn_more(self.steps[len(self._fixed.operations) :], self._X[train], self._gaps)
        if self.kernel:
            widening = learn_kernel(X)
            learned, X = Pipeline(learned.operations + widening), Pipeline(widening)(X, {})
        gaps = np.arange(1, X.shape[1]) if self.kernel else self._gaps
        pipeline = Pipeline(self._fixed.operations + learned.operations)
        return Split(
            X, learned(self._X[held_out], {}), len(train) / len(self._X), gaps, state=pipeline, stack=self.stack
        )

    def fused_across(self, stack: Stack) -> "Treatment":
        twin = copy(self)
        twin.stack = stack
        return twin


class ColumnSource:
    tuning_rows = _TUNING_ROWS
    ridge_ratios: Sequence[float] = tuple(RATIOS)
    scaffolds: Ints | None = None

    def __init__(self, samples: Samples, method: Method, options: Options) -> None:
        self._layout, X, faults = arrange(samples, options)
        gaps, given = self._layout.gaps, options.preprocessing
        treatments = default_treatments(self._layout, X) if given is None else [given]
        rows = np.array(usable_rows(samples, faults, options))
        for steps in treatments:
            _find_untreatable(steps, X, rows, gaps, faults)
        self.faults: Mapping[int, str] = faults

        fingerprints = [hashlib.sha256(row + 0.0).digest() for row in X]  # + 0.0: minus zero is zero
        study = Study.of(samples, usable_rows(samples, faults, options), fingerprints)
        self._X = X = X[study.rows]
        alike = np.zeros(len(X), dtype=np.int64) if study.targets.codes is None else study.targets.codes
        comparable = standard_normal_variate(X)[0] if samples.kind == "spectra" else _AUTOSCALE.learn(X, gaps)(X)
        spaces = [comparable, X] if samples.kind == "spectra" else [comparable]
        self.study = replace(study, groups=join([study.groups, *(plain_replicates(space, alike) for space in spaces)]))
        self._linear = [Treatment(steps, X, gaps) for steps in treatments]
        # A given ridge asks for the paper's linear method, unless the kernel is asked for too.
        curved = samples.kind == "descriptors" and (options.ridge is None if options.kernel is None else options.kernel)
        with_kernel: list[View] = [Treatment(treatments[0], X, gaps, kernel=True)] if curved else []
        self.views: Sequence[View] = with_kernel if options.kernel else [*self._linear, *with_kernel]
        self._fuses = method == "fllr" and isinstance(self._layout, Stack)
        if self._fuses:
            self.views = self._by_fusion(options.fuse)
        self.n_folds = 8 if X.size <= _SMALL and samples.shape is None else 5

    def _by_fusion(self, asked: Fusion | None) -> list[Treatment]:
        """Neighbouring masses are unrelated. For any other traces, validation tells whether they are."""
        stack = self._layout
        assert isinstance(stack, Stack)
        both = [treatment.fused_across(stack) for treatment in self._linear]
        if asked is not None:
            return both if asked == "both" else self._linear
        affordable = self._X.size * len(self.study.names) <= _BOTH_WAYS_UNASKED
        return self._linear + both * (affordable and len(stack.traces) > 1 and not stack.holds_ions)

    def baselines(self) -> dict[str, Entrant]:
        if self.study.targets.codes is not None:
            return {
                "pls_da": Entrant(baselines.Pls(), self._linear),
                "lasso": Entrant(baselines.LASSO, self._linear),
                "elastic_net": Entrant(baselines.ELASTIC_NET, self._linear),
            }
        return {"pls": Entrant(baselines.Pls(), self._linear), "ridge": Entrant(baselines.Ridge(), self._linear)}

    def vet(self, view: View, final: Split, folds: Ints) -> Vetting:
        assert isinstance(view, Treatment)
        pipeline: Pipeline = final.state
        aligning = view.steps[: len(pipeline.parts()[0].operations)]

        def seen(train: Ints) -> Floats:
            return (
                Pipeline().learn_more(aligning, self._X[train], self._layout.gaps)[0](self._X, {})
                if aligning
                else self._X
            )

        learned = learn_domain(
            seen, folds, spectra=not isinstance(self._layout, Table), intensity_matters=not pipeline.normalises
        )
        domain, measures = learned.domain, learned.out_of_fold
        return Vetting(
            ColumnReader(self._layout, pipeline, domain),
            domain.remoteness(measures),
            domain.objections(measures),
        )

    def served(self, view: View, affine: Affine) -> Affine:
        return affine

    def attributes(self, final: Split, projection: Affine) -> tuple[Floats, Callable[[int], str]]:
        layout = self._layout
        if not isinstance(layout, Table):
            return projection.coef, layout.name
        coef, last = projection.coef, final.state.operations[-2:]
        if last and isinstance(last[0], Similarities):
            coef = last[0].mean_slope(last[1].before(projection).coef)
        return coef, layout.names.__getitem__ if layout.names else str

    def options(self, view: View) -> dict[str, Any]:
        assert isinstance(view, Treatment)
        return {
            "preprocessing": view.steps,
            "kernel": view.kernel if isinstance(self._layout, Table) else None,
            "fuse": ("both" if view.stack else "along") if self._fuses else None,
        }

    def mean_spectra(self) -> Floats | None:
        if isinstance(self._layout, Table):
            return None
        targets = self.study.targets
        members = np.ones((1, len(self._X))) if targets.codes is None else targets.values.T
        return np.asarray(members @ self._X / members.sum(axis=1, keepdims=True), dtype=np.float32)

    def facts(self) -> dict[str, Any]:
        layout = self._layout
        if isinstance(layout, Table):
            return {"columns": layout.width, "names": layout.names and list(layout.names)}
        span = layout.grid.posted[[0, -1]].tolist() if layout.grid.has_axis else None
        facts = {"columns": layout.width, "axis_range": span, "axis_unit": layout.grid.unit}
        if isinstance(layout, Stack):
            shape, span = [len(layout.traces), layout.grid.width], layout.traces[[0, -1]].tolist()
            facts |= {"shape": shape, "trace_range": span, "trace_unit": layout.trace_unit}
        return facts


def _find_untreatable(steps: Sequence[Step], X: Floats, rows: Ints, gaps: Ints, faults: dict[int, str]) -> None:
    """Add the rows on which a step fails to `faults`."""
    last = max((count for count, step in enumerate(steps, start=1) if step.can_fail), default=0)
    X = X[rows] if last else X
    for step in steps[:last]:
        failed: dict[int, str] = {}
        X = np.delete(Pipeline((step.learn(X, gaps),))(X, failed), list(failed), axis=0)
        faults.update({int(rows[index]): why for index, why in failed.items()})
        if not len(rows := np.delete(rows, list(failed))):
            raise DataError(f"preprocessing: fails on every row; {failed[0]}")

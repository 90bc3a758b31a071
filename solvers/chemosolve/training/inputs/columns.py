"""Training on spectra and descriptor tables: their treatments, baselines and domain."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.data.descriptors import Descriptors
from chemosolve.data.grid import Grid
from chemosolve.data.labels import find_classes
from chemosolve.data.samples import Samples
from chemosolve.data.stack import Stack
from chemosolve.errors import DataError
from chemosolve.identity.limits import Members
from chemosolve.identity.views import identity_views
from chemosolve.linear import Affine
from chemosolve.model.card import Fusion, MethodName
from chemosolve.model.domains.classes import ClassDomain, IntensityLimits
from chemosolve.model.members import Member
from chemosolve.msr.learner import RATIOS
from chemosolve.preprocessing.base import shortest_stretch
from chemosolve.preprocessing.kernel import Similarities, Whitening, learn_kernel
from chemosolve.preprocessing.normalisation import Snv, standard_normal_variate
from chemosolve.preprocessing.pipeline import Pipeline
from chemosolve.preprocessing.pointwise import Sqrt
from chemosolve.preprocessing.savgol import Savgol
from chemosolve.preprocessing.scaling import Scale
from chemosolve.preprocessing.steps import Step
from chemosolve.training import baselines
from chemosolve.training.checks import Arranged, challenge_rows, usable_rows
from chemosolve.training.inputs.inputs import HeldOutDomain
from chemosolve.training.options import Options
from chemosolve.training.training_set import TrainingSet
from chemosolve.validation.nested import Search
from chemosolve.validation.replicates import join, plain_replicates
from chemosolve.validation.tuning import Split, View

_AUTOSCALE, _PARETO, _SNV = Scale(step="autoscale"), Scale(step="pareto"), Snv(step="snv")
_SLOPE, _SQRT = Savgol(step="savgol", derivative=1), Sqrt(step="sqrt")
_SMALL = 400_000  # values; up to here more folds cost little, and they make the estimate less pessimistic
_TUNING_ROWS = 5000
_BOTH_WAYS_UNASKED = 5_000_000  # values times classes, up to which fusing in both directions is tried by default


def default_treatments(layout: Grid | Stack | Descriptors, X: Floats) -> list[list[Step]]:
    if isinstance(layout, Descriptors):
        return [[_AUTOSCALE], [_SQRT, _AUTOSCALE]]  # the root tames counts, whose rare large values have leverage
    if shortest_stretch(X.shape[1], layout.gaps) < _SLOPE.window:
        return [[_AUTOSCALE], [_PARETO]]
    if isinstance(layout, Stack):
        return [[_PARETO], [_SQRT, _SNV, _PARETO]]
    # For absolute intensities, for bands on a drifting background, and for peaks of very unequal size.
    return [[_PARETO], [_SNV, _SLOPE, _AUTOSCALE], [_SQRT, _SNV, _PARETO]]


class TreatedView:
    """The steps before the first that learns from the rows are applied once; the rest in every fold."""

    def __init__(self, steps: Sequence[Step], X: Floats, gaps: Ints, kernel: bool = False) -> None:
        self.steps, self.kernel, self._gaps = list(steps), kernel, gaps
        self.stack: Stack | None = None
        fixed = list(takewhile(lambda step: not step.learns, steps))
        self._fixed, self.X = Pipeline().learn_more(fixed, X, gaps)

    def split(self, train: Ints, held_out: Ints) -> Split:
        learned, X = Pipeline().learn_more(self.steps[len(self._fixed.operations) :], self.X[train], self._gaps)
        if self.kernel:
            widening = learn_kernel(X)
            learned, X = Pipeline(learned.operations + widening), Pipeline(widening)(X, {})
        gaps = np.arange(1, X.shape[1]) if self.kernel else self._gaps
        pipeline = Pipeline(self._fixed.operations + learned.operations)
        gaps, n_traces = (self.stack.grid.gaps, len(self.stack.traces)) if self.stack else (gaps, 0)
        return Split(X, learned(self.X[held_out], {}), len(train) / len(self.X), gaps, n_traces, treatment=pipeline)

    def fused_across(self, stack: Stack) -> "TreatedView":
        twin = copy(self)
        twin.stack = stack
        return twin


class ColumnInputs:
    tuning_rows = _TUNING_ROWS
    ridge_ratios: Sequence[float] = RATIOS
    scaffolds: Ints | None = None

    def __init__(self, samples: Samples, arranged: Arranged, method: MethodName, options: Options) -> None:
        self.layout, X, faults = arranged
        gaps, given = self.layout.gaps, options.preprocessing
        treatments = default_treatments(self.layout, X) if given is None else [given]
        aligned = max((count for count, step in enumerate(given or (), start=1) if step.step == "align"), default=0)
        self._correcting = (given or [])[:aligned]
        rows = np.array(usable_rows(samples, faults, options))
        for steps in treatments:
            _find_untreatable(steps, X, rows, gaps, faults)
        self.faults: Mapping[int, str] = faults

        fingerprints = [hashlib.sha256(row + 0.0).digest() for row in X]  # + 0.0: minus zero is zero
        challenges = challenge_rows(samples, usable := usable_rows(samples, faults, options), options)
        named = find_classes(labels := [(samples.labels or ())[row] for row in challenges], options.challenges)
        self.challenges, self.challenge_labels = X[challenges], [options.challenges[named[label]] for label in labels]
        known = TrainingSet.of(samples, sorted(set(usable) - set(challenges)), fingerprints)
        if known.targets.n_classes == 1:
            self._correcting = given or []  # with no members to treat the rows, the domain gets them treated
        self.X = X = X[known.rows]
        alike = np.zeros(len(X), dtype=np.int64) if known.targets.codes is None else known.targets.codes
        comparable = standard_normal_variate(X)[0] if samples.kind == "spectra" else _AUTOSCALE.learn(X, gaps)(X)
        spaces = [comparable, X] if samples.kind == "spectra" else [comparable]
        self.training_set = replace(
            known, groups=join([known.groups, *(plain_replicates(space, alike) for space in spaces)])
        )
        self._linear = [TreatedView(steps, X, gaps) for steps in treatments]
        # A given ridge asks for the paper's linear method, unless the kernel is asked for too.
        curved = samples.kind == "descriptors" and (options.ridge is None if options.kernel is None else options.kernel)
        with_kernel: list[View] = [TreatedView(treatments[0], X, gaps, kernel=True)] if curved else []
        self.views: Sequence[View] = with_kernel if options.kernel else [*self._linear, *with_kernel]
        self._fuses = method == "fllr" and isinstance(self.layout, Stack)
        if self._fuses:
            self.views = self._by_fusion(options.fuse)
        self.n_folds = 8 if X.size <= _SMALL and samples.shape is None else 5

    def _by_fusion(self, asked: Fusion | None) -> list[TreatedView]:
        """Neighbouring masses are unrelated. For any other traces, validation tells whether they are."""
        stack = self.layout
        assert isinstance(stack, Stack)
        both = [treatment.fused_across(stack) for treatment in self._linear]
        if asked is not None:
            return both if asked == "both" else self._linear
        affordable = self.X.size * len(self.training_set.names) <= _BOTH_WAYS_UNASKED
        return self._linear + both * (affordable and len(stack.traces) > 1 and not stack.holds_ions)

    def baselines(self) -> dict[str, Search]:
        if self.training_set.targets.codes is not None:
            return {
                "pls_da": Search(baselines.Pls(), self._linear),
                "lasso": Search(baselines.LASSO, self._linear),
                "elastic_net": Search(baselines.ELASTIC_NET, self._linear),
            }
        return {"pls": Search(baselines.Pls(), self._linear), "ridge": Search(baselines.Ridge(), self._linear)}

    @cached_property
    def _corrections(self) -> tuple[Pipeline, Floats]:
        return Pipeline().learn_more(self._correcting, self.X, self.layout.gaps)

    @property
    def corrected(self) -> Floats:
        return self._corrections[1]

    def _class_members(self, folds: Ints) -> Members:
        targets, groups, X = self.training_set.targets, self.training_set.groups, self.corrected
        n_traces = 0 if isinstance(self.layout, Descriptors) else self.layout.shape[0]
        views = identity_views(X, self.layout.gaps, n_traces, targets.n_classes > 1)
        codes = np.zeros_like(groups) if targets.codes is None else targets.codes
        return Members(
            views, [view(X, {}) for view in views], n_traces > 0, codes, targets.n_classes or 1, groups, folds
        )

    def comparable(self) -> Floats:
        """The corrected rows and then the challenges, normalised or autoscaled."""
        X = np.vstack([self.corrected, self._corrections[0](self.challenges, {})])
        return (
            standard_normal_variate(X)[0]
            if self.layout.kind == "spectra"
            else _AUTOSCALE.learn(self.corrected, self.layout.gaps)(X)
        )

    def learn_domain(self, members: Sequence[Member], folds: Ints, confidence: float) -> HeldOutDomain:
        corrections, names = self._corrections[0], self.training_set.names
        learned = self._class_members(folds).learn(confidence)
        normalises = corrections.normalises or all(
            isinstance(one.treatment, Pipeline) and one.treatment.normalises for one in members
        )
        intensity = (
            None
            if normalises or self.layout.kind != "spectra"
            else IntensityLimits.learn(self.corrected[~learned.wild])
        )
        domain = ClassDomain(learned.distances, names if self.training_set.targets.n_classes else (), intensity)
        position = domain.position(learned.measures)
        nearest = learned.distances.distances(learned.measures).argmin(axis=1)
        suspects = {row: f"it is like {names[nearest[row]]}" for row in np.flatnonzero(learned.mislabelled).tolist()}
        suspects |= dict.fromkeys(np.flatnonzero(learned.wild).tolist(), "it is far from all the others")
        return HeldOutDomain(corrections, domain, position, suspects, learned.members)

    def member(self, view: View, final: Split, scores: Affine, projection: Affine | None = None) -> Member:
        return Member(Pipeline(final.treatment.operations[len(self._correcting) :]), scores, projection)

    def attributes(self, member: Member) -> tuple[Floats, Callable[[int], str]]:
        assert isinstance(member.treatment, Pipeline) and member.projection is not None
        match member.treatment.operations:
            case (*_, Similarities() as similarities, Whitening() as whitening):
                return similarities.mean_slope(whitening.before(member.projection).coef), self.layout.name
        return member.projection.coef, self.layout.name

    def options(self, view: View) -> dict[str, Any]:
        assert isinstance(view, TreatedView)
        return {
            "preprocessing": view.steps,
            "kernel": view.kernel if isinstance(self.layout, Descriptors) else None,
            "fuse": ("both" if view.stack else "along") if self._fuses else None,
        }

    def mean_spectra(self) -> Floats | None:
        if isinstance(self.layout, Descriptors):
            return None
        targets = self.training_set.targets
        members = np.ones((1, len(self.X))) if targets.codes is None else targets.values.T
        return np.asarray(members @ self.X / members.sum(axis=1, keepdims=True), dtype=np.float32)

    def facts(self) -> dict[str, Any]:
        return self.layout.facts()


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

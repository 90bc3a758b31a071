"""Training on descriptor tables: their corrections and their views."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.data.descriptors import Descriptors
from chemosolve.data.samples import Samples, listing
from chemosolve.identity.views import identity_views
from chemosolve.model.domains.classes import ClassDomain
from chemosolve.model.members import Member
from chemosolve.preprocessing.concentrations import TableLog
from chemosolve.preprocessing.imputation import Imputation, Impute
from chemosolve.preprocessing.pipeline import Pipeline
from chemosolve.preprocessing.pointwise import Sqrt
from chemosolve.preprocessing.ranges import DropWild, Ranges
from chemosolve.preprocessing.scaling import Scale
from chemosolve.training.checks import Arranged
from chemosolve.training.inputs.columns import ColumnInputs, Steps
from chemosolve.training.inputs.inputs import HeldOutDomain
from chemosolve.training.inputs.views import TreatedView
from chemosolve.training.options import Options
from chemosolve.validation.tuning import View

_AUTOSCALE, _SQRT = Scale(step="autoscale"), Sqrt(step="sqrt")
_DROP_WILD, _LOG_WIDE = DropWild(step="drop_wild"), TableLog(step="log_wide")
_LOG_AMOUNTS, _LOG_RATIOS = TableLog(step="log_amounts"), TableLog(step="log_ratios")
_MOST_NAMED = 10


class DescriptorInputs(ColumnInputs):
    layout: Descriptors

    def __init__(self, samples: Samples, arranged: Arranged, options: Options) -> None:
        super().__init__(samples, arranged, options)
        # Challenges and skipped rows do not decide which cells a new row may lack.
        self.layout = Descriptors.learn(Samples("descriptors", self.X, names=samples.names), self.layout.width)
        self._ranges = Ranges.learn(self.corrected)
        self.notes += self._notes_on_gaps() + self._notes_on_ranges()

    def _plan(self, X: Floats, given: Steps | None) -> tuple[Steps, Sequence[Steps]]:
        correcting = [Impute(titles=self.layout.titles)] if np.isnan(X).any() else []
        if given is not None:
            return correcting, [given]
        # The root tames counts, whose rare large values have leverage.
        scales: list[Steps] = [[_LOG_WIDE], [_LOG_WIDE, _SQRT], [_LOG_AMOUNTS]]
        if Ranges.learn(X).wide.any():  # standards in a series of dilutions are wide too, and their response is linear
            scales.append([])
        return correcting, [[_DROP_WILD, *steps, _AUTOSCALE] for steps in scales]

    def _notes_on_gaps(self) -> list[str]:
        empty, titles = np.isnan(self.X), np.array(self.layout.titles)
        if not empty.any():
            return []
        rule = self.corrections.operations[0]
        assert isinstance(rule, Imputation)
        counts = [f"{titles[column]} ({count})" for column, count in enumerate(empty.sum(axis=0)) if count]
        notes = [f"Cells without a number were filled in, and new rows may have them too, in {listing(counts, 20)}."]
        if rule.censored.any():
            notes.append(
                f"The blanks in {listing(titles[rule.censored].tolist(), 20)} were taken to be below the limit, "
                "because the measured values look cut off there."
            )
        if rule.unused.any():
            notes.append(f"These columns have no value, and are ignored: {listing(titles[rule.unused].tolist(), 20)}.")
        return notes

    def _notes_on_ranges(self) -> list[str]:
        known, titles, notes = self.training_set, self.layout.titles, []
        treated = self._options.preprocessing is None and known.targets.n_classes != 1
        if wide := [titles[column] for column in np.flatnonzero(self._ranges.wide)]:
            how = ", so their logarithms were tried too" if treated else ""
            notes.append(f"These columns span orders of magnitude{how}: {listing(wide, _MOST_NAMED)}.")
        wild = sorted(np.argwhere(self._ranges.excess(self.corrected) > 1).tolist(), key=lambda at: known.rows[at[0]])
        cells = [
            f"{titles[column]} of {known.row_names([row])[0]} ({self.corrected[row, column]:g})" for row, column in wild
        ]
        if cells:
            how = ", so its median was used in their place" if treated else ""
            notes.append(
                f"Check these cells, which are far outside their column's range{how}: {listing(cells, _MOST_NAMED)}."
            )
        return notes

    @cached_property
    def further_views(self) -> Sequence[View]:
        ratios, logarithms = ([_DROP_WILD, step, _AUTOSCALE] for step in (_LOG_RATIOS, _LOG_AMOUNTS))
        curved = [self._view(logarithms, kernel=True)] if self._options.kernel is not False else []
        return [self._view(ratios), *curved]

    @cached_property
    def views(self) -> Sequence[View]:
        """A given ridge asks for the paper's linear method, unless the kernel is asked for too."""
        asked = self._options.kernel
        if not (self._options.ridge is None if asked is None else asked):
            return self.linear_views
        return [*([] if asked else self.linear_views), self._view(self._treatments[0], kernel=True)]

    def comparable(self, X: Floats) -> Floats:
        return _AUTOSCALE.learn(self.corrected, self.layout.gaps)(X)

    def _identity_views(self) -> list[Pipeline]:
        return identity_views(self.corrected, self.layout.gaps, 0, several_classes=False)

    def learn_domain(self, members: Sequence[Member], folds: Ints, confidence: float) -> HeldOutDomain:
        learned = super().learn_domain(members, folds, confidence)
        assert isinstance(learned.domain, ClassDomain)
        domain = replace(learned.domain, ranges=self._ranges)
        domain.object_to_wild_cells(learned.position, self.corrected, self.layout)
        return replace(learned, domain=domain)

    def treatment(self, view: View) -> list[dict[str, Any]]:
        return [step for step in super().treatment(view) if step["step"] != "impute"]

    def options(self, view: View) -> dict[str, Any]:
        assert isinstance(view, TreatedView)
        return {"preprocessing": [step for step in view.steps if not isinstance(step, Impute)], "kernel": view.kernel}

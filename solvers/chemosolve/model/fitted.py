"""The fitted model: a reader, an affine map, and a rule."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.errors import DataError
from chemosolve.linear import Affine
from chemosolve.model.columns import ColumnReader, Table
from chemosolve.model.reading import Reader, Reading
from chemosolve.model.results import Result
from chemosolve.model.verdicts import Rule
from chemosolve.model.windows import drivers
from chemosolve.samples import Samples


@dataclass(frozen=True)
class Prediction:
    results: list[Result]  # one per row, in order
    samples: list[Result] | None  # one per value of `replicates`


@dataclass(frozen=True)
class Model:
    reader: Reader
    scores: Affine  # features to class scores, or to values
    rule: Rule
    projection: Affine | None = None  # MSR: features to coordinates
    centre: Floats | None = None  # FLLR: the mean features of training, which explanations start from

    @cached_property
    def _scores(self) -> Affine:
        return self.reader.adapt(self.scores)

    @cached_property
    def _scores_and_projection(self) -> Affine:
        if self.projection is None:
            raise DataError("this model has no subspace to project into; train one with the method msr")
        return self.reader.adapt(Affine.stack([self.scores, self.projection]))

    def predict(self, samples: Samples, *, project: bool = False, explain: bool = False) -> Prediction:
        if samples.kind != self.reader.kind:
            raise DataError(f"{samples.kind}: this model takes {self.reader.kind}")
        reading = self.reader.read(samples, self._scores_and_projection if project else self._scores, explain)
        scores = reading.outputs[:, : len(self.scores.coef)]
        estimates = self.rule.estimates(scores, reading.remoteness)
        extras = dict(reading.extras)
        if project:
            extras["coordinates"] = reading.outputs[:, len(self.scores.coef) :].tolist()
        if explain and self.centre is not None:
            extras["windows"] = self._drivers(reading, scores)

        results: list[Result] = []
        for index, row in enumerate(estimates.tolist()):
            name = None if samples.ids is None else samples.ids[index]
            if index in reading.faults:
                results.append(self.rule.fail(name, reading.faults[index]))
            else:
                own = {field: entries[index] for field, entries in extras.items()}
                notes = (*samples.notes.get(index, ()), *reading.notes[index])
                results.append(self.rule.judge(name, row, reading.objections.get(index), notes, **own))
        if samples.replicates is None:
            return Prediction(results, None)
        rows_of = defaultdict(list)
        for index, name in enumerate(samples.replicates):
            if name.strip():  # rows without a value are not one sample
                rows_of[name].append(index)
        return Prediction(results, [self._combine(name, rows, results, estimates) for name, rows in rows_of.items()])

    def _drivers(self, reading: Reading, scores: Floats) -> Sequence[Any]:
        assert isinstance(self.reader, ColumnReader) and not isinstance(self.reader.layout, Table)
        assert self.centre is not None and reading.features is not None
        deviations = self.reader.finish(reading.features) - self.centre
        return list(drivers(self.reader.layout, self.scores.coef, deviations, scores))

    def _combine(self, name: str, rows: list[int], results: list[Result], estimates: Floats) -> Result:
        """One verdict on the mean of a sample's replicates, provided that they agree."""
        usable = [row for row in rows if results[row].status != "error"]
        if not usable:
            return self.rule.fail(name, "none of its replicates could be used")
        outside = sum(results[row].status == "outside_domain" for row in usable)
        doubt = None
        if outside:
            doubt = f"the replicates disagree: {outside} of {len(usable)} are outside the domain"
        elif not self.rule.agree(estimates[usable]):
            doubt = "the replicates disagree"
        objection = "so is each of its replicates" if outside == len(usable) else None
        notes = [f"from {len(usable)} of {len(rows)} replicates"]
        return self.rule.judge(name, np.mean(estimates[usable], axis=0).tolist(), objection, notes, doubt)

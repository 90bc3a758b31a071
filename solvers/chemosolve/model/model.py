"""A fitted model is a sequence of stages: layout, corrections, domain, members and decision."""

from functools import cached_property
from typing import Any

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.data.layout import Layout
from chemosolve.data.samples import Samples
from chemosolve.errors import DataError
from chemosolve.linear import Affine
from chemosolve.model.decisions.decision import Decision, Outputs
from chemosolve.model.domains.domain import Domain, Position
from chemosolve.model.members import Member, Treatment, merged
from chemosolve.model.predictions import Predictions, judge
from chemosolve.model.windows import drivers
from chemosolve.molecules.describing import described
from chemosolve.preprocessing.pipeline import Pipeline
from chemosolve.stored import stored


@stored("model")
class Model:
    layout: Layout
    corrections: Pipeline  # they make rows comparable, so they come before the domain
    domain: Domain
    members: tuple[Member, ...]
    decision: Decision

    @cached_property
    def effort(self) -> float:
        return self.layout.effort + self.corrections.effort + sum(treatment.effort for treatment, _ in self._maps)

    @cached_property
    def projection(self) -> Affine | None:
        return next((member.projection for member in self.members if member.projection is not None), None)

    @cached_property
    def windowed(self) -> Member | None:
        """The member whose windows explain a verdict."""
        return next((member for member in self.members if member.centre is not None), None)

    @cached_property
    def empty_outputs(self) -> Outputs:
        """For no rows at all, which shows their names and shapes."""
        details, nowhere = (
            self.layout.details([], explain=False),
            Position(np.zeros(0), np.zeros((0, self.domain.n_measures)), {}),
        )
        outputs = judge(self.decision, np.zeros((0, len(self.decision.names))), nowhere, details=details).outputs()
        return outputs | ({} if self.projection is None else {"coordinates": np.zeros((0, len(self.projection.coef)))})

    @cached_property
    def _maps(self) -> list[tuple[Treatment, Affine]]:
        return merged(self.members)

    @cached_property
    def _projecting_maps(self) -> list[tuple[Treatment, Affine]]:
        if self.projection is None:
            raise DataError("this model has no subspace to project into; train one with the `method` msr")
        return merged(self.members, len(self.projection.coef))

    def predict(self, samples: Samples, *, project: bool = False, explain: bool = False) -> Predictions:
        if samples.kind != self.layout.kind:
            raise DataError(f"{samples.kind}: this model takes {self.layout.kind}")
        samples, rows, most = described(samples), range(len(samples)), self.layout.block_rows
        if len(rows) <= most:
            found = self._predict(samples, project, explain)
        else:
            blocks = (samples.take(rows[first : first + most]) for first in rows[::most])
            found = Predictions.concatenate([self._predict(block, project, explain) for block in blocks])
        return found if samples.replicates is None else found.with_joint_verdicts(samples.replicates)

    def _predict(self, samples: Samples, project: bool, explain: bool) -> Predictions:
        rows, faults, notes = self.layout.arrange(samples)
        rows = self.corrections(rows, faults)
        position = self.domain.locate(rows)
        first, *others = (
            treatment.apply(rows, affine, faults)
            for treatment, affine in (self._projecting_maps if project else self._maps)
        )
        outputs, n_scores = sum(others, first), len(self.decision.names)
        details = self.layout.details(rows, explain)
        if project:
            details["coordinates"] = outputs[:, n_scores:].tolist()
        if explain and self.windowed is not None:
            details["windows"] = self._drivers(self.windowed, rows, outputs[:, :n_scores])
        said = [[*samples.notes.get(row, ()), *notes] for row in range(len(samples))]
        return judge(self.decision, outputs[:, :n_scores], position, samples.ids, said, faults, details)

    def _drivers(self, member: Member, rows: Floats, scores: Floats) -> list[Any]:
        assert isinstance(member.treatment, Pipeline) and member.centre is not None
        deviations = np.subtract(member.treatment(rows, {}), member.centre)
        return list(drivers(self.layout, member.scores.coef, deviations, scores))

"""The rules that turn a model's outputs into something that can be reported, or say that they cannot be."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.linear import softmax
from chemosolve.model.results import ClassResult, Status, ValueResult
from chemosolve.samples import listing
from chemosolve.validation.metrics import per_target

Row = list[Any]  # one row's estimates, as plain numbers
LEAST_ODDS = 3.0  # of a reported class over each of the others


def _status(objection: str | None, doubt: str | None, notes: Sequence[str]) -> tuple[Status, list[str]]:
    if objection:
        return "outside_domain", [*notes, f"outside the domain: {objection}"]
    if doubt:
        return "inconclusive", [*notes, doubt]
    return "ok", [*notes]


@dataclass(frozen=True)
class ClassRule:
    classes: tuple[str, ...]
    thresholds: tuple[float, ...]  # the probability below which each class is ruled out
    confidence: float
    informative: bool  # the model did better than chance

    @cached_property
    def by_label(self) -> list[tuple[str, int]]:
        return sorted((label, code) for code, label in enumerate(self.classes))

    def estimates(self, scores: Floats, remoteness: Floats) -> Floats:
        return softmax(scores)

    def judge(
        self,
        name: str | None,
        row: Row,
        objection: str | None,
        notes: Sequence[str],
        doubt: str | None = None,
        **extras: Any,
    ) -> ClassResult:
        best = row.index(max(row))
        estimate = self.classes[best]
        near = row[best] / LEAST_ODDS
        rivals = [
            label for label, code in self.by_label if code != best and row[code] >= min(self.thresholds[code], near)
        ]
        if not self.informative:
            doubt = "in validation the model was no better than chance"
        elif rivals and not doubt:
            doubt = f"{listing(rivals)} cannot be ruled out at a confidence of {self.confidence:.3g}"
        elif row[best] <= 0.5 and not doubt:
            doubt = f"{estimate} is less probable than the other classes together"
        status, notes = _status(objection, doubt, notes)
        probabilities = {label: row[code] for label, code in self.by_label}
        return ClassResult(name, status, estimate if status == "ok" else None, estimate, probabilities, notes, **extras)

    def fail(self, name: str | None, error: str) -> ClassResult:
        return ClassResult(name, "error", None, None, None, [], error)

    def agree(self, rows: Floats) -> bool:
        return len(set(rows.argmax(axis=1).tolist())) == 1


@dataclass(frozen=True)
class ValueRule:
    names: tuple[str, ...]
    widths: Floats  # (targets, 1 + measures) half an interval: a constant, and a slope in each remoteness
    lowest: tuple[float, ...]  # estimates beyond these are extrapolation
    highest: tuple[float, ...]
    confidence: float
    uninformative: tuple[str, ...]  # the targets that were predicted no better than by chance

    def estimates(self, values: Floats, remoteness: Floats) -> Floats:
        """(rows, targets, 3): the estimate, and the ends of its interval."""
        half = self.widths[:, 0] + np.matvec(self.widths[:, 1:], remoteness)
        estimates = np.empty((*values.shape, 3))
        estimates[..., 0], estimates[..., 1], estimates[..., 2] = values, values - half, values + half
        return estimates

    def judge(
        self,
        name: str | None,
        row: Row,
        objection: str | None,
        notes: Sequence[str],
        doubt: str | None = None,
        **extras: Any,
    ) -> ValueResult:
        values = [target[0] for target in row]
        for value, lowest, highest in zip(values, self.lowest, self.highest, strict=True):
            if not (objection or lowest <= value <= highest):
                objection = "the estimate is beyond the training values by more than the model's own error"
        if self.uninformative:
            doubt = f"in validation the model was no better than chance for {listing(self.uninformative)}"
        status, notes = _status(objection, doubt, notes)
        estimate, interval = (
            per_target(values, self.names),
            per_target([target[1:] for target in row], self.names),
        )
        return ValueResult(name, status, estimate if status == "ok" else None, estimate, interval, notes, **extras)

    def fail(self, name: str | None, error: str) -> ValueResult:
        return ValueResult(name, "error", None, None, None, [], error)

    def agree(self, rows: Floats) -> bool:
        """Do the intervals have a value in common?"""
        return bool(np.all(rows[..., 1].max(axis=0) <= rows[..., 2].min(axis=0)))


Rule = ClassRule | ValueRule

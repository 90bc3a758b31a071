"""Scoring verdicts against the truth: those of cross-validation, or of an independent labelled set."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.errors import DataError
from chemosolve.labels import find_classes
from chemosolve.model.results import ClassResult, Result, Status, ValueResult
from chemosolve.model.verdicts import ClassRule, Rule, ValueRule
from chemosolve.samples import Samples, listing
from chemosolve.validation.metrics import Figures, PerTarget, class_figures, per_target, value_figures
from chemosolve.validation.replicates import stated_groups


class Scores(Figures):
    """Figures over every row that has an estimate, and what became of the rows."""

    rows: int
    independent_samples: int
    statuses: dict[str, int]
    wrongly_ok: dict[str, float] | None = None
    """For each class, the share of its rows that were `ok` with another label."""
    coverage: PerTarget | None = None
    """The share of intervals that hold the true value."""


def evaluate(rule: Rule, results: Sequence[Result], samples: Samples) -> Scores:
    groups = stated_groups(samples)
    if isinstance(rule, ClassRule):
        if samples.labels is None:
            raise DataError("labels: required, since this model classifies")
        codes = find_classes(samples.labels, rule.classes)
        stated = {label for label, result in zip(samples.labels, results, strict=True) if not result.error}
        if unknown := sorted(stated - codes.keys()):
            raise DataError(f"labels: the model does not know {listing(unknown)}; it has {listing(rule.classes, 20)}")
        return score(rule, results, np.array([codes.get(label, 0) for label in samples.labels]), groups)
    if samples.values is None or samples.values.shape[1] != len(rule.names):
        raise DataError(f"values: required, with {len(rule.names)} for each row ({listing(rule.names)})")
    names = samples.target_names or rule.names
    if len(names) == 1 and (rule.names == ("value",) or names[0].casefold() == rule.names[0].casefold()):
        names = rule.names  # a lone target that was never named can go by any name
    if set(names) != set(rule.names):
        raise DataError(f"target_names: the model's targets are {listing(rule.names, 20)}")
    return score(rule, results, samples.values[:, [names.index(name) for name in rule.names]], groups)


def score(rule: Rule, results: Sequence[Result], truth: Any, groups: Ints) -> Scores:
    """`truth` holds class codes, or rows of values."""
    usable = [row for row, result in enumerate(results) if result.status != "error"]
    if not usable:
        raise DataError(f"no row could be used; the first: {results[0].error}")
    scored: Any = [results[row] for row in usable]
    if isinstance(rule, ClassRule):
        figures = _class_scores(rule, scored, truth[usable], groups[usable])
    else:
        figures = _value_scores(rule, scored, truth[usable], groups[usable])
    counts = Counter(result.status for result in results)
    statuses = {status: counts[status] for status in get_args(Status)}
    return Scores(**figures, rows=len(results), independent_samples=len(np.unique(groups[usable])), statuses=statuses)


def _class_scores(rule: ClassRule, results: list[ClassResult], truth: Ints, groups: Ints) -> dict[str, Any]:
    estimate = np.array([rule.classes.index(str(result.estimate)) for result in results])
    wrong = np.array([result.status == "ok" for result in results]) & (estimate != truth)
    wrongly_ok = {rule.classes[code]: float(wrong[truth == code].mean()) for code in np.unique(truth)}
    return {
        **dict(class_figures(truth, estimate, groups, rule.classes)),
        "wrongly_ok": dict(sorted(wrongly_ok.items())),
    }


def _value_scores(rule: ValueRule, results: list[ValueResult], truth: Floats, groups: Ints) -> dict[str, Any]:
    def by_target(entries: list[Any]) -> Floats:
        return np.array([list(entry.values()) if isinstance(entry, dict) else [entry] for entry in entries])

    estimate, ends = by_target([r.estimate for r in results]), by_target([r.interval for r in results])
    covered = (ends[..., 0] <= truth) & (truth <= ends[..., 1])
    return {
        **dict(value_figures(truth, estimate, groups, rule.names)),
        "coverage": per_target(covered.mean(axis=0).tolist(), rule.names),
    }

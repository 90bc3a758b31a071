"""Nested cross-validation: each fold is predicted by a model that was tuned without it.

The inner folds are the remaining outer ones. The fit that leaves out folds i and j then serves twice, to tune
for i on j and for j on i, which halves the work.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from chemosolve import parallel
from chemosolve.arrays import Bools, Floats, Ints
from chemosolve.targets import Targets
from chemosolve.training.learners import Fit, Learner
from chemosolve.training.split import Split, View
from chemosolve.validation.paths import simplest_within_noise

Progress = Callable[[str, float], None]  # the stage, and the share of all the work that is done

_TUNING_SHARE = 0.7


@dataclass(frozen=True)
class Entrant:
    learner: Learner
    views: Sequence[View]


@dataclass(frozen=True)
class Choice:
    view: View
    candidates: list[tuple[int, int]]  # line and step, for each part of the targets
    losses: Floats  # (steps, rows) held out, along the first part's line


@dataclass(frozen=True)
class Outcome:
    choice: Choice  # for all the rows
    out_of_fold: Floats  # class scores, or values
    fold_coefs: list[Floats]


def parts(targets: Targets) -> list[Targets]:
    """Numeric targets are each tuned and fitted alone: the best penalty for one can ruin another."""
    return [targets] if targets.codes is not None else [Targets(column[:, None]) for column in targets.values.T]


def fit_parts(learner: Learner, split: Split, targets: Targets, choice: Choice) -> list[Fit]:
    return [learner.fit(split, part, *at) for part, at in zip(parts(targets), choice.candidates, strict=True)]


def cross_validate(
    entrants: Mapping[str, Entrant], targets: Targets, folds: Ints, tuned_on: Bools, progress: Progress
) -> dict[str, Outcome]:
    """Only the rows `tuned_on` take part in tuning; the outer folds use all."""
    n_folds = int(folds.max()) + 1
    views = list(dict.fromkeys(view for entrant in entrants.values() for view in entrant.views))
    pairs = list(combinations(range(n_folds), 2))
    held_out = {pair: np.flatnonzero(tuned_on & np.isin(folds, pair)) for pair in pairs}
    tasks = [(pair, view) for pair in pairs for view in views]
    tuned = _counter(progress, "tuning", 0.0, _TUNING_SHARE, len(tasks))
    validated = _counter(progress, "validating", _TUNING_SHARE, 1.0, n_folds)

    def tune(task: tuple[tuple[int, int], View]) -> dict[str, Floats]:
        pair, view = task
        train, test = np.flatnonzero(tuned_on & ~np.isin(folds, pair)), held_out[pair]
        split, own = (
            view.split(train, test),
            list(zip(parts(targets[train]), parts(targets[test]), strict=True)),
        )
        losses = {
            name: np.array([entrant.learner.losses(split, *part) for part in own])
            for name, entrant in entrants.items()
            if view in entrant.views
        }
        tuned()
        return losses

    def choose(name: str, without: int | None) -> Choice:
        """From the fits that never saw the fold `without`, scored on the other folds."""
        usable = [pair for pair in pairs if without is None or without in pair]
        by_view = {}
        for view in entrants[name].views:
            total = np.zeros((*losses[pairs[0], view][name].shape[:-1], int(tuned_on.sum())))
            for pair in usable:
                total[..., np.searchsorted(np.flatnonzero(tuned_on), held_out[pair])] += losses[pair, view][name]
            by_view[view] = total[..., folds[tuned_on] != without] / (n_folds - 1 if without is None else 1)
        return _best(by_view, entrants[name].learner.caution)

    def validate(fold: int) -> dict[str, tuple[Floats, Floats]]:
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        choices, found = {name: choose(name, fold) for name in entrants}, {}
        for view in dict.fromkeys(choice.view for choice in choices.values()):
            split = view.split(train, test)
            for name in (name for name, choice in choices.items() if choice.view is view):
                fits = fit_parts(entrants[name].learner, split, targets[train], choices[name])
                found[name] = np.hstack([fit.scores(split.held_out) for fit in fits]), fits[0].scores.coef
            del split  # before the next is built
        validated()
        return found

    with parallel.threads() as run:
        losses = dict(zip(tasks, run(tune, tasks), strict=True))
        by_fold = run(validate, range(n_folds))
    original_order = np.argsort(np.argsort(folds, kind="stable"))
    return {
        name: Outcome(
            choose(name, None),
            np.concatenate([found[name][0] for found in by_fold])[original_order],
            [found[name][1] for found in by_fold],
        )
        for name in entrants
    }


def _best(losses: Mapping[View, Floats], caution: float) -> Choice:
    """Each array is (parts, lines, steps, rows). One view serves all parts, by their geometric mean."""
    means = {view: table.mean(axis=-1) for view, table in losses.items()}
    view = min(means, key=lambda view: np.log(means[view].min(axis=(1, 2)) + 1e-300).sum())
    lines = means[view].min(axis=2).argmin(axis=1).tolist()
    return Choice(
        view,
        [(line, simplest_within_noise(part[line], caution)) for part, line in zip(losses[view], lines, strict=True)],
        losses[view][0, lines[0]].copy(),
    )


def _counter(progress: Progress, stage: str, start: float, end: float, total: int) -> Callable[[], None]:
    shares, lock = iter(np.linspace(start, end, total + 1)[1:].tolist()), threading.Lock()

    def count() -> None:
        with lock:
            progress(stage, next(shares))

    return count


def portion(progress: Progress, start: float, end: float, stage: str | None = None) -> Progress:
    """Progress of a part of the work, reported as a span of the whole."""
    return lambda own_stage, done: progress(stage or own_stage, start + done * (end - start))

"""Every pass of validation: the model beside its baselines, by scaffold, and on shuffled targets."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from chemosolve.arrays import Bools, Floats, Ints
from chemosolve.model.card import PermutationTest, ScaffoldValidation
from chemosolve.targets import Targets
from chemosolve.training.learners import Learner
from chemosolve.training.nested import Entrant, Outcome, Progress, cross_validate, portion
from chemosolve.training.options import Options
from chemosolve.training.source import Source
from chemosolve.training.study import Study
from chemosolve.validation.folds import assign_folds
from chemosolve.validation.metrics import Figures, class_figures, value_figures
from chemosolve.validation.replicates import by_first_appearance, join

MAIN = "main"
_FEWEST_SCAFFOLDS = 5


@dataclass(frozen=True)
class Assessment:
    folds: Ints
    main: Outcome
    baselines: dict[str, Figures]
    scaffold: ScaffoldValidation | None
    permutation_test: PermutationTest | None


def assess(source: Source, learner: Learner, options: Options, progress: Progress) -> Assessment:
    study, main = source.study, Entrant(learner, source.views)
    entrants = {MAIN: main, **source.baselines()}
    passes = np.cumsum([1, source.scaffolds is not None, options.permutations / 2])  # in units of the first
    first, second, _ = (passes / passes[-1]).tolist()
    folds = assign_folds(study.targets.strata, study.groups, source.n_folds, options.seed)
    outcomes = cross_validate(
        entrants, study.targets, folds, tuning_sample(folds, source.tuning_rows), portion(progress, 0, first)
    )
    scaffold = by_scaffold(source, entrants, options.seed, portion(progress, first, second, "validating by scaffold"))
    shuffling, observed = portion(progress, second, 1, "permutation test"), outcomes[MAIN].out_of_fold
    permuted = permutation_test(source, main, observed, options.permutations, options.seed, shuffling)
    return Assessment(folds, outcomes[MAIN], baseline_figures(study, outcomes), scaffold, permuted)


def tuning_sample(folds: Ints, most: int) -> Bools:
    """At most about `most` rows, equally many from each fold."""
    chosen = np.zeros(len(folds), dtype=bool)
    rng, per_fold = np.random.default_rng(0), len(folds) if len(folds) <= most else most // (folds.max() + 1)
    for fold in range(folds.max() + 1):
        chosen[rng.permutation(np.flatnonzero(folds == fold))[:per_fold]] = True
    return chosen


def figures(study: Study, out_of_fold: Floats) -> Figures:
    if study.targets.codes is None:
        return value_figures(study.targets.values, out_of_fold, study.groups, study.names)
    return class_figures(study.targets.codes, out_of_fold.argmax(axis=1), study.groups, study.names)


def baseline_figures(study: Study, outcomes: Mapping[str, Outcome]) -> dict[str, Figures]:
    return {name: figures(study, outcome.out_of_fold) for name, outcome in outcomes.items() if name != MAIN}


def by_scaffold(
    source: Source, entrants: Mapping[str, Entrant], seed: int, progress: Progress
) -> ScaffoldValidation | None:
    if source.scaffolds is None:
        return None
    study, groups = source.study, join([source.scaffolds, source.study.groups])
    if groups.max() + 1 < _FEWEST_SCAFFOLDS:
        return None
    folds = assign_folds(study.targets.strata, groups, source.n_folds, seed)
    outcomes = cross_validate(entrants, study.targets, folds, tuning_sample(folds, source.tuning_rows), progress)
    return ScaffoldValidation(
        **dict(figures(study, outcomes[MAIN].out_of_fold)),
        scaffolds=int(source.scaffolds.max()) + 1,
        baselines=baseline_figures(study, outcomes),
    )


def permutation_test(
    source: Source, main: Entrant, observed: Floats, count: int, seed: int, progress: Progress
) -> PermutationTest | None:
    """How often the whole procedure does as well on shuffled targets. Rows of one sample are shuffled as one."""
    if not count:
        return None
    study, rng = source.study, np.random.default_rng(seed)
    units = by_first_appearance(zip(study.groups.tolist(), map(bytes, study.targets.values), strict=True))
    leaders, as_good = np.unique(units, return_index=True)[1], 0
    for done in range(count):
        shuffled = study.targets[rng.permutation(leaders)[units]]
        part = portion(progress, done / count, (done + 1) / count)
        # Folds that are balanced for the true targets alone would hold back every shuffle, and flatter the model.
        folds = assign_folds(shuffled.strata, study.groups, source.n_folds, seed)
        outcome = cross_validate({MAIN: main}, shuffled, folds, tuning_sample(folds, source.tuning_rows), part)[MAIN]
        as_good += _merit(shuffled, outcome.out_of_fold) >= _merit(study.targets, observed)
    return PermutationTest(permutations=count, p_value=(as_good + 1) / (count + 1))


def _merit(targets: Targets, out_of_fold: Floats) -> tuple[float, float]:
    """Balanced accuracy and, to settle its many ties, the Brier score; or r2 up to a constant."""
    if targets.codes is None:
        return 0.0, -float(targets.loss(out_of_fold, targets.units).mean())
    right = out_of_fold.argmax(axis=1) == targets.codes
    accuracy = np.mean([right[targets.codes == code].mean() for code in np.unique(targets.codes)])
    return round(float(accuracy), 9), round(-float(targets.score_loss(out_of_fold).mean()), 9)

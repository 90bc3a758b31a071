"""Every pass of validation: the model beside its baselines, by scaffold, and on shuffled targets."""

from dataclasses import dataclass

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.data.targets import Targets
from chemosolve.model.card import PermutationTest, ScaffoldValidation
from chemosolve.model.decisions.decision import decision_for
from chemosolve.progress import Progress, portion
from chemosolve.training.inputs.inputs import Inputs
from chemosolve.training.methods.method import Method, Validated
from chemosolve.training.options import Options
from chemosolve.training.training_set import TrainingSet
from chemosolve.validation.folds import assign_folds
from chemosolve.validation.metrics import Figures, widened_for_folds
from chemosolve.validation.replicates import by_first_appearance, join

_FEWEST_SCAFFOLDS = 5


@dataclass(frozen=True)
class Assessment:
    folds: Ints
    validated: Validated
    baselines: dict[str, Figures]
    scaffold: ScaffoldValidation | None
    permutation_test: PermutationTest | None


def assess(inputs: Inputs, method: Method, options: Options, progress: Progress) -> Assessment:
    known = inputs.training_set
    passes = np.cumsum([1, inputs.scaffolds is not None, options.permutations / 2])  # in units of the first
    first, second, _ = (passes / passes[-1]).tolist()
    folds = assign_folds(known.targets.strata, known.groups, inputs.n_folds, options.seed)
    validated = method.validate(known.targets, folds, inputs.baselines(), portion(progress, 0, first))
    scaffold = _by_scaffold(inputs, method, options.seed, portion(progress, first, second, "validating by scaffold"))
    permuted = _permutation_test(inputs, method, validated, options, portion(progress, second, 1, "permutation test"))
    return Assessment(folds, validated, _baseline_figures(known, validated), scaffold, permuted)


def _figures(known: TrainingSet, held_out: Floats) -> Figures:
    return widened_for_folds(decision_for(known.targets).figures(known.names, known.targets, held_out, known.groups))


def _baseline_figures(known: TrainingSet, validated: Validated) -> dict[str, Figures]:
    return {name: _figures(known, held_out) for name, held_out in validated.baselines.items()}


def _by_scaffold(inputs: Inputs, method: Method, seed: int, progress: Progress) -> ScaffoldValidation | None:
    known = inputs.training_set
    if inputs.scaffolds is None or (groups := join([inputs.scaffolds, known.groups])).max() + 1 < _FEWEST_SCAFFOLDS:
        return None
    folds = assign_folds(known.targets.strata, groups, inputs.n_folds, seed)
    validated = method.validate(known.targets, folds, inputs.baselines(), progress)
    return ScaffoldValidation(
        **dict(_figures(known, validated.held_out)),
        scaffolds=int(inputs.scaffolds.max()) + 1,
        baselines=_baseline_figures(known, validated),
    )


def _permutation_test(
    inputs: Inputs, method: Method, observed: Validated, options: Options, progress: Progress
) -> PermutationTest | None:
    """How often the whole procedure does as well on shuffled targets. Rows of one sample are shuffled as one."""
    if not (count := options.permutations):
        return None
    known, rng = inputs.training_set, np.random.default_rng(options.seed)
    units = by_first_appearance(zip(known.groups.tolist(), map(bytes, known.targets.values), strict=True))
    leaders, as_good = np.unique(units, return_index=True)[1], 0
    for done in range(count):
        shuffled = known.targets[rng.permutation(leaders)[units]]
        # Folds that are balanced for the true targets alone would hold back every shuffle, and flatter the model.
        folds = assign_folds(shuffled.strata, known.groups, inputs.n_folds, options.seed)
        held_out = method.validate(shuffled, folds, {}, portion(progress, done / count, (done + 1) / count)).held_out
        as_good += _merit(shuffled, held_out) >= _merit(known.targets, observed.held_out)
    return PermutationTest(permutations=count, p_value=(as_good + 1) / (count + 1))


def _merit(targets: Targets, held_out: Floats) -> tuple[float, float]:
    """Balanced accuracy and, to settle its many ties, the Brier score; or r2 up to a constant."""
    if targets.codes is None:
        return 0.0, -float(targets.loss(held_out, targets.units).mean())
    right = held_out.argmax(axis=1) == targets.codes
    accuracy = np.mean([right[targets.codes == code].mean() for code in np.unique(targets.codes)])
    return round(float(accuracy), 9), round(-float(targets.score_loss(held_out).mean()), 9)

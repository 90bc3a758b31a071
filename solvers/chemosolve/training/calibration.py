"""From out-of-fold predictions to the rule by which a model reports."""

import numpy as np

from chemosolve.arrays import Bools, Floats
from chemosolve.linear import softmax
from chemosolve.model.verdicts import ClassRule, ValueRule
from chemosolve.training.study import Study
from chemosolve.validation import conformal
from chemosolve.validation.metrics import classes_beat_chance, values_beat_chance


def class_rule(
    study: Study, scores: Floats, remoteness: Floats, asked: float | None, among: Bools
) -> tuple[ClassRule, list[str]]:
    """The rule as the rows `among` set it, and notes on what the samples cannot support."""
    codes, groups = study.targets.codes, study.groups
    assert codes is not None
    sizes = [len(np.unique(groups[codes == code])) for code in range(len(study.names))]
    smallest = min((size for size in sizes if size >= conformal.FEWEST_TO_RULE_OUT), default=min(sizes))
    confidence = asked or conformal.supported_confidence(smallest)
    needed = max(conformal.FEWEST_TO_RULE_OUT, conformal.samples_needed(asked) if asked else 0)
    attainable = asked or conformal.supported_confidence(needed)
    notes = [
        f"The class {label} has {size} independent samples, so it is never ruled out and no other class can be "
        f"reported; it needs {needed - size} more, for a confidence of {attainable:.3g}."
        for label, size in sorted(zip(study.names, sizes, strict=True))
        if size < needed
    ]
    if not asked and confidence < conformal.DEFAULT_CONFIDENCE:
        notes.append(_lowered(confidence, "independent samples of each class"))
    thresholds = conformal.class_thresholds(softmax(scores), codes, groups, confidence, among)
    informative = classes_beat_chance(codes, scores.argmax(axis=1), groups)
    return ClassRule(study.names, tuple(thresholds.tolist()), confidence, informative), notes


def value_rule(
    study: Study, estimates: Floats, remoteness: Floats, asked: float | None, among: Bools
) -> tuple[ValueRule, list[str]]:
    truth, groups = study.targets.values, study.groups
    confidence = asked or conformal.supported_confidence(study.n_groups)
    widths = []
    for errors in np.abs(estimates - truth).T:
        shape = conformal.width_shape(errors[among], remoteness[among], study.n_groups)
        widths.append(
            shape * conformal.upper_limit(errors / (shape[0] + remoteness @ shape[1:]), groups, confidence, among)
        )
    margin = np.sqrt(np.mean((estimates - truth)[among] ** 2, axis=0))
    rule = ValueRule(
        study.names,
        np.array(widths),
        tuple((truth[among].min(axis=0) - margin).tolist()),
        tuple((truth[among].max(axis=0) + margin).tolist()),
        confidence,
        tuple(
            name for t, name in enumerate(study.names) if not values_beat_chance(truth[:, t], estimates[:, t], groups)
        ),
    )
    lowered = not asked and confidence < conformal.DEFAULT_CONFIDENCE
    return rule, [_lowered(confidence, "independent samples")] if lowered else []


def _lowered(confidence: float, what: str) -> str:
    usual = conformal.DEFAULT_CONFIDENCE
    return f"The confidence is {confidence:.3g}; {usual} needs {conformal.samples_needed(usual)} {what}."

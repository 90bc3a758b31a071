"""From held-out scores to the decision that a model serves, and to an honest test of that decision."""

from dataclasses import dataclass

import numpy as np

from chemosolve.model.decisions.decision import Decision, HeldOut, decision_for
from chemosolve.model.predictions import Predictions, judge
from chemosolve.training.assessment import Assessment
from chemosolve.training.inputs.inputs import HeldOutDomain
from chemosolve.training.training_set import TrainingSet
from chemosolve.validation.folds import row_order


@dataclass(frozen=True)
class Calibration:
    decision: Decision
    notes: list[str]
    held_out: Predictions  # of the training rows; each fold by a decision that was calibrated without it


def calibrate(
    known: TrainingSet, assessed: Assessment, learned: HeldOutDomain, confidence: float | None
) -> Calibration:
    kind, folds, scores = decision_for(known.targets), assessed.folds, assessed.validated.held_out
    position, counted = learned.position, learned.position.distances <= 1
    if position.by_class is not None:
        counted = position.by_class[np.arange(len(scores)), kind.given(scores)] <= 1
    counted[list(learned.suspects)] = False
    held_out = HeldOut(known.names, known.targets, known.groups, scores, position.remoteness, counted)
    verdicts = [
        judge(kind.calibrate(held_out, confidence, folds != fold)[0], scores[rows], position.take(rows))
        for fold in range(folds.max() + 1)
        for rows in [np.flatnonzero(folds == fold)]
    ]
    in_order = Predictions.concatenate(verdicts).take(row_order(folds))
    return Calibration(*kind.calibrate(held_out, confidence, folds >= 0), in_order)

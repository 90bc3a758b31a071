"""Conformal calibration from out-of-fold predictions, counting independent samples rather than rows."""

import math

import numpy as np

from chemosolve.arrays import Bools, Floats, Ints

DEFAULT_CONFIDENCE = 0.95
LEAST_ODDS = 3.0  # of a reported class over each of the others
FEWEST_TO_RULE_OUT = 5
_NEVER_RULED_OUT_FROM = 0.25  # a class this probable stays in question, whatever calibration would allow
_FEWEST_TO_WIDEN = 200  # independent samples; with fewer, all intervals are equally wide
_NARROWEST = 0.3  # of the mean width


def confidence_of(n: int, asked: float | None, counted: str) -> tuple[float, list[str]]:
    """That which was asked for, or else what `n` of the `counted` support; and a note if it had to be lowered."""
    if asked or n >= (needed := samples_needed(DEFAULT_CONFIDENCE)):
        return asked or DEFAULT_CONFIDENCE, []
    return n / (n + 1), [f"The confidence is {n / (n + 1):.3g}; {DEFAULT_CONFIDENCE} needs {needed} {counted}."]


def samples_needed(confidence: float) -> int:
    return math.ceil(confidence / (1 - confidence) - 1e-9)


def upper_limit(scores: Floats, groups: Ints, confidence: float, among: Bools | None = None) -> float:
    """What the score of a row from a new group stays within, at `confidence`; infinite if too few can say.

    Each group has one vote, shared among its rows, and one more vote is kept for the new group. `among` sets the
    limit from some rows alone, so that the others can test it. It is then as near as can be to the same quantile.
    """
    n = len(np.unique(groups))
    if (votes := math.ceil(confidence * (n + 1) - 1e-9)) > n:
        return math.inf
    if among is not None and among.any():
        scores, groups = scores[among], groups[among]
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.argsort(scores)
    counted = np.cumsum(1.0 / sizes[codes[order]])
    wanted = confidence * (n + 1) if len(scores) > len(sizes) else votes
    return float(np.interp(wanted * (len(sizes) + 1) / (n + 1), counted, scores[order]))


def class_thresholds(probabilities: Floats, codes: Ints, groups: Ints, confidence: float, among: Bools) -> Floats:
    """For each class, the probability below which it is ruled out."""
    thresholds = np.zeros(probabilities.shape[1])
    for code in range(len(thresholds)):
        own = codes == code
        if len(np.unique(groups[own])) >= FEWEST_TO_RULE_OUT:
            thresholds[code] = -upper_limit(-probabilities[own, code], groups[own], confidence, among[own])
    return np.clip(thresholds, 0.0, _NEVER_RULED_OUT_FROM)


def width_shape(errors: Floats, remoteness: Floats, n_groups: int) -> Floats:
    """How the size of an error grows with each measure of `remoteness`: a constant, then the slopes."""
    from scipy.optimize import nnls  # slow to import, and serving does without it

    shape: Floats = np.eye(1 + remoteness.shape[1])[0]
    if n_groups < _FEWEST_TO_WIDEN or not errors.any():
        return shape
    terms, sizes = np.column_stack([np.ones(len(errors)), remoteness]), np.abs(errors) / np.abs(errors).mean()
    for _ in range(4):  # large errors scatter more, so each row is weighted by its expected size
        expected = terms @ shape
        shape = nnls(terms / expected[:, None], sizes / expected)[0]
        shape[0] = max(shape[0], _NARROWEST)
    return shape

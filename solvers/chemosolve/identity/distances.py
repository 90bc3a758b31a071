"""The distance of a row from each class, over several views, as a share of that class's limit."""

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.identity.space import ClassSpace
from chemosolve.preprocessing.pipeline import Pipeline
from chemosolve.stored import stored

_TINY = 1e-12  # a squared distance that is only rounding


def evidence(squares: Floats, several: bool) -> Floats:
    """From what ClassSpace measures, in any number of views, to two terms that add up over the views.

    The first is the logarithm of the whole distance, and sees foreign bands. With `several` classes, the second rises
    from 0 at the class's mean to 0.7 halfway to the next class, and sees a stranger that lies between them.
    """
    squares = squares + _TINY
    terms = np.log(squares) / 2
    if several:
        between, lowest = squares[..., 1], np.sort(squares[..., 1], axis=-1)
        rival = np.where(between == lowest[..., :1], lowest[..., 1:2], lowest[..., :1])
        terms[..., 1] = np.sqrt(between / (between + rival))
    return terms


def pooled(terms: Floats, weights: Floats) -> Floats:
    """Over the views, which come first."""
    return np.asarray(np.add.reduce(terms * weights[:, None, None]))


@stored("class_distances")
class ClassDistances:
    views: tuple[Pipeline, ...]
    spaces: tuple[ClassSpace, ...]
    weights: Floats  # (views, 2) of the terms of the evidence
    usual: Floats  # (views, 2) those terms, for a usual member
    limits: Floats  # (classes,) of their weighted sum
    several: bool  # with a single class, the second term is for the acceptance plot alone

    def measure(self, X: Floats) -> Floats:
        """(rows, classes, 2): the pooled evidence, beyond that of a usual member."""
        squares = np.array([space.measure(view(X, {})) for view, space in zip(self.views, self.spaces, strict=True)])
        return pooled(evidence(squares, self.several) - self.usual[:, None, None], self.weights)

    def distances(self, measures: Floats) -> Floats:
        return np.asarray(np.exp((measures.sum(axis=-1) if self.several else measures[..., 0]) - self.limits))

    def differences(self, row: Floats, code: int) -> tuple[Ints, Floats]:
        """The columns that the most telling view looks at, and the part of each in the distance from a class."""
        views = zip(self.views, self.spaces, strict=True)
        found = [space.contributions(view(row[None], {})[0], code) for view, space in views]
        telling = int(np.argmax([own.sum() for own in found] / np.exp(2 * self.usual[:, 0])))
        return self.views[telling].sources(len(row)), found[telling]


def parts(distances: Floats, measures: Floats) -> Floats:
    """(rows, 2): each distance as two parts whose squares add up to its own, shared out as its `measures` suggest."""
    share = (1 + np.tanh(measures[:, :1] - measures[:, 1:])) / 2
    return np.asarray(distances[:, None] * np.sqrt(np.hstack([share, 1 - share])))

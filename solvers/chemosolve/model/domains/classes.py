"""The domain of spectra and descriptors: is a row like the members of one of the classes?"""

from typing import ClassVar

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.data.layout import Columns, Layout
from chemosolve.identity.distances import ClassDistances, parts
from chemosolve.model.domains.domain import Position
from chemosolve.stored import stored

_INTENSITY_MARGIN = 0.5  # of the training range, on each side
_LEAST_FACTOR = np.log(1.25)
_BEYOND = tuple(f"its {what} is outside the range of the training samples" for what in ("intensity", "offset"))


@stored("intensity_limits")
class IntensityLimits:
    """Distances are blind to what a model that does not normalise is not: another unit, or a dilution."""

    middle: Floats
    reach: Floats

    @classmethod
    def learn(cls, X: Floats) -> "IntensityLimits":
        measures = _intensities(X)
        lowest, highest = measures.min(axis=0), measures.max(axis=0)
        least = _LEAST_FACTOR, _INTENSITY_MARGIN * np.exp(np.median(measures[:, 0]))
        return cls(
            (lowest + highest) / 2, (highest - lowest) / 2 + np.maximum(_INTENSITY_MARGIN * (highest - lowest), least)
        )

    def shares(self, X: Floats) -> Floats:
        return np.asarray(np.abs(_intensities(X) - self.middle) / self.reach)


def _intensities(X: Floats) -> Floats:
    """The logarithm of each row's spread, and its level."""
    measures = np.empty((len(X), 2))
    centred = X - np.divide(X.sum(axis=1), X.shape[1], out=measures[:, 1])[:, None]
    measures[:, 0] = np.log(np.vecdot(centred, centred) / X.shape[1] + 1e-200) / 2
    return measures


@stored("class_domain")
class ClassDomain:
    n_measures: ClassVar[int] = 2
    distances: ClassDistances
    classes: tuple[str, ...]  # none in a model of numbers, whose training samples count as one class
    intensity: IntensityLimits | None

    def locate(self, rows: Floats, layout: Layout) -> Position:
        position = self.position(self.distances.measure(rows))
        for row in position.objections:
            assert isinstance(layout, Columns) and position.by_class is not None
            nearest = int(position.by_class[row].argmin())
            name = self.classes[nearest] if self.classes else "the training samples"
            position.objections[row] = (
                f"it is {position.distances[row]:.3g} times as far from {name}"
                f"{', the nearest class,' * (len(self.classes) > 1)} as the limit allows, and differs most "
                + layout.describe(*self.distances.differences(rows[row], nearest))
            )
        if self.intensity is not None:
            shares = self.intensity.shares(rows)
            for row, which in np.argwhere(shares > 1).tolist():
                position.distances[row] = max(position.distances[row], shares[row, which])
                position.objections.setdefault(row, _BEYOND[which])
        return position

    def position(self, measures: Floats) -> Position:
        by_class = self.distances.distances(measures)
        nearest = np.arange(len(by_class)), by_class.argmin(axis=1)
        distances = by_class[nearest]
        objections = dict.fromkeys((distances > 1).nonzero()[0].tolist(), "it is unlike the training samples")
        return Position(distances, parts(distances, measures[nearest]), objections, by_class)

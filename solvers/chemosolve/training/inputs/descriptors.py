"""Training on descriptor tables: their corrections and their views."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from chemosolve.arrays import Floats
from chemosolve.identity.views import identity_views
from chemosolve.preprocessing.pipeline import Pipeline
from chemosolve.preprocessing.pointwise import Sqrt
from chemosolve.preprocessing.scaling import Scale
from chemosolve.training.inputs.columns import ColumnInputs, Steps
from chemosolve.training.inputs.views import TreatedView
from chemosolve.validation.tuning import View

_AUTOSCALE, _SQRT = Scale(step="autoscale"), Sqrt(step="sqrt")


class DescriptorInputs(ColumnInputs):
    def _plan(self, X: Floats, given: Steps | None) -> tuple[Steps, Sequence[Steps]]:
        # The root tames counts, whose rare large values have leverage.
        return [], [[_AUTOSCALE], [_SQRT, _AUTOSCALE]] if given is None else [given]

    @cached_property
    def views(self) -> Sequence[View]:
        """A given ridge asks for the paper's linear method, unless the kernel is asked for too."""
        asked = self._options.kernel
        if not (self._options.ridge is None if asked is None else asked):
            return self.linear_views
        return [*([] if asked else self.linear_views), self._view(self._treatments[0], kernel=True)]

    def comparable(self, X: Floats) -> Floats:
        return _AUTOSCALE.learn(self.corrected, self.layout.gaps)(X)

    def _identity_views(self) -> list[Pipeline]:
        return identity_views(self.corrected, self.layout.gaps, 0, several_classes=False)

    def options(self, view: View) -> dict[str, Any]:
        assert isinstance(view, TreatedView)
        return super().options(view) | {"kernel": view.kernel}

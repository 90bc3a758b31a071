"""One view of the features, divided into training and held-out rows, with nothing learned from the latter."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from chemosolve.arrays import Ints
from chemosolve.fllr.design import Design, make_design
from chemosolve.fllr.surface import Surface, make_surface
from chemosolve.msr.spaces import Space, space_of
from chemosolve.spectra.stack import Stack


@dataclass(frozen=True)
class Split:
    X: Any
    held_out: Any
    share: float  # of all the rows, that X holds
    gaps: Ints | None = None
    make_space: Callable[[Any], Space] = space_of
    state: Any = None  # what the view learned from X
    stack: Stack | None = None  # if FLLR is to fuse across its traces too

    # Every method that is tried on these rows shares the costly preparations.
    @cached_property
    def space(self) -> Space:
        return self.make_space(self.X)

    @cached_property
    def design(self) -> Design | Surface:
        if self.stack is not None:
            return make_surface(self.X, len(self.stack.traces), self.stack.grid.gaps, np.ones(len(self.X)))
        return make_design(self.X, self.gaps)


class View(Protocol):
    """A preprocessing treatment, or a kernel."""

    def split(self, train: Ints, held_out: Ints) -> Split: ...

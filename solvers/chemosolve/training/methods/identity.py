"""With a single class there is nothing to fit but the domain."""

from collections.abc import Mapping

import numpy as np

from chemosolve.arrays import Ints
from chemosolve.data.targets import Targets
from chemosolve.progress import Progress
from chemosolve.training.methods.method import Fitted, Method, Validated
from chemosolve.validation.nested import Search


class DomainOnly(Method):
    def validate(self, targets: Targets, folds: Ints, baselines: Mapping[str, Search], progress: Progress) -> Validated:
        fitted = Fitted([], {"preprocessing": self.options.preprocessing or []}, {}, [])
        return Validated(np.zeros((len(folds), 1)), {}, lambda: fitted, lambda rows: [])

"""A few training samples with their answers. A model repeats them whenever it is loaded."""

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.data.samples import Samples
from chemosolve.errors import StoredModelError
from chemosolve.model.domains.domain import Position
from chemosolve.model.model import Model
from chemosolve.model.predictions import judge
from chemosolve.molecules.describing import described
from chemosolve.molecules.description import Describer
from chemosolve.stored import stored

_TOLERANCE = 1e-5  # relative; above what another processor's rounding makes
_DISTANCES = ("remoteness", "distances")  # of order 1, and a root of rounding near 0


@stored("checks")
class Checks:
    samples: Samples
    probes: Floats  # scores for the decision alone
    answers: dict[str, Floats]

    @classmethod
    def of(cls, model: Model, samples: Samples) -> "Checks":
        return cls(samples, probes := model.decision.probes(), _answers(model, described(samples), probes))

    def verify(self, model: Model, describer: Describer) -> None:
        now = _answers(model, described(self.samples, describer), self.probes)
        for name, then in self.answers.items():
            scale = np.maximum(np.abs(then), 10.0) if name in _DISTANCES else np.abs(then).max(axis=0)
            if not np.all(np.abs(now[name] - then) <= _TOLERANCE * scale):
                raise StoredModelError(
                    "its check samples no longer give their stored results, so it was altered, or a library that it "
                    "depends on has changed; restore the library versions on its card, or train it again"
                )


def _answers(model: Model, samples: Samples, probes: Floats) -> dict[str, Floats]:
    found, decision = model.predict(samples), model.decision
    position = Position(np.zeros(len(probes)), np.ones((len(probes), found.remoteness.shape[1])), {})
    probed = judge(decision, probes, position)
    return {
        "scores": found.scores,
        "remoteness": found.remoteness,
        "distances": found.distances,
        "probed estimates": probed.estimates,
        "probed verdicts": probed.having("ok") * decision.confidence,
    }

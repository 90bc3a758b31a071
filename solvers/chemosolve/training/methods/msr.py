"""MSR as a method of the service, explained by the relevance of each attribute."""

import numpy as np

from chemosolve.linear import Affine
from chemosolve.model.card import BlendMember, PairRelevance, Relevance
from chemosolve.model.members import Member
from chemosolve.msr.learner import MsrLearner, space_in
from chemosolve.msr.relevance import relevance, strongest_pairs
from chemosolve.msr.solver import solve
from chemosolve.training.inputs.inputs import Inputs
from chemosolve.training.methods.method import Fitted, TunedMethod
from chemosolve.validation.metrics import per_target
from chemosolve.validation.nested import Outcome
from chemosolve.validation.tuning import Fit, Split

_PAIRS = 20
_MOST_RELEVANT_OF_MANY = 200


class Msr(TunedMethod):
    @property
    def learner(self) -> MsrLearner:
        targets = self.inputs.training_set.targets
        n_axes = 1 if len(targets.parts()) > 1 else self.options.n_components or targets.default_axes
        return MsrLearner(n_axes, self.options.ridge, self.inputs.ridge_ratios)

    def explain(self, outcome: Outcome, final: Split, fits: list[Fit]) -> Fitted:
        inputs, known, view = self.inputs, self.inputs.training_set, outcome.choice.view
        projection, correlation = self._subspace(final, fits)
        member = inputs.member(view, final, Affine.stack([fit.scores for fit in fits]), projection)
        ridge = per_target([fit.facts["ridge"] for fit in fits], known.names[: len(fits)])
        return Fitted(
            [member],
            {"n_components": len(projection.coef), "ridge": ridge} | inputs.options(view),
            {"correlation": correlation} | relevances(inputs, member),
            [BlendMember(method="msr", treatment=inputs.treatment(view), weight=1.0)],
            coordinates=projection(final.X),
        )

    def _subspace(self, final: Split, fits: list[Fit]) -> tuple[Affine, float]:
        """Several numeric targets are read from an axis each, but share this projection."""
        if len(fits) == 1 and fits[0].projection is not None:
            return fits[0].projection, fits[0].facts["correlation"]
        ridge, n_axes = float(np.median([fit.facts["ridge"] for fit in fits])), self.options.n_components or len(fits)
        joint = solve(final.prepared(space_in), self.inputs.training_set.targets, n_axes, ridge).require_converged()
        return joint.projection, joint.correlation


def relevances(inputs: Inputs, member: Member) -> dict[str, object]:
    """Single attributes and pairs of them, the most relevant first."""
    (weights, name), samples = inputs.attributes(member), inputs.training_set.samples
    profile, most = relevance(weights), _MOST_RELEVANT_OF_MANY if samples.kind == "smiles" or samples.shape else None
    order = np.argsort(-profile, kind="stable")[:most].tolist()
    return {
        "relevance": [Relevance(name=name(index), relevance=float(profile[index])) for index in order],
        "pair_relevance": [
            PairRelevance(names=[name(g), name(k)], relevance=entry) for g, k, entry in strongest_pairs(weights, _PAIRS)
        ],
    }

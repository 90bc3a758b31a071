"""FLLR as a method of the service, explained by its windows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.data.grid import Grid
from chemosolve.data.stack import Stack
from chemosolve.fllr.learner import ALPHAS, FllrLearner
from chemosolve.model.card import BlendMember, Window
from chemosolve.model.diagnostics import TuningCurve
from chemosolve.model.windows import windows_of
from chemosolve.training.methods.method import Fitted, TunedMethod
from chemosolve.validation.nested import Outcome
from chemosolve.validation.tuning import Fit, Split

SMOOTHING = 0.15


class Fllr(TunedMethod):
    @property
    def learner(self) -> FllrLearner:
        lam, alpha, smoothing = self.options.lam, self.options.alpha, self.options.smoothing
        if smoothing is None:
            smoothing = SMOOTHING * (lam is None)  # whoever fixes lam gets the paper's objective
        return FllrLearner(ALPHAS if alpha is None else (alpha,), None if lam is None else (lam,), smoothing=smoothing)

    def explain(self, outcome: Outcome, final: Split, fits: list[Fit]) -> Fitted:
        (fit,), inputs, view, losses = fits, self.inputs, outcome.choice.view, outcome.choice.losses
        assert isinstance(inputs.layout, Grid | Stack)
        found = windows(inputs.layout, inputs.training_set.names, final.X, fit.scores.coef, outcome.fold_coefs)
        fusion = {"fuse": "both" if final.n_traces else "along"} if isinstance(inputs.layout, Stack) else {}
        errors = losses.std(axis=1) / np.sqrt(inputs.training_set.n_groups)
        return Fitted(
            [replace(inputs.member(view, final, fit.scores), centre=final.X.mean(axis=0))],
            {name: fit.facts[name] for name in ("lam", "alpha", "smoothing")} | inputs.options(view) | fusion,
            {name: fit.facts[name] for name in ("sharpening", "dual_gap")} | {"windows": found},
            [BlendMember(method="fllr", treatment=inputs.treatment(view), weight=1.0)],
            tuning=TuningCurve(fit.facts["lams"], losses.mean(axis=1), errors) if len(losses) > 1 else None,
        )


def windows(
    layout: Grid | Stack, classes: Sequence[str], X: Floats, coef: Floats, fold_coefs: Sequence[Floats]
) -> list[Window]:
    """By falling influence. Of two classes, each window is listed under the one that it speaks for."""
    found = []
    for code, row in enumerate(coef):
        for run in windows_of(layout, row):
            value = float(row[run[0]])
            agreeing = [bool(np.any(other[code, run] * value > 0)) for other in fold_coefs]
            flipped = len(classes) == 2 and value < 0
            found.append(
                Window(
                    label=classes[1 - code if flipped else code],
                    **layout.extent(run),
                    points=len(run),
                    coefficient=-value if flipped else value,
                    influence=abs(value) * float(X[:, run].sum(axis=1).std()),
                    selection_frequency=float(np.mean(agreeing)),
                )
            )
    return sorted(found, key=lambda window: (-window.influence, window.start, window.traces or [], window.label))

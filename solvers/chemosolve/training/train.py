"""One training job: tune and validate, fit on everything, calibrate, and write the card."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.fllr.path import ALPHAS
from chemosolve.linear import Affine
from chemosolve.model.card import Card, Method
from chemosolve.model.columns import ColumnReader, Table
from chemosolve.model.exhibits import Exhibits
from chemosolve.model.fitted import Model
from chemosolve.msr.solver import solve
from chemosolve.samples import Samples
from chemosolve.training import explanation
from chemosolve.training.assessment import assess
from chemosolve.training.calibration import class_rule, value_rule
from chemosolve.training.checks import check_job, check_targets
from chemosolve.training.columns import ColumnSource
from chemosolve.training.exhibits import gather_exhibits
from chemosolve.training.learners import SMOOTHING, Fit, Fllr, Learner, Msr
from chemosolve.training.nested import Progress, fit_parts, portion
from chemosolve.training.options import Options
from chemosolve.training.reporting import Findings, write_card
from chemosolve.training.source import Source
from chemosolve.training.split import Split
from chemosolve.training.study import Study
from chemosolve.validation.metrics import per_target

_CHECK_SAMPLES = {"spectra": 3, "descriptors": 5, "smiles": 24}
_MOST_RELEVANT_OF_MANY = 200


@dataclass(frozen=True)
class Trained:
    model: Model
    card: Card
    checks: Samples  # a few training rows, to be stored with the model
    exhibits: Exhibits


def train(samples: Samples, method: Method, options: Options, progress: Progress = lambda *_: None) -> Trained:
    check_job(samples, method, options)
    progress("preparing", 0.0)
    source = _source(samples, method, options)
    study = source.study
    check_targets(samples.take(study.rows.tolist()), options, study.groups)

    learner = _learner(method, options, source)
    assessed = assess(source, learner, options, portion(progress, 0.05, 0.92))
    choice, out_of_fold = assessed.main.choice, assessed.main.out_of_fold

    progress("fitting", 0.92)
    everything = np.arange(len(study.rows))
    final = choice.view.split(everything, everything[:0])
    fits = fit_parts(learner, final, study.targets, choice)
    scores = source.served(choice.view, Affine.stack([fit.scores for fit in fits]))

    progress("calibrating", 0.96)
    vetting = source.vet(choice.view, final, assessed.folds)
    calibrate = partial(
        value_rule if study.targets.codes is None else class_rule,
        study,
        out_of_fold,
        vetting.remoteness,
        options.confidence,
    )
    rule, notes = calibrate(assessed.folds >= 0)
    fold_rules = [calibrate(assessed.folds != fold)[0] for fold in range(assessed.folds.max() + 1)]

    coordinates = None
    if method == "fllr":
        model = Model(vetting.reader, scores, rule, centre=final.X.mean(axis=0))
        findings = _fllr_findings(model, study, final, fits[0], assessed.main.fold_coefs)
    else:
        subspace = _subspace(final, study, fits, options)
        projection, coordinates = source.served(choice.view, subspace.scores), subspace.scores(final.X)
        model = Model(vetting.reader, scores, rule, projection)
        findings = _msr_findings(source, final, fits, projection, subspace.facts["correlation"])
    card = write_card(source, options, assessed, vetting, rule, fold_rules, findings, notes)
    exhibits = gather_exhibits(source, assessed.main, vetting, fits[0], coordinates)
    return Trained(model, card, _check_samples(study), exhibits)


def _fllr_findings(model: Model, study: Study, final: Split, fit: Fit, fold_coefs: list[Floats]) -> Findings:
    assert isinstance(model.reader, ColumnReader) and not isinstance(model.reader.layout, Table)
    windows = explanation.windows(model.reader.layout, study.names, final.X, model.scores.coef, fold_coefs)
    chosen = {name: fit.facts[name] for name in ("lam", "alpha", "smoothing")}
    return Findings(
        "fllr", chosen, {name: fit.facts[name] for name in ("sharpening", "dual_gap")} | {"windows": windows}
    )


def _msr_findings(source: Source, final: Split, fits: list[Fit], projection: Affine, correlation: float) -> Findings:
    ridge = per_target([fit.facts["ridge"] for fit in fits], source.study.names[: len(fits)])
    samples = source.study.samples
    most = _MOST_RELEVANT_OF_MANY if samples.kind == "smiles" or samples.shape else None
    relevances = explanation.relevances(*source.attributes(final, projection), most)
    return Findings(
        "msr", {"n_components": len(projection.coef), "ridge": ridge}, {"correlation": correlation, **relevances}
    )


def _source(samples: Samples, method: Method, options: Options) -> Source:
    if samples.kind != "smiles":
        return ColumnSource(samples, method, options)
    from chemosolve.training.structures import StructureSource  # only these need RDKit

    return StructureSource(samples, options)


def _learner(method: Method, options: Options, source: Source) -> Learner:
    if method == "fllr":
        # Whoever fixes lam gets the paper's objective, unless they ask for smoothing too.
        smoothing = SMOOTHING * (options.lam is None) if options.smoothing is None else options.smoothing
        return Fllr(ALPHAS if options.alpha is None else (options.alpha,), options.lam, smoothing)
    targets = source.study.targets
    several_values = targets.codes is None and targets.default_axes > 1
    return Msr(
        1 if several_values else options.n_components or targets.default_axes,
        options.ridge,
        source.ridge_ratios,
    )


def _subspace(final: Split, study: Study, fits: list[Fit], options: Options) -> Fit:
    """The projection, as `scores`. Several numeric targets are read from an axis each, but share this subspace."""
    if len(fits) == 1:
        assert fits[0].projection is not None
        return Fit(fits[0].projection, facts=fits[0].facts)
    ridge = float(np.median([fit.facts["ridge"] for fit in fits]))
    joint = solve(final.space, study.targets, options.n_components or len(fits), ridge).require_converged()
    return Fit(joint.projection, facts={"correlation": joint.correlation})


def _check_samples(study: Study) -> Samples:
    samples = study.samples
    chosen = study.rows[np.unique(np.linspace(0, len(study.rows) - 1, _CHECK_SAMPLES[samples.kind]).astype(int))]
    rows = [samples.rows[row] for row in chosen]
    return Samples(samples.kind, [row.smiles for row in rows] if samples.kind == "smiles" else np.array(rows))

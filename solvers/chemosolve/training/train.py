"""One training job: tune and validate, fit on everything, calibrate, and write the card."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.fllr.path import ALPHAS
from chemosolve.linear import Affine
from chemosolve.model.card import Card, Choices, Method, Skipped, TrainingData, Validation
from chemosolve.model.columns import ColumnReader
from chemosolve.model.evaluation import Scores, score
from chemosolve.model.fitted import Model
from chemosolve.model.verdicts import ClassRule, Rule
from chemosolve.msr.solver import solve
from chemosolve.samples import Samples, listing
from chemosolve.spectra.grid import Grid
from chemosolve.training import assessment, explanation
from chemosolve.training.assessment import MAIN
from chemosolve.training.calibration import class_rule, value_rule
from chemosolve.training.checks import check_job, check_targets
from chemosolve.training.columns import ColumnSource
from chemosolve.training.learners import SMOOTHING, Fit, Fllr, Learner, Msr
from chemosolve.training.nested import Entrant, Progress, cross_validate, fit_parts, portion
from chemosolve.training.options import Options
from chemosolve.training.source import Source, Vetting
from chemosolve.training.split import Split
from chemosolve.training.study import Study
from chemosolve.validation.folds import assign_folds
from chemosolve.validation.metrics import per_target

_CHECK_SAMPLES = {"spectra": 3, "descriptors": 5, "smiles": 24}
_STRUCTURE_FEATURES_SHOWN = 200


@dataclass(frozen=True)
class Trained:
    model: Model
    card: Card
    checks: Samples  # a few training rows, to be stored with the model


def train(samples: Samples, method: Method, options: Options, progress: Progress = lambda *_: None) -> Trained:
    check_job(samples, method, options)
    progress("preparing", 0.0)
    source = _source(samples, options)
    study = source.study
    check_targets(samples.take(study.rows.tolist()), options, study.groups)

    # Every pass of validation gets an equal share of the progress.
    passes = np.cumsum([0, 1, source.scaffolds is not None, options.permutations / 2])
    marks = (0.05 + 0.87 * passes / passes[-1]).tolist()
    main = Entrant(_learner(method, options, source), source.views)
    entrants = {MAIN: main, **source.baselines()}
    folds = assign_folds(study.strata, study.groups, source.n_folds, options.seed)
    tuned_on = assessment.tuning_sample(folds, source.tuning_rows)
    outcomes = cross_validate(entrants, study.targets, folds, tuned_on, portion(progress, *marks[:2]))
    outcome, view = outcomes[MAIN], outcomes[MAIN].choice.view
    scaffold = assessment.by_scaffold(
        source, entrants, options.seed, portion(progress, marks[1], marks[2], "validating by scaffold")
    )
    shuffling = portion(progress, marks[2], marks[3], "permutation test")
    permutation = assessment.permutation_test(
        source, main, folds, outcome.out_of_fold, options.permutations, options.seed, shuffling
    )

    progress("fitting", marks[-1])
    everything = np.arange(len(folds))
    final = view.split(everything, everything[:0])
    fits = fit_parts(main.learner, final, study.targets, outcome.choice)
    scores = source.served(view, Affine.stack([fit.scores for fit in fits]))

    progress("calibrating", 0.96)
    vetting = source.vet(view, final, folds)
    rule: Rule
    if study.targets.codes is not None:
        rule, notes = class_rule(study, outcome.out_of_fold, options.confidence)
    else:
        rule, notes = value_rule(study, outcome.out_of_fold, vetting.remoteness, options.confidence)

    if method == "fllr":
        assert isinstance(vetting.reader, ColumnReader) and isinstance(vetting.reader.layout, Grid)
        model = Model(vetting.reader, scores, rule, centre=final.X.mean(axis=0))
        chosen = {name: fits[0].facts[name] for name in ("lam", "alpha", "smoothing")}
        findings: dict[str, Any] = {
            "sharpening": fits[0].facts["sharpening"],
            "dual_gap": fits[0].facts["dual_gap"],
            "windows": explanation.windows(vetting.reader.layout, study.names, scores.coef, outcome.fold_coefs),
        }
    else:
        subspace = _subspace(final, study, fits, options)
        projection = source.served(view, subspace.scores)
        model = Model(vetting.reader, scores, rule, projection)
        ridges = [fit.facts["ridge"] for fit in fits]
        chosen = {
            "n_components": len(projection.coef),
            "ridge": per_target(ridges, study.names[: len(ridges)]),
        }
        most = _STRUCTURE_FEATURES_SHOWN if samples.kind == "smiles" else None
        findings = {
            "correlation": subspace.facts["correlation"],
            **explanation.relevances(*source.attributes(final, projection), most),
        }

    informative = rule.informative if isinstance(rule, ClassRule) else not rule.uninformative
    n_folds = int(folds.max()) + 1
    card = Card(
        method=method,
        options=Choices(
            **chosen,
            **source.options(view),
            exclude=options.exclude,
            confidence=rule.confidence,
            seed=options.seed,
        ),
        data=_describe_data(source),
        validation=Validation(
            **dict(_out_of_fold_scores(study, rule, vetting, outcome.out_of_fold)),
            scheme=f"nested: {n_folds} stratified folds of whole groups, each tuned on the other {n_folds - 1}",
            better_than_chance=informative,
            baselines=assessment.baseline_figures(study, outcomes),
            scaffold=scaffold,
            permutation_test=permutation,
        ),
        notes=_notes(study, vetting, informative) + notes,
        **findings,
    )
    return Trained(model, card, _check_samples(study))


def _source(samples: Samples, options: Options) -> Source:
    if samples.kind != "smiles":
        return ColumnSource(samples, options)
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


def _out_of_fold_scores(study: Study, rule: Rule, vetting: Vetting, out_of_fold: Floats) -> Scores:
    rows = rule.estimates(out_of_fold, vetting.remoteness).tolist()
    results = [rule.judge(None, row, vetting.objections.get(index), ()) for index, row in enumerate(rows)]
    return score(
        rule,
        results,
        study.targets.values if study.targets.codes is None else study.targets.codes,
        study.groups,
    )


def _describe_data(source: Source) -> TrainingData:
    study, ids = source.study, source.study.samples.ids
    has_classes = study.targets.codes is not None
    return TrainingData(
        kind=study.samples.kind,
        rows=len(study.rows),
        independent_samples=study.n_groups,
        classes=sorted(study.names) if has_classes else None,
        target_names=None if has_classes else list(study.names),
        skipped=[
            Skipped(row=row, id=None if ids is None else ids[row], reason=why)
            for row, why in sorted(source.faults.items())
        ],
        **source.facts(),
    )


def _notes(study: Study, vetting: Vetting, informative: bool) -> list[str]:
    notes = [] if informative else ["The model was no better than chance, so it reports nothing as ok."]
    if study.n_groups < study.n_stated_groups:
        notes.append(
            f"Some rows repeat others, and were kept in one fold with them: {study.n_groups} samples are "
            f"independent, not {study.n_stated_groups}."
        )
    if vetting.objections:
        names = [study.row_name(index) for index in sorted(vetting.objections, key=lambda index: study.rows[index])]
        notes.append(f"These training rows are unlike the others, and worth a look: {listing(names, 10)}.")
    return notes


def _check_samples(study: Study) -> Samples:
    samples = study.samples
    chosen = study.rows[np.unique(np.linspace(0, len(study.rows) - 1, _CHECK_SAMPLES[samples.kind]).astype(int))]
    rows = [samples.rows[row] for row in chosen]
    return Samples(samples.kind, [row.smiles for row in rows] if samples.kind == "smiles" else np.array(rows))

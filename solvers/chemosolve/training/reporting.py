"""Writing the model card."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from chemosolve.model.card import Card, Choices, Method, Skipped, TrainingData, Validation
from chemosolve.model.evaluation import Scores, score
from chemosolve.model.verdicts import ClassRule, Rule
from chemosolve.samples import listing
from chemosolve.training.assessment import Assessment
from chemosolve.training.options import Options
from chemosolve.training.source import Source, Vetting
from chemosolve.training.study import Study


@dataclass(frozen=True)
class Findings:
    """What a method adds to the card."""

    method: Method
    chosen: dict[str, Any]  # its options
    fields: dict[str, Any]


def write_card(
    source: Source,
    options: Options,
    assessed: Assessment,
    vetting: Vetting,
    rule: Rule,
    fold_rules: Sequence[Rule],
    findings: Findings,
    notes: list[str],
) -> Card:
    informative = rule.informative if isinstance(rule, ClassRule) else not rule.uninformative
    n_folds, chosen = int(assessed.folds.max()) + 1, findings.chosen | source.options(assessed.main.choice.view)
    return Card(
        method=findings.method,
        options=Choices(**chosen, exclude=options.exclude, confidence=rule.confidence, seed=options.seed),
        data=_describe_data(source),
        validation=Validation(
            **dict(_out_of_fold_scores(source.study, fold_rules, vetting, assessed)),
            scheme=f"nested: {n_folds} stratified folds of whole groups, each tuned on the other {n_folds - 1}",
            better_than_chance=informative,
            baselines=assessed.baselines,
            scaffold=assessed.scaffold,
            permutation_test=assessed.permutation_test,
        ),
        notes=_notes(source.study, vetting, rule, informative) + notes,
        **findings.fields,
    )


def _out_of_fold_scores(study: Study, rules: Sequence[Rule], vetting: Vetting, assessed: Assessment) -> Scores:
    """Each fold is judged by a rule that was calibrated without it."""
    rows = [rule.estimates(assessed.main.out_of_fold, vetting.remoteness) for rule in rules]
    results = [
        rules[fold].judge(None, rows[fold][index].tolist(), vetting.objections.get(index), ())
        for index, fold in enumerate(assessed.folds)
    ]
    return score(
        rules[0],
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


def _notes(study: Study, vetting: Vetting, rule: Rule, informative: bool) -> list[str]:
    notes = list(study.notes)
    if not informative:
        which = "" if isinstance(rule, ClassRule) else f" for {listing(rule.uninformative, 32)}"
        notes.append(f"The model was not clearly better than chance{which}, so it reports nothing as ok.")
    if study.n_groups < study.n_stated_groups:
        notes.append(
            f"Some rows are the same as others, or nearly so, and were kept in one fold with them: "
            f"{study.n_groups} samples are independent, not {study.n_stated_groups}."
        )
    if vetting.objections:
        names = [study.row_name(index) for index in sorted(vetting.objections, key=lambda index: study.rows[index])]
        notes.append(f"These training rows are unlike the others, and worth a look: {listing(names, 10)}.")
    return notes

"""Describing the structures among samples, in this process or wherever the caller has it done."""

from collections.abc import Sequence
from dataclasses import replace

from chemosolve.data.samples import Samples
from chemosolve.molecules.description import Describer, Description


def in_this_process(smiles: Sequence[str]) -> Sequence[Description | str]:
    from chemosolve.molecules.features import describe_all  # only now is RDKit needed

    return describe_all(smiles)


def described(samples: Samples, describer: Describer = in_this_process) -> Samples:
    """The samples with a Description in the place of each usable SMILES."""
    if samples.kind != "smiles":
        return samples
    rows, faults, notes = list(samples.rows), dict(samples.faults), dict(samples.notes)
    pending = [index for index, row in enumerate(rows) if isinstance(row, str) and index not in faults]
    if not pending:
        return samples
    for index, outcome in zip(pending, describer([rows[index] for index in pending]), strict=True):
        if isinstance(outcome, str):
            faults[index] = outcome
        else:
            rows[index], notes[index] = outcome, (*notes.get(index, ()), *outcome.notes)
    return replace(samples, rows=rows, faults=faults, notes=notes)

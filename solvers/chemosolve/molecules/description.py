"""A structure reduced to numbers. This depends on no model, so it can be made in another process."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from chemosolve.arrays import Floats, Ints
from chemosolve.samples import Samples


@dataclass(frozen=True)
class Description:
    smiles: str  # of the standard structure
    notes: tuple[str, ...]
    scaffold: str
    elements: frozenset[str]
    heavy_atoms: int
    heteroatoms: int
    keys: Ints  # the counted features, each a 64-bit digest of its name
    values: Floats  # their counts, times the weight of their family
    environments: Ints  # two sets for Tanimoto similarity, in which each repeat of a feature has its own key
    polar_pattern: Ints
    bulk: Floats  # whole-molecule properties, in fixed units


Describer = Callable[[Sequence[str]], Sequence[Description | str]]  # a string says why a SMILES cannot be used


def in_this_process(smiles: Sequence[str]) -> Sequence[Description | str]:
    from chemosolve.molecules.features import describe_all  # only now is RDKit needed

    return describe_all(smiles)


def described(samples: Samples, describer: Describer = in_this_process) -> Samples:
    """The samples with a Description in the place of each usable SMILES."""
    if samples.kind != "smiles":
        return samples
    rows, faults = list(samples.rows), dict(samples.faults)
    pending = [index for index, row in enumerate(rows) if isinstance(row, str) and index not in faults]
    if not pending:
        return samples
    for index, outcome in zip(pending, describer([rows[index] for index in pending]), strict=True):
        if isinstance(outcome, str):
            faults[index] = outcome
        else:
            rows[index] = outcome
    return replace(samples, rows=rows, faults=faults)

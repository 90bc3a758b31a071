"""Bringing the intensities of many files into one unit."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from chemoserve.errors import AmbiguousError, Question
from chemoserve.ingest.entries import Entry
from chemosolve.arrays import Floats, Ints
from chemosolve.data.grid import Grid
from chemosolve.data.intensities import common_unit, convert_intensities, convertible, unit_of
from chemosolve.data.samples import listing


def in_one_unit(
    entries: Sequence[Entry],
    model: Grid | None,
    kept: Ints,
    rows: list[Floats],
    faults: dict[int, str],
    notes: dict[int, list[str]],
) -> str | None:
    """Converts the `kept` points of the rows to the model's unit or, in training, a common one. Returns that unit."""
    members: dict[str | None, list[int]] = defaultdict(list)
    for index, entry in enumerate(entries):
        if not (entry.fault or index in faults):
            members[unit_of([entry.row], entry.intensity_unit)].append(index)
    stated = {unit: own for unit, own in members.items() if unit}
    wanted = model.intensity_unit if model else _of_training(entries, stated, members[None])
    if wanted is None:
        return None
    if model is None:
        for index in members[None]:
            notes[index] = [*notes.get(index, ()), f"intensities taken to be in {wanted}, as in the other files"]
    for unit, own in stated.items():
        if not convertible(unit, wanted):
            whose = "the model's" if model else f"those of {entries[stated[wanted][0]].file}"
            said = f"its intensities are in {unit} and {whose} in {wanted}, and neither can be converted to the other"
            faults |= dict.fromkeys(own, said)
        elif unit != wanted:
            X = np.array([rows[index] for index in own])
            X[:, kept], undefined, converted = convert_intensities(X[:, kept], unit, wanted)
            faults |= {own[row]: fault for row, fault in undefined.items()}
            for index, row in zip(own, X, strict=True):
                rows[index], notes[index] = row, [*notes.get(index, ()), *converted]
    return wanted


def _of_training(entries: Sequence[Entry], stated: dict[str, list[int]], unstated: list[int]) -> str | None:
    if not stated:
        return None
    wanted = common_unit([unit for unit, own in stated.items() for _ in own])
    if unstated and len(units := sorted(unit for unit in stated if convertible(unit, wanted))) > 1:
        file = entries[unstated[0]].file
        raise AmbiguousError(
            f"{file}: states no unit for its intensities, and the other files are in {listing(units)}; "
            "say which it is in `intensity_unit`",
            Question("intensity_unit", tuple(units), file),
        )
    return wanted

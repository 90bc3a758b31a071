"""The training rows in a canonical order, with their targets and their independent groups.

The order comes from the content of the rows, so neither shuffling them nor renaming classes changes a model.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from chemosolve.arrays import Ints
from chemosolve.labels import unify
from chemosolve.samples import Samples
from chemosolve.targets import Targets
from chemosolve.validation.replicates import by_first_appearance, join, stated_groups


@dataclass(frozen=True)
class Study:
    samples: Samples  # as posted
    rows: Ints  # the usable ones among them, in canonical order
    targets: Targets
    names: tuple[str, ...]  # of the classes or the targets
    groups: Ints
    n_stated_groups: int  # before repeated rows were found
    notes: list[str]

    @classmethod
    def of(cls, samples: Samples, usable: Sequence[int], fingerprints: Sequence[bytes | str]) -> "Study":
        """Rows with the same fingerprint are the same measurement or compound."""
        notes: list[str] = []
        if samples.labels is not None:
            unified, notes = unify([samples.labels[row] for row in usable])
            spelled = dict(zip(usable, unified, strict=True))
            samples = replace(samples, labels=[spelled.get(row, "") for row in range(len(samples))])
        tie_break = samples.labels or samples.values.tolist()  # type: ignore[union-attr]
        rows = np.array(sorted(usable, key=lambda row: (fingerprints[row], tie_break[row])))
        if samples.labels is not None:
            labels = [samples.labels[row] for row in rows]
            names = tuple(dict.fromkeys(labels))
            targets = Targets.of_classes(by_first_appearance(labels), len(names))
        else:
            assert samples.values is not None
            names, targets = tuple(samples.target_names or ["value"]), Targets(samples.values[rows])
        stated = by_first_appearance(stated_groups(samples)[rows].tolist())
        groups = join([stated, by_first_appearance(fingerprints[row] for row in rows)])
        return cls(samples, rows, targets, names, groups, int(stated.max()) + 1, notes)

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1

    def row_name(self, index: int) -> str:
        row = int(self.rows[index])
        return f"row {row}" if self.samples.ids is None else self.samples.ids[row]

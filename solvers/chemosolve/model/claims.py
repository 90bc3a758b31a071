"""Whether each sample is what it is sold as."""

from collections.abc import Sequence

from chemosolve.data.labels import find_classes, label_key
from chemosolve.data.samples import listing
from chemosolve.errors import DataError
from chemosolve.model.decisions.decision import Decision


def read_claims(claims: Sequence[str], decision: Decision, faults: dict[int, str]) -> list[int | None]:
    """The class that each row claims, if any. A claim that names none is added to `faults`."""
    if decision.names_are != "classes":
        raise DataError("claims: are for models of classes, and this one predicts numbers")
    codes = find_classes(claims, decision.names)
    for row, claim in enumerate(claims):
        if claim not in codes and label_key(claim):
            classes = listing(decision.shown_names, 20)
            faults.setdefault(row, f"the claim {claim!r} is no class of this model, which has {classes}")
    return list(map(codes.get, claims))

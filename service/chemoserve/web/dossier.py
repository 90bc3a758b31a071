"""All that is known of one stored version."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from chemoserve.store.artifacts import Artifacts
from chemosolve.arrays import Ints
from chemosolve.model.card import Card
from chemosolve.model.columns import Layout
from chemosolve.model.exhibits import Exhibits
from chemosolve.model.fitted import Model
from chemosolve.model.storage import decode
from chemosolve.model.verdicts import ClassRule


@dataclass(frozen=True)
class Dossier:
    card: Card
    model: Model
    exhibits: Exhibits

    @classmethod
    def load(cls, artifact_url: str, card: dict[str, Any]) -> "Dossier":
        """Without repeating the check samples: the report of a version that is refused today still stands."""
        return cls(Card.model_validate(Card.fields_in(card)), *_stored(artifact_url, card["model_digest"]))

    @property
    def layout(self) -> Layout | None:
        return getattr(self.model.reader, "layout", None)

    @property
    def classes(self) -> list[tuple[str, int]]:
        """Each label with its column in the model's arrays, in the order in which they are shown."""
        rule = self.model.rule
        return rule.by_label if isinstance(rule, ClassRule) else []

    @property
    def targets(self) -> tuple[str, ...]:
        return () if isinstance(self.model.rule, ClassRule) else self.model.rule.names

    @property
    def codes(self) -> Ints:
        return np.asarray(self.exhibits.truth.argmax(axis=1))


@lru_cache(maxsize=2)  # a user looks at one sample after another
def _stored(artifact_url: str, digest: str) -> tuple[Model, Exhibits]:
    plain = Artifacts(artifact_url).get("models", digest)[0]
    return decode(plain["model"]), decode(plain["exhibits"])

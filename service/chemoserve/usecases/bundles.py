"""Carrying a version to another site."""

from dataclasses import dataclass

from chemoserve.store import bundles
from chemoserve.store.registry import NewVersion
from chemoserve.store.store import Store
from chemosolve.molecules.description import Describer


@dataclass(frozen=True)
class Bundles:
    store: Store
    describer: Describer

    def export(self, ref: str) -> bytes:
        card = self.store.registry.card(ref)
        return bundles.pack(card, self.store.artifacts.get("models", card["model_digest"])[0])

    def take_in(self, name: str, content: bytes, promote: bool | None, actor: str, limit: int) -> int:
        manifest, plain = bundles.unpack(content, limit, self.describer)
        card = manifest.card.model_dump(exclude_none=True)
        card["notes"].append(f"Imported from a bundle of {manifest.exported_as}.")
        new = NewVersion(self.store.artifacts.put("models", plain), manifest.data_digest, card, manifest.libraries)
        return self.store.registry.add_imported(name, new, promote, actor)

"""A model as a zip of JSON and plain .npy arrays, with no pickle in it, to carry to another site."""

import io
import json
import zipfile
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from chemoserve.errors import TooLargeError
from chemoserve.store.registry import NewVersion
from chemoserve.store.store import Store
from chemosolve.errors import DataError, StoredModelError
from chemosolve.model.card import Card
from chemosolve.model.storage import from_plain
from chemosolve.molecules.description import Describer
from chemosolve.records import Record

_MANIFEST, _MODEL, _ARRAY = "manifest.json", "model.json", "$array"


class _Manifest(Record):
    exported_as: str = Field(max_length=200)
    data_digest: str = Field(pattern=r"^[0-9a-f]{64}$")
    libraries: dict[str, str]
    card: Card


@dataclass(frozen=True)
class Bundles:
    store: Store
    describer: Describer

    def export(self, ref: str) -> bytes:
        card, buffer = self.store.registry.card(ref), io.BytesIO()
        manifest = {
            "exported_as": f"{card['name']}@{card['version']}, digest {card['model_digest']}",
            "data_digest": card["data_digest"],
            "libraries": card["libraries"],
            "card": Card.fields_in(card),
        }
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as bundle:

            def put_array(array: np.ndarray) -> dict[str, str]:
                with bundle.open(name := f"arrays/{len(bundle.namelist())}.npy", "w", force_zip64=True) as file:
                    np.save(file, array, allow_pickle=False)
                return {_ARRAY: name}

            bundle.writestr(
                _MODEL, json.dumps(self.store.artifacts.get("models", card["model_digest"])[0], default=put_array)
            )
            bundle.writestr(_MANIFEST, json.dumps(manifest, indent=1))
        return buffer.getvalue()

    def take_in(self, name: str, content: bytes, promote: bool | None, actor: str, limit: int) -> int:
        """The model has to repeat its check samples here before it becomes a version."""
        try:
            manifest, plain = _unpack(content, limit)
            from_plain(plain, self.describer)
        except TooLargeError:
            raise
        except StoredModelError as error:
            raise DataError(f"bundle: {error}") from None
        except Exception as error:  # whatever a damaged or foreign file makes of the readers
            raise DataError(
                f"bundle: is damaged, or was not exported by chemoserve ({type(error).__name__})"
            ) from error
        card = manifest.card.model_dump(exclude_none=True)
        card["notes"].append(f"Imported from a bundle of {manifest.exported_as}.")
        new = NewVersion(self.store.artifacts.put("models", plain), manifest.data_digest, card, manifest.libraries)
        return self.store.registry.add_imported(name, new, promote, actor)


def _unpack(content: bytes, limit: int) -> tuple[_Manifest, dict[str, Any]]:
    with zipfile.ZipFile(io.BytesIO(content)) as bundle:
        if sum(entry.file_size for entry in bundle.infolist()) > limit:
            raise TooLargeError(f"the bundle expands to more than the limit of {limit:,} bytes")
        unread = set(bundle.namelist())

        def get_array(members: dict[str, Any]) -> Any:
            if _ARRAY not in members:
                return members
            unread.remove(members[_ARRAY])  # each once, or a small file could fill the memory
            return np.load(io.BytesIO(bundle.read(members[_ARRAY])), allow_pickle=False)

        return _Manifest.model_validate_json(bundle.read(_MANIFEST)), json.loads(
            bundle.read(_MODEL), object_hook=get_array
        )

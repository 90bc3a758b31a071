"""A model as a zip of JSON and plain .npy arrays, with no pickle in it, to carry to another site."""

import io
import json
import math
import zipfile
from typing import Any

import numpy as np
from pydantic import Field

from chemoserve import budget
from chemoserve.compression import unzip
from chemoserve.errors import TooLargeError
from chemoserve.limits import check_size
from chemosolve.errors import DataError, StoredModelError
from chemosolve.model.card import Card
from chemosolve.molecules.description import Describer
from chemosolve.schema import Record
from chemosolve.storage.documents import load_model
from chemosolve.storage.formats import stamped, upgraded

_MANIFEST, _MODEL, _ARRAY = "manifest.json", "model.json", "$array"


class _Manifest(Record):
    exported_as: str = Field(max_length=200)
    data_digest: str = Field(pattern=r"^[0-9a-f]{64}$")
    libraries: dict[str, str]
    card: Card


def pack(card: dict[str, Any], plain: dict[str, Any]) -> bytes:
    buffer = io.BytesIO()
    manifest = {
        "exported_as": f"{card['name']}@{card['version']}, digest {card['model_digest']}",
        "data_digest": card["data_digest"],
        "libraries": card["libraries"],
        "card": stamped(Card.fields_in(card)),
    }
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as bundle:

        def put_array(array: np.ndarray) -> dict[str, str]:
            with bundle.open(name := f"arrays/{len(bundle.namelist())}.npy", "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)
            return {_ARRAY: name}

        bundle.writestr(_MODEL, json.dumps(plain, default=put_array))
        bundle.writestr(_MANIFEST, json.dumps(manifest, indent=1))
    return buffer.getvalue()


def unpack(content: bytes, limit: int, describer: Describer) -> tuple[_Manifest, dict[str, Any]]:
    """The model has to repeat its check samples here."""
    try:
        manifest, plain = _members(content, limit)
        load_model(plain, describer, check_size)
    except TooLargeError as error:
        raise TooLargeError(f"bundle: {error}") from None
    except StoredModelError as error:
        raise DataError(f"bundle: {error}") from None
    except Exception as error:  # whatever a damaged or foreign file makes of the readers
        raise DataError(f"bundle: is damaged, or was not exported by chemoserve ({type(error).__name__})") from error
    return manifest, plain


def _members(content: bytes, limit: int) -> tuple[_Manifest, dict[str, Any]]:
    members = unzip(content, limit)
    manifest, model = members[_MANIFEST], members[_MODEL]
    budget.check(budget.ITEMS, budget.json_items(manifest) + budget.json_items(model))

    def get_array(fields: dict[str, Any]) -> Any:
        # Each is read once, or a small file could fill the memory.
        return _array(members.pop(fields[_ARRAY])) if _ARRAY in fields else fields

    stated = json.loads(manifest)
    stated["card"] = upgraded("card", stated["card"])
    return _Manifest.model_validate(stated), json.loads(model, object_hook=get_array)


def _array(content: bytes) -> Any:
    """NumPy sets aside what the header declares before it reads."""
    file = io.BytesIO(content)
    np.lib.format.read_magic(file)
    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    if math.prod(shape) * max(dtype.itemsize, 1) > len(content):
        raise ValueError("an array is shorter than it declares")
    return np.load(io.BytesIO(content), allow_pickle=False)

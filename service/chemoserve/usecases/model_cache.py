"""From a reference such as `name@production` to a loaded model, without the database on most requests."""

import threading
import time
from dataclasses import dataclass

from cachetools import LRUCache

from chemoserve.errors import UnusableVersionError
from chemoserve.store.registry import Version
from chemoserve.store.store import Store
from chemosolve.errors import StoredModelError
from chemosolve.model.model import Model
from chemosolve.molecules.description import Describer
from chemosolve.storage.documents import load_model

FRESH_SECONDS = 1.0  # how long another process's promotion may go unseen
_MOST_REFERENCES = 10_000
_OVERHEAD_BYTES = 50_000  # of a loaded model, beyond twice its file


@dataclass(frozen=True)
class LoadedVersion:
    """A request holds one of these throughout, so that no answer mixes two versions."""

    version: Version
    model: Model


class ModelCache:
    def __init__(self, store: Store, describer: Describer, megabytes: int) -> None:
        self._store, self._describer = store, describer
        self._models: LRUCache[str, tuple[Model, int]] = LRUCache(megabytes * 10**6, getsizeof=lambda entry: entry[1])
        self._references: dict[str, tuple[Version, float]] = {}
        self._lock, self._loading = threading.Lock(), threading.Lock()

    def at_hand(self, ref: str) -> LoadedVersion | None:
        """Without waiting for anything."""
        version, expiry = self._references.get(ref, (None, 0.0))
        if version is None or time.monotonic() > expiry:
            return None
        model = self._cached(version)
        return None if model is None else LoadedVersion(version, model)

    def fetch(self, ref: str) -> LoadedVersion:
        references, expiry = self._references, time.monotonic() + FRESH_SECONDS
        version = self._store.registry.resolve(ref)
        if len(references) >= _MOST_REFERENCES:
            references.clear()
        references[ref] = version, expiry
        return LoadedVersion(version, self._cached(version) or self._load(version))

    def forget_references(self) -> None:
        """After a change that this process knows of. A look-up under way writes to the old table."""
        self._references = {}

    def _cached(self, version: Version) -> Model | None:
        with self._lock:
            return self._models.get(version.model_digest, (None,))[0]

    def _load(self, version: Version) -> Model:
        with self._loading:  # many first requests at once load a model once
            if (model := self._cached(version)) is not None:
                return model
            try:
                plain, size = self._store.artifacts.get("models", version.model_digest)
                model = load_model(plain, self._describer)
            except (StoredModelError, UnusableVersionError) as error:
                raise UnusableVersionError(f"{version.name}@{version.version} is refused: {error}") from error
            with self._lock:
                self._models[version.model_digest] = (
                    model,
                    min(2 * size + _OVERHEAD_BYTES, int(self._models.maxsize)),
                )
            return model

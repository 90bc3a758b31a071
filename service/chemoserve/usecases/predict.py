"""Predicting, for every protocol: small requests on the spot, large ones in a thread."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from threading import current_thread, main_thread
from typing import TypeVar

import anyio.to_thread

from chemoserve.limits import check_reply, check_size
from chemoserve.usecases.model_cache import LoadedVersion, ModelCache
from chemosolve.data.samples import Samples
from chemosolve.model.model import Model
from chemosolve.model.predictions import Predictions
from chemosolve.molecules.describing import described
from chemosolve.molecules.description import Describer

Answer = TypeVar("Answer")

_INLINE_BYTES = 500_000  # of a request body: under a millisecond of work
_INLINE_VALUES = 250_000
_INLINE_REPLY = 20_000  # values
_OF_ANY_RESULT, _OF_A_TARGET, _OF_AN_EXPLANATION = 5, 4, 25  # values
_CHARACTERS_PER_VALUE = 100  # of a name that is repeated in each result


class _NotSmallError(Exception):
    """A short body of many short rows, each of which is brought to the model's width."""


@dataclass(frozen=True)
class Predictor:
    model_cache: ModelCache
    describer: Describer

    async def answer(self, ref: str, size: float, work: Callable[[LoadedVersion], Answer]) -> Answer:
        """Run `work`, which decodes a body of `size` bytes, predicts and encodes, where it hinders no one."""
        served = self.model_cache.at_hand(ref) or await anyio.to_thread.run_sync(self.model_cache.fetch, ref)
        if size * served.model.effort <= _INLINE_BYTES:
            with suppress(_NotSmallError):
                return work(served)
        return await anyio.to_thread.run_sync(work, served)

    def predict(
        self, served: LoadedVersion, samples: Samples, *, project: bool = False, explain: bool = False
    ) -> Predictions:
        results, each = len(samples) + len(set(samples.replicates or ())), _values_each(served.model, project, explain)
        check_reply(results, each)
        if results * each > _INLINE_REPLY and current_thread() is main_thread():
            raise _NotSmallError
        return served.model.predict(self.prepare(served, samples), project=project, explain=explain)

    def prepare(self, served: LoadedVersion, samples: Samples) -> Samples:
        """Within the limits, and with structures described by the helpers."""
        check_size(samples, width := served.model.layout.width)
        if len(samples) * width > _INLINE_VALUES and current_thread() is main_thread():
            raise _NotSmallError
        return described(samples, self.describer) if samples.kind == served.model.layout.kind else samples


def _values_each(model: Model, project: bool, explain: bool) -> int:
    """The size of one result."""
    names, each = model.decision.names, _OF_A_TARGET if model.decision.names_are == "targets" else 1
    own = each * (len(names) + sum(map(len, names)) // _CHARACTERS_PER_VALUE)
    coordinates = len(model.projection.coef) if project and model.projection is not None else 0
    return _OF_ANY_RESULT + own + coordinates + _OF_AN_EXPLANATION * explain

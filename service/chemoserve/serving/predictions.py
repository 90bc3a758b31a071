"""Predicting, for every protocol: small requests on the spot, large ones in a thread."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import anyio.to_thread

from chemoserve.limits import check_size
from chemoserve.serving.catalogue import Catalogue, Served
from chemosolve.model.fitted import Prediction
from chemosolve.molecules.description import Describer, described
from chemosolve.samples import Samples

Answer = TypeVar("Answer")

_INLINE_BYTES = 500_000  # of a request body: under a millisecond of work


@dataclass(frozen=True)
class Predictor:
    catalogue: Catalogue
    describer: Describer

    async def answer(self, ref: str, size: float, work: Callable[[Served], Answer]) -> Answer:
        """Run `work`, which decodes a body of `size` bytes, predicts and encodes, where it hinders no one."""
        served = self.catalogue.at_hand(ref) or await anyio.to_thread.run_sync(self.catalogue.fetch, ref)
        if size * served.model.reader.effort <= _INLINE_BYTES:
            return work(served)
        return await anyio.to_thread.run_sync(work, served)

    def predict(self, served: Served, samples: Samples, *, project: bool = False, explain: bool = False) -> Prediction:
        return served.model.predict(self.prepare(served, samples), project=project, explain=explain)

    def prepare(self, served: Served, samples: Samples) -> Samples:
        """Within the limits, and with structures described by the helpers."""
        check_size(samples, served.model.reader.width)
        return described(samples, self.describer) if samples.kind == served.model.reader.kind else samples

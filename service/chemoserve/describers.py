"""Standardising and featurising structures in helper processes.

RDKit holds the GIL, and an exotic molecule can keep it busy or crash it. Out here that costs one row.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection

from chemoserve.processes import Child, ChildDiedError
from chemosolve.molecules.description import Description, in_this_process

_CHUNK = 16  # molecules; a small request waits for no more than this of a large one
_SECONDS_PER_CHUNK = 10.0
_SECONDS_PER_MOLECULE = 5.0
_SECONDS_TO_START = 120.0


def serve(pipe: Connection) -> None:
    pipe.send(in_this_process(["C"]))
    while True:
        pipe.send(in_this_process(pipe.recv()))


class _Helper:
    def __init__(self) -> None:
        self._child: Child | None = None

    def describe(self, smiles: Sequence[str]) -> list[Description | str]:
        if self._child is None or not self._child.is_alive():
            self._child = Child("chemoserve.describers:serve")
            self._child.receive(_SECONDS_TO_START)
        self._child.send(list(smiles))
        try:
            if outcomes := self._child.receive(_SECONDS_PER_CHUNK if len(smiles) > 1 else _SECONDS_PER_MOLECULE):
                return list(outcomes)
            failure = f"the structure is too complex: it was not processed within {_SECONDS_PER_MOLECULE:g} s"
        except ChildDiedError:
            failure = "the structure crashed the chemistry toolkit"
        self.close()
        return [failure] if len(smiles) == 1 else [self.describe([one])[0] for one in smiles]

    def close(self) -> None:
        if self._child is not None:
            self._child.stop()
            self._child = None


class Describers:
    """A chemosolve Describer. Its processes start when they are first needed."""

    def __init__(self, processes: int) -> None:
        self._threads = ThreadPoolExecutor(processes, thread_name_prefix="describer")
        self._width = processes
        self._helpers: dict[int, _Helper] = {}

    def __call__(
        self, smiles: Sequence[str], progress: Callable[[float], None] = lambda _: None
    ) -> list[Description | str]:
        # Only a few chunks are queued at a time, so that other callers get their turn in between.
        outcomes: list[Description | str] = []
        chunks = [smiles[first : first + _CHUNK] for first in range(0, len(smiles), _CHUNK)]
        ahead = self._width + 1
        pending = [self._threads.submit(self._describe, chunk) for chunk in chunks[:ahead]]
        for index in range(len(chunks)):
            outcomes += pending.pop(0).result()
            pending += [
                self._threads.submit(self._describe, chunk) for chunk in chunks[index + ahead : index + ahead + 1]
            ]
            progress(len(outcomes) / len(smiles))
        return outcomes

    def _describe(self, smiles: Sequence[str]) -> list[Description | str]:
        return self._helpers.setdefault(threading.get_ident(), _Helper()).describe(smiles)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for helper in self._helpers.values():
            helper.close()

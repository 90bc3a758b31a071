"""Telling a caller how far the work has come."""

import threading
from collections.abc import Callable

import numpy as np

Progress = Callable[[str, float], None]  # the stage, and the share of all the work that is done


def portion(progress: Progress, start: float, end: float, stage: str | None = None) -> Progress:
    """Progress of a part of the work, reported as a span of the whole."""
    return lambda own_stage, done: progress(stage or own_stage, start + done * (end - start))


def counter(progress: Progress, stage: str, total: int) -> Callable[[], None]:
    """To be called, from any thread, as each of so many tasks is done."""
    shares, lock = iter(np.linspace(0, 1, total + 1)[1:].tolist()), threading.Lock()

    def count() -> None:
        with lock:
            progress(stage, next(shares))

    return count

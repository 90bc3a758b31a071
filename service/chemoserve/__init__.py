"""A REST service that trains and serves MSR and FLLR for analytical labs, and its client."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chemoserve.client import ApiError, ChemoserveError, Client, Job, JobFailedError, Prediction, Question, Result

__all__ = ["ApiError", "ChemoserveError", "Client", "Job", "JobFailedError", "Prediction", "Question", "Result"]


def __getattr__(name: str) -> Any:
    # On first use, so that neither the server nor `chemoserve --help` pays for it.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from chemoserve import client

    return getattr(client, name)

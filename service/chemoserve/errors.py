"""The service's errors. They know nothing of HTTP; unusable data are chemosolve's DataError."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from chemosolve.errors import DataError


class ServiceError(Exception):
    """Its message is meant for the caller."""


class MalformedError(ServiceError):
    """The bytes are not what they claim to be."""


class UnauthenticatedError(ServiceError):
    pass


class ForbiddenError(ServiceError):
    pass


class NotFoundError(ServiceError):
    pass


class ConflictError(ServiceError):
    pass


class TooLargeError(ServiceError):
    pass


class UnsupportedMediaError(ServiceError):
    pass


class BusyError(ServiceError):
    pass


class StorageError(ServiceError):
    """The database or the artifact store does not answer, or is full."""


class UnusableVersionError(ServiceError):
    """A stored version is damaged, or no longer answers as it did."""


@dataclass(frozen=True)
class Question:
    """What the caller has to say for a file to be read."""

    option: str  # of the ReadingOptions
    values: tuple[str, ...]  # any of which may be right; none, if the value has to be typed
    file: str | None = None


class AmbiguousError(DataError):
    """The file can be read in several ways, and nothing in it settles which."""

    def __init__(self, message: str, question: Question) -> None:
        super().__init__(message, question)  # both, so that it can be pickled
        self.question = question

    def __str__(self) -> str:
        return str(self.args[0])


@contextmanager
def about(file: str) -> Iterator[None]:
    """A refusal from within begins with the file's name."""
    try:
        yield
    except AmbiguousError as error:
        raise AmbiguousError(f"{file}: {error}", replace(error.question, file=file)) from None
    except (DataError, TooLargeError) as error:
        raise type(error)(f"{file}: {error}") from None

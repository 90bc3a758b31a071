"""The service's errors. They know nothing of HTTP; unusable data are chemosolve's DataError."""

from collections.abc import Iterator
from contextlib import contextmanager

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


@contextmanager
def about(file: str) -> Iterator[None]:
    """A refusal from within begins with the file's name."""
    try:
        yield
    except (DataError, TooLargeError) as error:
        raise type(error)(f"{file}: {error}") from None

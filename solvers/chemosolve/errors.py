"""The errors of the science package. Each message names its cause in a user's words."""


class DataError(ValueError):
    """The data or options cannot be used as given."""


class ConvergenceError(RuntimeError):
    """A solver stopped short of its tolerance."""


class StoredModelError(RuntimeError):
    """A stored model cannot be trusted to answer as it did."""

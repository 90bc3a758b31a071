"""What the fitting process tells its worker, besides a NewVersion."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Ready:
    pass


@dataclass(frozen=True)
class Progressed:
    stage: str
    done: float


@dataclass(frozen=True)
class Failed:
    reason: str
    passing: bool = False  # the cause may go away by itself, so it is worth another try

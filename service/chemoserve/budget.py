"""What a request may expand to, in proportion to the bytes that were sent.

Compression, repeat counts, padding and replies each make much of little. Whatever is about to do so asks here first.
The budget is held in the context, as `decimal` holds its precision; where none is in force, nothing is refused.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple

from chemoserve.errors import TooLargeError


class Allowance(NamedTuple):
    what: str
    per_megabyte: float


BYTES = Allowance("bytes", 40_000_000)
LINES = Allowance("lines", 500_000)
ROWS = Allowance("rows or columns", 100_000)
ITEMS = Allowance("JSON items outside its tables", 1_000_000)
VALUES = Allowance("values", 10_000_000)
ON_AXIS = Allowance("values on a common axis", 25_000_000)
STRUCTURES = Allowance("structures", 40_000)
REPLY = Allowance("values in its results", 3_000_000)
SECONDS = Allowance("seconds of reading", 3)  # of processor time, so that a busy machine refuses no more
MEMORY = Allowance("bytes of memory", 800_000_000)

TEXT_CELL = 4  # values that a cell counts as if it is kept as text


@dataclass
class Budget:
    sent: float  # bytes
    spent: defaultdict[Allowance, float] = field(default_factory=lambda: defaultdict(float))

    def limit(self, allowance: Allowance) -> float:
        return allowance.per_megabyte * max(1.0, self.sent / 1e6)

    def left(self, allowance: Allowance) -> float:
        return self.limit(allowance) - self.spent[allowance]

    def refusal(self, allowance: Allowance) -> TooLargeError:
        return TooLargeError(
            f"expands to more than the limit of {self.limit(allowance):,.0f} {allowance.what} for a request of "
            f"{self.sent:,.0f} bytes; send fewer samples at a time, or send them uncompressed"
        )


in_force: ContextVar[Budget] = ContextVar("budget")


def current() -> Budget:
    return in_force.get(None) or Budget(math.inf)


@contextmanager
def applied(budget: Budget) -> Iterator[Budget]:
    token = in_force.set(budget)
    try:
        yield budget
    finally:
        in_force.reset(token)


def spend(allowance: Allowance, amount: float) -> None:
    """For what adds up over the parts of a request."""
    budget = current()
    budget.spent[allowance] += max(amount, 0)
    if budget.left(allowance) < 0:
        raise budget.refusal(allowance)


def check(allowance: Allowance, amount: float, subject: str = "") -> None:
    """For what is known in full."""
    if amount > (budget := current()).limit(allowance):
        raise TooLargeError(f"{subject} {budget.refusal(allowance)}".lstrip())


def json_items(text: bytes | bytearray) -> int:
    """At most, and without parsing it."""
    return sum(map(text.count, (b",", b"[", b"{")))

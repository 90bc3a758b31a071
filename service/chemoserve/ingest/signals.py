"""Which of a file's columns, blocks, channels or polarities is the measurement."""

from collections import Counter
from collections.abc import Sequence

from chemoserve.errors import AmbiguousError, Question
from chemoserve.ingest.documents import Document, Traces
from chemosolve.data.samples import listing

_MOST_OFFERED = 1000  # a diode array has some hundreds of wavelengths


def choose_signal(names: Sequence[str | None], signal: str | None, default: int | None = None) -> int:
    """The index of the one that `signal` names, in any letter case, or else numbers from 1.

    Without `signal` it is the `default`, for which the caller has evidence, or the only one. Otherwise the user is
    asked, and each value offered chooses a different one.
    """
    keys = [_key(name or "") for name in names]
    if signal is None:
        if default is not None or len(names) == 1:
            return default or 0
        problem = f"holds {len(names)} signals"
    else:
        if keys.count(wanted := _key(signal)) == 1:
            return keys.index(wanted)
        numbers = [str(number) for number in range(1, len(names) + 1)]
        if (number := wanted.removeprefix("#")) in numbers:
            return numbers.index(number)
        problem = f"has {'several signals' if wanted in keys else 'no signal'} called {signal[:100]!r}"
    counts = Counter(keys)
    values = [
        name if name and counts[key] == 1 else f"#{number}" if str(number) in counts else str(number)
        for number, (name, key) in enumerate(zip(names[:_MOST_OFFERED], keys, strict=False), start=1)
    ]
    raise AmbiguousError(
        f"{problem}; say in `signal` which to read: {listing(values, 12)}", Question("signal", tuple(values))
    )


def narrowed(document: Traces, signal: str | None) -> Traces:
    """To the trace that `signal` asks for. A run, or a lone trace without a name, offers nothing to choose."""
    names = [trace.name for trace in document.traces]
    if signal is None or document.is_run or names == [None]:
        return document
    return Traces([document.traces[choose_signal(names, signal)]], notes=document.notes)


def check_same_signal(documents: Sequence[tuple[str, Document]]) -> None:
    """Each file's first channel is used, which is right only if that is the same detector in all of them."""
    firsts: dict[str, tuple[str, str]] = {}
    for file, document in documents:
        if isinstance(document, Traces) and document.channels and (name := document.traces[0].name):
            firsts.setdefault(_key(name), (name, file))
    if len(firsts) > 1:
        (name, file), (other, other_file) = list(firsts.values())[:2]
        raise AmbiguousError(
            f"the first signal of {file} is {name}, but that of {other_file} is {other}; say in `signal` which to read",
            Question("signal", tuple(name for name, _ in firsts.values()), other_file),
        )


def _key(name: str) -> str:
    return " ".join(name.casefold().split())

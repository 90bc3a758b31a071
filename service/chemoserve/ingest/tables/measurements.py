"""Whether the columns beside an axis are samples, or one sample's signal with its dark, reference and error."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from chemoserve.ingest.tables import headings, vocabulary
from chemoserve.ingest.tables.blocks import Block, Heads
from chemoserve.ingest.tables.columns import Columns, unit_of_axis
from chemoserve.ingest.tables.sheets import to_numbers
from chemosolve.arrays import Floats

_MOST_OF_ONE_SAMPLE = 6  # columns without headings, such as sample, dark, reference, result and error
_OPTICAL = 190, 1100  # nm, the range of diode arrays


@dataclass(frozen=True)
class Verdict:
    kind: Literal["signal", "samples", "ions", "open"]
    columns: list[int]  # the signal; the samples; the ions; or those between which the user has to choose


def judge(block: Block, heads: Heads, columns: Columns) -> Verdict:
    measured, titles = list(columns.axes), heads.titles
    if len(measured) == 1:
        return Verdict("signal", measured)
    if len(set(columns.axes.values())) == len(measured):  # each has its own axis
        own = {titles[column] for column in measured}
        are_detectors = len(own) > 1 and any(map(vocabulary.is_intensity_unit, own))
        return Verdict("open" if are_detectors else "samples", measured)
    if not any(titles[column] for column in measured):
        return _by_numbers(block, measured)
    axis = columns.axes[measured[0]]
    is_run = vocabulary.is_time(titles[axis], unit_of_axis(heads, axis))
    return (is_run and _of_run(heads, measured)) or by_headings(heads, measured)


def _by_numbers(block: Block, measured: list[int]) -> Verdict:
    if len(measured) > _MOST_OF_ONE_SAMPLE:
        return Verdict("samples", measured)
    values = block.columns(measured)
    if len(measured) == 2:
        return Verdict("signal", measured[:1]) if _is_counting_error(*values) else Verdict("open", measured)
    ranges = np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1)
    return Verdict("samples" if 5 * ranges.min() > ranges.max() else "open", measured)


def _is_counting_error(counts: Floats, error: Floats) -> bool:
    """The error of a count is its square root."""
    return bool(np.ptp(counts) > 10 and np.allclose(error, np.sqrt(np.abs(counts)), rtol=0.02, atol=0.06))


def _of_run(heads: Heads, measured: list[int]) -> Verdict | None:
    """Beside a time, the columns may be masses, wavelengths or detectors."""
    titles = [heads.titles[column] for column in measured]
    numbers = to_numbers([title.replace(",", ".") for title in titles])
    numbered, corners = np.isfinite(numbers), {headings.plain(cells[0]) for cells in heads.above}
    others = {headings.plain(title) for title, is_number in zip(titles, numbered, strict=True) if not is_number}
    rising = numbered.sum() > 1 and bool(np.all(np.diff(numbers[numbered]) > 0))
    if rising and ("mz" in corners or others) and others <= {"ri", "retentionindex", "tic"}:
        return Verdict("ions", np.array(measured)[numbered].tolist())
    is_optical = rising and numbered.all() and _OPTICAL[0] <= numbers[0] and numbers[-1] <= _OPTICAL[1]
    are_lab_numbers = np.all(np.diff(numbers) == 1) and not any("wave" in corner for corner in corners)
    if (is_optical and (len(titles) > 100 or not are_lab_numbers)) or (
        2 * sum(map(vocabulary.names_detector, titles)) > len(titles) and len(set(titles)) > 1 and len(titles) <= 12
    ):
        return Verdict("open", measured)
    return None


def by_headings(heads: Heads, measured: list[int]) -> Verdict:
    titles = heads.titles
    roles = {column: vocabulary.role(titles[column]) for column in measured}
    for column in measured[1:]:  # as in "leaf, leaf SD"
        before = titles[column - 1]
        if before and titles[column].startswith(before) and vocabulary.role(titles[column][len(before) :]) == "spread":
            roles[column] = "error"
    kept = [column for column in measured if roles[column] != "error"] or measured
    if len(kept) == 1:
        return Verdict("signal", kept)

    def having(*wanted: vocabulary.Role | None) -> list[int]:
        return [column for column in kept if roles[column] in wanted]

    is_ratio = bool(having("dark", "reference"))
    is_instrument = having("dark") and having("reference") and len(having("dark", "reference")) < len(kept)
    if is_instrument:
        if not having("raw", "result") and all(vocabulary.words(titles[c]) == ["white"] for c in having("reference")):
            return Verdict("open", kept)  # "Dark, White, Milk" may be chocolates
        kept = [column for column in kept if roles[column] not in ("dark", "reference")]
    names = having(None, "position", "counter", "axis", "remark")
    alike = len({tuple(vocabulary.words(titles[column])) for column in kept}) == 1
    if len(kept) == 1:
        return Verdict("signal", kept)
    if alike or len(names) > 1:
        units = {vocabulary.intensity_unit(titles[column], heads.units[column]) for column in kept} - {None}
        # "Intensity, Smoothed, Fit" are views of one sample, but "A" to "I" and "Y" are names.
        views = len(kept) <= _MOST_OF_ONE_SAMPLE and any(len(titles[column]) > 1 for column in having("raw", "result"))
        is_open = len(units) > 1 or (not alike and (is_instrument or views or having("peak")))
        return Verdict("open" if is_open else "samples", kept)
    best = (is_ratio and having("result")) or having("result", "raw", "peak") or having("relative")
    return Verdict("signal", best) if len(best) == 1 and not names else Verdict("open", kept)

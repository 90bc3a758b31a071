"""What the header of an export states about its trace: units, a multiplier and the number of points."""

import math
from dataclasses import replace

import numpy as np

from chemoserve.ingest.documents import Trace
from chemoserve.ingest.tables import headings, vocabulary
from chemoserve.ingest.tables.blocks import Block
from chemoserve.ingest.tables.sheets import to_numbers
from chemosolve.errors import DataError

TITLES = ("title", "samplename", "sample", "sampleid", "name", "spectrum", "spectrumname")
COUNTS = ("npoints", "ofpoints", "numberofpoints", "noofpoints", "datapoints", "numberofdatapoints", "spectrumsize")
_AXIS_UNITS = ("xunits", "xunit", "xaxisunits", "xaxisunit", "xdatakind", "xaxistitle", "xaxis", "xlabel")
_INTENSITY_UNITS = ("yunits", "yunit", "yaxisunits", "yaxisunit", "intensityunits", "intensityunit", "signalunit")
_THOUSANDTHS = {"V": "mV", "mV": "\u00b5V", "AU": "mAU", "mAU": "\u00b5AU"}


def number(block: Block, decimal: str, *keys: str) -> float:
    """NaN if there is no such line."""
    return float(to_numbers([block.stated(*keys) or ""], decimal)[0])


def axis_unit(block: Block, axis: int, decimal: str) -> str | None:
    if stated := block.stated(*_AXIS_UNITS):
        return vocabulary.axis_unit(stated)
    if math.isnan(interval := number(block, decimal, "intervalmsec", "intervalms")):
        return None
    step = np.ptp(block.column(axis)) / (len(block.body) - 1)
    sizes = {"min": 60_000, "s": 1000, "ms": 1}
    return next((unit for unit, size in sizes.items() if math.isclose(step * size, interval, rel_tol=0.1)), None)


def intensity_unit(block: Block) -> str | None:
    stated = block.stated(*_INTENSITY_UNITS, "signalunits", "detunits")
    return stated and (vocabulary.intensity_unit(stated) or stated[:40])


def scaled(trace: Trace, block: Block, decimal: str, *, apply: bool) -> Trace:
    """Unless the multiplier is applied, it is part of the unit: models may have learned the numbers as printed."""
    factor, unit = number(block, decimal, "intensitymultiplier"), trace.intensity_unit
    if not factor > 0 or factor == 1:
        return trace
    if apply and unit:  # without a unit, a model could not tell scaled numbers from printed ones
        return replace(trace, y=trace.y * factor)
    is_prefix = factor == 1e-3 and unit in _THOUSANDTHS
    return replace(trace, intensity_unit=unit and (_THOUSANDTHS[unit] if is_prefix else f"{factor:g} {unit}"))


def check_count(block: Block, decimal: str) -> None:
    if (declared := number(block, decimal, *COUNTS)) > len(block.body):
        row = next((row for row in block.header if headings.plain(row.text(0)).startswith(COUNTS)), block.header[0])
        raise DataError(f"line {row.line}: declares {declared:g} points, but {len(block.body)} follow")

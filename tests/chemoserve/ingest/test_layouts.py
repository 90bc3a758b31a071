"""One known set of spectra, written in random combinations of the layouts that instruments export."""

import random

import numpy as np
import pytest

from chemoserve.errors import AmbiguousError
from chemoserve.ingest.documents import ReadingOptions
from chemoserve.ingest.entries import list_entries
from chemoserve.ingest.readers.files import read_file

NAMES = ["leaf", "root", "tige séchée"]
STEPS = np.arange(30)
AXES = [400.0 + 2 * STEPS, 700.25 - 0.5 * STEPS, np.round(400 + 1.6 * STEPS), np.round(500 + STEPS + STEPS**2 / 400, 2)]
NOISE = np.random.default_rng(0).normal(0, 3, (3, 30))
SPECTRA = np.round(40 + NOISE + [1800 * np.exp(-(((STEPS - top) / 4) ** 2)) for top in (9, 15, 20)], 2)
HEADERS = [[], [], [["Export of 3 May"]], [["Operator:", "JS"], ["Integration time (ms):", 100], ["Begin data"]]]
FOOTERS = [[], [], [["End of data"]], [["Method log"], ["Scan rate", 600], ["Instrument", "UV 2"]]]


def chance(rng, share=0.3):
    return rng.random() < share


def headed(rng, columns):
    """Of columns with a title, a unit and cells: without headings, with units in them, or with a line of units."""
    titles, units, cells = zip(*columns, strict=True)
    lines = rng.choice(
        [
            [],
            [titles],
            [[f"{title} ({unit})" if unit else title for title, unit in zip(titles, units, strict=True)]],
            [titles, [unit and f"[{unit}]" for unit in units]],
        ]
    )
    return [*lines, *zip(*cells, strict=True)]


def axis_columns(rng, x):
    columns = [(rng.choice(["Wavelength", "WAVE", "Wvl", "X-Axis"]), "nm", x)]
    columns += [("Wavenumber", "cm-1", np.round(1e7 / x, 2))] * chance(rng, 0.2)
    return [(rng.choice(["", "Index", "Pixel", "No."]), "", STEPS + rng.choice([0, 1]))] * chance(rng) + columns


def one_spectrum(rng, x):
    y, beside = SPECTRA[0], []
    if chance(rng):
        beside += [
            ("Dark", "counts", 100 + NOISE[1].round(2)),
            ("Reference", "counts", 9000 + 40 * np.sin(STEPS).round(2)),
        ]
        beside += [("Sample", "counts", (4 * y + 100).round(2))] * chance(rng, 0.5)
    signal = rng.choice(["Transmittance", "Absorbance"] + ["Intensity", "Counts"] * (not beside))
    beside += [(rng.choice(["Error", "SD", "Std. dev."]), "", np.sqrt(y).round(2) * rng.choice([1, 0.5]))] * chance(rng)
    remarks = [("Remarks", "", [rng.choice(["", "checked"]) for _ in y])] * chance(rng, 0.2)
    if chance(rng, 0.2):
        return headed(rng, [*axis_columns(rng, x), (signal, "", ["NaN", "NaN", *y[2:-1], "#N/A"])]), x[2:-1], [y[2:-1]]
    return (
        headed(rng, [*axis_columns(rng, x), *rng.sample([(signal, "", y), *beside], 1 + len(beside)), *remarks]),
        x,
        [y],
    )


def in_columns(rng, x):
    samples = [(name, "counts", y) for name, y in zip(NAMES, SPECTRA, strict=True)]
    return headed(rng, axis_columns(rng, x) + samples), x, SPECTRA


def in_pairs(rng, x):
    names = [[cell for name in NAMES for cell in (name, "")]]
    lines = headed(rng, [column for y in SPECTRA for column in (("Wavelength", "nm", x), ("Abs", "", y))])
    return names * (len(lines) > len(x)) + lines, x, SPECTRA


def in_long_form(rng, x):
    keys = rng.choice([[("sample", NAMES)], [("X", [0.5, 5.5, 0.5]), ("Y", [2.5, 2.5, 7.5])], [("Time", [0, 5, 11])]])
    columns = [(title, "", np.repeat(values, len(x))) for title, values in keys]
    lines = headed(rng, [*columns, ("Wavelength", "nm", np.tile(x, 3)), ("Intensity", "counts", SPECTRA.ravel())])
    heads, body = lines[: -3 * len(x)], lines[-3 * len(x) :]
    if chance(rng):
        body = [line for point in STEPS for line in body[point :: len(x)]]
    return heads + body, x, SPECTRA


def in_blocks(rng, x):
    title = rng.choice([lambda name: [["[Spectrum]"], [f"Title = {name}"]], lambda name: [[name]]])
    blocks = zip(NAMES, SPECTRA, strict=True)
    return [line for name, y in blocks for line in (*title(name), *zip(x, y, strict=True))], x, SPECTRA


def as_series(rng, x):
    return [["", *x], *([time, *y] for time, y in zip([0, 5.5, 11.2], SPECTRA, strict=True))], x, SPECTRA


def saved(rng, lines):
    separator = rng.choice([",", ";", "\t", "\t"])
    marks = str.maketrans(".,", ",.") if separator != "," and chance(rng) else {}
    form, end = ",.2f" if chance(rng, 0.2) else ".2f", separator * chance(rng, 0.2)

    def cell(value):
        text = format(value, form).translate(marks) if isinstance(value, float) else str(value)
        return f'"{text}"' if separator in text else text

    text = rng.choice(["\n", "\r\n"]).join(separator.join(map(cell, line)) + end for line in lines)
    return text.encode(rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"]))


def readings(content, **answers):
    """The one reading; or, if a question is asked, those that its answers give."""
    options = ReadingOptions(**answers)
    try:
        entries = list_entries([("f", read_file("f", content, options, 10**6))], options, [], labelled=False)
    except AmbiguousError as error:
        option, values = error.question.option, error.question.values
        assert option not in answers, error  # noqa: PT017
        return [reading for value in values for reading in readings(content, **answers, **{option: value})]
    return [(entries, answers)]


def is_right(entries, x, spectra):
    return len(entries) == len(spectra) and all(
        (entry.fault, entry.peaks, entry.kind) == (None, False, "spectra")
        and entry.unit in (None, "nm")
        and np.array_equal(entry.axis, x)
        and np.array_equal(entry.row, y)
        for entry, y in zip(entries, spectra, strict=True)
    )


def example(layout, seed):
    rng = random.Random(seed)
    lines, x, spectra = layout(rng, rng.choice(AXES))
    footer = rng.choice(FOOTERS) if layout is not as_series else []
    return saved(rng, rng.choice(HEADERS) + lines + footer), x, spectra


@pytest.mark.parametrize(
    ("layout", "count"),
    [(one_spectrum, 150), (in_columns, 50), (in_pairs, 30), (in_long_form, 50), (in_blocks, 20), (as_series, 10)],
)
def test_each_layout_is_read_right_or_an_answer_makes_it_so(layout, count):
    asked = 0
    for seed in range(count):
        content, x, spectra = example(layout, seed)
        found = readings(content)
        assert any(is_right(entries, x, spectra) for entries, _ in found), (seed, content[:400])
        asked += bool(found[0][1])
    assert asked <= 0.6 * count  # asking every time would pass as well

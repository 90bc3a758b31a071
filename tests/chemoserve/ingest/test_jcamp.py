from itertools import groupby, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chemoserve.ingest.documents import ReadingOptions
from chemoserve.ingest.readers import jcamp
from chemosolve.errors import DataError


def letter(value, positive, negative):
    digits = str(abs(value))
    return (negative if value < 0 else positive)[int(digits[0])] + digits[1:]


def encode(values, form, per_line=6):
    """An encoder written from the format's description, to check the decoder against."""
    lines, overlap = [], form.startswith("dif")
    for first in range(0, len(values), per_line):
        part = values[max(0, first - overlap) : first + per_line]
        tokens = [
            {"affn": f" {value}", "pac": f"{value:+d}"}.get(form) or letter(value, "@ABCDEFGHI", " abcdefghi")
            for value in part
        ]
        if overlap:
            tokens[1:] = [letter(b - a, "%JKLMNOPQR", " jklmnopqr") for a, b in pairwise(part)]
        if form.endswith("dup"):
            runs = [(token, len(list(run))) for token, run in groupby(tokens)]
            tokens = [token + (letter(count, " STUVWXYZs", "") if count > 1 else "") for token, count in runs]
        lines.append(f"{100 + 10 * max(0, first - overlap)}" + "".join(tokens))
    head = f"##TITLE=t\n##YFACTOR=0.5\n##FIRSTX=100\n##LASTX={90 + 10 * len(values)}\n##NPOINTS={len(values)}"
    return "\n".join([head, "##XYDATA=(X++(Y..Y))", *lines, "##END="])


@given(
    st.lists(st.integers(-3, 3) | st.integers(-(10**7), 10**7), min_size=2, max_size=30),
    st.sampled_from(["affn", "pac", "sqz", "sqzdup", "dif", "difdup"]),
)
def test_every_compression_decodes_to_what_was_encoded(values, form):
    (trace,) = jcamp.read(encode(values, form), ReadingOptions()).traces
    assert (2 * trace.y).tolist() == values
    assert trace.x.tolist() == pytest.approx(list(range(100, 100 + 10 * len(values), 10)))


GOOD = encode([n * n for n in range(24)], "dif")
LINES = encode(list(range(24)), "affn").split("\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GOOD.replace("NPOINTS=24", "NPOINTS=25"), "24 points, but 25 are declared"),
        (GOOD.replace("B5", "B6"), "line 8: its check value is 26, but the data give 25"),
        (GOOD.replace("B5", "B5s9999999999"), "more points than are declared"),
        (GOOD.replace("B5", "B5*"), "'\\*' does not belong"),
        (GOOD.removesuffix("##END="), "cut short"),
        (GOOD.replace("NPOINTS=24", "NPOINTS=1e12"), "more than the limit"),
        ("\n".join([*LINES[:7], LINES[8], LINES[7], *LINES[9:]]), "line 8: it starts at 220, where 160 is due"),
    ],
    ids=range(7),
)
def test_counts_and_check_values_are_honoured(text, cause):
    with pytest.raises(DataError, match=cause):
        jcamp.read(text, ReadingOptions())


@settings(max_examples=5 * settings().max_examples)
@given(
    st.lists(
        st.tuples(st.integers(0, len(GOOD)), st.integers(0, 4), st.text("09.E-+@AJSs%?#=\n$ (", max_size=3)), max_size=3
    )
)
def test_a_mutated_file_is_read_or_refused(edits):
    text = GOOD
    for place, removed, added in edits:
        text = text[:place] + added + text[place + removed :]
    try:
        traces = jcamp.read(text, ReadingOptions()).traces
    except DataError:
        return
    assert len(traces[0].y) == 24

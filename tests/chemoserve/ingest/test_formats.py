"""Blocks, polarities and units as instruments write them, and the formats that are named but not read."""

import io
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from chemoserve.errors import AmbiguousError
from chemoserve.ingest.documents import ReadingOptions
from chemoserve.ingest.entries import list_entries
from chemoserve.ingest.readers.files import read_file
from chemosolve.data.units import convert
from chemosolve.errors import DataError

FAULTS = Path(__file__).parent / "faults"
Y = [11, 12, 15, 24, 48, 90, 52, 27, 16, 13, 12, 11]


def read(name, content=None, **options):
    return read_file(name, content or (FAULTS / name).read_bytes(), ReadingOptions(**options), 10**8)


def linked(*blocks):
    """Each block is a title, and perhaps its units. Its intensities are its number."""
    text = f"##TITLE=all\n##DATA TYPE=LINK\n##BLOCKS={len(blocks)}\n"
    for number, block in enumerate(blocks, start=1):
        title, x_unit, y_unit = (block, "NM", "A") if isinstance(block, str) else block
        text += f"##TITLE={title}\n##XUNITS={x_unit}\n##YUNITS={y_unit}\n##XYPOINTS=(XY..XY)\n"
        text += f"1,{number}\n2,{number}\n##END=\n"
    return f"{text}##END=\n".encode()


@pytest.mark.parametrize(
    ("name", "ends", "unit", "intensity_unit"),
    [
        ("dark_reference_blocks.jdx", [500, 511], "NANOMETERS", "%T"),
        ("peaks_and_curve.jdx", [11, 0], "PPM", "A"),
        ("unit_in_words.jdx", [500, 511], "nm", "ABSORBANCE"),
        ("nmr_hz.jdx", [10, -1], "ppm", "ARBITRARY UNITS"),
        ("coarse_line_x.jdx", [0, 0.11], "SECONDS", None),
    ],
)
def test_a_jcamp_file_gives_its_one_measurement(name, ends, unit, intensity_unit):
    (trace,) = read(name).traces
    assert trace.x[[0, -1]] == pytest.approx(ends)
    assert (trace.y.tolist(), trace.unit, trace.intensity_unit, trace.peaks) == (Y, unit, intensity_unit, False)


@pytest.mark.parametrize(
    ("titles", "samples"),
    [
        (["Dark", "White reference", "Leaf 7"], [3]),
        (["Leaf 7 dark", "Leaf 7 reference", "Leaf 7"], [3]),
        (["Dark scan", "Sample", "Absorbance"], [3]),
        (["Background", "oil 1", "oil 2"], [2, 3]),
        (["dark chocolate", "milk chocolate"], [1, 2]),
        (["white wine", "red wine", "reference wine 12"], [1, 2, 3]),
        (["white rum", "dark rum"], [1, 2]),
        (["Reference 1", "Reference 2"], [1, 2]),
    ],
)
def test_only_blocks_that_calibrate_a_sample_are_left_out(titles, samples):
    assert [trace.y[0] for trace in read("a.jdx", linked(*titles)).traces] == samples


@pytest.mark.parametrize(
    "blocks", [[("fid", "SECONDS", "A"), ("spectrum", "PPM", "A")], [("oil", "NM", "ABSORBANCE"), ("oil", "NM", "%T")]]
)
def test_two_views_of_a_sample_are_asked_about(blocks):
    with pytest.raises(AmbiguousError) as asked:
        read("a.jdx", linked(*blocks))
    answers = [read("a.jdx", linked(*blocks), signal=value) for value in asked.value.question.values]
    assert [[trace.y[0] for trace in answer.traces] for answer in answers] == [[1], [2]]


def test_the_options_reach_the_blocks_that_are_left_out():
    assert read("dark_reference_blocks.jdx", signal="dark spectrum").traces[0].y[0] == 100
    assert read("peaks_and_curve.jdx", trace_kind="peaks").traces[0].y.tolist() == [90]


def test_a_mass_spectrum_in_pairs_is_a_peak_list_unless_it_is_said_to_be_a_curve():
    (trace,) = read("mass_spectrum_xy.jdx").traces
    assert (trace.x.tolist(), trace.unit, trace.peaks) == ([41, 43, 57, 85], "m/z", True)
    assert not read("mass_spectrum_xy.jdx", trace_kind="curve").traces[0].peaks


@pytest.mark.parametrize(
    ("reference", "first", "unit"),
    [
        ("(INTERNAL, 1,4-dioxane, 6, 3.75)", 8.75, "ppm"),
        ("INTERNAL, CDCl3, 0, 12.5", 12.5, "ppm"),
        ("INTERNAL, TMS, 0, 0", 4400, "HZ"),
    ],
)
def test_the_shift_reference_fixes_the_point_that_it_names(reference, first, unit):
    content = (FAULTS / "nmr_hz.jdx").read_bytes().replace(b"INTERNAL, CDCl3, 1, 10.0", reference.encode())
    (trace,) = read("a.jdx", content).traces
    assert (trace.x[0], trace.unit) == (pytest.approx(first), unit)


def test_a_model_that_stored_its_unit_in_words_takes_the_bare_unit():
    assert convert(np.array([0.5]), "um", "Wavelength (nm)").tolist() == [500]


def test_alternating_polarities_are_never_summed_together():
    with pytest.raises(AmbiguousError) as asked:
        read("polarity_switching.mzML")
    assert asked.value.question.values == ("positive", "negative")
    for signal, times, sums in ("Positive", [1, 3, 5], [1000, 2000, 3000]), ("2", [2, 4, 6], [10, 20, 30]):
        (total,) = read("polarity_switching.mzML", signal=signal).summed_over_scans().traces
        assert (total.x.tolist(), total.y.tolist()) == (times, sums)


def test_the_spots_of_a_plate_are_spectra():
    assert [trace.unit for trace in read("maldi_spots.mzML").summed_over_scans().traces] == ["m/z"] * 4


def opus_file(*kinds):
    """A single beam of ones, and for each kind of result a block that holds that kind's number."""
    blocks = []
    for code, value in [(7 + (1 << 10), 1), *((15 + (kind << 10), kind) for kind in kinds)]:
        numbers = {"FXV": 4000, "LXV": 1000, "CSF": 1, "MXY": value, "MNY": value}
        status = b"".join(struct.pack("<4shhd", key.encode(), 1, 4, number) for key, number in numbers.items())
        status += struct.pack(
            "<4shhi4shhi4shh4s4shh", b"DPF", 0, 2, 1, b"NPT", 0, 2, 4, b"DXU", 3, 2, b"WN", b"END", 0, 0
        )
        blocks += [(code, struct.pack("<4f", *[value] * 4)), (code + 16, status)]
    directory, body = struct.pack("<3i", 13 << 10, 120, 24), b""
    for code, block in blocks:
        directory += struct.pack("<3i", code, len(block) // 4, 504 + len(body))
        body += block
    header = b"\x0a\x0a\xfe\xfe" + struct.pack("<d3i", 920622, 24, 40, len(blocks) + 1)
    return header + directory.ljust(480, b"\0") + body


@pytest.mark.parametrize(("kind", "unit"), [(15, "log(1/R)"), (18, "transmittance"), (19, "absorbance")])
def test_an_opus_result_goes_before_its_single_beam(kind, unit):
    (trace,) = read("a.0", opus_file(kind)).traces
    assert (trace.y.tolist(), trace.intensity_unit) == ([kind] * 4, unit)
    assert read("a.0", opus_file(kind), signal="2").traces[0].y.tolist() == [1] * 4


def test_an_opus_result_of_an_unknown_kind_is_asked_about():
    with pytest.raises(AmbiguousError):
        read("a.0", opus_file(14))


@pytest.mark.parametrize("headings", [["1100", "1102", "1104", "1106", "1108"], list("abcde")])
@pytest.mark.parametrize("index", ["sample", None])
def test_parquet_reads_as_the_same_table_does_in_csv(headings, index):
    frame = pd.DataFrame(
        np.random.default_rng(0).random((4, 5)), pd.Index(["007", "b", "c", "d"], name=index), headings
    )
    frame["origin"] = pd.Categorical(["Korea", "China"] * 2)
    frame.iloc[2, 1] = None

    def entries(name, content):
        found = list_entries([(name, read(name, content))], ReadingOptions(), [], labelled=True)
        return [(one.id, np.nan_to_num(one.row).tolist(), one.names, one.known.label, one.fault) for one in found]

    frame.to_parquet(buffer := io.BytesIO())
    assert entries("a.parquet", buffer.getvalue()) == entries("a.csv", frame.to_csv().encode())


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("ole_container.jws", None, "JASCO.*export it as"),
        ("a.lcd", (FAULTS / "ole_container.jws").read_bytes(), "Shimadzu.*export it as"),
        ("a.bin", (FAULTS / "ole_container.jws").read_bytes(), "no workbook.*export it as"),
        ("a.raw", b"\x01\xa1" + "Finnigan".encode("utf-16-le"), "Thermo RAW.*mzML"),
        ("a.pdf", b"%PDF-1.7", "PDF.*export"),
        ("a.7z", b"7z\xbc\xaf\x27\x1c", "zip it"),
    ],
)
def test_a_format_that_cannot_be_read_is_named_with_the_export_to_use(name, content, words):
    with pytest.raises(DataError, match=words) as refused:
        read(name, content)
    assert "damaged" not in str(refused.value)

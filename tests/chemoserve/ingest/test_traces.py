"""Text exports of spectra and chromatograms, in the layouts of the instruments' software."""

import json
from pathlib import Path

import numpy as np
import pytest

from benchmarks.datasets import PUBLIC_DATA
from chemoserve.errors import AmbiguousError
from chemoserve.ingest.documents import ReadingOptions
from chemoserve.ingest.entries import list_entries
from chemoserve.ingest.readers.files import read_file
from chemoserve.ingest.readers.text import decode
from chemosolve.errors import DataError

FAULTS, VENDOR = Path(__file__).with_name("faults"), PUBLIC_DATA.parent / "vendor"
Y = np.array([11, 12, 15, 24, 48, 90, 52, 27, 16, 13, 12, 11])


def document(source, **options):
    content = source.read_bytes() if isinstance(source, Path) else source.encode()
    return read_file("f", content, ReadingOptions(**options), 10**8)


def read(source, **options):
    return list_entries([("f", document(source, **options))], ReadingOptions(**options), [], labelled=True)


def table(titles, *columns):
    return "\n".join([titles, *(",".join(map(str, line)) for line in zip(*columns, strict=True))])


X = 400 + 2 * np.arange(12)


@pytest.mark.parametrize(
    ("name", "options", "ends", "unit", "spectra"),
    [
        ("value_and_error.xy", {}, (10, 10.22), None, [Y]),
        ("shimadzu_gcms.txt", {}, (3, 3.055), "min", [1000 * Y]),
        ("chemclipse.csv", {}, (60000, 65500), "milliseconds", [10 * Y]),
        ("chemclipse.csv", {"signal": "43", "axis_column": "2"}, (1, 1.09167), "minutes", [2 * Y]),
        ("comma_comma.csv", {}, (700, 713.75), None, [Y / 100 + 0.003]),
        ("origin_export.txt", {}, (500, 522), "nm", [Y, Y + 5]),
        ("topspin_ascii.txt", {"axis_column": "column 4"}, (10, 8.9), None, [100 * Y]),
        ("r_write_csv_trace.csv", {}, (1000, 1044), None, [Y]),
        ("avasoft.txt", {}, (500, 511), "nm", [Y]),
        ("avasoft.txt", {"signal": "sample"}, (500, 511), "nm", [10 * Y + 100]),
        ("rounded_axis.csv", {}, (400, 419), None, [Y / 100]),
        ("long_map.txt", {}, (1010, 988), None, [Y, Y + 5]),
        ("long_no_headings.txt", {}, (1010, 988), None, [Y, Y + 5]),
        ("long_tidy.csv", {}, (1100, 1122), None, [Y / 100, (Y + 5) / 100]),
        ("one_column.asp", {}, (1022, 1000), "cm-1", [Y / 100]),
        ("shimadzu_two_channels.txt", {"signal": "Detector B"}, (0, 0.09167), "min", [Y]),
        ("truematch.txt", {}, (530, 531.1), "nm", [Y + 1, Y + 2]),
        ("jasco_micro.txt", {}, (5.5, 9.9), "\u00b5m", [Y / 100]),
        ("units_row.txt", {}, (100, 136.3), "1/cm", [Y, Y + 5, Y + 9]),
        ("waters_pda.arw", {"signal": "211.3"}, (0, 0.18333), None, [Y / 500]),
        ("thousands_chromeleon.txt", {}, (0, 0.183333), "min", [20.5 * Y]),
        ("thousands_counts.txt", {"decimal": "."}, (1, 12), None, [40 * Y]),
        ("cary_two_samples.csv", {}, (600, 589), "nm", [Y / 100, (Y + 5) / 100]),
        ("repeated_position.txt", {}, (1010, 1000), None, [[*Y[:5], 71, *Y[7:]]]),
        ("nul_padded.txt", {}, (500, 511), "nm", [Y + 0.5]),
        ("nan_ends.csv", {}, (1004, 1020), None, [Y[2:-1]]),
        ("horiba_series.txt", {}, (1000, 1022), None, [Y, Y + 1, Y + 2]),
    ],
)
def test_an_export_gives_its_curves_and_nothing_else(name, options, ends, unit, spectra):
    entries = read(FAULTS / name, **options)
    assert {(*entry.axis[[0, -1]], entry.unit, entry.peaks, entry.fault) for entry in entries} == {
        (*ends, unit, False, None)
    }
    np.testing.assert_allclose([entry.row for entry in entries], spectra)


@pytest.mark.parametrize(
    ("name", "described"),
    [
        ("trace_with_remarks.csv", [("f", None)]),
        ("origin_export.txt", [("Leaf", None), ("Root", None)]),
        ("cary_two_samples.csv", [("leaf", None), ("root", None)]),
        ("units_row.txt", [("leaf", None), ("root", None), ("stem", None)]),
        ("long_tidy.csv", [("a", "Korea"), ("b", "China")]),
    ],
)
def test_samples_keep_their_names_and_get_no_false_labels(name, described):
    assert [(entry.id, entry.known.label) for entry in read(FAULTS / name)] == described


@pytest.mark.parametrize(
    ("name", "options", "unit"),
    [
        ("jasco_micro.txt", {}, "absorbance"),
        ("avasoft.txt", {}, "reflectance (%)"),
        ("thousands_chromeleon.txt", {}, "mAU"),
        ("shimadzu_two_channels.txt", {}, "\u00b5V"),
        ("shimadzu_two_channels.txt", {"signal": "2"}, "mV"),
        ("r_write_csv_trace.csv", {}, None),
    ],
)
def test_a_stated_intensity_unit_is_kept(name, options, unit):
    assert document(FAULTS / name, **options).traces[0].intensity_unit == unit


@pytest.mark.parametrize(
    ("name", "peaks"),
    [
        ("mass_spectrum_text.txt", {41.05: 3000, 43.05: 10000, 57.1: 6500, 85.1: 1200}),
        ("peak_list_minutes.csv", {2.31: 1500, 4.87: 320, 9.02: 8800, 9.75: 410, 15.4: 95}),
    ],
)
def test_a_heading_tells_a_list_of_peaks(name, peaks):
    (entry,) = read(FAULTS / name)
    assert (entry.peaks, dict(zip(entry.axis, entry.row, strict=True))) == (True, peaks)


def test_traces_with_axes_of_their_own_keep_their_names():
    lists = table("sample,mz,intensity", "aaaabbbb", [41, 43, 57, 85, 41, 55, 69, 99], Y[:8])
    assert [(entry.id, entry.peaks, entry.axis[-1]) for entry in read(lists)] == [("a", True, 85), ("b", True, 99)]
    pairs = table("nm,a,nm,b", [*X[:8], *[""] * 4], [*Y[:8], *[""] * 4], X + 1, Y)
    assert [(entry.id, entry.axis[-1]) for entry in read(pairs)] == [("a", 414), ("b", 423)]


@pytest.mark.parametrize("corner", [",", "X,Y"])
def test_the_places_on_a_map_are_neither_ids_nor_targets(corner):
    text = table(",".join([corner, *map(str, X)]), [0, 0, 5, 5], [0, 5, 0, 5], *(Y[:, None] + range(4)))
    assert [(entry.id, entry.known.values) for entry in read(text)] == [(f"f#{n}", None) for n in range(1, 5)]


def test_a_table_of_ions_is_a_run_of_scans():
    run = document(FAULTS / "chemclipse.csv", ions=True)
    assert (run.times[0], run.masses[0], run.rows[2].tolist()) == (60, 41, (2 * Y).tolist())


@pytest.mark.parametrize(
    ("source", "option", "values"),
    [
        (FAULTS / "topspin_ascii.txt", "axis_column", ("column 3", "column 4")),
        (FAULTS / "waters_pda.arw", "signal", ("210.1", "211.3", "212.5", "213.7", "all")),
        (FAULTS / "thousands_counts.txt", "decimal", (".", ",")),
        ("2.31,1500\n4.87,320\n9.02,8800\n9.75,410\n15.4,95", "trace_kind", ("curve", "peaks")),
        (table("", X, Y, Y / 20), "signal", ("column 2", "column 3", "all")),
        (table("nm,Abs,%T", X, Y, 100 - Y), "signal", ("Abs", "%T", "all")),
        (table("nm,leaf,reference", X, Y, 100 - Y), "signal", ("leaf", "reference", "all")),
        (table("nm,Intensity,Smoothed,Fit", X, Y, Y + 1, Y + 2), "signal", ("Intensity", "Smoothed", "Fit", "all")),
        (table("Time,FID,TCD", X, Y, 100 - Y), "signal", ("FID", "TCD", "all")),
        (table("Peak,RT,Area,Height", range(1, 13), X, Y, Y / 2), "signal", ("Area", "Height", "all")),
        (table("lot,time,pH", np.repeat(["a", "b"], 12), [*X, *X], [*Y, *Y]), "kind", ("spectra", "descriptors")),
    ],
    ids=range(11),
)
def test_what_the_file_leaves_open_is_asked(source, option, values):
    with pytest.raises(AmbiguousError) as raised:
        read(source)
    assert (raised.value.question.option, raised.value.question.values) == (option, values)


@pytest.mark.parametrize(
    "titles",
    ["Light,Medium,Dark", "Blank,STD 1,STD 2", "GS,SD,HB", "Sample 1,Sample 2,Sample 3", "201,202,203", "A,B,E"],
)
@pytest.mark.parametrize("axis", ["Time (min)", "nm"])
def test_samples_are_not_lost_to_their_names(axis, titles):
    assert [entry.id for entry in read(table(f"{axis},{titles}", X, Y, Y + 1, 2 * Y))] == titles.split(",")


@pytest.mark.parametrize(
    "text",
    [
        table("Sample,Protein", X + 600, Y),
        table("Vial,Protein", X, Y),
        table("lot,time,pH,assay", np.repeat(list("abc"), 4), [0, 3, 6, 9] * 3, Y, Y + 1),
        table("No,Drying time,moisture,ash", range(1, 13), Y.cumsum() / 8, Y, Y + 1),
        table("name,retention time,mass,logP", list("abcdefghijkl"), Y.cumsum() / 8, Y, Y + 1),
    ],
    ids=range(5),
)
def test_a_table_of_samples_is_not_taken_for_a_trace(text):
    found = document(text)
    assert (len(found.rows), found.axis) == (12, None)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (FAULTS / "one_column.txt", "without an axis"),
        (table("Absorbance", Y), "without an axis"),
        (table("nm,A", X, [*Y[:5], "NaN", *Y[6:]]), "line 7: is not a position"),
        (table("nm,A,B,C", X, *[[*Y[:5], "over", *Y[6:]]] * 3), "line 7"),
        (table("FIRSTX=1\nLASTX=20\nNPOINTS=20", Y), "declares 20 points, but 12 follow"),
        (table("nm,A,Remarks", ["#REF!", *X[1:]], Y, ["checked"] * 12), "line 2: is not a position"),
        (table("X,nm,A", np.repeat([0, 5], 12), [*X, *X], ["NaN", *Y[1:], *Y]), "line 2: is not a position"),
        (table("id,class,nm,Abs", "a" * 12 + "b" * 12, "k" + "K" * 23, [*X, *X], [*Y, *Y]), "the points of spectra"),
    ],
    ids=range(8),
)
def test_what_is_not_whole_is_refused(source, cause):
    with pytest.raises(DataError, match=cause):
        read(source)


@pytest.mark.parametrize(
    "text",
    [
        table("Index,Wavelength", range(12), X),
        table(",nm", range(12), X),
        table("No,Time,Intensity", range(1, 13), X, [""] * 12),
        table("Wavelength,Wavenumber", X, 1e7 / X),
    ],
    ids=range(4),
)
def test_an_axis_without_a_signal_is_refused(text):
    with pytest.raises(DataError, match="no intensities"):
        read(text)


def test_dark_and_reference_rows_are_no_samples():
    def in_rows(*names):
        return table(",".join(["id", *map(str, X)]), names, *(Y[:, None] + range(len(names))))

    (entry,) = read(in_rows("Dark", "Reference", "Sample"))
    assert (entry.id, entry.row.tolist()) == ("f", (Y + 2).tolist())
    with pytest.raises(AmbiguousError, match="`signal`"):
        read(two := in_rows("oak", "Dark", "Reference", "ash"))
    assert [(entry.id, entry.row[0]) for entry in read(two, signal="all")] == [("oak", 11), ("ash", 14)]
    assert len(read(in_rows("Dark", "White", "Milk"))) == 3


@pytest.mark.parametrize("titles", ["Dark,White,Milk", "Control,Sample,Spiked"])
def test_names_that_may_be_roles_are_asked_about(titles):
    with pytest.raises(AmbiguousError, match="`signal`"):
        read(text := table(f"nm,{titles}", X, Y / 7, Y / 8, Y / 9))
    assert [entry.id for entry in read(text, signal="all")] == titles.split(",")


def test_an_instruments_header_gives_no_label():
    (entry,) = document(table("Instrument,Q\nType,UV\nSample Name,x", X, Y)).fields.items()
    assert entry == ("Sample Name", ["x"])
    assert document(table("Sample Name,x\nType,oak", X, Y)).fields["Type"] == ["oak"]


def test_whole_wavelengths_under_the_title_of_the_ids_are_an_axis():
    x = 400 + 2 * np.arange(60)
    curve = np.sin(x / 20).round(3)
    assert [entry.id for entry in read(table("Sample ID,a,b", x, curve, curve + 1))] == ["a", "b"]
    with pytest.raises(AmbiguousError, match="`orientation`"):
        read(table("Sample ID,a,b", x // 2, curve, curve + 1))


def test_a_table_with_an_index_is_no_trace():
    assert document(table(",Energy,Mass", range(12), Y / 7, np.roll(Y, 3) / 3)).names == ["Energy", "Mass"]


def test_uneven_masses_are_peaks():
    assert read(table("mass,intensity", [41.1, 43.1, 57.1, 85.2, 91.1], Y[:5]))[0].peaks


def test_the_encoding_can_be_stated():
    assert decode("żeń-szeń".encode("cp1250"), "CP1250") == decode("żeń-szeń".encode("utf-16"), "cp1250") == "żeń-szeń"
    for wrong in "utf-8", "unicode_escape", "base64", "klingon":
        with pytest.raises(AmbiguousError, match="another `encoding`"):
            decode("żeń-szeń".encode("cp1250"), wrong)


def test_the_public_exports_give_their_values(public):
    for name, expected in json.loads((VENDOR / "expected.json").read_text()).items():
        if name.startswith("text/"):
            entries = read(VENDOR / name)
            axis, row = entries[0].axis, entries[0].row
            assert (len(entries), len(row)) == (expected.get("n_samples", 1), expected["n_points"]), name
            wanted = [expected[key] for key in ("first_x", "last_x", "first_y", "last_y")]
            assert [axis[0], axis[-1], row[0], row[-1]] == pytest.approx(wanted, rel=1e-5), name

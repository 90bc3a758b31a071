"""Tables of samples, workbooks, sheets of labels and lists of structures, as labs keep them."""

import io
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chemoserve.errors import AmbiguousError
from chemoserve.ingest.documents import ReadingOptions, Unreadable
from chemoserve.ingest.entries import list_entries
from chemoserve.ingest.label_sheets import with_sheet_of_labels
from chemoserve.ingest.readers.files import read_file
from chemosolve.errors import DataError
from chemosolve.molecules.standardise import standardise

FAULTS = Path(__file__).parent / "faults"
NOISE = np.random.default_rng(0).uniform(1, 4, (12, 2)).round(2).tolist()
CLASSES = ["Korea"] * 6 + ["China"] * 6
TRACE = "nm,A\n400,0.1\n401,0.3\n402,0.2\n403,0.1\n"


def read(files, notes=None, **options):
    """Of a fault file's name, a text, or the contents of several files."""
    if isinstance(files, str):
        files = {"t.csv": files} if "\n" in files else {files: (FAULTS / files).read_bytes()}
    files = [(name, text if isinstance(text, bytes) else text.encode()) for name, text in files.items()]
    options = ReadingOptions(**options)

    def read_one(place, options):
        try:
            return read_file(*files[place], options, 10**7)
        except DataError as error:
            return Unreadable(error)

    documents = [(name, read_one(place, options)) for place, (name, _) in enumerate(files)]
    entries = list_entries(
        with_sheet_of_labels(documents, options, read_one), options, [] if notes is None else notes, labelled=True
    )
    for entry in entries:
        if entry.refusal:
            raise entry.refusal
    return entries


def question(files, **options):
    with pytest.raises(AmbiguousError) as asked:
        read(files, **options)
    return asked.value.question.option, asked.value.question.values


def table(**columns):
    columns |= {"origin": CLASSES, "Rb1": [a for a, _ in NOISE], "Rg1": [b for _, b in NOISE]}
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(f'"{cell}"' if "," in str(cell) else str(cell) for cell in row) + "\n" for row in rows)


def workbook(merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize("heading", ["Vial", "Lab No.", "LIMS ID", "Sample code", "Run", "Inj #", "Unnamed: 0", "#"])
def test_a_vial_or_lab_number_is_the_id(heading):
    entries = read(table(**{heading: range(101, 113)}))
    assert (entries[0].names, entries[-1].id) == (["Rb1", "Rg1"], "112")
    assert read(table(sample=list("abcdefghijkl"), **{heading: range(101, 113)}))[0].names == ["Rb1", "Rg1"]


@pytest.mark.parametrize(
    "numbers",
    [range(101, 113), [3, 9, 14, 20, 21, 40, 77, 78, 90, 95, 96, 99], [20_000 + 7**k % 997 for k in range(12)]],
)
def test_numbering_under_an_unknown_heading_is_asked_about(numbers):
    text = table(번호=numbers)
    assert question(text) == ("id_column", ("번호",))
    assert read(text, id_column="번호")[0].names == ["Rb1", "Rg1"]
    assert read(text, descriptor_columns=["번호", "Rb1"])[0].names == ["번호", "Rb1"]


def test_counts_and_an_acid_number_are_descriptors():
    text = table(**{"rings": [1, 2, 0, 1] * 3, "Acid number": [7**k % 97 for k in range(12)]})
    assert read(text)[0].names == ["rings", "Acid number", "Rb1", "Rg1"]


def test_a_vial_number_beside_spectra_is_no_target():
    entry = read("Vial,Protein,400,402,404\n17,7.1,1,2,3\n12,6.5,2,1,3\n")[0]
    assert (entry.id, entry.known.values) == ("17", {"Protein": 7.1})


@pytest.mark.parametrize("cells", [["trace"] * 8 + [0.5] * 4, ["12 %"] * 12, ["1.5 ± 0.1"] * 12])
def test_a_column_that_may_hold_measurements_is_not_dropped(cells):
    assert question(text := table(id=range(12), Rf=cells)) == ("ignore_columns", ("Rf",))
    assert read(text, ignore_columns=["Rf"])[0].names == ["Rb1", "Rg1"]


def test_numbers_without_a_heading_are_not_dropped():
    with pytest.raises(DataError, match="column 3 holds numbers, but has no heading"):
        read("id,Pb,,Zn\na,1,2,3\nb,4,5,6\n")


def test_thousands_marks():
    assert [entry.row[3] for entry in read("thousands_descriptor.csv")] == [1250.5, 980.25, 2210.75, 1534.5, 760.5]
    assert read("thousands_headings.csv")[0].axis.tolist() == list(range(1100, 1111, 2))
    text = table(id=range(12), area=["1,250"] * 12)
    assert (question(text)[0], read(text, decimal=".")[0].row[0]) == ("decimal", 1250)


def test_a_lot_that_is_merged_over_its_rows_holds_for_each():
    merged, plain = ([entry.known for entry in read(f"{name}_batch.xlsx")] for name in ("merged", "plain"))
    assert merged == plain
    assert [entry.known.group for entry in read(table(lot=["a", "", "", "b", "", ""] * 2))] == list("aaabbb" * 2)
    assert [entry.known.group for entry in read(table(lot=["a", "a", "", "b"] * 3))] == ["a", "a", "", "b"] * 3


def test_merged_titles_and_headings():
    rows = [["Ginseng"], ["Sample", "origin", "Rb1", None, "Rg1"], [None, None, "area", "height", "area", "height"]]
    rows += [["a", "Korea", 1.5, 2, 3, 4], ["b", None, 5.5, 6, 7, 8]]
    book = workbook(["A1:F1", "A2:A3", "B2:B3", "C2:D2", "E2:F2", "B4:B5"], data=rows)
    entry = read({"b.xlsx": book})[1]
    assert (entry.id, entry.known.label) == ("b", "Korea")
    assert entry.names == ["Rb1 area", "Rb1 height", "Rg1 area", "Rg1 height"]


def test_merged_cells_of_an_open_document():
    def row(*cells):
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    def cell(text, rows=1):
        spans = f'table:number-rows-spanned="{rows}" office:value-type="string"'
        return f"<table:table-cell {spans}><text:p>{text}</text:p></table:table-cell>"

    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    rows = row(cell("id"), cell("label"), cell("Pb")) + row(cell("a"), cell("Korea", 2), cell(1.5))
    rows += row(cell("b"), "<table:covered-table-cell/>", cell(2.5))
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        body = f'<office:spreadsheet><table:table table:name="s">{rows}</table:table></office:spreadsheet>'
        book.writestr("content.xml", f"<office:document-content {spaces}>{body}</office:document-content>")
    assert [entry.known.label for entry in read({"b.ods": saved.getvalue()})] == ["Korea", "Korea"]


@settings(max_examples=60, derandomize=True)
@given(
    st.sampled_from(["{}", "X{}", "band{}", "{} nm", "nm_{}", '"{:,}"', "Abs {} (cm-1)"]),
    st.booleans(),
    st.sampled_from([None, "AU", "-", "[counts]"]),
)
def test_spectra_read_the_same_under_any_header(heading, grouped, unit):
    axis, X = range(992, 1012, 2), np.random.default_rng(1).uniform(size=(3, 10)).round(3).tolist()
    lines = [["Details", "", "Spectrum", *[""] * 8, "end"]] * grouped + [
        ["sample", "origin", *map(heading.format, axis)]
    ]
    lines += [["", "", *[unit] * 10]] * bool(unit) + [[f"s{i}", "Korea", *map(str, x)] for i, x in enumerate(X)]
    entries = read("".join(",".join(line) + "\n" for line in lines))
    assert [(e.id, e.known.label, e.axis.tolist(), e.row.tolist()) for e in entries] == [
        (f"s{i}", "Korea", list(axis), x) for i, x in enumerate(X)
    ]


@pytest.mark.parametrize(
    "names",
    [
        [f"V{k}" for k in range(1, 11)],
        [f"C{k}" for k in range(10, 30, 2)],
        [f"PCB{k}" for k in (101, 105, 114, 118, 138, 153, 156, 157, 180, 209)],
    ],
)
def test_numbered_descriptors_are_no_axis(names):
    assert read(f"id,{','.join(names)}\na{',1.5' * 10}\n")[0].names == names


def test_a_model_of_descriptors_keeps_its_numbered_headings():
    assert read("prefixed_headings.csv", kind="descriptors")[0].names[0] == "X1100"


@pytest.mark.parametrize(
    ("name", "count", "first", "label"),
    [
        ("units_row.txt", 3, 11, None),
        ("orange_three_headers.tab", 2, 0.1, "Korea"),
        ("descriptor_units_row.csv", 5, 178.23, None),
        ("two_row_header.csv", 5, "C", None),
        ("metabo_group.csv", 4, 1.5, "Korea"),
        ("extra_sheet.xlsx", 5, 0.4121, "Korea"),
        ("blank_before_m_end.sdf", 1, "C", None),
    ],
)
def test_lines_and_sheets_of_metadata_are_no_samples(name, count, first, label):
    entries = read(name)
    assert (len(entries), entries[0].row[0], entries[0].known.label) == (count, first, label)
    assert not any(entry.fault or entry.known.fault for entry in entries)


@pytest.mark.parametrize("first", ["a,n.d.,n.d.", "a,-,-", ",n.d.,<LOD", "a,lost,lost"])
def test_a_first_sample_without_numbers_is_no_line_of_units(first):
    assert len(read(f"id,Pb,Zn\n{first}\nb,1,2\nc,3,4\n")) == 3


@pytest.mark.parametrize(
    "text",
    [
        "CCO\tethanol\nC[C@H](N)O |&1:1|\tx\n",
        "CCO ethanol\nC[C@H](N)O |&1:1| x\n",
        "ethanol,CCO\nx,C[C@H](N)O |&1:1|\n",
    ],
)
def test_smiles_without_headings(text):
    assert [(entry.id, standardise(entry.row).smiles) for entry in read(text)] == [("ethanol", "CCO"), ("x", "CC(N)O")]


def test_the_extension_of_a_cxsmiles_is_no_name_and_hides_no_polymer():
    assert [entry.id for entry in read("cxsmiles.smi")] == ["lactic", "ethanol"]
    with pytest.raises(DataError, match="polymer"):
        standardise("CCOCC |Sg:n:1,2::ht|")


@pytest.mark.parametrize("heading", ["Sample", "Vial", "Probe"])
@pytest.mark.parametrize("count", [3, 12])
def test_numbered_files_get_their_values(heading, count):
    files = {f"{number:03}.csv": TRACE for number in range(7, 7 + count)}
    sheet = f"{heading},Protein\n" + "".join(f"{number},{number % 5}.5\n" for number in range(7, 7 + count))
    values = [entry.known.values for entry in read(files | {"sheet.csv": sheet})]
    assert values == [{"Protein": number % 5 + 0.5} for number in range(7, 7 + count)]


def test_a_peak_list_is_no_sheet_of_labels_for_numbered_files():
    assert len(read({f"{n}.csv": f"m/z,I\n41,5\n42,1\n{n + 2},7\n" for n in range(41, 45)})) == 4


def test_the_options_of_the_spectra_leave_the_sheet_alone():
    spectra = "nm;a;b\n400;1,5;2\n402;2;1\n404;1;3\n"
    files = {"x.csv": spectra, "y.csv": "sample,Protein\na,7.1\nb,4.2\n"}
    entries = read(files, orientation="columns", decimal=",", kind="spectra")
    assert [entry.known.values for entry in entries] == [{"Protein": 7.1}, {"Protein": 4.2}]


def test_labels_in_another_sheet():
    spectra, labels = [["id", 400, 402, 404], ["a", 1, 2, 3], ["b", 3, 1, 2]], [["id", "label"], ["b", "Y"], ["a", "X"]]
    book = {"b.xlsx": workbook(Spectra=spectra, Key=labels)}
    assert question(book) == ("sheet", ("Spectra", "Key"))
    assert [entry.known.label for entry in read(book, labels_sheet="key")] == ["X", "Y"]
    book = {"b.xlsx": workbook(Data=[["id", "Pb"], ["a", 1.5], ["b", 2.5]], Key=labels)}
    assert [entry.known.label for entry in read(book, labels_sheet="Key")] == ["X", "Y"]

    files = {"a.csv": TRACE, "b.csv": TRACE}
    assert read(files | {"l.xlsx": workbook(Stock=[["item", "n"], ["vials", 3]], Key=labels)})[0].known.label == "X"
    files["l.xlsx"] = workbook(Old=labels, New=[["id", "label"], ["a", "Z"]])
    assert question(files) == question(files, labels_sheet="Newer") == ("labels_sheet", ("Old", "New"))
    assert read(files, labels_sheet="New")[0].known.label == "Z"


def test_names_match_in_any_unicode_form_and_rows_without_a_file_are_named():
    files = {unicodedata.normalize("NFD", name): TRACE for name in ("Côte2.txt", "인삼1.txt")}
    entries = read(files | {"l.csv": "file,label\nCôte2,X\n인삼1.txt,Y\nlost.txt,Y\n"}, notes := [])
    assert [entry.known.label for entry in entries] == ["X", "Y"]
    assert ("l.csv", "it lists lost.txt, for which no file or sample was sent") in notes


def test_a_vial_number_is_no_descriptor_of_samples_in_columns():
    entry = read("sample,a,b\nlabel,X,Y\nVial,101,201\nPb,1.5,2\nZn,3,4\n")[1]
    assert (entry.id, entry.known.label, entry.names) == ("b", "Y", ["Pb", "Zn"])


def test_remarks_and_what_orange_sets_apart_are_not_learned():
    assert read("name,smiles,Remarks\nethanol,CCO,checked\n")[0].known.label is None
    text = "Pb\tZn\tshelf\torigin\nc\tc\tc\td\n\t\tmeta\tclass\n1.5\t2\t7\tX\n2.5\t1\t9\tY\n"
    assert read(text)[0].names == ["Pb", "Zn"]


def test_vials_in_order_are_no_axis_of_the_descriptors_beside_them():
    text = "Vial,Rb1,Rg1\n" + "".join(f"{100 + n},{n // 20 + n % 3 / 10},{n % 7}.5\n" for n in range(1, 41))
    assert read(text)[0].names == ["Rb1", "Rg1"]


def test_a_long_table_in_columns_keeps_each_value_in_its_place():
    X = np.random.default_rng(2).normal(size=(40, 300)).round(4)
    lines = [["nm", *(f"s{n}" for n in range(40))], *([400 + x, *X[:, x]] for x in range(300))]
    entries = read("".join(",".join(map(str, line)) + "\r\n" for line in lines))
    np.testing.assert_array_equal([entry.row for entry in entries], X)

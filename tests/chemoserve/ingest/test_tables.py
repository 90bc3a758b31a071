"""Tables as people and spreadsheets really save them."""

import gzip
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chemoserve.errors import TooLargeError, about
from chemoserve.ingest.assembly import assemble
from chemoserve.ingest.documents import ReadingOptions
from chemoserve.ingest.entries import list_entries
from chemoserve.ingest.readers.files import read_file
from chemoserve.ingest.uploads import READER, Uploads
from chemoserve.processes.pool import ProcessPool
from chemosolve.data.cells import limits
from chemosolve.errors import DataError

IDS, LABELS = ["007", "1E5", "NA", "lot 4"], ["Côte d'Ivoire", "Perú", "Perú", "Côte d'Ivoire"]
AXIS = [1000.5, 998.5, 996.5, 994.5]
VALUES = [[0.435, -1.25, 3e-5, 2.0], [1.5, 2.5, 3.5, 4.5], [0.0, 0.25, 12.0, 1.0], [9.75, 8.0, 7.5, 6.25]]


def samples(files, labelled=True, **options):
    options = ReadingOptions(**options)
    contents = {name: text if isinstance(text, bytes) else text.encode() for name, text in files.items()}
    documents = []
    for name, content in contents.items():
        with about(name):
            documents.append((name, read_file(name, content, options, 10**6)))
    return assemble(list_entries(documents, options, [], labelled=labelled), None, options.bin_width, labelled=labelled)


@st.composite
def styles(draw):
    """A function that saves a grid of cells in some combination of the ways that files differ."""
    separator = draw(st.sampled_from([",", ";", "\t", "|"]))
    comma, quoted, padded, empty, trailing, upper = (draw(st.booleans()) for _ in range(6))
    title, ending = (
        draw(st.sampled_from(["", "Export of 3 May", "Instrument: FT-IR 2"])),
        draw(st.sampled_from(["\n", "\r\n", "\r"])),
    )
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))

    def cell(value):
        text = str(value).replace(".", ",") if comma and isinstance(value, float) else str(value)
        text = text.upper() if upper and text in ("id", "label", "wavenumber") else text
        return (
            f'"{text}"' if separator in text or (quoted and isinstance(value, str)) else f" {text} " if padded else text
        )

    def save(grid):
        lines = [separator.join(map(cell, row)) + separator * trailing for row in grid]
        lines[2:2] = ["", separator * 3] if empty else []
        return ending.join([title] * bool(title) + lines + [""] * empty).encode(encoding)

    return save


@given(styles(), st.booleans())
def test_a_table_reads_the_same_however_it_is_saved(save, in_columns):
    grid = [
        ["id", "label", *AXIS],
        *([name, label, *row] for name, label, row in zip(IDS, LABELS, VALUES, strict=True)),
    ]
    read = samples({"table.csv": save(list(zip(*grid, strict=True)) if in_columns else grid)})
    assert (read.ids, read.labels, read.faults) == (IDS, LABELS, {})
    assert (read.axis.tolist(), np.array(read.rows).tolist()) == (AXIS, VALUES)


@given(styles(), st.booleans())
def test_a_trace_reads_the_same_however_it_is_saved(save, headed):
    read = samples({"trace.txt": save([["wavenumber", "A"]] * headed + list(zip(AXIS, VALUES[0], strict=True)))})
    assert (read.axis.tolist(), read.rows[0].tolist()) == (AXIS, VALUES[0])


@pytest.mark.parametrize("text", ["400,5;0,435\n401,5;0,5\n402,5;1\n", "  400,5   0,435\n  401,5   0,5\n  402,5   1"])
def test_decimal_commas(text):
    read = samples({"trace.txt": text})
    assert (read.axis[0], read.rows[0][0]) == (400.5, 0.435)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("400;1,234\n401;2,345\n402;3,456", "may be a decimal mark or separate thousands"),
        ("400,1\n401,2\n402,3\n403,oops\n404,5\n405,6\n406,7\n407,8", "line 4"),
        ("400,1\n401,2\n402,3\n403", "line 4"),
        ("# of Points\t5\n400\t1\n401\t2\n402\t3", "declares 5 points, but 3 follow"),
        ("400,1\n401,2\n401,3\n402,1", "line 3: the position 401 appears a second time"),
        (",10,20,30\n400,1,5,2\n410,2,1,7\n420,3,9,1", "say which in `orientation`"),
        ("id,type,origin,1,2,3\na,x,y,1,2,3", "type, origin could each be the label"),
        ("id,400,4O1,402,403\na,1,2,3,4", "'4O1' is among axis values"),
        ("", "is empty"),
        ("%PDF-1.4", "PDF, which is not supported"),
        (b"\x1f\x8b\x08\x00", "cut short"),
        (bytes(range(256)) * 4, "neither text nor"),
    ],
    ids=range(12),
)
def test_an_ambiguous_or_damaged_file_is_refused_with_its_name_and_the_cause(text, cause):
    with pytest.raises(DataError, match=f"^data.csv: .*{cause}"):
        samples({"data.csv": text})


def test_a_bad_cell_is_the_fault_of_its_sample():
    read = samples({"t.csv": "id,1000,998,1002\na,1,2,3\nb,1,n.d.,3\nc,1,2\nd,1,2,3,4\ne,4,5,6"})
    assert read.axis.tolist() == [1000, 998, 1002]
    assert read.faults == {
        1: "t.csv: line 3, column 3: 'n.d.' is not a number",
        2: "t.csv: line 4, column 4: the cell is empty",
        3: "t.csv: line 5 has 5 cells, but there are 4 headings",
    }


def test_compressed_content_is_held_to_the_limit():
    assert samples({"t.csv.gz": gzip.compress(b"1,5\n2,6\n3,7")}).rows[0].tolist() == [5, 6, 7]
    with pytest.raises(TooLargeError, match=r"bomb\.gz: expands"):
        samples({"bomb.gz": gzip.compress(b"0" * 10**7)})


def test_files_on_different_grids_share_one_and_a_sheet_labels_them():
    def trace(axis):
        return "\n".join(f"{x},{2 * x}" for x in axis)

    files = {
        "A.txt": trace(range(10, 31)),
        "b.TXT": trace(range(10, 31)),
        "c.txt": trace(np.arange(29.5, 9, -0.7)),
        "d.txt": trace(range(10, 15)),
    }
    read = samples(
        files
        | {"e.txt": files["A.txt"], "labels.csv": "File name;Origin;Lot\nC:\\data\\a.txt;X;1\nB;Y;1\nc.txt;X;2\nd;Y;3"}
    )
    assert (read.labels[:4], read.groups[:4], read.axis.tolist()) == (list("XYXY"), list("1123"), list(range(10, 30)))
    np.testing.assert_allclose(read.rows[2], 2 * read.axis)
    assert "lacks 15 to 29" in read.faults[3]
    assert read.faults[4] == "labels.csv does not list it"


def test_peak_lists_are_binned_and_never_interpolated():
    read = samples(
        {"a.txt": "m/z,I\n41.1,5\n42.9,1\n43.2,2\n57,7\n58,1", "b.txt": "m/z,I\n41,1\n44,1\n55,2\n56,3"}, labelled=False
    )
    assert {x: y for x, y in zip(read.axis, read.rows[0], strict=True) if y} == {41: 5, 43: 3, 57: 7, 58: 1}


def test_descriptors_targets_and_structures():
    table = "Name,SMILES,LogP,MW,TPSA,rings\nethanol,CCO,-0.31,46.07,20.2,0\nbenzene,c1ccccc1,2.13,78.11,0,1"
    as_structures, as_table = samples({"t.csv": table}), samples({"t.csv": table}, kind="descriptors")
    assert (as_structures.rows, as_structures.values.tolist()) == (["CCO", "c1ccccc1"], [[-0.31], [2.13]])
    assert (as_table.names, as_table.ids, as_table.target_names) == (
        ["MW", "TPSA", "rings"],
        ["ethanol", "benzene"],
        ["LogP"],
    )
    listed = samples({"t.smi": "CCO ethyl alcohol\r\n\r\nCCN amine"}, labelled=False)
    assert (listed.rows, listed.ids) == (["CCO", "CCN"], ["ethyl alcohol", "amine"])


def test_an_sd_file_with_several_fields_like_logp_needs_one_named():
    from rdkit import Chem

    fields = "> <logP>\n1.5\n\n> <ALOGP>\n1.2\n\n> <XLogP3>\n1.1\n\n$$$$\n"
    text = "ethanol" + Chem.MolToMolBlock(Chem.MolFromSmiles("CCO")) + fields + "broken\n\n\nnothing\nM  END\n" + fields
    with pytest.raises(DataError, match="logP, ALOGP, XLogP3 could each be the target"):
        samples({"set.sdf": text})
    read = samples({"set.sdf": text}, target_columns=["logp"])
    assert (read.ids, read.rows[0], read.values[0, 0], list(read.faults)) == (["ethanol", "broken"], "CCO", 1.5, [1])


@given(
    st.lists(
        st.lists(st.sampled_from(["1", "2", "3.5", "4,5", "", "id", "label", "x", '"', "nm"]), max_size=5), max_size=7
    ),
    st.sampled_from(",; \t"),
)
def test_any_grid_is_read_or_refused_with_a_cause_of_its_own(grid, separator):
    try:
        samples({"t.csv": "\n".join(map(separator.join, grid))})
    except DataError as error:
        assert "damaged" not in str(error)  # noqa: PT017  that word is for failures that no reader foresaw


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("A\tB\tC\n400\t1\t5\t2\n402\t3\t1\t7\n404\t2\t6\t1", ["A", "B", "C"]),
        ("Operator,JS,Date,3 May\nnm,A,B,C\n400,1,5,2\n402,3,1,7\n404,2,6,1", ["A", "B", "C"]),
        ("s1,0.5,0.2,0.9,0.4\ns2,1,2,3,4", ["s1", "s2"]),
        (",id,400,402,404\n,007,1,2,3", ["007"]),
        ("id,Pb,Zn,Cu\na,5,5,5\nb,5,1,5\nc,5,5,1\nd,n.d.,,\nMeasured on a Friday", list("abcd")),
        ("id,400,402,404\n\u03b1-pinene,1,2,3", ["\u03b1-pinene"]),
        ("name,smiles\n\u03b2-carotene,CC", ["\u03b2-carotene"]),
    ],
    ids=range(7),
)
def test_every_sample_keeps_its_own_id(text, ids):
    assert samples({"t.csv": text}, labelled=False).ids == ids


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.csv", "nm;counts\n400;950\n401;1.020\n402;1.500", "separate thousands"),
        ("t.csv", "mw,tpsa,hbd,bp\n46,20,1,78\n60,37,1,118\n78,0,0,80\n180,63,1,140", "orientation"),
        ("t.csv", "nm,A\nn/a,1\n401,2\n402,3\n403,1", "line 2: is not a position"),
        ("t.smi", "smiles", "holds no samples"),
        ("t.sdf", "$$$$\n", "holds no samples"),
        ("t.jdx", "##TITLE=x\n##NPOINTS=0\n##XYPOINTS=(XY..XY)\n##END=", "holds no spectrum"),
    ],
    ids=range(6),
)
def test_what_could_be_misread_is_refused(name, text, cause):
    with pytest.raises(DataError, match=cause):
        samples({name: text})


def test_a_typographic_minus_a_total_and_an_axis_in_the_second_column():
    read = samples({"t.csv": "id,400,402,404\na,\u22121.5,2,3\nb,1,10\u00b2,3\nTotal,0,4,6"})
    assert (read.ids, read.rows[0][0], list(read.faults)) == (["a", "b"], -1.5, [1])
    assert samples({"t.csv": "A,nm\n0.4,400\n0.5,401\n0.7,402"}).axis.tolist() == [400, 401, 402]


def test_a_line_with_a_cell_too_many_is_not_shifted():
    assert samples({"t.csv": "Pb,Zn,Cu\n4.5,5.5,5.1,4.9"}, labelled=False).faults[0].startswith("line 2 has 4 cells")


def test_descriptors_are_not_lost_to_their_names_or_their_gaps():
    table = "sample,Y,NO,Cd,logP,K,K+,Fat,Fat %\na,3,7,<0.1,1,2,3,4,5\nb,1,2,<0.1,5,4,3,2,1\nc,2,4,0.5,2,2,2,2,2"
    read = samples({"t.csv": table}, target_columns=["fat %"], ignore_columns=["K+"])
    assert (read.names, read.target_names, list(read.faults)) == (
        ["Y", "NO", "Cd", "logP", "K", "Fat"],
        ["Fat %"],
        [],
    )
    assert limits(np.array(read.rows))[:2, 2] == pytest.approx([0.1, 0.1])
    with pytest.raises(DataError, match="ignore_columns: there is no column 'Ft'"):
        samples({"t.csv": table}, ignore_columns=["Ft"])


def test_a_sheet_lends_no_sample_anothers_value_and_keeps_the_tables_batches():
    table = "id,batch,400,402,404\n23/1,x,1,2,3\n24/1,x,2,2,1\n24/2,y,3,1,2\n24/2.5,y,1,1,2"
    read = samples({"t.csv": table, "sheet.csv": "id,conc,day\n23/1,1,\n24/2,2,"}, target_columns=["conc"])
    assert (list(read.faults), read.groups, read.values[[0, 2], 0].tolist()) == ([1, 3], list("xxyy"), [1, 2])
    files = dict.fromkeys(["K/a.csv", "C/a.csv"], "1,5\n2,6\n3,7")
    assert list(samples(files | {"sheet.csv": "file,label\nK/a.csv,Korea"}).faults) == [1]


@pytest.mark.parametrize(
    ("heading", "unit"),
    [
        ("Raman shift 785 nm (cm-1)", "cm-1"),
        ("Wavenumber (cm\u207b\u00b9)", "cm\u22121"),
        ("Sample(s)", None),
        ("conc (ppm)", None),
    ],
)
def test_only_an_axis_heading_gives_a_unit(heading, unit):
    assert (
        samples({"t.csv": f"{heading},A\n400,1\n401,2\n402,1"}, labelled=False, orientation="columns").axis_unit == unit
    )


def test_notes_and_refusals_name_a_file_once_whatever_it_is_called():
    def read(**contents):
        files = [(f"run: {name}.csv", content) for name, content in contents.items()]
        return Uploads(files, ReadingOptions(), 10**6).to_train(readers)

    table = b"id,label,1,2,3\na,x,1,2,4\nb,y,3,2,5\n"
    with closing(ProcessPool(READER, 1)) as readers:
        assert read(a=table, b=table)[1] == [
            "run: a.csv and 1 more: each sample's class came from the column 'label'",
            "run: a.csv and 1 more: these ids are repeated, and their rows count as measurements of one sample: a, b",
        ]
        with pytest.raises(DataError, match=r"^run: b\.csv: is empty$"):
            read(b=b"")

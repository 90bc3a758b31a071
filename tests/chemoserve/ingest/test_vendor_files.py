"""The instruments' own files, against values that other readers gave."""

import json

import pytest

from benchmarks.datasets import PUBLIC_DATA
from chemoserve import folders
from chemoserve.errors import AmbiguousError
from chemoserve.ingest.documents import ReadingOptions
from chemoserve.ingest.entries import list_entries
from chemoserve.ingest.readers.files import read_file
from chemosolve.errors import DataError

FOLDER = PUBLIC_DATA.parent / "vendor"
EXPECTED = json.loads((FOLDER / "expected.json").read_text()) if FOLDER.is_dir() else {"absent": {}}
BINARY = [name for name in EXPECTED if not name.startswith("text")]


def read(name, content=None, **options):
    return read_file(name, content or (FOLDER / name).read_bytes(), ReadingOptions(**options), 10**8)


def run(*names, **options):
    return read(
        "a.D", folders.pack((n.split("/")[-1], (FOLDER / "agilent" / n).read_bytes()) for n in names), **options
    )


def to_train(*documents):
    return list_entries([(f"{n}", one) for n, one in enumerate(documents)], ReadingOptions(), [], labelled=False)


@pytest.mark.parametrize("name", [*BINARY, "text/OceanOptics_period.jdx"])
def test_each_file_reads_to_its_values(public, name):
    traces, expected = read(name).traces, EXPECTED[name]
    x, y = traces[0].x, traces[0].y
    assert (len(x), len(traces)) == (expected["n_points"], expected.get("n_samples", len(traces)))
    wanted = [expected[key] for key in ("first_x", "last_x", "first_y", "last_y")]
    assert [x[0], x[-1], y[0], y[-1]] == pytest.approx(wanted, rel=1e-5)
    assert traces[0].unit
    assert traces[0].intensity_unit


@pytest.mark.parametrize("name", [*BINARY, "agilent/orange.D/MSD1.MS"])
def test_a_truncated_file_is_refused_or_has_lost_nothing(public, name):
    content, whole = (FOLDER / name).read_bytes(), read(name).traces
    for share in 0.01, 0.5, 0.95:
        try:
            part = read(name, content[: int(len(content) * share) // 8 * 8]).traces
        except DataError:
            continue
        assert [trace.y.tolist() for trace in part] == [trace.y.tolist() for trace in whole]


def test_a_map_is_a_sample_per_spectrum_and_detectors_are_views_of_one(public):
    assert len(to_train(read("renishaw/renishaw_test_map.wdf"))) == 9
    detectors = read("shimadzu/multichannel_chrom.lcd")
    assert [trace.name for trace in detectors.traces] == ["Detector A-Ch1", "Detector A-Ch2", "Detector B-Ch1"]
    assert len(to_train(detectors)) == 1
    (chosen,) = read("shimadzu/multichannel_chrom.lcd", signal="detector b-ch1").traces
    assert chosen.y.tolist() == detectors.traces[2].y.tolist()


def test_a_diode_array_needs_a_wavelength(public):
    array = read("agilent/dad1.uv")
    with pytest.raises(AmbiguousError) as asked:
        to_train(array)
    assert asked.value.question.values[27] == "254 nm"
    for chosen in (
        read("agilent/dad1.uv", signal="254"),
        run("dad1.uv", "orange.D/ADC1A.CH", signal="254 nm"),
        run("dad1.uv", signal="DAD1 254 nm"),
    ):
        assert to_train(chosen)[0].row.tolist() == array.traces[27].y.tolist()


def test_a_run_gives_its_chromatogram_or_the_signal_that_is_named(public):
    files = "orange.D/MSD1.MS", "orange.D/ADC1A.CH"
    assert [(trace.name, len(trace.x)) for trace in run(*files).traces] == [("ADC1A", 1787)]
    (total,) = run(*files, signal="msd1").summed_over_scans().traces
    assert (len(total.x), total.x[-1]) == (469, pytest.approx(178.604))
    assert run(*files, ions=True).rows.sum() == pytest.approx(total.y.sum())


def test_runs_of_different_detectors_are_not_mixed(public):
    with pytest.raises(AmbiguousError, match=r"ADC1A.*FID1A"):
        to_train(run("orange.D/ADC1A.CH"), run("chemstation_181.D/FID1A.ch"))

"""Tables as labs have them: with gaps, detection limits and wild cells."""

import io

import numpy as np
import pandas as pd
import pytest

from chemosolve.data.cells import UNSTATED, below, limits, read_cell
from chemosolve.preprocessing.imputation import Impute
from chemosolve.preprocessing.ranges import Ranges

NAMES = ["Al", "Ba", "Ca", "Fe"]


def amounts(n, seed=0):
    rng = np.random.default_rng(seed)
    return np.exp(rng.normal(size=(n, 1)) + 0.2 * rng.normal(size=(n, 4)))


@pytest.mark.parametrize(
    ("text", "limit"),
    [("<0.05", 0.05), ("< 0,05", 0.05), ("≤1E-3", 0.001), ("", np.nan), ("N/A", np.nan)]
    + [(text, UNSTATED) for text in ("<LOD", "< loq", "n.d.", "ND", "bdl")],
)
def test_ways_of_writing_a_cell(text, limit):
    np.testing.assert_allclose(limits(np.array([read_cell(text)])), limit, rtol=1e-6)


@pytest.mark.parametrize("text", ["high", ">5", "<1,000", "<1e99", "#DIV/0!"])
def test_other_text_is_not_guessed_at(text):
    assert read_cell(text) is None


@pytest.mark.parametrize("seed", range(3))
def test_blanks_are_estimated_unless_the_column_is_cut_off(seed):
    X = (truth := amounts(300, seed)).copy()
    X[X[:, 0] < 0.8, 0], X[::5, 1], X[1, 2] = np.nan, np.nan, below(0.05)
    rule = Impute(titles=tuple(NAMES)).learn(X, np.arange(1, 4))
    filled = rule(X)
    assert rule.censored.tolist() == [True, False, False, False]
    assert filled[1, 2] == pytest.approx(0.025)
    assert np.std(np.log(filled / truth)[::5, 1]) < 0.4
    np.testing.assert_array_equal(filled[:9], np.vstack([rule(X[[row]]) for row in range(9)]))


def test_codes_are_wild_however_many_and_skewed_values_are_not():
    X = amounts(200) ** 2
    X[:20, 0], X[7, 1] = -999, 1e9
    np.testing.assert_array_equal(Ranges.learn(X).excess(X) > 1, (X == -999) | (X == 1e9))


@pytest.fixture(scope="module")
def elements(server):
    X = amounts(60)
    cells = X.astype(object)
    cells[X[:, 0] < 0.3, 0], cells[::7, 1], cells[3, 2] = "<0.3", None, -999
    return server.train("elements", "auto", {"descriptors": cells, "names": NAMES, "values": np.log(X).sum(axis=1)})


def test_a_wild_cell_is_named_and_does_not_ruin_the_model(elements):
    assert elements["validation"]["r2"] > 0.9
    assert any("Ca of sample 4 of 60 (-999)" in note for note in elements["notes"])


@pytest.mark.usefixtures("elements")
def test_json_files_and_frames_agree(server, client, tmp_path):
    text = "Al,Ba,Ca,Fe,Zn\n<0.3,0.25,0.2,0.2,\n1.1,,1.2,1.0,ND\n1.1,1.0,1.2,<LOD,1\n1.1,1.0,-999,1.0,1\n"
    rows = [["<0.3", 0.25, 0.2, 0.2, None], [1.1, None, 1.2, 1, "<LOD"], [1.1, 1, 1.2, "<LOD", 1], [1.1, 1, -999, 1, 1]]
    results = server.ask("elements@latest", descriptors=rows, names=[*NAMES, "Zn"])["results"]
    assert "Al is below 0.3 and was taken as 0.15" in results[0]["notes"]
    assert any(note.startswith("Ba has no value and was estimated") for note in results[1]["notes"])
    assert results[2]["error"].startswith("Fe is below the limit")
    assert results[3]["status"] == "outside_domain"

    (path := tmp_path / "lots.csv").write_text(text.replace(",", ";").replace(".", ","))
    for data in {"files": path}, {"descriptors": pd.read_csv(io.StringIO(text))}:
        found = client.predict("elements@latest", **data).results
        assert [result.estimate for result in found] == [result["estimate"] for result in results]
    binary = client.predict("elements@latest", descriptors=np.array([[1.1, np.nan, 1.2, 1.0]]))
    assert binary.results[0].estimate == results[1]["estimate"]

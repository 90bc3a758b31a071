"""Stale docs fail the build."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from chemoserve.api.description import describe
from chemoserve.ingest.documents import ReadingOptions
from chemoserve.settings import Settings
from chemosolve.training.options import Options
from tests.harness.service import temporary_server
from tests.synthetic import AXIS, origins

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text() for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}
ROUTES = [f"`{method.upper()} {path}`" for path, methods in describe()["paths"].items() for method in methods]


def blocks(page, language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL))


@pytest.fixture(scope="module")
def env():
    with temporary_server() as server:
        yield os.environ | {"CHEMOSERVE_URL": server.url, "CHEMOSERVE_KEY": server.key}


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("deployment.md", [f"`CHEMOSERVE_{name.upper()}`" for name in Settings.model_fields]),
        ("api.md", [f"`{name}`" for name in Options.model_fields]),
        ("api.md", [route for route in ROUTES if "/v2" not in route]),
        ("inference-protocol.md", [route for route in ROUTES if "/v2" in route]),
        ("files.md", [f"`{name}`" for name in ReadingOptions.model_fields]),
        ("README.md", [f"(docs/{name})" for name in PAGES if name != "README.md"]),
    ],
)
def test_everything_is_documented(page, names):
    assert [name for name in names if name not in PAGES[page]] == []


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\(([\w./-]+)#?([\w-]*)\)", text):
            linked = (ROOT / ("." if page == "README.md" else "docs") / target).read_text(errors="ignore")
            headings = [
                re.sub(r"[^\w -]", "", line).strip().lower().replace(" ", "-")
                for line in re.findall(r"^#+ .*", linked, re.M)
            ]
            assert not anchor or anchor in headings, (page, target, anchor)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_examples_run(page, env):
    done = subprocess.run(
        [sys.executable, "-W", "error", "-c", blocks(page, "python")], env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_the_lims_examples_give_a_verdict(env, tmp_path):
    X, labels = origins(41)
    pd.DataFrame(X[1:], columns=AXIS).assign(label=labels[1:]).to_csv(tmp_path / "reference.csv", index_label="id")
    pd.Series(X[0], AXIS).to_csv(tmp_path / "lot-0042.txt", sep="\t", header=False)
    subprocess.run(["sh", "-e", "-c", blocks("lims.md", "sh")], env=env, cwd=tmp_path, check=True)
    assert json.loads((tmp_path / "verdict.json").read_text())["results"][0]["label"] == labels[0]
    assert pd.read_csv(tmp_path / "verdict.csv").loc[0, ["id", "label"]].tolist() == ["lot-0042.txt", labels[0]]

"""Structural formulas."""

from collections.abc import Iterator
from typing import Any

from rdkit import Chem
from rdkit.Chem.Draw import rdMolDraw2D

from chemoserve.reports.plots.canvas import without_prologue
from chemoserve.reports.plots.plot import Plot, Size
from chemosolve.model.results import Neighbour, Result

_PIXELS = {"half": (420, 350), "small": (260, 180)}


def structure(result: Result) -> Plot:
    assert result.smiles is not None
    return _formula(result.smiles, "structure", "The structure, as standardised", result.smiles, "half")


def neighbours(result: Result) -> Iterator[Plot]:
    for rank, other in enumerate(result.neighbours or (), start=1):
        title = f"Neighbour {rank}" + (f": {other.id}" if other.id else "")
        caption = f"Measured {_measured(other)}; similarity {other.similarity:.2f}"
        yield _formula(other.smiles, "neighbour", title, caption, "small")


def _measured(neighbour: Neighbour) -> str:
    if isinstance(neighbour.measured, dict):
        return ", ".join(f"{name} {value:.4g}" for name, value in neighbour.measured.items())
    return neighbour.measured if isinstance(neighbour.measured, str) else f"{neighbour.measured:.4g}"


def _formula(smiles: str, name: str, title: str, caption: str, size: Size) -> Plot:
    drawer = rdMolDraw2D.MolDraw2DSVG(*_PIXELS[size])
    options: Any = drawer.drawOptions()
    options.useBWAtomPalette()
    options.fixedBondLength = 36  # at most, so that a small molecule does not fill the frame
    drawer.DrawMolecule(Chem.MolFromSmiles(smiles))
    drawer.FinishDrawing()
    return without_prologue(Plot(name, title, caption, size, drawer.GetDrawingText()))

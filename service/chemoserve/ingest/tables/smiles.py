"""Lists of structures that have no headings."""

import re
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from chemoserve import budget
from chemoserve.ingest.documents import SampleTable
from chemoserve.ingest.tables import headings
from chemoserve.ingest.tables.sheets import SAMPLED_LINES, Row, to_numbers

_SMILES = re.compile(r"(?=[A-Za-z\[])(?:Cl|Br|[BCNOPSFIbcnops\d()=#%./\\-]|\[[^\[\]\s]++\])++(?: ++\|[^|]*+\|)?")
_WITH_EXTENSION = re.compile(r"\S++ ++\|[^|]*+\|")
_LONGEST = 500  # characters that are parsed to see whether they are a SMILES
_WIDEST = 10  # columns


def split_line(line: str, separator: str | None, most: int) -> list[str]:
    """The extension of a CXSMILES follows a space, but belongs to it."""
    if most > 1 and separator is None and (extended := _WITH_EXTENSION.match(line)):
        return [extended[0], *line[extended.end() :].split(None, most - 2)]
    return line.split(separator, most - 1)


def without_headings(rows: list[Row], decimal: str) -> SampleTable | None:
    """None unless a column holds SMILES from its first line on."""

    def cells(row: Row) -> list[str]:
        return row.all_texts() if len(rows[0].numbers) > 1 else split_line(",".join(row.all_texts()), None, 2)

    if len(rows[0].numbers) > _WIDEST or any(map(headings.usual_role, cells(rows[0]))):
        return None
    sampled = zip_longest(*(cells(row)[:_WIDEST] for row in rows[:SAMPLED_LINES]), fillvalue="")
    if (place := next((place for place, column in enumerate(sampled) if _are_smiles(column)), None)) is None:
        return None
    budget.spend(budget.VALUES, budget.TEXT_CELL * _WIDEST * len(rows))
    columns = list(map(list, zip_longest(*(cells(row)[:_WIDEST] for row in rows), fillvalue="")))
    fields = {"smiles": columns[place]}
    for number, column in enumerate(columns, start=1):
        if number != place + 1:
            is_id = "id" not in fields and _are_ids(column, decimal)
            fields["id" if is_id else f"column {number}"] = column
    return SampleTable(fields, [()] * len(rows), {}, decimal=decimal, notes=["it has no headings"])


def _are_smiles(cells: Sequence[str]) -> bool:
    """Symbols such as C, NO and S1 are no evidence, so some must be longer."""
    if not _SMILES.fullmatch(cells[0]) or not any(len(cell) > 2 and _SMILES.fullmatch(cell) for cell in cells):
        return False
    from rdkit import Chem, rdBase

    with rdBase.BlockLogs():
        parsed = [
            bool(_SMILES.fullmatch(cell))
            and (len(cell) > _LONGEST or Chem.MolFromSmiles(cell, sanitize=False) is not None)
            for cell in cells
        ]
    return parsed[0] and sum(parsed) >= 2 / 3 * len(parsed)


def _are_ids(cells: list[str], decimal: str) -> bool:
    """Words or whole numbers, of which few are repeated."""
    numbers = to_numbers(cells, decimal)
    return not np.any(numbers[np.isfinite(numbers)] % 1) and len(set(cells)) > 0.8 * len(cells)

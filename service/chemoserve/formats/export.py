"""Results as CSV for a spreadsheet or a LIMS."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

from chemosolve.model.results import ClassResult, Result
from chemosolve.model.verdicts import ClassRule, Rule
from chemosolve.validation.metrics import of_target

_FORMULA = re.compile(r"\s*[=+@\-\uff1d\uff0b\uff0d\uff20]|[\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def to_csv(rule: Rule, results: Sequence[Result], samples: Sequence[Result] | None, source: Mapping[str, Any]) -> bytes:
    """One line per row, then one per sample of replicates. `source` is repeated on each, so any can be traced."""
    lines = [_cells(rule, result) | ({} if samples is None else {"level": "row"}) for result in results]
    lines += [_cells(rule, result) | {"level": "sample"} for result in samples or ()]
    names = [*dict.fromkeys(name for line in lines for name in line), *source]
    out = io.StringIO()
    # Text is quoted and numbers are not, so that an importer can keep 007 as it is.
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_harmless, names))
    writer.writerows([_harmless(line.get(name, source.get(name))) for name in names] for line in lines)
    return out.getvalue().encode("utf-8-sig")  # without the mark, Excel assumes a Windows code page


def _cells(rule: Rule, result: Result) -> dict[str, Any]:
    cells: dict[str, Any] = {"id": result.id, "status": result.status}
    if isinstance(result, ClassResult):
        assert isinstance(rule, ClassRule)
        cells |= {"label": result.label, "estimate": result.estimate}
        cells |= {f"probability {label}": (result.probabilities or {}).get(label) for label in sorted(rule.classes)}
    else:
        assert not isinstance(rule, ClassRule)
        for name in rule.names:
            own = [of_target(part, name) for part in (result.value, result.estimate, result.interval)]
            suffix = f" {name}" if len(rule.names) > 1 else ""
            titles = (f"{title}{suffix}" for title in ("value", "estimate", "low", "high"))
            cells |= dict(zip(titles, (*own[:2], *(own[2] or (None, None))), strict=True))
    cells |= {"notes": "; ".join(result.notes), "error": result.error}
    cells |= {"smiles": result.smiles} if result.smiles else {}
    return cells | {f"coordinate {axis}": value for axis, value in enumerate(result.coordinates or (), start=1)}


def _harmless(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    runs = isinstance(cell, str) and _FORMULA.match(cell) and not _PLAIN_NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell

"""The validation report: one HTML file that needs nothing else."""

from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from chemoserve.web import gallery
from chemoserve.web.dossier import Dossier
from chemosolve.validation.metrics import of_target

_TEMPLATES = Environment(
    loader=PackageLoader("chemoserve.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def _number(value: float | None, digits: int = 3) -> str:
    if value is None:
        return "\u2013"
    size = f"{abs(value):,.0f}" if 10**digits <= abs(value) < 1e9 else f"{abs(value):.{digits}g}"
    return f"\u2212{size}" if value < 0 else size


def _percent(share: float | None) -> str:
    return "\u2013" if share is None else f"{100 * share:.1f}%"


_TEMPLATES.filters |= {"number": _number, "percent": _percent, "count": "{:,}".format, "of": of_target}


def _half_widths(dossier: Dossier) -> list[list[float]]:
    """For each target, the least, the median and the most among the held-out rows' intervals."""
    if dossier.classes:
        return []
    estimates = dossier.model.decision.estimate(dossier.diagnostics.out_of_fold, dossier.diagnostics.remoteness)
    return [np.quantile(half, [0, 0.5, 1]).tolist() for half in (estimates[..., 2] - estimates[..., 0]).T]


def write_report(dossier: Dossier, stored: Mapping[str, Any]) -> str:
    """`stored` is the version's card as the API gives it."""
    card = dossier.card
    return _TEMPLATES.get_template("structures.html" if card.data.kind == "smiles" else "measurements.html").render(
        card=card,
        stored=stored,
        decision=dossier.model.decision,
        model=dossier.model,
        classes=dossier.classes,
        targets=dossier.targets,
        plots=gallery.of_model(dossier),
        half_widths=_half_widths(dossier),
        plotted_rows=len(dossier.diagnostics.truth),
        now=datetime.now(UTC),
        release=version("chemoserve"),
    )

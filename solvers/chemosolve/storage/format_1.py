"""From format 1, that of release 1.0.0, to format 2. Every constant here is that release's, and never changes."""

from collections.abc import Callable
from typing import Any

import numpy as np

_TAGS = {
    "Affine": "affine",
    "Alignment": "shift",
    "AreaNormalisation": "total_area",
    "BaselineRemoval": "baseline",
    "Components": "components",
    "Domain": "component_domain",
    "Exhibits": "diagnostics",
    "Filter": "filter",
    "Grid": "grid",
    "Library": "library",
    "Logarithm": "log",
    "Samples": "samples",
    "Scaling": "scaling",
    "ScatterCorrection": "msc",
    "SetIndex": "set_index",
    "Similarities": "similarities",
    "SquareRoot": "sqrt",
    "Stack": "stack",
    "StandardNormalVariate": "snv",
    "StructureDomain": "structure_domain",
    "TuningCurve": "tuning_curve",
    "Whitening": "whitening",
}
_FAMILY_WEIGHTS = 1.5, 1.0, 0.63, 0.34, 0.32, 0.32, 0.26, 0.24, 0.2
_BULK_UNITS = 6.5, 36.0, 1.2, 2.2, 2.7, 0.95, 1.25, 4.3, 4.9, 1.15, 1.2, 1.8, 0.9, 0.9, 0.5, 2.7, 2.6, 0.95, 0.1
_KERNEL = {"environment_variance": 0.37, "polar_variance": 4.2, "bulk_variance": 12.0, "bulk_range": 4.0}


def _retagged(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _TAGS.get(part, part) if name == "type" else _retagged(part) for name, part in value.items()}
    return list(map(_retagged, value)) if isinstance(value, list) else value


def _model(plain: dict[str, Any]) -> dict[str, Any]:
    plain = _retagged(plain)
    old, diagnostics = plain["model"], plain["exhibits"]
    reader, n_scores = old["reader"], len(old["scores"]["intercept"])
    layout, corrections, treatment = (_structures if reader["type"] == "StructureReader" else _columns)(reader)
    member = {
        "type": "member",
        "treatment": treatment,
        **{name: old[name] for name in ("scores", "projection", "centre")},
    }
    model = {
        "type": "model",
        "layout": layout,
        "corrections": _pipeline(corrections),
        "domain": reader["domain"],
        "members": [member],
        "decision": _decision(old["rule"]),
    }
    answers = {"scores": plain["answers"][:, :n_scores], "remoteness": plain["answers"][:, n_scores:]}
    checks = {"samples": plain["checks"], "probes": np.zeros((0, n_scores)), "answers": answers}
    return {"model": model, "checks": {"type": "checks", **checks}, "diagnostics": diagnostics}


def _pipeline(operations: list[Any]) -> dict[str, Any]:
    return {"type": "pipeline", "operations": operations}


def _columns(reader: dict[str, Any]) -> tuple[Any, list[Any], Any]:
    layout, operations = reader["layout"], reader["pipeline"]["operations"]
    if layout["type"] == "Table":
        layout = {"type": "descriptors", "n_columns": layout["width"], "names": layout["names"]}
    aligned = max((count for count, one in enumerate(operations, start=1) if one["type"] == "shift"), default=0)
    return layout, operations[:aligned], _pipeline(operations[aligned:])


def _structures(reader: dict[str, Any]) -> tuple[Any, list[Any], Any]:
    library = reader["library"] | _KERNEL | {"bulk_units": np.array(_BULK_UNITS)}
    known = {name: reader[name] for name in ("ids", "smiles", "measured", "target_names")}
    features = {
        "vocabulary": reader["vocabulary"],
        "family_weights": np.array(_FAMILY_WEIGHTS),
        "kernel": reader["kernel"],
    }
    return {"type": "compounds", "library": library, **known}, [], {"type": "structure_features", **features}


def _decision(rule: dict[str, Any]) -> dict[str, Any]:
    if rule["type"] == "ClassRule":
        kept = {name: rule[name] for name in ("confidence", "informative")}
        return {
            "type": "classes",
            "names": rule["classes"],
            "thresholds": np.array(rule["thresholds"]),
            "odds": 3.0,
            **kept,
        }
    lowest, highest = np.array(rule["lowest"]), np.array(rule["highest"])
    margin = (highest - lowest) / 6  # the limits lay a quarter of the training range beyond each of its ends
    return rule | {"type": "values", "lowest": lowest + margin, "highest": highest - margin, "margin": margin}


MIGRATIONS: dict[str, Callable[[Any], Any]] = {"model": _model, "input": _retagged, "card": dict}

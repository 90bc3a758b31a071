"""The API description in OpenAPI 3.0, for the client generators that lack 3.1."""

from typing import Any

_NULL = {"type": "null"}
_SUBSCHEMAS = ("items", "additionalProperties")
_UNKNOWN_TO_3_0 = ("contentMediaType", "contentSchema", "propertyNames")


def downgraded(description: dict[str, Any]) -> dict[str, Any]:
    components = description["components"]
    return description | {
        "openapi": "3.0.3",
        "info": {"description" if key == "summary" else key: value for key, value in description["info"].items()},
        "paths": _with_schemas_converted(description["paths"]),
        "components": components | {"schemas": {name: _schema(one) for name, one in components["schemas"].items()}},
    }


def _with_schemas_converted(node: Any) -> Any:
    if isinstance(node, dict):
        if "application/json" in node:  # given a choice of media types, generators fail or pick another
            node = {"application/json": node["application/json"]}
        return {key: _schema(part) if key == "schema" else _with_schemas_converted(part) for key, part in node.items()}
    return [_with_schemas_converted(part) for part in node] if isinstance(node, list) else node


def _schema(given: dict[str, Any]) -> dict[str, Any]:
    schema = {key: value for key, value in given.items() if key not in _UNKNOWN_TO_3_0}
    if _NULL in schema.get("anyOf", ()):
        others = [choice for choice in schema.pop("anyOf") if choice != _NULL]
        if len(others) > 1:  # `nullable` counts only beside a type, so one of the choices has to carry it
            return _schema(schema | {"anyOf": [others[0] | {"nullable": True}, *others[1:]], "nullable": True})
        return _schema(others[0] | schema | {"nullable": True})
    for key in {"anyOf", "oneOf", "allOf"} & schema.keys():
        schema[key] = list(map(_schema, schema[key]))
    for key in _SUBSCHEMAS:
        if isinstance(schema.get(key), dict):
            schema[key] = _schema(schema[key])
    if "properties" in schema:
        schema["properties"] = {name: _schema(part) for name, part in schema["properties"].items()}
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if schema.get("nullable") and "enum" in schema:
        schema["enum"] = [*schema["enum"], None]
    if "examples" in schema:
        schema["example"] = schema.pop("examples")[0]
    for bound, exclusive in ("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum"):
        if exclusive in schema:
            schema[bound], schema[exclusive] = schema[exclusive], True
    if "$ref" in schema and len(schema) > 1:  # whatever stands beside a reference would be ignored
        schema["allOf"] = [{"$ref": schema.pop("$ref")}]
    return schema

import json
from pathlib import Path

from chemoserve.api.description import describe

DESCRIPTION = json.loads((Path(__file__).parents[3] / "openapi" / "openapi.json").read_text())
OPERATIONS = [
    (path, method, operation) for path, methods in DESCRIPTION["paths"].items() for method, operation in methods.items()
]


def test_the_published_description_is_current():
    assert describe() == DESCRIPTION, "run scripts/openapi"


def test_every_request_body_has_an_example_that_works(server):
    with_body = [
        entry for entry in OPERATIONS if "application/json" in entry[2].get("requestBody", {}).get("content", {})
    ]
    assert len(with_body) >= 5
    for path, method, operation in sorted(with_body, key=lambda entry: entry[0] != "/v1/jobs"):
        values = {p["name"]: p["schema"]["examples"][0] for p in operation.get("parameters", []) if p["in"] == "path"}
        example = operation["requestBody"]["content"]["application/json"]["example"]
        reply = server.http.request(method, path.format(**values), json=example)
        assert reply.is_success, reply.text
        if path == "/v1/jobs":
            assert server.finish(reply.json())["status"] == "succeeded"
        assert all(result["label"] == "Korea" for result in reply.json().get("results", []))

"""Prints the API description: python -m chemoserve.api.description > openapi/openapi.json"""

import json
from typing import Any

from chemoserve.api.access import Gate
from chemoserve.api.app import build_app
from chemoserve.service import Service
from chemoserve.settings import Settings


def describe() -> dict[str, Any]:
    service = Service(Settings())
    return build_app(service, Gate("", service.store.keys)).openapi()


if __name__ == "__main__":
    print(json.dumps(describe(), indent=2))

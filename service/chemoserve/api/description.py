"""Writes the API description into a folder: python -m chemoserve.api.description openapi"""

import json
import sys
from pathlib import Path
from typing import Any

from chemoserve.api.access import Authenticator
from chemoserve.api.app import declare_routes
from chemoserve.api.openapi_3_0 import downgraded
from chemoserve.service import Service
from chemoserve.settings import Settings


def describe() -> dict[str, Any]:
    service = Service(Settings())
    return declare_routes(service, Authenticator("", service.store.keys)).describe()


if __name__ == "__main__":
    for name, description in ("openapi.json", describe()), ("openapi-3.0.json", downgraded(describe())):
        Path(sys.argv[1], name).write_text(json.dumps(description, indent=2) + "\n")

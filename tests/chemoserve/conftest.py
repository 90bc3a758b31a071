import pytest

from chemoserve import Client
from tests.harness.service import Server
from tests.synthetic import AXIS, origins


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("service") / "data") as running:
        yield running


@pytest.fixture(scope="module")
def client(server):
    with Client(server.url, server.key) as connected:
        yield connected


@pytest.fixture(scope="session")
def origin(server):
    """The card of a model that `server` has in production."""
    X, labels = origins()
    return server.train(
        "origin", "fllr", {"spectra": X, "axis": AXIS, "labels": labels}, preprocessing=[{"step": "snv"}]
    )

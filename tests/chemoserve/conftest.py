import pytest

from chemoserve import Client
from tests.harness.in_process import api
from tests.harness.service import Server
from tests.synthetic import AXIS, origins


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with api(tmp_path_factory.mktemp("service") / "data") as running:
        yield running


@pytest.fixture(scope="session")
def spawned(server, tmp_path_factory):
    """`chemoserve serve` with the models, keys and worker of `server`, for tests of the process itself."""
    shared = {
        "database_url": f"sqlite:///{server.data_dir}/chemoserve.db",
        "artifact_url": server.data_dir / "artifacts",
        "admin_key": server.key,
    }
    with Server(tmp_path_factory.mktemp("spawned") / "data", "--workers", "0", **shared) as running:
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

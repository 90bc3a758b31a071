import os

import pytest
from hypothesis import HealthCheck, settings

from benchmarks import datasets

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("EXAMPLES", 60)),
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public():
    """The loaders of the public data sets."""
    if not datasets.PUBLIC_DATA.is_dir():
        reason = f"the public data sets are not in {datasets.PUBLIC_DATA}; set CHEMOSERVE_PUBLIC_DATA"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return datasets

import os
import time

from chemoserve import helpers
from chemoserve.helpers import Describers


def misbehave(smiles):
    """Stands in for RDKit, in the helper process, on molecules that would stall or crash it."""
    if "crash" in smiles:
        os._exit(3)
    if "stall" in smiles:
        time.sleep(600)
    return [[one] for one in smiles]


def test_a_molecule_that_stalls_or_crashes_costs_only_its_own_row(monkeypatch):
    monkeypatch.setattr(helpers, "_SECONDS_PER_CHUNK", 1.0)
    monkeypatch.setattr(helpers, "_SECONDS_PER_MOLECULE", 1.0)
    pool = Describers(1, "tests.chemoserve.test_helpers:misbehave")
    try:
        first, stalled, crashed, last = pool(["C", "stall", "crash", "N"])
    finally:
        pool.close()
    assert (first, last) == (["C"], ["N"])
    assert "not processed within 1 s" in stalled
    assert "crashed" in crashed

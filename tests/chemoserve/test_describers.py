import psutil

from chemoserve import describers
from chemoserve.describers import Describers


def test_a_molecule_that_takes_too_long_costs_only_its_own_row(monkeypatch):
    pool, laborious = Describers(1), "C1" + "C2CC(C2)" * 38 + "C1"
    try:
        assert pool(["CCO"])[0].smiles == "CCO"
        for helper in psutil.Process().children():
            if any("rdkit" in mapping.path for mapping in helper.memory_maps()):
                helper.kill()
        assert pool(["CCN"])[0].smiles == "CCN"
        monkeypatch.setattr(describers, "_SECONDS_PER_CHUNK", 0.0)
        monkeypatch.setattr(describers, "_SECONDS_PER_MOLECULE", 0.0)
        monkeypatch.setattr(describers._Helper, "close", _with_more_time_next(describers._Helper.close, monkeypatch))
        slow, quick = pool([laborious, "CCC"])
        assert ("too complex" in slow, quick.smiles) == (True, "CCC")
    finally:
        pool.close()


def _with_more_time_next(close, monkeypatch):
    """The chunk and then its first molecule run out of time; the second has the usual."""
    calls = []

    def counting_close(helper):
        calls.append(close(helper))
        if len(calls) == 2:
            monkeypatch.setattr(describers, "_SECONDS_PER_MOLECULE", 60.0)

    return counting_close

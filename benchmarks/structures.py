"""logP from SMILES over HTTP with default options, beside RDKit's Crippen. Run: python -m benchmarks.structures"""

import time
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
from rdkit import Chem
from rdkit.Chem.Crippen import MolLogP
from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

from benchmarks.datasets import load_logp
from benchmarks.timing import header, row
from tests.harness.service import peak_memory, temporary_server


def rmse(errors):
    return float(np.sqrt(np.mean(np.square(errors)))) if len(errors) else "none"


def train(server, name, table):
    return server.train(
        name, "msr", {"smiles": table.smiles.tolist(), "ids": table.id.tolist(), "values": table.logp.tolist()}
    )


def report(server, model, title, table):
    results, truth = server.ask(model, smiles=table.smiles.tolist())["results"], table.logp.to_numpy()
    errors, ends = np.array([r["estimate"] for r in results]) - truth, np.array([r["interval"] for r in results])
    ok = np.array([r["status"] == "ok" for r in results])
    crippen = np.array([MolLogP(Chem.MolFromSmiles(smiles)) for smiles in table.smiles]) - truth
    covered = np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1]))
    row(
        title,
        len(table),
        rmse(errors),
        rmse(crippen),
        float(covered),
        float(ok.mean()),
        rmse(errors[ok]),
        rmse(errors[~ok]),
    )


def serving(server, smiles):
    """Every process of the service shares one core."""
    cores = psutil.Process().cpu_affinity()
    for thread in (thread for process in server.family() for thread in process.threads()):
        psutil.Process(thread.id).cpu_affinity(cores[:1])
    server.ask("logp", smiles=smiles[:64])
    start = time.perf_counter()
    server.ask("logp", smiles=smiles)
    rate, singles = len(smiles) / (time.perf_counter() - start), []
    for one in smiles[:400]:
        singles.append(server.post("/v1/models/logp/predict", {"smiles": [one]}).elapsed.total_seconds())
    with ThreadPoolExecutor() as pool:
        batch, meanwhile = pool.submit(server.ask, "logp", smiles=smiles), []
        while not batch.done():
            meanwhile.append(server.post("/v1/models/logp/predict", {"smiles": ["CCO"]}).elapsed.total_seconds())
            time.sleep(0.1)
    header("molecules a second, in a batch", "one molecule, median ms", "one molecule during a batch, worst ms")
    row(rate, float(np.median(singles)) * 1e3, max(meanwhile) * 1e3)


if __name__ == "__main__":
    table = load_logp("physprop")
    known, test = table[table.split == "train"], table[table.split == "test"]
    with temporary_server() as server:
        train(server, "warm", known[:20])
        with peak_memory(server) as peak:
            start = time.perf_counter()
            card = train(server, "logp", known)
            seconds = time.perf_counter() - start
        size = (server.data_dir / "artifacts" / "models" / f"{card['model_digest']}.joblib").stat().st_size
        header("training, s", "peak MB, all processes", "stored model, MB")
        row(seconds, peak[0], size / 1e6)
        header("card's RMSE", "MSR", "ridge", "least squares")
        for title, figures in ("random folds", card["validation"]), ("scaffold folds", card["validation"]["scaffold"]):
            row(title, figures["rmse"], *(baseline["rmse"] for baseline in figures["baselines"].values()))

        # A quarter of the scaffolds, by a hash. Benzene and no ring at all are not scaffolds that anyone lacks.
        scaffolds = table.smiles.map(lambda smiles: MurckoScaffoldSmiles(smiles))
        unseen = scaffolds.map(
            lambda scaffold: scaffold not in ("", "c1ccccc1") and zlib.crc32(scaffold.encode()) % 4 == 0
        )
        train(server, "other-scaffolds", table[~unseen])
        header("held-out set", "rows", "RMSE", "Crippen", "95% coverage", "ok", "RMSE of ok", "RMSE of the rest")
        report(server, "logp", "physprop test rows", test)
        report(server, "logp", "sampl6", load_logp("sampl6"))
        report(server, "other-scaffolds", "physprop, unseen scaffolds", table[unseen])
        serving(server, test.smiles.tolist())

"""Two models on public data that installs with the `demo` extra, trained once through the queue."""

import json
import shlex
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from chemoserve.errors import ServiceError
from chemoserve.service import Service
from chemoserve.store.jobs import Job
from chemoserve.usecases.train import Submission
from chemosolve.data.samples import Samples
from chemosolve.training.options import Options

_HELD_BACK = [0, 20, 40]  # one coffee of each origin, for the example request


def require_extra() -> None:
    if missing := [name for name in ("chemicals", "chemotools", "pandas") if find_spec(name) is None]:
        raise ServiceError(f"the demo needs {', '.join(missing)}: install chemoserve with its extra, as `.[demo]`")


def run(service: Service, url: str) -> None:
    settings = service.settings
    example = settings.data_dir.resolve() / "coffee-example.json"
    key = (
        "$CHEMOSERVE_ADMIN_KEY" if settings.admin_key else f"$(cat {shlex.quote(str(example.with_name('admin.key')))})"
    )
    curl = f'curl -H "Authorization: Bearer {key}"'
    post = f"{curl} -H 'Content-Type: application/json'"
    aspirin_and_caffeine = shlex.quote(json.dumps({"smiles": ["CC(=O)Oc1ccccc1C(=O)O", "Cn1cnc2c1c(=O)n(C)c(=O)n2C"]}))
    print("Demo: preparing coffee-origin and logp. The first start takes a minute or two.", flush=True)
    jobs = (
        _job(service, "coffee-origin", lambda: _coffee(example)),
        _job(service, "logp", _logp),
    )
    requests = (
        [
            f"{post} -d {shlex.quote(f'@{example}')} {url}/v1/models/coffee-origin/predict",
            f"{curl} {url}/v1/models/coffee-origin",
        ],
        [f"{post} -d {aspirin_and_caffeine} {url}/v1/models/logp/{action}" for action in ("predict", "project")],
    )
    for job, commands in zip(jobs, requests, strict=True):
        while not (job := service.store.jobs.get(job.id)).ended:
            time.sleep(0.2)
        if job.status == "succeeded":
            print(f"\nDemo: {job.model} is ready. Try:", *commands, sep="\n\n  ", flush=True)
        else:
            print(f"\nDemo: the job for {job.model} {job.status}: {job.error}", flush=True)


def _job(service: Service, model: str, load: Callable[[], Samples]) -> Job:
    """The model's newest job that has not come to nothing, or else a new one."""
    for job in service.store.jobs.list(model, None, None, limit=100):
        if job.status not in ("failed", "cancelled"):
            return job
    return service.submissions.submit(Submission(model, "auto", load(), Options(skip_bad_samples=True)), caller="demo")


def _coffee(example: Path) -> Samples:
    """Infrared spectra of coffee from three countries, as shipped with chemotools."""
    from chemotools.datasets import load_coffee

    table, origins = load_coffee()
    spectra, labels = table.to_numpy(dtype=float), origins.iloc[:, 0].astype(str).tolist()
    example.parent.mkdir(parents=True, exist_ok=True)
    ids = [f"unseen, from {labels[row]}" for row in _HELD_BACK]
    example.write_text(json.dumps({"ids": ids, "spectra": spectra[_HELD_BACK].tolist()}))
    return Samples("spectra", spectra, labels=labels).take([row for row in range(len(labels)) if row not in _HELD_BACK])


def _logp() -> Samples:
    """Measured logP values of the Syracuse Research Corporation, as shipped with chemicals."""
    from chemicals import environment, identifiers

    compounds = identifiers.get_pubchem_db()
    found = [(cas, compounds.search_CAS(cas), value) for cas, value in environment.logP_data_Syrres["logP"].items()]
    ids, smiles, values = zip(
        *((cas, compound.smiles, value) for cas, compound, value in found if compound), strict=True
    )
    return Samples("smiles", smiles, ids=ids, values=np.array(values)[:, None], target_names=["logP"])

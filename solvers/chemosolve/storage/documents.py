"""Models and job inputs to and from their plain form."""

from collections.abc import Callable, Sequence

from chemosolve.data.samples import Samples
from chemosolve.model.diagnostics import Diagnostics
from chemosolve.model.model import Model
from chemosolve.molecules.describing import in_this_process
from chemosolve.molecules.description import Describer
from chemosolve.storage.checks import Checks
from chemosolve.storage.formats import Plain, stamped, upgraded
from chemosolve.stored import decode, encode, import_modules


def dump_model(model: Model, checks: Samples, diagnostics: Diagnostics) -> Plain:
    return stamped(
        {"model": encode(model), "checks": encode(Checks.of(model, checks)), "diagnostics": encode(diagnostics)}
    )


def load_model(
    plain: Plain, describer: Describer = in_this_process, check_size: Callable[[Samples, int], None] = lambda *_: None
) -> Model:
    """Refuses a model that no longer gives its check samples the answers that it gave when it was made."""
    plain = upgraded("model", plain)
    model: Model = decode(plain["model"])
    checks: Checks = decode(plain["checks"])
    check_size(checks.samples, model.layout.width)
    checks.verify(model, describer)
    return model


def load_unchecked(plain: Plain) -> tuple[Model, Diagnostics]:
    """For its report, which stands even if the version is refused today."""
    plain = upgraded("model", plain)
    return decode(plain["model"]), decode(plain["diagnostics"])


def dump_input(samples: Samples, notes: Sequence[str]) -> Plain:
    return stamped({"samples": encode(samples), "notes": list(notes)})


def load_input(plain: Plain) -> tuple[Samples, list[str]]:
    plain = upgraded("input", plain)
    return decode(plain["samples"]), plain["notes"]


for package in "data", "preprocessing", "model":
    import_modules(f"chemosolve.{package}")

"""Which plots a model has, and which one sample has. The report and the console show the same."""

from chemoserve.web import place_plots
from chemoserve.web.dossier import Dossier
from chemoserve.web.plot import Plot
from chemoserve.web.spectra_plots import sample_spectrum, spectra_plots
from chemoserve.web.validation_plots import validation_plots
from chemoserve.web.verdict_plots import verdict_plots
from chemosolve.data.samples import Samples
from chemosolve.model.results import Result


def of_model(dossier: Dossier) -> list[Plot]:
    where = spectra_plots(dossier) if dossier.card.data.kind == "spectra" else [place_plots.named_relevance(dossier)]
    return [*where, *validation_plots(dossier), *place_plots.subspace(dossier), place_plots.domain(dossier)]


def of_sample(dossier: Dossier, sample: Samples, result: Result) -> list[Plot]:
    """`sample` is one usable row, and `result` was explained and, for MSR, projected."""
    remoteness = dossier.model.predict(sample).remoteness[0]
    plots = [
        *(() if result.status == "outside_domain" else verdict_plots(dossier, result)),  # there they mean nothing
        *place_plots.subspace(dossier, result.coordinates),
        place_plots.domain(dossier, remoteness),
    ]
    if sample.kind == "smiles":
        from chemoserve.web.structure_plots import neighbours, structure  # only these need RDKit

        return [structure(result), *plots, *neighbours(result)]
    if sample.kind == "spectra":
        return [sample_spectrum(dossier, dossier.layout.arrange(sample)[0][0]), *plots]
    return plots

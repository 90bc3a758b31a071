"""The routes that draw a model, or one of its verdicts."""

from dataclasses import dataclass
from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import Query, Request, Response
from fastapi.responses import HTMLResponse

from chemoserve.api.codecs import bodies
from chemoserve.api.recorder import Recorder
from chemoserve.api.routes.models import Ref
from chemoserve.api.routes.predictions import receive
from chemoserve.api.routes.uploads import PredictionForm
from chemoserve.api.routing import BINARY, Routes
from chemoserve.api.schemas import PredictionRequest
from chemoserve.reports.plots.plot import Plot
from chemoserve.service import Service
from chemoserve.store.prediction_log import input_digest
from chemoserve.usecases.model_cache import LoadedVersion
from chemosolve.data.samples import Samples
from chemosolve.errors import DataError
from chemosolve.model.results import Result

_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox allow-modals"

Row = Annotated[int, Query(ge=0, description="Which of the samples to draw, counted from 0.")]


@dataclass(frozen=True)
class Plots:
    plots: list[Plot]


@dataclass(frozen=True)
class SamplePlots(Plots):
    result: Result


def add_routes(route: Routes, service: Service, record: Recorder) -> None:
    card_of, renderer = service.store.registry.card, service.renderer

    @route("GET", "/v1/models/{ref}/report", "predict", tag="models", fails=(404,), response_class=HTMLResponse)
    async def get_report(ref: Ref) -> Response:
        """The validation report, as one file that needs no script and no network."""
        card = await run_sync(card_of, ref)
        filename = f'inline; filename="{card["name"]}-{card["version"]}-report.html"'  # a name is a slug
        headers = {"Content-Security-Policy": _REPORT_POLICY, "Content-Disposition": filename}
        return HTMLResponse(await renderer.report(card), headers=headers)

    @route("GET", "/v1/models/{ref}/plots", "predict", tag="models", fails=(404,), response_model=Plots)
    async def get_plots(ref: Ref) -> Response:
        """The report's plots, each as SVG."""
        return bodies.reply(Plots(await renderer.model_plots(await run_sync(card_of, ref))))

    @route(
        "POST",
        "/v1/models/{ref}/plots",
        "predict",
        tag="predictions",
        body=PredictionRequest,
        form=PredictionForm,
        takes=BINARY,
        fails=(404,),
        response_model=SamplePlots,
    )
    async def plot_sample(request: Request, ref: Ref, row: Row = 0) -> Response:
        """One row of a prediction request: its explained result, and the plots that show the reason."""
        received = await receive(request, service)

        def work(served: LoadedVersion) -> tuple[LoadedVersion, Samples, Result]:
            samples = received.decode(served)[0]
            if row >= len(samples):
                raise DataError(f"row: is {row}, but the {len(samples)} samples are counted from 0")
            one = service.predictor.prepare(served, samples.only(row))
            found = served.model.predict(one, project=served.model.projection is not None, explain=True)
            record(request, served.version, input_digest(received.files or samples), found)
            return served, one, found.results[0]

        served, one, result = await service.predictor.answer(ref, received.size, work)
        card = await run_sync(card_of, f"{served.version.name}@{served.version.version}")
        return bodies.reply(SamplePlots(await renderer.sample_plots(card, one, result), result))

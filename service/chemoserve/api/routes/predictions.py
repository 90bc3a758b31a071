"""The routes that apply a model."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from fastapi import Request, Response

from chemoserve.api.codecs import bodies
from chemoserve.api.codecs.export import to_csv
from chemoserve.api.recorder import Recorder
from chemoserve.api.routes.models import Ref
from chemoserve.api.routes.uploads import PredictionForm, is_form, read_form
from chemoserve.api.routing import BINARY, Endpoint, Routes
from chemoserve.api.schemas import EvaluationReply, EvaluationRequest, PredictionReply, PredictionRequest
from chemoserve.service import Service
from chemoserve.store.prediction_log import input_digest
from chemoserve.usecases.model_cache import LoadedVersion
from chemosolve.data.samples import Samples
from chemosolve.model import evaluation


class Received(NamedTuple):
    """A request's samples, which cannot be decoded until the model is known."""

    size: float
    files: list[tuple[str, bytes]] | None
    decode: Callable[[LoadedVersion], tuple[Samples, bool, list[str]]]  # also whether to explain, and notes


async def receive(request: Request, service: Service, evaluating: bool = False) -> Received:
    limit = service.settings.max_prediction_bytes
    if is_form(request):
        form, uploads = await read_form(request, PredictionForm, limit)

        def from_files(served: LoadedVersion) -> tuple[Samples, bool, list[str]]:
            samples, notes = uploads.samples(service.file_readers, labelled=evaluating, layout=served.model.layout)
            return samples, form.explain, notes

        return Received(math.inf, uploads.files, from_files)
    body = await bodies.read(request, limit)

    def from_json(served: LoadedVersion) -> tuple[Samples, bool, list[str]]:
        asked: Any = bodies.parse(EvaluationRequest if evaluating else PredictionRequest, request, body)
        return asked.samples(), asked.explain, []

    return Received(len(body), None, from_json)


def add_routes(route: Routes, service: Service, record: Recorder) -> None:
    async def answer(request: Request, ref: str, *, project: bool = False, evaluating: bool = False) -> Response:
        size, files, decode = await receive(request, service, evaluating)

        def work(served: LoadedVersion) -> Response:
            (samples, explain, notes), version = decode(served), served.version
            found = service.predictor.predict(served, samples, project=project, explain=explain)
            validation = evaluation.evaluate(found, samples) if evaluating else None
            record(request, version, input_digest(files or samples), found)
            source: dict[str, Any] = {
                "model": version.name,
                "version": version.version,
                "model_digest": version.model_digest,
                "request_id": request.scope["request_id"],
                "confidence": found.decision.confidence,
            }
            if (bodies.header(request, "accept") or "").startswith("text/csv"):
                return Response(to_csv(found, source), media_type="text/csv")
            reply = PredictionReply(
                **source, results=found.results, samples=found.joint.results if found.joint else None, notes=notes
            )
            if validation is not None:
                reply = EvaluationReply(**vars(reply), validation=validation)
            return bodies.reply(reply)

        return await service.predictor.answer(ref, size, work)

    def applying(
        action: str, body: type[PredictionRequest | EvaluationRequest], reply: type
    ) -> Callable[[Endpoint], Endpoint]:
        return route(
            "POST",
            f"/v1/models/{{ref}}/{action}",
            "predict",
            tag="predictions",
            body=body,
            form=PredictionForm,
            takes=BINARY,
            gives="text/csv",
            direct=True,
            fails=(404,),
            response_model=reply,
        )

    @applying("predict", PredictionRequest, PredictionReply)
    async def predict(request: Request, ref: Ref) -> Response:
        """One result per row, in order. A fault of one row is that row's `error`."""
        return await answer(request, ref)

    @applying("project", PredictionRequest, PredictionReply)
    async def project(request: Request, ref: Ref) -> Response:
        """For MSR: the same results, each with its `coordinates` in the subspace."""
        return await answer(request, ref, project=True)

    @applying("evaluate", EvaluationRequest, EvaluationReply)
    async def evaluate(request: Request, ref: Ref) -> Response:
        """Score a version on an independent set with known `labels` or `values`."""
        return await answer(request, ref, evaluating=True)

"""The routes that apply a model."""

import math
from collections.abc import Callable
from typing import Any

from fastapi import Request, Response

from chemoserve.api import bodies
from chemoserve.api.models import Ref
from chemoserve.api.recorder import Recorder
from chemoserve.api.routes import BINARY, Endpoint, Routes
from chemoserve.api.schemas import EvaluationReply, EvaluationRequest, PredictionReply, PredictionRequest
from chemoserve.api.uploads import PredictionForm, is_form, read_form
from chemoserve.formats.export import to_csv
from chemoserve.service import Service
from chemoserve.serving.catalogue import Served
from chemoserve.store.prediction_log import input_digest
from chemosolve.model import evaluation
from chemosolve.samples import Samples


def add_routes(route: Routes, service: Service, record: Recorder) -> None:
    async def answer(request: Request, ref: str, *, project: bool = False, evaluating: bool = False) -> Response:
        limit = service.settings.max_prediction_bytes
        form = await read_form(request, PredictionForm, limit) if is_form(request) else None
        body = b"" if form else await bodies.read(request, limit)

        def decode(served: Served) -> tuple[Samples, bool, list[str]]:
            if form:
                samples, notes = form[1].samples(service.file_readers, labelled=evaluating, reader=served.model.reader)
                return samples, form[0].explain, notes
            asked: Any = bodies.parse(EvaluationRequest if evaluating else PredictionRequest, request, body)
            return asked.samples(), asked.explain, []

        def work(served: Served) -> Response:
            (samples, explain, notes), version, rule = decode(served), served.version, served.model.rule
            found = service.predictor.predict(served, samples, project=project, explain=explain)
            validation = evaluation.evaluate(rule, found.results, samples) if evaluating else None
            record(request, version, input_digest(form[1].files if form else samples), found)
            source: dict[str, Any] = {
                "model": version.name,
                "version": version.version,
                "model_digest": version.model_digest,
                "request_id": request.scope["request_id"],
                "confidence": rule.confidence,
            }
            if (bodies.header(request, "accept") or "").startswith("text/csv"):
                return Response(to_csv(rule, found.results, found.samples, source), media_type="text/csv")
            reply = PredictionReply(**source, results=found.results, samples=found.samples, notes=notes)
            if validation is not None:
                reply = EvaluationReply(**vars(reply), validation=validation)
            return bodies.reply(reply)

        return await service.predictor.answer(ref, math.inf if form else len(body), work)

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

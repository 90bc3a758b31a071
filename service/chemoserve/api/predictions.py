"""The routes that apply a model."""

from collections.abc import Callable

from fastapi import Request, Response

from chemoserve.api import bodies
from chemoserve.api.models import Ref
from chemoserve.api.routes import Endpoint, Routes
from chemoserve.api.schemas import EvaluationReply, EvaluationRequest, PredictionReply, PredictionRequest
from chemoserve.service import Service
from chemoserve.serving.catalogue import Served
from chemosolve.model import evaluation


def add_routes(route: Routes, service: Service) -> None:
    async def answer(
        request: Request, ref: str, schema: type[PredictionRequest | EvaluationRequest], project: bool = False
    ) -> Response:
        body = await bodies.read(request, service.settings.max_prediction_bytes)

        def work(served: Served) -> Response:
            asked: PredictionRequest | EvaluationRequest = bodies.parse(schema, body)
            samples, version, rule = asked.samples(), served.version, served.model.rule
            found = service.predictor.predict(served, samples, project=project, explain=asked.explain)
            identity = version.name, version.version, version.model_digest, request.scope["request_id"]
            reply = PredictionReply(*identity, rule.confidence, found.results, found.samples)
            if schema is EvaluationRequest:
                reply = EvaluationReply(**vars(reply), validation=evaluation.evaluate(rule, found.results, samples))
            return bodies.reply(reply)

        return await service.predictor.answer(ref, len(body), work)

    def applying(
        action: str, body: type[PredictionRequest | EvaluationRequest], reply: type
    ) -> Callable[[Endpoint], Endpoint]:
        return route(
            "POST",
            f"/v1/models/{{ref}}/{action}",
            "predict",
            tag="predictions",
            body=body,
            fails=(404,),
            response_model=reply,
        )

    @applying("predict", PredictionRequest, PredictionReply)
    async def predict(request: Request, ref: Ref) -> Response:
        """One result per row, in order. A fault of one row is that row's `error`."""
        return await answer(request, ref, PredictionRequest)

    @applying("project", PredictionRequest, PredictionReply)
    async def project(request: Request, ref: Ref) -> Response:
        """For MSR: the same results, each with its `coordinates` in the subspace."""
        return await answer(request, ref, PredictionRequest, project=True)

    @applying("evaluate", EvaluationRequest, EvaluationReply)
    async def evaluate(request: Request, ref: Ref) -> Response:
        """Score a version on an independent set with known `labels` or `values`."""
        return await answer(request, ref, EvaluationRequest)

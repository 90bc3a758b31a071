"""The routes that apply a model."""

from typing import Any

from fastapi import Request, Response

from chemoserve.api.access import origin
from chemoserve.api.codecs.forms import PredictionForm
from chemoserve.api.codecs.predictions import PredictionCodec
from chemoserve.api.routes.models import Ref
from chemoserve.api.routing import BINARY, Routes
from chemoserve.api.schemas import EvaluationReply, EvaluationRequest, PredictionReply, PredictionRequest
from chemoserve.service import Service

TAKING_SAMPLES: dict[str, Any] = {"tag": "predictions", "form": PredictionForm, "takes": BINARY, "fails": (404,)}
_APPLYING: dict[str, Any] = TAKING_SAMPLES | {"gives": "text/csv", "direct": True}
_PREDICTING: dict[str, Any] = _APPLYING | {"body": PredictionRequest, "response_model": PredictionReply}
_EVALUATING: dict[str, Any] = _APPLYING | {"body": EvaluationRequest, "response_model": EvaluationReply}


def add_routes(route: Routes, service: Service) -> None:
    @route("POST", "/v1/models/{ref}/predict", "predict", **_PREDICTING)
    async def predict(request: Request, ref: Ref) -> Response:
        """One result per row, in order. A fault of one row is that row's `error`."""
        codec = await PredictionCodec(request, service, "predict").read()
        return await service.predictor.predict(ref, codec, *origin(request))

    @route("POST", "/v1/models/{ref}/project", "predict", **_PREDICTING)
    async def project(request: Request, ref: Ref) -> Response:
        """For MSR: the same results, each with its `coordinates` in the subspace."""
        codec = await PredictionCodec(request, service, "project").read()
        return await service.predictor.predict(ref, codec, *origin(request))

    @route("POST", "/v1/models/{ref}/evaluate", "predict", **_EVALUATING)
    async def evaluate(request: Request, ref: Ref) -> Response:
        """Score a version on an independent set with known `labels` or `values`."""
        codec = await PredictionCodec(request, service, "evaluate").read()
        return await service.predictor.predict(ref, codec, *origin(request))

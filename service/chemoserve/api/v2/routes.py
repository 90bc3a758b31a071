"""The routes of the Open Inference Protocol (KServe V2), over the same predict as all the others."""

from importlib.metadata import version as installed_version
from typing import Annotated, Any

from fastapi import Path, Request, Response

from chemoserve.api.access import origin
from chemoserve.api.codecs import bodies
from chemoserve.api.examples import MODEL
from chemoserve.api.routes.models import Ref
from chemoserve.api.routing import BINARY, Routes
from chemoserve.api.v2 import schemas
from chemoserve.api.v2.codec import InferenceCodec
from chemoserve.api.v2.schemas import InferenceReply, InferenceRequest, ModelMetadata, ServerMetadata
from chemoserve.errors import StorageError, UnusableVersionError
from chemoserve.service import Service
from chemosolve.errors import DataError

Name = Annotated[str, Path(examples=[MODEL])]
Version = Annotated[str, Path(description="A number, `latest` or an alias.", examples=["1"])]

_TAG = "open inference protocol"
_MODEL, _VERSION = "/v2/models/{ref}", "/v2/models/{name}/versions/{version}"
_LOOKING_UP: dict[str, Any] = {"tag": _TAG, "fails": (400, 404)}
_INFERRING: dict[str, Any] = _LOOKING_UP | {"body": InferenceRequest, "takes": BINARY, "gives": BINARY, "direct": True}


def add_routes(route: Routes, service: Service) -> None:
    @route("POST", f"{_MODEL}/infer", "predict", response_model=InferenceReply, **_INFERRING)
    async def infer(request: Request, ref: Ref) -> Response:
        """A fault of a tensor is a 400. A row that the model cannot use has the `status` error."""
        body = await bodies.read(request, service.settings.max_prediction_bytes)
        return await service.predictor.predict(ref, InferenceCodec(request, body), *origin(request))

    @route("POST", f"{_VERSION}/infer", "predict", response_model=InferenceReply, **_INFERRING)
    async def infer_with_version(request: Request, name: Name, version: Version) -> Response:
        return await infer(request, f"{name}@{version}")

    @route("GET", _MODEL, "predict", **_LOOKING_UP)
    def model_metadata(ref: Ref) -> ModelMetadata:
        served = service.model_cache.fetch(ref)
        return schemas.describe(served, service.store.registry.version_numbers(served.version.name))

    @route("GET", _VERSION, "predict", **_LOOKING_UP)
    def version_metadata(name: Name, version: Version) -> ModelMetadata:
        return model_metadata(f"{name}@{version}")

    @route("GET", f"{_MODEL}/ready", "predict", **_LOOKING_UP)
    def model_ready(ref: Ref) -> schemas.ModelReady:
        """It loads and repeats its check samples, and its predictions can be logged."""
        try:
            service.check_ready()
            return schemas.ModelReady(service.model_cache.fetch(ref).version.name, ready=True)
        except (StorageError, UnusableVersionError) as error:  # the protocol says "not ready" with a 4xx
            raise DataError(str(error)) from None

    @route("GET", f"{_VERSION}/ready", "predict", **_LOOKING_UP)
    def version_ready(name: Name, version: Version) -> schemas.ModelReady:
        return model_ready(f"{name}@{version}")

    @route("GET", "/v2", "predict", tag=_TAG)
    def server_metadata() -> ServerMetadata:
        return ServerMetadata("chemoserve", installed_version("chemoserve"), ["binary_tensor_data"])

    @route("GET", "/v2/health/live", None, tag=_TAG)
    async def server_live() -> dict[str, bool]:
        return {"live": True}

    @route("GET", "/v2/health/ready", None, tag=_TAG, fails=(400,))
    def server_ready() -> dict[str, bool]:
        try:
            service.check_ready()
        except StorageError as error:
            raise DataError(str(error)) from None
        return {"ready": True}

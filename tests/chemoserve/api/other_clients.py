"""Calls the service through other people's clients, in their own environment, and prints what they got."""

import asyncio
import json
import sys

import kserve
import numpy as np
import tritonclient.http as triton
from generated import AuthenticatedClient
from generated.api.predictions import predict
from generated.models import PredictionRequest

url, key, spectra = sys.argv[1], sys.argv[2], np.array(json.load(sys.stdin))
headers = {"X-API-Key": key}


def texts(array):
    return [item.decode() if isinstance(item, bytes) else item for item in array.tolist()]


def with_triton(binary):
    client = triton.InferenceServerClient(url.removeprefix("http://"))
    assert client.is_server_live() and client.is_server_ready()
    assert client.is_model_ready("origin", "1", headers) and not client.is_model_ready("absent", headers=headers)
    assert client.get_server_metadata(headers)["extensions"] == ["binary_tensor_data"]
    (expected,) = client.get_model_metadata("origin", headers=headers)["inputs"]
    given = triton.InferInput(expected["name"], spectra.shape, expected["datatype"])
    outputs = None if binary else [triton.InferRequestedOutput(name, False) for name in ("label", "probabilities")]
    reply = client.infer(
        "origin",
        [given.set_data_from_numpy(spectra, binary)],
        model_version="1",
        outputs=outputs,
        headers=dict(headers),  # it adds its own
        request_compression_algorithm="deflate" if binary else None,
    )
    return texts(reply.as_numpy("label")), reply.as_numpy("probabilities").tolist()


async def with_kserve(binary):
    client = kserve.InferenceRESTClient(kserve.RESTConfig(protocol="v2"))
    assert await client.is_server_live(url) and await client.is_server_ready(url)
    assert await client.is_model_ready(url, "origin", headers)
    given = kserve.InferInput("input-0", list(spectra.shape), "FP64")
    given.set_data_from_numpy(spectra, binary)
    request = kserve.InferRequest("origin", [given], parameters={"binary_data_output": binary})
    reply = await client.infer(url, request, "origin", dict(headers))
    outputs = {output.name: output.as_numpy() for output in reply.outputs}
    return texts(outputs["label"]), outputs["probabilities"].tolist()


def with_generated():
    reply = predict.sync(
        "origin", client=AuthenticatedClient(url, key), body=PredictionRequest(spectra=spectra.tolist())
    )
    results = [result.to_dict() for result in reply.results]
    return [result["label"] for result in results], [list(result["probabilities"].values()) for result in results]


def smiles_and_a_refusal():
    client = triton.InferenceServerClient(url.removeprefix("http://"))
    given = triton.InferInput("smiles", [2], "BYTES").set_data_from_numpy(np.array(["CCCO", "C("], dtype=object))
    reply = client.infer("chains", [given], headers=dict(headers))
    try:
        client.infer("origin", [given], headers=dict(headers))
    except triton.InferenceServerException as error:
        return reply.as_numpy("estimate").tolist(), texts(reply.as_numpy("status")), error.message()


answers = [with_triton(True), with_triton(False), asyncio.run(with_kserve(True)), asyncio.run(with_kserve(False))]
print(json.dumps({"spectra": [*answers, with_generated()], "smiles": smiles_and_a_refusal()}))

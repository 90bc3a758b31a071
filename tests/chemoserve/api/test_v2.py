"""The Open Inference Protocol, and tables in binary."""

import json
import os
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from benchmarks.environments import separate_environment
from chemoserve import Client
from chemoserve.api.codecs import tensors
from chemoserve.api.codecs.json import decode
from tests.harness.service import encode, wait_until
from tests.synthetic import AXIS, origins

X = origins(4, seed=9)[0]
WIDTH, ROW = X.shape[1], X[0].tolist()


def infer(server, *inputs, model="origin", binary=b"", **more):
    text = json.dumps({"inputs": inputs, **more}).encode()
    length = {"Inference_Header_Content_Length": str(len(text))} if binary else {}
    return server.post(f"/v2/models/{model}/infer", text + binary, **length)


def tensor(data=None, shape=(1, WIDTH), datatype="FP64", name="spectra", size=None):
    content = {"data": data} if size is None else {"parameters": {"binary_data_size": size}}
    return {"name": name, "datatype": datatype, "shape": shape, **content}


def outputs(reply):
    assert reply.status_code == 200, reply.text
    return {output["name"]: output["data"] for output in reply.json()["outputs"]}


@pytest.mark.slow
def test_other_peoples_clients_get_the_same_answers(server, origin, tmp_path):
    smiles = [f"{'C' * length}{end}" for length in range(1, 9) for end in ("O", "N")]
    server.train("chains", "msr", {"smiles": smiles, "values": list(map(len, smiles))})
    programs = separate_environment("tritonclient[http]==2.76.0", "kserve==0.21.0", "openapi-python-client==0.29.1")
    description, env = Path(__file__).parents[3] / "openapi" / "openapi-3.0.json", {"PYTHONPATH": str(tmp_path)}
    generate = [
        "generate",
        "--meta=none",
        "--fail-on-warning",
        f"--path={description}",
        f"--output-path={tmp_path / 'generated'}",
    ]
    subprocess.run(
        [programs / "openapi-python-client", *generate], env={"PATH": f"{programs}:{os.defpath}"}, check=True
    )
    command = [programs / "python", Path(__file__).with_name("other_clients.py"), server.url, server.key]
    theirs = json.loads(subprocess.run(command, input=encode(X), env=env, stdout=subprocess.PIPE, check=True).stdout)
    ours = server.ask("origin@1", spectra=X)["results"]
    assert theirs["spectra"] == [[origins(4)[1], [list(result["probabilities"].values()) for result in ours]]] * 5
    ((known,), (unknown,)), statuses, refusal = theirs["smiles"]
    assert known == server.ask("chains", smiles=["CCCO"])["results"][0]["estimate"] and np.isnan(unknown)
    assert statuses[1] == "error" and "must hold numbers" in refusal


@pytest.mark.parametrize(
    ("inputs", "binary", "cause"),
    [
        ([tensor(ROW[1:])], b"", f"has {WIDTH - 1} values, but its shape"),
        ([tensor(ROW, [WIDTH])], b"", "need [samples, values]"),
        ([tensor(ROW, [2, WIDTH // 2])], b"", f"but [{WIDTH}] is expected"),
        ([tensor(ROW, [1, 2, WIDTH // 2])], b"", f"but [{WIDTH}] is expected"),
        ([tensor([[*ROW, 1], ROW[1:]], [2, WIDTH])], b"", "not nested as its shape"),
        ([tensor([ROW[:150], ROW[150:]])], b"", "not nested as its shape"),
        ([tensor([[ROW]])], b"", "not nested as its shape"),
        ([tensor([1, [2], *ROW[2:]])], b"", "is a list, not a number"),
        ([tensor([*ROW[1:], None])], b"", "is null"),
        ([tensor([*ROW[1:], True])], b"", "is a boolean"),
        ([tensor(["1", *ROW[1:]])], b"", "is a string"),
        ([tensor([*ROW[1:], 10**400])], b"", "a number that FP64 cannot"),
        ([tensor([*ROW[1:], 1e39], datatype="FP32")], b"", "a number that FP32 cannot"),
        ([tensor(ROW, datatype="INT32")], b"", "holds a fraction"),
        ([tensor([True] * WIDTH, datatype="BOOL")], b"", "must hold numbers"),
        ([tensor(ROW, [-1, WIDTH])], b"", "shape[0]"),
        ([tensor("1")], b"", "is not a list of numbers"),
        ([tensor()], b"", "give either data or"),
        ([tensor(ROW), tensor(ROW, name="more")], b"", "the inputs are one of spectra"),
        ([tensor(ROW), tensor([1], [1], "BYTES", "ids")], b"", "must all be strings"),
        ([tensor(size=4 * WIDTH)], bytes(4 * WIDTH), f"takes {8 * WIDTH}"),
        ([tensor(size=8 * WIDTH)], bytes(8), "but 8 bytes are left"),
        ([tensor(size=8 * WIDTH)], bytes(8 * WIDTH + 1), "1 bytes follow"),
        ([tensor(ROW), tensor(None, [1], "BYTES", "ids", 5)], struct.pack("<I", 9) + b"a", "are not 1 strings"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_tensor_that_is_not_what_it_declares_is_refused(server, origin, inputs, binary, cause):
    reply = infer(server, *inputs, binary=binary)
    assert (reply.status_code, list(reply.json())) == (400, ["error"])
    assert cause in reply.json()["error"]


def test_a_row_without_a_verdict_has_no_label_and_every_row_is_logged(server, origin):
    rows = np.array([X[0], np.random.default_rng(0).random(WIDTH), X[1] * np.nan])[:, ::-1]
    beside = tensor(["v2-a", "v2-b", "v2-c"], [3], "BYTES", "ids"), tensor(AXIS[::-1].tolist(), [WIDTH], name="axis")
    reply = infer(server, *beside, tensor(shape=rows.shape, size=rows.nbytes), binary=rows.tobytes(), id="mine")
    found = outputs(reply)
    assert (found["status"], found["label"]) == (["ok", "outside_domain", "error"], ["China", "", ""])
    assert found["probabilities"][4:] == [None, None] and reply.json()["id"] == "mine"
    (logged,) = wait_until(lambda: server.http.get("/v1/predictions?sample_id=v2-b").json()["predictions"])
    assert logged["request_id"] == reply.json()["parameters"]["request_id"]


def test_several_targets_are_named_and_projected(server):
    table = np.random.default_rng(0).standard_normal((40, 3))
    known = {"values": table[:, :2] * [1, 10], "target_names": ["z", "a"]}
    server.train("targets", "msr", {"descriptors": table, "names": ["p", "q", "r"], **known}, ridge=0.01)
    inputs = tensor(table[:1, ::-1].tolist(), [1, 3]), tensor(["r", "q", "p"], [3], "BYTES", "names")
    offered = server.http.get("/v2/models/targets").json()["outputs"]
    found = outputs(infer(server, *inputs, model="targets", outputs=[{"name": one["name"]} for one in offered]))
    (native,) = server.ask("targets", "project", descriptors=table[:1])["results"]
    assert dict(zip(found["targets"], found["value"], strict=True)) == native["value"]
    assert found["interval"] == native["interval"]["z"] + native["interval"]["a"]
    assert found["coordinates"] == native["coordinates"]


@given(st.sampled_from(list(tensors.NUMERIC)), st.data())
def test_a_tensor_is_the_same_in_binary_flat_and_nested(datatype, data):
    dtype = tensors.NUMERIC[datatype]
    finite = {"allow_nan": False, "allow_infinity": False} if dtype.kind == "f" else None
    array = data.draw(arrays(dtype, array_shapes(max_dims=3, max_side=3), elements=finite))
    in_json = (decode(json.dumps({"data": form.tolist()}).encode())["data"] for form in (array, array.ravel()))
    for content in memoryview(b" " + array.tobytes())[1:], *in_json:
        np.testing.assert_array_equal(tensors.numbers("x", datatype, array.shape, content), array.astype(float))


def test_the_client_sends_arrays_in_binary_with_the_results_of_json(server, origin):
    with Client(server.url, server.key) as client:
        for table in X, np.asfortranarray(X), X.astype(">f4"), (X * 1000).astype(int), np.ma.masked_greater(X, 1.7):
            assert client.predict("origin", spectra=table).results == (
                client.predict("origin", spectra=table.tolist()).results
            )


@pytest.mark.parametrize(
    ("table", "cause"),
    [({"datatype": "FP64", "shape": [2, WIDTH]}, "takes 4800"), ([ROW], "no table in it is a tensor")],
)
def test_bytes_after_the_json_must_be_those_of_its_table(server, origin, table, cause):
    text = encode({"spectra": table})
    reply = server.post(
        "/v1/models/origin/predict", text + X[0].tobytes(), Inference_Header_Content_Length=str(len(text))
    )
    assert reply.status_code == 422 and cause in reply.json()["detail"]

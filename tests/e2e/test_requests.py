"""Every way of writing a request gives the same result."""

import json
import re
import subprocess
from urllib.parse import quote

import pytest

from harness import BOUNDARY, Reply, form, image_part, pipeline_part
from images import encode, scene

IMAGE = encode(scene(96, 64))
QUERY = "op=blur:1.5&op=sharpen:1:0.8&format=png"
TARGET = f"/v1/process?{QUERY}"
PIPELINE = {"ops": [{"op": "blur", "sigma": 1.5}, {"op": "sharpen", "amount": 0.8}],
            "format": "png"}
TYPED_JSON = b"\xef\xbb\xbf" + json.dumps(PIPELINE, indent=2).replace("\n", "\r\n").encode()


@pytest.fixture(scope="module")
def expected(daemon):
    return daemon.process(IMAGE, QUERY).content()


@pytest.mark.parametrize("query", [
    "op=blur:sigma=1.5&op=sharpen:amount=0.8:sigma=1&format=png",
    "op=blur:1.5&op=sharpen::0.8&format=png",
    "format=PNG&op=Blur:SIGMA=1.5:border=Nearest&op=SHARPEN:1:.8",
    "op=blur%3A1.5&op=sharpen%3A1%3Aamount%3D0.8&format=png",
    "op=blur:0.15e+01&op=sharpen:1:8e-1&format=png&",
    "pipeline=" + quote(json.dumps(PIPELINE)),
    "preset=soft",
    "preset=soft-json",
])
def test_spellings_of_a_pipeline_agree(daemon, expected, query):
    assert daemon.process(IMAGE, query).content() == expected


def test_keys_beside_a_preset_override_it(daemon):
    spelled_out = daemon.process(IMAGE, QUERY.replace("png", "jpeg&quality=50"))
    assert daemon.process(IMAGE, "format=jpeg&preset=soft&quality=50").body == spelled_out.content()


def test_kernel_in_the_query_equals_kernel_in_json(daemon):
    operation = {"op": "convolve", "kernel": [[1, -2, 3], [4, 5.5, 6]], "divisor": "sum"}
    assert (daemon.process(IMAGE, "op=convolve:1,-2,3/4,5.5,6:sum").content()
            == daemon.process(IMAGE, {"ops": [operation]}).content())


@pytest.mark.parametrize("method", ["POST", "PUT"])
@pytest.mark.parametrize("media_type", ["image/png", "application/x-www-form-urlencoded"])
def test_raw_body_is_the_image_whatever_its_type(daemon, expected, method, media_type):
    assert daemon.request(method, TARGET, IMAGE, {"Content-Type": media_type}).content() == expected


@pytest.mark.parametrize("padding", [0, 3_000_000])
def test_chunked_body(daemon, expected, padding):
    body = IMAGE + bytes(padding)
    chunks = (body[start:start + 999] for start in range(0, len(body), 999))
    assert daemon.request("POST", TARGET, chunks).content() == expected


@pytest.mark.parametrize("parts", [
    pytest.param([image_part(IMAGE), pipeline_part(PIPELINE)], id="image-first"),
    pytest.param([pipeline_part(PIPELINE), image_part(IMAGE)], id="pipeline-first"),
    pytest.param([('name="pipeline"; filename="p.json"', TYPED_JSON), image_part(IMAGE)],
                 id="pipeline-file-with-bom-and-crlf"),
    pytest.param([("name=f; filename=a.jpg", IMAGE), ("name=pipeline", TYPED_JSON)], id="unquoted"),
])
def test_multipart_body(daemon, expected, parts):
    assert daemon.request("POST", "/v1/process", *form(*parts)).content() == expected


@pytest.mark.parametrize("media_type", [
    f'multipart/form-data; boundary="{BOUNDARY}"',
    f"Multipart/Form-Data; boundary={BOUNDARY}; charset=utf-8",
    f"multipart/form-data;charset=utf-8;Boundary={BOUNDARY}",
])
def test_multipart_boundary_is_found(daemon, expected, media_type):
    body, _ = form(image_part(IMAGE))
    assert daemon.request("POST", TARGET, body, {"Content-Type": media_type}).content() == expected


@pytest.mark.parametrize("options", [
    ["--data-binary", "@in.jpg"],
    ["--data-binary", "@in.jpg", "-H", "Expect: 100-continue"],
    ["-T", "in.jpg"],
    ["-T", "-"],
    ["-F", "image=@in.jpg"],
], ids=" ".join)
def test_curl(daemon, expected, tmp_path, options):
    (tmp_path / "in.jpg").write_bytes(IMAGE)
    command = ["curl", "-sSf", "--noproxy", "*", *options, f"http://{daemon.address}{TARGET}"]
    assert subprocess.check_output(command, input=IMAGE, cwd=tmp_path) == expected


def test_connection_is_kept_through_a_refusal(daemon, expected):
    connection = daemon.connect()
    replies, ports = [], set()
    for target in (TARGET, "/v1/process?op=nothing", TARGET):
        connection.request("POST", target, IMAGE)
        ports.add(connection.sock.getsockname())
        replies.append(Reply.read(connection.getresponse()))
    connection.close()
    assert [reply.status for reply in replies] == [200, 400, 200]
    assert replies[2].body == expected
    assert len(ports) == 1
    assert len({reply.headers["X-Request-Id"] for reply in replies}) == 3


def test_reply_headers_describe_the_result(daemon):
    headers = daemon.process(IMAGE, "op=blur:1").headers
    assert headers["Content-Type"] == "image/jpeg"
    assert (headers["Image-Width"], headers["Image-Height"]) == ("96", "64")
    stages = "".join(rf", {stage};dur=[\d.]+;desc={daemon.place}"
                     for stage in ("decode", "filter", "encode"))
    assert re.fullmatch(r"queue;dur=[\d.]+" + stages, headers["Server-Timing"])

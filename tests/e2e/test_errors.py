"""Each refusal has its status, its code, and a detail that names the cause."""

import gzip

import pytest

import png_file
from harness import Daemon, form, image_part, pipeline_part, wait_for
from images import encode, noise

IMAGE = png_file.write(noise(16, 12))
MAX_BODY = 64 * 1024


@pytest.fixture(scope="module")
def limited():
    with Daemon("--max-body", "64K", "--max-pixels", "10000") as running:
        yield running


def head(*fields):
    return "\r\n".join(["POST /v1/process HTTP/1.1", "Host: localhost", *fields, "", ""]).encode()


@pytest.mark.parametrize("query, causes", [
    ("op=blurr:3", ["blurr", r"blur\b"]),
    ("op=", ["op"]),
    ("op=blur", ["sigma"]),
    ("op=blur:0", ["sigma", r"0\.1", "300"]),
    ("op=blur:301", ["sigma", "300"]),
    ("op=blur:nan", ["sigma"]),
    ("op=blur:3px", ["sigma", "3px"]),
    ("op=blur:1,5", ["sigma", "1,5"]),
    ("op=blur:sigma=", ["sigma"]),
    ("op=blur:1:sigma=2", ["sigma"]),
    ("op=blur:radius=3", ["radius", "sigma"]),
    ("op=blur:1:border=clamp", ["clamp", "nearest"]),
    ("op=box:501", ["radius", "500"]),
    ("op=box:1.5", ["radius"]),
    ("op=sharpen:1:101", ["amount", "100"]),
    ("op=motion:128", ["length", "127"]),
    ("op=edges:canny", ["canny", "sobel"]),
    ("op=grayscale:1", ["grayscale"]),
    ("op=convolve:1,2/3", ["row"]),
    ("op=convolve:1,x", ["kernel"]),
    ("op=convolve:1,inf", ["kernel"]),
    ("op=convolve:1,1:divisor=0", ["divisor"]),
    ("op=convolve:1,-1:divisor=sum", ["sum"]),
    pytest.param("op=convolve:" + ",".join(["1"] * 128), ["127"], id="wide-kernel"),
    pytest.param("&".join(["op=box:1"] * 33), ["32"], id="too-many-operations"),
    ("qualty=80", ["qualty", "quality"]),
    ("quality=0", ["quality", "100"]),
    ("quality=", ["quality"]),
    ("format=bmp", ["bmp", "png"]),
    ("background=", ["omit.*#"]),
    ("op=flatten:", ["flatten", "omit.*#"]),
    ("background=12345", ["background"]),
    ("preset=hard", ["hard"]),
    ("pipeline=%7B", ["JSON"]),
    ("op=%22%3Cb%3E%0D%0A%FF", []),
    ("op=blur:1%00junk", []),
])
def test_bad_query(daemon, query, causes):
    daemon.process(IMAGE, query).assert_problem(400, "bad_pipeline", *causes)


@pytest.mark.parametrize("pipeline, cause", [
    ({"ops": "blur"}, "ops"),
    ({"ops": [{"sigma": 1}]}, "op"),
    ({"ops": [{"op": "blur", "sigma": [1]}]}, "sigma"),
    ({"ops": [{"op": "blur", "sigma": 1, "sgima": 2}]}, "sgima"),
    ({"ops": [{"op": "convolve", "kernel": []}]}, "kernel"),
    ({"ops": [{"op": "convolve", "kernel": [[1, 2], [3]]}]}, "row"),
    ({"ops": [{"op": "convolve", "kernel": [[1]] * 128}]}, "127"),
    ({"opts": []}, "opts"),
])
def test_bad_json(daemon, pipeline, cause):
    daemon.process(IMAGE, pipeline).assert_problem(400, "bad_pipeline", cause)


def test_the_most_operations_are_accepted(daemon):
    assert daemon.process(IMAGE, "&".join(["op=box:1"] * 32)).pixels().shape == (12, 16, 3)


@pytest.mark.parametrize("route", ["/v1/process", "/v1/info"])
def test_body_that_is_no_image(daemon, route):
    daemon.request("POST", route, b"").assert_problem(400, "empty_body")
    daemon.request("POST", route, b"in.jpg").assert_problem(415, "unknown_format", "JPEG", "PNG")


@pytest.mark.parametrize("name, file", [
    ("raw", b"II*\0\x10\0\0\0CR\2\0"), ("raw", b"\0\0\0\x18ftypcrx \0\0\0\1crx isom"),
    ("raw", b"FUJIFILMCCD-RAW 0201"), ("raw", b"IIU\0\x18\0\0\0"), ("PSD", b"8BPS\0\1"),
    ("PDF", b"%PDF-1.7\n"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_format_that_is_not_decoded_is_named(daemon, name, file):
    daemon.process(file).assert_problem(415, "unsupported_format", name, "convert")


def test_bad_forms(daemon):
    def post(body, headers):
        return daemon.request("POST", "/v1/process", body, headers)

    body, headers = form(image_part(IMAGE))
    post(body[:-40], headers).assert_problem(400, "bad_request")
    post(body, {"Content-Type": "multipart/form-data"}).assert_problem(400, "bad_request", "bound")
    post(*form(image_part(IMAGE), image_part(IMAGE))).assert_problem(400, "bad_request")
    assert post(*form(pipeline_part({}))).status == 400


@pytest.mark.parametrize("route, body, status, code", [
    ("/v1/info", encode(noise(64, 64))[:30], 422, "damaged_image"),
    ("/v1/process", encode(noise(64, 64))[:30], 422, "damaged_image"),
    ("/v1/process", encode(noise(64, 64))[:-200], 422, "damaged_image"),
    ("/v1/info", b"in.jpg", 415, "unknown_format"),
    ("/v1/process", b"in.jpg", 415, "unknown_format"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_only_curl_is_told_of_its_pitfalls(daemon, route, body, status, code):
    def post(agent):
        return daemon.request("POST", route, body, {"User-Agent": agent})

    post("curl/8.5.0").assert_problem(status, code, "--data-binary @FILE")
    post("prismctl").assert_problem(status, code, "^(?!.*curl)")


def test_file_name_in_place_of_a_file(daemon):
    reply = daemon.request("POST", "/v1/process", *form(('name="image"', b"photos/in.jpg")))
    reply.assert_problem(415, "unknown_format", "-F image=@")


def test_content_encoding(daemon):
    def post(body, encoding):
        return daemon.request("POST", "/v1/process", body, {"Content-Encoding": encoding})

    post(gzip.compress(IMAGE), "gzip").assert_problem(415, "unsupported_format", "Encoding.*gzip")
    assert post(IMAGE, "identity").status == 200


def test_unknown_key_of_info(daemon):
    reply = daemon.request("POST", "/v1/info?stat=true", IMAGE)
    reply.assert_problem(400, "bad_request", '"stat"', "stats", "/v1/process")


def test_unknown_route(daemon):
    daemon.request("GET", "/v1/nothing").assert_problem(404, "not_found")
    daemon.request("POST", "/process", bytes(1 << 20)).assert_problem(404, "not_found")


@pytest.mark.parametrize("method, route, allowed",
                         [("GET", "/v1/batch", "POST"), ("DELETE", "/v1/status", "GET")])
def test_wrong_method(daemon, method, route, allowed):
    reply = daemon.request(method, route)
    reply.assert_problem(405, "method_not_allowed", allowed)
    assert allowed in reply.headers["Allow"]


@pytest.mark.parametrize("second", ["Content-Length: 6", "Transfer-Encoding: chunked"])
def test_ambiguous_length(daemon, second):
    reply = daemon.send(head("Content-Length: 5", second) + b"0\r\n\r\n")
    reply.assert_problem(400, "bad_request", "Content-Length")


def test_body_limit_is_exact(limited):
    largest = IMAGE.ljust(MAX_BODY, b"\0")
    for wrap in (bytes, lambda body: iter([body])):
        assert limited.process(wrap(largest)).status == 200
        limited.process(wrap(largest + b"\0")).assert_problem(413, "body_too_large", "max-body")


def test_client_that_sends_before_it_reads_sees_the_body_limit(limited):
    limited.process(bytes(4 << 20)).assert_problem(413, "body_too_large", "max-body")


def test_client_that_asks_first_is_refused_before_it_uploads(limited):
    reply = limited.send(head(f"Content-Length: {1 << 40}", "Expect: 100-continue"))
    reply.assert_problem(413, "body_too_large", "max-body")


@pytest.mark.parametrize("image_format", ["JPEG", "PNG"])
def test_pixel_limit_is_exact(limited, image_format):
    assert limited.process(encode(noise(100, 100, 1), image_format)).status == 200
    reply = limited.process(encode(noise(101, 100, 1), image_format))
    reply.assert_problem(413, "image_too_large", "max-pixels")


@pytest.mark.parametrize("width, height, cause", [
    (60_000, 60_000, "max-pixels"),
    (65_536, 1, "65,?535"),
    (2 ** 31 - 1, 2 ** 31 - 1, "65,?535"),
    (16_000, 16_000, "host-memory"),
])
def test_size_is_refused_from_the_header(daemon, width, height, cause):
    header_only = png_file.assemble(width, height, 16, 4, b"")
    daemon.process(header_only, "op=blur:1").assert_problem(413, "image_too_large", cause)


def test_result_too_wide_for_jpeg(daemon):
    widest = png_file.write(noise(65_535, 1, 1))
    assert daemon.process(widest, "op=box:1").pixels().shape == (1, 65_535, 1)
    daemon.process(widest, "format=jpeg").assert_problem(422, "unencodable", "65,?500")


def test_abandoned_upload_gives_its_memory_back(limited):
    def body_bytes():
        return limited.status()["memory"]["bodies"]["used"]

    with limited.open_socket() as connection:
        connection.sendall(head(f"Content-Length: {MAX_BODY}") + bytes(MAX_BODY // 2))
        wait_for(lambda: body_bytes() > 0)
    wait_for(lambda: body_bytes() == 0)

"""combine, and the ways in which a request brings its second images."""

import io
import json

import numpy as np
import pytest
import tifffile

import archives
import png_file
import tiff_file
from arrays import assert_close, field, load, save
from harness import Daemon, form
from images import LAYOUTS, assert_same, assert_within, encode, noise, scene
from origin import need_network, page, target
from prismctl_rig import fill, needs_client, prismctl

ONE, OTHER = noise(40, 30), noise(40, 30, seed=1)
DIFFERENCE = np.abs(ONE.astype(int) - OTHER).astype(np.uint8)
COMPARE = "op=combine:other:difference"

MODES = {"add": np.add, "subtract": np.subtract, "difference": lambda one, other: abs(one - other),
         "multiply": np.multiply, "divide": np.divide, "min": np.minimum, "max": np.maximum,
         "flatfield": lambda one, other: one * other.mean(axis=(0, 1)) / other}


def named(name, file):
    return f'name="{name}"; filename="{name}.bin"', file


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    fill(root, {"one.png": png_file.write(ONE), "other.png": png_file.write(OTHER)})
    return root


@pytest.fixture(scope="module")
def server(root, origin):
    (root / "prismd.conf").write_text(
        f"[presets]\ncompare = {COMPARE}&with.other=local:///other.png\n")
    with Daemon("--source-root", root, "--allow-source", origin.url, "--config",
                root / "prismd.conf") as running:
        yield running


@pytest.mark.arithmetic
@pytest.mark.parametrize("mode", MODES)
def test_every_mode_is_numpy_s(daemon, mode):
    one, other = field(150, 40, 3), np.abs(field(150, 40, 3, seed=1)) + 20
    assert_close(load(daemon.process_with(save(one), f"op=combine:b:{mode}", b=save(other))),
                 MODES[mode](one.astype(np.float64), other.astype(np.float64)))
    for (channels, depth), second_layout in zip(LAYOUTS, [(1, 8), (3, 8), (1, 16), (3, 16)] * 2):
        first, second = noise(33, 9, channels, depth) | 1, noise(33, 9, *second_layout, seed=2) | 1
        white, colours = 2 ** depth - 1, 1 if channels < 3 else 3
        expected = MODES[mode](first[..., :colours] / white, second / np.iinfo(second.dtype).max)
        result = daemon.process_with(png_file.write(first), f"op=combine:b:{mode}",
                                     b=png_file.write(second)).pixels()
        assert_within(result, np.dstack([expected.clip(0, 1) * white, first[..., colours:]]), 0.52)


def test_floats_meet_integers_value_for_value(daemon):
    counts, dark = noise(20, 10, 1, 16) // 2 + 300, np.full((10, 20, 1), 99.75, np.float32)
    reply = daemon.process_with(png_file.write(counts), "op=combine:dark:subtract", dark=save(dark))
    assert_same(reply.pixels(), counts - 100)
    reply = daemon.process_with(save(dark), "op=combine:b:add", b=png_file.write(counts))
    assert_same(load(reply), counts + dark)
    reply = daemon.process_with(save(dark), "op=combine:b:divide", b=png_file.write(counts))
    assert_close(load(reply), dark / counts)


def test_twelve_bits_meet_sixteen_value_for_value(daemon):
    counts, dark = noise(20, 10, 1, 16) // 32 + 300, noise(20, 10, 1, 16, seed=1) // 256
    reply = daemon.process_with(tiff_file.write(counts, bits=12),
                                "op=combine:dark:subtract&format=npy",
                                dark=png_file.write(dark))
    assert_same(load(reply), counts - dark)


def test_every_slice_of_a_stack_is_flat_fielded(daemon):
    stack = np.stack([noise(50, 40, 1, 16, seed)[..., 0] // 8 + 200 for seed in range(20)])
    flat, dark = noise(50, 40, 1, 16, 30) // 32 + 3000, noise(50, 40, 1, 16, 31) // 1024
    file = io.BytesIO()
    tifffile.imwrite(file, stack, imagej=True)
    reply = daemon.process_with(file.getvalue(), "op=combine:flat:flatfield:dark&format=npy",
                                flat=encode(flat, "TIFF"), dark=png_file.write(dark))
    light = flat - dark.astype(np.float64)
    assert_within(load(reply), (stack[..., None] - dark) * light.mean() / light, 0.52)


def test_the_image_is_the_file_that_no_operation_names(daemon):
    parts = [named("Other", png_file.write(ONE)), named("image", png_file.write(OTHER))]
    for name, expected in [("other", np.maximum(ONE, OTHER) - ONE),
                           ("image", np.maximum(ONE, OTHER) - OTHER)]:
        reply = daemon.request("POST", f"/v1/process?op=combine:{name}:subtract", *form(*parts))
        assert_same(reply.pixels(), expected)


def test_a_second_image_lasts_through_questions_and_follows_the_channel(daemon):
    photo = encode(scene(64, 48))
    reply = daemon.process_with(photo, f"{COMPARE}&op=trim&op=combine:other:add&format=png",
                                other=photo)
    assert_same(reply.pixels(), daemon.process(photo, "format=png").pixels())
    reply = daemon.process_with(png_file.write(ONE), f"{COMPARE}&channel=1",
                                other=png_file.write(OTHER))
    assert_same(reply.pixels(), DIFFERENCE[..., 1:2])


@pytest.mark.parametrize("query, seconds, status, code, cause", [
    (COMPARE, {}, 400, "bad_pipeline", "with.other=URL.*-F other=@"),
    (COMPARE, {"othre": png_file.write(OTHER)}, 400, "bad_pipeline", "'other', which the request"),
    ("", {"other": png_file.write(OTHER)}, 400, "bad_request", "no operation names"),
    ("with.other=local:///a", {}, 400, "bad_pipeline", "no operation names"),
    (f"{COMPARE}&with.other=", {}, 400, "bad_pipeline", "and a URL"),
    (COMPARE, {"other": png_file.write(OTHER[1:])}, 400, "bad_pipeline", "40x29, but .* 40x30"),
    (COMPARE, {"other": b"words"}, 415, "unknown_format", "^second image 'other': "),
    (COMPARE, {"other": encode(scene(40, 30))[:-300]}, 422, "damaged_image", "^second image"),
    (COMPARE, {"other": save(np.zeros((5, 30, 40)))}, 422, "no_such_page", "5 frames"),
    ("op=combine:a/b:add", {}, 400, "bad_pipeline", "name of a second image"),
    ("&".join(f"op=combine:{name}:add" for name in "abcd"), {}, 400, "bad_pipeline", "at most 3"),
], ids=range(11))
def test_mistakes_are_named(daemon, query, seconds, status, code, cause):
    daemon.process_with(png_file.write(ONE), query, **seconds).assert_problem(status, code, cause)


def test_a_url_or_a_preset_names_one(server):
    file = png_file.write(ONE)
    for pipeline in [f"{COMPARE}&with.other=local:///other.png", "preset=compare",
                     {"ops": ["combine:other:difference"], "with.other": "local:///other.png"}]:
        assert_same(server.process(file, pipeline).pixels(), DIFFERENCE)
    assert not server.process_with(file, "preset=compare", other=file).pixels().any()
    described = server.request("POST", "/v1/pipeline?preset=compare").json()["pipeline"]
    assert_same(server.process(file, described).pixels(), DIFFERENCE)


def test_urls_obey_the_rules_for_sources(daemon, server):
    file = png_file.write(ONE)
    daemon.process(file, f"{COMPARE}&with.other=local:///other.png").assert_problem(
        403, "source_not_allowed", "^second image 'other': ")
    server.process(file, f"{COMPARE}&with.other=local:///none.png").assert_problem(
        404, "source_not_found", "^second image 'other': ")


def test_a_result_s_tag_follows_its_second_image(server, origin):
    need_network(server)
    path = target("local:///one.png", f"{COMPARE}&with.other={origin.url}/b.png")
    origin.pages["/b.png"] = page(png_file.write(OTHER), ETag='"1"')
    first = server.request("GET", path)
    assert_same(first.pixels(), DIFFERENCE)
    assert "Last-Modified" not in first.headers
    held = {"If-None-Match": first.headers["ETag"]}
    assert server.request("GET", path, headers=held).status == 304
    origin.pages["/b.png"] = page(png_file.write(ONE), ETag='"2"')
    for condition in (held, {"If-Modified-Since": "Fri, 01 Jan 2100 00:00:00 GMT"}):
        assert not server.request("GET", path, headers=condition).pixels().any()


def test_a_source_takes_a_second_image_from_a_form(server):
    replies = [server.request("POST", target("local:///one.png", COMPARE),
                              *form(named("other", png_file.write(pixels)))) for pixels in (OTHER,
                                                                                            ONE)]
    assert_same(replies[0].pixels(), DIFFERENCE)
    assert not replies[1].pixels().any()
    assert replies[0].headers["ETag"] != replies[1].headers["ETag"]


def test_a_url_s_secrets_stay_out_of_the_access_log(tmp_path):
    with open(tmp_path / "log", "w") as log, Daemon("--access-log", "text", output=log) as daemon:
        daemon.process(png_file.write(ONE), f"{COMPARE}&with.other=s3%3A%2F%2Fb%2Fk%3Fsig%3Dhidden")
    text = (tmp_path / "log").read_text()
    assert "with.other" in text and "hidden" not in text


FILES = {"a.png": png_file.write(ONE), "b.png": png_file.write(OTHER)}


@pytest.mark.parametrize("send", [
    lambda server, second: archives.post_form(server, [second, *archives.file_parts(FILES)],
                                              COMPARE),
    lambda server, second: archives.post_form(
        server, [*archives.file_parts({"in.tar": archives.tar(FILES)}), second], COMPARE),
    lambda server, _: archives.post(server, archives.tar(FILES), "preset=compare")],
    ids=["files", "archive", "url"])
def test_a_batch_shares_its_second_image(server, send):
    reply = archives.Unpacked(send(server, named("other", png_file.write(OTHER))))
    assert reply.names == ["a.png", "b.png"]
    assert_same(png_file.read(reply.files["a.png"]), DIFFERENCE)
    assert not png_file.read(reply.files["b.png"]).any()


def test_a_spooled_batch_shares_it_too():
    parts = [*archives.file_parts(FILES | {"c.bin": bytes(7 << 20), "d.bin": bytes(7 << 20)}),
             named("other", png_file.write(OTHER))]
    with Daemon("--host-memory", "128M") as daemon:
        reply = archives.Unpacked(archives.post_form(daemon, parts, COMPARE))
    assert_same(png_file.read(reply.files["a.png"]), DIFFERENCE)


def test_a_batch_without_it_is_refused_whole(server):
    archives.post(server, archives.tar(FILES), COMPARE).assert_problem(400, "bad_pipeline", "lacks")
    archives.post(server, archives.tar(FILES),
                  f"{COMPARE}&with.other=local:///none").assert_problem(
        404, "source_not_found", "other")


def test_arrays_in_a_batch_are_images_only_if_include_names_them(daemon):
    array = field(9, 7)
    body = archives.tar({"a.npy": save(array)})
    assert archives.Unpacked(archives.post(daemon, body, "op=flip")).files["a.npy"] == save(array)
    flipped = archives.Unpacked(archives.post(daemon, body, "op=flip&include=*.npy")).files["a.npy"]
    assert_same(np.load(io.BytesIO(flipped)), array[:, ::-1])


@needs_client
def test_prismctl_sends_a_file_or_a_url_and_notices_a_new_file(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill(tmp_path,
         {"in/a.png": FILES["a.png"], "in/s.tar": archives.tar(FILES), "b": FILES["b.png"]})
    words = ["--op", "combine:other:difference", "--with"]
    prismctl(server, "process", "in", "by-url", *words, "other=local:///other.png")
    prismctl(server, "process", "in", "out", *words, "other=b")
    for folder in ("by-url", "out"):
        result = (tmp_path / folder / "a.png").read_bytes()
        assert_same(png_file.read(result), DIFFERENCE)
        assert result in (tmp_path / folder / "s.tar").read_bytes()
    fill(tmp_path, {"b": FILES["a.png"]})
    prismctl(server, "process", "in", "out", *words, "other=b")
    assert not png_file.read((tmp_path / "out/a.png").read_bytes()).any()
    assert "a name and a file" in prismctl(server, "process", "in", "out", *words, "b", status=2)[1]


@needs_client
def test_prismctl_notices_a_new_image_at_a_url_and_keeps_its_secret(server, origin, tmp_path):
    need_network(server)
    fill(tmp_path, {"in/a.png": FILES["a.png"]})
    for second, expected in [("b.png", DIFFERENCE), ("a.png", DIFFERENCE * 0)]:
        origin.pages["/c.png?key=secret"] = origin.pages["/c.png"] = page(FILES[second])
        prismctl(server, "process", tmp_path / "in", tmp_path / "out", "--op",
                 "combine:other:difference", "--with", f"other={origin.url}/c.png?key=secret")
        assert_same(png_file.read((tmp_path / "out/a.png").read_bytes()), expected)
    assert "secret" not in (tmp_path / "out/.prismctl-record.jsonl").read_text()


@needs_client
def test_prismctl_takes_a_folder_of_arrays_on_request(daemon, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    array = field(9, 7)
    fill(tmp_path, {"in/a.npy": save(array), "in/b.png": FILES["b.png"]})
    prismctl(daemon, "process", "in", "out", "--op", "flip", "--report", "report")
    lines = [json.loads(line) for line in (tmp_path / "report").read_text().splitlines()]
    assert "--include '*.npy'" in str(lines) and not (tmp_path / "out/a.npy").exists()
    prismctl(daemon, "process", "in", "arrays", "--op", "flip", "--include", "*.npy")
    assert_same(np.load(tmp_path / "arrays/a.npy"), array[:, ::-1])

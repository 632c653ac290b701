"""The fallback image, the allow-list of options, preferred formats and native presets."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import png_file
from harness import run, wait_for
from images import assert_same, encode, noise
from imgproxy_site import SignedSite, opened, signed
from origin import counts, held, need_network, page
from prismctl_rig import animated_gif

PIXELS = noise(40, 20)
PICTURE, FALLBACK = png_file.write(PIXELS), png_file.write(noise(30, 30, seed=1))
DRAWING = b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">%s</svg>'
PRESETS = """
[presets]
negative = op=invert&op=pad:1:1:1:1:ff0000
rough = op=invert&format=jpeg&quality=20&progressive=true
[imgproxy-presets]
negative = native:negative
rough = native:rough
soft = bl:2
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory, origin):
    folder = tmp_path_factory.mktemp("settings")
    (folder / "fallback.png").write_bytes(FALLBACK)
    with open(folder / "access.log", "w") as log, SignedSite(folder, f"""
            allow-source = {origin.url}\naccess-log = text\nuser-agent = Shop images/2 (+about)
            imgproxy-fallback-image = fallback.png
            imgproxy-allow-options = Width, q,f  pr, raw, msr\nimgproxy-allow-limits = true
            {PRESETS}""", output=log) as running:
        running.add("a.png", PICTURE)
        running.add("text.png", b"no image")
        running.add("cut.png", PICTURE[:20])
        yield running


@pytest.mark.parametrize("source, code", [
    ("none.png", "source_not_found"), ("text.png", "unknown_format"), ("cut.png", "damaged_image")])
def test_the_fallback_image_is_processed_and_says_so(server, source, code):
    reply = server.get("w:10", source)
    assert reply.content() == server.get("w:10", "fallback.png").content()
    assert (reply.headers["Fallback-Image"], reply.headers["ETag"]) == ("1", None)
    assert reply.headers.get_all("Cache-Control") == ["max-age=60, public"]
    wait_for(lambda: f"problem={code}" in (server.folder / "access.log").read_text())


def test_the_fallback_image_hides_no_refusal(server):
    assert "Fallback-Image" not in server.get("w:10", "a.png").headers
    for options, source, status in [("w:10", "https://other.example/a", 404), ("w:x", "none", 404),
                                    ("w:10", "../prismd.conf", 404), ("w:10", "%2e%2e/a", 404),
                                    ("raw:1", "none", 404), ("msr:0.0001", "a.png", 422)]:
        reply = server.get(options, source)
        assert (reply.status, reply.headers["Fallback-Image"]) == (status, None)


def test_requests_that_share_a_failed_fetch_all_get_the_fallback(server, origin):
    need_network(server)
    gate, shared = threading.Event(), counts(server)["shared"]
    source = origin.serve("/broken", held(page(b"", 410), gate))
    with ThreadPoolExecutor(3) as pool:
        replies = [pool.submit(server.get, "w:10", source) for _ in range(3)]
        wait_for(lambda: counts(server)["shared"] == shared + 2)
        gate.set()
    assert [reply.result().pixels().shape for reply in replies] == [(10, 10, 3)] * 3
    assert origin.visits[-1][1]["User-Agent"] == "Shop images/2 (+about)"


def test_a_drawing_as_the_fallback_with_the_failure_s_status(tmp_path):
    (tmp_path / "none.svg").write_bytes(DRAWING % b"<script>a()</script>")
    with SignedSite(tmp_path, "imgproxy-fallback-image = none.svg\n"
                              "imgproxy-fallback-status = 0") as server:
        if "svg" not in server.status()["formats"]:
            pytest.skip("built without SVG")
        reply = server.get("w:10", "none.png")
    assert (reply.status, reply.body) == (404, DRAWING % b"")
    assert reply.headers["Content-Type"] == "image/svg+xml"
    assert "sandbox" in reply.headers["Content-Security-Policy"]


def test_only_listed_options_pass_outside_presets(server):
    for options in ("w:10", "width:10/quality:50/ext:jpg", "w:10/preset:soft"):
        assert opened(server.get(options, "a.png")).size == (10, 5)
    for options in ("bl:2", "w:10/blur:2", "rs:fit:10"):
        reply = server.get(options, "a.png")
        assert reply.status == 404 and b"imgproxy-allow-options" in reply.body


def test_a_native_preset_runs_after_the_options(server):
    result = server.get("pr:negative/w:10", "a.png").pixels()
    assert_same(result[1:-1, 1:-1], 255 - server.get("w:10", "a.png").pixels())
    assert result[0, 0].tolist() == [255, 0, 0]
    assert server.get("native:negative", "a.png").status == 403


def test_the_url_s_format_and_quality_beat_a_native_preset_s(server):
    rough, fine = (server.get(options, "a.png") for options in ("pr:rough", "q:95/pr:rough"))
    assert opened(rough).format == "JPEG" and opened(rough).info["progressive"]
    native = server.process(PICTURE, "preset=rough")
    assert opened(rough).quantization == opened(native).quantization != opened(fine).quantization
    assert_same(server.get("f:png/pr:rough", "a.png").pixels(), 255 - PIXELS)


def test_preferred_formats(tmp_path):
    files = {"a.jpg": (encode(PIXELS), "JPEG"), "a.png": (PICTURE, "WEBP"),
             "a.bmp": (encode(PIXELS, "BMP"), "JPEG"), "a.gif": (animated_gif(), "WEBP")}
    with SignedSite(tmp_path) as server:
        if not {"webp", "bmp"} <= set(server.status()["formats"]):
            pytest.skip("built without WebP or BMP")
        server.add("a.png", PICTURE)
        before = server.get("", "a.png")
        with open(tmp_path / "prismd.conf", "a") as settings:
            settings.write("imgproxy-preferred-formats = JPG, webp, jpeg\n")
        server.reload()
        assert server.get("", "a.png", If_None_Match=before.headers["ETag"]).status == 200
        for name, (file, expected) in files.items():
            server.add(name, file)
            assert opened(server.get("", name)).format == expected, name
        assert opened(server.request("GET", signed("/plain/local:///a.jpg@png"))).format == "PNG"


@pytest.mark.parametrize("path", ["/health", "/imgproxy/health"])
def test_health_needs_no_signature_or_known_host(server, path):
    assert server.request("GET", path, headers={"Host": "a.example"}).json() == {"status": "ok"}


@pytest.mark.parametrize("settings, cause", [
    ("imgproxy-fallback-image = none.png", "imgproxy-fallback-image: .*none.png"),
    ("imgproxy-fallback-image = prismd.conf", "imgproxy-fallback-image: .*prismd.conf"),
    ("imgproxy-fallback-status = 304", "200"), ("imgproxy-allow-options = w, wdith", "wdith"),
    ("imgproxy-preferred-formats = heic", "heic"), ("imgproxy-preferred-formats = ,", "empty"),
    ("user-agent = café", "ASCII"), ("[imgproxy-presets]\na = native:b", "line 2: unknown preset"),
    ("[presets]\nb = page=1\n[imgproxy-presets]\na = native:b", "line 4: .* page"),
    ("[presets]\nb = op=combine:c:add\n[imgproxy-presets]\na = native:b", "second image")])
def test_mistakes_in_the_settings(tmp_path, settings, cause):
    (tmp_path / "prismd.conf").write_text(settings)
    result = run("--check", "--backend", "cpu", "--config", tmp_path / "prismd.conf")
    assert result.returncode != 0 and re.search(cause, result.stdout + result.stderr)

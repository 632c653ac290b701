"""format=auto takes the smallest format that the client accepts.

test_gpu_avif.py has what a GPU changes in that.
"""

import numpy as np
import pytest

from images import assert_same, chart, corpus, decode, encode, noise, scene

BROWSER = "image/avif,image/webp,image/apng,image/svg+xml,image/*,*/*;q=0.8"
PHOTO, LOGO = encode(scene(192, 160)), encode(noise(192, 160, 4), "PNG")
CHART = encode(chart(320, 240), "PNG")


def ask(daemon, file, accept, query=""):
    headers = {"Accept": accept} if accept else {}
    reply = daemon.request("POST", f"/v1/process?format=auto&{query}", file, headers)
    assert reply.content() and reply.headers["Vary"] == "Accept"
    return reply


def negotiate(daemon, file, accept, query=""):
    return ask(daemon, file, accept, query).headers.get_content_subtype()


@pytest.mark.parametrize("file, accept, expected", [
    (PHOTO, BROWSER, "webp"), (PHOTO, "image/webp,*/*", "webp"), (PHOTO, "*/*", "jpeg"),
    (PHOTO, None, "jpeg"), (PHOTO, "text/html", "jpeg"), (PHOTO, "image/png", "png"),
    (PHOTO, "image/avif;q=0, IMAGE/WEBP ; q=0.5", "webp"), (PHOTO, "image/webpx", "jpeg"),
    (PHOTO, "image/avif;q=0.5,image/*", "jpeg"), (LOGO, "image/*", "png"),
    (LOGO, "image/webp,image/*", "webp"), (PHOTO, "image/avif,*/*", "avif"),
    (PHOTO, "image/avif,image/webp;q=0.9", "avif"), (PHOTO, "image/png,image/*;q=0.8", "jpeg"),
    (PHOTO, "image/png,image/jpeg;q=0.8,image/*;q=0.8", "png"), (PHOTO, "image/tiff", "jpeg"),
    (PHOTO, "image/png,image/*;q=0", "png"), (LOGO, "text/html", "png"),
    (CHART, "image/avif,*/*", "png"), (CHART, "image/avif", "avif"),
], ids=lambda value: "" if isinstance(value, bytes) else value)
def test_auto_follows_accept(cpu_daemon, file, accept, expected):
    assert negotiate(cpu_daemon, file, accept) == expected


def test_auto_passes_over_a_format_that_cannot_hold_the_result(daemon):
    assert negotiate(daemon, PHOTO, "image/webp,*/*", "op=resize:16384:8:fill") == "jpeg"


@pytest.mark.parametrize("query", ["lossless=true", "channels=rgba"])
def test_auto_passes_over_jpeg_when_a_key_rules_it_out(daemon, query):
    assert negotiate(daemon, PHOTO, "image/jpeg,*/*;q=0.8", query) == "png"


def test_only_auto_varies(daemon):
    assert "Vary" not in daemon.request("POST", "/v1/process", PHOTO, {"Accept": BROWSER}).headers


@pytest.mark.parametrize("file, query, expected", [
    (PHOTO, "effort=2", "avif"), (PHOTO, "avif.effort=1", "avif"), (PHOTO, "webp.effort=4", "webp"),
    (PHOTO, "avif.quality=55", "avif"), (PHOTO, "effort=2&op=thumbnail:64", "webp"),
    (PHOTO, "subsampling=444", "avif"), (PHOTO, "jpeg.subsampling=444", "webp"),
    (PHOTO, "effort=2&lossless=true", "webp"), (LOGO, "effort=2", "webp"),
    (LOGO, "effort=2&channels=rgb", "avif"), (CHART, "effort=2", "webp"),
], ids=lambda value: "" if isinstance(value, bytes) else value)
def test_a_browser_gets_avif_where_it_gains_or_is_asked_for(cpu_daemon, file, query, expected):
    assert negotiate(cpu_daemon, file, BROWSER, query) == expected


@pytest.mark.parametrize("accept, query, same", [
    ("image/jpeg", "quality=60", "format=jpeg&quality=60"),
    ("image/webp", "", "format=webp"), ("image/webp", "quality=85", "format=webp"),
    ("image/avif", "", "format=avif"), ("image/avif", "quality=85", "format=avif"),
    ("image/webp", "quality=1", "format=webp&quality=1"),
    ("image/webp", "quality=40", "format=webp&quality=36"),
    ("image/webp", "quality=100", "format=webp&quality=100"),
    ("image/avif", "quality=70", "format=avif&quality=59"),
    ("image/avif", "quality=70&avif.effort=3", "format=avif&quality=52&effort=3"),
    ("image/avif", "quality=20&avif.quality=70", "format=avif&quality=70"),
])
def test_the_plain_quality_is_on_jpegs_scale(daemon, accept, query, same):
    assert ask(daemon, PHOTO, accept, query).body == daemon.process(PHOTO, same).content()


@pytest.mark.parametrize("query", ["", "quality=80", "op=thumbnail:800"])
def test_a_flat_graphic_stays_exact_and_shrinks(daemon, query):
    result = ask(daemon, CHART, BROWSER, query).body
    assert_same(decode(result), decode(CHART))
    assert len(result) < min(len(CHART), len(daemon.process(CHART, "format=webp").content()))


@pytest.mark.parametrize("file, query", [
    (CHART, "lossless=false"), (CHART, "webp.lossless=false"), (CHART, "webp.quality=80"),
    (CHART, "max_bytes=99999"), (CHART, "op=thumbnail:200"), (encode(scene(192, 160), "PNG"), ""),
    (CHART, "op=blur:10"), (CHART, "op=motion:9:20"), (CHART, "op=bilateral:2"),
    (encode(np.zeros((160, 192, 3), np.uint8)), ""),
], ids=lambda value: "" if isinstance(value, bytes) else value)
def test_anything_else_is_lossy(cpu_daemon, file, query):
    assert ask(cpu_daemon, file, BROWSER, query).body[8:16] == b"WEBPVP8 "


@pytest.mark.parametrize("path", corpus("photos/*2048*.jpg"))
@pytest.mark.parametrize("side", [64, 800])
def test_a_photograph_is_smaller_than_its_jpeg(daemon, path, side):
    query = f"op=thumbnail:{side}"
    sizes = [len(ask(daemon, path.read_bytes(), accept, query).body)
             for accept in (BROWSER, "image/avif,*/*", "*/*")]
    assert max(sizes[:2]) < sizes[2]

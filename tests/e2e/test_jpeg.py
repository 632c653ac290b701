"""JPEG in and out, against Pillow."""

import io

import numpy as np
import pytest
from PIL import Image

import jpeg_file
import png_file
from images import assert_same, assert_within, corpus, decode, encode, noise, scene
from jpeg_file import with_segment

PIXELS = scene(160, 120)
BASELINE = encode(PIXELS)
PROGRESSIVE = encode(PIXELS, progressive=True)

# Valid, but beyond what every build of libjpeg-turbo decodes.
RARE_PROCESSES = ("dnl", "lossless", "x12_", "monkey12")


def with_zeroed_scan_header(file):
    marker = file.index(b"\xff\xda")
    end = marker + 2 + int.from_bytes(file[marker + 2:marker + 4], "big")
    return file[:end - 3] + bytes(3) + file[end:]


HARMLESS_FLAWS = {
    "no-final-marker": (BASELINE[:-2], BASELINE),
    "progressive-without-final-marker": (PROGRESSIVE[:-2], PROGRESSIVE),
    "trailing-bytes": (BASELINE + bytes(range(256)), BASELINE),
    "second-picture": (BASELINE + encode(noise(16, 16)), BASELINE),
    "zeroed-scan-header": (with_zeroed_scan_header(BASELINE), BASELINE),
    "bytes-between-segments": (BASELINE.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1), BASELINE),
    "bad-exif": (with_segment(BASELINE, b"\xff\xe1", b"Exif\0\0II*\0\xff\xff\xff\x7f"), BASELINE),
    "bad-profile": (with_segment(BASELINE, b"\xff\xe2", b"ICC_PROFILE\0\2\1junk"), BASELINE),
}
CUT_OFF = {
    "in-the-header": BASELINE[:100],
    "baseline": BASELINE[:len(BASELINE) * 6 // 10],
    "baseline-with-final-marker": BASELINE[:len(BASELINE) * 6 // 10] + b"\xff\xd9",
    "last-blocks": BASELINE[:-20],
    "progressive": PROGRESSIVE[:len(PROGRESSIVE) * 6 // 10],
    "between-scans": PROGRESSIVE[:PROGRESSIVE.rindex(b"\xff\xc4")],
}


@pytest.mark.parametrize("path", corpus("jpeg/**/*.jpg", "photos/tulips*.jpg"))
def test_corpus_file_decodes_as_in_pillow(daemon, path):
    file = path.read_bytes()
    reply = daemon.process(file, "format=png&colorspace=keep")
    if any(process in path.name for process in RARE_PROCESSES):
        reply.assert_problem(415, "unsupported_format", "JPEG")
        return
    image = Image.open(path)
    if image.mode == "CMYK" and "icc_profile" in image.info:
        assert reply.pixels().shape == decode(file).shape
    else:
        assert_within(reply.pixels(), decode(file), 1 if image.mode == "CMYK" else 0)


@pytest.mark.parametrize("subsampling", ["4:4:4", "4:2:2", "4:2:0"])
def test_colour_edges_decode_as_in_pillow(daemon, subsampling):
    bars = np.tile(np.repeat([[255, 0, 0], [0, 0, 255]], 3, axis=0), (21, 7, 1)).astype(np.uint8)
    file = encode(bars, subsampling=subsampling)
    assert_same(daemon.process(file, "format=png").pixels(), decode(file))


@pytest.mark.parametrize("name", HARMLESS_FLAWS)
def test_harmless_flaw_is_accepted(daemon, name):
    flawed, clean = HARMLESS_FLAWS[name]
    assert_same(daemon.process(flawed, "format=png").pixels(), decode(clean))


@pytest.mark.parametrize("name", CUT_OFF)
def test_cut_off_file_is_refused(daemon, name):
    daemon.process(CUT_OFF[name], "op=blur:1").assert_problem(422, "damaged_image", "JPEG")


@pytest.mark.parametrize("query, options", [
    ("", {}),
    ("quality=1", dict(quality=1)),
    ("quality=100&subsampling=444", dict(quality=100, subsampling="4:4:4")),
    ("subsampling=422", dict(subsampling="4:2:2")),
    ("optimize=true", dict(optimize=True)),
    ("progressive=true", dict(progressive=True)),
])
def test_output_is_what_libjpeg_writes(daemon, query, options):
    reply = daemon.process(png_file.write(PIXELS), f"format=jpg&{query}".rstrip("&"))
    expected = encode(PIXELS, **{"quality": 85, "subsampling": "4:2:0"} | options)
    assert reply.headers["Content-Type"] == "image/jpeg"
    assert_same(decode(reply.content()), decode(expected))
    assert len(reply.body) == pytest.approx(len(expected), rel=0.01)
    assert ("progressive" in Image.open(io.BytesIO(reply.body)).info) == ("progressive" in options)


def squared_error(file, pixels):
    return np.mean((decode(file).astype(float) - pixels) ** 2)


@pytest.mark.parametrize("path", corpus("photos/[c-f]*"))
def test_more_effort_gives_less_error_than_libjpeg_at_no_more_bytes(daemon, path):
    file = daemon.process(path.read_bytes(), "op=thumbnail:500&format=png").content()
    pixels = decode(file)
    adaptive = daemon.process(file, "format=jpeg&quality=80&effort=2").content()
    rivals = (encode(pixels, quality=quality, optimize=True) for quality in range(60, 100))
    larger = next(rival for rival in rivals if len(rival) >= len(adaptive))
    assert squared_error(adaptive, pixels) < squared_error(larger, pixels)


def test_more_effort_keeps_the_order_of_qualities(daemon):
    file = png_file.write(PIXELS)
    results = [daemon.process(file, f"format=jpeg&effort=2&quality={quality}").content()
               for quality in (1, 10, 30, 50, 70, 85, 95, 100)]
    sizes = [len(result) for result in results]
    errors = [squared_error(result, PIXELS) for result in results]
    assert sizes == sorted(set(sizes))
    assert errors == sorted(set(errors), reverse=True)


def test_progression_changes_no_pixel_of_an_adaptive_file(daemon):
    file, query = png_file.write(PIXELS), "format=jpeg&effort=2"
    baseline = daemon.process(file, query).content()
    progressive = daemon.process(file, f"{query}&progressive=true").content()
    assert "progressive" in Image.open(io.BytesIO(progressive)).info
    assert_same(decode(baseline), decode(progressive))


@pytest.mark.parametrize("channels", [1, 3])
def test_small_noisy_images_encode(daemon, channels):
    for side in [*range(1, 34), 300]:
        pixels = noise(side, side, channels)
        reply = daemon.process(png_file.write(pixels), "format=jpeg&quality=100")
        assert_same(decode(reply.content()), decode(encode(pixels, quality=100)))


def test_random_damage_is_never_a_server_error(daemon):
    random = np.random.default_rng(0)
    for file in [BASELINE, PROGRESSIVE] * 50:
        damaged = np.frombuffer(file, np.uint8).copy()
        damaged[random.integers(0, len(file), 3)] = random.integers(0, 256, 3)
        assert daemon.process(damaged.tobytes(), "op=box:1").status in (200, 413, 415, 422)


@pytest.mark.parametrize("sampling", jpeg_file.MCU_SIZES)
@pytest.mark.parametrize("interval", [0, 1, 7])
def test_samplings_and_restarts_decode_as_in_pillow(daemon, sampling, interval):
    file = jpeg_file.write(scene(75, 50), sampling, interval)
    assert_same(daemon.process(file, "format=png").pixels(), decode(file))

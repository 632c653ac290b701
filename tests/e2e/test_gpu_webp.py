"""Lossy WebP is written on the GPU: faithful, small, whole, and the same under any load.

Without a GPU, a fake one runs the encoder's logic.
"""

import io
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageCms

import png_file
from browser import shown_pixels, start_chromium
from harness import fake_gpu_daemon, gpu_daemon
from images import LAYOUTS, assert_same, assert_within, corpus, decode, encode, noise, scene
from metrics_page import scrape

XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/">odd</x:xmpmeta>'


@pytest.fixture(scope="module")
def gpu():
    with gpu_daemon() as running:
        yield running


def write(daemon, pixels, query=""):
    reply = daemon.process(png_file.write(pixels), f"format=webp&{query}")
    assert reply.content() and reply.places()["encode"] == "gpu"
    return reply.content()


def error_of(file, pixels):
    return np.mean((decode(file)[..., :3].astype(float) - pixels[..., :3]) ** 2)


def cutout(width=120, height=90):
    y, x = np.mgrid[:height, :width]
    alpha = np.clip(40 * (height / 2.5 - np.hypot(x - width / 2, y - height / 2)), 0, 255)
    return np.dstack([scene(width, height), alpha.astype(np.uint8)])


@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_every_layout_is_written(gpu, cpu_daemon, channels, depth):
    file, query = png_file.write(noise(75, 41, channels, depth)), "op=blur:2&format=webp&quality=95"
    reply = gpu.process(file, query)
    assert reply.places()["encode"] == "gpu"
    ours, theirs = decode(reply.content()), decode(cpu_daemon.process(file, query).content())
    assert ours.shape == theirs.shape and np.array_equal(ours[..., 3:], theirs[..., 3:])
    assert np.abs(ours.astype(int) - theirs).mean() < 3


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (255, 0, 0), (9, 99, 199)])
@pytest.mark.parametrize("quality", [75, 100])
def test_flat_colour_is_kept(gpu, colour, quality):
    pixels = np.full((70, 90, 3), colour, np.uint8)
    assert_within(decode(write(gpu, pixels, f"quality={quality}")), pixels, 3)


@pytest.mark.parametrize("path", corpus("photos/[ht]*.jpg"))
@pytest.mark.parametrize("quality", [40, 85])
def test_quality_means_what_it_does_to_libwebp(gpu, path, quality):
    photo = Image.open(path)
    photo.thumbnail((320, 320))
    pixels = np.asarray(photo)
    ours, theirs = write(gpu, pixels, f"quality={quality}"), encode(pixels, "WEBP", quality=quality)
    assert len(ours) < 1.15 * len(theirs)
    assert error_of(ours, pixels) < 1.25 * error_of(theirs, pixels)


def test_what_is_transparent_costs_nothing_and_leaves_no_fringe(gpu):
    pixels = cutout()
    is_seen = pixels[..., 3:] > 0
    file = write(gpu, pixels, "quality=90")
    for hidden in (0, noise(120, 90)):
        other = np.dstack([np.where(is_seen, pixels[..., :3], hidden), pixels[..., 3]])
        assert write(gpu, other.astype(np.uint8), "quality=90") == file
    assert_same(decode(file)[..., 3], pixels[..., 3])
    edge = (pixels[..., 3] > 0) & (pixels[..., 3] < 255)
    assert np.abs(decode(file)[edge].astype(int) - pixels[edge]).mean() < 3


@pytest.mark.parametrize("offset", [0, 4, 15])
def test_a_hard_edge_keeps_its_colour(gpu, offset):
    pixels = np.zeros((128, 128, 4), np.uint8)
    for index, colour in enumerate([(255, 0, 0), (255, 255, 0), (0, 200, 0), (0, 0, 255)]):
        top, left = (16 + 48 * half + offset for half in divmod(index, 2))
        pixels[top:top + 16, left:left + 16] = (*colour, 255)
    is_seen = pixels[..., 3] > 0
    assert_within(decode(write(gpu, pixels, "quality=95"))[is_seen], pixels[is_seen], 12)


def test_opaque_alpha_is_left_out(gpu):
    pixels = scene(60, 40)
    assert write(gpu, np.dstack([pixels, np.full((40, 60), 255, np.uint8)])) == write(gpu, pixels)


@pytest.mark.parametrize("pixels", [scene(61, 45), cutout()], ids=["opaque", "cutout"])
def test_metadata_stays_on_the_gpu(gpu, pixels):
    exif = Image.Exif()
    exif[315] = "Ann"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    file = encode(pixels, "WEBP", lossless=True, exif=exif, icc_profile=profile, xmp=XMP)
    reply = gpu.process(file, "quality=80&metadata=keep&colorspace=keep")
    assert reply.places()["encode"] == "gpu"
    result = Image.open(io.BytesIO(reply.content()))
    assert (result.getexif()[315], result.info["icc_profile"]) == ("Ann", profile)
    assert result.info["xmp"] == XMP
    assert_same(np.asarray(result), decode(gpu.process(file, "quality=80").content()))


def test_lossless_stays_with_libwebp(gpu):
    reply = gpu.process(png_file.write(scene(60, 40)), "format=webp&lossless=true")
    assert reply.places()["encode"] == "cpu"


def test_a_file_beyond_the_estimate_is_written_again():
    with gpu_daemon() as daemon:
        assert decode(write(daemon, noise(400, 400) // 128 * 255, "quality=80")).shape[0] == 400
        assert scrape(daemon)("encoder_retries_total") == 1


def test_load_and_slicing_change_no_byte(gpu):
    cases = [(scene(60 + 53 * seed, 200 - 17 * seed, seed), f"quality={20 + 9 * seed}")
             for seed in range(8)] + [(cutout(), "")]
    alone = [write(gpu, *case) for case in cases]
    with gpu_daemon("--max-launch-ms=0.1") as slicing, ThreadPoolExecutor(12) as pool:
        for daemon in (gpu, slicing):
            assert list(pool.map(lambda case: write(daemon, *case), cases * 3)) == alone * 3


@pytest.mark.gpu
def test_the_modes_of_a_huge_picture_fit_their_partition():
    """Noise would take ten times the room."""
    with gpu_daemon("--device-memory=8G") as daemon:
        reply = daemon.process(png_file.write(noise(4096, 1400, 1)),
                               "op=resize:16383&format=webp&quality=50")
    assert reply.content() and reply.places()["encode"] == "gpu"
    with Image.open(io.BytesIO(reply.content())) as result:
        assert result.width == 16383 and abs(np.mean(result.reduce(64)) - 127.5) < 2


@pytest.mark.parametrize("query", ["format=webp", "format=jpeg", "format=webp&channels=rgb"])
def test_max_bytes_decodes_and_filters_once(query):
    """The fake GPU's times are a count of its work."""
    def run(limit):
        reply = daemon.process(png_file.write(cutout()), f"op=blur:1&{query}&max_bytes={limit}")
        times = re.findall(r"(\w+);dur=([\d.]+)", reply.headers["Server-Timing"])
        return reply.content(), dict(times)

    with fake_gpu_daemon() as daemon:
        whole, once = run(10 ** 6)
        fitted, searched = run(len(whole) - 100)
    assert len(fitted) <= len(whole) - 100 and decode(fitted).shape == decode(whole).shape
    assert float(once["filter"]) > 0
    assert (searched["decode"], searched["filter"]) == (once["decode"], once["filter"])


def test_renditions_search_for_their_limits_together(gpu):
    file = png_file.write(cutout(200, 150))
    keys = {"a": {"format": "webp", "max_bytes": 3200}, "b": {"format": "jpeg", "max_bytes": 1500},
            "c": {"format": "webp"}}
    together = gpu.process(file, {"renditions": keys}).content()
    for each in keys.values():
        assert gpu.process(file, each).content() in together


@pytest.mark.once
def test_chromium_shows_what_libwebp_does(gpu):
    pictures = [noise(1, 1), noise(17, 33), scene(300, 200), cutout()]
    with start_chromium() as driver:
        for pixels, quality in zip(pictures, (1, 100, 60, 80)):
            file = write(gpu, pixels, f"quality={quality}")
            expected = np.asarray(Image.open(io.BytesIO(file)).convert("RGBA"))
            shown = np.reshape(shown_pixels(driver, "webp", file), expected.shape)
            assert np.array_equal(shown[..., 3], expected[..., 3])
            assert np.abs(shown - expected)[expected[..., 3] == 255].max() <= 2

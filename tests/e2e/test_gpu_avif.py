"""AVIF photographs are written on the GPU: faithful, small, whole, and the same under any load.

Without a GPU, a fake one runs the encoder's logic.
"""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageDraw

import png_file
from browser import shown_pixels, start_chromium
from harness import gpu_daemon
from heif_file import convert
from images import assert_within, corpus, decode, encode, noise, scene
from metrics_page import scrape

XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/">odd</x:xmpmeta>'
BROWSER = {"Accept": "image/avif,image/webp,image/apng,image/*,*/*;q=0.8"}


@pytest.fixture(scope="module")
def gpu():
    with gpu_daemon() as running:
        yield running


def photograph(width, height, seed=0):
    grain = np.random.default_rng(seed).integers(-2, 3, (height, width, 1))
    return np.clip(scene(width, height, seed) + grain, 0, 255).astype(np.uint8)


def cutout(width, height, hidden=0):
    """A disc with a soft edge, on pixels that have the colour `hidden`."""
    rows, columns = np.mgrid[:height, :width]
    inside = min(width, height) / 2 - np.hypot(rows - height / 2, columns - width / 2)
    alpha = np.clip(inside * 60, 0, 255).astype(np.uint8)[..., None]
    return np.dstack([np.where(alpha > 0, photograph(width, height), hidden), alpha]).astype("u1")


def page_of_text():
    page = Image.new("RGB", (240, 180), "white")
    for top in range(0, 180, 18):
        ImageDraw.Draw(page).text((4, top), f"Line {top} of a plain page of text", "black")
    return np.asarray(page)


def write(daemon, pixels, query="", place="gpu"):
    reply = daemon.process(png_file.write(pixels), f"format=avif&{query}")
    assert reply.content() and reply.places()["encode"] == place
    return reply.content()


def read(daemon, file, channels="rgb"):
    return decode(daemon.process(file, f"format=png&channels={channels}").content()).astype(int)


@pytest.mark.parametrize("channels, query", [(1, ""), (3, ""), (3, "subsampling=444")])
@pytest.mark.parametrize("depth", [8, 16])
def test_every_opaque_layout_is_written(gpu, cpu_daemon, channels, depth, query):
    pixels, query = noise(75, 41, channels, depth), f"op=blur:1&quality=95&{query}"
    ours, theirs = write(gpu, pixels, query), write(cpu_daemon, pixels, query, "cpu")
    assert np.abs(read(gpu, ours) - read(gpu, theirs)).mean() < 3.5


@pytest.mark.parametrize("channels, query", [(2, ""), (4, ""), (4, "subsampling=444&quality=5")])
def test_alpha_is_exact(gpu, channels, query):
    pixels = noise(75, 41, channels)
    pixels[..., :-1] //= 4
    assert (read(gpu, write(gpu, pixels, query), "rgba")[..., 3] == pixels[..., -1]).all()


def test_a_cutout_is_smaller_than_libaoms_and_as_faithful(gpu, cpu_daemon):
    pixels = cutout(260, 180)
    files = write(gpu, pixels), write(cpu_daemon, pixels, place="cpu")
    ours, theirs = (np.abs(read(gpu, file, "rgba") - pixels)[pixels[..., 3] > 0].mean()
                    for file in files)
    assert len(files[0]) < len(files[1]) and ours < 1.35 * theirs


@pytest.mark.parametrize("offset", [32, 35, 64])
@pytest.mark.parametrize("place", ["gpu", "cpu"])
def test_a_cutout_has_no_fringe(gpu, cpu_daemon, place, offset):
    pixels, square = np.zeros((160, 160, 4), np.uint8), np.s_[offset:-offset, offset:-offset]
    grain = np.random.default_rng(0).integers(-10, 11, (160, 160, 1))
    pixels[square] = (grain * (1, 1, 1, 0) + (230, 20, 20, 255))[square]
    file = write(gpu if place == "gpu" else cpu_daemon, pixels, "quality=90", place)
    assert np.abs(read(gpu, file, "rgba") - pixels)[square].max() < 20


def test_hidden_colour_changes_no_byte(gpu):
    assert write(gpu, cutout(150, 100, noise(150, 100))) == write(gpu, cutout(150, 100))


def test_alpha_that_is_opaque_is_left_out(gpu):
    pixels = photograph(90, 70)
    assert write(gpu, pixels, "channels=rgba") == write(gpu, pixels)


def test_a_plain_shape_goes_to_libaom(gpu):
    shape = cutout(150, 100)
    shape[..., :3] = (200, 30, 30)
    assert (read(gpu, write(gpu, shape, place="cpu"), "rgba")[..., 3] == shape[..., 3]).all()


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (255, 0, 0), (9, 99, 199)])
def test_flat_colour_is_kept(gpu, colour):
    pixels = np.full((70, 90, 3), colour, np.uint8)
    assert_within(read(gpu, write(gpu, pixels)).astype(np.uint8), pixels, 3)


@pytest.mark.parametrize("path", corpus("photos/[ht]*.jpg"))
@pytest.mark.parametrize("quality", [40, 85])
def test_quality_means_what_it_does_to_libaom(gpu, cpu_daemon, path, quality):
    photo = Image.open(path)
    photo.thumbnail((320, 320))
    pixels, query = np.asarray(photo), f"quality={quality}"
    files = write(gpu, pixels, query), write(cpu_daemon, pixels, query, "cpu")
    ours, theirs = (np.abs(read(gpu, file) - pixels).mean() for file in files)
    assert len(files[0]) < len(files[1]) and ours < 1.35 * theirs


def test_metadata_stays_on_the_gpu(gpu):
    exif = Image.Exif()
    exif[315] = "Ann"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    file = encode(photograph(61, 45), "WEBP", lossless=True, exif=exif, icc_profile=profile,
                  xmp=XMP)
    keeping = "metadata=keep&colorspace=keep"
    reply = gpu.process(file, f"format=avif&{keeping}")
    assert reply.places()["encode"] == "gpu"
    again = gpu.process(reply.content(), f"format=webp&{keeping}").content()
    result = Image.open(io.BytesIO(again))
    assert (result.getexif()[315], result.info["icc_profile"]) == ("Ann", profile)
    assert result.info["xmp"] == XMP


@pytest.mark.parametrize("query", ["lossless=true", "quality=100", "effort=3", "subsampling=422"])
def test_the_rest_stays_with_libaom(gpu, query):
    pixels = photograph(60, 40)
    assert np.abs(read(gpu, write(gpu, pixels, query, "cpu")) - pixels).mean() < 5


def test_text_goes_to_libaom_and_a_photograph_on_white_does_not():
    product = np.full((320, 320, 3), 255, np.uint8)
    product[70:250, 70:250] = photograph(180, 180)
    with gpu_daemon() as daemon:
        write(daemon, page_of_text(), place="cpu")
        write(daemon, product)
        assert scrape(daemon)("fallbacks_total", reason="flat_avif") == 1


@pytest.mark.parametrize("path", corpus("photos/[dh]u*.jpg"))
def test_a_flat_sky_makes_no_graphic_of_a_photograph(gpu, path):
    photo = Image.open(path)
    photo.thumbnail((640, 640))
    write(gpu, decode(encode(np.asarray(photo), "JPEG", quality=50)))


def test_a_file_beyond_the_estimate_is_written_again():
    with gpu_daemon() as daemon:
        file = write(daemon, noise(400, 400, 4) // np.uint8([4, 4, 4, 1]), "quality=99")
        assert read(daemon, file).shape == (400, 400, 3)
        assert scrape(daemon)("encoder_retries_total") == 1


def test_max_bytes_is_met(gpu):
    pixels = photograph(120, 90)
    limit = len(write(gpu, pixels)) * 3 // 4
    assert limit * 0.8 < len(write(gpu, pixels, f"max_bytes={limit}")) <= limit


@pytest.mark.parametrize("file, expected", [
    pytest.param(encode(photograph(200, 150), "JPEG", quality=98), "avif", id="JPEG"),
    pytest.param(encode(photograph(200, 150), "PNG"), "avif", id="PNG photograph"),
    pytest.param(encode(photograph(100, 75), "JPEG"), "webp", id="small"),
    pytest.param(encode(noise(200, 150, 4), "PNG"), "webp", id="transparent"),
    pytest.param(encode(page_of_text(), "PNG"), "webp", id="text"),
    pytest.param(encode(page_of_text(), "JPEG"), "webp", id="text as JPEG"),
    pytest.param(encode(page_of_text(), "WEBP"), "webp", id="text as WebP"),
])
def test_a_browser_gets_avif_for_photographs(gpu, file, expected):
    reply = gpu.request("POST", "/v1/process?op=blur:0.5&format=auto", file, BROWSER)
    assert reply.headers["Content-Type"] == f"image/{expected}"
    assert reply.places()["encode"] == "gpu"


def test_load_and_slicing_change_no_byte(gpu):
    cases = [(photograph(60 + 53 * seed, 200 - 27 * seed, seed), f"quality={20 + 14 * seed}")
             for seed in range(6)]
    alone = [write(gpu, *case) for case in cases]
    with gpu_daemon("--max-launch-ms=0.1") as slicing, ThreadPoolExecutor(12) as pool:
        for daemon in (gpu, slicing):
            assert list(pool.map(lambda case: write(daemon, *case), cases * 2)) == alone * 2


@pytest.mark.once
def test_chromium_and_libheif_show_what_libavif_does(gpu, cpu_daemon):
    def libheifs_error(file):
        """It upsamples chroma in its own way."""
        converted = convert("heif-convert", "", {"in.avif": file}, "out.png")
        return np.abs(read(gpu, converted, "rgba") - read(gpu, file, "rgba")).mean()

    cases = [(noise(1, 1), "quality=1"), (noise(17, 33) // 4, "quality=99&subsampling=444"),
             (photograph(64, 48), "channels=gray"), (photograph(600, 300), "quality=60"),
             (cutout(130, 90), "quality=80")]
    with start_chromium() as driver:
        for pixels, query in cases:
            file = write(gpu, pixels, query)
            expected = read(gpu, file, "rgba")
            shown = np.reshape(shown_pixels(driver, "avif", file), expected.shape)
            # Debian's Chromium stretches the range of alpha, in libavif's files too.
            theirs = write(cpu_daemon, pixels, query, "cpu")
            assert shown[..., 3].ravel().tolist() == shown_pixels(driver, "avif", theirs)[3::4]
            assert np.abs(shown - expected)[expected[..., 3] == 255, :3].mean() < 2
            assert libheifs_error(file) < 1 + 1.5 * libheifs_error(theirs)

"""PNG results with a palette."""

import io

import numpy as np
import pytest
from PIL import Image, ImageFilter

import png_file
from cases import assert_case, case_file
from harness import gpu_daemon
from images import assert_same, encode, noise, scene
from imgproxy_site import SignedSite

CLASSES = noise(150, 130, 1)[..., 0] % 5 * 40


@pytest.fixture(scope="module")
def gpu():
    with gpu_daemon("--gpu-decoding", "always") as running:
        yield running


def indexed(indices, palette, **options):
    image, file = Image.fromarray(indices, "P"), io.BytesIO()
    image.putpalette(np.asarray(palette, np.uint8).tobytes())
    image.save(file, "PNG", **options)
    return file.getvalue()


def opened(daemon, file, query=""):
    return Image.open(io.BytesIO(daemon.process(file, query).content()))


@pytest.mark.parametrize("query, move", [
    ("", lambda image: image),
    ("op=flip&op=rotate:90", lambda image: np.rot90(np.fliplr(image), -1)),
    ("op=crop:40:30:5:6&progressive=true", lambda image: image.crop((5, 6, 45, 36))),
    ("op=resize:75:65:filter=nearest",
     lambda image: image.resize((75, 65), Image.Resampling.NEAREST))])
def test_moves_keep_indices_even_of_one_colour(daemon, gpu, query, move):
    palette = np.zeros((200, 3))
    palette[40] = 128, 0, 0
    file = indexed(CLASSES, palette, transparency=bytes([0, 99]))
    for server in (daemon, gpu):
        result = opened(server, file, query)
        assert np.array_equal(result, move(Image.fromarray(CLASSES)))
        assert result.getpalette() == palette.ravel().tolist()
        assert result.info["transparency"] == bytes([0, 99])


def test_cases(daemon):
    assert_case(daemon, "png-palette-growth.png")
    mask = opened(daemon, case_file("png-class-mask.png"), "op=resize:60:filter=nearest")
    assert (mask.mode, np.unique(mask).tolist()) == ("P", [0, 1, 15])


@pytest.mark.parametrize("query, mode", [
    ("op=invert", "P"), ("op=pad:3", "P"), ("op=blur:1", "RGB"), ("op=blur:1&op=grayscale", "P"),
    ("palette=false", "RGB")])
def test_palette_stays_only_if_it_loses_nothing(gpu, query, mode):
    file = indexed(CLASSES, noise(200, 1)[0])
    assert opened(gpu, file, query).mode == mode
    plain = gpu.process(file, query if "palette" in query else f"{query}&palette=false").pixels()
    assert np.array_equal(*np.broadcast_arrays(gpu.process(file, query).pixels(), plain))


def test_other_inputs_gain_no_palette(daemon):
    assert opened(daemon, encode(np.zeros((9, 9, 3), np.uint8), "PNG")).mode == "RGB"


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("colours, bits", [(2, 1), (4, 2), (5, 4), (16, 4), (256, 8)])
def test_few_colours_are_exact(daemon, channels, colours, bits):
    palette = noise(colours, 1, channels)[0] | 1
    palette[:, 0] = np.arange(colours)
    pixels = palette[noise(83, 61, 1)[..., 0].astype(int) % colours]
    file = daemon.process(png_file.write(pixels), f"colors={colours}").content()
    assert png_file.chunks(file)[b"IHDR"][8:10] == bytes([bits, png_file.PALETTE])
    assert_same(*(np.asarray(Image.open(io.BytesIO(each)).convert("RGBA"))
                  for each in (file, png_file.write(pixels))))


@pytest.mark.parametrize("colours", [2, 7, 64, 256])
def test_photograph_is_closer_than_by_median_cut(daemon, colours):
    pixels = scene(211, 150)
    result = opened(daemon, png_file.write(pixels), f"palette=true&colors={colours}")
    assert len(result.getcolors()) == colours

    def error(image):
        return np.square(np.asarray(image.convert("RGB"), float) - pixels).mean()
    assert error(result) < 1.1 * error(Image.fromarray(pixels).quantize(colours, dither=0))


def test_gradient_is_dithered(daemon):
    ramp = np.tile((np.arange(512) // 2).astype(np.uint8)[:, None], (32, 1, 1))
    result = opened(daemon, png_file.write(ramp), "colors=8").convert("L")
    seen = np.asarray(result.filter(ImageFilter.BoxBlur(4)), float)[16, 48:-48]
    assert np.abs(seen - ramp[0, 48:-48, 0]).max() < 5  # bands would be off by 16


def test_small_mark_keeps_its_colour(daemon):
    pixels = (scene(900, 700) * [0.3, 1, 1]).astype(np.uint8)
    pixels[400:412, 500:512] = 255, 0, 0
    result = daemon.process(png_file.write(pixels), "palette=true").pixels()
    assert np.abs(result[405, 505] - np.array([255, 0, 0])).max() < 8


def test_opaque_and_transparent_pixels_stay_so(daemon):
    pixels = np.dstack([scene(200, 120),
                        np.clip(np.tile(np.arange(200) * 3 - 150, (120, 1)), 0, 255)])
    alpha = daemon.process(png_file.write(pixels.astype(np.uint8)), "palette=true").pixels()[..., 3]
    assert (alpha[:, :51] == 0).all() and (alpha[:, 135:] == 255).all()
    assert np.abs(alpha - pixels[..., 3]).mean() < 8


@pytest.mark.parametrize("colours", [3, 16])
def test_thin_opaque_lines_outlast_their_shadow(daemon, colours):
    pixels = np.zeros((300, 400, 4), np.uint8)
    pixels[..., 3] = np.arange(400) * 230 // 400
    pixels[150, 100:130, 3] = 255
    alpha = daemon.process(png_file.write(pixels), f"colors={colours}").pixels()[..., 3]
    assert (alpha[150, 100:130] == 255).all()


@pytest.mark.parametrize("name", ["BMP", "GIF", "TIFF"])
def test_other_formats_palettes_stay_too(daemon, name):
    file = io.BytesIO()
    Image.open(io.BytesIO(indexed(CLASSES, noise(200, 1)[0]))).save(file, name)
    assert opened(daemon, file.getvalue(), "format=png").mode == "P"


def test_max_bytes_finds_the_most_colours(daemon):
    file = png_file.write(scene(120, 90))
    limit = len(daemon.process(file, "colors=40").content())
    result = daemon.process(file, f"palette=true&max_bytes={limit}").content()
    assert len(result) <= limit and len(Image.open(io.BytesIO(result)).getcolors()) > 30
    daemon.process(file, "palette=true&max_bytes=99").assert_problem(422, "unencodable",
                                                                     "2 colours")


def test_imgproxy_keeps_a_palette_of_the_same_size(tmp_path):
    with SignedSite(tmp_path) as site:
        site.add("a.png", indexed(CLASSES // 40, noise(16, 1)[0]))
        result = Image.open(io.BytesIO(site.get("w:70", "a.png").content()))
        assert (result.mode, len(result.getcolors())) == ("P", 16)

"""resize and thumbnail, against Pillow."""

import io

import numpy as np
import pytest
from PIL import Image

import png_file
from images import (assert_same, assert_within, corpus, decode, encode, noise, oriented, scene,
                    stripes)

pytestmark = pytest.mark.arithmetic

FILTERS = {"lanczos3": Image.Resampling.LANCZOS, "bicubic": Image.Resampling.BICUBIC,
           "bilinear": Image.Resampling.BILINEAR, "box": Image.Resampling.BOX,
           "nearest": Image.Resampling.NEAREST}
PIXELS = noise(90, 60)


def resized(pixels, size, method="lanczos3", box=None):
    planes = [Image.fromarray(pixels[..., plane]) for plane in range(pixels.shape[2])]
    return np.dstack([np.asarray(plane.resize(size, FILTERS[method], box)) for plane in planes])


@pytest.mark.parametrize("method", FILTERS)
def test_opaque_8_bit_equals_pillow(daemon, method):
    random = np.random.default_rng(0)
    for seed in range(24):
        width, height, *size = (int(side) for side in np.exp(random.uniform(0, 5.8, 4)))
        # Some versions of Pillow swap the two passes for an image 100 times as tall as wide.
        height = min(height, 100 * width)
        pixels = noise(width, height, [1, 3][seed % 2], seed=seed)
        assert_same(daemon.filter(pixels, f"resize:{size[0]}:{size[1]}:fill:{method}"),
                    resized(pixels, size, method))


@pytest.mark.parametrize("method", FILTERS)
@pytest.mark.parametrize("size", [(37, 23), (200, 140)])
def test_16_bit_keeps_its_precision(daemon, method, size):
    """Samples stay clear of the ends, since Pillow does not clip real numbers between passes."""
    pixels = noise(90, 60, 3, 16) // 4 + 24000
    result = daemon.filter(pixels, f"resize:{size[0]}:{size[1]}:fill:{method}")
    assert result.dtype == np.uint16
    assert_within(result, resized(pixels.astype(np.float32), size, method).round(), 1)


@pytest.mark.parametrize("operation, size", [
    ("resize:30", (30, 20)),
    ("resize::30", (45, 30)),
    ("resize:31", (31, 21)),
    ("resize::31", (47, 31)),
    ("resize:30:fit=cover", (30, 20)),
    ("resize:30:fit=fill", (30, 20)),
    ("resize::30:contain", (45, 30)),
    ("resize:30:30", (30, 20)),
    ("resize:300:30", (45, 30)),
    ("resize:30:30:outside", (45, 30)),
    ("resize:180", (180, 120)),
    ("resize:180:enlarge=false", (90, 60)),
    ("resize:30:100:outside:enlarge=false", (90, 60)),
    ("resize:30:100:fill:enlarge=false", (30, 60)),
    ("thumbnail:30", (30, 20)),
    ("thumbnail::30", (45, 30)),
    ("thumbnail:30:fit=fill", (30, 30)),
    ("thumbnail:180", (90, 60)),
    ("thumbnail:180:enlarge=true", (180, 120)),
])
def test_fit_decides_the_size(daemon, operation, size):
    assert_same(daemon.filter(PIXELS, operation), resized(PIXELS, size))


@pytest.mark.parametrize("operation, size, left, top, width, height", [
    ("resize:30:30:cover", (45, 30), 7, 0, 30, 30),
    ("resize:30:30:cover:gravity=west", (45, 30), 0, 0, 30, 30),
    ("resize:30:30:cover:gravity=southeast", (45, 30), 15, 0, 30, 30),
    ("resize:180:20:cover:gravity=south", (180, 120), 0, 100, 180, 20),
    ("thumbnail:30:fit=cover", (45, 30), 7, 0, 30, 30),
    ("thumbnail:70:fit=cover", (90, 60), 10, 0, 70, 60),
])
def test_cover_is_a_window_of_the_whole(daemon, operation, size, left, top, width, height):
    assert_same(daemon.filter(PIXELS, operation),
                resized(PIXELS, size)[top:top + height, left:left + width])


@pytest.mark.parametrize("operation, size, margins", [
    ("resize:30:31:contain", (30, 20), [(5, 6), (0, 0)]),
    ("resize:30:31:contain:gravity=south", (30, 20), [(11, 0), (0, 0)]),
    ("resize:50:20:contain:gravity=northwest", (30, 20), [(0, 0), (0, 20)]),
    ("thumbnail:100:fit=contain", (90, 60), [(20, 20), (5, 5)]),
])
def test_contain_pads_to_the_frame(daemon, operation, size, margins):
    assert_same(daemon.filter(PIXELS, operation),
                np.pad(resized(PIXELS, size), [*margins, (0, 0)], constant_values=255))


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("picture, keys, inside, margin", [
    ([70], ":background=333", [70], [51]),
    ([70], ":background=f00", [70, 70, 70], [255, 0, 0]),
    ([70], "&background=f00", [70, 70, 70], [255, 0, 0]),
    ([70], ":background=3338", [70, 255], [51, 136]),
    ([70, 90], "", [70, 90], [0, 0]),
    ([70, 90], ":background=f00", [70, 70, 70, 90], [255, 0, 0, 255]),
    ([70, 80, 90], ":background=0000", [70, 80, 90, 255], [0, 0, 0, 0]),
    ([70, 80, 90, 255], "&background=00f&channels=rgb", [70, 80, 90], [0, 0, 255]),
    ([70, 80, 90], ":background=f00&op=grayscale", [78], [76]),
])
def test_margins_bring_the_channels_that_they_need(daemon, depth, picture, keys, inside, margin):
    level = (2 ** depth - 1) // 255
    pixels = np.tile(np.array(picture, f"uint{depth}") * level, (8, 16, 1)).astype(f"uint{depth}")
    result = daemon.process(png_file.write(pixels), f"op=resize:8:8:contain{keys}").pixels()
    assert_within(result[:2] / level, np.tile(margin, (2, 8, 1)), 0.5)
    assert_within(result[2:6] / level, np.tile(inside, (4, 8, 1)), 0.5)
    unpadded = daemon.process(png_file.write(pixels), f"op=resize:8:4:contain{keys}").pixels()
    assert_same(unpadded, result[2:6])


@pytest.mark.parametrize("image_format", ["JPEG", "PNG"])
@pytest.mark.parametrize("source, operation, size", [
    ((2000, 4), "resize:100", (100, 1)),
    ((2000, 4), "thumbnail:100", (100, 1)),
    ((4, 2000), "thumbnail:100", (1, 100)),
    ((1001, 665), "thumbnail:61", (61, 41)),
    ((1001, 672), "thumbnail:35", (35, 23)),
])
def test_sizes_come_from_the_original(daemon, image_format, source, operation, size):
    file = encode(np.zeros((source[1], source[0], 1), np.uint8), image_format)
    assert Image.open(io.BytesIO(daemon.process(file, f"op={operation}").content())).size == size


@pytest.mark.parametrize("operation", ["resize:333", "thumbnail:333", "thumbnail:50"])
def test_white_stays_white_up_to_the_edge(daemon, operation):
    file = encode(np.full((1201, 1801, 3), 255, np.uint8))
    assert (daemon.process(file, f"op={operation}&format=png").pixels() == 255).all()


@pytest.mark.parametrize("hidden", [(0, 0, 0), (255, 0, 0)])
@pytest.mark.parametrize("method", FILTERS)
def test_hidden_colour_does_not_bleed(daemon, hidden, method):
    disc = np.hypot(*np.ogrid[-32:32, -32:32]) < 20
    pixels = np.where(disc[..., None], 255, [*hidden, 0]).astype(np.uint8)
    result = daemon.filter(pixels, f"resize:23:filter={method}")
    visible = result[result[..., 3] > 0]
    assert 0 < len(visible) < 23 * 23
    assert (visible[:, :3] == 255).all()


def test_faint_pixels_keep_their_colour(daemon):
    colour = [200, 101, 7]
    pixels = np.tile(np.array([*colour, 0], np.uint8), (8, 510, 1))
    pixels[..., 3] = np.arange(510) // 2 + 1
    result = daemon.filter(pixels, "resize:255").astype(int)
    error = np.abs(result[..., :3] - colour).max(axis=2)
    assert (error <= np.where(result[..., 3] >= 8, 1, 3)).all()


@pytest.mark.parametrize("side, reduction", [(101, 1), (100, 2), (51, 2), (50, 4), (25, 8), (5, 8)])
def test_thumbnail_leaves_half_to_the_resampler(daemon, side, reduction):
    file = encode(scene(403, 403))
    image = Image.open(io.BytesIO(file))
    box = image.draft("RGB", (403 // reduction,) * 2)[1]
    assert_same(daemon.process(file, f"op=thumbnail:{side}&format=png").pixels(),
                resized(np.asarray(image), (side, side), box=box))


@pytest.mark.parametrize("query, method", [
    ("op=resize:20", "lanczos3"),
    ("op=rotate:0&op=thumbnail:20", "lanczos3"),
    ("op=thumbnail:20:filter=nearest", "nearest"),
])
def test_other_scaling_decodes_in_full(daemon, query, method):
    file = encode(scene(200, 200))
    assert_same(daemon.process(file, f"{query}&format=png").pixels(),
                resized(decode(file), (20, 20), method))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_reduced_picture_is_not_shifted(daemon, orientation):
    """The last reduced sample is 7/8 padding. Taken for picture, it costs many levels."""
    pixels = np.asarray(Image.fromarray(noise(8, 7)).resize((401, 337), Image.Resampling.BICUBIC))
    file = encode(pixels, quality=95, subsampling="4:4:4", exif=oriented(orientation))
    for fit in ("inside", "cover"):
        reduced, full = (daemon.process(file, f"op={name}:20:20:{fit}&format=png").pixels()
                         for name in ("thumbnail", "resize"))
        assert np.abs(reduced.astype(int) - full).mean() < 1


@pytest.mark.parametrize("factor", [2, 4])
@pytest.mark.parametrize("period, levels", [(2, 3), (2.2, 13), (3, 3), (4.5, 3)])
def test_fine_stripes_stay_close_to_a_full_decode(daemon, factor, period, levels):
    """Stripes of just over two pixels are the worst case: halving turns them into a slow beat."""
    file = encode(stripes(400, 64, period), quality=95)
    result = daemon.process(file, f"op=thumbnail:{400 // factor}&format=png").pixels()
    full = resized(decode(file), (400 // factor, 64 // factor))
    assert np.abs(result.astype(int) - full).mean() < levels


@pytest.mark.parametrize("path", corpus("photos/van*", "orientation/Landscape_7.jpg"))
def test_thumbnail_of_a_photograph_is_close_to_resize(daemon, path):
    reduced, full = (daemon.process(path.read_bytes(), f"op={name}:200:200&format=png").pixels()
                     for name in ("thumbnail", "resize"))
    assert np.abs(reduced.astype(int) - full).mean() < 1


@pytest.mark.parametrize("source, query, cause", [
    ((90, 60), "op=resize:60000", "result.*60000x40000.*max-pixels"),
    ((90, 60), "op=resize:60000&op=resize:10", "max-pixels"),
    ((90, 60), "op=thumbnail:60000:fit=contain", "60000x60000"),
    ((2000, 4), "op=resize:200:200:outside", "100000x200.*65535"),
    ((1, 60000), "op=resize:60000:1:fill", "halfway.*60000x60000"),
    ((1, 60000), "op=resize:60000:1:cover", "halfway"),
])
def test_oversized_results_are_refused(daemon, source, query, cause):
    reply = daemon.process(png_file.write(noise(*source, 1)), query)
    reply.assert_problem(413, "image_too_large", cause)


def test_cover_computes_only_its_window(daemon):
    flat = np.full((2, 2000, 1), 99, np.uint8)
    assert_same(daemon.filter(flat, "resize:600:600:cover"), np.full((600, 600, 1), 99, np.uint8))


def resized_in_linear_light(pixels, size):
    """Bilinear, whose weights are positive, so that nothing is clipped between the passes."""
    top = np.iinfo(pixels.dtype).max
    coded = pixels / top
    light = np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)
    light = resized(light.astype(np.float32), size, "bilinear").astype(np.float64)
    return top * np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("depth, levels", [(8, 1), (16, 20)])
@pytest.mark.parametrize("darkness", [1, 30])
def test_linear_light_matches_the_formula(daemon, channels, depth, levels, darkness):
    pixels = noise(90, 60, channels, depth) // darkness
    result = daemon.filter(pixels, "resize:37:23:fill:bilinear:linear=true")
    assert_within(result, resized_in_linear_light(pixels, (37, 23)).round(), levels)


@pytest.mark.parametrize("operation", ["resize", "thumbnail"])
def test_linear_light_keeps_fine_stripes_bright(daemon, operation):
    pixels = np.zeros((128, 128, 1), np.uint8)
    pixels[:, ::2] = 255
    query = f"op={operation}:8:filter=box:linear=true&format=png"
    assert_within(daemon.process(encode(pixels, quality=100), query).pixels(),
                  np.full((8, 8, 1), 188), 1)


@pytest.mark.parametrize("channels", [2, 4])
def test_linear_light_keeps_hidden_colour_hidden(daemon, channels):
    pixels = np.zeros((40, 40, channels), np.uint8)
    pixels[9:30, 9:30] = 255
    result = daemon.filter(pixels, "resize:13:filter=bilinear:linear=true")
    assert 0 < (result[..., -1] > 0).mean() < 1
    assert (result[result[..., -1] > 0][:, :-1] == 255).all()

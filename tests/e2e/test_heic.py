"""HEIC in."""

import io
import os
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness import Daemon
from heif_file import (FRAMINGS, box, colour, framed, framing_boxes, heic, heic_derived, heic_grid,
                       heic_overlay, info, reference)
from images import assert_same, assert_within, noise, scene

PIXELS = scene(64, 64)
FULL_COLOUR = "-L -p chroma=444"


@pytest.fixture(scope="module")
def tile():
    return heic("", PIXELS)


def read(daemon, file):
    return daemon.process(file, "format=png").pixels()


def aperture(width, height, x_offset, y_offset):
    return box(b"clap", struct.pack(">8i", width, 1, height, 1, x_offset, 1, y_offset, 1))


def test_result_is_a_jpeg_unless_asked_otherwise(daemon, tile):
    assert daemon.process(tile).headers["Content-Type"] == "image/jpeg"


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("size", [(80, 64), (65, 67), (33, 17)])
def test_every_layout_is_read(daemon, channels, size):
    pixels = noise(*size, channels)
    assert_within(read(daemon, heic(FULL_COLOUR, pixels)), pixels, 2)


@pytest.mark.parametrize("depth", [10, 12])
@pytest.mark.parametrize("channels", [3, 4])
def test_deep_samples_reach_full_scale(daemon, depth, channels):
    pixels = noise(80, 64, channels, 16)
    result = read(daemon, heic(f"{FULL_COLOUR} -b {depth}", pixels))
    assert_within(result, pixels, 2 ** (18 - depth))
    assert result.max() == 65535


def test_premultiplied_alpha_is_undone(daemon):
    alpha = np.full((64, 64), 128, np.uint8)
    file = heic(f"{FULL_COLOUR} --premultiplied-alpha", np.dstack([PIXELS // 2, alpha]))
    assert_within(read(daemon, file), np.dstack([PIXELS, alpha]), 6)


@pytest.mark.parametrize("channels, depth", [(1, 8), (3, 8), (3, 16)])
@pytest.mark.parametrize("orientation", FRAMINGS)
def test_grid_is_cropped_then_turned_then_mirrored(daemon, orientation, channels, depth):
    tile = heic("", noise(64, 64, channels, depth))
    framing = FRAMINGS[orientation]
    file = heic_grid(tile, 2, 3, (180, 100), [aperture(160, 80, -6, 4), *framing_boxes(*framing)])
    assert info(daemon, file)["orientation"] == orientation
    whole = np.tile(read(daemon, tile), (2, 3, 1))
    assert_same(read(daemon, file), framed(whole[14:94, 4:164], *framing))


@pytest.mark.once
@pytest.mark.parametrize("depth", [8, 16])
def test_tiles_that_are_decoded_at_once_fit_the_memory_and_land_in_place(depth):
    tile = heic("", noise(256, 256, 3, depth))
    with Daemon("--threads=16") as daemon:
        result = read(daemon, heic_grid(tile, 9, 12, (3000, 2300)))
        whole = np.tile(read(daemon, tile), (9, 12, 1))[:2300, :3000]
    assert_same(result, whole)


def test_framing_follows_the_order_of_the_file(daemon, tile):
    file = heic_grid(tile, 1, 2, (128, 64), [*framing_boxes(1, None), aperture(40, 100, 0, 0)])
    turned = np.rot90(np.tile(read(daemon, tile), (1, 2, 1)))
    assert_within(read(daemon, file), turned[14:114, 12:52], 24)


@pytest.mark.parametrize("primaries, has_profile", [(1, False), (9, True), (12, True)])
def test_wide_gamut_counts_as_a_profile(daemon, tile, primaries, has_profile):
    file = heic_grid(tile, 1, 1, (64, 64), [colour(primaries, 13)])
    assert info(daemon, file)["profile"] == has_profile


@pytest.mark.parametrize("described", [(1, 1002), (1002, 1)])
def test_a_gain_map_as_ios_18_writes_it_costs_neither_picture_nor_exif(daemon, tile, described):
    exif = Image.Exif()
    exif[0x010f] = "Apple"
    block = (b"Exif", struct.pack(">I", 6) + exif.tobytes())
    file = heic_grid(tile, 1, 2, (128, 64), items=[block, (b"tmap", bytes(62)), block],
                     references=[reference(b"cdsc", 1003, 1002), reference(b"dimg", 1002, 1, 2),
                                 reference(b"cdsc", 1001, *described)])
    assert_same(read(daemon, file), read(daemon, heic_grid(tile, 1, 2, (128, 64))))
    kept = daemon.process(file, "metadata=keep").content()
    assert Image.open(io.BytesIO(kept)).getexif()[0x010f] == "Apple"


def test_a_photograph_laid_out_as_by_ios_18_is_read(daemon):
    if "TEST_CASES" not in os.environ:
        pytest.skip("TEST_CASES is not set")
    file = Path(os.environ["TEST_CASES"], "heic-ios18.heic")
    expected = np.asarray(Image.open(file.with_suffix(".expected.png")), int)
    assert np.abs(read(daemon, file.read_bytes()) - expected).mean() <= 1


def test_compatible_brand_is_enough(daemon, tile):
    assert_same(read(daemon, tile[:8] + b"mif1" + tile[12:]), read(daemon, tile))


def test_trailing_bytes_are_accepted(daemon, tile):
    assert_same(read(daemon, tile + b"trailing bytes"), read(daemon, tile))


def test_cut_off_file_is_refused(daemon, tile):
    for file in tile, heic_grid(tile, 2, 2, (128, 128)):
        for size in 12, 40, 200, len(file) // 2, len(file) - 1:
            daemon.process(file[:size]).assert_problem(422, "damaged_image", "HEIC")


def test_picture_smaller_than_declared_is_refused(daemon, tile):
    enlarged = tile.replace(struct.pack(">II", 64, 64), struct.pack(">II", 64, 200))
    for file in enlarged, heic_grid(tile, 1, 1, (64, 200)):
        daemon.process(file).assert_problem(422, "damaged_image", "HEIC")


def test_huge_declared_size_is_refused(daemon, tile):
    file = tile.replace(struct.pack(">II", 64, 64), struct.pack(">II", 70000, 64))
    daemon.process(file).assert_problem(413, "image_too_large", "HEIC")


def test_overlay_is_read(daemon, tile):
    result = read(daemon, heic_overlay(tile, (100, 80), (20, 10)))
    assert_within(result[10:74, 20:84], read(daemon, tile), 2)
    assert (result[:10] == 255).all()


@pytest.mark.parametrize("offset", [(-32, 0), (0, -32), (-32, -128), (64, 0), (0, 500)])
def test_layer_that_starts_outside_its_overlay_is_refused(daemon, tile, offset):
    file = heic_overlay(tile, (64, 64), (0, 0), offset)
    daemon.process(file).assert_problem(415, "unsupported_format", "overlay")


@pytest.mark.parametrize("kind, layout", [(b"iden", b"x"), (b"grid", bytes(4) + b"\0@\0@")])
def test_picture_derived_from_a_missing_item_is_refused(daemon, tile, kind, layout):
    file = heic_derived(tile, kind, layout, 1, (64, 64), sources=[9])
    daemon.process(file).assert_problem(422, "damaged_image", "missing")

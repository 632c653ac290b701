"""AVIF in and out."""

import struct

import numpy as np
import pytest

import png_file
from heif_file import FRAMINGS, avif, find_box, framed, info, read_avif
from images import assert_same, assert_within, chart, noise, scene

PIXELS = scene(64, 48)


def write(daemon, pixels, options=""):
    reply = daemon.process(png_file.write(pixels), f"format=avif&{options}")
    assert reply.headers["Content-Type"] == "image/avif", reply
    return reply.content()


def read(daemon, file, options=""):
    return daemon.process(file, f"format=png&{options}").pixels()


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("effort", [1, 5, 9])
def test_lossless_keeps_every_sample(daemon, channels, effort):
    for size in (33, 17), (1, 1):
        pixels = noise(*size, channels)
        file = write(daemon, pixels, f"lossless=true&effort={effort}")
        assert_same(read(daemon, file), pixels)


@pytest.mark.parametrize("subsampling, levels", [(420, 32), (422, 28), (444, 6)])
def test_lossy_result_is_close(daemon, subsampling, levels):
    pixels = scene(65, 47)
    file = write(daemon, pixels, f"quality=98&subsampling={subsampling}")
    assert_within(read(daemon, file), pixels, levels)


def test_lossy_result_keeps_alpha_exact(daemon):
    pixels = noise(33, 17, 4)
    assert_same(read(daemon, write(daemon, pixels, "quality=20"))[..., 3], pixels[..., 3])


@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize("subsampling", [420, 422, 444])
def test_hidden_colour_costs_nothing_and_never_shows(daemon, channels, subsampling):
    visible = np.zeros((47, 65, 1), bool)
    visible[10:36, 14:52] = True
    shown = np.array([200, 40, 90, 255][-channels:], np.uint8)
    files = {write(daemon, np.where(visible, shown, noise(65, 47, channels, seed=seed)
                                    * (np.arange(channels) < channels - 1)),
                   f"subsampling={subsampling}") for seed in range(2)}
    assert len(files) == 1
    assert_within(read(daemon, files.pop())[10:36, 14:52], np.tile(shown, (26, 38, 1)), 4)


def test_lossless_keeps_hidden_colour(daemon):
    pixels = noise(33, 17, 4)
    pixels[..., 3] = 0
    assert_same(read(daemon, write(daemon, pixels, "lossless=true")), pixels)


def test_a_graphic_is_far_smaller_than_at_libavifs_fastest(daemon):
    pixels = chart(320, 240)
    fastest = avif("-s 9 -y 420 --min 25 --max 25", pixels)
    assert len(write(daemon, pixels, "quality=60")) < len(fastest) / 2


def test_lower_quality_gives_a_smaller_file(daemon):
    assert len(write(daemon, PIXELS, "quality=30")) < len(write(daemon, PIXELS, "quality=90"))


def test_result_is_tagged_as_srgb(daemon):
    assert find_box(write(daemon, PIXELS), b"colr")[8:16] == b"nclx\0\1\0\x0d"


def test_avifdec_reads_the_result(daemon):
    pixels = noise(33, 17, 4)
    assert_same(read_avif(write(daemon, pixels, "lossless=true")), pixels)


@pytest.mark.parametrize("flags", ["-y 420", "-y 422", "-r limited", "--cicp 1/13/1"])
def test_picture_matches_avifdec(daemon, flags):
    file = avif(flags, PIXELS)
    assert_within(read(daemon, file), read_avif(file)[..., :3], 3)


@pytest.mark.parametrize("depth", [10, 12])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_deep_samples_reach_full_scale(daemon, depth, channels):
    pixels = noise(33, 17, channels, 16)
    file = avif(f"-d {depth} --min 0 --max 0 -y {400 if channels < 3 else 444}", pixels)
    result = read(daemon, file)
    assert_within(result, pixels, 2 ** (17 - depth))
    assert result.max() == 65535


def test_premultiplied_alpha_is_undone(daemon):
    pixels = np.dstack([PIXELS, np.full((48, 64), 128, np.uint8)])
    assert_within(read(daemon, avif("-p --min 0 --max 0", pixels)), pixels, 4)


def test_grid_is_joined(daemon):
    pixels = noise(128, 192)
    assert_same(read(daemon, avif("-l --grid 2x3", pixels)), pixels)


@pytest.mark.parametrize("orientation", FRAMINGS)
def test_picture_is_cropped_then_turned_then_mirrored(daemon, orientation):
    turns, axis = FRAMINGS[orientation]
    mirror = "" if axis is None else f"--imir {axis}"
    file = avif(f"-l --crop 4,2,40,30 --irot {turns} {mirror}", PIXELS)
    assert info(daemon, file)["orientation"] == orientation
    assert_same(read(daemon, file), framed(PIXELS[2:32, 4:44], turns, axis))


def test_any_frame_of_a_sequence_is_read(daemon):
    frames = [noise(64, 48, 4, seed=seed) for seed in range(3)]
    file = avif("-l", *frames)
    assert info(daemon, file)["frames"] == 3
    assert_same(read(daemon, file, "page=0"), frames[0])
    assert_same(read(daemon, file, "page=2"), frames[2])


@pytest.mark.parametrize("primaries, has_profile", [(1, False), (2, False), (9, True), (12, True)])
def test_wide_gamut_counts_as_a_profile(daemon, primaries, has_profile):
    assert info(daemon, avif(f"--cicp {primaries}/13/6", PIXELS))["profile"] == has_profile


def test_compatible_brand_is_enough(daemon):
    file = write(daemon, PIXELS, "lossless=true").replace(b"ftypavif", b"ftypmif1")
    assert_same(read(daemon, file), PIXELS)


def test_cut_off_file_is_refused(daemon):
    file = write(daemon, noise(64, 48, 4))
    for size in 12, 40, 200, len(file) // 2, len(file) - 1:
        daemon.process(file[:size]).assert_problem(422, "damaged_image", "AVIF")


def test_garbled_picture_is_refused(daemon):
    file = write(daemon, PIXELS)
    picture = find_box(file, b"mdat")[8:]
    garbled = file.replace(picture, picture[:4] + b"\xff" * (len(picture) - 4))
    daemon.process(garbled).assert_problem(422, "damaged_image", "AVIF")


def test_huge_declared_size_is_refused(daemon):
    file = write(daemon, PIXELS).replace(struct.pack(">II", 64, 48), struct.pack(">II", 70000, 48))
    daemon.process(file).assert_problem(413, "image_too_large", "AVIF")

"""TIFF in and out."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image

import png_file
import tiff_file as tiff
from cases import assert_case, case_file
from images import LAYOUTS, assert_same, assert_within, corpus, encode, noise, scene

PIXELS = noise(37, 23)
PICTURE = Image.fromarray(scene(70, 50))


def read(daemon, file, options=""):
    return daemon.process(file, f"format=png&{options}").pixels()


def info(daemon, file):
    return daemon.request("POST", "/v1/info", file).json()


def saved(mode, **options):
    file = io.BytesIO()
    PICTURE.convert(mode).save(file, "TIFF", **options)
    return file.getvalue()


def shown(file):
    image = Image.open(io.BytesIO(file))
    modes = {"1": "L", "P": "RGB", "PA": "RGBA", "CMYK": "RGB", "YCbCr": "RGB"}
    return np.atleast_3d(np.asarray(image.convert(modes[image.mode]) if image.mode in modes
                                    else image))


@pytest.mark.parametrize("layout", [
    {}, {"order": ">"}, {"big": True}, {"big": True, "order": ">", "deflate": True},
    {"planar": True}, {"tile": (16, 32)}, {"tile": (64, 64), "deflate": True},
    {"tile": (16, 16), "planar": True, "deflate": True, "order": ">"}], ids=str)
def test_every_storage_gives_the_same_samples(daemon, layout):
    for channels, depth in LAYOUTS:
        pixels = noise(37, 23, channels, depth)
        assert_same(read(daemon, tiff.write(pixels, **layout)), pixels)


@pytest.mark.parametrize("mode, compression", [
    *[(mode, "tiff_lzw") for mode in ("1", "L", "LA", "P", "PA", "RGB", "RGBA", "CMYK", "YCbCr")],
    *[("1", fax) for fax in ("group3", "group4", "tiff_ccitt")],
    *[(mode, "jpeg") for mode in ("L", "RGB", "YCbCr", "CMYK")],
    ("RGB", "packbits"), ("RGB", "raw"), ("RGB", "tiff_adobe_deflate")])
def test_file_looks_as_in_pillow(daemon, mode, compression):
    file = saved(mode, compression=compression)
    assert_within(read(daemon, file, "palette=false"), shown(file),
                  1 if mode in ("CMYK", "YCbCr") else 0)


@pytest.mark.parametrize("path", corpus("tiff/**/*.tiff"))
def test_corpus_file_looks_as_in_pillow(daemon, path):
    pixels, expected = read(daemon, path.read_bytes()), shown(path.read_bytes())
    # Pillow keeps only the high byte of 16-bit colour.
    assert_within(pixels >> 8 * (pixels.itemsize - expected.itemsize), expected, 0)


@pytest.mark.parametrize("bits", [1, 2, 4, 8, 12, 16])
@pytest.mark.parametrize("photometric", [tiff.GREY, tiff.MIN_IS_WHITE])
def test_grey_of_any_depth_spans_the_range(daemon, bits, photometric):
    samples = noise(37, 23, 1, 16) >> (16 - bits)
    levels = samples / (2 ** bits - 1)
    expected = (levels if photometric == tiff.GREY else 1 - levels) * (255 if bits <= 8 else 65535)
    file = tiff.write(samples, {tiff.PHOTOMETRIC: photometric}, bits=bits, tile=(16, 16))
    assert_within(read(daemon, file), expected, 0.5)


@pytest.mark.parametrize("scale", [1, 256, 257])
def test_palette_of_any_scale_is_expanded(daemon, scale):
    palette, indices = noise(16, 1)[0], noise(37, 23, 1) >> 4
    tags = {tiff.PHOTOMETRIC: tiff.INDEXED, tiff.PALETTE: palette.T.ravel().astype(int) * scale}
    assert_same(read(daemon, tiff.write(indices, tags, bits=4)), palette[indices[..., 0]])


@pytest.mark.parametrize("channels, depth", [(2, 8), (4, 8), (4, 16)])
def test_associated_alpha_is_divided_out(daemon, channels, depth):
    samples = noise(37, 23, channels, depth)
    colour, alpha = samples[..., :-1], samples[..., -1:]
    straight = np.minimum(colour, alpha) / np.maximum(alpha, 1) * (2 ** depth - 1)
    file = tiff.write(samples, {tiff.EXTRA_SAMPLES: tiff.ASSOCIATED})
    assert_within(read(daemon, file), np.dstack([straight, alpha]), 0.501)


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("count, meanings, kept", [
    (4, None, [0, 1, 2, 3]), (4, [tiff.UNSPECIFIED], [0, 1, 2]),
    (6, [tiff.UNSPECIFIED, tiff.UNASSOCIATED, tiff.UNSPECIFIED], [0, 1, 2, 4])])
def test_extra_samples_other_than_alpha_are_left_out_on_request(daemon, planar, count, meanings,
                                                                kept):
    samples = noise(37, 23, count)
    file = tiff.write(samples, {tiff.EXTRA_SAMPLES: meanings}, planar=planar)
    if len(kept) < count:
        daemon.process(file).assert_problem(422, "no_such_channel", "channel=0", "channels=rgb")
    assert_same(read(daemon, file, "channels=" + "rgba"[:len(kept)]), samples[..., kept])
    assert_same(read(daemon, file, f"channel={count - 1}"), samples[..., -1:])


def test_channels_of_a_microscope_are_chosen_one_at_a_time(daemon):
    samples = noise(37, 23, 4, 16)
    file = tiff.write(samples, {tiff.PHOTOMETRIC: tiff.GREY, tiff.EXTRA_SAMPLES: [0, 0, 0]})
    for query in ("", "channels=rgb", "channel=4"):
        daemon.process(file, query).assert_problem(422, "no_such_channel", r"\b3\b")
    assert_same(read(daemon, file, "channel=2&op=flip"), samples[:, ::-1, 2:3])
    daemon.process(case_file("tiff-four-channels.tif")).assert_problem(422, "no_such_channel")


def test_inks_keep_their_depth_and_alpha(daemon):
    samples = noise(37, 23, 5, 16)
    light = 1 - samples / 65535
    file = tiff.write(samples, {tiff.PHOTOMETRIC: tiff.CMYK, tiff.EXTRA_SAMPLES: tiff.UNASSOCIATED})
    expected = np.dstack([light[..., :3] * light[..., 3:4] * 65535, samples[..., 4]])
    assert_within(read(daemon, file), expected, 0.501)


@pytest.mark.parametrize("tags", [{}, {tiff.PHOTOMETRIC: tiff.YCBCR, tiff.SUBSAMPLING: [1, 1]}])
@pytest.mark.parametrize("tile", [None, (16, 16)])
def test_orientation_is_applied_once(daemon, tags, tile):
    stored = read(daemon, tiff.write(PIXELS, tags))
    for orientation, turns in [(0, 0), (1, 0), (3, 2), (6, -1), (8, 1)]:
        file = tiff.write(PIXELS, tags | {tiff.ORIENTATION: orientation}, tile=tile)
        assert_same(read(daemon, file), np.rot90(stored, turns))


def test_document_needs_a_page_and_skips_thumbnails(daemon):
    second, thumbnail = noise(9, 11, 1, 16), tiff.page(noise(4, 4), {tiff.SUBFILE_TYPE: 1})
    file = tiff.assemble(thumbnail, tiff.page(PIXELS), thumbnail, tiff.page(second))
    assert info(daemon, file)["frames"] == 2
    assert_same(read(daemon, file, "page=0"), PIXELS)
    assert_same(read(daemon, file, "page=1"), second)
    assert [daemon.process(file, options).status for options in ("format=png", "page=2")] == [422,
                                                                                              422]


@pytest.mark.parametrize("flawed", [
    pytest.param(tiff.write(PIXELS) + b"trailing bytes", id="trailing-bytes"),
    pytest.param(tiff.write(PIXELS, {tiff.PHOTOMETRIC: None}), id="no-photometric"),
    pytest.param(tiff.write(PIXELS, {54321: 7}), id="unknown-tag"),
    pytest.param(tiff.assemble(tiff.page(PIXELS), looped=True), id="looped-directory"),
])
def test_harmless_flaw_is_accepted_in_silence(daemon, flawed):
    logged = len(daemon.log())
    assert_same(read(daemon, flawed), PIXELS)
    assert "TIFF" not in daemon.log()[logged:]


@pytest.mark.parametrize("layout", [{}, {"deflate": True}, {"tile": (16, 16)}, {"planar": True}])
def test_cut_off_file_is_refused(daemon, layout):
    file = tiff.write(PIXELS, **layout)
    for size in (4, 8, 60, len(file) // 2, len(file) - 20):
        daemon.process(file[:size]).assert_problem(422, "damaged_image", "TIFF")


@pytest.mark.parametrize("mode, compression", [
    ("1", "group3"), ("1", "group4"), ("RGB", "jpeg"), ("RGB", "tiff_lzw"), ("RGB", "packbits"),
    ("YCbCr", "tiff_lzw")])
def test_strip_that_ends_early_is_refused(daemon, mode, compression):
    file = saved(mode, compression=compression)
    size, = Image.open(io.BytesIO(file)).tag_v2[tiff.STRIP_SIZES]
    entry = b"\x17\x01\x04\0\x01\0\0\0"
    short = file.replace(entry + size.to_bytes(4, "little"),
                         entry + (size // 2).to_bytes(4, "little"))
    daemon.process(short).assert_problem(422, "damaged_image", "TIFF")


def test_file_with_too_few_strips_is_refused(daemon):
    file = tiff.write(PIXELS[:20], {tiff.HEIGHT: 40})
    daemon.process(file).assert_problem(422, "damaged_image", "TIFF")


def test_tags_that_share_their_bytes_are_refused(daemon):
    file = tiff.write(PIXELS, {60000 + index: 7 for index in range(9)})
    greedy = file.replace(b"\xea\x03\0\x01\0\0\0", b"\xea\x03\0\x00\x04\0\0")
    daemon.process(greedy).assert_problem(422, "damaged_image", "tags")


@pytest.mark.parametrize("tags", [
    {tiff.WIDTH: 100000}, {tiff.WIDTH: 65535, tiff.HEIGHT: 65535},
    {tiff.TILE_WIDTH: 65536, tiff.TILE_HEIGHT: 65536}, {tiff.TILE_WIDTH: 2 ** 24}], ids=str)
def test_tiny_file_that_declares_a_huge_image_is_refused(daemon, tags):
    file = tiff.write(noise(16, 16), tags, tile=(16, 16), deflate=True)
    daemon.process(file).assert_problem(413, "image_too_large")


@pytest.mark.parametrize("tags, cause", [
    ({tiff.BITS: 64, tiff.SAMPLE_FORMAT: 6}, "complex"), ({tiff.COMPRESSION: 34712}, "JPEG 2000"),
    ({tiff.PHOTOMETRIC: 32803}, "raw"), ({tiff.PHOTOMETRIC: 34892}, "raw"),
    ({tiff.PHOTOMETRIC: 4}, "photometric"), ({tiff.PHOTOMETRIC: tiff.CMYK}, "inks")])
def test_unsupported_kind_is_named(daemon, tags, cause):
    file = tiff.write(noise(8, 8, 1), tags)
    daemon.process(file).assert_problem(415, "unsupported_format", cause)


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("photometric", [tiff.CIE_LAB, tiff.ICC_LAB])
def test_lab_becomes_srgb(daemon, photometric, depth):
    lab = np.array([[[100, 0, 0], [0, 0, 0], [53.6, 0, 0], [42, 7, -38], [56, -48, 45]]])
    rgb = [[[255, 255, 255], [0, 0, 0], [128, 128, 128], [78, 97, 162], [44, 154, 46]]]
    unit, full = 2 ** (depth - 8), 2 ** depth - 1
    if photometric == tiff.CIE_LAB:
        samples = (lab * [full / 100, unit, unit]).round() % 2 ** depth
    else:
        samples = ((lab + [0, 128, 128]) * [2.55 * unit, unit, unit]).round()
    samples = np.insert(samples, 3, 99, axis=2).astype(f"uint{depth}")
    pixels = read(daemon,
                  tiff.write(samples, {tiff.PHOTOMETRIC: photometric, tiff.PHOTOSHOP: [0] * 12}))
    assert_within(pixels[..., :3] / full * 255, np.array(rgb), 1.5)
    assert_same(pixels[..., 3], samples[..., 3])


def test_floats_from_0_to_1_are_a_picture_of_16_bits(daemon):
    levels = noise(37, 23, 1, 16)
    floats = (levels / 65535).astype(np.float32)
    reply = daemon.process(encode(floats, "TIFF"), "format=png")
    assert_same(reply.pixels(), levels)
    assert reply.headers["Image-Dropped"] == "depth"
    for stray in (1.01, -0.01):
        floats[20, 30] = stray
        daemon.process(encode(floats, "TIFF"), "format=png").assert_problem(
            422, "unencodable", "0 to 1")
    assert_case(daemon, "tiff-float.tif")


def test_lab_that_names_no_white_is_as_libvips_writes_it(daemon):
    assert_case(daemon, "tiff-lab.tif")


def test_lab_without_its_colours_is_named(daemon):
    file = tiff.write(noise(8, 8, 1), {tiff.PHOTOMETRIC: tiff.CIE_LAB})
    daemon.process(file).assert_problem(415, "unsupported_format", "Lab")


def test_profile_is_reported(daemon):
    assert info(daemon, encode(PIXELS, "TIFF", icc_profile=bytes(200)))["profile"]
    assert not info(daemon, encode(PIXELS, "TIFF"))["profile"]


@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_every_layout_is_written(daemon, channels, depth):
    pixels = noise(401, 333, channels, depth)
    reply = daemon.process(png_file.write(pixels), "format=tiff")
    assert reply.headers["Content-Type"] == "image/tiff"
    assert_same(read(daemon, reply.content()), pixels)
    if depth == 8 or channels == 1:
        assert_same(shown(reply.content()), pixels)
    elif channels > 2:
        reversed_colours = cv2.imdecode(np.frombuffer(reply.body, np.uint8), cv2.IMREAD_UNCHANGED)
        assert_same(reversed_colours[..., [2, 1, 0, 3][:channels]], pixels)


def test_more_effort_gives_a_smaller_file(daemon):
    image = tiff.write(scene(200, 150) // 16)
    quick, thorough = (daemon.process(image, f"effort={effort}").content() for effort in (1, 9))
    assert len(thorough) < len(quick)

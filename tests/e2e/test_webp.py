"""WebP in and out."""

import io
import struct

import numpy as np
import pytest
from PIL import Image, ImageCms

import png_file
from images import assert_same, assert_within, corpus, decode, encode, noise, oriented, scene

ALPHA, ANIMATED, EXIF, PROFILE = 0x10, 0x02, 0x08, 0x20
BLEND, DISPOSE, REPLACE = 0, 1, 2


def chunk(name, data):
    return name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)


def riff(*chunks):
    return chunk(b"RIFF", b"WEBP" + b"".join(chunks))


def fields(*values):
    return b"".join(value.to_bytes(3, "little") for value in values)


def canvas(width, height, flags=0):
    return chunk(b"VP8X", bytes([flags, 0, 0, 0]) + fields(width - 1, height - 1))


def picture(pixels):
    return encode(pixels, "WEBP", lossless=True)[12:]


def frame(pixels, left=0, top=0, flags=BLEND):
    height, width = pixels.shape[:2]
    place = fields(left // 2, top // 2, width - 1, height - 1, 100)
    return chunk(b"ANMF", place + bytes([flags]) + picture(pixels))


def animation(width, height, flags, *frames):
    return riff(canvas(width, height, ANIMATED | flags), chunk(b"ANIM", b"\xff" * 6), *frames)


def pillow_frames(file):
    image = Image.open(io.BytesIO(file))
    for page in range(image.n_frames):
        image.seek(page)
        yield np.asarray(image.convert("RGBA"))


def as_shown(pixels):
    """Premultiplied, since a blend may leave any colour where none can be seen."""
    rgba = np.asarray(Image.fromarray(pixels).convert("RGBA"), np.float64)
    return np.dstack([rgba[..., :3] * rgba[..., 3:] / 255, rgba[..., 3]])


def read(daemon, file, options=""):
    return daemon.process(file, f"format=png&{options}").pixels()


def write(daemon, pixels, options=""):
    return daemon.process(png_file.write(pixels), f"format=webp&{options}").content()


def info(daemon, file):
    return daemon.request("POST", "/v1/info", file).json()


def assert_plays_as_in_pillow(daemon, file):
    frames = list(pillow_frames(file))
    assert info(daemon, file)["frames"] == len(frames)
    for page, expected in enumerate(frames):
        # libwebp's player, which Pillow uses, rounds every blend down.
        assert_within(as_shown(read(daemon, file, f"page={page}")), as_shown(expected), 3)


PIXELS = noise(64, 48)
FILES = {
    "lossy": encode(PIXELS, "WEBP"),
    "lossy-alpha": encode(noise(64, 48, 4), "WEBP"),
    "lossless": riff(picture(PIXELS)),
    "animation": animation(64, 48, 0, frame(PIXELS), frame(noise(20, 10), 4, 6)),
}


@pytest.mark.parametrize("lossless", [False, True])
@pytest.mark.parametrize("channels", [3, 4])
def test_still_decodes_as_in_pillow(daemon, channels, lossless):
    for width, height in [(1, 1), (33, 17), (2, 301)]:
        file = encode(noise(width, height, channels), "WEBP", lossless=lossless)
        assert_same(read(daemon, file), decode(file))


@pytest.mark.parametrize("path", corpus("webp/*.webp"))
def test_corpus_file_decodes_as_in_pillow(daemon, path):
    file = path.read_bytes()
    assert_within(as_shown(read(daemon, file)), as_shown(decode(file)), 0)
    assert_plays_as_in_pillow(daemon, file)


def test_frames_are_blended_replaced_and_disposed_of(daemon):
    assert_plays_as_in_pillow(daemon, animation(
        40, 30, ALPHA,
        frame(noise(20, 20, 4, seed=1), 2, 4),
        frame(noise(21, 15, 4, seed=2), 10, 8),
        frame(noise(9, 9, 3, seed=3), 6, 6, DISPOSE),
        frame(noise(15, 11, 4, seed=4), 12, 2, REPLACE),
        frame(noise(40, 30, 4, seed=5)),
        frame(noise(40, 30, 3, seed=6)),
        frame(noise(40, 30, 4, seed=7), flags=REPLACE | DISPOSE),
        frame(noise(5, 5, 4, seed=8), 34, 24)))


def test_opaque_animation_has_no_alpha(daemon):
    assert_same(read(daemon, FILES["animation"], "page=0"), PIXELS)
    assert_plays_as_in_pillow(daemon, FILES["animation"])


def test_bare_canvas_is_transparent(daemon):
    expected = np.zeros((60, 80, 4), np.uint8)
    expected[6:54, 4:68] = np.dstack([PIXELS, np.full((48, 64), 255)])
    read(daemon, riff(picture(noise(80, 60, 4))))
    assert_same(read(daemon, animation(80, 60, 0, frame(PIXELS, 4, 6))), expected)


def test_page_after_the_last_is_refused(daemon):
    reply = daemon.process(FILES["animation"], "page=2")
    assert 400 <= reply.status < 500 and b"last is 1" in reply.body, reply


@pytest.mark.parametrize("label", [b"", b"Exif\0\0"])
def test_orientation_is_applied(daemon, label):
    exif = chunk(b"EXIF", label + oriented(6).removeprefix(b"Exif\0\0"))
    assert_same(read(daemon, riff(canvas(64, 48, EXIF), picture(PIXELS), exif)),
                np.rot90(PIXELS, -1))


def test_profile_is_reported(daemon):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert info(daemon, encode(PIXELS, "WEBP", icc_profile=profile))["profile"]
    assert not info(daemon, FILES["lossy"])["profile"]


@pytest.mark.parametrize("kind", FILES)
def test_cut_off_file_is_refused(daemon, kind):
    file = FILES[kind]
    for size in [*range(12, 72), len(file) // 2, len(file) - 8]:
        daemon.process(file[:size]).assert_problem(422, "damaged_image", "WebP", "cut off")


def test_animation_cut_off_between_frames_is_refused(daemon):
    file = FILES["animation"]
    daemon.process(file[:file.rindex(b"ANMF")]).assert_problem(422, "damaged_image", "cut off")


@pytest.mark.parametrize("damaged", [
    pytest.param(riff(chunk(b"VP8L", FILES["lossless"][20:-600])), id="short-lossless"),
    pytest.param(riff(canvas(64, 48, ALPHA), chunk(b"ALPH", bytes(100)), FILES["lossy"][12:]),
                 id="short-alpha"),
    pytest.param(riff(canvas(64, 48, ALPHA), chunk(b"ALPH", b"\1junk"), FILES["lossy"][12:]),
                 id="bad-compressed-alpha"),
    pytest.param(riff(chunk(b"VP8 ", bytes(100))), id="bad-header"),
    pytest.param(riff(canvas(65, 48), picture(PIXELS)), id="wrong-canvas"),
    pytest.param(animation(64, 48, 0, frame(PIXELS, 2, 0)), id="frame-outside"),
    pytest.param(animation(64, 48, 0), id="no-frames"),
])
def test_damaged_file_is_refused(daemon, damaged):
    daemon.process(damaged).assert_problem(422, "damaged_image", "WebP")


def test_libwebp_refuses_a_frame_that_runs_out_of_data(cpu_daemon):
    """A GPU's video decoder cannot tell."""
    short = riff(chunk(b"VP8 ", FILES["lossy"][20:-600]))
    cpu_daemon.process(short).assert_problem(422, "damaged_image", "WebP")


@pytest.mark.parametrize("huge", [
    pytest.param(riff(canvas(1 << 24, 1 << 24), picture(noise(1, 1))), id="side"),
    pytest.param(animation(65535, 65535, 0, frame(noise(1, 1))), id="canvas"),
    pytest.param(riff(chunk(b"VP8L", b"\x2f\xff\xff\xff\x0f" + bytes(9))), id="picture"),
])
def test_tiny_file_that_declares_a_huge_image_is_refused(daemon, huge):
    daemon.process(huge, "format=png").assert_problem(413, "image_too_large")


@pytest.mark.parametrize("flawed", [
    pytest.param(FILES["lossless"] + b"trailing bytes", id="trailing-bytes"),
    pytest.param(riff(canvas(64, 48), chunk(b"junk", b"odd"), picture(PIXELS)), id="odd-chunk"),
    pytest.param(riff(canvas(64, 48, PROFILE | EXIF), chunk(b"ICCP", b"junk"), picture(PIXELS),
                      chunk(b"EXIF", b"junk")), id="bad-metadata"),
    pytest.param(riff(canvas(64, 48, EXIF), picture(PIXELS), chunk(b"EXIF", oriented(1)))[:-9],
                 id="cut-off-metadata"),
])
def test_harmless_flaw_is_accepted(daemon, flawed):
    assert_same(read(daemon, flawed), PIXELS)


def test_webp_stays_webp(daemon):
    reply = daemon.process(FILES["lossy"])
    assert reply.headers["Content-Type"] == "image/webp"
    assert decode(reply.content()).shape == PIXELS.shape


@pytest.mark.parametrize("effort", [1, 5, 9])
def test_lossless_keeps_every_sample(daemon, effort):
    for channels, expansion in enumerate([[0, 0, 0], [0, 0, 0, 1], [0, 1, 2], [0, 1, 2, 3]], 1):
        pixels = noise(33, 17, channels)
        pixels[-4:, :, -1] = 0
        file = write(daemon, pixels, f"lossless=true&effort={effort}")
        assert_same(decode(file), pixels[..., expansion])


@pytest.mark.parametrize("effort", range(1, 10))
def test_lossy_is_as_faithful_as_pillow(daemon, effort):
    pixels = scene(200, 150)
    ours, pillows = (np.abs(decode(file).astype(int) - pixels).mean() for file in (
        write(daemon, pixels, f"effort={effort}"), encode(pixels, "WEBP", quality=85)))
    assert ours < pillows * 1.15


@pytest.mark.parametrize("colours", [1, 3])
def test_lossy_keeps_alpha_exactly(daemon, colours):
    pixels = np.dstack([scene(65, 47)[..., :colours], noise(65, 47, 1)])
    assert_same(decode(write(daemon, pixels))[..., 3], pixels[..., -1])


@pytest.mark.parametrize("smaller, larger", [
    ("quality=30", "quality=90"),
    ("effort=9", "effort=1"),
    ("lossless=true&effort=9", "lossless=true&effort=1"),
])
def test_option_changes_the_size(cpu_daemon, smaller, larger):
    pixels = scene(200, 150)
    assert len(write(cpu_daemon, pixels, smaller)) < len(write(cpu_daemon, pixels, larger))


def test_deep_grey_is_narrowed_and_expanded(daemon):
    pixels = noise(33, 17, 1, 16)
    assert_within(decode(write(daemon, pixels, "lossless=true")), pixels[..., [0, 0, 0]] / 257, 1)


def test_longest_side_is_16383(daemon):
    assert decode(write(daemon, noise(16383, 8))).shape == (8, 16383, 3)
    reply = daemon.process(png_file.write(noise(16384, 8)), "format=webp")
    reply.assert_problem(422, "unencodable", "16383")


@pytest.mark.parametrize("lossless", [False, True])
@pytest.mark.parametrize("channels", [3, 4])
def test_file_of_many_portions_decodes_like_a_small_one(daemon, lossless, channels):
    file = io.BytesIO()
    Image.fromarray(noise(500, 400, channels)).save(file, "WEBP", lossless=lossless, quality=95,
                                                    method=0)
    assert file.tell() > 2 << 16
    pixels = daemon.process(file.getvalue(), "format=png").pixels()
    assert_same(pixels, np.asarray(Image.open(file)))


@pytest.mark.parametrize("count, status", [(1000, 200), (1 << 17, 413)])
def test_chunks_are_limited(daemon, count, status):
    file = io.BytesIO()
    Image.new("RGB", (8, 8)).save(file, "WEBP")
    padded = riff(canvas(8, 8), chunk(b"fill", b"") * count, file.getvalue()[12:])
    assert daemon.process(padded, "format=png").status == status

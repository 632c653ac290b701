"""Colour profiles, against lcms as Pillow calls it."""

import io
import zlib

import numpy as np
import pytest
from PIL import Image

import icc_file
import png_file
from icc_file import DISPLAY_P3, SRGB, convert, curve, grey, power, with_curve
from images import assert_same, assert_within, corpus, decode, encode, noise, oriented, scene

PIXELS = noise(67, 45)
GREYS = noise(67, 45, 1)
S_SHAPED = curve(lambda level: level ** 2 * (3 - 2 * level))
MATRIX_PROFILES = {"display-p3": DISPLAY_P3, "gamma-2.2": with_curve(DISPLAY_P3, power(2.2)),
                   "gamma-1.8": with_curve(SRGB, power(1.8)), "linear": with_curve(SRGB, power(1))}


def tagged(pixels, profile):
    return png_file.with_chunks(png_file.write(pixels), iCCP=b"x\0\0" + zlib.compress(profile))


def profile_of(reply):
    return Image.open(io.BytesIO(reply.content())).info.get("icc_profile")


@pytest.mark.parametrize("name", MATRIX_PROFILES)
def test_matrix_profile_is_a_step(daemon, name):
    profile = MATRIX_PROFILES[name]
    file = encode(PIXELS, icc_profile=profile)
    reply = daemon.process(file, "format=png")
    assert_within(reply.pixels(), convert(decode(file), profile), 1)
    assert reply.places()["decode"] == reply.places()["filter"] == daemon.place
    assert not profile_of(reply)


@pytest.mark.parametrize("keys", ["", "&metadata=keep", "&colorspace=keep&optimize=true"])
def test_phone_photograph_stays_on_the_device(daemon, cpu_daemon, keys):
    file = encode(scene(640, 480), icc_profile=DISPLAY_P3, exif=oriented(6))
    reply = daemon.process(file, "op=thumbnail:100" + keys)
    assert set(reply.places().values()) == {daemon.place}
    assert decode(reply.content()).shape == (100, 75, 3)
    assert reply.content() == cpu_daemon.process(file, "op=thumbnail:100" + keys).content()


def test_other_profile_is_followed_by_lcms(daemon):
    profile = with_curve(SRGB, S_SHAPED)
    file = encode(PIXELS, icc_profile=profile)
    reply = daemon.process(file, "format=png")
    assert_within(reply.pixels(), convert(decode(file), profile), 1)
    assert reply.places()["decode"] == "cpu"


@pytest.mark.parametrize("element", [power(1.8), S_SHAPED], ids=["power", "table"])
def test_grey_stays_grey(daemon, element):
    result = daemon.process(tagged(GREYS, grey(element))).pixels()
    assert_within(result, convert(GREYS, grey(element))[..., 1:2], 1)


@pytest.mark.parametrize("profile", [DISPLAY_P3, with_curve(SRGB, S_SHAPED)], ids=["step", "lcms"])
def test_alpha_and_16_bits_survive(daemon, profile):
    pixels = noise(40, 30, 4)
    result = daemon.process(tagged(pixels.astype(np.uint16) * 257, profile)).pixels()
    assert_same(result[..., 3], pixels[..., 3].astype(np.uint16) * 257)
    assert_within(result[..., :3] / 257, convert(pixels[..., :3].copy(), profile), 1)


@pytest.mark.parametrize("query", [
    "op=blur:1", "op=resize:30:linear=true", "op=pad:3:background=f00", "op=crop:20:20&op=invert",
    "op=trim", "op=equalize"])
def test_operations_see_srgb(daemon, query):
    file = tagged(PIXELS, DISPLAY_P3)
    expected = daemon.process(daemon.process(file).content(), query).pixels()
    assert_within(daemon.process(file, query).pixels(), expected, 1)


@pytest.mark.parametrize("pixels, profile", [
    (PIXELS, SRGB), (GREYS, DISPLAY_P3), (PIXELS, grey(power(1.8))), (PIXELS, DISPLAY_P3[:200])
], ids=["srgb", "rgb-in-grey", "grey-in-rgb", "cut-off"])
def test_idle_or_unusable_profile_changes_nothing(daemon, pixels, profile):
    file = encode(pixels, icc_profile=profile)
    assert_same(daemon.process(file, "format=png").pixels(), decode(file))
    kept = profile_of(daemon.process(file, "colorspace=keep&metadata=keep"))
    assert kept == (SRGB if profile == SRGB else None)


@pytest.mark.parametrize("output", ["jpeg", "png", "webp", "tiff"])
def test_colorspace_keep_carries_the_profile(daemon, output):
    reply = daemon.process(tagged(PIXELS, DISPLAY_P3), f"colorspace=keep&format={output}")
    assert profile_of(reply) == DISPLAY_P3
    plain = daemon.process(png_file.write(PIXELS), f"format={output}")
    assert_same(decode(reply.content()), decode(plain.content()))


def test_kept_profile_goes_when_colour_does(daemon):
    reply = daemon.process(tagged(PIXELS, DISPLAY_P3), "colorspace=keep&op=grayscale")
    assert not profile_of(reply)


def test_more_profiles_than_the_cache_holds(daemon):
    for step in range(80):
        profile = with_curve(SRGB, power(1.5 + step / 100))
        assert_within(daemon.process(tagged(PIXELS, profile)).pixels(), convert(PIXELS, profile), 1)


@pytest.mark.parametrize("path", corpus(*(f"jpeg/derived/tulips_{name}.jpg"
                                          for name in ("displayp3", "adobergb", "prophoto"))))
def test_wide_gamut_photograph_is_not_dull(daemon, path):
    expected = decode(path.with_name("tulips_srgb_444.jpg").read_bytes()).astype(int)
    reply = daemon.process(path.read_bytes(), "format=png")
    ignored = np.abs(decode(path.read_bytes()) - expected).mean()
    assert np.abs(reply.pixels() - expected).mean() < 0.6 * ignored
    # This ProPhoto curve has a straight toe, which only lcms follows.
    assert reply.places()["decode"] == ("cpu" if "prophoto" in path.name else daemon.place)


@pytest.mark.parametrize("as_tiff", [False, True], ids=["jpeg", "tiff"])
@pytest.mark.parametrize("path", corpus("jpeg/derived/tulips_cmyk_icc.jpg"))
def test_cmyk_follows_its_profile(daemon, path, as_tiff):
    image, file = Image.open(path), io.BytesIO()
    if as_tiff:
        image.save(file, "TIFF", icc_profile=image.info["icc_profile"])
    expected = icc_file.to_srgb(image, image.info["icc_profile"]).astype(int)
    reply = daemon.process(file.getvalue() or path.read_bytes(), "format=png&colorspace=keep")
    assert np.abs(reply.pixels() - expected).mean() < 1
    assert not profile_of(reply)

"""Colour spaces that a file names without a profile, and tags that a conversion makes untrue."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

import jpeg_file
import png_file
from cases import assert_case
from heif_file import avif, colour, heic, heic_grid
from icc_file import DISPLAY_P3, SRGB, colorant, convert, grey, power, with_curve, with_tags
from images import assert_same, assert_within, decode, encode, noise
from jxl_file import jxl
from ordinary_files import saved

PIXELS = noise(67, 45)
ADOBE_RGB = with_curve(with_tags(
    SRGB, rXYZ=colorant(0.60974, 0.31111, 0.01947), gXYZ=colorant(0.20528, 0.62567, 0.06087),
    bXYZ=colorant(0.14919, 0.06322, 0.74457)), power(2.2))
ADOBE_XY = (0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
SRGB_XY = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
EXIF_FOLDER, COLOR_SPACE, WHITE_POINT, UNCALIBRATED = 0x8769, 0xA001, 0x013E, 0xFFFF
PQ, HLG = 16, 18


@pytest.mark.parametrize("name", [
    "jpeg-dcf-adobergb.jpg", "jpeg-stale-colour-tags.jpg", "jpeg-cmyk-rgbprofile.jpg",
    "png-gama.png", "png-cicp-sdr.png", "avif-hdr.avif", "heic-hdr.heic"])
def test_case(daemon, name):
    assert_case(daemon, name)


def camera_exif(space, mark=b"---", xy=(0,) * 8):
    """Pillow cannot write the folder that holds DCF's mark."""
    def folder(*entries):
        packed = b"".join(struct.pack("<HHII", *entry) for entry in entries)
        return struct.pack("<H", len(entries)) + packed + bytes(4)

    return (b"Exif\0\0II*\0\x08\0\0\0"
            + folder((WHITE_POINT, 5, 2, 98), (0x013F, 5, 6, 114), (EXIF_FOLDER, 4, 1, 50))
            + folder((COLOR_SPACE, 3, 1, space), (0xA005, 4, 1, 80))
            + folder((1, 2, 4, int.from_bytes(mark, "little")))
            + b"".join(struct.pack("<II", round(value * 1000), 1000) for value in xy))


@pytest.mark.parametrize("exif, embedded, meant", [
    (camera_exif(UNCALIBRATED, b"R03"), None, ADOBE_RGB),
    (camera_exif(UNCALIBRATED, xy=ADOBE_XY), None, ADOBE_RGB),
    (camera_exif(2), None, ADOBE_RGB),
    (camera_exif(UNCALIBRATED, b"R03"), grey(power(1.8)), ADOBE_RGB),
    (camera_exif(UNCALIBRATED, b"R03"), DISPLAY_P3, DISPLAY_P3),
    (camera_exif(1, b"R03", ADOBE_XY), None, SRGB),
    (camera_exif(UNCALIBRATED, b"R98"), None, SRGB),
], ids=["mark", "primaries", "two", "unusable-profile", "profile", "edited", "unknown"])
def test_adobe_rgb_in_exif(daemon, exif, embedded, meant):
    file = encode(PIXELS, exif=exif, icc_profile=embedded)
    reply = daemon.process(file, "format=png")
    assert_within(reply.pixels(), convert(decode(file), meant), 1)
    assert reply.places()["decode"] == daemon.place


@pytest.mark.parametrize("keys, space", [("", 1), ("&colorspace=keep", UNCALIBRATED)])
@pytest.mark.parametrize("output", ["jpeg", "png", "webp"])
def test_kept_tags_match_the_pixels(daemon, output, keys, space):
    xmp = (b'<x:xmpmeta><rdf:RDF><rdf:Description photoshop:ICCProfile="Adobe RGB" dc:source="Sea">'
           b"<exif:ColorSpace>65535</exif:ColorSpace></rdf:Description></rdf:RDF></x:xmpmeta>")
    file = jpeg_file.with_segment(encode(PIXELS, exif=camera_exif(UNCALIBRATED, b"R03", ADOBE_XY)),
                                  b"\xff\xe1", b"http://ns.adobe.com/xap/1.0/\0" + xmp)
    result = daemon.process(file, f"metadata=keep&format={output}{keys}").content()
    image = Image.open(io.BytesIO(result))
    assert image.getexif().get_ifd(EXIF_FOLDER)[COLOR_SPACE] == space
    assert WHITE_POINT not in image.getexif()
    assert bool(image.info.get("icc_profile")) == bool(keys)
    assert b"Sea" in result
    assert not any(text in result for text in (b"R03\0", b"Adobe RGB", b"exif:ColorSpace"))


@pytest.mark.parametrize("keys", ["", "&colorspace=keep"])
@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_ignores_a_profile_for_rgb(daemon, kind, keys):
    inks = Image.fromarray(PIXELS).convert("CMYK")
    reply = daemon.process(saved(inks, kind, icc_profile=ADOBE_RGB), "format=png" + keys)
    assert_same(reply.pixels(), daemon.process(saved(inks, kind), "format=png").pixels())
    assert b"iCCP" not in png_file.chunks(reply.content())


def fixed(*values):
    return b"".join(struct.pack(">I", round(value * 100000)) for value in values)


def iccp(profile):
    return b"x\0\0" + zlib.compress(profile)


LINEAR, P3_CODES = with_curve(SRGB, power(1)), bytes([12, 13, 0, 1])
PNG_CHUNKS = {
    "gamma": ({"gAMA": fixed(1)}, LINEAR),
    "low-gamma": ({"gAMA": fixed(2)}, with_curve(SRGB, power(0.5))),
    "gamma-and-primaries": ({"gAMA": fixed(256 / 563), "cHRM": fixed(*ADOBE_XY)}, ADOBE_RGB),
    "primaries": ({"cHRM": fixed(0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06)}, DISPLAY_P3),
    "usual-gamma": ({"gAMA": fixed(0.45455)}, None),
    "usual-gamma-and-primaries": ({"gAMA": fixed(0.45455), "cHRM": fixed(*SRGB_XY)}, None),
    "srgb-over-gamma": ({"gAMA": fixed(1), "cHRM": fixed(*ADOBE_XY), "sRGB": b"\0"}, None),
    "profile-over-srgb": ({"sRGB": b"\0", "iCCP": iccp(DISPLAY_P3)}, DISPLAY_P3),
    "profile-over-gamma": ({"gAMA": fixed(1), "iCCP": iccp(SRGB)}, None),
    "codes-over-profile": ({"iCCP": iccp(LINEAR), "cICP": P3_CODES}, DISPLAY_P3),
    "srgb-codes-over-profile": ({"iCCP": iccp(LINEAR), "cICP": bytes([1, 13, 0, 1])}, None),
    "unknown-codes": ({"cICP": bytes([2, 2, 0, 1]), "iCCP": iccp(LINEAR)}, LINEAR),
    "codes-for-yuv": ({"cICP": bytes([12, 13, 1, 1])}, None),
    "unusable-profile": ({"iCCP": iccp(DISPLAY_P3[:200]), "gAMA": fixed(1)}, LINEAR),
    "zeros": ({"gAMA": fixed(0), "cHRM": bytes(32)}, None),
    "short": ({"gAMA": b"\1", "cICP": P3_CODES[:3]}, None),
}


@pytest.mark.parametrize("name", PNG_CHUNKS)
def test_png_chunks_are_ranked(daemon, name):
    chunks, profile = PNG_CHUNKS[name]
    file = png_file.with_chunks(png_file.write(PIXELS), **chunks)
    expected = convert(PIXELS, profile) if profile else PIXELS
    assert_within(daemon.process(file).pixels(), expected, 1 if profile else 0)
    assert_same(daemon.process(file, "colorspace=keep").pixels(), PIXELS)


def test_grey_png_follows_its_gamma(daemon):
    greys = noise(40, 30, 1)
    file = png_file.with_chunks(png_file.write(greys), gAMA=fixed(1), cHRM=fixed(*ADOBE_XY))
    assert_within(daemon.process(file).pixels(), convert(greys, grey(power(1)))[..., :1], 1)


def test_png_of_narrow_range_is_widened(daemon):
    file = png_file.with_chunks(png_file.write(PIXELS), cICP=bytes([1, 13, 0, 0]))
    assert_within(daemon.process(file).pixels(), np.clip((PIXELS - 16.0) * 255 / 219, 0, 255), 1)


def hdr_file(kind, transfer, pixels):
    if kind == "png":
        return png_file.with_chunks(png_file.write(pixels), cICP=bytes([9, transfer, 0, 1]))
    if kind.startswith("jxl"):
        curve = {PQ: "PeQ", HLG: "HLG"}[transfer]
        return jxl(f"-d {int('lossy' in kind)} -x color_space=RGB_D65_202_Rel_{curve}",
                   b"P6 64 64 65535\n" + pixels.astype(">u2").tobytes(), "in.ppm")
    if kind == "avif":
        return avif(f"-l -d 10 --cicp 9/{transfer}/0", pixels)
    return heic_grid(heic("-b 10 -q 100", pixels), 1, 1, (64, 64), [colour(9, transfer)])


# Black, then the grey card and the reference white of BT.2408, then the peak.
@pytest.mark.parametrize("transfer, signals", [(PQ, [0, 0.38, 0.58, 1]), (HLG, [0, 0.38, 0.75, 1])])
@pytest.mark.parametrize("kind", ["png", "avif", "heic", "jxl", "jxl-lossy"])
def test_hdr_is_tone_mapped(daemon, kind, transfer, signals):
    bars = np.round(np.repeat(signals, 16) * 65535).astype(np.uint16)
    file = hdr_file(kind, transfer, np.tile(bars[:, None], (64, 1, 3)))
    result = daemon.process(file, "format=png").pixels()[32, 8::16] / 257
    assert_within(result, np.tile([[0], [100], [225], [255]], 3), 3)


@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_hdr_highlights_keep_their_order(daemon, transfer):
    ramp = np.linspace(8000, 65535, 100).astype(np.uint16)[None, :, None]
    assert (np.diff(daemon.process(hdr_file("png", transfer, ramp)).pixels().astype(int).ravel())
            > 0).all()


def test_kept_hdr_shows_the_same_picture(daemon):
    pixels = noise(40, 30, 4, 16)
    file = hdr_file("png", PQ, pixels)
    kept = daemon.process(file, "colorspace=keep")
    assert_same(kept.pixels(), pixels)
    assert_same(daemon.process(kept.content()).pixels(), daemon.process(file).pixels())

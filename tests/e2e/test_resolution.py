"""The resolution, which is carried by default, and the output key dpi."""

import io
import struct

import pytest
from PIL import Image

import png_file
from cases import assert_case
from harness import gpu_daemon
from heif_file import convert, heic, heic_grid, reference
from images import assert_same, decode, encode, noise, oriented, scene
from jxl_file import jxl

PIXELS = scene(96, 64)
X_RESOLUTION, Y_RESOLUTION, UNIT, ARTIST = 282, 283, 296, 315
NO_UNIT, INCH, CENTIMETRE = 1, 2, 3
FAX = encode(PIXELS, "TIFF", dpi=(204, 98))


def exif_of(x, y, unit=INCH):
    exif = Image.Exif()
    exif.update({X_RESOLUTION: x, Y_RESOLUTION: y, UNIT: unit, ARTIST: "A. Painter"})
    return exif.tobytes()


def stated(file):
    """Across, down and the unit, from the format's own field or else from EXIF."""
    if file[4:8] in (b"ftyp", b"JXL ") or file[:2] == b"\xff\x0a":
        tags = Image.Exif()
        tags.load(file[file.index(b"MM\0*"):] if b"MM\0*" in file else b"")
    else:
        image = Image.open(io.BytesIO(file))
        tags = image.getexif()
        if image.info.get("jfif_density", (1, 1)) != (1, 1):
            return *image.info["jfif_density"], image.info["jfif_unit"] + 1
        if image.format == "PNG" and "dpi" in image.info:
            return *(round(side) for side in image.info["dpi"]), INCH
        if "aspect" in image.info:
            return *image.info["aspect"], NO_UNIT
    return (tags[X_RESOLUTION], tags[Y_RESOLUTION], tags[UNIT]) if UNIT in tags else None


def result(daemon, file, query=""):
    return stated(daemon.process(file, query).content())


@pytest.mark.parametrize("name", ["meta-dpi.jpg", "tiff-fax-aspect.tif"])
def test_case(daemon, name):
    assert_case(daemon, name)


SOURCES = {
    "jfif": lambda: encode(PIXELS, dpi=(300, 150)),
    "jpeg-exif": lambda: encode(PIXELS, exif=exif_of(300, 150)),
    "jfif-over-exif": lambda: encode(PIXELS, dpi=(300, 150), exif=exif_of(72, 72)),
    "png": lambda: encode(PIXELS, "PNG", dpi=(300, 150)),
    "png-exif": lambda: encode(PIXELS, "PNG", exif=exif_of(300, 150)),
    "tiff": lambda: encode(PIXELS, "TIFF", dpi=(300, 150)),
    "bmp": lambda: encode(PIXELS, "BMP", dpi=(300, 150)),
    "jxl": lambda: jxl("", encode(PIXELS, exif=exif_of(300, 150)), "in.jpg"),
    "webp": lambda: encode(PIXELS, "WEBP", exif=exif_of(300, 150)),
    "avif": lambda: convert("avifenc", "-s 9", {
        "in.png": encode(PIXELS, "PNG", exif=exif_of(300, 150))}, "out.avif"),
    "heic": lambda: heic_grid(heic("", scene(64, 64)), 1, 1, (64, 64),
                              items=[(b"Exif", struct.pack(">I", 6) + exif_of(300, 150))],
                              references=[reference(b"cdsc", 1001, 1)]),
}


@pytest.mark.parametrize("output", ["jpeg", "png", "tiff", "webp", "avif", "jxl"])
@pytest.mark.parametrize("source", SOURCES)
def test_resolution_alone_is_carried(daemon, source, output):
    file = daemon.process(SOURCES[source](), f"op=resize:40&format={output}").content()
    assert stated(file) == (300, 150, INCH)
    assert b"Painter" not in file


@pytest.mark.parametrize("output", ["webp", "avif", "jxl"])
def test_square_pixels_alone_add_no_exif(daemon, output):
    assert result(daemon, encode(PIXELS, dpi=(300, 300)), f"format={output}") is None


@pytest.mark.parametrize("keys", ["", "&metadata=keep"])
@pytest.mark.parametrize("output", ["jpeg", "png", "tiff", "webp", "avif", "jxl"])
def test_dpi_sets_or_removes_it(daemon, output, keys):
    file = encode(PIXELS, exif=exif_of(72, 72))
    assert result(daemon, file, f"format={output}&dpi=600{keys}") == (600, 600, INCH)
    assert result(daemon, file, f"format={output}&dpi=0{keys}") is None
    assert result(daemon, encode(PIXELS), f"format={output}{keys}") is None


def test_kept_exif_agrees_with_the_field(daemon):
    file = daemon.process(SOURCES["png-exif"](), "metadata=keep&op=rotate:90").content()
    exif = Image.open(io.BytesIO(file)).getexif()
    assert stated(file)[:2] == (exif[X_RESOLUTION], exif[Y_RESOLUTION]) == (150, 300)


@pytest.mark.parametrize("orientation, query, turned", [
    (6, "", True), (3, "", False), (1, "op=rotate:270&op=blur:1", True),
    (6, "op=blur:1&op=rotate:90", False)])
def test_axes_turn_with_the_picture(daemon, orientation, query, turned):
    file = encode(PIXELS, dpi=(204, 98), exif=oriented(orientation))
    assert result(daemon, file, query)[:2] == ((98, 204) if turned else (204, 98))


@pytest.mark.parametrize("output", ["jpeg", "png", "tiff", "webp"])
def test_shape_without_a_unit_is_carried(daemon, output):
    file = png_file.with_chunks(png_file.write(PIXELS), pHYs=struct.pack(">IIB", 2, 1, 0))
    assert result(daemon, file, f"format={output}") == (2, 1, NO_UNIT)


def test_centimetres_are_not_rounded_to_inches(daemon):
    file = encode(PIXELS, exif=exif_of(118, 118, CENTIMETRE))
    assert result(daemon, file) == (118, 118, CENTIMETRE)


@pytest.mark.parametrize("body", [bytes(8) + b"\1", b"\xff" * 8 + b"\1", b"\1" * 8 + b"\7", b"\1"])
def test_impossible_resolution_is_ignored(daemon, body):
    assert result(daemon, png_file.with_chunks(png_file.write(PIXELS), pHYs=body)) is None


def test_dpi_has_a_range(daemon):
    daemon.process(FAX, "dpi=70000").assert_problem(400, "bad_pipeline", "dpi", "65535")


@pytest.mark.parametrize("keys", ["png", "jpeg", "jpeg&progressive=true", "jpeg&max_bytes=9000",
                                  "jpeg&metadata=keep"])
def test_device_still_encodes(cpu_daemon, keys):
    file = encode(noise(200, 150), dpi=(204, 98), exif=oriented(1))
    with gpu_daemon() as gpu:
        reply = gpu.process(file, f"format={keys}")
    assert reply.places()["encode"] == "gpu"
    assert stated(reply.content()) == (204, 98, INCH)
    expected = cpu_daemon.process(file, f"format={keys}").content()
    assert_same(decode(reply.content()), decode(expected))
    assert keys == "png" or reply.content() == expected

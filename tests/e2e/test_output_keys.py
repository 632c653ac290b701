"""The output keys lossless, page and metadata."""

import io

import pytest
from PIL import Image

import jpeg_file
from images import assert_same, corpus, decode, encode, noise

PHOTO = encode(noise(24, 16))
ORIENTATION, ARTIST, GPS = 0x0112, 0x013B, 0x8825
XMP = (b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="rdf"><rdf:Description '
       b'xmlns:tiff="tiff" xmlns:dc="dc" tiff:Orientation="6" dc:title="Harbour"/></rdf:RDF>'
       b"</x:xmpmeta>")


def test_jpeg_cannot_be_lossless(daemon):
    daemon.process(PHOTO, "lossless=true").assert_problem(422, "unencodable", "format=png")


def test_missing_page_is_named(daemon):
    assert daemon.process(PHOTO, "page=0").status == 200
    daemon.process(PHOTO, "page=1").assert_problem(422, "no_such_page", "last is 0")


def described_photo():
    """Turned in both EXIF and XMP."""
    exif = Image.Exif()
    exif[ORIENTATION], exif[ARTIST], exif[GPS] = 6, "A. Painter", {1: "N"}
    file = encode(noise(24, 16), exif=exif.tobytes())
    return jpeg_file.with_segment(file, b"\xff\xe1", b"http://ns.adobe.com/xap/1.0/\0" + XMP)


@pytest.mark.parametrize("output", ["jpeg", "png", "webp", "avif", "tiff"])
def test_metadata_is_stripped_by_default(daemon, output):
    result = daemon.process(described_photo(), f"format={output}").content()
    assert not any(text in result for text in (b"Painter", b"Harbour", b"Exif", b"eXIf"))


@pytest.mark.parametrize("output", ["jpeg", "png", "webp"])
def test_kept_metadata_says_upright(daemon, output):
    result = daemon.process(described_photo(), f"format={output}&metadata=keep").content()
    image = Image.open(io.BytesIO(result))
    exif = image.getexif()
    assert (image.size, exif[ORIENTATION], exif[ARTIST]) == ((16, 24), 1, "A. Painter")
    assert exif.get_ifd(GPS)[1] == "N"
    assert b"Harbour" in result and b'tiff:Orientation="1"' in result
    assert_same(decode(result), decode(daemon.process(described_photo(), f"format={output}").body))


@pytest.mark.parametrize("path", corpus("jpeg/**/*gainmap*.jpg"))
def test_kept_metadata_has_no_gain_map_or_profile(daemon, path):
    result = daemon.process(path.read_bytes(), "op=resize:50&metadata=keep").content()
    assert Image.open(io.BytesIO(result)).getexif()
    assert result.count(b"\xff\xd8\xff") == 1
    assert not any(text in result for text in (b"hdrgm:", b"GainMap", b"MPF\0", b"ICC_PROFILE"))

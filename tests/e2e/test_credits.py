"""Rights and captions, which metadata=keep carries from wherever they were."""

import hashlib
import io
import re
import struct
import zlib
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import jpeg_file
import png_file
import tiff_file
from cases import assert_case
from harness import gpu_daemon
from images import corpus, encode, scene
from imgproxy_site import SignedSite

PIXELS = scene(48, 32)
RIGHTS, AUTHOR, CAPTION = "© Agency & Co", "A. Painter", "A <red> “boat”"
COPYRIGHT, ARTIST, DESCRIPTION, IPTC, RESOURCES, XMP_TAG = 33432, 315, 270, 33723, 34377, 700
XMP, EXTENSION = b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
ALL = {"rights": [RIGHTS], "creator": [AUTHOR], "description": [CAPTION]}


def datasets(*pairs, encoding="utf-8"):
    texts = [(number, text.encode(encoding)) for number, text in pairs]
    return b"".join(struct.pack(">BBBH", 0x1c, 2, number, len(text)) + text
                    for number, text in texts)


def resources(iptc):
    return b"8BIM\3\xed\2ab\0\0\0\0\1a\0" + b"8BIM\4\4\0\0" + struct.pack(">I", len(iptc)) + iptc


def jpeg_with(*segments):
    file = encode(PIXELS)
    for body in reversed(segments):
        marker = b"\xff\xed" if body.startswith(b"Photoshop") else b"\xff\xe1"
        file = jpeg_file.with_segment(file, marker, body)
    return file


def photoshop(data):
    return b"Photoshop 3.0\0" + data


def packet(properties, attributes=""):
    return (f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{RDF}" xmlns:dc="dc" '
            'xmlns:xmpNote="note" xmlns:GImage="image" xmlns:exif="exif">'
            f'<rdf:Description {attributes}>{properties}</rdf:Description></rdf:RDF></x:xmpmeta>'
            ).encode()


def properties(file):
    """Of all its XMP packets, by their names without a prefix."""
    if file.startswith(b"\xff\xd8"):
        pieces = [body for _, body in Image.open(io.BytesIO(file)).applist]
        extension = b"".join(body[75:] for body in pieces if body.startswith(EXTENSION))
        file = b"".join(body for body in pieces if body.startswith(XMP))
        assert not extension or hashlib.md5(extension).hexdigest().upper().encode() in file
        file += extension
    found = {}
    for text in re.findall(rb"<x:xmpmeta.*?</x:xmpmeta>", file, re.DOTALL):
        for element in ElementTree.fromstring(text).iterfind(f".//{{{RDF}}}Description/*"):
            name = element.tag.split("}")[1]
            assert name not in found
            found[name] = [part for part in element.itertext() if part.strip()]
    found.pop("HasExtendedXMP", None)
    return found


def kept(daemon, file, output="jpeg"):
    return daemon.process(file, f"metadata=keep&format={output}").content()


def tiff_with_longs(iptc):
    """As Photoshop stores it."""
    return tiff_file.write(PIXELS, {IPTC: np.frombuffer(iptc + bytes(-len(iptc) % 4), "<u4")})


NEWS = (116, RIGHTS), (80, AUTHOR), (120, CAPTION)
BLOCK = resources(datasets(*NEWS))
SOURCES = {
    "iptc": lambda: jpeg_with(photoshop(BLOCK)),
    "iptc-1252": lambda: jpeg_with(photoshop(resources(datasets(*NEWS, encoding="cp1252")))),
    "iptc-in-two": lambda: jpeg_with(photoshop(BLOCK[:40]), photoshop(BLOCK[40:])),
    "iptc-and-broken-xmp": lambda: jpeg_with(XMP + b"<a>", photoshop(BLOCK)),
    "tiff": lambda: encode(PIXELS, "TIFF", tiffinfo={
        COPYRIGHT: RIGHTS.encode(), ARTIST: AUTHOR, DESCRIPTION: CAPTION.encode()}),
    "tiff-iptc": lambda: tiff_with_longs(datasets(*NEWS)),
    "tiff-photoshop": lambda: encode(PIXELS, "TIFF", tiffinfo={RESOURCES: BLOCK}),
    "png": lambda: png_file.with_chunks(
        png_file.write(PIXELS), tEXt=b"Copyright\0" + RIGHTS.encode("latin-1"),
        zTXt=b"author\0\0" + zlib.compress(AUTHOR.encode()),
        iTXt=b"Description\0\0\0en\0\0" + CAPTION.encode()),
}


def test_case(daemon):
    assert_case(daemon, "meta-iptc.jpg")


@pytest.mark.parametrize("output", ["jpeg", "png", "tiff", "webp", "avif", "jxl"])
@pytest.mark.parametrize("source", SOURCES)
def test_credits_become_xmp(daemon, source, output):
    file = SOURCES[source]()
    assert properties(kept(daemon, file, output)) == ALL
    assert b"Painter" not in daemon.process(file, f"format={output}").content()


def with_exif():
    exif = Image.Exif()
    exif.update({COPYRIGHT: RIGHTS.encode(), ARTIST: AUTHOR, DESCRIPTION: CAPTION.encode()})
    return encode(PIXELS, exif=exif)


@pytest.mark.parametrize("make", [SOURCES["iptc"], with_exif])
def test_png_and_tiff_have_them_in_their_own_places(daemon, make):
    texts = Image.open(io.BytesIO(kept(daemon, make(), "png"))).text
    assert [texts[name] for name in ("Copyright", "Author", "Description")] == [
        RIGHTS, AUTHOR, CAPTION]
    tags = Image.open(io.BytesIO(kept(daemon, make(), "tiff"))).tag_v2
    assert [tags[tag].encode("latin-1").decode() for tag in (COPYRIGHT, ARTIST, DESCRIPTION)] == [
        RIGHTS, AUTHOR, CAPTION]


def test_xmp_counts_first_unless_it_is_blank(daemon):
    xmp = packet("<dc:rights>Newer</dc:rights><dc:creator><rdf:Seq> </rdf:Seq></dc:creator>",
                 'dc:source="a&lt;b" dc:format="image/jpeg" exif:SubjectArea="1"')
    iptc = datasets((116, "Older"), (80, "One"), (80, "Two"), (25, "sea"), (110, "Agency\1"))
    assert properties(kept(daemon, jpeg_with(XMP + xmp, photoshop(resources(iptc))), "png")) == {
        "rights": ["Newer"], "creator": ["One", "Two"], "source": ["a<b"], "subject": ["sea"],
        "Credit": ["Agency"]}


def test_flawed_iptc_gives_what_precedes_the_flaw(daemon):
    file = jpeg_with(photoshop(BLOCK[:-3]))
    assert properties(kept(daemon, file)) == {"rights": [RIGHTS], "creator": [AUTHOR]}


@pytest.mark.parametrize("text", ["ImageJ=1.54\nunit=um", '{"shape": [32, 48, 3]}'])
def test_description_of_a_tiffs_layout_is_no_caption(daemon, text):
    result = kept(daemon, encode(PIXELS, "TIFF", tiffinfo={DESCRIPTION: text}), "tiff")
    assert text.encode()[:7] not in result


@pytest.mark.parametrize("size", [1 << 19, 5 << 20, 12 << 20])
def test_bloated_xmp_fits_in_the_sandbox(daemon, size):
    xmp = packet(f"<dc:source>{'a' * size}</dc:source>")
    file = encode(PIXELS, "TIFF", tiffinfo={ARTIST: AUTHOR, XMP_TAG: xmp})
    assert len(properties(kept(daemon, file, "tiff"))["source"][0]) == size


@pytest.mark.parametrize("path", corpus("jpeg/paris_extended_xmp.jpg"))
def test_known_extended_xmp_survives(daemon, path):
    expected = properties(path.read_bytes())
    assert len(expected["Label"][0]) + len(expected["Nickname"][0]) > 100000
    once = kept(daemon, path.read_bytes())
    for result in once, kept(daemon, once), kept(daemon, once, "webp"):
        found = properties(result)
        assert all(found[name] == expected[name] for name in ("Label", "Nickname", "CreatorTool"))


def extended(second):
    digest = hashlib.md5(second).hexdigest().upper()
    first = packet("<dc:rights>Ours</dc:rights>", f'xmpNote:HasExtendedXMP="{digest}"')
    return XMP + first, [
        EXTENSION + digest.encode() + struct.pack(">II", len(second), place)
        + second[place:place + 60000] for place in range(0, len(second), 60000)]


def test_extended_xmp_needs_every_piece_in_any_order_and_loses_its_pictures(daemon):
    first, pieces = extended(packet(f"<dc:title>{'a' * 70000}</dc:title>", 'GImage:Data="AAAA"'))
    with gpu_daemon() as gpu:
        for each in daemon, gpu:
            assert properties(kept(each, jpeg_with(first, *reversed(pieces)))) == {
                "rights": ["Ours"], "title": ["a" * 70000]}
    for flawed in pieces[:1], pieces[1:], [pieces[0]] * 2:
        assert properties(kept(daemon, jpeg_with(first, *flawed))) == {"rights": ["Ours"]}


@pytest.mark.parametrize("source", ["iptc", "tiff", "png"])
def test_imgproxy_keeps_only_the_rights(tmp_path, source):
    with SignedSite(tmp_path) as site:
        site.add("a", SOURCES[source]())
        assert properties(site.get("f:jpg", "a").content()) == {
            "rights": [RIGHTS], "creator": [AUTHOR]}
        assert properties(site.get("f:jpg/sm:0", "a").content()) == ALL
        assert b"Painter" not in site.get("f:jpg/kcr:0", "a").content()

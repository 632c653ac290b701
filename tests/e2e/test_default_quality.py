"""What a result is like when quality is left out."""

import re
from pathlib import Path

import pytest

from heif_file import avif
from images import assert_same, decode, encode, noise, scene

PIXELS = scene(96, 64)
PHOTO = encode(PIXELS, "PNG")
MANUAL = Path(__file__).parents[2] / "docs/formats.md"


def lossless_file(name):
    return avif("-l", PIXELS) if name == "avif" else encode(PIXELS, "WEBP", lossless=True)


def is_exact(daemon, file):
    return (daemon.process(file, "format=png").pixels() == PIXELS).all()


def test_the_manuals_table_has_each_formats_qualities(daemon):
    rows = re.findall(r"^\| (\w+)(?: \w+ `(effort=\d)`)? ((?:\| [*\d]+ )+)\|$", MANUAL.read_text(),
                      re.M)
    assert len(rows) == 5
    scale = re.findall(r"\d+", rows[0][2])
    for title, effort, cells in rows:
        name = title.lower()

        def result(query):
            return daemon.request("POST", f"/v1/process?{effort}&{query}", PHOTO,
                                  {"Accept": f"image/{name}"}).content()

        default = re.search(r"\*(\d+)", cells)[1]
        assert result(f"format={name}") == result(f"format={name}&quality={default}")
        for like, own in zip(scale, re.findall(r"\d+", cells)):
            assert result(f"format=auto&quality={like}") == result(f"format={name}&quality={own}")


@pytest.mark.parametrize("name", ["webp", "avif"])
@pytest.mark.parametrize("query", ["", "format={}", "effort=2", "jpeg.quality=50",
                                   "quality=50&lossless=true"])
def test_a_lossless_file_stays_so(daemon, name, query):
    reply = daemon.process(lossless_file(name), query.format(name))
    assert reply.headers.get_content_subtype() == name and is_exact(daemon, reply.content())


@pytest.mark.parametrize("name, other", [("webp", "avif"), ("avif", "webp")])
@pytest.mark.parametrize("query", ["quality=90", "{0}.quality=90", "lossless=false",
                                   "{0}.lossless=false", "max_bytes=3000", "format={1}"])
def test_unless_a_key_asks_for_loss(daemon, name, other, query):
    result = daemon.process(lossless_file(name), query.format(name, other)).content()
    assert not is_exact(daemon, result)


@pytest.mark.parametrize("name", ["webp", "avif"])
def test_a_lossy_file_stays_lossy(daemon, name):
    file = daemon.process(PHOTO, f"format={name}").content()
    assert daemon.process(file).content() == daemon.process(file, "lossless=false").content()


def test_a_lossless_webp_keeps_its_hidden_colour(daemon):
    pixels = noise(33, 17, 4)
    pixels[:8, :, 3] = 0
    file = encode(pixels, "WEBP", lossless=True, exact=True)
    assert_same(decode(daemon.process(file, "op=invert&op=invert").content()), decode(file))

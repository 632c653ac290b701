"""PNG in and out."""

import pytest

import png_file
from images import LAYOUTS, assert_same, corpus, noise, scene

IMAGE = png_file.write(noise(64, 48))


@pytest.mark.parametrize("options", ["", "effort=9", "progressive=true"])
def test_every_layout_survives(daemon, options):
    for channels, depth in LAYOUTS:
        pixels = noise(33, 17, channels, depth)
        reply = daemon.process(png_file.write(pixels), options)
        assert reply.headers["Content-Type"] == "image/png"
        assert_same(reply.pixels(), pixels)


def test_more_effort_gives_a_smaller_file(daemon):
    image = png_file.write(scene(200, 150) // 16)
    quick, thorough = (daemon.process(image, f"effort={effort}").content() for effort in (1, 9))
    assert len(thorough) < len(quick)


@pytest.mark.parametrize("path", corpus("pngsuite/[!x]*.png"))
def test_valid_pngsuite_file_decodes(daemon, path):
    assert_same(daemon.process(path.read_bytes()).pixels(), png_file.read(path.read_bytes()))


@pytest.mark.parametrize("path", corpus("pngsuite/x*.png"))
def test_invalid_pngsuite_file_is_refused(daemon, path):
    reply = daemon.process(path.read_bytes())
    if path.read_bytes().startswith(png_file.SIGNATURE):
        reply.assert_problem(422, "damaged_image", "PNG")
    else:
        assert reply.status in (415, 422), reply


@pytest.mark.parametrize("size", [8, 20, 33, 50, len(IMAGE) * 6 // 10])
def test_cut_off_file_is_refused(daemon, size):
    daemon.process(IMAGE[:size]).assert_problem(422, "damaged_image", "PNG")


def test_file_with_too_few_rows_is_refused(daemon):
    image = png_file.assemble(10, 10, 8, 1, bytes(11 * 6))
    daemon.process(image).assert_problem(422, "damaged_image", "PNG")


@pytest.mark.parametrize("flawed", [
    pytest.param(IMAGE + b"trailing bytes", id="trailing-bytes"),
    pytest.param(IMAGE[:-12], id="no-final-chunk"),
    pytest.param(IMAGE[:33] + png_file.chunk(b"iCCP", b"x\0\0junk") + IMAGE[33:], id="bad-profile"),
])
def test_harmless_flaw_is_accepted(daemon, flawed):
    assert_same(daemon.process(flawed).pixels(), png_file.read(IMAGE))

"""A build without any optional library. CI names this file, which tests/run does not collect."""

import subprocess

import pytest

import png_file
from harness import PROGRAM, Daemon, run
from images import assert_same, encode, scene

PIXELS = scene(40, 30)


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    root = tmp_path_factory.mktemp("sources")
    (root / "a.png").write_bytes(png_file.write(PIXELS))
    with Daemon("--source-root", root) as running:
        yield running


def test_it_links_none_of_them():
    linked = subprocess.check_output(["readelf", "--dynamic", PROGRAM], text=True)
    assert "libjpeg" in linked
    assert not [name for name in ("curl", "nats", "systemd", "webp") if f"lib{name}" in linked]


def test_it_passes_its_own_check():
    assert run("--check", "--backend=cpu").returncode == 0


def test_it_processes_uploads_and_files(daemon):
    assert_same(daemon.process(png_file.write(PIXELS), "op=invert").pixels(), 255 - PIXELS)
    reply = daemon.request("GET", "/v1/process?source=local:///a.png&op=invert")
    assert_same(reply.pixels(), 255 - PIXELS)


def test_a_source_on_the_web_is_refused(daemon):
    reply = daemon.request("GET", f"/v1/process?source=http://{daemon.address}/a.png")
    reply.assert_problem(501, "not_implemented", "without libcurl")


def test_a_broker_is_refused(daemon):
    result = run("--backend=cpu", "--listen=127.0.0.1:0", "--nats", daemon.address)
    assert result.returncode != 0 and "without nats.c" in result.stderr


@pytest.mark.parametrize("name", ["webp", "tiff", "bmp", "ico"])
def test_a_missing_format_is_not_read(daemon, name):
    reply = daemon.process(encode(PIXELS, name.upper()), "format=png")
    reply.assert_problem(415, "unsupported_format", name)


def test_a_drawing_is_not_read(daemon):
    daemon.process(b"<svg/>").assert_problem(415, "unsupported_format", "librsvg")


@pytest.mark.parametrize("name", ["webp", "tiff", "avif", "jxl"])
def test_a_missing_format_is_not_written(daemon, name):
    reply = daemon.process(png_file.write(PIXELS), f"format={name}")
    reply.assert_problem(501, "not_implemented", "lacks the library")

"""Watermarks in the settings, and SIGHUP."""

import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import png_file
from images import assert_same, encode, noise, oriented
from site_files import listed

PIXELS = noise(40, 30)
FILE = png_file.write(PIXELS)
SIGNED = "[watermarks]\nlogo = marks/logo.png\n[presets]\nsigned = op=watermark:logo\n"


def flat(level):
    return np.full_like(PIXELS, level)


def test_watermarks_are_read_beside_the_settings_and_again_on_reload(site):
    site.write("prismd.conf", SIGNED)
    site.write("marks/logo.png", png_file.write(flat(10)))
    with site.daemon() as daemon:
        assert_same(daemon.process(FILE, "preset=signed").pixels(), flat(10))
        site.write("marks/logo.png", encode(flat(128).transpose(1, 0, 2), exif=oriented(6)))
        daemon.reload()
        assert_same(daemon.process(FILE, "preset=signed").pixels(), flat(128))


def test_watermark_is_listed_without_any_marks(daemon):
    assert "watermark" in listed(daemon)


@pytest.mark.parametrize("line, content, cause", [
    ("logo = absent.png", b"", "absent.png: No such file"),
    ("logo = .", b"", "not a regular file"),
    ("logo =", b"", "has no file"),
    ("my:logo = logo.png", FILE, "could not write the name"),
    ("logo = logo.png", b"", "empty"),
    ("logo = logo.png", b"<svg></svg>", "logo.png: "),
    ("logo = logo.png", FILE[:-900], "logo.png: "),
    ("logo = logo.png", encode(np.zeros((4096, 4097, 1), np.uint8)), "4097x4096"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_watermark_is_refused_with_its_line(site, line, content, cause):
    site.write("prismd.conf", f"listen = 127.0.0.1:0\n[watermarks]\n{line}\n")
    site.write("logo.png", content)
    result = site.run()
    assert result.returncode == 2
    assert "prismd.conf, line 3: " in result.stderr and cause in result.stderr


def test_reload_replaces_presets_unless_the_file_is_bad(site):
    site.write("prismd.conf", "[presets]\nold = op=flip\n")
    with site.daemon() as daemon:
        for text, cause in [("max-bdy = 1M", "line 1"), ("[presets]\nnew = op=flop", "line 2")]:
            site.write("prismd.conf", text)
            assert f"not reloaded, and the old settings stay: {site.config}, {cause}" \
                in daemon.reload()
            assert_same(daemon.process(FILE, "preset=old").pixels(), PIXELS[:, ::-1])
        site.write("prismd.conf", "[presets]\nnew = op=flip:vertical\n")
        assert daemon.reload() == "reloaded\n"
        assert_same(daemon.process(FILE, "preset=new").pixels(), PIXELS[::-1])
        daemon.process(FILE, "preset=old").assert_problem(400, "bad_pipeline", "unknown preset")


def test_reload_names_what_needs_a_restart(site):
    with site.daemon("--timeout=9") as daemon:
        site.write("prismd.conf", "max-launch-ms = 7\ntimeout = 5\nlog-level = debug\n")
        assert [line for line in daemon.reload().splitlines() if "restart" in line] == [
            "warning: max-launch-ms has changed, which takes effect only after a restart"]
        assert daemon.status()["max_launch_ms"] != 7
        assert daemon.send(b"GET / HTTP/9.9\r\n\r\n").status >= 400
        assert "debug: " in daemon.log()


def test_reload_is_told_to_systemd(site):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(site.folder / "notify"))
        systemd.settimeout(60)
        with site.daemon(variables={"NOTIFY_SOCKET": systemd.getsockname()}) as daemon:
            daemon.reload()
            lines = (line for _ in range(9) for line in systemd.recv(999).splitlines())
            states = (line for line in lines if not line.startswith(b"STATUS="))
            assert [next(states) for _ in range(3)] == [b"READY=1", b"RELOADING=1", b"READY=1"]


@pytest.mark.concurrency
def test_requests_keep_their_site_across_reloads(site):
    site.write("prismd.conf", SIGNED)
    site.write("marks/logo.png", png_file.write(flat(0)))
    with site.daemon() as daemon, ThreadPoolExecutor(4) as pool:
        replies = []
        for level in range(1, 21):
            replies += [pool.submit(daemon.process, FILE, "preset=signed") for _ in range(4)]
            site.write("marks/logo.png", png_file.write(flat(level)))
            daemon.reload()
        for reply in replies:
            pixels = reply.result().pixels()
            assert pixels.min() == pixels.max() <= 20


def test_a_reload_closes_the_old_source_root(site, tmp_path_factory):
    old = tmp_path_factory.mktemp("old")
    site.write("prismd.conf", f"source-root = {old}")
    with site.daemon() as daemon:
        descriptors = Path(f"/proc/{daemon.child.pid}/fd")
        assert old in [each.resolve() for each in descriptors.iterdir()]
        site.write("prismd.conf", "source-root = .")
        daemon.reload()
        assert old not in [each.resolve() for each in descriptors.iterdir()]

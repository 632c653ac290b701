"""What `make install` and `make deb` deliver, tried outside the checkout."""

import gzip
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import png_file
from harness import PROGRAM, Daemon, environment, run

BUILD = PROGRAM.parent
SOURCE = Path(__file__).resolve().parents[2]
PIXELS = np.arange(36, dtype=np.uint8).reshape(3, 4, 3)
HAS_CLIENT = (BUILD / "prismctl").exists()

pytestmark = [
    pytest.mark.once,
    pytest.mark.skipif(not (BUILD / "config.status").exists() or not (BUILD / "Makefile").exists(),
                       reason="needs the folder in which prismd was built"),
]


def output(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def make(*arguments):
    return output("make", "-s", "-C", BUILD, *arguments, env=environment({"MAKEFLAGS": ""}))


def files_in(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}


def only(root, name):
    [path] = root.rglob(name)
    return path


def check_page(page, help_text, prefix="--", absent=()):
    flags = re.findall(r"^ +(?:-h, )?--([a-z0-9-]+)", help_text, re.M)
    assert "version" in flags
    text = page.read_text().replace("\\-", "-")
    terms = " ".join(re.findall(r"^\.TP\n(.*)", text, re.M))
    assert not re.search(r"^@|@\w+@|`", text, re.M)
    assert {flag for flag in flags if not re.search(rf"(\\fB| ){prefix}{flag}(\\fR| )", terms)
            } == set(absent)


def test_an_installation_serves_and_leaves_only_edited_settings(tmp_path):
    destination = f"DESTDIR={tmp_path}"
    make("install", destination)
    assert "served a request" in make("installcheck", destination)

    daemon_help = run("--help").stdout
    check_page(only(tmp_path, "prismd.8"), daemon_help)
    check_page(only(tmp_path, "prismd.conf.5"), daemon_help, "", ["check", "help", "version"])
    if HAS_CLIENT:
        check_page(only(tmp_path, "prismctl.1"), output(only(tmp_path, "bin/prismctl"), "--help"),
                   absent=["json", "stats"])

    settings = only(tmp_path, "etc/prismd.conf")
    settings.write_text("timeout = 5\n")
    make("install", destination)
    make("uninstall", destination)
    assert files_in(tmp_path) == {str(settings.relative_to(tmp_path))}
    assert settings.read_text() == "timeout = 5\n"


def check_contents(root):
    documents = {f"usr/share/doc/prismd/{page.name}" for page in SOURCE.glob("docs/*.md")}
    assert files_in(root) >= documents | {
        "etc/prismd.conf", "lib/systemd/system/prismd.service", "lib/systemd/system/prismd.socket",
        "usr/bin/prismd", "usr/share/doc/prismd/copyright",
        "usr/share/doc/prismd/examples/filters.d/vignette.cu",
        "usr/share/man/man5/prismd.conf.5.gz", "usr/share/man/man8/prismd.8.gz"}
    assert not HAS_CLIENT or files_in(root) >= {
        "usr/bin/prismctl", "usr/share/man/man1/prismctl.1.gz",
        "usr/share/bash-completion/completions/prismctl"}
    manual = root / "usr/share/doc/prismd"
    assert (manual / "README.md").exists()
    for page in manual.glob("*.md"):
        for target in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text()):
            assert (manual / target).exists(), f"{page.name} links to {target}"
    assert not (root / "usr/local").exists()
    unit = only(root, "prismd.service").read_text()
    assert "ExecStart=/usr/bin/prismd --config /etc/prismd.conf\n" in unit
    assert "/usr/local" not in unit
    assert b"\n.I /etc/prismd.conf\n" in gzip.decompress(only(root, "prismd.8.gz").read_bytes())
    assert b"\0/etc/prismd.conf\0" in (root / "usr/bin/prismd").read_bytes()


def check_control(control):
    assert (control / "conffiles").read_text() == "/etc/prismd.conf\n"
    depends = re.search(r"^Depends: (.*)", (control / "control").read_text(), re.M)[1]
    assert "libheif" in depends and "libseccomp" in depends
    assert "libmicrohttpd" in depends and not re.search("cuda|nvidia", depends)
    for script, action in [("postinst", "enable"), ("prerm", "stop"), ("postrm", "purge")]:
        for unit in ["prismd.service", "prismd.socket"]:
            assert re.search(f"{action} .*'{unit}'", (control / script).read_text())


# One test, since two processes cannot make the package at once.
@pytest.mark.skipif(not shutil.which("dh"), reason="needs debhelper")
def test_the_package_has_debians_paths_and_serves(tmp_path):
    built = os.stat(PROGRAM).st_mtime_ns
    make("deb")
    assert os.stat(PROGRAM).st_mtime_ns == built
    version = run("--version").stdout.split()[1]
    [package] = BUILD.glob(f"prismd_{version}_*.deb")
    root = tmp_path / "root"
    output("dpkg-deb", "--raw-extract", package, root)
    check_contents(root)
    check_control(root / "DEBIAN")
    with Daemon("--config", root / "etc/prismd.conf", program=root / "usr/bin/prismd") as daemon:
        tiff = daemon.process(png_file.write(PIXELS), "format=tiff").content()
        reply = daemon.process(tiff, "op=invert&format=png")
    assert np.array_equal(reply.pixels(), 255 - PIXELS)

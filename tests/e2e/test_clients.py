"""Runs the examples in docs/clients.md, as they stand there."""

import http.server
import importlib.util
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

import png_file
from harness import PATIENCE_SECONDS, Daemon
from images import assert_same, assert_within, decode, encode, noise, scene

pytestmark = pytest.mark.once

PAGE = (Path(__file__).parents[2] / "docs/clients.md").read_text()
FILES = dict(re.findall(r"^`([\w.]+)`:\n\n```\w+\n(.*?)^```", PAGE, re.M | re.S))
PIXELS = scene(400, 300)
PHOTO = encode(PIXELS)

# The program that each needs, and its command.
COMMANDS = {
    "curl": ("curl", ["sh", "thumbnail.sh"]),
    "python": (sys.executable, [sys.executable, "thumbnail.py"]),
    "node": ("node", ["node", "renditions.mjs"]),
    "erlang": ("escript", ["escript", "thumbnail.erl"]),
    "octave": ("octave-cli", ["octave-cli", "--no-history", "relief.m"]),
    "torch": (sys.executable, [sys.executable, "train.py"]),
    "numpy": (sys.executable, [sys.executable, "-c", (
        "import sys, numpy, loader; "
        "numpy.savez('loaded', *loader.load([(path, 10 + index) "
        "for index, path in enumerate(sys.argv[1:])]))")]),
}
THUMBNAILERS = ["curl", "python", "node", "erlang"]


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    tokens = tmp_path_factory.mktemp("clients") / "tokens"
    tokens.write_text("sesame\n")
    with Daemon("--token-file", tokens) as running:
        yield running


@pytest.fixture
def run(guarded, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)
    Path("photo.jpg").write_bytes(PHOTO)
    Path("photo.png").write_bytes(png_file.write(PIXELS))

    def run_example(language, *arguments, address=guarded.address, token="sesame", fails=False):
        program, command = COMMANDS[language]
        if not shutil.which(program):
            pytest.skip(f"needs {program}")
        variables = {"PRISMD_SERVER": f"http://{address}", "PRISMD_TOKEN": token, "no_proxy": "*"}
        result = subprocess.run([*command, *arguments], env=os.environ | variables, text=True,
                                capture_output=True, timeout=PATIENCE_SECONDS)
        assert (result.returncode != 0) == fails, result.stdout + result.stderr
        return result

    return run_example


@pytest.fixture
def busy_at_first(daemon):
    """The address of a proxy that answers its first request with 503, and passes on the rest."""
    class Proxy(http.server.BaseHTTPRequestHandler):
        refused = False

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            reply = daemon.request("POST", self.path, body, dict(self.headers))
            status, content = (reply.status, reply.body) if Proxy.refused else (503, b"{}")
            Proxy.refused = True
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.send_header("Content-Type", reply.headers["Content-Type"])
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    with http.server.HTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def assert_thumbnail(daemon):
    expected = daemon.process(PHOTO, "op=thumbnail:256&format=png").pixels()
    assert_same(png_file.read(Path("thumbnail.png").read_bytes()), expected)


def test_every_example_is_run():
    started = {command[-1] for _, command in COMMANDS.values()}
    assert set(FILES) - started == {"prismd.py", "loader.py", "prismd.m"}
    assert PAGE.count("```") == 2 * (len(FILES) + 1)  # the one more sets PRISMD_SERVER


@pytest.mark.parametrize("language", THUMBNAILERS)
def test_it_makes_a_thumbnail(run, daemon, language):
    run(language)
    assert_thumbnail(daemon)
    if language == "node":
        assert decode(Path("icon.jpg").read_bytes()).shape == (64, 64, 3)


@pytest.mark.parametrize("language", THUMBNAILERS)
def test_it_tries_again_after_503_and_needs_no_token(run, daemon, busy_at_first, language):
    run(language, address=busy_at_first, token="")
    assert_thumbnail(daemon)


@pytest.mark.parametrize("language", THUMBNAILERS)
def test_it_reports_a_damaged_file(run, language):
    Path("photo.jpg").write_bytes(PHOTO[:len(PHOTO) // 2])
    assert "damaged_image" in run(language, fails=True).stderr
    assert not Path("thumbnail.png").exists()


@pytest.mark.parametrize("language", [*THUMBNAILERS, "octave"])
def test_it_reports_a_server_that_is_down(run, language):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = run(language, address=f"127.0.0.1:{deaf.getsockname()[1]}", fails=True)
    assert re.search("refused|connect", result.stderr, re.I)


def test_octave_filters_a_matrix(run):
    run("octave")
    sobel = np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]])[..., None] / 4
    expected = ndimage.correlate(PIXELS.astype(float), sobel, mode="nearest") + 128
    assert_within(decode(Path("relief.png").read_bytes()), expected.clip(0, 255), 1)


def test_octave_reports_a_refusal(run):
    assert "bad_token" in run("octave", token="wrong", fails=True).stderr
    assert not Path("relief.png").exists()


def test_the_loader_keeps_labels_with_their_images(run, daemon):
    files = {"photo.jpg": PHOTO, "cut.jpg": PHOTO[:900], "empty.jpg": b"", "notes.txt": b"text",
             "grey.png": png_file.write(noise(50, 70, 1)),
             "clear.png": png_file.write(noise(30, 20, 4))}
    for name, content in files.items():
        Path(name).write_bytes(content)
    Path("link.jpg").symlink_to("photo.jpg")
    warnings = run("numpy", *files, "link.jpg").stderr
    assert all(name in warnings for name in ["cut.jpg", "empty.jpg", "notes.txt"])

    images, labels = np.load("loaded.npz").values()
    assert labels.tolist() == [10, 14, 15, 16]
    assert (images.shape, images.dtype) == ((4, 3, 224, 224), np.float32)
    for image, name in zip(images, ["photo.jpg", "grey.png", "clear.png", "photo.jpg"]):
        reply = daemon.process(files[name], "op=resize:224:224:cover&channels=rgb&format=png")
        levels = (image.transpose(1, 2, 0) * [0.229, 0.224, 0.225] + [0.485, 0.456, 0.406]) * 255
        assert_within(levels, reply.pixels(), 1)


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs python3-torch")
def test_the_loader_feeds_pytorch(run):
    for name, content in {"cat/a.jpg": PHOTO, "cat/b.jpg": PHOTO[:900], "dog/c.jpg": PHOTO}.items():
        Path("photos", name).parent.mkdir(parents=True, exist_ok=True)
        Path("photos", name).write_bytes(content)
    assert re.fullmatch(r"torch.Size\(\[2, 3, 224, 224\]\) \[(0, 1|1, 0)\]\n", run("torch").stdout)

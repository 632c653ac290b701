"""prismctl's command line, and its work on single files."""

import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import Daemon, environment
from prismctl_rig import CLIENT, contents, fill, needs_client, picture, prismctl, relay

pytestmark = needs_client
IMAGE = picture(0)
COMPLETION = Path(__file__).resolve().parents[2] / "packaging/completions/prismctl"
SIZES = {"renditions": {"small": "op=resize:4&format=jpeg", "large": "op=resize:8"}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill(tmp_path, {"in.png": IMAGE})
    return tmp_path


@pytest.mark.parametrize("words, name, query", [
    ("out.jpg --op blur:2 --op invert --quality=50", "out.jpg",
     "op=blur:2&op=invert&quality=50&format=jpeg"),
    ("out.jpg --quality 100 --max-bytes 700", "out.jpg", "quality=100&max_bytes=700&format=jpeg"),
    ("out.JPEG --progressive", "out.JPEG", "format=jpeg&progressive=true"),
    ("out.jpg --jpeg.progressive --jpeg.quality 40 --avif.effort=3", "out.jpg",
     "format=jpeg&progressive=true&quality=40"),
    ("out.bin --format npy --dtype float32", "out.bin", "format=npy&dtype=float32"),
    ("new/ --format jpeg", "new/in.jpg", "format=jpeg"),
    ("out --preset soft", "out", "preset=soft"),
    ('out.png --pipeline {"ops":["convolve:1e+0,2,1"]}', "out.png", "op=convolve:1,2,1"),
])
def test_a_file_gets_the_daemons_result(daemon, folder, words, name, query):
    assert prismctl(daemon, "process", "in.png", *words.split()) == (b"", "")
    assert contents(folder) == {"in.png": IMAGE, name: daemon.process(IMAGE, query).content()}


def test_a_large_upload_that_is_cut_off_starts_again(daemon, tmp_path):
    file = picture(1) + random.Random(1).randbytes(12 << 20)  # more than a socket holds

    def hang_up_twice(request, number):
        if number == 2:
            request.answer(503, b"", missing=1)
        request.close_connection = True
        if number > 2:
            request.pass_on()

    (tmp_path / "in.png").write_bytes(file)
    with relay(daemon, hang_up_twice, cuts=[100_000, 1]) as server:
        prismctl(server, "process", tmp_path / "in.png", tmp_path / "out.png")
    assert [request.body == file for request in server.requests] == [False, False, True]


def test_a_local_server_is_not_reached_through_a_proxy(daemon):
    with relay(daemon) as proxy:
        prismctl(daemon, "process", "-", "-", given=picture(1),
                 variables={"http_proxy": f"http://{proxy.address}", "no_proxy": ""})
    assert proxy.requests == []


def test_pipes(daemon):
    output, _ = prismctl(daemon, "process", "-", "-", "--op", "invert", given=IMAGE)
    assert output == daemon.process(IMAGE, "op=invert").content()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_pipeline_too_long_for_a_url(daemon, folder, encoding):
    pipeline = {"ops": [{"op": "convolve", "kernel": [[0.000123456789] * 99] * 99}]}
    (folder / "big.json").write_text(json.dumps(pipeline), encoding)
    if encoding == "utf-16":
        _, messages = prismctl(daemon, "process", "in.png", "-", "--pipeline=big.json", status=2)
        assert "UTF-8" in messages
    else:
        output, _ = prismctl(daemon, "process", "in.png", "-", "--pipeline=big.json")
        assert output == daemon.process(IMAGE, pipeline).content()


def test_renditions_land_beside_the_output(daemon, folder):
    prismctl(daemon, "process", "in.png", "out/a.png", "--pipeline", json.dumps(SIZES))
    assert contents(folder / "out") == {
        "a.small.jpg": daemon.process(IMAGE, "op=resize:4&format=jpeg").content(),
        "a.large.png": daemon.process(IMAGE, "op=resize:8").content()}


@pytest.mark.parametrize("words, status, cause", [
    ("", 2, "name a command"),
    ("proces in.png out.png", 2, "unknown command 'proces'"),
    ("process in.png", 2, "usage: prismctl process IN OUT"),
    ("process in.png out.png --op blur 2", 2, "'2' is one word too many"),
    ("process in.png out.png --formt png", 2, "did you mean --format"),
    ("process in.png out.png --op", 2, "needs a value"),
    ("process in.png out.png --jobs 0", 2, "from 1 to"),
    ("process in.png out.png --op blurr:2", 2, "blurr"),
    ("process in.png out.png --pipeline {ops}", 2, "not JSON"),
    ("process in.png out.bmp", 2, "--format"),
    ("process in.png in.png", 2, "never overwritten"),
    ("process in.png link.png", 2, "never overwritten"),
    ("process in.png .", 2, "never overwritten"),
    ("process in.png - --pipeline " + json.dumps(SIZES).replace(" ", ""), 2, "several files"),
    ("process . -", 2, "must be one too"),
    ("process . .", 2, "is the input folder"),
    ("process absent.png out.png", 1, "absent.png: No such file"),
    ("process - out.png", 1, "empty"),
    ("process in.png /dev/full", 1, "No space"),
    ("status --server unix:absent", 1, "unix:absent: Could"),
    ("status --server unix:absent", 1, "start prismd"),
    ("process in.png out.png --png.quality 50", 2, "png has no quality"),
    ("process in.png out.png --avif.qualty 50", 2, "did you mean --avif.quality"),
    ("process in.png out.png --avif.quality 0", 2, "avif.quality must be"),
    ("ops nothing", 2, "unknown operation"),
])
def test_a_mistake_is_named_and_harms_nothing(daemon, folder, words, status, cause):
    os.link("in.png", "link.png")
    output, messages = prismctl(daemon, *words.split(), status=status)
    assert cause in messages and not output
    assert contents(folder) == {"in.png": IMAGE, "link.png": IMAGE}


def test_info_goes_on_after_a_bad_file(daemon, folder):
    fill(folder, {"bad.png": b"words"})
    output, messages = prismctl(daemon, "info", "bad.png", "in.png", "-", "--stats", given=IMAGE,
                                status=1)
    lines = [json.loads(line) for line in output.splitlines()]
    assert [(line["file"], line["width"], len(line["stats"])) for line in lines] == [
        ("in.png", 12, 3), ("-", 12, 3)]
    assert messages.startswith("prismctl: bad.png: ")


def test_ops_and_status(daemon):
    names = [each["name"] for each in daemon.request("GET", "/v1/ops").json()["ops"]]
    assert [line.split()[0] for line in prismctl(daemon, "ops")[0].decode().splitlines()] == names
    assert b"sigma" in prismctl(daemon, "ops", "BLUR")[0]
    assert json.loads(prismctl(daemon, "ops", "blur", "--json")[0])["name"] == "blur"
    output, _ = prismctl(daemon, "status", "--server", f"http://{daemon.address}/")
    assert json.loads(output)["backend"] == daemon.backend


def test_a_page_that_is_no_image_is_not_saved(daemon, folder):
    with relay(daemon, lambda request, _: request.answer(200, b"<html>")) as server:
        assert "is that prismd?" in prismctl(server, "process", "in.png", "out.png", status=1)[1]
    assert contents(folder) == {"in.png": IMAGE}


def test_tokens_on_a_unix_socket(folder):
    token = "0123456789abcdef0123456789abcdef"
    (folder / "tokens").write_bytes(f"\ufeff# ours\r\n{token}\r\n".encode())
    words = ["process", "in.png", "-"]
    with Daemon("--token-file", "tokens", listen="unix:socket") as daemon:
        assert "needs a token" in prismctl(daemon, *words, status=1)[1]
        _, messages = prismctl(daemon, *words, "--token", "mistyped", status=1)
        assert "does not accept" in messages and "mistyped" not in messages
        outputs = {prismctl(daemon, *words, "--token", token)[0],
                   prismctl(daemon, *words, "--token-file", "tokens")[0],
                   prismctl(daemon, *words, variables={"PRISMD_TOKEN": f"{token}\n"})[0]}
    assert [output[:4] for output in outputs] == [b"\x89PNG"]


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_https_needs_a_trusted_certificate():
    subprocess.run("openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout key -out cert "
                   "-addext subjectAltName=IP:127.0.0.1".split(), check=True, capture_output=True)
    with Daemon("--tls-cert", "cert", "--tls-key", "key") as daemon:
        words = ["process", "in.png", "-", "--server", f"https://{daemon.address}"]
        assert "--cacert" in prismctl(daemon, *words, status=1)[1]
        assert prismctl(daemon, *words, "--cacert", "cert")[0].startswith(b"\x89PNG")


@pytest.mark.once
@pytest.mark.parametrize("line, offers", [
    ("", "process info ops status"),
    ("process a b --qu", "--quality --quiet"),
    ("process --format ", "jpeg png webp gif avif tiff npy"),
    ("process --depth ", "1 8 16"),
    ("process a b --pa", "--page --palette --partial"),
    ("process --dtype f", "float16 float32"),
    ("process --op bl", "blur"),
    ("process ", ""),
])
def test_bash_completion(daemon, line, offers):
    script = ('source "$1"; COMP_LINE="prismctl $3"; COMP_POINT=${#COMP_LINE}; '
              '_prismctl "$2" "$5" "$4"; echo "${COMPREPLY[*]}"')
    output = subprocess.check_output(
        ["bash", "-c", script, "bash", COMPLETION, CLIENT, line,
         *f"prismctl {line}".split(" ")[-2:]],
        env=environment({"PRISMD_SERVER": daemon.address, "no_proxy": "*"}), text=True)
    assert set(offers.split()) <= set(output.split()) and bool(offers) == bool(output.strip())

"""A codec that misbehaves harms nothing; tests/support/hostile_codec.c has its deeds."""

import io
import os
import shutil
import signal
import socket
import struct
import subprocess
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import png_file
from broker import Broker, finish, wait_until_connected
from harness import PROGRAM, Daemon, environment, form, run, wait_for
from images import assert_same, scene
from processes import MemoryWatch, children, descendants, read_proc

PROGRAMS = PROGRAM.parent / "libexec/prismd"
SECRET = b"another request's"
SECRET_PIXELS = np.resize(np.frombuffer(SECRET, np.uint8), (512, 32 * len(SECRET), 1))
MEBIBYTE = 1 << 20


def cue(text):
    return b"\0\0\1\0\1\0" + text.encode()


def install(folder, replacements):
    """A copy of the daemon, with some of its sandbox's programs replaced or missing."""
    programs = folder / "libexec/prismd"
    shutil.copytree(PROGRAMS, programs)
    for name, program in replacements.items():
        (programs / name).unlink()
        if program:
            shutil.copy(program, programs / name)
    (folder / "bin").mkdir()
    return Path(shutil.copy(PROGRAM, folder / "bin"))


def webp(daemon, pixels):
    return daemon.process(png_file.write(pixels), "format=webp&lossless=true").content()


class Bystander:
    """Sends good requests through the sandbox for as long as it is open, and checks each."""

    def __init__(self, daemon):
        self.daemon = daemon
        self.file = webp(daemon, SECRET_PIXELS)
        self.done = threading.Event()
        self.pool = ThreadPoolExecutor(1)

    def ask(self):
        reply = self.daemon.process(self.file, "format=png&channels=gray")
        assert_same(reply.pixels(), SECRET_PIXELS)

    def keep_asking(self):
        while not self.done.wait(0.01):
            self.ask()

    def __enter__(self):
        self.ask()
        self.asking = self.pool.submit(self.keep_asking)
        return self

    def __exit__(self, *exception):
        self.done.set()
        self.pool.shutdown()
        self.asking.result()
        self.ask()


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    hostile = PROGRAM.parent / "tests/support/hostile_codec"
    return install(tmp_path_factory.mktemp("hostile"),
                   {"prismd-ico": hostile, "prismd-tiff": hostile})


@pytest.fixture(scope="module")
def host(program):
    with Daemon("--threads", "2", program=program, variables={"SECRET": "yes"}) as daemon:
        yield daemon


@pytest.fixture
def hostile(host):
    with Bystander(host):
        yield host


@pytest.fixture(scope="module")
def impatient(program):
    with Daemon("--threads", "1", "--timeout", "2", program=program) as daemon:
        yield daemon


def exits(daemon, outcome, format="ico"):
    line = f'prismd_codec_processes_total{{format="{format}",outcome="{outcome}"}} '
    page = daemon.request("GET", "/metrics").content().decode()
    return int(page.split(line)[1].split()[0])


def is_running(pid):
    return ") R " in read_proc(f"/proc/{pid}/stat")


def test_restrictions_are_reported(daemon):
    sandbox = daemon.status()["sandbox"]
    assert set(sandbox["formats"]) == set(daemon.status()["formats"]) - {"jpeg", "png", "gif",
                                                                         "npy"}
    assert {"seccomp", "memory_limit", "deadline"} <= set(sandbox["restrictions"])
    assert ", ".join(sandbox["restrictions"]) in run("--check", "--backend", "cpu").stdout


def test_daemon_loads_none_of_the_parsers(daemon):
    maps = read_proc(f"/proc/{daemon.child.pid}/maps")
    assert "libjpeg" in maps
    libraries = "libheif", "libavif", "libtiff", "libgdk_pixbuf", "libjxl", "librsvg"
    assert not [name for name in libraries if name in maps]


@pytest.mark.parametrize("stage", ["probe", "decode"])
@pytest.mark.parametrize("deed", ["crash", "exit", "blame-device"])
def test_crash_is_that_requests_422_and_is_counted_and_logged(hostile, stage, deed):
    crashes, logged = hostile.status()["sandbox"]["crashes"], len(hostile.log())
    hostile.process(cue(f"{stage} {deed}")).assert_problem(422, "damaged_image", "ICO.*crashed")
    assert hostile.status()["sandbox"]["crashes"] == crashes + 1
    wait_for(lambda: "ICO decoder crashed" in hostile.log()[logged:])


@pytest.mark.parametrize("lie", [
    "probe format", "probe width", "probe channels", "probe depth", "probe orientation",
    "probe frames", "probe booking", "probe metadata", "decode short"])
def test_impossible_answer_is_a_crash(hostile, lie):
    hostile.process(cue(lie), "metadata=keep").assert_problem(422, "damaged_image", "crashed")


def test_crash_fails_one_item_of_a_batch(hostile):
    cues = ["", "probe crash", "decode crash", ""] * 30
    body, headers = form(*((f'name="file"; filename="{index}.ico"', cue(text))
                           for index, text in enumerate(cues)))
    reply = hostile.request("POST", "/v1/batch?op=thumbnail:8", body, headers)
    with tarfile.open(fileobj=io.BytesIO(reply.content())) as results:
        names = results.getnames()
    assert names == [f"{index}.png" for index, text in enumerate(cues) if not text] + [
        "manifest.json"]


def test_crash_is_422_by_reference_too(program, tmp_path):
    (tmp_path / "bad.ico").write_bytes(cue("probe crash"))
    with Daemon("--source-root", tmp_path, program=program) as daemon:
        for target in ("/v1/process?source=", "/v1/info?source=", "/imgproxy/x/w:8/plain/"):
            assert daemon.request("GET", f"{target}local:///bad.ico").status == 422
        assert daemon.status()["sandbox"]["crashes"] == 3


@pytest.mark.parametrize("stage", ["probe", "decode"])
def test_job_that_crashes_its_codec_is_not_tried_again(program, tmp_path, tmp_path_factory, stage):
    (tmp_path / "bad.ico").write_bytes(cue(f"{stage} crash"))
    (tmp_path / "good.ico").write_bytes(cue(""))
    with Broker(tmp_path_factory.mktemp("broker")) as broker, Daemon(
            "--nats", broker.url, "--source-root", tmp_path, "--destination-root", tmp_path,
            program=program) as daemon:
        wait_until_connected(daemon)
        bad, good = (finish(daemon, source=f"{url}.ico", destination=f"{url}.png")
                     for url in ("local:///bad", "local:///good"))
        assert (bad["state"], bad["status"], bad["attempt"]) == ("failed", 422, 1)
        assert good["state"] == "done"
        assert daemon.status()["sandbox"]["crashes"] == 1


def test_bytes_after_the_picture_are_not_read(hostile):
    assert not hostile.process(cue("decode long")).pixels().any()


def test_refusal_is_plain_text_of_bounded_length(hostile):
    reply = hostile.process(cue("probe shout"))
    reply.assert_problem(422, "damaged_image", r"^line\?\?break \?\[31m \? {400,500}$")


@pytest.mark.once
@pytest.mark.parametrize("stage", ["probe", "decode"])
def test_memory_ends_at_the_booking(hostile, stage):
    with MemoryWatch(hostile.child.pid) as before:
        hostile.process(cue("")).content()
    with MemoryWatch(hostile.child.pid) as during:
        hostile.process(cue(f"{stage} allocate")).assert_problem(413, "image_too_large", "memory")
    assert during.peak < before.peak + 64 * MEBIBYTE


@pytest.mark.parametrize("deed", ["read /etc/passwd", "read /proc/self/maps", "socket", "fork",
                                  "unlimit", "code", "share", "environment", "descriptors",
                                  "remember"])
def test_forbidden_deed_fails(hostile, deed):
    for _ in range(3):
        assert not hostile.process(cue(f"decode {deed}")).pixels().any()


def test_codec_can_neither_create_a_file_nor_signal_the_daemon(hostile, tmp_path):
    for deed in f"create {tmp_path}/made", f"signal {hostile.child.pid}":
        assert not hostile.process(cue(f"decode {deed}")).pixels().any()
    assert not list(tmp_path.iterdir())


def test_uninitialised_memory_holds_nothing_of_another_request(hostile):
    for _ in range(10):
        hostile.process(cue("decode keep ") + SECRET * 200).content()
        found = hostile.process(cue("decode scavenge")).pixels().tobytes()
        assert found.startswith(cue("decode scavenge"))
        assert SECRET not in found


def test_encoder_sees_nothing_between_the_rows(hostile):
    black = png_file.write(np.zeros((2000, 1, 1), np.uint8))
    for _ in range(10):
        seen = hostile.process(black, "format=tiff").content()[4:]
        assert len(seen) == 2000 * 128 and not any(seen)


@pytest.mark.parametrize("quality, cause", [
    (1, "crashed"), pytest.param(3, "memory", marks=pytest.mark.once), (4, "crashed"),
    (5, "crashed")])
def test_encoder_that_fails_or_lies_is_refused(hostile, quality, cause):
    reply = hostile.process(png_file.write(scene(64, 64)), f"format=tiff&quality={quality}")
    reply.assert_problem(422, "unencodable", cause)


@pytest.mark.once
def test_header_that_spins_is_refused_before_the_deadline(hostile):
    reply = hostile.request("POST", "/v1/info", cue("probe spin"))
    reply.assert_problem(413, "image_too_large", "header takes over")


@pytest.mark.once
@pytest.mark.parametrize("file, query", [
    (cue("decode spin"), ""), (cue("probe hang"), ""),
    (png_file.write(scene(64, 64)), "format=tiff&quality=2")], ids=["decode", "probe", "encode"])
def test_endless_work_is_killed_at_its_deadline_and_lets_others_pass(impatient, file, query):
    with ThreadPoolExecutor(3) as pool, Bystander(impatient):
        endless = [pool.submit(impatient.process, file, query) for _ in range(3)]
        for each in endless:
            reply = each.result()
            assert reply.status in (503, 504), reply
    assert 504 in [each.result().status for each in endless]
    wait_for(lambda: not any(map(is_running, descendants(impatient.child.pid))))
    wait_for(lambda: impatient.status()["memory"]["jobs"]["used"] == 0)


def test_work_ends_when_its_client_leaves(program):
    with Daemon("--timeout", "600", program=program) as daemon:
        file = cue("decode spin")
        with daemon.open_socket() as connection:
            connection.sendall(b"POST /v1/process HTTP/1.1\r\nHost: localhost\r\n"
                               b"Content-Length: %d\r\n\r\n%s" % (len(file), file))
            wait_for(lambda: exits(daemon, "interrupted") == 1)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        wait_for(lambda: daemon.status()["queue"]["failed"] == 1)
        wait_for(lambda: not any(map(is_running, descendants(daemon.child.pid))))


def test_killed_zygotes_and_idle_children_are_replaced():
    with Daemon() as daemon:
        file = webp(daemon, scene(32, 32))
        for generation in children, descendants:
            victims = generation(daemon.child.pid)
            for pid in victims:
                kill(pid)
            wait_for(lambda: all(map(is_gone, victims)))
            assert_same(daemon.process(file, "format=png").pixels(), scene(32, 32))
        assert daemon.status()["sandbox"]["crashes"] == 0


def test_codec_that_is_killed_from_outside_does_not_blame_the_file(program):
    with Daemon("--timeout", "600", program=program) as daemon, ThreadPoolExecutor(1) as pool:
        reply = pool.submit(daemon.process, cue("decode spin"))
        wait_for(lambda: exits(daemon, "interrupted") == 1)
        while not reply.done():
            for zygote in children(daemon.child.pid):
                for pid in filter(is_running, children(zygote)):
                    kill(pid)
        reply.result().assert_problem(503, "overloaded")
        assert daemon.status()["sandbox"]["crashes"] == 0


def kill(pid):
    try:
        os.kill(pid, signal.SIGKILL)
    except ProcessLookupError:
        pass


def is_gone(pid):
    status = read_proc(f"/proc/{pid}/stat")
    return not status or ") Z " in status


def test_signal_to_the_whole_group_leaves_the_codecs_running():
    with Daemon() as daemon:
        family = descendants(daemon.child.pid)
        for pid in family:
            os.kill(pid, signal.SIGTERM)
        webp(daemon, scene(32, 32))
        assert set(children(daemon.child.pid)) <= set(family)


def test_nothing_outlives_a_killed_daemon(program):
    with Daemon(program=program) as daemon, ThreadPoolExecutor(1) as pool:
        pool.submit(daemon.process, cue("decode spin"))
        wait_for(lambda: exits(daemon, "interrupted") == 1)
        family = descendants(daemon.child.pid)
        daemon.exit_status = -signal.SIGKILL
        daemon.child.kill()
        wait_for(lambda: all(map(is_gone, family)))


@pytest.mark.parametrize("replacement, cause", [(None, "no libexec/prismd/prismd-ico"),
                                                ("/bin/false", "prismd-ico does not start")])
def test_broken_installation_does_not_start(tmp_path, replacement, cause):
    program = install(tmp_path, {"prismd-ico": replacement})
    result = subprocess.run([program, "--listen", "127.0.0.1:0", "--backend", "cpu"],
                            env=environment(), capture_output=True, text=True)
    assert result.returncode == 2 and cause in result.stderr

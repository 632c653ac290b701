"""prismctl on folders of images: names, failures, a troubled server, and resuming."""

import json
import os
import pty
import re
import resource
import signal
import threading
import time
from contextlib import suppress

import pytest

from harness import PATIENCE_SECONDS, Daemon, wait_for
from prismctl_rig import (RECORD, contents, fill, finish, needs_client, picture, prismctl, relay,
                          start)

pytestmark = needs_client
INVERT = ["process", "in", "out", "--op", "invert"]


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def album(daemon):
    inputs = {f"{index % 3}/{index:02}.png": picture(index) for index in range(40)}
    return inputs, {name: daemon.process(image, "op=invert").content()
                    for name, image in inputs.items()}


@pytest.fixture
def results(root, album):
    """Of inverting the album, which is then in the folder `in`."""
    fill(root / "in", album[0])
    return album[1]


def test_images_that_prismd_cannot_read_are_left_out(daemon, root):
    fill(root / "in", dict.fromkeys(["a.png", "b.jp2", "c.psd", "d.npy"], picture(0)))
    prismctl(daemon, *INVERT)
    assert list(contents(root / "out")) == ["a.png"]


def test_odd_names_and_namesakes_all_survive(daemon, root):
    stems = ["a b", "-x", "100%25 #?&", "żółw/写真", "two\nlines", "\udcff\udce9", "q\"'$(x)\\",
             "v1.2", "n" * 251]
    names = {f"{stem}.png": f"{stem}.jpg" for stem in stems} | {
        "UP.PNG": "UP.jpg", "a.png": "a.png.jpg", "a.jpg": "a.jpg", "a.png.gif": "a.png.gif.jpg"}
    inputs = fill(root / "in", {name: picture(seed) for seed, name in enumerate(names)})
    fill(root / "in", {"notes.txt": b"words", "._a.jpg": b"finder"})
    (root / "in/loop").symlink_to(".")
    os.mkfifo("in/pipe.png")
    _, messages = prismctl(daemon, "process", "in", "out", "--format", "jpeg")
    assert re.fullmatch(r"prismctl: 13 done in .* s, 4 left out; .*\n", messages)
    assert contents(root / "out") == {
        names[name]: daemon.process(image, "format=jpeg").content()
        for name, image in inputs.items()}


@pytest.mark.parametrize("folder, flag, name", [
    ("h.webp", "--format=webp", "h.png.webp"), ("h.npy", "--format=npy", "h.png.npy"),
    ("h.s.jpg", '--pipeline={"renditions": {"s": "format=jpeg"}}', "h.png.s.jpg")])
def test_a_result_does_not_take_a_folders_name(daemon, root, folder, flag, name):
    fill(root / "in", {"h.png": picture(0), f"{folder}/x.png": picture(1)})
    assert "2 done" in prismctl(daemon, "process", "in", "out", flag)[1]
    assert set(os.listdir("out")) == {RECORD, folder, name}


def test_bad_files_fail_alone_and_are_listed(daemon, root, results):
    fill(root / "in", {"cut.png": picture(0)[:150], "empty.jpg": b"", "\x1b[2J.png": b"words"})
    (root / "in/gone.png").symlink_to("nowhere")
    _, messages = prismctl(daemon, *INVERT, "--jobs=12", "--threads=3", status=1)
    *failures, totals = messages.splitlines()
    assert [line.split(": ")[1] for line in failures] == [
        "in/\\x1b[2J.png", "in/cut.png", "in/empty.jpg", "in/gone.png"]
    assert re.search("40 done .* 4 failed", totals)
    assert contents(root / "out") == results


def test_a_bad_pipeline_stops_the_run_at_once(daemon, results):
    with relay(daemon) as server:
        _, messages = prismctl(server, *INVERT, "--op", "blur:9999", status=2)
    assert len(messages.splitlines()) == 1 and "sigma" in messages
    assert not server.requests


def test_a_pipeline_that_misses_one_image_fails_only_that(daemon, root):
    large = daemon.process(picture(0), "op=resize:60").content()
    fill(root / "in", {"a.png": picture(0), "b.png": large})
    assert "in/a.png" in prismctl(daemon, "process", "in", "out", "--op=crop:4:4:20:20",
                                  status=1)[1]
    assert list(contents(root / "out")) == ["b.png"]


def test_inputs_are_never_overwritten(daemon, root):
    inputs = fill(root, {"in/a.png": picture(0), "in/in/a.png": picture(1), "b.png": picture(2)})
    (root / "in/b.png").symlink_to("../b.png")
    _, messages = prismctl(daemon, "process", "in", ".", "--op=invert", "--overwrite", status=1)
    assert "among the inputs" in messages and "leads into the output" in messages
    assert contents(root).items() >= inputs.items() and (root / "a.png").exists()


def test_an_output_inside_the_input_is_not_searched(daemon, root, results):
    for _ in range(2):
        prismctl(daemon, "process", "in", "in/out", "--op=invert")
        assert contents(root / "in/out") == results


def test_finished_files_are_skipped_unless_overwritten(daemon, root, results):
    prismctl(daemon, *INVERT)
    for name in list(results)[30:]:
        (root / "out" / name).unlink()
    fill(root / "out", {"0/00.png": b""})
    with relay(daemon) as server:
        assert re.search("11 done .* 29 skipped", prismctl(server, *INVERT)[1])
        assert len(server.requests) == 11 and contents(root / "out") == results
        assert re.search(" 0 done .* 40 skipped", prismctl(server, *INVERT)[1])
        assert len(server.requests) == 11
    assert "40 done" in prismctl(daemon, *INVERT, "--overwrite")[1]
    assert contents(root / "out") == results


def test_a_missing_rendition_is_made_again(daemon, root, results):
    words = [*INVERT, "--pipeline", json.dumps({"renditions": {"s": "format=jpeg", "l": {}}})]
    prismctl(daemon, *words)
    whole = contents(root / "out")
    assert len(whole) == 80 and whole["1/07.l.png"] == results["1/07.png"]
    os.remove("out/1/07.l.png")
    os.remove("out/2/08.s.jpg")
    assert re.search("2 done .* 38 skipped", prismctl(daemon, *words)[1])
    assert contents(root / "out") == whole


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_run_is_completed_by_the_next(daemon, root, results, ending):
    is_over = threading.Event()

    def drafts():
        return {str(path.relative_to(root / "out")) for path in root.glob("out/*/.*.part")}

    def stall_midway(request, number):
        if number <= 15:
            return request.pass_on()
        request.answer(200, request.ask_daemon().body[:100], missing=1)
        is_over.wait(PATIENCE_SECONDS)

    with relay(daemon, stall_midway) as server:
        child = start(server, *INVERT, "--jobs=4")
        wait_for(lambda: len(server.requests) == 19 and len(drafts()) == 4
                 and len(list(root.glob("out/*/*.png"))) == 15)
        assert "another prismctl" in prismctl(daemon, *INVERT, status=1)[1]
        child.send_signal(ending)
        finish(child, -ending)
        is_over.set()
    assert len(drafts()) == (4 if ending == signal.SIGKILL else 0)
    so_far = {name: file for name, file in contents(root / "out").items() if name not in drafts()}
    assert len(so_far) == 15 and so_far.items() <= results.items()
    folder = 0 if ending == signal.SIGKILL else 2  # one that is finished, or one with work left
    fill(root / "out", {f"{folder}/.prismctl-0123.part": b"of an input that has been removed"})
    assert re.search("25 done .* 15 skipped", prismctl(daemon, *INVERT)[1])
    assert contents(root / "out") == results


@pytest.mark.parametrize("limit, file", [(99, RECORD), (999, "0/00.png")])
def test_a_failed_write_stops_the_run_and_leaves_no_part(daemon, root, results, limit, file):
    _, messages = prismctl(
        daemon, *INVERT, "--op=resize:99", status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert messages == f"prismctl: out/{file}: File too large\n"
    assert contents(root / "out") == {}
    prismctl(daemon, *INVERT)
    assert contents(root / "out") == results


def test_requests_are_fitted_to_the_limit_on_open_files(daemon, root, results):
    _, messages = prismctl(daemon, *INVERT, "--jobs=40",
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40)))
    assert "sending 4 requests at once, not 40; raise ulimit -n" in messages
    assert contents(root / "out") == results


@pytest.mark.parametrize("first", [2, 50])
def test_a_reply_may_come_in_pieces(daemon, root, results, first):
    def trickle(request, _):
        body = request.ask_daemon().body
        request.answer(200, body[:first], missing=len(body) - first)
        time.sleep(0.01)
        request.wfile.write(body[first:])

    with relay(daemon, trickle) as server:
        prismctl(server, *INVERT)
    assert contents(root / "out") == results


def test_the_server_can_read_the_tree_itself(root, results):
    fill(root / "in", {"50% & more+/é #1?.png": picture(0)})
    with Daemon("--source-root", root) as daemon, relay(daemon) as server:
        prismctl(server, *INVERT, "--source=local:///in")
        assert {request.body for request in server.requests} == {b""}
        messages = prismctl(server, *INVERT, "--overwrite", "--source=local:///im/", status=1)[1]
    assert contents(root / "out") == results | {"50% & more+/é #1?.png": results["0/00.png"]}
    assert re.search("stopped, since .* first files.*local:///im/", messages.splitlines()[-1])
    assert len(server.requests) < 2 * len(results), "a wrong URL stops the run"


@pytest.mark.parametrize("size, time, status", [
    (999, 7_000_000_005, 0), (999, 7_000_000_000, 0), (999, 7_000_000_006, 1),
    (999, 8_000_000_005, 1), (998, 7_000_000_005, 1)])
def test_a_source_that_holds_other_files_is_refused(root, size, time, status):
    fill(root, {"in/a.png": picture(0).ljust(999, b"\0"), "y/a.png": picture(0).ljust(size, b"\0")})
    os.utime("in/a.png", ns=(0, 7_000_000_005))
    os.utime("y/a.png", ns=(0, time))
    with Daemon("--source-root", root) as daemon:
        _, messages = prismctl(daemon, *INVERT, "--source=local:///y", status=status)
    assert ("local:///y/a.png differs" in messages) == bool(status)
    assert len(contents(root / "out")) == 1 - status


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_ended_run_resets_its_connections_so_that_the_work_stops(daemon, results, ending):
    causes = []

    def await_end(request, _):
        try:
            causes.append(request.connection.recv(1))
        except ConnectionResetError:
            causes.append("reset")

    with relay(daemon, await_end) as server:
        child = start(server, *INVERT,
                      preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        wait_for(lambda: server.requests)
        child.send_signal(ending)
        finish(child, -ending)
        wait_for(lambda: causes)
    assert causes == ["reset"]


def test_refusals_and_lost_connections_are_ridden_out(daemon, root, results):
    def misbehave(request, number):
        if number in (1, 2) or 10 <= number < 20:
            request.answer(503, b"")
        elif number == 25:
            request.close_connection = True
        elif number == 30:
            request.answer(200, request.ask_daemon().body[:100], missing=1)
        else:
            request.pass_on()

    with relay(daemon, misbehave) as server:
        prismctl(server, *INVERT, "--jobs=6", "--threads=2")
    assert contents(root / "out") == results
    assert len(server.requests) == 40 + 14
    assert len({request.client_address for request in server.requests}) <= 6 + 2


def test_a_server_that_stays_full_is_asked_ever_less_often(daemon, results):
    with relay(daemon, lambda request, _: request.answer(503, b"")) as server:
        assert "gave up after 1 s" in prismctl(server, *INVERT, "--retry-for=1", status=1)[1]
    assert len(server.requests) <= 9


def test_a_terminal_shows_progress(daemon, results):
    screen, terminal = pty.openpty()
    is_seen, shown = threading.Event(), b""

    def wait_halfway(request, number):
        if number > 20:
            is_seen.wait(PATIENCE_SECONDS)
        request.pass_on()

    with relay(daemon, wait_halfway) as server, open(screen, "rb", 0) as reader:
        child = start(server, *INVERT, stderr=terminal)
        os.close(terminal)
        with suppress(OSError):
            while more := reader.read(4096):
                shown += more
                if b"20/40" in shown:
                    is_seen.set()
        finish(child)
    assert re.search(rb"\r\[#{15}-{15}\] 20/40 +[\d.]+/s +\d+:\d\d left", shown)
    assert b"\r\x1b[Kprismctl: 40 done" in shown

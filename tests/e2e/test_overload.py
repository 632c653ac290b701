"""A full queue, deadlines and stopping."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import png_file
from harness import PATIENCE_SECONDS, Daemon, Reply, wait_for
from images import assert_same, encode, noise

pytestmark = pytest.mark.concurrency

TARGET = "/v1/process?op=box:1"
SMALL = png_file.write(noise(16, 12))

# Flat, so that it is small to send, and large enough for jobs to overlap.
FLAT = np.full((500, 1000, 3), 77, np.uint8)
LARGE = png_file.write(FLAT)


def jobs_accepted(daemon):
    queue = daemon.status()["queue"]
    return sum(queue[state] for state in ("waiting", "running", "succeeded", "failed"))


def process_together(daemon, image, query, count):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(daemon.process, [image] * count, [query] * count))


def test_full_queue_answers_503_and_recovers():
    def overlapping_burst():
        replies = process_together(daemon, LARGE, "op=box:1", 8)
        return any(reply.status != 200 for reply in replies) and replies

    with Daemon("--max-queue", "1") as daemon:
        replies = wait_for(overlapping_burst)
        assert {reply.status for reply in replies} == {200, 503}
        for reply in replies:
            if reply.status == 503:
                reply.assert_problem(503, "overloaded")
                assert int(reply.headers["Retry-After"]) > 0
        assert daemon.process(SMALL, "op=box:1").status == 200


def test_jobs_that_do_not_fit_memory_together_take_turns():
    with Daemon("--host-memory", "40M") as daemon:
        replies = process_together(daemon, LARGE, "op=box:1&format=jpeg", 6)
        assert len({reply.content() for reply in replies}) == 1
        wait_for(lambda: daemon.status()["memory"]["jobs"]["used"] == 0)


def test_missed_deadline_answers_504_and_frees_the_job():
    with Daemon("--timeout", "0.001") as daemon:
        daemon.process(LARGE, "op=blur:9").assert_problem(504, "deadline", "timeout")
        wait_for(lambda: daemon.status()["memory"]["jobs"]["used"] == 0)


def test_client_that_leaves_harms_nothing(daemon):
    before = jobs_accepted(daemon)
    connection = daemon.connect()
    connection.request("POST", TARGET, LARGE)
    wait_for(lambda: jobs_accepted(daemon) > before)
    connection.close()
    wait_for(lambda: daemon.status()["memory"]["jobs"]["used"] == 0)
    assert daemon.process(SMALL, "op=box:1").status == 200


def test_sigterm_finishes_accepted_work():
    with Daemon() as daemon:
        uploading, *uploaded = connections = [daemon.connect() for _ in range(3)]
        uploading.request("POST", TARGET, LARGE[:100], {"Content-Length": str(len(LARGE))})
        wait_for(lambda: daemon.status()["memory"]["bodies"]["used"] > 0)
        for connection in uploaded:
            connection.request("POST", TARGET, LARGE)
        wait_for(lambda: jobs_accepted(daemon) == len(uploaded))

        daemon.child.terminate()
        wait_for(lambda: "stopping" in daemon.log())
        uploading.send(LARGE[100:])
        for connection in connections:
            assert_same(Reply.read(connection.getresponse()).pixels(), FLAT)
        daemon.child.wait(PATIENCE_SECONDS)


def test_sigterm_refuses_new_work_and_does_not_wait_for_idle_clients():
    with Daemon() as daemon:
        uploading, late, idle = connections = [daemon.connect() for _ in range(3)]
        for connection in connections:
            connection.request("GET", "/readyz")
            assert Reply.read(connection.getresponse()).status == 200
        uploading.request("POST", TARGET, SMALL[:100], {"Content-Length": str(len(SMALL))})
        wait_for(lambda: daemon.status()["memory"]["bodies"]["used"] > 0)

        daemon.child.terminate()
        wait_for(lambda: "stopping" in daemon.log())
        late.request("POST", TARGET, SMALL)
        Reply.read(late.getresponse()).assert_problem(503, "stopping")
        uploading.close()
        daemon.child.wait(PATIENCE_SECONDS)
        assert idle.sock.recv(1) == b""


@pytest.fixture(scope="module")
def slow_to_compress():
    """Quick to read, and seconds of work at effort 9, since matches abound and are short."""
    return encode(noise(1500, 1500, 1) & 3, "PNG", compress_level=0)


def test_deadline_interrupts_a_codec(slow_to_compress):
    with Daemon("--timeout", "0.3") as daemon:
        daemon.process(slow_to_compress, "effort=9").assert_problem(504, "deadline", "timeout")
        wait_for(lambda: daemon.status()["memory"]["jobs"]["used"] == 0)


def test_second_signal_interrupts_a_codec(slow_to_compress):
    with Daemon() as daemon:
        connection = daemon.connect()
        connection.request("POST", "/v1/process?effort=9", slow_to_compress)
        wait_for(lambda: daemon.status()["queue"]["running"] == 1)
        daemon.child.terminate()
        wait_for(lambda: "stopping" in daemon.log())
        daemon.child.terminate()
        Reply.read(connection.getresponse()).assert_problem(503, "stopping")
        daemon.child.wait(PATIENCE_SECONDS)

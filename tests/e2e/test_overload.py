"""A full queue, deadlines and stopping."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import png_file
from harness import Daemon, Reply, wait_for
from images import assert_same, noise

pytestmark = pytest.mark.concurrency

SMALL = png_file.write(noise(16, 12))

# Flat, so that it is small to send, and large enough to be seen in the queue on any machine.
FLAT = np.full((1500, 2000, 3), 77, np.uint8)
LARGE = png_file.write(FLAT)


def jobs_accepted(daemon):
    queue = daemon.status()["queue"]
    return sum(queue[state] for state in ("waiting", "running", "succeeded", "failed"))


def process_together(daemon, image, query, count):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(daemon.process, [image] * count, [query] * count))


def test_full_queue_answers_503_and_recovers():
    with Daemon("--max-queue", "1") as daemon:
        replies = process_together(daemon, LARGE, "op=box:1", 8)
        assert {reply.status for reply in replies} == {200, 503}
        for reply in replies:
            if reply.status == 503:
                reply.assert_problem(503, "overloaded")
                assert int(reply.headers["Retry-After"]) > 0
        assert daemon.process(SMALL, "op=box:1").status == 200


def test_jobs_that_do_not_fit_memory_together_take_turns():
    with Daemon("--host-memory", "256M") as daemon:
        replies = process_together(daemon, LARGE, "op=box:1&format=jpeg", 6)
        assert len({reply.content() for reply in replies}) == 1
        wait_for(lambda: daemon.status()["memory"]["jobs"]["used"] == 0)


def test_missed_deadline_answers_504_and_frees_the_job():
    with Daemon("--timeout", "0.001") as daemon:
        daemon.process(LARGE, "op=blur:300").assert_problem(504, "deadline", "timeout")
        wait_for(lambda: daemon.status()["memory"]["jobs"]["used"] == 0)


def test_client_that_leaves_harms_nothing(daemon):
    before = jobs_accepted(daemon)
    connection = daemon.connect()
    connection.request("POST", "/v1/process?op=box:1", LARGE)
    wait_for(lambda: jobs_accepted(daemon) > before)
    connection.close()
    wait_for(lambda: daemon.status()["memory"]["jobs"]["used"] == 0)
    assert daemon.process(SMALL, "op=box:1").status == 200


def test_sigterm_finishes_accepted_work():
    with Daemon() as daemon:
        connections = [daemon.connect() for _ in range(3)]
        for connection in connections:
            connection.request("POST", "/v1/process?op=blur:1", LARGE)
        wait_for(lambda: jobs_accepted(daemon) == len(connections))
        daemon.child.terminate()
        for connection in connections:
            assert_same(Reply.read(connection.getresponse()).pixels(), FLAT)
        # The connections stay open: idle clients must not hold the daemon up.
        assert wait_for(lambda: daemon.child.poll() is not None)

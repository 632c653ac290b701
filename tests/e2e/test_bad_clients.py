"""Idle, slow and departed clients. tests/unit/test_connections.c has the exact times."""

import resource
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

import png_file
from harness import Daemon, Reply, wait_for
from images import encode, noise
from slow_clients import endless_job, post

pytestmark = pytest.mark.concurrency

SMALL = png_file.write(noise(16, 12))
HEAD = b"POST /v1/process HTTP/1.1\r\nHost: a\r\nContent-Length: 8000000\r\n\r\n"
BEGINNINGS = [b"", HEAD[:9], HEAD[:40], HEAD, HEAD + b"some"]


def open_crowd(stack, daemon, count):
    for index in range(count):
        connection = stack.enter_context(daemon.open_socket())
        connection.sendall(BEGINNINGS[index % len(BEGINNINGS)])


def test_two_thousand_stalled_clients_starve_nobody_and_leave_nothing():
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if most < 4096:
        pytest.skip("needs a limit of 4096 open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with Daemon() as daemon:
        with ExitStack() as stack:
            open_crowd(stack, daemon, 2000)
            assert daemon.process(SMALL, "op=box:1").status == 200
            assert daemon.status()["memory"]["bodies"]["used"] < 1 << 20
        wait_for(lambda: b"http_connections 1\n" in daemon.request("GET", "/metrics").body)
        assert daemon.status()["memory"]["pool"]["used"] == 0


def test_full_table_evicts_the_longest_idle():
    with Daemon(backend="cpu", wrapper=["prlimit", "--nofile=200"]) as daemon, ExitStack() as stack:
        oldest = stack.enter_context(daemon.open_socket())
        open_crowd(stack, daemon, 120)
        newest = stack.enter_context(daemon.open_socket())
        post(newest, "", SMALL)
        assert Reply.from_socket(newest).status == 200
        oldest.setblocking(False)
        assert oldest.recv(1) == b""


def test_job_of_a_client_that_reset_is_abandoned(tmp_path):
    log = tmp_path / "access.log"
    with log.open("w") as output, Daemon("--access-log=text", "--timeout=600",
                                         output=output) as daemon:
        with endless_job(daemon):
            pass
        wait_for(lambda: daemon.status()["queue"]["failed"] == 1)
        wait_for(lambda: '?effort=9" 499 ' in log.read_text())


def test_client_that_only_closed_its_sending_half_is_answered(daemon):
    with daemon.open_socket() as connection:
        post(connection, "effort=9", encode(noise(700, 700, 1) & 3, "PNG", compress_level=0))
        connection.shutdown(socket.SHUT_WR)
        assert Reply.from_socket(connection).status == 200


def test_unread_replies_hold_back_jobs_and_not_memory_past_its_cap():
    with Daemon("--host-memory", "64M", backend="cpu") as daemon, ExitStack() as stack:
        readers = [stack.enter_context(daemon.open_socket()) for _ in range(6)]
        for reader in readers:
            post(reader, "op=resize:1700:1700:fill:nearest&format=npy", SMALL)
        status = wait_for(lambda: (now := daemon.status())["queue"]["waiting"] and
                          not now["queue"]["running"] and now)
        assert status["memory"]["jobs"]["used"] <= status["memory"]["jobs"]["limit"]
        assert daemon.process(SMALL, "op=box:1").status == 200
        with ThreadPoolExecutor(len(readers)) as pool:
            assert all(reply.status == 200 for reply in pool.map(Reply.from_socket, readers))

"""Sockets passed as by systemd."""

import http.client
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import png_file
from harness import FAULTY_PROGRAM, PATIENCE_SECONDS, PROGRAM, Daemon, Reply, wait_for
from images import noise
from slow_clients import post

IMAGE = png_file.write(noise(16, 12))

pytestmark = pytest.mark.skipif(b"sd_listen_fds" not in PROGRAM.read_bytes(),
                                reason="needs a build with libsystemd")


def connect(listener):
    connection = socket.socket(listener.family)
    connection.settimeout(PATIENCE_SECONDS)
    connection.connect(listener.getsockname())
    return connection


def ask(connection, target="/healthz"):
    connection.sendall(f"GET {target} HTTP/1.1\r\nHost: prismd\r\n\r\n".encode())
    return Reply.from_socket(connection)


@pytest.fixture
def tcp():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


@pytest.fixture
def unix(tmp_path):
    with socket.create_server(str(tmp_path / "socket"), family=socket.AF_UNIX) as listener:
        yield listener


def test_every_socket_is_served(tcp, unix):
    with Daemon(sockets=[tcp, unix]) as daemon:
        for listener in (tcp, unix):
            with connect(listener) as connection:
                assert ask(connection).status == 200
        wait_for(lambda: f"listening on unix:{unix.getsockname()}\n" in daemon.log())
        assert f"listening on http://127.0.0.1:{tcp.getsockname()[1]}\n" in daemon.log()


def test_any_socket_beyond_loopback_needs_tokens(tcp):
    with socket.create_server(("0.0.0.0", 0)) as exposed:
        daemon = Daemon(sockets=[tcp, exposed])
        daemon.exit_status = 2
        daemon.child.wait(PATIENCE_SECONDS)
        assert "beyond loopback" in daemon.log()
        daemon.__exit__()


def test_drain_serves_its_connections_and_leaves_new_ones_to_the_successor(tcp):
    with Daemon(sockets=[tcp]) as daemon, connect(tcp) as silent, connect(tcp) as kept:
        # The unfinished upload holds the drain open, however slow the machine is.
        with connect(tcp) as uploading:
            uploading.sendall(b"PUT /v1/info HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf")
            wait_for(lambda: ask(kept, "/v1/status").json()["memory"]["bodies"]["used"] > 0)
            daemon.child.terminate()
            wait_for(lambda: "stopping" in daemon.log())
            late = connect(tcp)
            for connection in (silent, kept, late):
                post(connection, "op=box:1", IMAGE)
            for connection in (silent, kept):
                reply = Reply.from_socket(connection)
                assert (reply.status, reply.headers["Connection"]) == (200, "close")
        daemon.child.wait(PATIENCE_SECONDS)
    with late, Daemon(sockets=[tcp]):
        assert Reply.from_socket(late).status == 200


@pytest.mark.concurrency
def test_restarts_under_load_lose_no_request(tcp):
    def call_until_done():
        connection = http.client.HTTPConnection(*tcp.getsockname(), timeout=PATIENCE_SECONDS)
        while not done.is_set():
            connection.request("POST", "/v1/process?op=box:1", IMAGE)
            assert Reply.read(connection.getresponse()).status == 200
        connection.close()

    done = threading.Event()
    with ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(call_until_done) for _ in range(4)]
        try:
            for is_last in (False, False, True):
                with Daemon(sockets=[tcp]) as daemon:
                    wait_for(lambda: daemon.status()["queue"]["succeeded"] > 40)
                    if is_last:
                        done.set()
                        for client in clients:
                            client.result()
        finally:
            done.set()


def test_open_connection_is_served_on_the_cpu_after_the_gpu_is_lost(tcp):
    with Daemon(sockets=[tcp], program=FAULTY_PROGRAM, backend="cuda") as daemon:
        daemon.exit_status = 1
        with connect(tcp) as kept, connect(tcp) as uploading:
            uploading.sendall(b"PUT /v1/info HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf")
            wait_for(lambda: ask(kept, "/v1/status").json()["memory"]["bodies"]["used"] > 0)
            post(kept, "op=box:1", IMAGE)
            assert Reply.from_socket(kept).places()["filter"] == "gpu"
            daemon.request("POST", "/v1/process?op=box:1", png_file.write(noise(666, 1)))
            wait_for(lambda: "stopping" in daemon.log())
            post(kept, "op=box:1", IMAGE)
            assert Reply.from_socket(kept).places()["filter"] == "cpu"
        daemon.child.wait(PATIENCE_SECONDS)

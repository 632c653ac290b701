"""Sockets passed as by systemd."""

import socket

import pytest

from harness import PATIENCE_SECONDS, PROGRAM, Daemon, Reply, wait_for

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

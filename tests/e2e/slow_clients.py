"""Clients that hold on to the daemon."""

import socket
import struct
from contextlib import contextmanager

from harness import wait_for
from images import encode, noise


def post(connection, query, body):
    head = f"POST /v1/process?{query} HTTP/1.1\r\nHost: a\r\nContent-Length: {len(body)}\r\n\r\n"
    connection.sendall(head.encode() + body)


@contextmanager
def endless_job(daemon):
    """Keeps one core busy for many seconds. On leaving, its client resets the connection."""
    with daemon.open_socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        post(connection, "effort=9", encode(noise(4000, 4000, 1) & 3, "PNG", compress_level=0))
        wait_for(lambda: daemon.status()["queue"]["running"] == 1)
        yield

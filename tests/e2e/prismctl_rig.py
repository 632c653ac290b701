"""Runs the prismctl that lies beside the daemon under test."""

import io
import json
import os
import subprocess
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image

import png_file
from harness import PATIENCE_SECONDS, PROGRAM, assert_no_sanitizer_report, environment
from images import noise

CLIENT = PROGRAM.with_name("prismctl")
RECORD = ".prismctl-record.jsonl"
needs_client = pytest.mark.skipif(not CLIENT.exists(), reason="prismctl needs libcurl")


def start(server, *words, variables=None, **options):
    variables = {"PRISMD_SERVER": server.address, "no_proxy": "*"} | (variables or {})
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([CLIENT, *words], env=environment(variables), **pipes | options)


def finish(child, status=0, given=None):
    """Returns its output, and its messages as text."""
    try:
        output, messages = child.communicate(given, PATIENCE_SECONDS)
    finally:
        child.kill()
    messages = (messages or b"").decode()
    assert_no_sanitizer_report(messages)
    assert child.returncode == status, messages
    return output, messages


def prismctl(server, *words, status=0, given=None, **options):
    return finish(start(server, *words, **options), status, given)


def picture(seed):
    return png_file.write(noise(12, 8, seed=seed))


def animated_gif(count=3):
    first, *rest = (Image.fromarray(noise(16, 12, seed=seed)) for seed in range(count))
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=50)
    return file.getvalue()


def fill(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return files


def contents(root):
    return {os.path.relpath(path, root): path.read_bytes()
            for path in root.rglob("*") if path.is_file() and path.name != RECORD}


def reported(server, *words, **options):
    """The lines of a run's report, by their inputs."""
    output, _ = prismctl(server, *words, "--report=-", **options)
    lines = [json.loads(line) for line in output.splitlines()]
    by_input = {line.pop("input"): line for line in lines}
    assert len(by_input) == len(lines)
    return by_input


def statuses(server, *words, **options):
    return {name: line["status"] for name, line in reported(server, *words, **options).items()}


def pack(members, compression=""):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode=f"w:{compression}") as archive:
        for name, content in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(content)
            archive.addfile(header, io.BytesIO(content))
    return file.getvalue()


def unpack(file):
    with tarfile.open(fileobj=io.BytesIO(file)) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


class Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self, status, body, missing=0):
        self.send_response_only(status)
        self.send_header("Content-Length", len(body) + missing)
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = missing > 0

    def ask_daemon(self):
        return self.server.daemon.request(self.command, self.path, self.body)

    def pass_on(self):
        reply = self.ask_daemon()
        self.answer(reply.status, reply.body)

    def do_GET(self):
        self.body = None
        self.pass_on()

    def do_POST(self):
        if self.path.startswith("/v1/pipeline"):
            self.body = self.rfile.read(int(self.headers["Content-Length"]))
            return self.pass_on()
        self.body = self.rfile.read(self.server.cuts.pop(0) if self.server.cuts
                                    else int(self.headers["Content-Length"]))
        with self.server.lock:
            self.server.requests.append(self)
            number = len(self.server.requests)
        self.server.behave(self, number)


@contextmanager
def relay(daemon, behave=lambda request, number: request.pass_on(), cuts=()):
    """A server in front of the daemon. `behave` answers each POST of work, numbered from 1.
    Of the first bodies, only as many bytes are read as `cuts` says."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        server.socket.listen(64)
        server.address = f"127.0.0.1:{server.server_port}"
        server.daemon, server.behave, server.cuts = daemon, behave, list(cuts)
        server.requests, server.lock = [], threading.Lock()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()

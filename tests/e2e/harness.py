"""Starts the daemon under test, and talks to it."""

import http.client
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import png_file

PROGRAM = Path(os.environ.get("PRISMD", "build/prismd")).resolve()
# The same daemon with a GPU that fails on cue; see tests/support/faulty_gpu.c.
FAULTY_PROGRAM = PROGRAM.parent / "tests/support/prismd-faulty"
BACKEND = os.environ.get("TEST_BACKEND", "cpu")

# Only a hang should reach this, even under a sanitizer on a busy machine.
PATIENCE_SECONDS = 60

# Small enough for many daemons to share a machine and a card's hardware queues. Left to itself, an
# idle one would decode the tests' small files on the CPU.
DEFAULT_ENVIRONMENT = {"PRISMD_HOST_MEMORY": "2G", "PRISMD_DEVICE_MEMORY": "1G",
                       "CUDA_DEVICE_MAX_CONNECTIONS": "8", "PRISMD_GPU_DECODING": "always"}

# What Server-Timing says when the operations come to nothing, as two flips do.
NO_STEPS = "filter;dur=0.000;desc=cpu"
BOUNDARY = "d41f8a0c77e2b935"

# Does what systemd does for a socket unit. The arguments are descriptors, and then the command.
ACTIVATOR = """
import fcntl, os, sys
copies = [fcntl.fcntl(int(word), fcntl.F_DUPFD_CLOEXEC, 64) for word in sys.argv[1].split()]
for index, copy in enumerate(copies):
    os.dup2(copy, 3 + index)
os.environ.update(LISTEN_PID=str(os.getpid()), LISTEN_FDS=str(len(copies)))
os.execv(sys.argv[2], sys.argv[2:])
"""


def environment(variables=None):
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("PRISMD_")}
    return inherited | DEFAULT_ENVIRONMENT | {"PRISMD_CONFIG": os.devnull} | (variables or {})


def find_server(name, folder):
    """Where bootstrap put it, which the builds with sanitizers share, or else on PATH."""
    folders = [PROGRAM.parent / folder, PROGRAM.parents[1] / "build" / folder, *os.get_exec_path()]
    return shutil.which(name, path=os.pathsep.join(map(str, folders)))


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
    return result


def assert_no_sanitizer_report(log):
    assert not re.search(r"Sanitizer|runtime error:|CRITICAL \*\*", log), log


def run(*flags, variables=None):
    """Runs a command that is expected to end by itself."""
    result = subprocess.run([PROGRAM, *flags], env=environment(variables), capture_output=True,
                            text=True, errors="replace", timeout=PATIENCE_SECONDS)
    assert_no_sanitizer_report(result.stderr)
    assert result.returncode >= 0, result.stderr
    return result


def form(*parts):
    """A multipart body and its headers, from pairs of a part's parameters and its bytes."""
    body = b"".join(
        f"--{BOUNDARY}\r\nContent-Disposition: form-data; {parameters}\r\n\r\n".encode()
        + content + b"\r\n" for parameters, content in parts)
    headers = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
    return body + f"--{BOUNDARY}--\r\n".encode(), headers


def image_part(image):
    return 'name="image"; filename="in"', image


def pipeline_part(pipeline):
    return 'name="pipeline"', json.dumps(pipeline).encode()


@dataclass(repr=False)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @classmethod
    def read(cls, response):
        return cls(response.status, response.headers, response.read())

    @classmethod
    def from_socket(cls, connection):
        with http.client.HTTPResponse(connection) as response:
            response.begin()
            return cls.read(response)

    def __repr__(self):
        return f"Reply({self.status}, {self.body[:400]!r})"

    def content(self):
        assert self.status == 200, self
        return self.body

    def json(self):
        assert self.headers.get_content_type() == "application/json", self
        return json.loads(self.content())

    def pixels(self):
        return png_file.read(self.content())

    def outcome(self):
        """What two daemons must agree on: the result, or why there is none."""
        return self.status, self.body if self.status == 200 else json.loads(self.body)["detail"]

    def places(self):
        """Where each stage ran."""
        return dict(re.findall(r"(\w+);dur=[\d.]+;desc=(\w+)", self.headers["Server-Timing"]))

    def assert_problem(self, status, code, *causes):
        """Each cause is a regular expression that the detail must contain."""
        assert self.status == status, self
        assert self.headers.get_content_type() == "application/problem+json"
        problem = json.loads(self.body.decode())
        assert (problem["status"], problem["code"]) == (status, code), problem
        assert problem["detail"]
        for cause in causes:
            assert re.search(cause, problem["detail"], re.IGNORECASE), problem


class Daemon:
    """A context manager, which on leaving demands a clean exit and a clean log.

    `sockets` are passed as by systemd. `tls` is the client's SSLContext. `output` takes the
    daemon's standard output. `wrapper` is a command that runs the daemon in its own place.
    """

    def __init__(self, *flags, backend=BACKEND, listen="127.0.0.1:0", variables=None,
                 program=PROGRAM, sockets=(), tls=None, output=None, wrapper=()):
        self.exit_status = 0
        self.backend = backend
        self.place = "gpu" if backend == "cuda" else "cpu"
        self.address = listen
        self.log_file = tempfile.NamedTemporaryFile("a")
        self.tls = tls
        descriptors = [each.fileno() for each in sockets]
        if sockets:
            wrapper = [sys.executable, "-c", ACTIVATOR, " ".join(map(str, descriptors)), *wrapper]
        self.child = subprocess.Popen(
            [*wrapper, program, "--listen", listen, "--backend", backend, *flags],
            env=environment(variables), stdout=output, stderr=self.log_file, pass_fds=descriptors)

    def __enter__(self):
        try:
            self.address = wait_for(self.logged_address)
        except BaseException:
            self.child.kill()
            raise
        return self

    def __exit__(self, *exception):
        with self.log_file:
            try:
                self.child.terminate()
                self.child.wait(PATIENCE_SECONDS)
            finally:
                self.child.kill()
            assert_no_sanitizer_report(self.log())
            assert self.child.returncode == self.exit_status, self.log()

    def log(self):
        return Path(self.log_file.name).read_text(errors="replace")

    def logged_address(self):
        assert self.child.poll() is None, self.log()
        found = re.search(r"listening on (?:https?://)?(\S+)\s", self.log())
        return found and found[1]

    def reload(self):
        """Returns what the daemon logged while it reloaded."""
        start = len(self.log())
        self.child.send_signal(signal.SIGHUP)
        wait_for(lambda: re.search(r"^(error: not )?reloaded.*\n", self.log()[start:], re.M))
        return self.log()[start:]

    def connect(self):
        if self.tls:
            return http.client.HTTPSConnection(self.address, timeout=PATIENCE_SECONDS,
                                               context=self.tls)
        return http.client.HTTPConnection(self.address, timeout=PATIENCE_SECONDS)

    def open_socket(self):
        host, _, port = self.address.rpartition(":")
        return socket.create_connection((host, int(port)), PATIENCE_SECONDS)

    def request(self, method, target, body=None, headers=None):
        connection = self.connect()
        try:
            connection.request(method, target, body, headers or {})
            return Reply.read(connection.getresponse())
        finally:
            connection.close()

    def send(self, message):
        """For requests that a client library would not write."""
        with self.open_socket() as connection:
            connection.sendall(message)
            return Reply.from_socket(connection)

    def status(self):
        return self.request("GET", "/v1/status").json()

    def process(self, image, pipeline=""):
        """Takes a query string, or a dictionary to send as JSON. A fallback to the CPU fails."""
        if isinstance(pipeline, str):
            reply = self.request("POST", f"/v1/process?{pipeline}", image)
            filters = "op=" in pipeline
        else:
            body, headers = form(pipeline_part(pipeline), image_part(image))
            reply = self.request("POST", "/v1/process", body, headers)
            filters = bool(pipeline.get("ops"))
        if reply.status == 200 and filters and NO_STEPS not in reply.headers["Server-Timing"]:
            assert reply.places()["filter"] == self.place
        return reply

    def process_with(self, image, query, **seconds):
        """With second images, by their names."""
        parts = ((f'name="{name}"; filename="{name}.bin"', file) for name, file in seconds.items())
        return self.request("POST", f"/v1/process?{query}", *form(*parts, image_part(image)))

    def filter(self, pixels, *operations):
        return self.process(png_file.write(pixels), {"ops": list(operations)}).pixels()


def fake_gpu_daemon(*flags, video="sound"):
    """The cues for its video decoders are in tests/support/fake_video.h."""
    return Daemon("--devices=0", *flags, backend="cuda", program=FAULTY_PROGRAM,
                  variables={"TEST_BACKEND": "cpu", "TEST_VIDEO": video})


def gpu_daemon(*flags):
    """On the real GPU if the tests have one."""
    return Daemon(*flags) if BACKEND == "cuda" else fake_gpu_daemon(*flags)

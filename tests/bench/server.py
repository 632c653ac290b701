"""Runs the daemon that is measured, and reads its use of the machine."""

import http.client
import json
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

PROGRAM = Path(os.environ.get("PRISMD", "build/prismd"))

# The manual's settings name a watermark, without which one operation cannot be called.
MANUAL_SETTINGS = Path(__file__).parents[2] / "docs/generator/prismd.conf"
WATERMARK = Path(__file__).parents[2] / "docs/pictures/before/logo.png"

# The counters of work that a GPU left to the CPU.
OWN_TIMES, TIMES_WITH_CHILDREN = slice(11, 13), slice(11, 15)  # in proc_pid_stat(5), after the name
FALLBACKS = ("cpu_fallbacks", "decoder_fallbacks")

REFUSALS = (400, 415, 501)
POLL_SECONDS = 0.01


class BenchmarkError(Exception):
    """Makes a measurement impossible or worthless."""


class Refusal(BenchmarkError):
    """The daemon does not do what was asked, as with a format that it was built without."""


@dataclass
class Server:
    pid: int
    port: int

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port)

    def get(self, route: str) -> Any:
        connection = self.connect()
        connection.request("GET", route, headers={"Connection": "close"})
        return json.load(connection.getresponse())

    def status(self) -> Any:
        return self.get("/v1/status")

    def operation_names(self) -> set[str]:
        return {operation["name"] for operation in self.get("/v1/ops")["ops"]}

    def wait_until_idle(self) -> None:
        while (queue := self.status()["queue"])["waiting"] or queue["running"]:
            time.sleep(POLL_SECONDS)

    def process(self, query: str, file: bytes) -> tuple[bytes, str]:
        """The result and its Server-Timing."""
        connection = self.connect()
        connection.request("POST", f"/v1/process?{query}", file, {"Connection": "close"})
        reply = connection.getresponse()
        body = reply.read()
        if reply.status != 200:
            kind = Refusal if reply.status in REFUSALS else BenchmarkError
            raise kind(f"{reply.status} {json.loads(body)['detail']}")
        return body, reply.headers["Server-Timing"]

    def device_name(self) -> str:
        status = self.status()
        names = ", ".join(device["name"] for device in status["devices"])
        return f"{status['backend']} back end on {names}"

    def device_bytes(self) -> int:
        return int(self.status()["memory"]["device"]["used"])

    def host_bytes(self, kinds: str = "HWM|RSS") -> int:
        """The peak resident size, or the present one on a kernel that keeps no peak."""
        text = Path(f"/proc/{self.pid}/status").read_text()
        return 1024 * max(map(int, re.findall(rf"Vm(?:{kinds}):\s*(\d+)", text)))

    def resident_bytes(self) -> int:
        return self.host_bytes("RSS")

    def count(self, entries: str) -> int:
        """Of threads ("task") or descriptors ("fd")."""
        return len(os.listdir(f"/proc/{self.pid}/{entries}"))

    def counters(self) -> dict[str, int]:
        status = self.status()
        return {name: status[name] for name in (*FALLBACKS, "encoder_retries")}

    def cpu_seconds(self) -> dict[str, float]:
        """By thread name, without the number that tells like threads apart.

        A sandboxed program counts under its own name, with those of its processes that have ended.
        """
        seconds: dict[str, float] = defaultdict(float)

        def add(path: Path, fields: slice) -> None:
            name, _, rest = path.read_text().partition("(")[2].rpartition(")")
            ticks = sum(map(int, rest.split()[fields]))
            seconds[name.rstrip("0123456789-")] += ticks / os.sysconf("SC_CLK_TCK")

        for thread in Path(f"/proc/{self.pid}/task").glob("*"):
            with suppress(FileNotFoundError, ProcessLookupError):
                add(thread / "stat", OWN_TIMES)
                for child in (thread / "children").read_text().split():
                    add(Path(f"/proc/{child}/stat"), TIMES_WITH_CHILDREN)
        return seconds


def read_port(log: IO[str]) -> int:
    lines = []
    for line in log:
        if ready := re.search(r"listening on http://\S+:(\d+)", line):
            return int(ready[1])
        lines.append(line)
    raise BenchmarkError(f"prismd did not start:\n{''.join(lines)}")


@contextmanager
def serve(flags: list[str]) -> Iterator[Server]:
    if not PROGRAM.is_file():
        raise BenchmarkError(f"{PROGRAM} is missing: build it, or set PRISMD")
    command = [str(PROGRAM.resolve()), "--listen=127.0.0.1:0", "--log-level=warning", *flags]
    with (subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process,
          ThreadPoolExecutor(1) as relay):
        assert process.stderr
        try:
            port = read_port(process.stderr)
            relay.submit(sys.stderr.writelines, process.stderr)
            yield Server(process.pid, port)
        finally:
            process.terminate()
    if process.returncode != 0:
        raise BenchmarkError(f"prismd ended with status {process.returncode}")


def measure_each(flags: list[str], measurements: dict[str, Callable[[Server], bool]]) -> bool:
    """They share a daemon, to save time, until one raises: the daemon may have died of it."""
    waiting, passed = list(measurements.items()), True
    while waiting:
        name, measurement = waiting.pop(0)
        try:
            with serve(flags) as server:
                passed &= measurement(server)
                while waiting:
                    name, measurement = waiting.pop(0)
                    passed &= measurement(server)
        except Exception as error:
            print(f"{name}: FAILED: {error}", flush=True)
            passed = False
    return passed

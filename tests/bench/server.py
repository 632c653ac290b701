"""Runs the daemon that is measured, and reads its use of the machine."""

import http.client
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

PROGRAM = Path(os.environ.get("PRISMD", "build/prismd"))

# The counters of work that a GPU left to the CPU.
FALLBACKS = ("cpu_fallbacks", "decoder_fallbacks")


class BenchmarkError(Exception):
    """Makes a measurement impossible or worthless."""


@dataclass
class Server:
    pid: int
    port: int

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port)

    def status(self) -> Any:
        connection = self.connect()
        connection.request("GET", "/v1/status", headers={"Connection": "close"})
        return json.load(connection.getresponse())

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

    def counters(self) -> dict[str, int]:
        status = self.status()
        return {name: status[name] for name in (*FALLBACKS, "encoder_retries")}

    def cpu_seconds(self) -> dict[str, float]:
        """By thread name, without the number that tells like threads apart."""
        seconds: dict[str, float] = defaultdict(float)
        for path in Path(f"/proc/{self.pid}/task").glob("*/stat"):
            with suppress(FileNotFoundError, ProcessLookupError):
                name, _, rest = path.read_text().partition("(")[2].rpartition(")")
                user, system = rest.split()[11:13]
                ticks = int(user) + int(system)
                seconds[name.rstrip("0123456789-")] += ticks / os.sysconf("SC_CLK_TCK")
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

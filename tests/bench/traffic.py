"""Drives the load generator, and watches the daemon meanwhile."""

import json
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from inputs import Case
from server import PROGRAM, BenchmarkError, Server

GENERATOR = PROGRAM.parent / "tests/bench/load"
WATCH_INTERVAL = 0.1
MAX_CONNECTIONS = 4096
LEAST_OFFERED = 0.95  # of the rate that an open loop is asked for
PEAK_CONNECTIONS = [64, 256, 768]


@dataclass
class Load:
    connections: int = 1
    threads: int = 1
    warm_up: float = 1
    seconds: float = 3
    plain_io: bool = False
    rate: float = 0  # of an open loop, where `connections` is only a limit
    samples: int = 64
    latencies: Path | None = None  # where to write each reply's


@dataclass
class Sample:
    case: Case
    head: str
    body: bytes


@dataclass
class Usage:
    cores_by_thread: dict[str, float] = field(default_factory=dict)
    peak_host_bytes: int = 0
    peak_device_bytes: int = 0


@dataclass
class Counts:
    """The generator's own report."""

    replies: int
    refused: int
    broken: int
    p50_ms: float
    p99_ms: float
    slowest_ms: float
    cores: float
    offered: int
    shed: int  # in an open loop, 503 with Retry-After; these are not among the refused
    shed_p50_ms: float
    shed_p99_ms: float


@dataclass
class Peak:
    """The best of several counts of requests in flight."""

    connections: int
    counts: Counts
    usage: Usage
    samples: list[Sample]
    tried: dict[int, str]  # the rate of each count, or why it has none


def stages_of(server_timing: str) -> dict[str, float]:
    """Milliseconds by stage and place, such as "filter gpu"."""
    found = re.findall(r"(\w+);dur=([\d.]+)(?:;desc=(\w+))?", server_timing)
    return {f"{stage} {place}".strip(): float(duration) for stage, duration, place in found}


def places_of(server_timing: str) -> dict[str, str]:
    """Where each stage ran: "gpu" or "cpu"."""
    return dict(re.findall(r"(\w+);dur=[\d.]+;desc=(\w+)", server_timing))


def cpu_stages_of(server_timing: str) -> dict[str, float]:
    return {stage.removesuffix(" cpu"): duration
            for stage, duration in stages_of(server_timing).items() if stage.endswith(" cpu")}


def read_sample(path: Path, cases: list[Case]) -> Sample:
    head, _, body = path.read_bytes().partition(b"\r\n\r\n")
    return Sample(cases[int(path.name.partition("-")[0])], head.decode(), body)


def watch(server: Server, seconds: float) -> Usage:
    usage = Usage()
    start, before = time.monotonic(), server.cpu_seconds()
    while (left := start + seconds - time.monotonic()) > 0:
        usage.peak_host_bytes = max(usage.peak_host_bytes, server.host_bytes())
        usage.peak_device_bytes = max(usage.peak_device_bytes, server.device_bytes())
        time.sleep(min(left, WATCH_INTERVAL))
    elapsed = time.monotonic() - start
    for name, spent in server.cpu_seconds().items():
        usage.cores_by_thread[name] = (spent - before.get(name, 0)) / elapsed
    return usage


def require_success(counts: Counts, samples: list[Sample]) -> None:
    if counts.refused or counts.broken:
        refusals = (each.body for each in samples if not each.head.startswith("HTTP/1.1 200"))
        raise BenchmarkError(
            f"{counts.refused} requests refused, {counts.broken} connections lost and "
            f"{counts.replies} good replies. {next(refusals, b'').decode()}")
    if not counts.replies or not samples:
        raise BenchmarkError("too few replies: measure for longer, or use fewer connections")


def generate(server: Server, cases: list[Case], load: Load,
             watcher: Callable[[Server, float], Usage]) -> tuple[Counts, Usage, list[Sample]]:
    with tempfile.TemporaryDirectory() as folder:
        requests = Path(folder, "requests")
        requests.write_bytes(b"".join(case.request() for case in cases))
        command = [
            str(GENERATOR), f"--port={server.port}", f"--requests={requests}",
            f"--sample-folder={folder}", f"--connections={load.connections}",
            f"--threads={load.threads}", f"--warm-up={load.warm_up}", f"--seconds={load.seconds}",
            f"--rate={load.rate}", f"--samples={load.samples}",
            *(["--plain-io"] if load.plain_io else []),
            *([f"--latencies={load.latencies}"] if load.latencies else []),
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as generator:
            assert generator.stdout
            usage = watcher(server, load.seconds) if generator.stdout.readline() else Usage()
            report = generator.stdout.read()
        if generator.returncode != 0:
            raise BenchmarkError(f"{GENERATOR} ended with status {generator.returncode}")
        samples = [read_sample(path, cases) for path in sorted(Path(folder).glob("*.http"))]
    return Counts(**json.loads(report)), usage, samples


def send_load(server: Server, cases: list[Case], load: Load,
              watcher: Callable[[Server, float], Usage] = watch,
              ) -> tuple[Counts, Usage, list[Sample]]:
    counts, usage, samples = generate(server, cases, load, watcher)
    require_success(counts, samples)
    return counts, usage, samples


def find_peak(server: Server, cases: list[Case], load: Load, choices: list[int],
              watcher: Callable[[Server, float], Usage] = watch) -> Peak:
    """A count at which any request is refused or lost cannot win."""
    peaks: list[Peak] = []
    tried: dict[int, str] = {}
    for connections in choices:
        try:
            counts, usage, samples = send_load(
                server, cases, replace(load, connections=connections), watcher)
            tried[connections] = f"{counts.replies / load.seconds:,.0f}/s"
            peaks.append(Peak(connections, counts, usage, samples, tried))
        except BenchmarkError as error:
            tried[connections] = f"NO RESULT ({' '.join(str(error).split())})"
        server.wait_until_idle()
    if not peaks:
        raise BenchmarkError(describe_tries(tried))
    return max(peaks, key=lambda peak: peak.counts.replies)


def describe_tries(tried: dict[int, str]) -> str:
    return "; ".join(f"{connections} in flight: {text}" for connections, text in tried.items())

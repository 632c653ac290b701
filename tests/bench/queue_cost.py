#!/usr/bin/python3
"""Compares small thumbnails as durable jobs with the same by POST: rate, latency and CPU time."""

import json
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from check import TOLERATED_ERROR, result_error
from inputs import CACHE, Case, cases_of, make_inputs
from options import common_parser
from results import listed, print_row
from server import FALLBACKS, PROGRAM, BenchmarkError, Server, serve
from traffic import Load, send_load
from workloads import CORES, WORKLOADS

WARM_UP_SECONDS = 0.5
LONE_SECONDS = 0.5
PATIENCE_SECONDS = 30
TOP_UP_SECONDS = 0.02
BACKLOG, LEAST_BACKLOG = 3000, 256  # the latter is what a worker may hold
SUBMITTING_CONNECTIONS = 512  # more than that, since both wait in line at the broker
FOLDERS = 64
CHECKED_RESULTS = 8


@contextmanager
def run_broker(folder: Path) -> Iterator[Server]:
    unpacked = PROGRAM.resolve().parent / "nats-server/usr/sbin"
    program = shutil.which("nats-server") or shutil.which("nats-server", path=unpacked)
    if not program:
        raise BenchmarkError(f"nats-server is neither on PATH nor in {unpacked}")
    command = [program, "-js", "-a", "127.0.0.1", "-p", "-1", "-sd", str(folder)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        try:
            ports = (re.search(r"client connections on .*:(\d+)", line) for line in process.stderr)
            port = next(filter(None, ports), None)
            if not port:
                raise BenchmarkError("nats-server did not start")
            yield Server(process.pid, int(port[1]))
        finally:
            process.kill()


class Submitter:
    """Pipelines POST /v1/jobs on many connections, which costs it little for each job."""

    def __init__(self, server: Server, cases: list[Case], stack: ExitStack) -> None:
        self.count: int = server.status()["jobs"]["done"]  # an ID cannot be used twice
        self.recipes = [(case.path.name, case.query()) for case in cases]
        address = ("127.0.0.1", server.port)
        self.connections = [stack.enter_context(socket.create_connection(address, PATIENCE_SECONDS))
                            for _ in range(SUBMITTING_CONNECTIONS)]

    def next_request(self) -> bytes:
        serial, self.count = self.count, self.count + 1
        name, query = self.recipes[serial % len(self.recipes)]
        job = (f'{{"id": "{serial}", "source": "local:///{name}", "pipeline": "{query}", '
               f'"destination": "local:///{serial % FOLDERS}/{serial}.*"}}')
        return (f"POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(job)}\r\n\r\n"
                f"{job}").encode()

    def submit(self, count: int) -> None:
        shares = [(connection, len(range(index, count, len(self.connections))))
                  for index, connection in enumerate(self.connections[:count])]
        for connection, share in shares:
            connection.sendall(b"".join(self.next_request() for _ in range(share)))
        for connection, share in shares:
            replies = b""
            while replies.count(b"\n}\n") < share and (more := connection.recv(1 << 16)):
                replies += more
            if replies.count(b"HTTP/1.1 202") != share:
                raise BenchmarkError(f"a job was refused: {replies[-400:]!r}")


def time_lone_jobs(submitter: Submitter, broker: Server) -> float:
    """The median milliseconds from the POST until the outcome reaches a subscriber."""
    times = []
    with (socket.create_connection(("127.0.0.1", broker.port), PATIENCE_SECONDS) as subscriber,
          subscriber.makefile("rb") as lines):
        subscriber.sendall(b'CONNECT {"verbose": false}\r\nSUB prismd.results.> 1\r\nPING\r\n')
        next(line for line in lines if line.startswith(b"PONG"))
        states = (json.loads(line) for line in lines if line.startswith(b"{"))
        end = time.monotonic() + LONE_SECONDS
        while (start := time.monotonic()) < end:
            submitter.submit(1)
            outcome = next(each for each in states if each["state"] != "running")
            times.append(1000 * (time.monotonic() - start))
            if outcome["state"] != "done":
                raise BenchmarkError(f"a job was not done: {outcome}")
    return statistics.median(times)


def keep_busy(server: Server, submitter: Submitter, seconds: float,
              backlog: int = BACKLOG) -> tuple[int, int]:
    """Returns how many jobs are done by the end, and the fewest that were ever left."""
    end, fewest = time.monotonic() + seconds, backlog
    while True:
        jobs = server.status()["jobs"]
        if jobs["failed"] or jobs["retried"]:
            raise BenchmarkError(f"some jobs went wrong: {jobs}")
        fewest = min(fewest, left := submitter.count - jobs["done"])
        if time.monotonic() >= end:
            return jobs["done"], fewest
        submitter.submit(backlog - left)
        time.sleep(TOP_UP_SECONDS)


def spent_since(before: dict[str, float], process: Server, count: int) -> dict[str, float]:
    return {name: 1000 * (seconds - before.get(name, 0)) / count
            for name, seconds in process.cpu_seconds().items()}


def print_cost(label: str, rate: float, lone_ms: float, daemon_ms: dict[str, float]) -> None:
    print_row(label, f"{rate:,.0f}/s; alone, {lone_ms:.2f} ms")
    print_row("daemon", f"{sum(daemon_ms.values()):.3f} ms of CPU each ({listed(daemon_ms)})")


def check_results(label: str, results: list[tuple[Case, bytes]]) -> None:
    if not results or max(result_error(*each) for each in results) > TOLERATED_ERROR:
        raise BenchmarkError(f"results {label} are missing or wrong")


def measure_requests(server: Server, cases: list[Case], load: Load) -> tuple[float, float]:
    lone, _, _ = send_load(server, cases, Load(warm_up=WARM_UP_SECONDS, seconds=LONE_SECONDS))
    counts, usage, samples = send_load(server, cases, load)
    check_results("by POST", [(each.case, each.body) for each in samples[:CHECKED_RESULTS]])
    rate = counts.replies / load.seconds
    spent = {name: 1000 * cores / rate for name, cores in usage.cores_by_thread.items()}
    print_cost("by POST", rate, lone.p50_ms, spent)
    return rate, sum(spent.values())


def measure_jobs(server: Server, broker: Server, submitter: Submitter,
                 seconds: float) -> tuple[float, float]:
    lone_ms = time_lone_jobs(submitter, broker)
    submitter.submit(BACKLOG)
    first, _ = keep_busy(server, submitter, WARM_UP_SECONDS)
    start = time.monotonic()
    daemon_before, broker_before = server.cpu_seconds(), broker.cpu_seconds()
    last, fewest = keep_busy(server, submitter, seconds)
    if last == first:
        raise BenchmarkError("no job was done: measure for longer")
    rate = (last - first) / (time.monotonic() - start)
    spent = spent_since(daemon_before, server, last - first)
    broker_ms = sum(spent_since(broker_before, broker, last - first).values())
    print_cost("by job", rate, lone_ms, spent)
    print_row("broker", f"{broker_ms:.3f} ms of CPU each; at least {fewest} jobs were always left")
    if fewest < LEAST_BACKLOG:
        print_row("warning", "the queue ran low, so submitting limited this rate")
    return rate, sum(spent.values()) + broker_ms


def check_files(folder: Path, cases: list[Case], expected: list[bytes], count: int) -> None:
    files = [(int(path.stem) % len(cases), path) for path in folder.glob("*/[0-9]*")]
    if len(files) < count or any(path.read_bytes() != expected[index] for index, path in files):
        raise BenchmarkError("some jobs' files are missing, or differ from the replies to POST")
    check_results("by job", [(cases[index], path.read_bytes())
                             for index, path in files[:CHECKED_RESULTS]])
    print_row("files", f"{len(files):,}, each equal to the reply to POST")


def main() -> int:
    parser = common_parser(__doc__, backend="cuda")
    parser.add_argument("--results", metavar="FOLDER", default=tempfile.gettempdir(),
                        help="on the disk that jobs write to (default: %(default)s)")
    arguments = parser.parse_args()
    workload = WORKLOADS["small"]
    cases = cases_of(workload, arguments.photos)
    make_inputs(cases)
    load = Load(workload.connections, max(CORES // 4, 1), WARM_UP_SECONDS, arguments.seconds)
    with ExitStack() as stack:
        results = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=arguments.results)))
        broker = stack.enter_context(
            run_broker(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
        with serve(["--backend", arguments.backend, f"--nats=127.0.0.1:{broker.port}",
                    f"--source-root={CACHE}", f"--destination-root={results}",
                    *arguments.flags]) as server:
            print(f"small, written to {results.parent}: {server.device_name()}")
            expected = [server.process(case.query(), case.body())[0] for case in cases]
            post_rate, post_ms = measure_requests(server, cases, load)
            job_rate, job_ms = measure_jobs(server, broker, Submitter(server, cases, stack),
                                            arguments.seconds)
            status = server.status()
        if any(status[name] for name in FALLBACKS):
            raise BenchmarkError("some work fell back to the CPU")
        check_files(results, cases, expected, status["jobs"]["done"])
    print_row("cost", f"a job takes {job_ms - post_ms:.3f} ms more of CPU, "
              f"at {job_rate / post_rate:.2f} of POST's rate")
    return 0


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/python3
"""Checks that huge jobs keep to the launch budget, and that small requests pass them."""

import argparse
import json
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import fmean

from inputs import Case, make_inputs
from operations import Blur, Convolve
from options import common_parser, positive_count
from server import BenchmarkError, Server, serve
from traffic import Counts, Load, send_load, stages_of
from workloads import Cut

HUGE = Cut(10_000, 10_000)
SMALL = Cut(160, 120)
KERNEL = Convolve(127)
BOUNDARY = "b7f1c0de5a3e4d29"

LAUNCH_LIMIT_BUDGETS = 2
DELAY_LIMIT_BUDGETS = 4


@dataclass
class HugeJob:
    stage_ms: dict[str, float]
    filtered_at: float


def parse_arguments() -> argparse.Namespace:
    parser = common_parser(__doc__, backend="cuda")
    parser.add_argument("budgets", nargs="*", type=float, default=[25, 2], metavar="BUDGET",
                        help="values of max-launch-ms (default: 25 2)")
    parser.add_argument("--jobs", type=positive_count, default=4,
                        help="huge jobs in flight; one alone is mostly in the codecs (default: 4)")
    parser.set_defaults(seconds=4)
    return parser.parse_args()


def huge_form(case: Case) -> bytes:
    """The kernel is too long for a URL."""
    pipeline = json.dumps({"ops": [{"op": "convolve", "kernel": KERNEL.kernel().tolist()}]})
    opening = f"--{BOUNDARY}\r\nContent-Disposition: form-data; name="
    head = f'{opening}"pipeline"\r\n\r\n{pipeline}\r\n{opening}"image"; filename="in.jpg"\r\n\r\n'
    return head.encode() + case.path.read_bytes() + f"\r\n--{BOUNDARY}--\r\n".encode()


def repeat_huge_job(server: Server, form: bytes, stop: threading.Event) -> list[HugeJob]:
    connection = server.connect()
    headers = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
    jobs = []
    while not stop.is_set():
        connection.request("POST", "/v1/process", form, headers)
        reply = connection.getresponse()
        replied, body = time.monotonic(), reply.read()
        if reply.status != 200:
            raise BenchmarkError(f"the huge job failed: {body.decode()}")
        stages = stages_of(reply.headers["Server-Timing"])
        encoding = stages.get("encode cpu", 0) / 1000
        jobs.append(HugeJob(stages, filtered_at=replied - encoding))
    connection.close()
    return jobs


def describe(counts: Counts) -> str:
    return (f"{counts.replies:,} small requests, p50 {counts.p50_ms:.2f} ms, "
            f"p99 {counts.p99_ms:.2f} ms, slowest {counts.slowest_ms:.2f} ms")


def verdict(subject: str, milliseconds: float, limit: float) -> bool:
    passed = milliseconds < limit
    print(f"  {'PASS' if passed else 'FAIL'}: {subject} {milliseconds:.2f} ms, limit {limit:g} ms")
    return passed


def load_meanwhile(server: Server, form: bytes, small: Case,
                   arguments: argparse.Namespace) -> tuple[Counts, list[HugeJob]]:
    """Returns only the huge jobs that were filtered while the small requests were being sent."""
    stop = threading.Event()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        clients = [pool.submit(repeat_huge_job, server, form, stop) for _ in range(arguments.jobs)]
        try:
            counts, _, _ = send_load(server, [small], Load(warm_up=0, seconds=arguments.seconds))
        finally:
            stop.set()
        end = time.monotonic()
    jobs = [job for client in clients for job in client.result() if job.filtered_at < end]
    if not jobs:
        raise BenchmarkError("no huge job was filtered in the time measured: raise --seconds")
    return counts, jobs


def check_budget(budget: float, form: bytes, small: Case, arguments: argparse.Namespace) -> bool:
    flags = ["--backend", arguments.backend, "--max-launch-ms", f"{budget:g}", *arguments.flags]
    with serve(flags) as server:
        print(f"max-launch-ms {budget:g}, {server.device_name()}", flush=True)
        usual, _, _ = send_load(server, [small], Load(warm_up=0.1, seconds=0.5))
        launches_before = server.status()["launches"]
        meanwhile, jobs = load_meanwhile(server, form, small, arguments)
        status = server.status()
    if status["cpu_fallbacks"]:
        raise BenchmarkError("a job fell back to the CPU: try fewer --jobs")

    stage = "filter cpu" if status["backend"] == "cpu" else "filter gpu"
    print(f"  {len(jobs)} huge jobs, each filtered in "
          f"{fmean(job.stage_ms[stage] for job in jobs):,.0f} ms; "
          f"{status['launches'] - launches_before:,} launches, the small requests' included")
    print(f"  usually:   {describe(usual)}\n  meanwhile: {describe(meanwhile)}")
    delay = meanwhile.slowest_ms - usual.p50_ms
    return all([
        verdict("longest launch", status["longest_launch_ms"], LAUNCH_LIMIT_BUDGETS * budget),
        verdict("longest delay of a small request", delay, DELAY_LIMIT_BUDGETS * budget),
    ])


def main() -> int:
    arguments = parse_arguments()
    huge, small = Case(arguments.photos[0], HUGE, KERNEL), Case(arguments.photos[0], SMALL, Blur(3))
    make_inputs([huge, small])
    form = huge_form(huge)
    try:
        passed = [check_budget(budget, form, small, arguments) for budget in arguments.budgets]
    except (BenchmarkError, OSError) as error:
        print(f"FAILED: {error}")
        return 1
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())

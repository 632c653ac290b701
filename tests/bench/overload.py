#!/usr/bin/python3
"""Finds prismd's peak rate, offers it several times as much, and shows how it copes."""

import argparse
import re
import sys
import time
from contextlib import closing
from functools import partial
from statistics import median

from inputs import Case, cases_of, make_inputs
from operations import Median
from options import common_parser, positive_count
from results import MIB, print_row
from server import BenchmarkError, Server, measure_each
from traffic import (LEAST_OFFERED, MAX_CONNECTIONS, Load, Sample, Usage, generate, require_success,
                     send_load)
from workloads import CORES, FULL_HD, WORKLOADS, Cut, Workload

PROBE_INTERVAL = 0.02
LEAST_GOODPUT, SLOWEST_PROBE_MS = 0.9, 100

# The CPU's queue fills to a quarter of this, so the steady state comes within the warm-up.
CPU_TIMEOUT = "--timeout=4"


def workload_named(name: str) -> Workload | None:
    if found := re.fullmatch(r"median:(\d+)(?:@(\d+)x(\d+))?", name):
        cut = Cut(int(found[2]), int(found[3])) if found[2] else FULL_HD
        return Workload([(cut, Median(int(found[1])))])
    return WORKLOADS.get(name)


def parse_arguments() -> tuple[argparse.Namespace, dict[str, Workload]]:
    parser = common_parser(__doc__, backend="cuda")
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD",
                        help="median:RADIUS, median:RADIUS@WIDTHxHEIGHT, or one of throughput.py "
                             "(default: median:50 on a GPU, blur on the CPU)")
    parser.add_argument("--factor", type=float, default=4, help="default: %(default)s")
    parser.add_argument("--warm-up", type=float, default=1.5, metavar="SECONDS",
                        help="for the queue to fill (default: %(default)s)")
    parser.add_argument("--connections", type=positive_count, help="with which to find the peak")
    parser.add_argument("--load-threads", type=positive_count, default=max(CORES // 4, 1))
    parser.add_argument("--plain-io", action="store_true",
                        help="send by copying, which can be faster on a sandboxed kernel")
    arguments = parser.parse_args()
    names = arguments.workloads or ["blur" if arguments.backend == "cpu" else "median:50"]
    return arguments, {
        name: workload_named(name) or parser.error(f"unknown workload {name}") for name in names}


def probe_health(times_ms: list[float], server: Server, seconds: float) -> Usage:
    """On a new connection each time, as an orchestrator does."""
    usage, end = Usage(), time.monotonic() + seconds
    while (start := time.monotonic()) < end:
        with closing(server.connect()) as connection:
            connection.request("GET", "/healthz")
            reply = connection.getresponse()
            reply.read()
        times_ms.append(1000 * (time.monotonic() - start))
        if reply.status != 200:
            raise BenchmarkError(f"/healthz gave {reply.status}")
        usage.peak_host_bytes = max(usage.peak_host_bytes, server.host_bytes())
        time.sleep(PROBE_INTERVAL)
    return usage


def check_replies(server: Server, samples: list[Sample]) -> int:
    """Each must be what the idle daemon gives."""
    good = [sample for sample in samples if sample.head.startswith("HTTP/1.1 200")]
    expected = {case: server.process(case.query(), case.path.read_bytes())[0]
                for case in {sample.case for sample in good}}
    for sample in good:
        if sample.body != expected[sample.case]:
            raise BenchmarkError(f"the reply for {sample.case.path} is different under load")
    return len(good)


def verdict(met: bool) -> str:
    return "PASS" if met else "FAIL"


def measure(name: str, cases: list[Case], arguments: argparse.Namespace, server: Server) -> bool:
    seconds = arguments.seconds
    load = partial(Load, threads=arguments.load_threads, seconds=seconds,
                   warm_up=arguments.warm_up, plain_io=arguments.plain_io)
    connections = arguments.connections or CORES * (3 if arguments.backend == "cpu" else 16)
    closed, _, samples = send_load(server, cases, load(connections))
    peak = closed.replies / seconds
    server.wait_until_idle()

    probes: list[float] = []
    overflows = server.status()["memory"]["pool"]["overflows"]
    flood = load(MAX_CONNECTIONS, rate=arguments.factor * peak)
    counts, usage, later_samples = generate(server, cases, flood, partial(probe_health, probes))
    server.wait_until_idle()
    memory = server.status()["memory"]
    host_memory = 4 * memory["bodies"]["limit"]
    factor, share = counts.offered / closed.replies, counts.replies / closed.replies
    bars = [factor >= LEAST_OFFERED * arguments.factor, share >= LEAST_GOODPUT,
            max(probes) <= SLOWEST_PROBE_MS, usage.peak_host_bytes <= host_memory]

    print(f"\n{name}: {server.device_name()}")
    print_row("peak", f"{peak:,.0f}/s with {connections} connections, p50 {closed.p50_ms:.1f} ms")
    print_row("offered", f"{verdict(bars[0])}: {counts.offered / seconds:,.0f}/s, {factor:.2f}x; "
                         f"the generator took {counts.cores:.1f} cores")
    print_row("goodput", f"{verdict(bars[1])}: {counts.replies / seconds:,.0f}/s, {share:.0%}; "
                         f"p50 {counts.p50_ms:.0f} ms, p99 {counts.p99_ms:.0f} ms")
    print_row("refusals", f"{counts.shed / seconds:,.0f}/s of 503 with Retry-After; "
                          f"p50 {counts.shed_p50_ms:.1f} ms, p99 {counts.shed_p99_ms:.1f} ms")
    print_row("other", f"{counts.refused} replies, {counts.broken} connections lost")
    print_row("/healthz", f"{verdict(bars[2])}: p50 {median(probes):.1f} ms, "
                          f"worst {max(probes):.1f} ms of {len(probes)}")
    print_row("memory", f"{verdict(bars[3])}: peak {usage.peak_host_bytes / MIB:,.0f} MiB of "
                        f"{host_memory / MIB:,.0f}; "
                        f"{memory['pool']['overflows'] - overflows:,} pool overflows")
    require_success(counts, [each for each in later_samples if "Retry-After" not in each.head])
    print_row("checked", f"{check_replies(server, samples + later_samples)} replies")
    return all(bars)


def main() -> int:
    arguments, workloads = parse_arguments()
    cases = {name: cases_of(workload, arguments.photos) for name, workload in workloads.items()}
    make_inputs([case for group in cases.values() for case in group])
    timeout = [CPU_TIMEOUT] if arguments.backend == "cpu" else []
    flags = ["--backend", arguments.backend, *timeout, *arguments.flags]
    return 0 if measure_each(
        flags, {name: partial(measure, name, cases[name], arguments) for name in cases}) else 1


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/python3
"""Offers the mix at half its peak rate, and shows how long each kind of input takes."""

import argparse
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from inputs import Case, cases_of, make_inputs
from options import common_parser, positive_count
from results import describe_cpu, print_row
from server import FALLBACKS, BenchmarkError, Server, serve
from throughput import check_replies, decoding_places
from traffic import (LEAST_OFFERED, MAX_CONNECTIONS, PEAK_CONNECTIONS, Load, Sample, describe_tries,
                     find_peak, send_load)
from workloads import CORES, FULL_HD, MIX_KINDS, WORKLOADS, Cut

SLOWEST_P99_MS = 10
SAMPLES = 400  # enough to see where the rarest kind is decoded


def parse_arguments() -> argparse.Namespace:
    parser = common_parser(__doc__, backend="cuda")
    parser.add_argument("--share", type=float, default=0.5,
                        help="of the peak rate (default: %(default)s)")
    parser.add_argument("--warm-up", type=float, default=0.5, metavar="SECONDS")
    parser.add_argument("--peak-seconds", type=float, default=1.5,
                        help="of each try for the peak (default: %(default)s)")
    parser.add_argument("--connections", type=positive_count, nargs="+", default=PEAK_CONNECTIONS,
                        help="with which to find the peak (default: %(default)s)")
    parser.add_argument("--load-threads", type=positive_count, default=max(CORES // 4, 1))
    return parser.parse_args()


def read_latencies(path: Path, cases: list[Case]) -> dict[Cut, list[float]]:
    milliseconds = defaultdict(list)
    for line in path.read_text().splitlines():
        request, microseconds = map(int, line.split())
        milliseconds[cases[request].cut].append(microseconds / 1000)
    return milliseconds


def print_kinds(latencies: dict[Cut, list[float]], samples: list[Sample]) -> None:
    print(f"\n{'input':<14}{'replies':>9}{'p50 ms':>9}{'p99 ms':>9}{'slowest':>9}  decoded on")
    for cut, kind in MIX_KINDS.items():
        if cut not in latencies:
            raise BenchmarkError(f"no {kind} input was answered: measure for longer")
        times = "".join(f"{time:>9.2f}" for time in np.percentile(latencies[cut], [50, 99, 100]))
        places = decoding_places([sample for sample in samples if sample.case.cut == cut])
        sampled = ", ".join(f"{place.upper()} {count}" for place, count in sorted(places.items()))
        print(f"{kind:<14}{len(latencies[cut]):>9,}{times}  {sampled}".rstrip())
    print()


def measure(server: Server, cases: list[Case], arguments: argparse.Namespace) -> bool:
    load = Load(threads=arguments.load_threads, warm_up=arguments.warm_up,
                seconds=arguments.peak_seconds)
    peak = find_peak(server, cases, load, arguments.connections)
    print_row("peak", f"{describe_tries(peak.tried)}. {peak.connections} won")
    rate = arguments.share * peak.counts.replies / load.seconds
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "latencies")
        paced = replace(load, connections=MAX_CONNECTIONS, rate=rate, seconds=arguments.seconds,
                        samples=SAMPLES, latencies=path)
        counts, _, samples = send_load(server, cases, paced)
        latencies = read_latencies(path, cases)
    print_row("offered", f"{counts.offered / paced.seconds:,.0f}/s at an even pace; "
              f"{counts.replies / paced.seconds:,.0f}/s answered, {counts.shed} got 503")
    print_kinds(latencies, samples)
    if counts.shed or min(counts.offered, counts.replies) < LEAST_OFFERED * rate * paced.seconds:
        raise BenchmarkError(f"{rate:,.0f} requests a second were not all offered and answered")
    if any(server.counters()[name] for name in FALLBACKS):
        raise BenchmarkError(f"work left the GPU: {server.counters()}")
    print_row("checked", f"{len(check_replies(samples))} replies")
    p99 = np.percentile(latencies[FULL_HD], 99)
    met, on_gpu = bool(p99 < SLOWEST_P99_MS), server.status()["backend"] == "cuda"
    verdict = ("PASS" if met else "FAIL") if on_gpu else "NOT JUDGED without a GPU"
    print_row("bar", f"{verdict}: baseline JPEG's p99 is {p99:.2f} ms, "
              f"and must be under {SLOWEST_P99_MS} ms")
    return met or not on_gpu


def main() -> int:
    arguments = parse_arguments()
    cases = cases_of(WORKLOADS["dataset-mix"], arguments.photos)
    make_inputs(cases)
    try:
        with serve(["--backend", arguments.backend, *arguments.flags]) as server:
            print(f"dataset-mix: {describe_cpu()}; {server.device_name()}")
            return 0 if measure(server, cases, arguments) else 1
    except BenchmarkError as error:
        print(f"FAILED: {error}")
        return 1


if __name__ == "__main__":
    sys.exit(main())

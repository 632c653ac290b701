#!/usr/bin/python3
"""Measures prismd over HTTP beside libvips, OpenCV and nvJPEG, and checks its replies."""

import argparse
import json
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

from check import TOLERATED_PEER_ERROR, result_error, tolerated_error
from inputs import Case, cases_of, try_making_inputs
from options import common_parser, positive_count
from peer_nvjpeg import measure_nvjpeg
from peers import PEER_MODULES, measure_peer
from periods import watch_periods
from results import Result, describe_cpu, print_daemon, print_peers, print_row, print_summary
from server import FALLBACKS, BenchmarkError, Server, serve
from traffic import (PEAK_CONNECTIONS, Counts, Load, Sample, cpu_stages_of, find_peak, send_load,
                     stages_of, watch)
from workloads import CORES, DEFAULT_WORKLOADS, WORKLOADS

CHECKED_REPLIES = 16
ALONE_SECONDS, FEWEST_ALONE = 0.8, 5


def parse_arguments() -> argparse.Namespace:
    parser = common_parser(__doc__, backend="auto")
    parser.add_argument("workloads", nargs="*", default=DEFAULT_WORKLOADS, metavar="WORKLOAD",
                        help=f"{', '.join(WORKLOADS)} (default: {' '.join(DEFAULT_WORKLOADS)})")
    parser.add_argument("--warm-up", type=float, default=1, metavar="SECONDS")
    in_flight = parser.add_mutually_exclusive_group()
    in_flight.add_argument("--connections", type=positive_count, nargs=1,
                           help="default: the workload's")
    in_flight.add_argument("--best", dest="connections", action="store_const",
                           const=PEAK_CONNECTIONS,
                           help="take the best of %(const)s requests in flight")
    parser.add_argument("--load-threads", type=positive_count, default=max(CORES // 4, 1))
    parser.add_argument("--plain-io", action="store_true",
                        help="send by copying, which can be faster on a sandboxed kernel")
    parser.add_argument("--skip-peers", action="store_true")
    parser.add_argument("--alone", action="store_true", help="also time one request at a time")
    parser.add_argument("--soak", type=positive_count, metavar="SECONDS",
                        help="hold the load this long, with no peers, and print rate and memory "
                             "as it goes")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    arguments = parser.parse_args()
    for name in set(arguments.workloads) - set(WORKLOADS):
        parser.error(f"unknown workload {name}: choose from {', '.join(WORKLOADS)}")
    return arguments


def mean_stages(samples: list[Sample]) -> dict[str, float]:
    durations = defaultdict(list)
    for sample in samples:
        for stage, milliseconds in stages_of(sample.head).items():
            durations[stage].append(milliseconds)
    return {stage: fmean(values) for stage, values in durations.items()}


def fixed_cpu_stages(samples: list[Sample]) -> list[str]:
    return sorted({stage for sample in samples for stage in cpu_stages_of(sample.head)
                   if stage != "decode" or not sample.case.cut.decodes_on_either})


def decoding_places(samples: list[Sample]) -> dict[str, int]:
    return dict(Counter("cpu" if "decode" in cpu_stages_of(sample.head) else "gpu"
                        for sample in samples if sample.case.cut.decodes_on_either))


def check_replies(samples: list[Sample]) -> list[float]:
    distinct = list(dict.fromkeys((sample.case, sample.body) for sample in samples))
    cases, bodies = zip(*distinct[:CHECKED_REPLIES])
    with ProcessPoolExecutor(min(CORES, len(cases))) as pool:
        errors = list(pool.map(result_error, cases, bodies))
    for case, error in zip(cases, errors):
        if error > tolerated_error(case):
            raise BenchmarkError(f"the reply for {case.path} is wrong by {error:.2f} levels")
    return errors


def time_alone(server: Server, cases: list[Case]) -> Counts:
    start = time.monotonic()
    server.process(cases[0].query(), cases[0].body())
    seconds = max(ALONE_SECONDS, FEWEST_ALONE * (time.monotonic() - start))
    return send_load(server, cases, Load(warm_up=0.2, seconds=seconds, samples=4))[0]


def measure_daemon(name: str, cases: list[Case], arguments: argparse.Namespace) -> Result:
    load = Load(threads=arguments.load_threads, warm_up=arguments.warm_up,
                seconds=arguments.soak or arguments.seconds, plain_io=arguments.plain_io)
    with serve(["--backend", arguments.backend, *arguments.flags]) as server:
        device = server.device_name()
        peak = find_peak(server, cases, load,
                         arguments.connections or [WORKLOADS[name].connections],
                         watch_periods if arguments.soak else watch)
        alone = time_alone(server, cases) if arguments.alone else None
        counters = server.counters()
    errors = check_replies(peak.samples)
    return Result(
        workload=name,
        device=device,
        inputs=len(cases),
        mean_input_bytes=fmean(case.path.stat().st_size for case in cases),
        mean_megapixels=fmean(case.cut.width * case.cut.height for case in cases) / 1e6,
        connections=peak.connections,
        rate=peak.counts.replies / load.seconds,
        counts=peak.counts,
        usage=peak.usage,
        stage_ms=mean_stages(peak.samples),
        replies_checked=len(errors),
        error=max(errors),
        counters=counters,
        tried=peak.tried,
        cpu_stages=fixed_cpu_stages(peak.samples),
        decoded_where=decoding_places(peak.samples),
        alone=alone,
    )


def stayed_on_the_gpu(result: Result) -> bool:
    """True of the CPU back end too, which has no GPU to leave."""
    on_gpu = result.device.startswith("cuda")
    expected = WORKLOADS[result.workload].cpu_stages
    strays = [stage for stage in result.cpu_stages if on_gpu and stage not in expected]
    strays += [name for name in FALLBACKS if result.counters[name]]
    if strays:
        print(f"{result.workload}: FAILED: work left the GPU: {', '.join(strays)}", flush=True)
    return not strays


def meets_bar(result: Result, earlier: dict[str, Result]) -> bool:
    """Only a GPU is held to a bar, and only if what the bar refers to was measured."""
    workload = WORKLOADS[result.workload]
    if workload.bar is None:
        return True
    if workload.baseline:
        rates = {name: each.rate for name, each in earlier.items() if name == workload.baseline}
    else:
        rates = {name: peer.rate for name, peer in result.peers.items()
                 if workload.rival in (None, name)}
    if not rates:
        print_row("bar", f"NOT JUDGED: needs {workload.baseline or workload.rival or 'a peer'}")
        return True
    rival = max(rates, key=rates.__getitem__)
    ratio = result.rate / rates[rival]
    if not workload.baseline and result.peers[rival].error > TOLERATED_PEER_ERROR:
        print_row("bar", f"FAILED: {rival}'s result is wrong")
        return False
    met, on_gpu = ratio >= workload.bar, result.device.startswith("cuda")
    verdict = ("PASS" if met else "FAIL") if on_gpu else "NOT JUDGED without a GPU"
    print_row("bar", f"{verdict}: {ratio:.2f}x {rival}, at least {workload.bar:g}x")
    return met or not on_gpu


def add_peers(result: Result, cases: list[Case], arguments: argparse.Namespace) -> None:
    processes = min(CORES, result.connections)
    for name in PEER_MODULES:
        try:
            result.peers[name] = measure_peer(
                name, cases, processes, arguments.warm_up, arguments.seconds)
        except Exception as error:
            result.missing_peers[name] = str(error)
    if result.peers:
        result.ratio_to_best_peer = result.rate / max(peer.rate for peer in result.peers.values())
    if WORKLOADS[result.workload].against_nvjpeg and result.device.startswith("cuda"):
        result.nvjpeg = measure_nvjpeg(cases)
        if best := max(route.rate for route in result.nvjpeg):
            result.ratio_to_nvjpeg = result.rate / best


def main() -> int:
    arguments = parse_arguments()
    cases = {name: cases_of(WORKLOADS[name], arguments.photos) for name in arguments.workloads}
    unmade = try_making_inputs([case for group in cases.values() for case in group])
    print(describe_cpu(), flush=True)
    results: dict[str, Result] = {}
    passed, with_peers = 0, not arguments.skip_peers and not arguments.soak
    for name in cases:
        try:
            if reasons := [unmade[case.path] for case in cases[name] if case.path in unmade]:
                raise BenchmarkError(reasons[0])
            result = measure_daemon(name, cases[name], arguments)
        except Exception as error:
            print(f"\n{name}: FAILED: {error}", flush=True)
            continue
        print_daemon(result)
        stayed = stayed_on_the_gpu(result)
        if WORKLOADS[name].against_peers and with_peers:
            add_peers(result, cases[name], arguments)
            print_peers(result)
        passed += meets_bar(result, results) and stayed
        results[name] = result
    print_summary(results)
    if arguments.json:
        document = {"cpu": describe_cpu(), "results": [asdict(each) for each in results.values()]}
        arguments.json.write_text(json.dumps(document, indent=2) + "\n")
    return 0 if passed == len(cases) else 1


if __name__ == "__main__":
    sys.exit(main())

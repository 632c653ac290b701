"""What the throughput benchmark finds, and how it is printed."""

import platform
import re
from dataclasses import dataclass, field
from pathlib import Path

from peer_nvjpeg import Route
from peers import PeerResult
from traffic import Counts, Usage, describe_tries
from workloads import CORES, WORKLOADS

MIB = 1 << 20


@dataclass
class Result:
    workload: str
    device: str
    inputs: int
    mean_input_bytes: float
    mean_megapixels: float
    connections: int
    rate: float
    counts: Counts
    usage: Usage
    stage_ms: dict[str, float]
    replies_checked: int
    error: float
    counters: dict[str, int]
    tried: dict[int, str]
    cpu_stages: list[str]  # without decoding that was free to run on either
    decoded_where: dict[str, int]  # sampled replies of that kind, by place
    alone: Counts | None
    peers: dict[str, PeerResult] = field(default_factory=dict)
    missing_peers: dict[str, str] = field(default_factory=dict)
    ratio_to_best_peer: float | None = None
    nvjpeg: list[Route] = field(default_factory=list)
    ratio_to_nvjpeg: float | None = None

    @property
    def megapixel_rate(self) -> float:
        return self.rate * self.mean_megapixels


def describe_cpu() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else platform.machine()}, {CORES} cores"


def listed(values: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.2f}" for name, value in values.items() if value >= 0.005)


def print_row(label: str, text: str) -> None:
    print(f"  {label:<10}{text}", flush=True)


def print_daemon(result: Result) -> None:
    counts, usage = result.counts, result.usage
    cores = sum(usage.cores_by_thread.values())
    print(f"\n{result.workload}: {result.inputs} inputs of {result.mean_input_bytes / 1000:,.0f} KB"
          f" on average, {result.connections} in flight, {result.device}")
    print_row("prismd", f"{result.rate:,.1f}/s, {result.megapixel_rate:,.0f} MP/s, "
              f"p50 {counts.p50_ms:.2f} ms, p99 {counts.p99_ms:.2f} ms, "
              f"{1000 * cores / result.rate:.2f} ms of CPU each")
    if len(result.tried) > 1:
        print_row("best of", f"{describe_tries(result.tried)}. {result.connections} won")
    if result.alone:
        print_row("alone", f"p50 {result.alone.p50_ms:.2f} ms, slowest "
                  f"{result.alone.slowest_ms:.2f} ms of {result.alone.replies}")
    print_row("peak", f"host {usage.peak_host_bytes / MIB:,.0f} MiB, "
              f"device {usage.peak_device_bytes / MIB:,.0f} MiB")
    print_row("stage ms", listed(result.stage_ms))
    print_row("on CPU", f"expected: {', '.join(WORKLOADS[result.workload].cpu_stages) or 'nothing'}"
              f"; found: {', '.join(result.cpu_stages) or 'nothing'}")
    if sampled := sum(result.decoded_where.values()):
        print_row("decoded", f"{result.decoded_where.get('gpu', 0) / sampled:.0%} on the GPU, of "
                  f"{sampled} sampled replies that may be decoded on either")
    print_row("cores", f"{cores:.2f} ({listed(usage.cores_by_thread)}), "
              f"load generator {counts.cores:.2f}")
    print_row("checked", f"{result.replies_checked} replies, error {result.error:.2f} levels")
    print_row("counters", ", ".join(f"{name} {count}" for name, count in result.counters.items()))


def print_peers(result: Result) -> None:
    for name, peer in result.peers.items():
        print_row(name, f"{peer.rate:,.1f}/s, {peer.cpu_ms_per_image:.2f} ms of CPU each, "
                  f"error {peer.error:.2f} levels, version {peer.version}")
    for name, reason in result.missing_peers.items():
        print_row(name, f"MISSING: {reason}")
    for route in result.nvjpeg:
        outcome = f"FAILED: {route.error}" if route.error else f"{route.rate:,.1f}/s, decode only"
        shape = f", batches of {route.batch} on {route.threads} threads" if route.threads else ""
        print_row("nvJPEG", f"{outcome} ({route.name}{shape})")
    if result.ratio_to_best_peer is not None:
        print_row("ratio", f"{result.ratio_to_best_peer:.2f}x the best CPU peer")
    if result.ratio_to_nvjpeg is not None:
        print_row("ratio", f"{result.ratio_to_nvjpeg:.2f}x nvJPEG's best decode-only rate")


def against(result: Result, ratio: float | None) -> str:
    return f"{result.rate / ratio:>12,.0f}{ratio:>8.2f}x" if ratio else f"{'-':>12}{'-':>9}"


def print_summary(results: dict[str, Result]) -> None:
    print(f"\n{'images/s':<18}{'prismd':>9}{'CPU peer':>12}{'ratio':>9}{'nvJPEG':>12}{'ratio':>9}"
          f"{'p50 ms':>9}{'in flight':>11}{'alone ms':>10}")
    for name, result in results.items():
        baseline = results.get(WORKLOADS[name].baseline or "")
        share = (f"  {result.megapixel_rate / baseline.megapixel_rate:.0%} of "
                 f"{baseline.workload}'s pixel rate" if baseline else "")
        alone = f"{result.alone.p50_ms:.2f}" if result.alone else "-"
        print(f"{name:<18}{result.rate:>9,.0f}{against(result, result.ratio_to_best_peer)}"
              f"{against(result, result.ratio_to_nvjpeg)}{result.counts.p50_ms:>9.2f}"
              f"{result.connections:>11}{alone:>10}{share}")

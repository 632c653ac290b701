"""Shows whether rate and memory stay level under a long load."""

import math
import time

from results import MIB
from server import Server
from traffic import Usage, watch

MAX_PERIODS, MIN_PERIOD_SECONDS = 20, 10
POOLS = ("bodies", "jobs", "pool")


def replies_so_far(server: Server) -> int:
    return int(server.status()["queue"]["succeeded"])


def print_heading() -> None:
    print(f"\n{'MiB from here':>49}\n{'seconds':>8}{'images/s':>10}{'threads':>9}{'files':>9}"
          + "".join(f"{name:>9}" for name in ("resident", *POOLS, "device")), flush=True)


def print_period(server: Server, label: str, rate: float) -> None:
    memory = server.status()["memory"]
    sizes = [server.resident_bytes(), *(memory[name]["used"] for name in (*POOLS, "device"))]
    print(f"{label:>8}{rate:>10,.0f}{server.count('task'):>9}{server.count('fd'):>9}"
          + "".join(f"{size / MIB:>9,.1f}" for size in sizes), flush=True)


def watch_periods(server: Server, seconds: float) -> Usage:
    """Like `watch`, and prints a line at the end of each period."""
    print_heading()
    length = max(MIN_PERIOD_SECONDS, seconds / MAX_PERIODS)
    whole, begun = Usage(), time.monotonic()
    for period in range(1, math.ceil(seconds / length) + 1):
        end = min(period * length, seconds)
        start, before = time.monotonic(), replies_so_far(server)
        # The last line is to show the load, which ends on time.
        usage = watch(server, begun + min(end, seconds * 0.99) - start)
        elapsed = time.monotonic() - start
        print_period(server, f"{end:.0f}", (replies_so_far(server) - before) / elapsed)
        whole.peak_host_bytes = max(whole.peak_host_bytes, usage.peak_host_bytes)
        whole.peak_device_bytes = max(whole.peak_device_bytes, usage.peak_device_bytes)
        for name, cores in usage.cores_by_thread.items():
            share = cores * elapsed / seconds
            whole.cores_by_thread[name] = whole.cores_by_thread.get(name, 0) + share
    return whole

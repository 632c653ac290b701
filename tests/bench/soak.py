"""Shows whether rate and memory stay level under a long load."""

import math
import time

from results import MIB
from server import Server
from traffic import Usage, watch

PERIOD_SECONDS = 10


def replies_so_far(server: Server) -> int:
    return int(server.status()["queue"]["succeeded"])


def watch_soak(server: Server, seconds: float) -> Usage:
    """Like `watch`, and prints a line for each period."""
    print(f"\n{'seconds':>9}{'images/s':>11}{'host MiB':>11}{'device MiB':>12}", flush=True)
    whole, begun = Usage(), time.monotonic()
    for period in range(1, math.ceil(seconds / PERIOD_SECONDS) + 1):
        end = min(period * PERIOD_SECONDS, seconds)
        start, before = time.monotonic(), replies_so_far(server)
        usage = watch(server, begun + end - start)
        elapsed = time.monotonic() - start
        print(f"{end:>9.0f}{(replies_so_far(server) - before) / elapsed:>11,.0f}"
              f"{server.resident_bytes() / MIB:>11,.0f}{usage.peak_device_bytes / MIB:>12,.0f}",
              flush=True)
        whole.peak_host_bytes = max(whole.peak_host_bytes, usage.peak_host_bytes)
        whole.peak_device_bytes = max(whole.peak_device_bytes, usage.peak_device_bytes)
        for name, cores in usage.cores_by_thread.items():
            share = cores * elapsed / seconds
            whole.cores_by_thread[name] = whole.cores_by_thread.get(name, 0) + share
    return whole

"""Resources level off, and slow work does not hold up the rest."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from harness import Daemon, wait_for
from images import encode, noise

SMALL = encode(noise(64, 48))
LARGE = encode(np.full((1500, 2000, 3), 90, np.uint8))


def holdings(daemon):
    """Threads, descriptors, and the bytes that the daemon accounts for."""
    process = Path(f"/proc/{daemon.child.pid}")
    memory = daemon.status()["memory"]
    return (len(os.listdir(process / "task")), len(os.listdir(process / "fd")),
            sum(memory[part]["used"] for part in ("bodies", "jobs", "device")))


def resident_bytes(daemon):
    status = Path(f"/proc/{daemon.child.pid}/status").read_text()
    return 1024 * int(re.search(r"VmRSS:\s*(\d+)", status)[1])


def test_resources_level_off():
    def burst():
        files = [LARGE, LARGE[:len(LARGE) // 2], b"no image"] + [SMALL] * 12
        with ThreadPoolExecutor(len(files)) as pool:
            replies = pool.map(lambda file: daemon.process(file, "op=flip"), files)
            assert [reply.status for reply in replies] == [200, 422, 415] + [200] * 12

    # AddressSanitizer would hold freed memory back.
    with Daemon("--host-memory", "128M", "--threads", "2",
                variables={"ASAN_OPTIONS": "quarantine_size_mb=1"}) as daemon:
        burst()
        warm, resident = holdings(daemon), resident_bytes(daemon)
        for _ in range(12):
            burst()
        wait_for(lambda: all(now <= then for now, then in zip(holdings(daemon), warm)))
        wait_for(lambda: holdings(daemon)[2] == 0)
        assert daemon.status()["memory"]["pool"]["overflows"] > 0
        # The pool's 32 MiB stay once they are used, and as much is allowed for stacks and heaps.
        assert resident_bytes(daemon) - resident < 64 << 20


def test_small_requests_pass_the_heaviest():
    heaviest = "op=resize:4000&" + "&".join(["op=bilateral:16"] * 31)
    with Daemon("--timeout", "2") as daemon, ThreadPoolExecutor(1) as pool:
        slow = pool.submit(daemon.process, SMALL, heaviest)
        wait_for(lambda: slow.done() or daemon.status()["queue"]["running"])
        assert daemon.process(SMALL, "op=blur:1").status == 200
        assert daemon.request("GET", "/healthz").status == 200
        passed = not slow.done()
        assert slow.result().status == 504 or daemon.backend == "cuda", slow.result()
        assert passed

#!/usr/bin/python3
"""Compares thumbnails by signed imgproxy URL from local:// with thumbnails by POST."""

import base64
import hmac
import secrets
import sys
from dataclasses import dataclass

from check import TOLERATED_ERROR, result_error
from inputs import CACHE, Case, cases_of, make_inputs
from operations import QUALITY, Thumbnail
from options import common_parser
from results import listed, print_row
from server import FALLBACKS, BenchmarkError, Server, serve
from traffic import Load, places_of, send_load
from workloads import CORES, WORKLOADS

KEY, SALT = secrets.token_bytes(32), secrets.token_bytes(32)
SIGNING_FLAGS = [f"--sign-key={KEY.hex()}", f"--sign-salt={SALT.hex()}"]
URL_COUNT = 100_000
CHECKED_REPLIES = 8
LEAST_SHARE = 0.8


@dataclass(frozen=True)
class ByUrl(Case):
    file_name: str = ""
    serial: int = 0  # makes the URL distinct, so that it shares no job

    def request(self) -> bytes:
        assert isinstance(self.operation, Thumbnail)
        side = self.operation.side
        path = f"/rs:fit:{side}:{side}/q:{QUALITY}/cb:{self.serial}/plain/local:///{self.file_name}"
        digest = hmac.digest(KEY, SALT + path.encode(), "sha256")
        signature = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        return f"GET /imgproxy/{signature}{path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


def measure(label: str, server: Server, cases: list[Case], load: Load) -> float:
    counts, usage, samples = send_load(server, cases, load)
    error = max(result_error(each.case, each.body) for each in samples[:CHECKED_REPLIES])
    if error > TOLERATED_ERROR:
        raise BenchmarkError(f"a reply {label} is wrong by {error:.2f} levels")
    places = {place for each in samples for place in places_of(each.head).values()}
    if len(places) > 1:
        raise BenchmarkError(f"some stages {label} ran on the CPU")
    rate, cores = counts.replies / load.seconds, sum(usage.cores_by_thread.values())
    print_row(label, f"{rate:,.0f}/s, p50 {counts.p50_ms:.1f} ms, p99 {counts.p99_ms:.1f} ms, "
              f"error {error:.2f} levels")
    print_row("cores", f"{cores:.2f} ({listed(usage.cores_by_thread)}), "
              f"load generator {counts.cores:.2f}")
    return rate


def main() -> int:
    arguments = common_parser(__doc__, backend="cuda").parse_args()
    workload = WORKLOADS["thumb"]
    posts = cases_of(workload, arguments.photos)
    make_inputs(posts)
    named = [(case, case.path.name) for case in posts]
    urls: list[Case] = [ByUrl(**vars(case), file_name=name, serial=serial)
                        for serial in range(URL_COUNT // len(posts)) for case, name in named]
    load = Load(workload.connections, max(CORES // 4, 1), 1, arguments.seconds)
    with serve(["--backend", arguments.backend, f"--source-root={CACHE}", *SIGNING_FLAGS,
                *arguments.flags]) as server:
        print(f"thumb, {load.connections} in flight: {server.device_name()}")
        post_rate = measure("by POST", server, posts, load)
        share = measure("by URL", server, urls, load) / post_rate
        status = server.status()
    if status["sources"]["shared"] or any(status[name] for name in FALLBACKS):
        raise BenchmarkError("some requests shared a job, or fell back to the CPU")
    print_row("share", f"{'PASS' if share >= LEAST_SHARE else 'FAIL'}: {share:.2f} of POST's rate")
    return 0 if share >= LEAST_SHARE else 1


if __name__ == "__main__":
    sys.exit(main())

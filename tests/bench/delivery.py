#!/usr/bin/python3
"""Compares thumbnails from local:// by imgproxy's and by native signed URLs, and by POST."""

import base64
import hmac
import secrets
import sys
from dataclasses import dataclass
from urllib.parse import quote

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
LEAST_NATIVE_SHARE = 0.9


def signature_of(text: str) -> str:
    digest = hmac.digest(KEY, SALT + text.encode(), "sha256")
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")


def get(target: str) -> bytes:
    return f"GET {target} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


@dataclass(frozen=True)
class ByUrl(Case):
    file_name: str = ""
    serial: int = 0  # makes the URL distinct, so that it shares no job

    def request(self) -> bytes:
        assert isinstance(self.operation, Thumbnail)
        side = self.operation.side
        path = f"/rs:fit:{side}:{side}/q:{QUALITY}/cb:{self.serial}/plain/local:///{self.file_name}"
        return get(f"/imgproxy/{signature_of(path)}{path}")


@dataclass(frozen=True)
class BySource(ByUrl):
    def target(self) -> str:
        # An opaque image never shows the background, which keeps requests from sharing a job.
        return (f"{self.route}?source={quote(f'local:///{self.file_name}')}&{self.query()}"
                f"&background={self.serial:06x}")

    def request(self) -> bytes:
        return get(self.target())


@dataclass(frozen=True)
class BySignedUrl(BySource):
    def request(self) -> bytes:
        """With optimised tables, as imgproxy's URLs have."""
        target = f"{self.target()}&optimize=true&expires=4000000000"
        return get(f"{target}&signature={signature_of(target)}")


def distinct(kind: type[ByUrl], posts: list[Case]) -> list[Case]:
    named = [(case, case.path.name) for case in posts]
    return [kind(**vars(case), file_name=name, serial=serial)
            for serial in range(URL_COUNT // len(posts)) for case, name in named]


def judge(label: str, share: float, least: float, of_what: str) -> bool:
    print_row(label, f"{'PASS' if share >= least else 'FAIL'}: {share:.2f} of {of_what}")
    return share >= least


def measure(label: str, server: Server, cases: list[Case], load: Load) -> float:
    counts, usage, samples = send_load(server, cases, load)
    error = max(result_error(each.case, each.body) for each in samples[:CHECKED_REPLIES])
    if error > TOLERATED_ERROR:
        raise BenchmarkError(f"{label}: a reply is wrong by {error:.2f} levels")
    places = {place for each in samples for place in places_of(each.head).values()}
    if len(places) > 1:
        raise BenchmarkError(f"{label}: some stages ran on the CPU")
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
    load = Load(workload.connections, max(CORES // 4, 1), 1, arguments.seconds)
    with serve(["--backend", arguments.backend, f"--source-root={CACHE}", *SIGNING_FLAGS,
                *arguments.flags]) as server:
        print(f"thumb, {load.connections} in flight: {server.device_name()}")
        post_rate = measure("by POST", server, posts, load)
        imgproxy_rate = measure("imgproxy", server, distinct(ByUrl, posts), load)
        native_rate = measure("native", server, distinct(BySignedUrl, posts), load)
        status = server.status()
    if status["sources"]["shared"] or any(status[name] for name in FALLBACKS):
        raise BenchmarkError("some requests shared a job, or fell back to the CPU")
    verdicts = [judge("imgproxy", imgproxy_rate / post_rate, LEAST_SHARE, "POST's rate"),
                judge("native", native_rate / imgproxy_rate, LEAST_NATIVE_SHARE, "imgproxy's rate")]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/python3
"""Compares four renditions of a 12-megapixel photograph with four requests for the same sizes."""

import email
import io
import json
import sys
from dataclasses import dataclass, replace
from urllib.parse import quote

from PIL import Image

from inputs import Case, cases_of, make_inputs
from operations import Thumbnail
from options import common_parser
from results import print_row
from server import BenchmarkError, serve
from traffic import Load, Sample, send_load
from workloads import CORES, WORKLOADS

SIDES = (2048, 1024, 512, 256)
MOST_COST = 0.5


@dataclass(frozen=True)
class AllSizes(Case):
    def query(self) -> str:
        renditions = {f"w{side}": {"ops": [f"thumbnail:{side}"]} for side in SIDES}
        return "pipeline=" + quote(json.dumps({"renditions": renditions}))


def check_parts(sample: Sample) -> None:
    headers = sample.head.partition("\r\n")[2].encode()
    parts = email.message_from_bytes(headers + b"\r\n\r\n" + sample.body).walk()
    files = [part.get_payload(decode=True) for part in parts if not part.is_multipart()]
    widths = tuple(Image.open(io.BytesIO(file)).convert("L").width for file in files)
    if widths != SIDES:
        raise BenchmarkError(f"the renditions are {widths} pixels wide")


def main() -> int:
    arguments = common_parser(__doc__, backend="cuda").parse_args()
    photographs = cases_of(WORKLOADS["thumb"], arguments.photos)
    make_inputs(photographs)
    apart = [replace(case, operation=Thumbnail(side)) for case in photographs for side in SIDES]
    together: list[Case] = [AllSizes(**vars(case)) for case in photographs]
    load = Load(4 * CORES, max(CORES // 4, 1), 0.4, arguments.seconds)
    with serve(["--backend", arguments.backend, *arguments.flags]) as server:
        print(f"thumbnails of {SIDES}: {server.device_name()}")
        apart_rate = send_load(server, apart, load)[0].replies / len(SIDES) / load.seconds
        counts, _, samples = send_load(server, together, load)
    for sample in samples[:8]:
        check_parts(sample)
    rate = counts.replies / load.seconds
    cost = apart_rate / rate
    print_row("requests", f"{apart_rate:,.0f} photographs/s")
    print_row("together", f"{rate:,.0f} photographs/s, p50 {counts.p50_ms:.1f} ms")
    print_row("cost", f"{'PASS' if cost <= MOST_COST else 'FAIL'}: {cost:.2f} of four requests")
    return 0 if cost <= MOST_COST else 1


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/python3
"""Measures social cards, each with a logo and a title of its own, beside libvips on all cores."""

import ctypes
import io
import itertools
import os
import random
import sys
from ctypes import byref, c_double, c_size_t, c_void_p
from dataclasses import dataclass
from urllib.parse import quote

import numpy as np
from PIL import Image

import peer_libvips
from check import TOLERATED_PEER_ERROR, disagreement
from inputs import CACHE, Case, cases_of, make_inputs
from options import common_parser
from peers import measure_module
from results import describe_cpu, listed, print_row
from server import MANUAL_SETTINGS, BenchmarkError, serve
from traffic import PEAK_CONNECTIONS, Load, Sample, find_peak, send_load, watch
from workloads import CORES, WORKLOADS

LEAST_RATIO, WARM_UP_SECONDS = 10, 1
WIDTH, HEIGHT, MARGIN, SIZE, FONT = 1200, 630, 60, 64, "DejaVu Sans Bold"
# Many times what the daemon's cache holds.
TITLES = 20_000
WORDS = ("How Why the of and for with after winter mountain harbour quietly changed building "
         "journey twelve questions about bread rivers night trains we learned maps").split()
LEAST_WHITE_PIXELS = 5000


def title_of(number: int) -> str:
    return " ".join(random.Random(number).choices(WORDS, k=7)) + f" {number}"


@dataclass(frozen=True)
class Card(Case):
    """By source, as a site serves cards."""

    number: int = 0

    def query(self) -> str:
        text = (f"text:{title_of(self.number)}:size={SIZE}:color=fff:font={FONT}:gravity=southwest"
                f":x={MARGIN}:y={MARGIN}:width={WIDTH - 2 * MARGIN}")
        return (f"op=resize:{WIDTH}:{HEIGHT}:cover&op=watermark:logo:northwest:x={MARGIN}"
                f":y={MARGIN}&op={quote(text)}")

    def request(self) -> bytes:
        return (f"GET {self.route}?source=local:///{self.path.name}&{self.query()} HTTP/1.1\r\n"
                "Host: localhost\r\n\r\n").encode()


class Peer(peer_libvips.Peer):
    """The logo is decoded once, as prismd's is."""

    def __init__(self) -> None:
        super().__init__()
        self.numbers = itertools.count(os.getpid())
        self.vips.vips_image_copy_memory.restype = c_void_p
        self.vips.vips_image_new_from_image.restype = c_void_p
        self.logo = c_void_p(self.vips.vips_image_copy_memory(self.load(self.mark)))

    def card(self, file: bytes, title: str) -> bytes:
        photo, mask, written, marked = (c_void_p() for _ in range(4))
        self.call("thumbnail_buffer", file, c_size_t(len(file)), byref(photo), WIDTH,
                  height=HEIGHT, crop=peer_libvips.INTERESTING_CENTRE)
        self.call("text", byref(mask), title.encode(), font=f"{FONT} {SIZE}".encode(),
                  width=WIDTH - 2 * MARGIN)
        white = c_void_p(self.vips.vips_image_new_from_image(mask, (c_double * 3)(*[255] * 3), 3))
        joined, letters = c_void_p(), c_void_p()
        self.call("bandjoin2", white, mask, byref(joined))
        self.call("copy", joined, byref(letters), interpretation=peer_libvips.INTERPRETATION_SRGB)
        top = HEIGHT - MARGIN - self.vips.vips_image_get_height(mask)
        self.vips.vips_array_int_newv.restype = c_void_p
        lefts, tops = (c_void_p(self.vips.vips_array_int_newv(2, MARGIN, other))
                       for other in (MARGIN, top))
        self.call("composite", (c_void_p * 3)(photo, self.logo, letters), byref(written), 3,
                  (ctypes.c_int * 2)(*[peer_libvips.BLEND_OVER] * 2), x=lefts, y=tops)
        self.call("extract_band", written, byref(marked), 0, n=3)
        for image in (photo, mask, white, joined, letters, written):
            self.vips.g_object_unref(image)
        for array in (lefts, tops):
            self.vips.vips_area_unref(array)
        return self.save(marked, peer_libvips.Output())

    def process(self, file: bytes, *_request: object) -> bytes:
        return self.card(file, title_of(next(self.numbers)))


def no_error(*_result: object) -> float:
    """The peer's cards are compared with prismd's instead."""
    return 0


def check_reply(peer: Peer, sample: Sample) -> None:
    assert isinstance(sample.case, Card)
    error = disagreement(sample.body, peer.card(sample.case.body(), title_of(sample.case.number)))
    lower_half = np.asarray(Image.open(io.BytesIO(sample.body)))[HEIGHT // 2:]
    # libvips places a text by its ink, and prismd by its lines.
    if error > 2 * TOLERATED_PEER_ERROR or (lower_half.min(2) > 240).sum() < LEAST_WHITE_PIXELS:
        raise BenchmarkError(f"a card lacks its title, or differs from libvips's by {error:.1f}")


def main() -> int:
    arguments = common_parser(__doc__, backend="cuda").parse_args()
    cases = cases_of(WORKLOADS["blur"], arguments.photos)
    make_inputs(cases)
    cards: list[Case] = [Card(case.photo, case.cut, case.operation, number=number)
                         for number, case in zip(range(TITLES), itertools.cycle(cases))]
    load = Load(1, max(CORES // 4, 1), WARM_UP_SECONDS, arguments.seconds, samples=8)
    with serve(["--backend", arguments.backend, f"--config={MANUAL_SETTINGS}",
                f"--source-root={CACHE}", *arguments.flags]) as server:
        device = server.device_name()
        peak = find_peak(server, cards, load, PEAK_CONNECTIONS[:2], watch)
        alone = send_load(server, cards, Load(warm_up=0.2, seconds=0.8, samples=4))[0]
    rate = peak.counts.replies / load.seconds
    peer = measure_module("cards", cases, CORES, WARM_UP_SECONDS, arguments.seconds, no_error)
    checker = Peer()
    for sample in peak.samples:
        check_reply(checker, sample)
    met, on_gpu = rate >= LEAST_RATIO * peer.rate, device.startswith("cuda")
    verdict = ("PASS" if met else "FAIL") if on_gpu else "NOT JUDGED without a GPU"
    print(f"{describe_cpu()}; {device}")
    print_row("prismd", f"{rate:,.0f}/s, and {alone.p50_ms:.2f} ms alone")
    print_row("cores", listed(peak.usage.cores_by_thread))
    print_row("libvips", f"{peer.rate:,.0f}/s")
    print_row("bar", f"{verdict}: {rate / peer.rate:.2f}x libvips, at least {LEAST_RATIO}x")
    return 0 if met or not on_gpu else 1


if __name__ == "__main__":
    sys.exit(main())

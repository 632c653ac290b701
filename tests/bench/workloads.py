"""The table of workloads."""

import os
from dataclasses import dataclass

from operations import Blur, Convolve, Cover, Median, Operation, Output, Thumbnail

CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Cut:
    """How an input is made from a photograph."""

    width: int
    height: int
    on_white: bool = False
    format: str = "jpeg"
    from_phone: bool = False  # tagged as Display P3, and as lying on its side


@dataclass(frozen=True)
class Workload:
    """Variants are paired with photographs in rotation, until each of both has been used."""

    variants: list[tuple[Cut, Operation]]
    connections: int = 12 * CORES
    against_peers: bool = True
    against_nvjpeg: bool = False
    baseline: str | None = None  # the workload whose pixel rate this one is compared with
    output: Output = Output()
    cpu_stages: tuple[str, ...] = ()  # those that are expected on the CPU
    bar: float | None = None  # the least ratio to the baseline, or else to the rival
    rival: str | None = None  # the peer that the bar refers to, if not the fastest


FULL_HD = Cut(1920, 1080)
MIXED_CUTS = [Cut(500, 375), Cut(1024, 768), Cut(1080, 1350), FULL_HD, Cut(3840, 2160)]
DISTINCT_CUTS = [Cut(width, height) for width in range(480, 520) for height in range(363, 388)]

WORKLOADS = {
    "blur": Workload([(FULL_HD, Blur(3))], against_nvjpeg=True),
    "conv": Workload([(Cut(3840, 2160), Convolve(15))], connections=3 * CORES),
    "median": Workload([(Cut(3840, 2160), Median(3))], connections=3 * CORES),
    "thumb": Workload([(Cut(4032, 3024), Thumbnail(512))], connections=4 * CORES,
                      against_nvjpeg=True),
    "small": Workload([(Cut(500, 375), Cover(224))], connections=16 * CORES),
    "blur-idle": Workload([(FULL_HD, Blur(3))], connections=1),
    "blur-white": Workload([(Cut(1920, 1080, on_white=True), Blur(3))], baseline="blur"),
    "blur-mix": Workload([(cut, Blur(sigma)) for sigma in (1, 2, 3, 5) for cut in MIXED_CUTS],
                         baseline="blur"),
    "small-sizes": Workload([(cut, Cover(224)) for cut in DISTINCT_CUTS], connections=16 * CORES,
                            baseline="small"),
    "png": Workload([(Cut(1920, 1080, format="png"), Blur(3))], connections=3 * CORES,
                    output=Output("png"), cpu_stages=("decode",), bar=5),
    "webp": Workload([(FULL_HD, Thumbnail(512))], connections=4 * CORES,
                     output=Output("webp", 80), cpu_stages=("encode",), bar=2, rival="libvips"),
    "phone": Workload([(Cut(4032, 3024, from_phone=True), Thumbnail(512))], connections=4 * CORES,
                      against_peers=False, baseline="thumb", bar=0.8),
}
DEFAULT_WORKLOADS = ["blur", "thumb", "small", "conv", "median"]

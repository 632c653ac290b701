"""The table of workloads."""

import os
import random
from dataclasses import dataclass
from typing import Literal

from operations import (Blur, Canny, Convolve, Cover, CoverThumbnail, Denoise, Median, Operation,
                        Output, Thumbnail)

CORES = len(os.sched_getaffinity(0))
FRAMES = 30


@dataclass(frozen=True)
class Cut:
    """How an input is made from a photograph."""

    width: int
    height: int
    content: Literal["photo", "on white", "cutout", "screenshot"] = "photo"
    format: str = "jpeg"
    from_phone: bool = False  # tagged as Display P3, and as lying on its side
    progressive: bool = False
    motion: Literal["pan", "actor"] | None = None  # of an animation of FRAMES frames

    @property
    def decodes_on_either(self) -> bool:
        """The GPU can decode it, but the engine may leave it to an idle core."""
        return self.progressive or self.format in ("png", "webp", "heic")

    @property
    def upright_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.from_phone else (self.width, self.height)


@dataclass(frozen=True)
class Workload:
    """Variants are paired with photographs in rotation, until each of both has been used."""

    variants: list[tuple[Cut, Operation]]
    connections: int = 12 * CORES
    against_peers: bool = True
    against_nvjpeg: bool = False
    baseline: str | None = None  # the workload whose pixel rate this one is compared with
    output: Output = Output()
    most_photos: int | None = None  # where the inputs are slow to make
    cpu_stages: tuple[str, ...] = ()  # those that are always expected on the CPU
    bar: float | None = None  # the least ratio to the baseline, or else to the rival
    rival: str | None = None  # the peer that the bar refers to, if not the fastest


FULL_HD = Cut(1920, 1080)
PHONE = Cut(4032, 3024, from_phone=True)
PROGRESSIVE = Cut(1920, 1080, progressive=True)
PNG = Cut(1920, 1080, format="png")
WEBP = Cut(1920, 1080, format="webp")
SCREENSHOT = Cut(1920, 1080, "screenshot", "png")
CUTOUT = Cut(1200, 1200, "cutout", "png")
AVIF = Cut(1920, 1080, format="avif")
HEIC = Cut(4032, 3024, format="heic", from_phone=True)
ANIMATIONS = [Cut(480, 270, format="gif", motion="pan"),
              Cut(480, 270, format="gif", motion="actor")]
MIX_KINDS = {FULL_HD: "baseline", PHONE: "phone", PROGRESSIVE: "progressive", PNG: "png",
             SCREENSHOT: "screenshot", CUTOUT: "cutout", WEBP: "webp"}
REAL_MIX = random.Random(0).sample(list(MIX_KINDS), 20, counts=[9, 2, 4, 1, 1, 1, 2])
DISTINCT_WEBPS = [Cut(width, height, format="webp")
                  for width in range(1000, 1280, 7) for height in range(640, 815, 7)]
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
    "blur-white": Workload([(Cut(1920, 1080, "on white"), Blur(3))], baseline="blur"),
    "blur-mix": Workload([(cut, Blur(sigma)) for sigma in (1, 2, 3, 5) for cut in MIXED_CUTS],
                         baseline="blur"),
    "small-sizes": Workload([(cut, Cover(224)) for cut in DISTINCT_CUTS], connections=16 * CORES,
                            baseline="small"),
    "png": Workload([(PNG, Blur(3))], output=Output("png"), bar=5),
    "webp": Workload([(FULL_HD, Thumbnail(512))], output=Output("webp", 80), bar=25),
    "phone": Workload([(PHONE, Thumbnail(512))], connections=4 * CORES,
                      against_peers=False, baseline="thumb", bar=0.8),
    "thumb-effort": Workload([(Cut(4032, 3024), Thumbnail(512))], connections=4 * CORES,
                             output=Output(effort=2), against_peers=False, baseline="thumb",
                             bar=0.8),
    "dataset-mix": Workload([(cut, CoverThumbnail(256)) for cut in REAL_MIX], bar=20),
    "web-mix": Workload([(cut, Thumbnail(800)) for cut in REAL_MIX], output=Output("webp", 80),
                        bar=25, rival="libvips"),
    "from-progressive": Workload([(PROGRESSIVE, Thumbnail(512))], bar=10),
    "from-png": Workload([(PNG, Thumbnail(512))], bar=12),
    "screenshot": Workload([(SCREENSHOT, Thumbnail(1280))], output=Output("png"),
                           cpu_stages=("encode",), bar=12),
    "from-webp": Workload([(WEBP, Thumbnail(512))], bar=7),
    "from-webp-sizes": Workload([(cut, Thumbnail(512)) for cut in DISTINCT_WEBPS], bar=7),
    "from-avif": Workload([(AVIF, Thumbnail(512))], connections=4 * CORES, cpu_stages=("decode",)),
    "from-heic": Workload([(HEIC, Thumbnail(512))], connections=4 * CORES, against_peers=False,
                          most_photos=3),
    "to-webp-1280": Workload([(FULL_HD, Thumbnail(1280))], output=Output("webp", 80), bar=25),
    "cutout": Workload([(CUTOUT, Thumbnail(600))], output=Output("webp", 80), bar=8),
    "to-progressive": Workload([(FULL_HD, Thumbnail(1280))], output=Output(progressive=True),
                               bar=25),
    "gif-to-webp": Workload([(cut, Thumbnail(320)) for cut in ANIMATIONS], connections=4 * CORES,
                            output=Output("webp", 80), cpu_stages=("decode",), bar=8,
                            rival="libvips"),
    "gif-to-gif": Workload([(cut, Thumbnail(320)) for cut in ANIMATIONS], connections=4 * CORES,
                           output=Output("gif"), cpu_stages=("decode", "encode"), bar=5,
                           rival="libvips"),
    "denoise": Workload([(FULL_HD, Denoise(10))], connections=2 * CORES, bar=50, rival="OpenCV"),
    "canny": Workload([(FULL_HD, Canny(60, 180))], bar=15, rival="OpenCV"),
    "to-avif": Workload([(FULL_HD, Thumbnail(800))], output=Output("avif", 60), bar=25,
                        rival="libvips"),
    "web-mix-auto": Workload([(cut, Thumbnail(800)) for cut in REAL_MIX],
                             output=Output("avif", 60, auto_quality=71), bar=20,
                             rival="libvips"),
}
DEFAULT_WORKLOADS = ["blur", "thumb", "small", "conv", "median"]

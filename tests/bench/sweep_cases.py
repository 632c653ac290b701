"""What the sweep tries: every operation, every pair of formats and every way in."""

from dataclasses import dataclass, replace
from pathlib import Path

from inputs import CACHE, Case
from operations import Blur, Call, Canny, Convolve, Denoise, Median, Operation, Output, Thumbnail
from server import Server
from workloads import Cut

# A light and a heavy argument, where the cost or the kernel depends on it. Lengths that follow
# the input's size are in braces.
CALLS = [
    "box:2", "box:100", "sharpen:1", "sharpen:20", "edges", "emboss", "motion:9:20", "motion:61:45",
    "erode:1", "erode:30", "dilate:1", "dilate:30", "open:1", "open:30", "close:1", "close:30",
    "bilateral:2:25", "bilateral:6:25", "resize:{half}", "resize:{half}:linear=true",
    "resize:{double}", "crop:{quarter}:{quarter}", "crop:{quarter}:{quarter}:gravity=smart",
    "pad:32", "trim", "rotate:90", "rotate:30", "flip:horizontal", "pixelate:16", "grayscale",
    "adjust:1.1", "adjust:1.1:1:1.2", "matrix:0.39,0.77,0.19/0.35,0.69,0.17/0.27,0.53,0.13",
    "invert", "equalize", "autocontrast", "clahe:8", "threshold:128", "threshold:otsu", "flatten",
    "watermark:logo:northwest", "dog:1:3", "laplace", "laplace:2", "dilate:3:shape=disc",
    "dilate:15:shape=disc", "tophat:10", "blackhat:10", "gradient:1", "binarize:mean:15",
    "binarize:sauvola:15", "guided:8:0.01", "deconvolve:2:10", "levels:20:200", "deskew",
    "round:max", "text:A%20caption:gravity=south",
    "centercrop:224:256", "perspective:9,0,{half},9,{half},{quarter},0,{quarter}:{half}:{quarter}",
]
OPERATIONS: list[Operation] = [Blur(3), Blur(30), Convolve(3), Convolve(15), Median(1), Median(15),
                               Denoise(10), Canny(60, 180)]
READ_FORMATS = ["jpeg", "png", "webp", "gif", "tiff", "avif", "heic", "jxl", "bmp", "svg"]
ICON = Cut(256, 256, "cutout", "ico")  # none is larger
OUTPUTS = {
    "jpeg": Output(), "png": Output("png"), "webp": Output("webp", 80), "tiff": Output("tiff"),
    "avif": Output("avif", 60), "jxl": Output("jxl", 85), "gif": Output("gif"),
    "npy": Output("npy"),
}
WAYS = ["upload", "source", "imgproxy", "imaginary", "batch", "prismctl", "job"]


@dataclass(frozen=True)
class Trial:
    name: str
    case: Case
    way: str = "upload"


def name_of(operation: Operation | Call) -> str:
    return operation.query().removeprefix("op=").partition(":")[0]


def label_of(operation: Operation | Call) -> str:
    if isinstance(operation, Convolve):
        return f"convolve:{operation.side}x{operation.side}"
    text = operation.query().removeprefix("op=")
    return name_of(operation) if "/" in text or "," in text else text


def operation_trials(photo: Path, cut: Cut) -> list[Trial]:
    lengths = {"double": 2 * cut.width, "half": cut.width // 2, "quarter": cut.width // 4}
    operations: list[Operation | Call] = [*OPERATIONS, Thumbnail(lengths["quarter"])]
    operations += [Call(text.format(**lengths)) for text in CALLS]
    # A photograph would leave these nothing to do.
    cuts = {"trim": replace(cut, content="on white"),
            "flatten": replace(cut, content="cutout", format="png")}
    second = Case(photo, cut, Blur(1)).path
    operations.append(Call(f"combine:same:add&with.same=local:///{second.relative_to(CACHE)}"))
    return [Trial(f"op {label_of(each)}", Case(photo, cuts.get(name_of(each), cut), each))
            for each in operations]


def format_trials(plain: Case) -> list[Trial]:
    """Progressive JPEG has coders of its own, so it is tried once on each side."""
    cases = {f"{source} to {result}": replace(plain, cut=replace(plain.cut, format=source),
                                              output=output)
             for source in READ_FORMATS for result, output in OUTPUTS.items()}
    cases["progressive to jpeg"] = replace(plain, cut=replace(plain.cut, progressive=True))
    cases["jpeg to progressive"] = replace(plain, output=Output(progressive=True))
    return [Trial(f"format {name}", case) for name, case in cases.items()]


def all_trials(photo: Path, cuts: list[Cut]) -> list[Trial]:
    trials = []
    for cut in cuts:
        # Half the width leaves both the decoder and the encoder a fair amount of work.
        plain = Case(photo, cut, Thumbnail(cut.width // 2))
        sized = [*operation_trials(photo, cut), *format_trials(plain),
                 *(Trial(f"way {way}", plain, way) for way in WAYS)]
        trials += [replace(each, name=f"{each.name} {cut.width}x{cut.height}") for each in sized]
    icon = Case(photo, ICON, Thumbnail(ICON.width // 2))
    return trials + [Trial(f"format ico to {result} {ICON.width}x{ICON.height}",
                           replace(icon, output=output)) for result, output in OUTPUTS.items()]


def uncovered(server: Server, trials: list[Trial]) -> list[str]:
    operations = server.operation_names() - {name_of(trial.case.operation) for trial in trials}
    formats = set(server.status()["formats"]) - {*READ_FORMATS, ICON.format, *OUTPUTS}
    return sorted([f"op {name}" for name in operations] + [f"format {name}" for name in formats])

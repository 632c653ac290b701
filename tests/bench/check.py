"""Compares a result with the reference, on patches so that it is quick."""

import io

import numpy as np
from PIL import Image, ImageCms

from display_p3 import display_p3_profile
from inputs import Case, open_photo, picture_of
from operations import QUALITY, Box, Call, Operation, Output, Size
from peer_libvips import Peer
from workloads import FRAMES

PATCH_SIDE = 128
MCU_SIDE = 16

# A pixel that is rounded the other way can tip a quantised coefficient, so equality is too strict.
TOLERATED_ERROR = 1.5

# Decoders of AVIF upsample chroma in different ways, and HEIC's reference lacks its coding's loss.
TOLERATED_HEIF_ERROR = 4

# Peers may cut corners, such as area averaging for Lanczos.
TOLERATED_PEER_ERROR = 10


def open_image(file: bytes) -> Image.Image:
    """Only recent versions of Pillow read AVIF, and none JPEG XL, so libvips does."""
    if file.startswith(b"\x93NUMPY"):
        return Image.fromarray(np.load(io.BytesIO(file)))
    is_jxl = file.startswith(b"\xff\x0a") or file[4:8] == b"JXL "
    if file[4:12] != b"ftypavif" and not is_jxl:
        return Image.open(io.BytesIO(file))
    image = Image.open(io.BytesIO(Peer().convert(file, Output("png"))))
    image.format = "JXL" if is_jxl else "AVIF"
    return image


def open_source(case: Case) -> Image.Image:
    """No peer reads HEIC, so the picture that was encoded stands in for it."""
    if case.cut.format == "heic":
        return picture_of(open_photo(case.photo), case.cut)
    return open_image(case.path.read_bytes())


def tolerated_error(case: Case) -> float:
    return TOLERATED_HEIF_ERROR if case.cut.format in ("avif", "heic", "jxl") else TOLERATED_ERROR


def patches(size: Size) -> list[Box]:
    """Two corners and the centre. They start on the JPEG grid, so they quantise like the whole."""
    width, height = size
    boxes = []
    for position in (0, 0.5, 1):
        left = int(max(width - PATCH_SIDE, 0) * position) // MCU_SIDE * MCU_SIDE
        top = int(max(height - PATCH_SIDE, 0) * position) // MCU_SIDE * MCU_SIDE
        reach = PATCH_SIDE + MCU_SIDE
        boxes.append((left, top, min(left + reach, width), min(top + reach, height)))
    return boxes


def through_jpeg(image: Image.Image) -> Image.Image:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=QUALITY, subsampling="4:2:0")
    return Image.open(file)


def phone_references(operation: Operation, source: Image.Image, boxes: list[Box],
                     in_srgb: bool) -> list[Image.Image]:
    """Decoded small, as a thumbnail is, then made upright and sRGB, and only then resampled."""
    width, height = operation.result_size(source.size)
    source.draft(None, (2 * width, 2 * height))
    upright = source.transpose(Image.Transpose.ROTATE_270)
    if in_srgb:
        profile = ImageCms.ImageCmsProfile(io.BytesIO(display_p3_profile()))
        ImageCms.profileToProfile(upright, profile, ImageCms.createProfile("sRGB"), inPlace=True)
    return operation.references(upright, boxes)


def distance(first: Image.Image, second: Image.Image) -> float:
    return float(np.abs(np.asarray(first, dtype=int) - np.asarray(second)).mean())


def on_white(image: Image.Image) -> Image.Image:
    """As JPEG shows alpha. It also hides the colour of what cannot be seen."""
    if image.mode == "RGB":
        return image
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")


def patch_error(patch: Image.Image, reference: Image.Image, output: Output) -> float:
    if output.format == "jpeg" and output.effort:
        return max(distance(patch, reference) - distance(through_jpeg(reference), reference), 0)
    if output.format == "jpeg":
        return distance(patch, through_jpeg(reference))
    if output.format == "gif":
        rough = reference.quantize(method=Image.Quantize.FASTOCTREE).convert("RGB")
        return max(distance(patch, reference) - distance(rough, reference), 0)
    if output.format in ("webp", "avif", "jxl"):
        # These predict across blocks, so a patch does not code like the whole. What counts is
        # the loss beyond that of libwebp's fastest method.
        file = io.BytesIO()
        reference.save(file, "WEBP", quality=output.quality, method=0)
        return max(distance(patch, reference) - distance(Image.open(file), reference), 0)
    return distance(patch, reference)


def result_error(case: Case, file: bytes, in_srgb: bool = True) -> float:
    """The mean error in levels on the worst patch; infinite if the size or format is wrong."""
    assert not isinstance(case.operation, Call)
    source, result = open_source(case), open_image(file)
    size = case.operation.result_size(case.cut.upright_size)
    formats = ("AVIF", "WEBP") if case.output.auto_quality else (case.output.format.upper(),)
    if result.size != size or result.format not in formats:
        return float("inf")
    if case.cut.motion:
        if getattr(result, "n_frames", 1) != FRAMES:
            return float("inf")
        # The last frame shows what every patch before it has left.
        source.seek(FRAMES - 1)
        result.seek(FRAMES - 1)
        source = source.convert("RGB")
    boxes = patches(size)
    references = (phone_references(case.operation, source, boxes, in_srgb) if case.cut.from_phone
                  else case.operation.references(source, boxes))
    return max(patch_error(on_white(result.crop(box)), on_white(reference), case.output)
               for box, reference in zip(boxes, references))


def disagreement(first_file: bytes, second_file: bytes, by_pixels: bool = True) -> float:
    """The mean difference in levels; infinite if the formats or sizes differ beyond rounding."""
    first, second = open_image(first_file), open_image(second_file)
    if first.format != second.format or np.abs(np.subtract(first.size, second.size)).max() > 2:
        return float("inf")
    if not by_pixels:
        return 0
    # Halving forgives a grid that is off by a fraction of a pixel.
    box = (0, 0, min(first.width, second.width), min(first.height, second.height))
    return distance(on_white(first).reduce(2, box), on_white(second).reduce(2, box))

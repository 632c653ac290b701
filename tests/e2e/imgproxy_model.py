"""imgproxy's processing, with exact fractions for sizes and Pillow for pixels.

Options have the form that its Node client takes. Pictures are RGBA arrays of floats, and are opaque
until they get margins.

imgproxy and prismd compute in doubles, which can round a size of exactly N.5 down. About one random
case in 250 meets that, so a new seed may need trying twice.
"""

import math
from fractions import Fraction

import numpy as np
from PIL import Image
from scipy import ndimage

CENTRE = {"type": "ce"}


def exact(number):
    return Fraction(str(number))


def half_up(number):
    return math.floor(number + Fraction(1, 2))


def size_of(picture):
    return picture.shape[1], picture.shape[0]


def offset_of(gravity, axis, outer, dpr):
    offset = exact(gravity.get(axis + "_offset", 0))
    return round(offset * (outer if abs(offset) < 1 else dpr))


def start_of(gravity, axis, outer, inner, dpr):
    if gravity["type"] == "fp":
        return round(outer * exact(gravity[axis])) - inner // 2
    points = {gravity["type"][:2], gravity["type"][2:]}
    near, far = ("we", "ea") if axis == "x" else ("no", "so")
    offset = offset_of(gravity, axis, outer, dpr)
    if near in points:
        return offset
    if far in points:
        return outer - inner - offset
    return round(Fraction(outer - inner + 1, 2)) + offset


def corner_inside(gravity, outer, inner, dpr):
    return [min(max(start_of(gravity, axis, large, small, dpr), 0), large - small)
            for axis, large, small in zip("xy", outer, inner)]


def cut(picture, size, gravity, dpr):
    size = [min(asked or side, side) for asked, side in zip(size, size_of(picture))]
    x, y = corner_inside(gravity, size_of(picture), size, dpr)
    return picture[y:y + size[1], x:x + size[0]]


def extend(picture, size, gravity, dpr):
    width, height = size_of(picture)
    size = max(size[0], width), max(size[1], height)
    x, y = corner_inside(gravity, size, (width, height), dpr)
    return np.pad(picture, [(y, size[1] - height - y), (x, size[0] - width - x), (0, 0)])


def resample(picture, size):
    image = Image.fromarray(picture[..., :3].astype(np.uint8)).resize(size, Image.LANCZOS)
    return np.asarray(image.convert("RGBA"), float)


def trim(picture, threshold, color=None, equal_hor=False, equal_ver=False):
    colours = ndimage.median_filter(picture[..., :3], (3, 3, 1), mode="nearest")
    margin = list(bytes.fromhex(color)) if color else picture[0, 0, :3]
    differs = (np.abs(colours - margin) > threshold).any(axis=2)
    windows = []
    for axis, equal in ((1, equal_ver), (0, equal_hor)):
        line = differs.any(axis)
        before, after = line.argmax(), line[::-1].argmax()
        if equal:
            before = after = min(before, after)
        windows.append(slice(before, len(line) - after))
    return picture[tuple(windows)]


def scales_for(source, frame, options):
    """What each side is multiplied by, and the dpr that is left."""
    resize = options.get("resize", {})
    kind = resize.get("resizing_type", "fit")
    scales = [Fraction(asked or side, side) for asked, side in zip(frame, source)]
    if kind == "auto":
        kind = "fill" if (source[0] >= source[1]) == (frame[0] >= frame[1]) else "fit"
    if kind != "force":
        asked = [scale for scale, side in zip(scales, frame) if side] or [1]
        scales = [min(asked) if kind == "fit" else max(asked)] * 2
    scales = [scale * exact(options.get("zoom", 1)) for scale in scales]
    dpr = exact(options.get("dpr", 1))
    if not resize.get("enlarge"):
        excess = max(*scales, 1)
        scales = [scale / excess for scale in scales]
        if not resize.get("extend", {}).get("extend"):
            dpr *= excess
        dpr = min(dpr, 1 / max(scales))
    for axis, name in enumerate(("min_width", "min_height")):
        lift = max(Fraction(options.get(name, 0), source[axis]) / scales[axis], 1)
        scales = [scale * lift for scale in scales]
    return [scale * dpr for scale in scales], dpr


def in_shape(size, frame, choose):
    """The size of the frame's shape that fits in `size` (min) or holds it (max)."""
    share = choose(Fraction(side, asked) for side, asked in zip(size, frame))
    return [half_up(asked * share) for asked in frame]


def blur(picture, sigma):
    weights = np.exp(-np.arange(-99, 100) ** 2 / (2 * sigma ** 2))
    weights = np.rint(20 * weights[weights >= 0.2])
    for axis in (0, 1):
        picture = ndimage.correlate1d(picture, weights / weights.sum(), axis, mode="nearest")
    return picture


def pixelate(picture, side):
    picture = picture.copy()
    for y in range(0, picture.shape[0], side):
        for x in range(0, picture.shape[1], side):
            block = picture[y:y + side, x:x + side]
            block[:] = block.mean(axis=(0, 1))
    return picture


def over(top, bottom):
    hides = top[..., 3:] / 255
    shows = bottom[..., 3:] / 255 * (1 - hides)
    colour = (top[..., :3] * hides + bottom[..., :3] * shows) / np.maximum(hides + shows, 1e-9)
    return np.dstack([colour, 255 * (hides + shows)])


def watermark(picture, mark, dpr, opacity, position="ce", scale=0, **offsets):
    outer = size_of(picture)
    if scale:
        frame = [max(round(side * exact(scale)), 1) for side in outer]
        mark = resample(mark, [max(side, 1) for side in in_shape(frame, size_of(mark), min)])
    indices = []
    for axis, side, own in zip("xy", outer, size_of(mark)):
        if position == "re":
            gap = offset_of(offsets, axis, side, dpr)
            copies = math.ceil(side / (own + gap)) | 1
            lost = (copies * (own + gap) - side) // 2
            indices.append((np.arange(side) + lost) % (own + gap) - gap // 2)
        else:
            start = start_of(offsets | {"type": position}, axis, side, own, dpr)
            indices.append(np.arange(side) - min(max(start, 1 - own), side - 1))
    xs, ys = (np.where((each >= 0) & (each < own), each, own)
              for each, own in zip(indices, size_of(mark)))
    layer = np.pad(mark * [1, 1, 1, opacity], [(0, 1), (0, 1), (0, 0)])[np.ix_(ys, xs)]
    return over(layer, picture)


def with_alpha(pixels):
    return np.dstack([pixels, np.full(pixels.shape[:2], 255)]).astype(float)


def turn_and_crop(picture, options):
    picture = np.rot90(picture, -options.get("rotate", 0) // 90)
    flip = options.get("flip", {})
    picture = picture[::-1 if flip.get("vertical") else 1, ::-1 if flip.get("horizontal") else 1]
    crop = options.get("crop", {})
    sides = [exact(crop.get(name, 0)) for name in ("width", "height")]
    size = [int(asked) if asked >= 1 else half_up(asked * side)
            for asked, side in zip(sides, size_of(picture))]
    return cut(picture, size, crop.get("gravity") or options.get("gravity", CENTRE), 1)


def pad(picture, dpr, top=0, right=None, bottom=None, left=None):
    right, bottom = (top if side is None else side for side in (right, bottom))
    left = right if left is None else left
    top, right, bottom, left = (round(side * dpr) for side in (top, right, bottom, left))
    return np.pad(picture, [(top, bottom), (left, right), (0, 0)])


def process(pixels, options, mark):
    """`pixels` and `mark` are RGB."""
    picture = with_alpha(pixels)
    if "trim" in options:
        picture = trim(picture, **options["trim"])
    picture = turn_and_crop(picture, options)

    resize = options.get("resize", {})
    frame = resize.get("width", 0), resize.get("height", 0)
    scales, dpr = scales_for(size_of(picture), frame, options)
    picture = resample(picture, [max(half_up(side * scale), 1)
                                 for side, scale in zip(size_of(picture), scales)])
    frame = window = [half_up(side * dpr * exact(options.get("zoom", 1))) for side in frame]
    if (resize.get("resizing_type") == "fill-down" and not resize.get("enlarge") and all(frame)
            and any(asked > side for asked, side in zip(frame, size_of(picture)))):
        window = in_shape(size_of(picture), frame, min)
    picture = cut(picture, window, options.get("gravity", CENTRE), dpr)

    if options.get("blur"):
        picture = blur(picture, options["blur"])
    if options.get("pixelate"):
        picture = pixelate(picture, options["pixelate"])
    aspect = in_shape(size_of(picture), frame, max) if all(frame) else (0, 0)
    for size, extension in ((frame, resize.get("extend", {})),
                            (aspect, options.get("extend_aspect_ratio", {}))):
        if extension.get("extend"):
            picture = extend(picture, size, extension.get("gravity", CENTRE), dpr)
    picture = pad(picture, dpr, **options.get("padding", {}))
    if "background" in options:
        picture = over(picture, np.array([[[*bytes.fromhex(options["background"]), 255]]]))
    if "watermark" in options:
        picture = watermark(picture, with_alpha(mark), dpr, **options["watermark"])
    return picture

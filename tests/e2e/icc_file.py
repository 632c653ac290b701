"""ICC profiles, made by altering lcms's sRGB, and conversions by them."""

import io
import struct

import numpy as np
from PIL import Image, ImageCms

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
TAG_TABLE = 132


def with_tags(profile, **elements):
    result = bytearray(profile)
    for name, element in elements.items():
        entry = result.index(name.encode(), TAG_TABLE)
        struct.pack_into(">II", result, entry + 4, len(result), len(element))
        result += element + bytes(-len(element) % 4)
    struct.pack_into(">I", result, 0, len(result))
    return bytes(result)


def colorant(*xyz):
    return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(value * 65536) for value in xyz))


def curve(function):
    points = np.round(function(np.linspace(0, 1, 1024)) * 65535).astype(">u2")
    return b"curv\0\0\0\0" + struct.pack(">I", len(points)) + points.tobytes()


def power(exponent):
    return b"curv\0\0\0\0" + struct.pack(">IH", 1, round(exponent * 256))


def with_curve(profile, element):
    return with_tags(profile, rTRC=element, gTRC=element, bTRC=element)


def grey(element):
    profile = with_curve(SRGB, element)
    return profile[:16] + b"GRAY" + profile[20:].replace(b"rTRC", b"kTRC", 1)


DISPLAY_P3 = with_tags(SRGB, rXYZ=colorant(0.5151, 0.2412, -0.0011),
                       gXYZ=colorant(0.2920, 0.6922, 0.0419), bXYZ=colorant(0.1571, 0.0666, 0.7841))


def to_srgb(image, profile):
    """Without lcms's shortcuts, which cost several levels in dark colours."""
    exact = 0x0100
    converted = ImageCms.profileToProfile(image, io.BytesIO(profile), io.BytesIO(SRGB),
                                          outputMode="RGB", flags=exact)
    return np.asarray(converted)


def convert(pixels, profile):
    return to_srgb(Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels), profile)

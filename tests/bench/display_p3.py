"""Makes a Display P3 ICC profile like those that phones put in their photographs."""

import struct
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

PRIMARIES = [(0.680, 0.320), (0.265, 0.690), (0.150, 0.060)]
WHITE = (0.3127, 0.3290)
D50 = np.array([0.9642, 1, 0.8249])
BRADFORD = np.array([[0.8951, 0.2664, -0.1614],
                     [-0.7502, 1.7135, 0.0367],
                     [0.0389, -0.0685, 1.0296]])

# ICC's parametric function 3: (a x + b) ** g from x = d upwards, and c x below.
SRGB_FUNCTION = 3
SRGB_PARAMETERS = [2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045]

HEADER_BYTES, ENTRY_BYTES = 128, 12


def xyz_of(x: float, y: float) -> NDArray[np.float64]:
    return np.array([x / y, 1, (1 - x - y) / y])


def fixed_point(values: Iterable[float]) -> bytes:
    return b"".join(struct.pack(">i", round(value * 65536)) for value in values)


def element(kind: bytes, content: bytes) -> bytes:
    return kind + bytes(4) + content + bytes(-len(content) % 4)


def text(words: str) -> bytes:
    encoded = words.encode("utf-16-be")
    return element(b"mluc", struct.pack(">II4sII", 1, 12, b"enUS", len(encoded), 28) + encoded)


def tags() -> dict[bytes, bytes]:
    white = xyz_of(*WHITE)
    primaries = np.column_stack([xyz_of(*primary) for primary in PRIMARIES])
    adaptation = np.linalg.inv(BRADFORD) @ np.diag(BRADFORD @ D50 / (BRADFORD @ white)) @ BRADFORD
    colorants = adaptation @ (primaries * np.linalg.solve(primaries, white))
    curve = element(b"para", struct.pack(">H2x", SRGB_FUNCTION) + fixed_point(SRGB_PARAMETERS))
    found = {b"desc": text("Display P3"), b"cprt": text("No copyright"),
             b"wtpt": element(b"XYZ ", fixed_point(D50)),
             b"chad": element(b"sf32", fixed_point(adaptation.flat))}
    for channel, colorant in zip((b"r", b"g", b"b"), colorants.T):
        found[channel + b"XYZ"] = element(b"XYZ ", fixed_point(colorant))
        found[channel + b"TRC"] = curve
    return found


def display_p3_profile() -> bytes:
    elements = tags()
    table, end = struct.pack(">I", len(elements)), HEADER_BYTES + 4 + ENTRY_BYTES * len(elements)
    for signature, content in elements.items():
        table += struct.pack(">4sII", signature, end, len(content))
        end += len(content)
    header = struct.pack(">I4xI12s6H4s28x12s48x", end, 0x04000000, b"mntrRGB XYZ ",
                         2020, 1, 1, 0, 0, 0, b"acsp", fixed_point(D50))
    return header + table + b"".join(elements.values())

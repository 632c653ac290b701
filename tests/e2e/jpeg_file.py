"""Reads the layout of JPEG files, and makes the kinds that Pillow cannot."""

import struct

import numpy as np

from images import encode

FRAMES = set(range(0xc0, 0xd0)) - {0xc4, 0xc8, 0xcc}
BASELINE, EXTENDED, PROGRESSIVE, SCAN, ADOBE = 0xc0, 0xc1, 0xc2, 0xda, 0xee
MOST_GPU_SCANS = 32
MCU_SIZES = {"grey": (8, 8), "4:4:4": (8, 8), "4:2:2": (16, 8), "4:2:0": (16, 16), "4:4:0": (16, 8)}


def segments(file):
    """Where the content of each kind of segment starts, up to the first scan's header."""
    starts, offset = {}, 2
    while SCAN not in starts:
        marker, length = struct.unpack_from(">xBH", file, offset)
        starts[marker] = offset + 4
        offset += 2 + length
    return starts


def scan_data_start(file):
    length_at = segments(file)[SCAN] - 2
    return length_at + struct.unpack_from(">H", file, length_at)[0]


def decoding_places(file):
    """Where a daemon with a GPU may decode an intact file."""
    starts = segments(file)
    [process] = FRAMES & set(starts)
    frame = file[starts[process]:]
    count = frame[5]
    names, samplings = frame[6:6 + 3 * count:3], frame[7:7 + 3 * count:3]
    is_rgb = file[starts[ADOBE] + 11] == 0 if ADOBE in starts else names == b"RGB"
    usual_colour = (not is_rgb and samplings[1:] == b"\x11\x11"
                    and samplings[0] in (0x11, 0x21, 0x22, 0x12))
    if process not in (BASELINE, EXTENDED, PROGRESSIVE) or not (count == 1 or usual_colour):
        return {"cpu"}
    return {"gpu"} if file.count(bytes([0xff, SCAN])) <= MOST_GPU_SCANS else {"gpu", "cpu"}


def with_frame(file, width, height, luma_sampling=None):
    changed, frame = bytearray(file), segments(file)[BASELINE]
    struct.pack_into(">HH", changed, frame + 1, height, width)
    changed[frame + 7] = luma_sampling or changed[frame + 7]
    return bytes(changed)


def with_restarts(pixels, mcu_size, interval, **options):
    """An interval is coded like a file of its own, so this joins the scans of many."""
    (height, width, channels), (mcu_width, mcu_height) = pixels.shape, mcu_size
    padded = np.pad(pixels, [(0, -height % mcu_height), (0, -width % mcu_width), (0, 0)], "edge")
    strip = np.hstack(padded.reshape(-1, mcu_height, padded.shape[1], channels))
    step = interval * mcu_width
    files = [encode(strip[:, left:left + step], **options)
             for left in range(0, strip.shape[1], step)]
    start, scan = scan_data_start(files[0]), segments(files[0])[SCAN] - 4
    data = b"".join(file[start:-2] + bytes([0xff, 0xd0 + index % 8])
                    for index, file in enumerate(files))
    head = files[0][:scan] + struct.pack(">HHH", 0xffdd, 4, interval) + files[0][scan:start]
    return with_frame(head + data[:-1] + b"\xd9", width, height)


def write(pixels, sampling, interval=0, quality=85, optimize=False):
    """4:4:0 is 4:2:2 relabelled, which shuffles the blocks. Restarts rule out `optimize`."""
    options = {"quality": quality}
    if sampling == "grey":
        pixels = pixels[..., :1]
    elif sampling == "4:4:0":
        pixels, options["subsampling"] = pixels.swapaxes(0, 1), "4:2:2"
    else:
        options["subsampling"] = sampling
    file = (with_restarts(pixels, MCU_SIZES[sampling], interval, **options) if interval
            else encode(pixels, optimize=optimize, **options))
    return with_frame(file, *pixels.shape[:2], 0x12) if sampling == "4:4:0" else file


def damage(file, random):
    """Spares the high bytes of the sides, so that no file claims to be huge."""
    starts = segments(file)
    start, frame = scan_data_start(file), starts.get(BASELINE) or starts[PROGRESSIVE]
    at, length = random.integers(start, len(file) - 2), random.integers(1, 30)
    kind = random.integers(8)
    if kind == 0:
        at = random.choice(np.setdiff1d(np.arange(2, start), [frame + 1, frame + 3]))
    marker = random.choice([0x01, 0xc4, 0xd8, 0xd9, 0xda, 0xff, *range(0xd0, 0xd8)])
    removed, added = [
        (1, random.bytes(1)),
        (1, bytes([file[at] ^ 1 << random.integers(8)])),
        (length, random.bytes(length)),
        (length, b""),
        (0, bytes(int(length))),
        (0, b"\xff\x00" * length),
        (0, bytes([0xff, marker])),
        (len(file), [b"", b"\xff\xd9"][length % 2]),
    ][kind]
    return file[:at] + added + file[at + removed:]


def with_segment(file, marker, content):
    return file[:2] + marker + (len(content) + 2).to_bytes(2, "big") + content + file[2:]

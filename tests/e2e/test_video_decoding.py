"""Lossy WebP and HEIC through the GPU's video decoders. Without a GPU, fake ones stand in."""

import io
import os
import random
import re
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import png_file
from harness import BACKEND, Daemon, fake_gpu_daemon, run, wait_for
from heif_file import box, convert, find_box, framing_boxes, heic, heic_grid, heic_overlay
from images import assert_same, noise, scene
from metrics_page import scrape

DAMAGED_FILES = int(os.environ.get("TEST_DAMAGED_FILES", 60))
DAMAGED_WIDTH, BREAKING_WIDTH = 666, 668  # see tests/support/fake_video.h


def video_daemon(*flags):
    return Daemon("--device-memory=6G", *flags) if BACKEND == "cuda" else fake_gpu_daemon(*flags)


@pytest.fixture(scope="module")
def gpu():
    with video_daemon("--gpu-decoding=always") as running:
        yield running


def picture(width, height, seed=0):
    """Smooth parts beside busy ones, so that encoders use segments and every size of block."""
    pixels = scene(width, height).copy()
    busy = np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
    pixels[height // 3:, width // 2:] = busy[height // 3:, width // 2:]
    return pixels


def webp(pixels, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "webp", **options)
    return file.getvalue()


def webp_of(frame):
    chunks = b"WEBPVP8 " + struct.pack("<I", len(frame)) + frame + bytes(len(frame) % 2)
    return b"RIFF" + struct.pack("<I", len(chunks)) + chunks


def cwebp(flags, pixels):
    return convert("cwebp", f"-quiet {flags}", {"in.png": png_file.write(pixels)}, "out.webp")


def vpxenc(flags, pixels):
    height, width, _ = pixels.shape
    planes = pixels[..., 0].tobytes() + pixels[::2, ::2, 1:].transpose(2, 0, 1).tobytes()
    flags += f" --quiet --codec=vp8 --ivf --i420 --min-q=20 -w {width} -h {height}"
    return webp_of(convert("vpxenc", flags, {"in.yuv": planes}, "out.ivf")[44:])


def decode(daemon, file):
    return daemon.process(file, "format=npy&dtype=uint16")


def pixels_of(reply):
    return np.load(io.BytesIO(reply.content()))


def widened(pixels):
    return np.asarray(pixels).astype(np.uint16) * 257


def check(daemon, cpu_daemon, file, place="gpu"):
    reply = decode(daemon, file)
    assert_same(pixels_of(reply), pixels_of(decode(cpu_daemon, file)))
    assert reply.places()["decode"] == place
    return pixels_of(reply)


def handed_back(daemon, kind):
    return scrape(daemon)("fallbacks_total", reason=f"irregular_{kind}")


@pytest.mark.parametrize("seed", range(24))
def test_webp_of_any_size_equals_libwebp(gpu, cpu_daemon, seed):
    chance = random.Random(seed)
    pixels = picture(chance.randint(33, 400), chance.randint(8, 300), seed)
    file = webp(pixels, quality=chance.randint(0, 100), method=chance.randint(0, 6))
    assert_same(check(gpu, cpu_daemon, file), widened(Image.open(io.BytesIO(file))))


@pytest.mark.parametrize("size", [(2048, 40), (2049, 33), (50, 2049), (4096, 17), (49, 4096)])
def test_webp_at_the_edges_of_the_decoders_sizes(gpu, cpu_daemon, size):
    check(gpu, cpu_daemon, webp(picture(*size)))


def test_no_header_of_a_webp_outlasts_its_file(gpu, cpu_daemon):
    pixels = picture(200, 120)
    files = [cwebp(flags, pixels) for flags in (
        "", "-segments 1", "-segments 2 -q 100", "-segments 3 -sharpness 6", "-nostrong", "-f 0",
        "-q 99 -sns 100", "-low_memory -m 6")]
    files += [vpxenc(flags, pixels) for flags in (
        "--token-parts=1", "--token-parts=3", "--profile=1", "--profile=2", "--profile=3")]
    expected = [decode(cpu_daemon, file).content() for file in files]
    pairs = [(first, second) for first in range(len(files)) for second in range(len(files))]
    for index in sum(pairs, ()):
        reply = decode(gpu, files[index])
        assert reply.content() == expected[index] and reply.places()["decode"] == "gpu", index


def with_any_header(file, chance):
    """For libwebp's file with segments. After a first bit of 0, a header's bits are stored as they
    are (RFC 6386, sections 7 and 19.2)."""
    def optional(bits, least, most):
        value = chance.choice([0, least, most, *(chance.randint(least, most) for _ in range(3))])
        return f"1{abs(value):0{bits}b}{value < 0:b}" if value or chance.random() < 0.3 else "0"

    size = int.from_bytes(file[20:23], "little") >> 5
    old = "".join(f"{byte:08b}" for byte in file[30:30 + size])
    tree, rest = re.match(r"001111(?:0|1.{8}){4}(?:0|1.{7}){4}((?:0|1.{8}){3}).{10}000.{7}"
                          r"(?:0|1.{5}){5}(.*)", old).groups()
    is_absolute, version = chance.randrange(2), chance.randrange(4)
    quantiser, level = chance.randrange(128), chance.randint(1, 63)
    new = f"00111{is_absolute}"
    for bits, base, most in (7, quantiser, 127), (6, level, 63):
        base *= not is_absolute
        new += "".join(optional(bits, -base, most - base) for _ in range(4))
    new += f"{tree}{version % 2}{level:06b}{chance.randrange(8):03b}"
    new += chance.choice(["0", "10", "11" + "".join(optional(6, -63, 63) for _ in range(8))])
    new += f"00{quantiser:07b}000{optional(4, -15, 15)}{optional(4, -15, 15)}{rest}"
    first = int(new + "0" * (-len(new) % 8), 2).to_bytes((len(new) + 7) // 8, "big")
    tag = (len(first) << 5 | 0x10 | version << 1).to_bytes(3, "little")
    return webp_of(tag + file[23:30] + first + file[30 + size:])


def test_any_quantisers_and_filters_equal_libwebp(gpu, cpu_daemon):
    source, chance = webp(picture(160, 96), quality=5), random.Random(1)
    for _ in range(DAMAGED_FILES):
        check(gpu, cpu_daemon, with_any_header(source, chance))


@pytest.mark.parametrize("make", [
    lambda: webp(picture(64, 64), lossless=True),
    lambda: webp(noise(64, 64, 4)),
    lambda: webp(picture(32, 64)),
    lambda: webp(picture(4097, 20)),
    lambda: webp(picture(64, 64), save_all=True, append_images=[Image.new("RGB", (64, 64))]),
    lambda: heic("", picture(128, 200)),
    lambda: heic("", noise(160, 160, 4)),
    lambda: heic("-p chroma=444", picture(160, 160)),
    lambda: heic("-p x265:slices=2", picture(160, 256)),
    lambda: heic("-b 12", noise(160, 160, 3, 16)),
], ids=["lossless", "alpha", "narrow", "wide", "animated", "small heic", "heic with alpha", "4:4:4",
        "slices", "12 bits"])
def test_other_files_are_left_to_the_cpu(gpu, cpu_daemon, make):
    check(gpu, cpu_daemon, make(), "cpu")


def scaling_lists(folder):
    chance = random.Random(1)
    lines = []
    for size in 4, 8, 16, 32:
        for kind in "INTRA", "INTER":
            for plane in ["LUMA", "CHROMAU", "CHROMAV"][:1 if size == 32 else 3]:
                name = f"{kind}{size}X{size}_{plane}"
                factors = (str(chance.randint(8, 40)) for _ in range(min(size, 8) ** 2))
                lines += [f"{name} =", ",".join(factors) + ","]
                lines += [f"{name}_DC =", str(chance.randint(8, 40))] if size >= 16 else []
    (folder / "lists").write_text("\n".join(lines) + "\n")
    return folder / "lists"


@pytest.mark.parametrize("options", [
    "", "wpp=0", "ctu=16", "ctu=32 min-cu-size=16", "tskip=1 signhide=0", "sao=0 deblock=-3:4",
    "deblock=0 strong-intra-smoothing=0", "constrained-intra=1", "cbqpoffs=5 crqpoffs=-7",
    "cu-lossless=1", "aq-mode=0", "qg-size=8 tu-intra-depth=4", "max-tu-size=8", "info=1 hash=1",
    "scaling-list=default", "scaling-list={lists}"])
def test_each_tool_of_hevc_equals_libheif(gpu, cpu_daemon, tmp_path, options):
    chance = random.Random(options)
    flags = "".join(f" -p x265:{option}" for option in options.split())
    flags = f"-q {chance.randint(20, 70)}" + flags.format(lists=scaling_lists(tmp_path))
    file = heic(flags, picture(chance.randint(72, 200) * 2, chance.randint(72, 150) * 2))
    result = check(gpu, cpu_daemon, file)
    # An overlay is turned into RGB by libheif itself.
    overlay = heic_overlay(file, result.shape[1::-1], (0, 0))
    assert np.abs(result / 257 - check(gpu, cpu_daemon, overlay, "cpu") / 257).mean() < 1


@pytest.mark.parametrize("size", [(145, 147), (1024, 144), (1026, 150), (150, 4096)])
@pytest.mark.parametrize("depth", [8, 16])
def test_heic_at_the_edges_of_the_decoders_sizes(gpu, cpu_daemon, size, depth):
    check(gpu, cpu_daemon, heic("-q 30", noise(*size, 3, depth)))


@pytest.mark.parametrize("matrix", [1, 6, 9])
@pytest.mark.parametrize("full_range", [0, 1])
@pytest.mark.parametrize("depth", [8, 16])
def test_colours_follow_the_files_matrix_and_range(gpu, cpu_daemon, matrix, full_range, depth):
    colours = np.array([[200, 40, 90], [30, 220, 60], [255, 255, 255], [0, 0, 0]], np.uint8)
    pixels = np.tile(colours.repeat(64, 0), (160, 1, 1))
    planes = [(0.2126, 0.0722), (0.299, 0.114), (0.2627, 0.0593)][[1, 6, 9].index(matrix)]
    tile = heic("", pixels if depth == 8 else widened(pixels))
    tag = box(b"colr", b"nclx", struct.pack(">3HB", 1, 13, matrix, full_range << 7))
    result = check(gpu, cpu_daemon, heic_grid(tile, 1, 1, (256, 160), [tag]))
    luma = colours @ [0.299, 0.587, 0.114]
    cb, cr = (colours[:, 2] - luma) / 1.772, (colours[:, 0] - luma) / 1.402
    if not full_range:
        luma, cb, cr = (luma - 16) * 255 / 219, cb * 255 / 224, cr * 255 / 224
    red, blue = luma + 2 * (1 - planes[0]) * cr, luma + 2 * (1 - planes[1]) * cb
    green = (luma - planes[0] * red - planes[1] * blue) / (1 - sum(planes))
    expected = np.stack([red, green, blue], 1).clip(0, 255)
    assert np.abs(result[80, 32::64] / 257 - expected).max() < 3


def grid_of(tiles, rows, columns, size, properties=()):
    """heic_grid points every tile at all of the data, so each is then given its own part."""
    streams = [find_box(tile, b"mdat")[8:] for tile in tiles]
    joined = find_box(tiles[0], b"iprp") + box(b"mdat", *streams)
    file = heic_grid(joined, rows, columns, size, properties)
    offset = file.index(b"".join(streams))
    whole = struct.pack(">II", offset, sum(map(len, streams)))
    for stream in streams:
        file = file.replace(whole, struct.pack(">II", offset, len(stream)), 1)
        offset += len(stream)
    return file


@pytest.mark.parametrize("depth", [8, 16])
def test_tiles_land_in_place_and_are_cropped_and_turned(gpu, cpu_daemon, depth):
    tiles = [heic("-q 40", np.roll(noise(150, 146, 3, depth), index, 0)) for index in range(12)]
    parts = [check(gpu, cpu_daemon, tile) for tile in tiles]
    whole = np.vstack([np.hstack(parts[row * 4:row * 4 + 4]) for row in range(3)])
    assert_same(check(gpu, cpu_daemon, grid_of(tiles, 3, 4, (451, 301))), whole[:301, :451])
    crop = box(b"clap", struct.pack(">8i", 281, 1, 101, 1, 66, 1, 47, 1))
    file = grid_of(tiles, 3, 4, (451, 301), [crop, *framing_boxes(1, None)])
    assert_same(check(gpu, cpu_daemon, file), np.rot90(whole[147:248, 151:432]))


def test_an_iphones_photograph_equals_libheif(gpu, cpu_daemon):
    if "TEST_CASES" not in os.environ:
        pytest.skip("TEST_CASES is not set")
    file = Path(os.environ["TEST_CASES"], "iphone-phlox.heic").read_bytes()
    query = "op=crop:500:500:600:600&format=png&colorspace=keep"
    reply = gpu.process(file, query)
    assert reply.places()["decode"] == "gpu"
    assert_same(reply.pixels(), cpu_daemon.process(file, query).pixels())
    if BACKEND == "cuda":
        check(gpu, cpu_daemon, file)


@pytest.mark.concurrency
def test_files_of_all_kinds_at_once_in_small_slices(cpu_daemon):
    files = [webp(picture(100 + 37 * index, 300 - 11 * index, index)) for index in range(12)]
    files += [heic_grid(heic("-q 40", picture(160, 160, index)), 2, 3, (400, 300))
              for index in range(4)]
    query = "op=trim&op=thumbnail:90&format=jpeg"
    expected = [cpu_daemon.process(file, query).content() for file in files]
    with video_daemon("--gpu-decoding=always", "--max-launch-ms=0.02") as daemon:
        with ThreadPoolExecutor(16) as pool:
            replies = list(pool.map(lambda file: daemon.process(file, query), files * 4))
    assert [reply.content() for reply in replies] == expected * 4
    assert {reply.places()["decode"] for reply in replies} == {"gpu"}


def damaged(stream, chance, start):
    stream = bytearray(stream)
    position = chance.randrange(start, len(stream) if chance.random() < 0.7 else start + 60)
    kind = chance.randrange(4)
    if kind == 0:
        del stream[position + 1:]
    elif kind == 1:
        stream[position:] = chance.randbytes(len(stream) - position)
    else:
        stream[position] ^= 1 << chance.randrange(8)
    return bytes(stream)


def answer(reply):
    assert reply.status in (200, 422)
    return reply.status == 200 and reply.body


def test_a_damaged_webp_shows_nothing_of_an_earlier_picture(cpu_daemon):
    """Some get another answer than from the CPU: those whose data runs out, which libwebp refuses,
    and a few whose coefficients overflow, on which libwebp's own variants disagree."""
    earlier = [webp(picture(192, 128, 1), quality=95), webp(picture(192, 128, 2)[::-1])]
    sources = [webp(picture(192, 128), quality=40), vpxenc("--token-parts=2", picture(192, 128))]
    chance = random.Random(1)
    on_gpu = differing = 0
    with video_daemon("--gpu-decoding=always") as daemon:
        for index in range(DAMAGED_FILES):
            file = webp_of(damaged(sources[index % 2][20:], chance, 10))
            replies = [decode(daemon, each) for other in earlier for each in (other, file)][1::2]
            assert answer(replies[0]) == answer(replies[1]), index
            differing += answer(decode(cpu_daemon, file)) not in (False, answer(replies[0]))
            on_gpu += replies[0].status == 200 and replies[0].places()["decode"] == "gpu"
        assert handed_back(daemon, "webp") == 0
    assert on_gpu > DAMAGED_FILES / 3 and differing <= DAMAGED_FILES / 20


def with_slice(file, unit):
    old = find_box(file, b"mdat")
    data = struct.pack(">I", len(unit)) + unit
    lengths = [struct.pack(">I", length) for length in (len(old) - 8, len(data))]
    return file[:file.index(old)].replace(*lengths) + box(b"mdat", data)


@pytest.mark.parametrize("flags", ["", "-p x265:wpp=0"])
def test_a_damaged_heic_gets_the_answer_of_the_cpu(gpu, cpu_daemon, flags):
    earlier = heic("-q 40", noise(192, 192))
    source = heic(f"-q 30 {flags}", picture(192, 192))
    chance = random.Random(1)
    for index in range(DAMAGED_FILES // 2):
        file = with_slice(source, damaged(find_box(source, b"mdat")[12:], chance, 2))
        decode(gpu, earlier).content()
        assert answer(decode(gpu, file)) == answer(decode(cpu_daemon, file)), index


@pytest.mark.gpu
def test_a_sound_slice_that_ends_early_goes_to_the_cpu(gpu, cpu_daemon):
    whole, half = (heic("-q 30 -p x265:wpp=0", picture(192, height)) for height in (384, 192))
    check(gpu, cpu_daemon, whole)
    before = handed_back(gpu, "heic")
    file = with_slice(whole, find_box(half, b"mdat")[12:])
    assert answer(decode(gpu, file)) == answer(decode(cpu_daemon, file))
    assert handed_back(gpu, "heic") == before + 1


def test_a_cold_decoder_keeps_no_file_waiting():
    file = webp(picture(100, 100))
    with video_daemon("--gpu-decoding=auto") as daemon:
        assert decode(daemon, file).places()["decode"] == "cpu"
        wait_for(lambda: decode(daemon, file).places()["decode"] == "gpu")


@pytest.mark.gpu
def test_check_tries_each_kind_of_decoder():
    result = run("--check", "--backend=cuda", "--listen=127.0.0.1:0", "--device-memory=6G")
    assert result.returncode == 0 and "no decoder" not in result.stderr, result.stderr
    for kind in "8-bit VP8", "8-bit HEVC", "10-bit HEVC":
        assert f"{kind} up to 4096" in result.stdout


def test_gpu_decoding_can_be_switched_off(cpu_daemon):
    with video_daemon("--gpu-decoding=never") as daemon:
        check(daemon, cpu_daemon, webp(picture(100, 100)), "cpu")


@pytest.mark.parametrize("width, is_logged", [(DAMAGED_WIDTH, False), (BREAKING_WIDTH, True)])
def test_a_file_that_the_decoder_fails_on_goes_to_the_cpu(cpu_daemon, width, is_logged):
    with fake_gpu_daemon("--gpu-decoding=always") as daemon:
        check(daemon, cpu_daemon, webp(picture(width, 40)), "cpu")
        check(daemon, cpu_daemon, webp(picture(100, 40)))
        assert handed_back(daemon, "webp") == 1
        assert ("the fake decoder broke" in daemon.log()) == is_logged


@pytest.mark.parametrize("cue, cause", [("full", "out of memory"), ("wrong", "known picture")])
def test_a_card_with_no_sound_decoder_leaves_files_to_the_cpu(cpu_daemon, cue, cause):
    with fake_gpu_daemon("--gpu-decoding=always", video=cue) as daemon:
        for _ in range(2):
            check(daemon, cpu_daemon, webp(picture(100, 40)), "cpu")
        wait_for(lambda: cause in daemon.log())

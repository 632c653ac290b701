"""Animations in and out."""

import io
import re
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import png_file
from animations import cleared, in_chromium, in_libvips, in_pillow, sprites, write
from browser import start_chromium
from harness import Daemon, gpu_daemon
from heif_file import avif
from images import assert_same, assert_within, corpus, encode, noise, oriented, scene
from imgproxy_site import SignedSite
from jxl_file import jxl

FORMATS = ["GIF", "WEBP", "PNG"]
EXACT = {"GIF": "format=gif", "WEBP": "format=webp&lossless=true", "PNG": "format=png"}
DELAYS = [40, 100, 20, 1230, 70]
OPAQUE_GIF = write(sprites(5), "GIF", DELAYS)


@pytest.fixture(scope="module")
def gpu():
    with gpu_daemon() as running:
        yield running


def assert_plays(seen, frames, delays, plays):
    assert (seen.delays, seen.plays) == (delays, plays)
    assert_same(seen.frames, frames)


def with_alpha(frames):
    return np.insert(np.asarray(frames), 3, 255, axis=3)


@pytest.mark.parametrize("transparent", [False, True])
@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("source", FORMATS)
def test_frames_keep_their_pixels_delays_and_plays(daemon, source, target, transparent):
    frames, plays = sprites(5, transparent=transparent), FORMATS.index(target)
    reply = daemon.process(write(frames, source, DELAYS, plays), f"op=flip&{EXACT[target]}")
    assert (reply.headers["Image-Frames"], reply.headers["Image-Dropped"]) == ("5", None)
    assert_plays(in_pillow(reply.content()), frames[:, :, ::-1], DELAYS, plays)
    again = daemon.process(reply.content(), "format=npy&channels=rgba").content()
    assert_same(cleared(np.load(io.BytesIO(again))), frames[:, :, ::-1])


@pytest.mark.once
@pytest.mark.parametrize("transparent", [False, True])
@pytest.mark.parametrize("target", ["GIF", "WEBP"])
def test_libvips_agrees(daemon, target, transparent):
    frames = sprites(5, transparent=transparent)
    file = daemon.process(write(frames, "PNG", DELAYS, 3), EXACT[target]).content()
    assert_plays(in_libvips(file), frames, DELAYS, 3)


@pytest.mark.once
def test_chromium_agrees(gpu):
    with start_chromium() as driver:
        driver.get(f"http://{gpu.logged_address()}/healthz")
        for transparent, plays in [(False, 0), (True, 1), (True, 3)]:
            frames = sprites(5, transparent=transparent)
            source = write(frames, "PNG", DELAYS, plays)
            for query in EXACT.values():
                file = gpu.process(source, query).content()
                assert_plays(in_chromium(driver, file), frames, DELAYS, plays)
            indexed = gpu.process(write(frames, "GIF", DELAYS, plays), "format=png").content()
            assert_plays(in_chromium(driver, indexed), frames, DELAYS, plays)
            lossy = gpu.process(source, "format=webp").content()
            assert_within(in_chromium(driver, lossy).frames, in_pillow(lossy).frames, 2)


@pytest.mark.parametrize("seed", range(12))
def test_seeded_changes_come_out_exactly(daemon, seed):
    rng = np.random.default_rng(seed)
    width, height, count = *rng.integers(1, 70, 2), rng.integers(2, 40)
    colours = np.insert(noise(30, 1, seed=seed)[0], 3, 255, axis=1)
    colours[:seed % 3 * 5] = 0
    frames = [colours[rng.integers(30, size=(height, width))]]
    for _ in range(count - 1):
        frames.append(frames[-1].copy())
        for _ in range(rng.integers(3)):
            x, y = np.sort(rng.integers(width + 1, size=2)), np.sort(rng.integers(height + 1,
                                                                                  size=2))
            block = frames[-1][y[0]:y[1], x[0]:x[1]]
            block[:] = colours[rng.integers(30, size=block.shape[rng.integers(3):2])]
    source = apng(width, height, *((frame, 0, 0, 0, 0) for frame in frames))
    for query in EXACT.values():
        result = daemon.process(source, query).content()
        played = np.load(io.BytesIO(daemon.process(result, "format=npy&channels=rgba").content()))
        assert_same(cleared(played), np.asarray(frames))


def apng(width, height, *frames, hidden=None, delay=(1, 30)):
    """A frame is its pixels, left, top, disposal and blending."""
    first = frames[0][0]
    chunks = png_file.chunks(png_file.write(np.resize(first, (height, width, first.shape[2]))))
    file = png_file.SIGNATURE + png_file.chunk(b"IHDR", chunks[b"IHDR"])
    file += png_file.chunk(b"acTL", struct.pack(">II", len(frames), 0))
    if hidden is not None:
        file += png_file.chunk(b"IDAT", png_file.chunks(png_file.write(hidden))[b"IDAT"])
    numbers = iter(range(2 * len(frames)))
    for index, (pixels, left, top, disposal, blends) in enumerate(frames):
        file += png_file.chunk(b"fcTL", struct.pack(">5I2H2B", next(numbers), *pixels.shape[1::-1],
                                                    left, top, *delay, disposal, blends))
        data = png_file.chunks(png_file.write(pixels))[b"IDAT"]
        file += (png_file.chunk(b"IDAT", data) if index == 0 and hidden is None
                 else png_file.chunk(b"fdAT", struct.pack(">I", next(numbers)) + data))
    return file + png_file.chunk(b"IEND", b"")


def played(daemon, file, query=""):
    return np.load(io.BytesIO(daemon.process(file, f"format=npy&{query}").content()))


@pytest.mark.parametrize("depth", [8, 16])
def test_png_frames_are_disposed_of_and_blended(daemon, depth):
    top = 2 ** depth - 1
    base, patch = noise(20, 16, 4, depth) | 1, noise(6, 5, 4, depth, seed=1)
    base[..., 3] = top
    file = apng(20, 16, (base, 0, 0, 0, 0), (patch, 3, 4, 2, 1), (patch, 10, 2, 1, 0),
                (patch[:1, :1], 0, 0, 0, 0), hidden=noise(20, 16, 4, depth, seed=2))
    expected = np.repeat(base[None], 4, 0).astype(float)
    cover = patch[..., 3:] / top
    expected[1, 4:9, 3:9, :3] = patch[..., :3] * cover + base[4:9, 3:9, :3] * (1 - cover)
    expected[2, 2:7, 10:16], expected[3, 2:7, 10:16], expected[3, 0, 0] = patch, 0, patch[0, 0]
    assert_within(played(daemon, file), expected, 0.501)
    assert_within(daemon.process(file, "page=3").pixels(), expected[3], 0)
    assert daemon.process(file).headers["Image-Dropped"] == ("depth" if depth == 16 else None)


def test_a_later_frame_is_not_taken_for_the_still_picture_on_a_gpu():
    frames = [noise(20, 16, seed=seed) for seed in range(2)]
    file = apng(20, 16, *((frame, 0, 0, 0, 0) for frame in frames))
    with gpu_daemon() as daemon:
        for page, frame in enumerate(frames):
            assert_same(daemon.process(file, f"page={page}").pixels()[..., :3], frame)


def test_png_without_alpha_gains_it_where_a_frame_is_cleared(daemon):
    grey = noise(9, 7, 1)
    frames = played(daemon, apng(9, 7, (grey, 0, 0, 1, 0), (grey[:2, :2], 1, 1, 0, 1)))
    assert_same(frames[0], np.insert(grey, 1, 255, axis=2))
    assert frames[1, ..., 1].sum() == 4 * 255


@pytest.mark.parametrize("target", FORMATS)
def test_thirtieths_of_a_second_keep_the_length(daemon, target):
    file = apng(64, 48, *((frame, 0, 0, 0, 0) for frame in sprites(30)))
    assert sum(in_pillow(daemon.process(file,
                                        EXACT[target]).content()).delays) == pytest.approx(1000)


def test_quick_frames_are_not_rounded_to_what_browsers_slow_down(daemon):
    file = daemon.process(write(sprites(3), "WEBP", 12), "format=gif").content()
    assert in_pillow(file).delays == [20, 20, 20]


@pytest.mark.parametrize("path", corpus("gif/*.gif", "webp/anim*.webp"))
def test_corpus_file_plays_as_in_pillow(daemon, path):
    expected = in_pillow(path.read_bytes())
    reply = daemon.process(path.read_bytes(), "format=webp&lossless=true")
    assert_within(in_pillow(reply.content()).frames, expected.frames, path.suffix == ".webp")


@pytest.mark.parametrize("source", FORMATS)
def test_animation_keeps_its_format(daemon, source):
    file = daemon.process(write(sprites(3), source)).content()
    assert Image.open(io.BytesIO(file)).format == source
    assert_same(in_pillow(file).frames, sprites(3))


@pytest.mark.parametrize("name", ["avif", "jxl"])
def test_animation_in_a_format_that_is_written_as_stills_becomes_webp(daemon, name):
    frames = with_alpha([noise(64, 48, seed=seed) for seed in range(5)])
    file = (avif("-l --fps 25", *frames) if name == "avif"
            else jxl("-d 0", write(frames, "PNG", DELAYS), "in.png"))
    reply = daemon.process(file, "lossless=true")
    assert reply.headers["Content-Type"] == "image/webp"
    assert_plays(in_pillow(reply.content()), frames, [40] * 5 if name == "avif" else DELAYS, 0)


@pytest.mark.parametrize("accept, name", [("image/avif,image/webp,*/*", "webp"), ("*/*", "gif"),
                                          ("image/jpeg", "jpeg")])
def test_auto_format_keeps_the_animation_if_the_client_can_show_it(daemon, accept, name):
    reply = daemon.request("POST", "/v1/process?format=auto", OPAQUE_GIF, {"Accept": accept})
    assert reply.headers["Content-Type"] == f"image/{name}"
    assert reply.headers["Image-Dropped"] == ("frames" if name == "jpeg" else None)


def photographs(count, width=160, height=96):
    """A bright block crosses a still photograph."""
    frames = np.repeat(scene(width, height)[None], count, 0)
    for number, frame in enumerate(frames):
        frame[20:40, 8 * number:8 * number + 20] = 250, 240, 10
    return frames


@pytest.mark.parametrize("query", ["format=webp", "format=gif", "format=png"])
def test_result_stores_only_what_changes(gpu, query):
    source = write(photographs(12), "PNG")
    reply = gpu.process(source, f"op=blur:0.6&{query}")
    first = gpu.process(source, f"op=blur:0.6&{query}&page=0").content()
    assert len(reply.content()) < 3 * len(first)
    error = in_pillow(reply.content()).frames[..., :3] - played(gpu, source, "op=blur:0.6") * 1.0
    assert np.abs(error).mean(axis=(1, 2, 3)).max() < 10
    assert reply.places()["encode"] == ("cpu" if "gif" in query else "gpu")


@pytest.mark.parametrize("query", ["op=resize:50&format=gif", "op=blur:2&op=equalize&format=npy"])
def test_both_back_ends_give_the_same_bytes(gpu, cpu_daemon, query):
    source = write(photographs(20), "WEBP")
    assert gpu.process(source, query).content() == cpu_daemon.process(source, query).content()


def test_unchanged_frames_keep_their_place(daemon):
    source = apng(64, 48, *[(sprites(1)[0], 0, 0, 0, 0)] * 3, delay=(1, 10))
    for query in EXACT.values():
        assert in_pillow(daemon.process(source, query).content()).delays == [100] * 3


def test_trim_keeps_what_any_frame_shows(daemon):
    frames = sprites(6, transparent=True)
    rows, columns = np.nonzero(frames[..., 3].any(axis=0))
    expected = frames[:, rows.min():rows.max() + 1, columns.min():columns.max() + 1]
    assert_same(in_pillow(daemon.process(write(frames, "GIF"), "op=trim").content()).frames,
                expected)


@pytest.mark.parametrize("name", ["equalize", "autocontrast"])
def test_tone_follows_all_frames_together(daemon, name):
    frames = np.stack([noise(40, 30, seed=seed) // 4 + 20 * seed for seed in range(5)])
    expected = getattr(ImageOps, name)(Image.fromarray(np.vstack(frames)))
    assert_same(np.vstack(played(daemon, write(frames, "PNG"), f"op={name}")), np.asarray(expected))


def test_smart_crop_has_one_window_that_follows_no_single_frame(daemon):
    frames = np.full((6, 40, 200, 3), 120, np.uint8)
    frames[..., 0] += (np.arange(200) // 25).astype(np.uint8)
    for number in range(1, 6):
        frames[number, 10:30, 140 + 4 * number:155 + 4 * number] = 255, 0, 0
    cropped = played(daemon, write(frames, "PNG"), "op=crop:60:40:gravity=smart")
    assert (cropped[:, 0] == cropped[0, 0]).all()
    assert (cropped[1:, 20, :, 1] == 0).sum() == 5 * 15


def test_orientation_turns_every_frame_and_tags_are_kept(daemon):
    exif = Image.Exif()
    exif.load(oriented(6))
    exif[0x8298] = "Example"
    source = write(sprites(3), "WEBP", exif=exif.tobytes())
    for query in ("", "format=png"):
        file = daemon.process(source, f"metadata=keep&{query}").content()
        assert_same(in_pillow(file).frames, np.rot90(sprites(3), -1, (1, 2)))
        assert Image.open(io.BytesIO(file)).getexif()[0x8298] == "Example"


def test_renditions_may_be_animated_or_still(daemon):
    reply = daemon.process(OPAQUE_GIF, {"ops": ["trim:0"], "renditions": {
        "loop": "op=resize:32&format=webp", "poster": "format=jpeg", "all": "format=tiff"}})
    heads = re.findall(rb"Image-Frames: (\d+)\r\n(?:Image-Dropped: (.*)\r\n)?", reply.content())
    assert heads == [(b"5", b""), (b"1", b"frames"), (b"5", b"")]


@pytest.mark.parametrize("name", ["gif", "webp"])
def test_max_bytes_bounds_the_whole_animation(daemon, name):
    source = write(photographs(4, 96, 64), "PNG")
    limit = len(daemon.process(source, f"format={name}").content()) * 2 // 3
    file = daemon.process(source, f"format={name}&max_bytes={limit}").content()
    assert 0.85 * limit < len(file) <= limit and len(in_pillow(file).frames) == 4
    daemon.process(source, f"format={name}&max_bytes=90").assert_problem(422, "unencodable", "90")


@pytest.mark.parametrize("transparent", [False, True])
def test_animated_png_keeps_a_palette_that_has_its_colours(daemon, transparent):
    frames = sprites(40, transparent=transparent)
    first = daemon.process(write(frames, "GIF"), "format=png").content()
    for query, expected, kind in [("op=flip", frames[:, :, ::-1], png_file.PALETTE),
                                  ("op=invert", cleared(frames ^ [255, 255, 255, 0]),
                                   png_file.RGBA),
                                  ("palette=false", frames, png_file.RGBA)]:
        file = daemon.process(first, query).content()
        assert png_file.chunks(file)[b"IHDR"][9] == kind
        assert_same(cleared(played(daemon, file, "channels=rgba")), expected)


def test_animated_png_is_not_quantised(daemon):
    daemon.process(OPAQUE_GIF, "format=png&palette=true").assert_problem(422, "unencodable", "gif")


@pytest.mark.parametrize("source", FORMATS)
def test_cut_off_animation_is_refused(daemon, source):
    file = write(sprites(6), source)
    daemon.process(file[:-40]).assert_problem(422, "damaged_image")


def test_damaged_frame_from_the_sandbox_is_refused(daemon):
    file = bytearray(write(with_alpha(noise(30, 90).reshape(3, 30, 30, 3)), "WEBP"))
    start = file.rindex(b"VP8L") + 14
    file[start:start + 40] = b"\xff" * 40
    daemon.process(bytes(file)).assert_problem(422, "damaged_image", "WebP")


def test_png_frame_beyond_the_canvas_is_refused(daemon):
    file = apng(9, 7, (noise(9, 7), 0, 0, 0, 0), (noise(9, 7), 1, 0, 0, 0))
    daemon.process(file).assert_problem(422, "damaged_image", "canvas")
    daemon.process(file, "partial=true").assert_problem(422, "damaged_image", "canvas")


def test_partial_takes_a_cut_off_file_and_no_corrupt_one(daemon):
    cut = write(sprites(6), "PNG")[:-40]
    daemon.process(cut).assert_problem(422, "damaged_image", "cut off")
    reply = daemon.process(cut, "partial=true")
    assert_same(in_pillow(reply.content()).frames, sprites(5))
    assert reply.headers["Image-Dropped"] == "frames"
    corrupt = OPAQUE_GIF[:900] + b"\xff" * 9 + OPAQUE_GIF[909:]
    daemon.process(corrupt, "partial=true").assert_problem(422, "damaged_image")


def test_gif_that_is_only_moved_keeps_one_palette(daemon):
    source = write(np.stack([np.roll(sprites(1, 24, 24)[0], shift, 1) for shift in range(20)]),
                   "GIF")
    result = daemon.process(source, "op=flip").content()
    descriptors = re.findall(rb"!\xf9\x04....\0,.{8}(.)", result, re.S)
    assert descriptors == [b"\0"] * 20


def test_faint_motion_survives_a_low_quality(daemon):
    frames = np.full((2, 64, 64, 3), 255, np.uint8)
    frames[1, 16:48, 16:48] = 247
    file = daemon.process(write(frames, "PNG"), "format=webp&quality=30").content()
    assert in_pillow(file).frames[1, 32, 32, 1] < 252


@pytest.mark.once
def test_frames_and_their_pixels_are_limited():
    six = write(sprites(6), "PNG")
    with Daemon("--max-frames", "5", "--max-total-pixels", "20000") as daemon:
        daemon.process(six).assert_problem(413, "image_too_large", "6 frames", "max-frames")
        daemon.process(write(sprites(5, 100), "GIF")).assert_problem(413, "image_too_large",
                                                                     "24000")
        daemon.process(OPAQUE_GIF, "op=resize:128").assert_problem(413, "image_too_large",
                                                                   "max-total-pixels")
        assert daemon.process(OPAQUE_GIF).status == daemon.process(six, "page=5").status == 200


def peak_bytes(daemon):
    status = Path(f"/proc/{daemon.child.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) << 10


def repeated(count):
    """Of about so many frames."""
    file = write(sprites(3, 200, 150), "GIF")
    second = [match.start() for match in re.finditer(b"!\xf9\4", file)][-2]
    return file[:second] + file[second:-1] * (count // 2) + b";"


@pytest.mark.once
def test_memory_does_not_grow_with_the_frames():
    with Daemon(backend="cpu") as daemon:
        assert daemon.process(repeated(200), "op=flip").headers["Image-Frames"] == "201"
        before = peak_bytes(daemon)
        assert daemon.process(repeated(2000), "op=flip").headers["Image-Frames"] == "2001"
        assert peak_bytes(daemon) - before < len(repeated(2000)) + (8 << 20)


@pytest.mark.concurrency
def test_many_animations_share_little_memory():
    sources = [write(sprites(24, 96, 64, seed=seed), FORMATS[seed % 3]) for seed in range(6)]
    with gpu_daemon("--host-memory", "128M", "--threads", "2") as daemon:
        def convert(source):
            return daemon.process(source, "op=flip&op=trim:0&format=gif").content()
        expected = list(map(convert, sources))
        with ThreadPoolExecutor(18) as pool:
            assert list(pool.map(convert, sources * 3)) == expected * 3
        assert daemon.process(encode(noise(9, 9))).status == 200


def test_imgproxy_takes_one_frame_unless_it_is_allowed_more(tmp_path):
    with SignedSite(tmp_path, "imgproxy-allow-limits = true\n"
                              "imgproxy-auto-formats = avif, webp\n") as site:
        site.add("a.gif", OPAQUE_GIF)

        def facts(options, **headers):
            reply = site.get(options, "a.gif", **headers)
            return tuple(reply.headers[name]
                         for name in ("Content-Type", "Image-Frames", "Image-Dropped"))
        assert facts("w:32") == ("image/gif", "1", "frames")
        assert facts("w:32/maf:3") == ("image/gif", "3", "frames")
        assert facts("maf:9", Accept="image/avif,image/webp") == ("image/webp", "5", None)
        assert facts("maf:9/f:png") == ("image/png", "1", "frames")
        assert_plays(in_pillow(site.get("maf:9", "a.gif").content()), sprites(5), DELAYS, 0)
        assert site.get("maf:9/msr:0.01", "a.gif").status == 422
        assert site.get("maf:9/msr:0.01/mafr:0.01", "a.gif").status == 200

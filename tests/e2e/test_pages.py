"""TIFFs of several pages, ImageJ's stacks, and results of one bit."""

import io
import re
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

import png_file
import tiff_file as tiff
from animations import run_vips
from cases import case_file
from harness import Daemon
from images import assert_same, encode, noise, scene

PAGES = [noise(37, 23), noise(9, 50, 1, 16), noise(700, 300, 4), noise(1, 1, 1)]
DOCUMENT = tiff.assemble(*map(tiff.page, PAGES))
BITS = (scene(203, 61)[..., :1] > 127).astype(np.uint8) * 255
DESCRIPTION = 270


def pages_of(file):
    return [np.atleast_3d(np.asarray(page))
            for page in ImageSequence.Iterator(Image.open(io.BytesIO(file)))]


def tensor(daemon, file, query=""):
    return np.load(io.BytesIO(daemon.process(file, f"format=npy&{query}").content()))


def test_pages_of_any_sizes_all_come_out(daemon):
    reply = daemon.process(DOCUMENT, "op=flip")
    assert [reply.headers[f"Image-{name}"] for name in ("Frames", "Width", "Dropped")] == [
        "4", "37", None]
    for page, expected in zip(pages_of(reply.content()), PAGES, strict=True):
        assert_same(page, expected[:, ::-1])


@pytest.mark.parametrize("name", ["jpeg", "png", "gif", "webp", "auto"])
def test_pages_are_never_dropped_unasked(daemon, name):
    daemon.process(DOCUMENT, f"format={name}").assert_problem(422, "no_such_page", "page=3")
    assert daemon.process(DOCUMENT, f"format={name}&page=0").headers["Image-Dropped"] is None


def test_each_page_is_trimmed_by_itself(daemon):
    pages = [np.pad(noise(10, 8) | 128, [(margin, 3), (2, margin), (0, 0)]) for margin in (1, 9)]
    result = daemon.process(tiff.assemble(*map(tiff.page, pages)), "op=trim").content()
    assert [page.shape for page in pages_of(result)] == [(8, 10, 3)] * 2


def test_failure_names_its_page(daemon):
    daemon.process(DOCUMENT, "op=crop:5:5:20:0").assert_problem(400, "bad_pipeline", "page 1")
    cut = tiff.assemble(*map(tiff.page, PAGES[:3]))[:-999]
    daemon.process(cut).assert_problem(422, "damaged_image", "page 2")


def test_pages_of_one_shape_make_a_tensor_with_one_more_axis(daemon):
    pages = np.stack([noise(21, 13, 3, 16, seed=seed) for seed in range(40)])
    file = tiff.assemble(*map(tiff.page, pages))
    assert_same(tensor(daemon, file), pages)
    assert tensor(daemon, file, "layout=chw&dtype=float32").shape == (40, 3, 13, 21)
    daemon.process(DOCUMENT, "format=npy").assert_problem(422, "unencodable", "page 1")
    query = "op=resize:8:8:fill&channels=rgb&dtype=uint8"
    assert tensor(daemon, DOCUMENT, query).shape == (4, 8, 8, 3)


@pytest.mark.once
def test_pages_with_far_larger_results_than_the_first_stay_within_memory():
    file = tiff.assemble(tiff.page(noise(900, 1)), *[tiff.page(noise(50, 70))] * 16)
    with Daemon("--host-memory", "512M", backend="cpu") as daemon:
        assert daemon.process(file, "op=resize:1200&format=npy&dtype=float32").status == 422
        status = Path(f"/proc/{daemon.child.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s*(\d+)", status)[1]) < 256 << 10


def stack(slices, order):
    """With one directory, as ImageJ writes a large one."""
    text = f"ImageJ=1.54\nimages={len(slices)}\n\0".encode()
    tags, blocks = tiff.page(slices[0], {DESCRIPTION: list(text)}, order=order)
    file = tiff.assemble((tags, blocks), order=order)
    entry = struct.pack(order + "HHI", DESCRIPTION, 3, len(text))
    file = file.replace(entry, struct.pack(order + "HHI", DESCRIPTION, 2, len(text)))
    file = file.replace(np.array(list(text), order + "u2").tobytes(), text * 2)
    return file + slices[1:].astype(slices.dtype.newbyteorder(order)).tobytes()


@pytest.mark.parametrize("order, depth", [("<", 8), ("<", 16), (">", 16)])
def test_stack_with_one_directory_is_read_whole(daemon, order, depth):
    slices = np.stack([noise(21, 13, 1, depth, seed=seed) for seed in range(5)])
    file = stack(slices, order)
    assert_same(tensor(daemon, file), slices)
    assert_same(np.stack(pages_of(daemon.process(file).content())), slices)
    assert_same(tensor(daemon, file, "page=3"), slices[3])
    daemon.process(file[:-9]).assert_problem(422, "damaged_image", "stack")


def test_stack_case_has_five_slices(daemon):
    assert len(tensor(daemon, case_file("tiff-imagej-stack.tif"))) == 5


def fax(*pages):
    file, images = io.BytesIO(), [Image.fromarray(page[..., 0] > 0) for page in pages]
    images[0].save(file, "TIFF", compression="group4", save_all=True, append_images=images[1:],
                   dpi=(204, 98))
    return file.getvalue()


def test_fax_stays_a_fax(daemon):
    file = daemon.process(fax(BITS, BITS[:30]), "op=rotate:180").content()
    for page, bits in zip(ImageSequence.Iterator(Image.open(io.BytesIO(file))), (BITS, BITS[:30])):
        assert (page.mode, page.info["compression"], page.info["dpi"]) == ("1", "group4", (204, 98))
        assert np.array_equal(page, bits[::-1, ::-1, 0] > 0)


@pytest.mark.once
def test_libvips_agrees(daemon):
    file = daemon.process(fax(BITS, 255 - BITS)).content()
    fields = dict(re.findall(r"^([\w-]+): (.*)$", run_vips(file, "vipsheader", "-a", "in")[0],
                             re.M))
    assert fields["n-pages"] == "2"
    assert [round(float(fields[axis]) * 25.4) for axis in ("xres", "yres")] == [204, 98]
    strip = png_file.read(run_vips(file, "vips", "copy", "in[n=-1]", "out.png")[1])
    assert_same(strip, np.vstack([BITS, 255 - BITS]))


@pytest.mark.parametrize("query", ["format=png", "format=png&progressive=true", "format=tiff"])
def test_one_bit_is_kept_while_the_pixels_allow(daemon, query):
    def opened(file, more=""):
        return Image.open(io.BytesIO(daemon.process(file, f"{query}&{more}").content()))
    assert np.array_equal(opened(fax(BITS)), BITS[..., 0] > 0)
    modes = [opened(fax(BITS), more).mode
             for more in ("op=invert", "op=blur:1&op=threshold:99", "op=blur:1", "depth=8")]
    assert modes == ["1", "1", "L", "L"]
    grey = noise(45, 31, 1)
    assert opened(encode(BITS, "PNG")).mode == "L"
    assert np.array_equal(opened(encode(grey, "PNG"), "depth=1"), grey[..., 0] >= 128)


def test_depth_widens_and_narrows(daemon):
    pixels = noise(9, 7)
    wide = daemon.process(png_file.write(pixels), "depth=16").content()
    assert_same(png_file.read(wide), pixels.astype(np.uint16) * 257)
    assert_same(daemon.process(wide, "depth=8").pixels(), pixels)
    for query in ("format=jpeg&depth=1", "format=webp&depth=16", "palette=true&depth=16"):
        daemon.process(wide, query).assert_problem(422, "unencodable", "depth")
    daemon.process(wide, "format=npy&depth=8").assert_problem(400, "bad_pipeline", "dtype")


@pytest.mark.parametrize("name", ["JPEG", "PNG"])
def test_one_channel_of_any_image_is_grey(daemon, name):
    file = encode(scene(45, 31), name)
    whole = tensor(daemon, file)
    assert_same(tensor(daemon, file, "channel=1"), whole[..., 1:2])
    assert_same(daemon.process(file, "channel=2&format=png").pixels(), whole[..., 2:])
    daemon.process(file, "channel=3").assert_problem(422, "no_such_channel", "last is 2")

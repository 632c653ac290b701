"""Jobs that a GPU's codec cannot finish at the first attempt. Without a real GPU, the faulty
daemon runs the codecs' own per-thread code on the CPU, where the sanitizers see it."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

import jpeg_file
import png_file
from harness import (FAULTY_PROGRAM, PATIENCE_SECONDS, Daemon, assert_no_sanitizer_report,
                     environment, wait_for)
from images import assert_same, encode, noise, oriented, scene
from metrics_page import scrape

pytestmark = pytest.mark.skipif(not FAULTY_PROGRAM.exists(), reason="prismd-faulty is not built")

COUNTERS = ["cpu_fallbacks", "decoder_fallbacks", "encoder_fallbacks", "encoder_retries"]
FINEST = "format=jpeg&quality=100&subsampling=444"


def irregular(file):
    """With quantisers so large that the transform overflows, which libjpeg lets happen."""
    table = file.index(b"\xff\xdb") + 5
    return file[:table] + b"\xff" * 64 + file[table + 64:]


def stripes():
    pixels = np.full((360, 640, 3), 255, np.uint8)
    for x in range(0, 640, 40):
        pixels[x * 37 % 300:, x:x + 30] = x % 255, 90, 200
    return pixels


SPECKLES = noise(700, 600) // 128 * 255
PHOTO = jpeg_file.write(scene(200, 150), "4:2:0", interval=3)
IRREGULAR_PHOTO = irregular(PHOTO)


@pytest.fixture(scope="module")
def gpu():
    with Daemon("--devices", "0", backend="cuda", program=FAULTY_PROGRAM) as running:
        yield running


@contextmanager
def counting(daemon, **rises):
    """The other counters must stand still, and the jobs must give back their device memory."""
    before = daemon.status()
    yield
    after = daemon.status()
    assert {name: after[name] - before[name] for name in COUNTERS
            if after[name] != before[name]} == rises
    wait_for(lambda: daemon.status()["memory"]["device"]["used"] == 0)


@pytest.fixture
def compare(gpu, cpu_daemon):
    """Demands the bytes of the CPU back end, and returns where the two codecs ran."""
    def check(file, query):
        reply = gpu.process(file, query)
        equal = reply.content() == cpu_daemon.process(file, query).content()
        assert equal, "the back ends differ"
        return reply.places()["decode"], reply.places()["encode"]
    return check


def test_the_codecs_pass_the_self_test():
    result = subprocess.run([FAULTY_PROGRAM, "--check", "--backend=cuda", "--devices=0"], text=True,
                            env=environment(), capture_output=True, timeout=PATIENCE_SECONDS)
    assert_no_sanitizer_report(result.stderr)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("query", ["op=blur:1", "op=thumbnail:40&optimize=true"])
@pytest.mark.parametrize("progressive", [False, True])
def test_a_regular_jpeg_needs_one_attempt(gpu, compare, progressive, query):
    file = encode(scene(200, 150), progressive=progressive)
    with counting(gpu):
        assert compare(file, query) == ("gpu", "gpu")


@pytest.mark.parametrize("query", ["op=blur:1", "op=thumbnail:40", "op=trim"])
def test_an_irregular_jpeg_is_decoded_again_on_the_cpu(gpu, compare, query):
    before = scrape(gpu)("fallbacks_total", reason="irregular_jpeg")
    with counting(gpu, decoder_fallbacks=1):
        assert compare(IRREGULAR_PHOTO, query) == ("cpu", "gpu")
    assert scrape(gpu)("fallbacks_total", reason="irregular_jpeg") == before + 1


def test_the_cpu_gives_the_verdict_on_a_jpeg_that_is_cut_off(gpu, cpu_daemon):
    file = PHOTO[:-len(PHOTO) // 4]
    with counting(gpu, decoder_fallbacks=1):
        reply = gpu.process(file, "op=blur:1")
    expected = cpu_daemon.process(file, "op=blur:1")
    assert reply.status == expected.status == 422
    assert json.loads(reply.body)["detail"] == json.loads(expected.body)["detail"]


@pytest.mark.parametrize("keys", ["", "&optimize=true", "&channels=gray", "&progressive=true"])
def test_a_result_larger_than_its_estimate_is_encoded_again(gpu, compare, keys):
    with counting(gpu, encoder_retries=1):
        assert compare(png_file.write(SPECKLES), FINEST + keys) == ("gpu", "gpu")


@pytest.mark.parametrize("layout", ["", "&subsampling=422", "&subsampling=444", "&channels=gray"])
@pytest.mark.parametrize("keys", ["progressive=true", "effort=2", "effort=9&progressive=true"])
def test_progressive_and_adaptive_jpeg_need_one_attempt(gpu, compare, keys, layout):
    file = encode(scene(203, 131), exif=oriented(6))
    with counting(gpu):
        assert compare(file, f"{keys}{layout}&metadata=keep") == ("gpu", "gpu")


def test_a_photograph_is_written_as_png_at_the_first_attempt(gpu):
    pixels = scene(300, 200)
    with counting(gpu):
        reply = gpu.process(png_file.write(pixels), "op=invert")
    assert reply.places()["encode"] == "gpu"
    assert_same(reply.pixels(), 255 - pixels)


def test_a_flat_png_is_encoded_again_on_the_cpu(gpu, compare):
    before = scrape(gpu)("fallbacks_total", reason="flat_png")
    with counting(gpu, encoder_fallbacks=1):
        assert compare(png_file.write(stripes()), "op=invert") == ("gpu", "cpu")
    assert scrape(gpu)("fallbacks_total", reason="flat_png") == before + 1


def test_one_job_meets_all_three(gpu, cpu_daemon):
    file = irregular(jpeg_file.write(SPECKLES, "4:4:4", quality=100))
    pipeline = {"renditions": {
        "large": {"format": "jpeg", "quality": 100, "subsampling": "444"},
        "flat": {"ops": [{"op": "resize", "width": 640, "height": 360, "fit": "fill"},
                         {"op": "threshold", "level": 0}], "format": "png"}}}
    with counting(gpu, decoder_fallbacks=1, encoder_retries=1, encoder_fallbacks=1):
        reply = gpu.process(file, pipeline)
    equal = parts(reply) == parts(cpu_daemon.process(file, pipeline))
    assert equal, "the back ends differ"


def parts(reply):
    return reply.content().split(reply.headers.get_boundary().encode())


@pytest.mark.concurrency
def test_retries_do_not_disturb_the_jobs_beside_them(gpu, compare):
    cases = [(PHOTO, "op=blur:1"), (IRREGULAR_PHOTO, "op=blur:1"),
             (png_file.write(SPECKLES), FINEST), (png_file.write(stripes()), "op=invert")]
    with counting(gpu, decoder_fallbacks=4, encoder_retries=4, encoder_fallbacks=4):
        with ThreadPoolExecutor(8) as pool:
            places = list(pool.map(lambda case: compare(*case), cases * 4))
    assert places == [("gpu", "gpu"), ("cpu", "gpu"), ("gpu", "gpu"), ("gpu", "cpu")] * 4

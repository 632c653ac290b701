"""Progressive JPEG and PNG from real writers are decoded on the GPU, to the CPU's pixels.

Without a GPU, a fake one runs the decoders' logic.
"""

import io
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image

import jpeg_file
import png_file
from harness import BACKEND, gpu_daemon
from images import LAYOUTS, assert_same, encode, noise, scene
from metrics_page import scrape

PIXELS = "format=npy&dtype=uint16"
CLIENTS = 12
DAMAGED_FILES = 1500 if BACKEND == "cuda" else 100


def per_component(scans):
    return " ".join(f"{component}: {scan};" for scan in scans for component in range(3))


# In the form of cjpeg's -scans. mozjpeg's is the one that its search starts from.
SCRIPTS = {
    "mozjpeg": "0 1 2: 0 0 0 0; 0: 1 8 0 2; 1: 1 8 0 0; 2: 1 8 0 0; 0: 9 63 0 2; 0: 1 63 2 1;"
               "0: 1 63 1 0; 1: 9 63 0 0; 2: 9 63 0 0;",
    "jpegli": per_component(["0 0 0 0", "1 2 0 0", "3 63 0 2", "3 63 2 1", "3 63 1 0"]),
    "spectral selection": "0 1 2: 0 0 0 0;" + per_component(["1 5 0 0", "6 63 0 0"]),
    "separate": "0; 1; 2;",
    "luma, then chroma": "0; 1 2;",
}


@pytest.fixture(scope="module")
def gpu():
    with gpu_daemon() as running:
        yield running


def picture(seed, width=397, height=251):
    """A photograph with a flat panel and a noisy one."""
    pixels = scene(width, height, seed).copy()
    pixels[:height // 3, :width // 2] = 250
    pixels[height // 2:, -width // 4:] = noise(width, height, seed=seed)[height // 2:, -width // 4:]
    return pixels


def run_tool(folder, command, source):
    """The command reads in.* and writes out.*."""
    words = command.split()
    if not shutil.which(words[0]):
        pytest.skip(f"{words[0]} is not installed")
    (folder / next(word for word in words if word.startswith("in."))).write_bytes(source)
    subprocess.run(words, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return next(folder.glob("out.*")).read_bytes()


def check(daemon, cpu_daemon, file, query=PIXELS, place="gpu"):
    reply = daemon.process(file, query)
    equal = reply.content() == cpu_daemon.process(file, query).content()
    assert equal
    assert reply.places()["decode"] == place


@pytest.mark.parametrize("flags", ["-quality 60", "-quality 97 -sample 1x1 -restart 3B"])
@pytest.mark.parametrize("script", SCRIPTS)
def test_each_script_of_scans(gpu, cpu_daemon, tmp_path, script, flags):
    (tmp_path / "script").write_text(SCRIPTS[script])
    file = run_tool(tmp_path, f"cjpeg {flags} -scans script -outfile out.jpg in.ppm",
                    encode(picture(len(script)), "PPM"))
    for operation in ("", "op=thumbnail:99&", "op=thumbnail:20&"):
        check(gpu, cpu_daemon, file, operation + PIXELS)


@pytest.mark.parametrize("command", [
    "zopflipng --iterations=1 --filters=m in.png out.png",
    "optipng -quiet -o1 -force -out out.png in.png",
    "optipng -quiet -zc1 -zs2 -zw512 -f4 -force -out out.png in.png",
    "pngquant 200 --output out.png in.png",
    "pngquant 3 --output out.png in.png",
    "vips copy in.png out.png[filter=all]",
])
def test_png_from_each_tool(gpu, cpu_daemon, tmp_path, command):
    pixels = np.dstack([picture(1, 200, 150), scene(200, 150)[..., 0]])
    check(gpu, cpu_daemon, run_tool(tmp_path, command, png_file.write(pixels)))


def test_png_from_each_library(gpu, cpu_daemon):
    plain = png_file.write(picture(2))
    files = [encode(picture(level), "PNG", compress_level=level) for level in (0, 1, 6, 9)]
    files += [cv2.imencode(".png", picture(3))[1].tobytes(), gpu.process(plain).content()]
    files += [cpu_daemon.process(plain, f"effort={effort}").content() for effort in (1, 9)]
    for file in files:
        check(gpu, cpu_daemon, file)


@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_every_layout_of_png(gpu, channels, depth):
    pixels = noise(131, 77, channels, depth)
    reply = gpu.process(png_file.write(pixels), "effort=2")
    assert_same(reply.pixels(), pixels)
    assert reply.places()["decode"] == "gpu"


def test_an_interlaced_png_is_planned_for_the_cpu(gpu, cpu_daemon):
    file = cpu_daemon.process(png_file.write(picture(4)), "progressive=true").content()
    before = gpu.status()["decoder_fallbacks"]
    check(gpu, cpu_daemon, file, place="cpu")
    assert gpu.status()["decoder_fallbacks"] == before


@pytest.mark.concurrency
def test_files_of_all_kinds_at_once_in_short_turns(cpu_daemon):
    kinds = [{}, {"progressive": True}, {"image_format": "PNG"}]
    files = [encode(picture(seed, 60 + 9 * seed), **kinds[seed % 3]) for seed in range(36)]
    with gpu_daemon("--max-launch-ms=0.05") as daemon, ThreadPoolExecutor(CLIENTS) as pool:
        assert len(list(pool.map(lambda file: check(daemon, cpu_daemon, file), files))) == 36


@pytest.mark.parametrize("setting, place", [("auto", "cpu"), ("always", "gpu"), ("never", "cpu")])
def test_the_setting_places_a_lone_icon(cpu_daemon, setting, place):
    with gpu_daemon(f"--gpu-decoding={setting}") as daemon:
        for options in ({"progressive": True}, {"image_format": "PNG"}):
            check(daemon, cpu_daemon, encode(scene(32, 32), **options), place=place)
        check(daemon, cpu_daemon, encode(scene(32, 32)),
              place="cpu" if setting == "never" else "gpu")
        assert daemon.status()["decoder_fallbacks"] == 0


def test_an_idle_daemon_decodes_on_the_cpu_for_a_job_of_several_attempts(cpu_daemon):
    file = encode(noise(700, 500) // 8, "PNG")
    with gpu_daemon("--gpu-decoding=auto") as daemon:
        check(daemon, cpu_daemon, file, "format=jpeg")
        check(daemon, cpu_daemon, file, "op=trim&format=jpeg", place="cpu")


def test_filters_stay_on_the_gpu_when_only_the_decoder_does_not_fit(cpu_daemon):
    file = png_file.write(noise(2400, 2400, 1))
    with gpu_daemon("--device-memory=16M") as daemon:
        check(daemon, cpu_daemon, file, "op=thumbnail:100&format=jpeg", place="cpu")
        assert scrape(daemon)("fallbacks_total", reason="decoder_memory") == 1
        assert daemon.status()["cpu_fallbacks"] == 0


def damage_png(file, random):
    """Keeps the CRC right, so that the harm reaches the inflater."""
    parts = png_file.chunks(file)
    stream = bytearray(parts[b"IDAT"])
    stream[random.integers(len(stream))] ^= 1 << random.integers(8)
    parts[b"IDAT"] = bytes(stream[:random.integers(2 * len(stream))])
    return png_file.SIGNATURE + b"".join(png_file.chunk(*part) for part in parts.items())


def palette_png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).quantize(11).save(file, "PNG")
    return file.getvalue()


@pytest.mark.parametrize("write, damage, reason", [
    (lambda pixels: encode(pixels, progressive=True), jpeg_file.damage, "irregular_jpeg"),
    (lambda pixels: encode(pixels, "PNG"), damage_png, "irregular_png"),
    (palette_png, damage_png, "irregular_png"),
], ids=["progressive", "png", "palette"])
def test_damaged_files_get_the_answer_of_the_cpu(gpu, cpu_daemon, write, damage, reason):
    def answers(file):
        return [each.process(file, PIXELS).outcome() for each in (gpu, cpu_daemon)]

    random = np.random.default_rng(0)
    sound = write(picture(5, 90, 70))
    files = [sound if index % 10 == 0 else damage(sound, random) for index in range(DAMAGED_FILES)]
    before = scrape(gpu)("fallbacks_total", reason=reason)
    with ThreadPoolExecutor(CLIENTS) as pool:
        differing = [index for index, (one, other) in enumerate(pool.map(answers, files))
                     if one != other]
    assert not differing
    assert scrape(gpu)("fallbacks_total", reason=reason) > before + DAMAGED_FILES // 10

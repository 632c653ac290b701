"""The GPU's JPEG codecs give the CPU back end's bytes, and are really the ones that ran."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import jpeg_file
import png_file
from images import corpus, encode, noise, oriented, scene

pytestmark = pytest.mark.gpu

SAMPLINGS = list(jpeg_file.MCU_SIZES)
OUTPUTS = ["", "quality=1", "quality=100&subsampling=444", "subsampling=422", "optimize=true",
           "quality=100&optimize=true&subsampling=422", "channels=gray", "channels=rgb",
           "channels=gray&optimize=true", "progressive=true", "progressive=true&channels=gray",
           "progressive=true&quality=100&subsampling=444", "effort=2", "effort=2&subsampling=444",
           "effort=2&progressive=true&subsampling=422"]
# Effort 2 is the CPU's encoder on both back ends, so the files can be compared.
LOSSLESS = "format=png&effort=2"
CLIENTS = 8
DAMAGED_FILES_EACH = 400


def together(function, cases):
    with ThreadPoolExecutor(CLIENTS) as pool:
        return list(pool.map(lambda case: function(*case), cases))


@pytest.fixture
def compare(daemon, cpu_daemon):
    """Demands a 200 with equal bytes, and each codec in its place."""
    def check(file, query, decoding=("gpu",), label=""):
        gpu, cpu = daemon.process(file, query), cpu_daemon.process(file, query)
        equal = gpu.content() == cpu.content()
        assert equal, f"{label} {query}: the back ends differ"
        places = gpu.places()
        encoding = "cpu" if LOSSLESS in query else "gpu"
        assert places["decode"] in decoding, f"{label} {query}"
        assert places["encode"] == encoding, f"{label} {query}"
    return check


def random_picture(random, longest):
    width, height = (int(side) for side in np.exp(random.uniform(0, np.log(longest), 2)))
    return [scene, scene, noise][random.integers(3)](width, height, seed=random.integers(1000))


def flat(level):
    return np.full((1080, 1920, 3), level, np.uint8)


def product_on_white():
    pixels = flat(255)
    pixels[403:553, 701:901] = scene(200, 150)
    return pixels


SLOW_TO_SYNCHRONISE = {"white": lambda: flat(255), "black": lambda: flat(0),
                       "product": product_on_white, "noise": lambda: noise(640, 480)}


@pytest.mark.parametrize("path", corpus("**/*.jpg"))
def test_corpus_file(daemon, cpu_daemon, compare, path):
    """A photograph is too slow for the CPU as PNG, and quality 100 hides almost as little."""
    file = path.read_bytes()
    if cpu_daemon.process(file, "op=thumbnail:1").status != 200:
        assert daemon.process(file).outcome() == cpu_daemon.process(file).outcome()
        return
    whole = LOSSLESS if len(file) < 100_000 else "quality=100&subsampling=444"
    places = {"cpu"} if "prophoto" in path.name else jpeg_file.decoding_places(file)
    together(compare, [(file, query, places) for query in (whole, "op=thumbnail:100")])


@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_random_files(compare, sampling):
    random = np.random.default_rng(SAMPLINGS.index(sampling))
    cases = []
    for index in range(60):
        pixels = random_picture(random, 300)
        options = dict(quality=int(random.choice([1, 30, 75, 90, 100, random.integers(1, 101)])),
                       interval=int(random.choice([0, 0, 1, 2, 7, random.integers(1, 200)])),
                       optimize=index % 3 == 0)
        file = jpeg_file.write(pixels, sampling, **options)
        query = OUTPUTS[index // 2 % len(OUTPUTS)] if index % 2 else LOSSLESS
        cases.append((file, query, {"gpu"}, f"{pixels.shape} {options}"))
    together(compare, cases)


@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_each_reduction(compare, sampling):
    cases = []
    for width, height in [(16, 16), (17, 35), (131, 97), (250, 264)]:
        file = jpeg_file.write(noise(width, height), sampling, interval=width % 5, quality=90)
        for reduction in (2, 4, 8):
            size = f"{width // (2 * reduction)}:{height // (2 * reduction)}"
            cases.append((file, f"op=thumbnail:{size}:fill&{LOSSLESS}", {"gpu"}, (width, height)))
    together(compare, cases)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_geometry_between_the_codecs(compare, orientation):
    file = encode(scene(203, 131), exif=oriented(orientation))
    operations = ["thumbnail:12", "thumbnail:30:30:cover", "resize:250:99:contain:background=f00",
                  "crop:50:41:3:7", "rotate:90", "blur:2"]
    together(compare, [(file, f"op={operation}") for operation in operations])


@pytest.mark.parametrize("query", OUTPUTS)
def test_output_keys_at_every_small_size(compare, query):
    sizes = [(side, side) for side in (1, 2, 7, 8, 9, 15, 16, 17, 33)]
    sizes += [(1, 40), (40, 1), (300, 70)]
    files = [png_file.write(noise(*size, channels=index % 4 + 1))
             for index, size in enumerate(sizes)]
    together(compare, [(file, f"format=jpeg&{query}", {"gpu"}, size)
                       for file, size in zip(files, sizes)])


@pytest.mark.parametrize("quality", [75, 100])
@pytest.mark.parametrize("name", SLOW_TO_SYNCHRONISE)
def test_files_that_synchronise_slowly_stay_on_the_gpu(compare, name, quality):
    pixels = SLOW_TO_SYNCHRONISE[name]()
    fitted = {"4:2:0": False, "4:4:4": name != "noise", "grey": False}
    together(compare, [(jpeg_file.write(pixels, sampling, quality=quality, optimize=optimize),
                        "op=blur:1", {"gpu"}, sampling) for sampling, optimize in fitted.items()])


def test_a_result_larger_than_its_estimate_is_encoded_again(daemon, compare):
    file = png_file.write(noise(700, 600) // 128 * 255)
    before = daemon.status()["encoder_retries"]
    for query in ("subsampling=444", "subsampling=444&optimize=true", "channels=gray",
                  "subsampling=444&progressive=true"):
        compare(file, f"format=jpeg&quality=100&{query}")
    assert daemon.status()["encoder_retries"] > before


@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_damaged_files_get_the_same_answer(daemon, cpu_daemon, sampling):
    def answer(index, file, query):
        gpu, cpu = (each.process(file, query).outcome() for each in (daemon, cpu_daemon))
        equal = gpu == cpu
        assert equal, f"file {index}: {gpu!r:.200} on the GPU, {cpu!r:.200} on the CPU"
        return gpu[0]

    random = np.random.default_rng(SAMPLINGS.index(sampling))
    files = [jpeg_file.write(scene(90, 70), sampling, optimize=True),
             jpeg_file.write(scene(64, 48), sampling, interval=3),
             jpeg_file.write(noise(50, 40), sampling, quality=100)]
    queries = [LOSSLESS, LOSSLESS, LOSSLESS, "op=thumbnail:8"]
    before = daemon.status()["decoder_fallbacks"]
    statuses = together(answer, [(index, jpeg_file.damage(files[index % 3], random),
                                  queries[index % 4]) for index in range(DAMAGED_FILES_EACH)])
    assert {200, 422} <= set(statuses) <= {200, 413, 415, 422}
    assert daemon.status()["decoder_fallbacks"] > before

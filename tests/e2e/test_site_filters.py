"""What site filters compute, against NumPy, and how they keep to the launch budget."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import png_file
from images import LAYOUTS, assert_same, assert_within, encode, noise, opaque
from reference import BORDERS
from site_files import EXAMPLES, SiteFiles, filter_file, filter_states

pytestmark = pytest.mark.gpu

SPIN = """float sum = 0;
for (int turn = 0; window(0, 0).r == 1 && turn < arguments.turns; turn++)
    sum = sinf(sum) + 1;
return window(0, 0) + sum * 1e-9f;"""

FILTERS = {
    "shift": filter_file("return window(arguments.right, arguments.down);",
                         "integer right -1000000 to 1000000: Across",
                         "integer down -1000000 to 1000000: Down", radius=16),
    "mean": filter_file("return (window(-1, 0) + window(0, 0) + window(1, 0)) / 3;",
                        "alpha premultiplied", radius=1),
    "wild": filter_file("return {sqrtf(-1 - window.x), 1 / (0.0f * window.x), -5, 0};"),
    "gather": filter_file("""float levels[1089];
        int count = 0, side = 2 * window.radius + 1;
        for (; count < side * side; count++)
            levels[count] = window(count % side - window.radius, count / side - window.radius).r;
        float level = levels[(count / 2 + window.x) % count];
        return {level, level, level, 1};""", radius=16),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    site = SiteFiles(tmp_path_factory.mktemp("site"))
    shutil.copytree(EXAMPLES, site.folder / "filters.d")
    site.add_filters(**FILTERS)
    return site


@pytest.fixture(scope="module")
def daemon(files):
    with files.daemon() as running:
        yield running


def colours(pixels):
    return slice(0, 1 if pixels.shape[2] < 3 else 3)


def windows(pixels, radius, border="nearest"):
    """Indexed by y, x, channel, and then the position in the window."""
    padded = np.pad(pixels, [(radius, radius)] * 2 + [(0, 0)], BORDERS[border])
    return sliding_window_view(padded, (2 * radius + 1,) * 2, (0, 1))


@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_vignette(daemon, channels, depth):
    pixels = noise(101, 67, channels, depth)
    y, x = np.meshgrid(*[(2 * np.arange(side) + 1) / side - 1 for side in (67, 101)], indexing="ij")
    reach = ((np.sqrt((x * x + y * y) / 2) - 0.25) / 0.75).clip(0)
    expected = pixels.astype(np.float64)
    expected[..., colours(pixels)] *= (1 - 0.8 * reach ** 2 * (3 - 2 * reach))[..., None]
    if channels in (2, 4):
        expected[pixels[..., -1] == 0] = 0
    assert_within(daemon.filter(pixels, "vignette:0.8:0.25"), expected, 0.55)


@pytest.mark.parametrize("radius", [1, 4, 16])
@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_kuwahara(daemon, channels, depth, radius):
    """Where squares are about as calm, any of them will do."""
    pixels = opaque(noise(70, 37, channels, depth))
    around = windows(pixels.astype(np.float64), radius)
    halves = slice(0, radius + 1), slice(radius, None)
    squares = [around[..., rows, columns] for rows in halves for columns in halves]
    means = np.array([square.mean((3, 4)) for square in squares])
    variances = np.array([square.var((3, 4)).sum(2) for square in squares])
    calmest = variances <= variances.min(0) * 1.001
    errors = np.abs(means - daemon.filter(pixels, f"kuwahara:{radius}")).max(3)
    assert np.where(calmest, errors, np.inf).min(0).max() <= 1


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("width, height, channels, depth",
                         [(1, 40, 1, 8), (40, 1, 2, 16), (5, 3, 3, 8), (97, 33, 4, 8)])
def test_borders_and_reading_beyond_the_radius(daemon, border, width, height, channels, depth):
    pixels = opaque(noise(width, height, channels, depth))
    for right, down in [(0, 0), (-3, 2), (16, -16), (-1000000, 17)]:
        column, row = np.clip([right, down], -16, 16) + 16
        assert_same(daemon.filter(pixels, f"shift:{right}:{down}:{border}"),
                    opaque(windows(pixels, 16, border)[..., row, column]))


def test_premultiplied_filters_weigh_colour_by_alpha(daemon):
    pixels = noise(50, 20, 4)
    weighed = pixels * np.dstack([pixels[..., 3]] * 3 + [np.ones((20, 50))])
    sums = windows(weighed, 1)[..., 1, :].sum(3)
    result = daemon.filter(pixels, "mean")
    assert_within(result[..., 3], sums[..., 3] / 3, 1)
    visible = sums[..., 3] >= 24
    assert_within(result[visible][:, :3], sums[visible][:, :3] / sums[visible][:, 3:], 1)


def test_results_are_clipped_and_grey_stays_grey(daemon):
    pixels = opaque(noise(9, 9, 4))
    assert (daemon.filter(pixels, "wild") == [0, 255, 0, 255]).all()
    assert (daemon.filter(noise(9, 9, 1), "wild") == [150]).all()


def test_a_local_array_can_hold_the_largest_window(daemon):
    pixels = noise(40, 20, 1)
    around = windows(pixels, 16).reshape(20, 40, -1)
    expected = around[:, np.arange(40), 544 + np.arange(40)]
    assert_same(daemon.filter(pixels, "gather")[..., 0], expected)


def test_batches_and_slices_give_the_same_bytes(files, daemon):
    requests = [(encode(noise(300 + 37 * index, 200, seed=index)),
                 f"op=kuwahara:{index % 16 + 1}&op=vignette:{index / 32}") for index in range(32)]
    alone = [daemon.process(*request).content() for request in requests]
    with files.daemon("--max-launch-ms=0.02") as slicing, ThreadPoolExecutor(16) as pool:
        for server in (daemon, slicing):
            assert list(pool.map(lambda item: server.process(*item).content(), requests)) == alone


def test_filters_that_would_harm_the_gpu_are_refused(site):
    site.add_filters(
        slow=filter_file(SPIN, "integer turns 0 to 16000000, default 1: On white"),
        greedy=filter_file("float all[9999];\nall[window.x] = 1;\nreturn {all[window.y]};"),
        sharing=filter_file("__shared__ float all[32];\nall[window.x % 32] = window().r;\n"
                            "return {all[0]};"))
    with site.daemon() as daemon:
        states = filter_states(daemon)
        for name, cause in [("slow", "slow:turns="), ("greedy", "local"), ("sharing", "__shared")]:
            assert cause in states[name]["error"]
        assert daemon.process(png_file.write(noise(9, 9)), "op=blur:1").status == 200


def test_a_filter_that_is_slow_only_at_times_is_sliced_for_its_worst(site):
    site.add_filters(spin=filter_file(SPIN, "integer turns 0 to 5000, default 0: On white"))
    white = encode(np.full((2000, 3000, 1), 255, np.uint8))
    with site.daemon("--max-launch-ms=4") as daemon:
        daemon.process(white, "op=flip").content()
        plain = daemon.status()["launches"]
        daemon.process(white, "op=flip&op=spin").content()
        assert daemon.status()["launches"] > 2 * plain + 2


def test_an_image_too_large_for_the_gpu_is_refused(files):
    with files.daemon("--device-memory=16M") as daemon:
        daemon.process(encode(np.zeros((4000, 4000, 3), np.uint8)), "op=vignette").assert_problem(
            413, "image_too_large", "vignette", "device-memory")


def test_an_edit_takes_effect_on_reload_while_requests_go_on(site):
    def paint(level):
        site.add_filters(paint=filter_file(f"return Pixel{{}} + {level} / 255.0f;"))

    paint(0)
    pixels = noise(500, 300)
    with site.daemon() as daemon, ThreadPoolExecutor(4) as pool:
        for level in range(1, 6):
            during = [pool.submit(daemon.filter, pixels, "paint") for _ in range(16)]
            paint(level)
            daemon.reload()
            assert (daemon.filter(pixels, "paint") == level).all()
            for result in during:
                assert np.unique(result.result()).tolist() in ([level - 1], [level])

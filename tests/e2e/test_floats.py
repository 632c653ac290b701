"""Floats as a sample type: files, filters and geometry, against SciPy in float64."""

import io

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

import png_file
import reference
import tiff_file
from arrays import assert_close, field, load, on_colour, save, seeded_shapes, through
from images import assert_same, assert_within, noise
from reference import BORDERS
from test_renditions import files_of

pytestmark = pytest.mark.arithmetic

TYPES = ["int8", "int16", "int32", "uint32", "int64", "float16", "float32", "float64"]


def tiff(array, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, array, **options)
    return file.getvalue()


def span_of(samples):
    return float(np.abs(samples).max())


@pytest.mark.parametrize("dtype", TYPES)
def test_values_come_through_every_kind_of_file(daemon, dtype):
    samples = np.clip(field(37, 21, 3) / 4, 0 if dtype == "uint32" else -120, 120).astype(dtype)
    swapped = samples.astype(samples.dtype.newbyteorder())
    files = [save(samples), save(swapped), save(np.asfortranarray(samples)),
             save(np.moveaxis(samples, 2, 0)), tiff(samples, photometric="rgb"),
             tiff(samples, photometric="rgb", byteorder=">", compression="zlib", tile=(16, 16)),
             tiff(np.moveaxis(samples, 2, 0), photometric="rgb", planarconfig="separate")]
    for file in files:
        reply = daemon.process(file, "format=npy")
        assert_same(load(reply), samples.astype(np.float32))
        is_wider = samples.itemsize > (4 if dtype.startswith("float") else 2)
        assert reply.headers["Image-Dropped"] == ("depth" if is_wider else None)


def test_a_tiff_of_floats_stays_one(daemon):
    samples = field(40, 30)
    samples[3, 4], samples[5, 6] = np.nan, -np.inf
    result = tifffile.imread(io.BytesIO(daemon.process(tiff(samples[..., 0]), "op=flip").content()))
    np.testing.assert_array_equal(result, samples[:, ::-1, 0], strict=True)


def test_depth_float_makes_one_of_integers(daemon):
    pixels = noise(20, 10, 4, 16)
    file = daemon.process(png_file.write(pixels), "format=tiff&depth=float").content()
    assert_close(tifffile.imread(io.BytesIO(file)), pixels / 65535)
    daemon.process(png_file.write(pixels), "depth=float").assert_problem(
        422, "unencodable", "png cannot", "format=tiff")


def test_twelve_bits_keep_their_values(daemon):
    samples = np.arange(4096, dtype=np.uint16).reshape(64, 64, 1)
    file = tiff_file.write(samples, bits=12)
    assert_same(load(daemon.process(file, "format=npy")), samples)
    info = daemon.request("POST", "/v1/info?stats=true", file).json()
    assert (info["depth"], info["stats"][0]["max"]["value"]) == (12, 4095)
    stretched = daemon.process(file, "op=levels:1000:2000&format=png").pixels()
    assert_within(stretched, ((samples - 1000.0) / 1000).clip(0, 1) * 65535, 4)


@pytest.mark.parametrize("shape, result", [
    ((9, 7), (9, 7, 1)), ((5, 9, 40), (5, 9, 40, 1)), ((2, 9, 7, 3), (2, 9, 7, 3)),
    ((6, 28, 28), (6, 28, 28, 1)), ((2, 1, 9, 7), (2, 9, 7, 1))], ids=str)
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_an_array_s_axes_are_told_apart(daemon, dtype, shape, result):
    array = (np.arange(np.prod(shape)) % 251).astype(dtype).reshape(shape)
    assert_same(load(daemon.process(save(array))), array.reshape(result))


def test_a_mask_of_booleans_is_black_and_white(daemon):
    mask = noise(9, 7, 1) > 100
    assert_same(through(daemon, mask), (mask * 255).astype(np.uint8))


@pytest.mark.parametrize("file, status, code, cause", [
    (save(np.zeros(5)), 415, "unsupported_format", "too few dimensions"),
    (save(np.zeros((1,) * 5)), 415, "unsupported_format", "too many dimensions"),
    (save(np.zeros((0, 3))), 415, "unsupported_format", "empty"),
    (save(np.zeros((2, 2), complex)), 415, "unsupported_format", "astype"),
    (save(np.zeros((2, 2), "f4,f4")), 415, "unsupported_format", "astype"),
    (save(np.zeros((9, 9)))[:-1], 422, "damaged_image", "cut off"),
    (save(np.zeros((9, 9)))[:40], 422, "damaged_image", "header"),
    (save(np.zeros((1, 70000), np.uint8)), 413, "image_too_large", "65535"),
    (save(np.zeros((40, 40, 6))), 422, "no_such_channel", "6 channels"),
    (save(np.full((4, 4, 2), -3.0)), 422, "no_such_channel", "no alpha"),
], ids=range(10))
def test_what_is_no_image_is_refused(daemon, file, status, code, cause):
    daemon.process(file).assert_problem(status, code, cause)


@pytest.mark.parametrize("channels", [2, 6])
def test_one_channel_of_an_array_is_taken(daemon, channels):
    array = np.random.default_rng(0).normal(size=(40, 41, channels)).astype(np.float32)
    assert_same(through(daemon, array, channel=1), array[..., 1:2])


@pytest.mark.parametrize("array", [
    noise(9, 7, 2), noise(9, 7, 2, 16), noise(9, 7, 4, 16), noise(9, 7, 4) / np.float32(255)],
    ids=range(4))
def test_an_array_s_last_channel_is_not_guessed_to_be_alpha(daemon, array):
    daemon.process(save(array), "op=blur:1").assert_problem(
        422, "no_such_channel", "channels=rgba", "channel=N")
    assert_same(through(daemon, array, channels="rgba")[..., -1], array[..., -1])
    assert_same(through(daemon, array, channel=0), array[..., :1])


def test_info_counts_all_the_bands(daemon):
    for channels, bands in (6, 6), (3, None):
        info = daemon.request("POST", "/v1/info", save(np.zeros((40, 40, channels)))).json()
        assert info.get("bands") == bands


def test_floats_stay_floats_after_an_operation_on_integers(daemon):
    samples = noise(20, 10, 1).astype(np.float32)
    result = through(daemon, samples, "levels:0:255", "invert")
    assert result.dtype == np.float32
    assert_close(result, 1 - samples / 255)


def test_the_slices_of_an_imagej_stack_are_stretched_alike(daemon):
    stack = np.stack([noise(20, 10, 1)[..., 0] // divisor for divisor in (2, 4, 8)])
    result = load(daemon.process(tiff(stack, imagej=True), "op=autocontrast:0&format=npy"))
    assert_within(result[..., 0], stack / stack.max() * 255, 1)


def seeded_filters(rng):
    sigma, radius = float(rng.choice([0.3, 1, 2.5, 14])), int(rng.choice([1, 4, 17, 40]))
    kernel = reference.random_kernel(*rng.choice([1, 2, 5, 19, 35], 2), seed=radius)
    return [{"op": "blur", "sigma": sigma}, {"op": "box", "radius": radius},
            {"op": "sharpen", "sigma": sigma, "amount": 2}, {"op": "emboss"},
            {"op": "convolve", "kernel": kernel, "flip": radius % 2 == 0},
            {"op": "convolve", "kernel": np.outer([1, -4, 6, -4, 1], range(7)).tolist(),
             "divisor": 99}, {"op": "motion", "length": 9, "angle": 90},
            {"op": "edges", "method": str(rng.choice(["sobel", "scharr", "laplacian"]))}]


@pytest.mark.parametrize("border", BORDERS)
def test_linear_filters_neither_round_nor_clip(daemon, border):
    for width, height, channels, rng in seeded_shapes(8, len(border)):
        samples = field(width, height, channels)
        for call in seeded_filters(rng):
            function = reference.FUNCTIONS[call["op"]]
            arguments = {key: value for key, value in call.items() if key != "op"}
            expected = on_colour(lambda plane: function(plane[..., None], border, **arguments),
                                 samples)
            assert_close(through(daemon, samples, call | {"border": border}), expected,
                         max(span_of(samples), span_of(expected)))


@pytest.mark.parametrize("border", BORDERS)
def test_dog_and_laplace_are_scipy_s(daemon, border):
    for width, height, channels, rng in seeded_shapes(8, 1):
        samples = field(width + 20, height + 20, channels)
        one, other = rng.uniform(0.3, 2), rng.uniform(2, 5)
        cases = {
            f"dog:{one}:{other}": lambda plane: (ndimage.gaussian_filter(plane, one, mode=border)
                                                 - ndimage.gaussian_filter(plane, other,
                                                                           mode=border)),
            f"laplace:{one}": lambda plane: ndimage.gaussian_laplace(plane, one, mode=border),
            "laplace": lambda plane: ndimage.laplace(plane, mode=border)}
        for call, function in cases.items():
            assert_close(through(daemon, samples, f"{call}:border={border}"),
                         on_colour(function, samples))


def test_nothing_is_rounded_between_filters_for_a_result_of_floats(daemon):
    pixels = noise(90, 60, 3)
    blurred = reference.blur(pixels / 255, "nearest", 3)
    assert_close(through(daemon, pixels, "blur:3", "laplace", dtype="float32"),
                 on_colour(lambda plane: ndimage.laplace(plane, mode="nearest"), blurred))
    edges = through(daemon, pixels, "edges", dtype="float32")
    assert_close(edges, reference.edges(pixels / 255, "nearest"))
    assert edges.max() > 2


def test_geometry_before_the_first_filter_keeps_its_integers(daemon):
    pixels = noise(90, 60, 3)
    resized = daemon.filter(pixels, "resize:40", "rotate:10")
    assert_close(through(daemon, pixels, "resize:40", "rotate:10", "box:1", dtype="float32"),
                 reference.box(resized / 255, "nearest", 1))


def test_each_rendition_rounds_as_it_would_alone(daemon):
    file, shared = png_file.write(noise(30, 20)), ["blur:1", "edges"]
    outputs = {"picture": {}, "tensor": {"format": "npy", "dtype": "float32"}}
    parts = files_of(daemon.process(file, {"ops": shared, "renditions": outputs}))
    assert parts["tensor"] == daemon.process(file, {"ops": shared} | outputs["tensor"]).content()
    assert_same(png_file.read(parts["picture"]), daemon.process(file, {"ops": shared}).pixels())


def test_colour_is_weighed_by_alpha(daemon):
    pixels = noise(40, 30, 4)
    colour, alpha = np.split(pixels / 255, [3], axis=2)
    coverage = reference.blur(alpha, "nearest", 2)
    result = through(daemon, pixels, "blur:2", dtype="float32")
    visible = coverage[..., 0] > 0.01
    expected = np.dstack([reference.blur(colour * alpha, "nearest", 2) / coverage, coverage])
    assert_close(result[visible], expected[visible])


@pytest.mark.parametrize("border", BORDERS)
def test_the_median_is_exact(daemon, border):
    for (width, height, channels, _), radius in zip(seeded_shapes(8, 2), [1, 2, 3, 16, 1, 2, 5, 4]):
        samples = field(width + radius, height + radius, channels)
        expected = on_colour(
            lambda plane: ndimage.median_filter(plane, 2 * radius + 1, mode=border), samples)
        assert_same(through(daemon, samples, f"median:{radius}:{border}"),
                    expected.astype(np.float32))


@pytest.mark.parametrize("call, radius, choose", [
    ("median:1", 1, lambda valid: valid[(len(valid) - 1) // 2]),
    ("median:2", 2, lambda valid: valid[(len(valid) - 1) // 2]),
    ("median:3", 3, lambda valid: valid[(len(valid) - 1) // 2]),
    ("erode:1", 1, min), ("dilate:2", 2, max)], ids=range(5))
def test_ranks_pass_over_nan(daemon, call, radius, choose):
    samples = field(40, 30)
    samples[np.random.default_rng(0).random(samples.shape) < 0.3] = np.nan
    samples[10:20, 10:20] = np.nan

    def rank(window):
        valid = np.sort(window[~np.isnan(window)])
        return choose(valid) if len(valid) else np.nan

    expected = ndimage.generic_filter(samples[..., 0], rank, 2 * radius + 1, mode="nearest")
    np.testing.assert_array_equal(through(daemon, samples, call)[..., 0], expected)


def test_nan_spreads_only_to_what_depends_on_it(daemon):
    samples = np.full((21, 21, 1), 0.5, np.float32)
    samples[10, 10] = np.nan
    for call, count in [("box:2", 25), ("laplace", 5), ("rotate:90", 1), ("pad:3", 1),
                        ("resize:42:filter=nearest", 4), ("resize:42:filter=bilinear", 16)]:
        assert np.isnan(through(daemon, samples, call)).sum() == count, call
    assert np.isnan(through(daemon, samples, dtype="float16")).sum() == 1
    assert daemon.process(save(samples), "format=png").pixels()[10, 9:11, 0].tolist() == [32768, 0]


def test_moves_are_exact(daemon):
    samples = field(150, 40, 3)
    result = through(daemon, samples, "rotate:90", "crop:30:140:3:5", "flip", "pad:2:0:0:1")
    assert_same(result,
                np.pad(np.rot90(samples, -1)[5:145, 3:33][:, ::-1], [(2, 0), (1, 0), (0, 0)]))


@pytest.mark.parametrize("name", ["lanczos3", "bicubic", "bilinear", "box", "nearest"])
def test_resizing_is_pillow_s(daemon, name):
    method = Image.Resampling[name.upper().rstrip("3")]
    for width, height, channels, rng in seeded_shapes(8, 3):
        samples, size = field(width + 3, height, channels), tuple(map(int, rng.integers(1, 200, 2)))
        expected = np.dstack([Image.fromarray(samples[..., index]).resize(size, method)
                              for index in range(channels)])
        assert_close(through(daemon, samples, f"resize:{size[0]}:{size[1]}:fill:{name}"), expected,
                     span_of(samples))


def test_a_window_of_a_resizing_is_that_of_the_whole(daemon):
    samples = field(50, 120)
    assert_same(through(daemon, samples, "resize:25:20:cover"),
                through(daemon, samples, "resize:25")[20:40])


def test_turning_is_scipy_s(daemon):
    samples = field(140, 90)
    expected = ndimage.rotate(samples.astype(np.float64), -25, reshape=False, order=1,
                              mode="grid-constant")
    assert_close(through(daemon, samples, "rotate:25:expand=false"), expected)


def test_channels_are_mixed_in_floats(daemon):
    samples = field(20, 10, 4)
    samples[..., 3] = np.linspace(0, 1, 20)
    colour, alpha = np.split(samples.astype(np.float64), [3], axis=2)
    assert_close(through(daemon, samples, channels="gray"),
                 (colour * alpha + 1 - alpha) @ [[0.299], [0.587], [0.114]])


@pytest.mark.parametrize("call", ["equalize", "invert", "canny", "denoise", "median:17",
                                  "resize:9:linear=true"])
@pytest.mark.parametrize("output", ["", "&format=png"])
def test_an_operation_without_floats_asks_for_levels(daemon, call, output):
    file = save(field(30, 20))
    daemon.process(file, f"op={call}{output}").assert_problem(
        400, "bad_pipeline", f"^{call.split(':')[0]}: ", "levels")
    assert daemon.process(file, f"op=levels:0:200&op={call}{output}").status == 200


def test_signed_results_are_not_clipped_on_their_way_to_floats(daemon):
    file = png_file.write(noise(30, 20))
    daemon.process(file, "op=laplace&op=equalize&format=npy&dtype=float32").assert_problem(
        400, "bad_pipeline", "levels")
    assert daemon.process(file, "op=blur:1&op=equalize&format=npy&dtype=float32").status == 200


def test_a_picture_of_floats_needs_a_black_and_a_white(daemon):
    samples = np.linspace(0, 1, 600, dtype=np.float32).reshape(20, 30, 1)
    reply = daemon.process(save(samples), "format=png")
    assert_within(reply.pixels(), samples * 65535, 0.51)
    assert reply.headers["Image-Dropped"] == "depth"
    for keys in ("format=png", "format=jpeg", "dtype=uint16&format=npy"):
        daemon.process(save(samples * 3000 - 1000), keys).assert_problem(
            422, "unencodable", "from -1000 to 2000", "levels:-1000:2000")


def test_levels_takes_the_input_s_own_values(daemon):
    for pixels, low, high in [(noise(40, 20, 3), 30, 200), (noise(40, 20, 2, 16), 60000, 60010),
                              (noise(9, 9, 1), 255, 0)]:
        white = np.iinfo(pixels.dtype).max
        expected = on_colour(lambda plane: ((plane - low) / (high - low)).clip(0, 1) * white,
                             pixels)
        shown = pixels[..., -1] > 0 if pixels.shape[2] == 2 else ...
        assert_within(daemon.filter(pixels, f"levels:{low}:{high}")[shown], expected[shown], 0.51)
    samples = field(40, 20)
    assert_close(through(daemon, samples, "levels:-5:120"), ((samples + 5.0) / 125).clip(0, 1))


def test_levels_shows_the_negative_half_of_a_laplacian(daemon):
    pixels = noise(40, 20, 1) // 16
    expected = ndimage.laplace(pixels[..., 0].astype(float), mode="nearest")[..., None]
    assert_within(daemon.filter(pixels, "laplace", "levels:-64:64"), (expected + 64) * 255 / 128,
                  0.51)


@pytest.mark.parametrize("cutoff", [0, 0.5, 10])
def test_autocontrast_finds_the_range_of_floats(daemon, cutoff):
    samples = field(90, 70, 3)
    samples[0, :3, 0] = np.nan, np.inf, 1e6 if cutoff else 0

    def stretch(plane):
        valid = np.sort(plane[np.isfinite(plane)])
        cut = int(len(valid) * cutoff / 100)
        return ((plane - valid[cut]) / (valid[-1 - cut] - valid[cut])).clip(0, 1)

    assert_close(through(daemon, samples, f"autocontrast:{cutoff}"), on_colour(stretch, samples), 5)


def test_autocontrast_does_not_count_hidden_floats(daemon):
    samples = field(40, 30, 2)
    samples[:10] = 1e6, 0
    shown = samples[10:, :, 0]
    assert_close(through(daemon, samples, "autocontrast", channels="rgba")[10:, :, 0],
                 (shown - shown.min()) / np.ptp(shown))


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_any_chain_of_operations_is_run_or_refused(daemon, channels):
    rng = np.random.default_rng(channels)
    calls = [each["example"] for each in daemon.request("GET", "/v1/ops").json()["ops"]
             if each["name"] not in ("combine", "watermark", "text", "deconvolve")]
    files = [png_file.write(noise(23, 17, channels)), png_file.write(noise(5, 40, channels, 16)),
             tiff(np.squeeze(noise(23, 17, channels) / np.float32(255)), planarconfig="contig",
                  photometric="rgb" if channels > 2 else "minisblack",
                  extrasamples=None if channels % 2 else ["unassalpha"])]
    for call in calls + ["autocontrast:2", "deconvolve:1:2", "erode:2:shape=cross"]:
        outputs = rng.choice(["format=npy", "format=png", "format=tiff&depth=float"], 3)
        for file, output in zip(files, outputs):
            before, after = rng.choice(calls, 2)
            reply = daemon.process(file, f"op={before}&op={call}&op={after}&{output}")
            assert reply.status == 200 or b"levels" in reply.body, reply


def test_the_slices_of_a_stack_share_one_range(daemon):
    stack = np.stack([field(40, 30) * gain for gain in (1, 2, 3, 4, 5)])
    result = load(daemon.process(tiff(stack[..., 0], imagej=True), "format=npy"))
    assert_same(result, stack)
    assert_close(through(daemon, stack, "autocontrast"), (stack - stack.min()) / np.ptp(stack))

"""trim, smart gravity and statistics: what has to see the pixels before it can answer."""

import numpy as np
import pytest

import png_file
from images import LAYOUTS, assert_same, decode, encode, noise, opaque, oriented, scene

pytestmark = pytest.mark.arithmetic


def with_margin(pixels, level, top=5, right=300, bottom=1, left=9):
    return np.pad(pixels, ((top, bottom), (left, right), (0, 0)), constant_values=level)


@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_trim_keeps_the_box_round_what_differs(daemon, channels, depth):
    scale = 257 if depth == 16 else 1
    random = np.random.default_rng(channels + depth)
    pixels = opaque(random.integers(90 * scale, 110 * scale + 1, (70, 1100, channels),
                                    f"uint{depth}"))
    pixels[0, 0, :channels - 1 + channels % 2] = 100 * scale
    pixels[7, 1030, 0] = 110 * scale + 1
    pixels[61, 3, 2 if channels > 2 else 0] = 90 * scale - 1
    assert_same(daemon.filter(pixels, "trim"), pixels[7:62, 3:1031])
    assert_same(daemon.filter(pixels, "trim:11"), pixels)


def test_trim_sees_no_colour_in_a_transparent_margin(daemon):
    subject = opaque(noise(20, 10, 4))
    pixels = with_margin(subject, 0)
    pixels[:3, :, :3] = noise(pixels.shape[1], 3)
    pixels[2, :, 3] = 3
    assert_same(daemon.filter(pixels, "trim"), subject)


@pytest.mark.parametrize("width, height", [(1, 1), (1, 40), (40, 1)])
def test_trim_can_leave_one_pixel(daemon, width, height):
    pixels = np.zeros((height, width, 1), np.uint8)
    pixels[-1, -1] = 200
    assert daemon.filter(pixels, "trim").tolist() == [[[200]]]


def test_questions_and_other_operations_mix_in_any_order(daemon):
    pixels = with_margin(with_margin(scene(60, 40), 0), 255)
    operations = ["flip", "trim", "rotate:90", "trim:0", "crop:30:30:gravity=smart", "blur:1"]
    one_by_one = pixels
    for operation in operations:
        one_by_one = daemon.filter(one_by_one, operation)
    assert_same(daemon.filter(pixels, *operations), one_by_one)


def test_a_jpeg_is_trimmed_upright(daemon):
    file = encode(with_margin(scene(64, 48) // 2, 255, 16, 32, 48, 64), exif=oriented(6),
                  quality=95, subsampling=0)
    assert_same(daemon.process(file, "op=trim&format=png").pixels(), decode(file)[64:128, 48:96])


def test_a_refusal_after_a_question_names_its_operation(daemon):
    file = png_file.write(with_margin(scene(20, 20) // 2, 255))
    daemon.process(file, "op=trim&op=crop:5:5:25:0").assert_problem(
        400, "bad_pipeline", "^crop: ", "20x20")


def field_with_subject(width, height, x, y, radius):
    """A red disc on a gently shaded green."""
    rows, columns = np.mgrid[:height, :width]
    pixels = np.stack([40 + 30 * rows // height, 140 + 30 * columns // width, 60 + 0 * rows], -1)
    pixels[np.hypot(columns - x, rows - y) < radius] = (230, 20, 30)
    return pixels.astype(np.uint8)


def subject_area(pixels):
    return int((pixels[..., 0] > 140).sum())


@pytest.mark.parametrize("x, y", [(40, 35), (350, 260), (200, 150), (90, 250)])
def test_a_smart_crop_holds_the_subject(daemon, x, y):
    pixels = field_with_subject(400, 300, x, y, 25)
    result = daemon.filter(pixels, "crop:120:100:gravity=smart")
    assert result.shape == (100, 120, 3)
    assert subject_area(result) == subject_area(pixels)


@pytest.mark.parametrize("orientation", [1, 3, 6])
@pytest.mark.parametrize("operation", ["resize", "thumbnail"])
def test_a_smart_cover_holds_the_subject(daemon, operation, orientation):
    file = encode(field_with_subject(1200, 400, 1050, 200, 100), exif=oriented(orientation))
    query = f"op={operation}:40:40:cover&format=png"
    assert subject_area(daemon.process(file, query).pixels()) == 0
    smart = daemon.process(file, query.replace("cover", "cover:gravity=smart")).pixels()
    assert smart.shape == (40, 40, 3)
    assert subject_area(smart) == pytest.approx(np.pi * 10 ** 2, rel=0.1)


@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_a_smart_crop_finds_detail_in_every_layout(daemon, channels, depth):
    pixels = opaque(np.zeros((40, 150, channels), f"uint{depth}"))
    pixels[:, -40:] = opaque(noise(40, 40, channels, depth))
    result = daemon.filter(pixels, "crop:50:gravity=smart")
    assert any(np.array_equal(result, pixels[:, left:left + 50]) for left in range(97, 101))


def test_smart_is_the_centre_where_nothing_stands_out(daemon):
    pixels = noise(301, 40, 4)
    pixels[..., 3] = 0
    for operation in ["crop:100:30", "resize:80:80:contain"]:
        assert_same(daemon.filter(pixels, f"{operation}:gravity=smart"),
                    daemon.filter(pixels, operation))


def test_smart_takes_no_offsets(daemon):
    reply = daemon.process(png_file.write(noise(9, 9)), "op=crop:4:4:1:1:smart")
    reply.assert_problem(400, "bad_pipeline", "crop", "leave out x and y")


def expected_statistics(pixels):
    def extremum(plane, position):
        y, x = np.unravel_index(position, plane.shape)
        return {"value": plane[y, x], "x": x, "y": y}

    shift = 8 * (pixels.itemsize - 1)
    return [{"mean": pytest.approx(plane.mean(), rel=1e-9),
             "std": pytest.approx(plane.std(), rel=1e-9),
             "min": extremum(plane, plane.argmin()), "max": extremum(plane, plane.argmax()),
             "histogram": np.bincount(plane.ravel() >> shift, minlength=256).tolist()}
            for plane in pixels.transpose(2, 0, 1)]


def statistics(daemon, file):
    return daemon.request("POST", "/v1/info?stats=true", file)


@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_statistics_match_numpy(daemon, channels, depth):
    pixels = noise(333, 130, channels, depth)
    file = png_file.write(pixels)
    plain = daemon.request("POST", "/v1/info", file).json()
    assert statistics(daemon, file).json() == plain | {"stats": expected_statistics(pixels)}


@pytest.mark.parametrize("orientation", [1, 2, 6, 7])
def test_statistics_are_of_the_upright_image(daemon, orientation):
    file = encode(scene(90, 50), exif=oriented(orientation))
    assert statistics(daemon, file).json()["stats"] == expected_statistics(decode(file))


def test_statistics_of_a_cut_off_file_are_refused(daemon):
    file = encode(noise(200, 200))
    statistics(daemon, file[:len(file) // 2]).assert_problem(422, "damaged_image")

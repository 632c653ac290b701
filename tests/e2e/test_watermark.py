"""watermark, against "over" in floating point."""

import numpy as np
import pytest
from PIL import Image

import png_file
from harness import Daemon, form
from images import LAYOUTS, assert_same, assert_within, decode, encode, noise, oriented, scene

pytestmark = pytest.mark.arithmetic

MARKS = {f"noise{channels}-{depth}": noise(23, 14, channels, depth, seed=1)
         for channels, depth in LAYOUTS} | {"dot": noise(1, 1, 4), "pole": noise(1, 20000, 1)}
LOGO = MARKS["noise4-8"]
TURNED_FILE = encode(scene(24, 16), exif=oriented(6))
PICTURE = noise(600, 70)


@pytest.fixture(scope="module")
def marking(tmp_path_factory):
    folder = tmp_path_factory.mktemp("watermarks")
    files = {name: png_file.write(pixels) for name, pixels in MARKS.items()}
    files |= {"logo": png_file.write(LOGO), "turned": TURNED_FILE}
    for name, file in files.items():
        (folder / name).write_bytes(file)
    config = folder / "prismd.conf"
    config.write_text("[watermarks]\n" + "".join(f"{name} = {name}\n" for name in files))
    with Daemon("--config", config) as running:
        yield running


def colour_and_alpha(pixels):
    shares = pixels / np.iinfo(pixels.dtype).max
    if pixels.shape[2] in (2, 4):
        return shares[..., :-1], shares[..., -1:]
    return shares, np.ones_like(shares[..., :1])


def over(picture, mark, lefts, tops, opacity=1):
    """With a copy of the mark at each pair of a left and a top."""
    def spread(starts, size, side):
        positions = np.arange(side)[:, None] - np.asarray(starts)
        return np.where((positions >= 0) & (positions < size), positions, -1).max(axis=1)

    rows = spread(tops, mark.shape[0], picture.shape[0])[:, None]
    columns = spread(lefts, mark.shape[1], picture.shape[1])
    upper, cover = colour_and_alpha(mark[rows, columns])
    cover = cover * opacity * ((rows >= 0) & (columns >= 0))[..., None]
    lower, lower_alpha = colour_and_alpha(picture)
    alpha = cover + lower_alpha * (1 - cover)
    result = lower + (upper - lower) * cover / np.where(alpha > 0, alpha, 1)
    if picture.shape[2] in (2, 4):
        result = np.dstack([result, alpha])
    return result * np.iinfo(picture.dtype).max


def assert_rounded(actual, expected):
    assert_within(actual, expected, 0.6)


@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_any_mark_goes_over_any_picture(marking, channels, depth):
    picture = noise(41, 30, channels, depth)
    for mark_channels, mark_depth in LAYOUTS:
        name = f"noise{mark_channels}-{mark_depth}"
        for opacity in (1, 0.3):
            result = marking.filter(picture, f"watermark:{name}:northwest:{opacity}:x=9:y=2")
            assert result.dtype == picture.dtype
            assert_rounded(result, over(picture, MARKS[name], [9], [2], opacity))


def test_the_default_is_pillows_composite_in_the_last_corner(marking):
    picture = noise(41, 30, 4) | np.array([0, 0, 0, 1], np.uint8)
    expected = Image.fromarray(picture).copy()
    expected.alpha_composite(Image.fromarray(LOGO), (18, 16))
    assert_within(marking.filter(picture, "watermark:logo"), np.asarray(expected), 1)


@pytest.mark.parametrize("arguments, left, top", [
    ("northwest", 0, 0),
    ("north:y=5", 288, 5),
    ("center:x=-7:y=3", 281, 31),
    ("east:x=75", 502, 28),
    ("southeast:x=10:y=20", 567, 36),
    ("southwest:x=-10:y=-5", -10, 61),
    ("northwest:x=590:y=65", 590, 65),
    ("northwest:x=600", 600, 0),
    ("south:y=65535", 288, -65479),
])
def test_gravity_and_offsets_place_the_mark(marking, arguments, left, top):
    assert_rounded(marking.filter(PICTURE, f"watermark:logo:{arguments}"),
                   over(PICTURE, LOGO, [left], [top]))


@pytest.mark.parametrize("width, height, gravity, left, top", [
    (10, 8, "southeast", -13, -6),
    (11, 8, "center", -6, -3),
    (1, 30, "northwest", 0, 0),
    (30, 1, "southeast", 7, -13),
])
def test_a_mark_larger_than_the_picture_is_clipped(marking, width, height, gravity, left, top):
    picture = noise(width, height)
    assert_rounded(marking.filter(picture, f"watermark:logo:{gravity}"),
                   over(picture, LOGO, [left], [top]))


@pytest.mark.parametrize("picture, arguments, mark, lefts, tops", [
    (PICTURE, "logo:northwest", LOGO, range(0, 600, 23), range(0, 70, 14)),
    (PICTURE, "logo:x=7:y=40", LOGO, range(577, -23, -30), [56, 2]),
    (PICTURE, "logo:center:x=277:y=65535", LOGO, [-12, 288, 588], [28]),
    (PICTURE, "dot:northwest:x=1", MARKS["dot"], range(0, 600, 2), range(70)),
    (PICTURE[:, :10], "logo:x=3:y=3", LOGO, [-13], range(56, -14, -17)),
])
def test_tiles_spread_from_the_gravity(marking, picture, arguments, mark, lefts, tops):
    assert_rounded(marking.filter(picture, f"watermark:{arguments}:tile=true"),
                   over(picture, mark, lefts, tops))


@pytest.mark.parametrize("name", ["noise4-8", "noise3-8", "noise2-16"])
@pytest.mark.parametrize("scale, width", [(0.001, 1), (0.02, 12), (0.1, 60), (1.1, 660)])
def test_scale_resizes_the_mark_to_a_share_of_the_width(marking, name, scale, width):
    mark = marking.filter(MARKS[name], f"resize:{width}")
    assert_rounded(marking.filter(PICTURE, f"watermark:{name}:scale={scale}"),
                   over(PICTURE, mark, [600 - width], [70 - mark.shape[0]]))


def test_only_what_shows_of_a_scaled_mark_is_computed(marking):
    result = marking.filter(noise(6000, 2, 1), "watermark:pole:north:scale=1")
    assert np.ptp(result, axis=1).max() == 0
    reply = marking.process(png_file.write(noise(6000, 2, 1)), "op=watermark:pole:scale=10")
    reply.assert_problem(413, "image_too_large", "the mark would be")


def test_a_mark_is_set_upright(marking):
    assert_rounded(marking.filter(PICTURE, "watermark:turned:northwest"),
                   over(PICTURE, decode(TURNED_FILE), [0], [0]))


@pytest.mark.parametrize("before", ["rotate:90", "grayscale", "pad:3", "blur:1", "watermark:dot"])
def test_the_mark_goes_on_the_result_so_far(marking, before):
    picture = noise(41, 30, 4)
    assert_same(marking.filter(picture, before, "watermark:logo", "flip"),
                marking.filter(marking.filter(picture, before), "watermark:logo")[:, ::-1])


@pytest.mark.parametrize("operation, causes", [
    ("watermark", ["image is missing", "logo"]),
    ("watermark:lgoo", ["did you mean 'logo'"]),
    ("watermark:logo:smart", ["gravity", "southeast"]),
    ("watermark:logo:tile", ["write tile=true"]),
    ("watermark:logo:opacity=50", ["opacity", "0 to 1"]),
    ("watermark:logo:scale=0", ["scale", "0.001 to 10"]),
    ("watermark:logo:x=-1:tile=true", ["gaps", "from 0"]),
])
def test_bad_arguments_are_explained(marking, operation, causes):
    reply = marking.process(png_file.write(LOGO), f"op={operation}")
    reply.assert_problem(400, "bad_pipeline", *causes)


def test_without_marks_the_refusal_says_how_to_define_one(cpu_daemon):
    reply = cpu_daemon.process(png_file.write(LOGO), "op=watermark:logo")
    reply.assert_problem(400, "bad_pipeline", r"\[watermarks\]", "logo = logo.png")


@pytest.mark.parametrize("name, file", [("logo", png_file.write(LOGO)), ("turned", TURNED_FILE)])
@pytest.mark.parametrize("arguments", ["", ":west:0.5:0.3:4:-9", ":tile=true:x=3"])
def test_a_request_s_own_mark_is_like_one_from_the_settings(marking, name, file, arguments):
    picture = png_file.write(PICTURE)
    assert_same(marking.process_with(picture, f"op=watermark:own{arguments}", own=file).pixels(),
                marking.process(picture, f"op=watermark:{name}{arguments}").pixels())


@pytest.mark.parametrize("point, left, top", [("0.25,0.5", 138, 28), ("0,1", 0, 56)])
def test_a_focal_point_is_the_mark_s_centre(marking, point, left, top):
    assert_rounded(marking.filter(PICTURE, f"watermark:logo:{point}"),
                   over(PICTURE, LOGO, [left], [top]))


def test_a_preset_s_unknown_mark_is_warned_of(site):
    site.write("prismd.conf", "[presets]\nmarked = op=watermark:lgo\n")
    with Daemon("--config", site.folder / "prismd.conf") as daemon:
        assert "preset 'marked': [watermarks] has no 'lgo'" in daemon.log()


@pytest.mark.parametrize("query, names", [
    ("", ["image", "logo"]), ("", ["Logo", "image"]), ("&with.logo=local:///a", ["image"]),
    ("&source=local:///a", ["logo"])])
def test_a_request_is_told_that_it_cannot_replace_a_mark(marking, query, names):
    parts = [(f'name="{name}"; filename="a.png"', png_file.write(LOGO)) for name in names]
    reply = marking.request("POST", f"/v1/process?op=watermark:logo{query}", *form(*parts))
    reply.assert_problem(400, "bad_pipeline", "belongs to a watermark in the server's settings")

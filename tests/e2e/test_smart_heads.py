"""Smart gravity keeps people's heads."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from images import encode

pytestmark = pytest.mark.arithmetic

SKINS = {"pale": (244, 208, 188), "olive": (206, 156, 118), "brown": (146, 96, 66),
         "dark": (88, 56, 42)}
WALL = (176, 190, 204)
FACE = 80


def wall(width, height, posts=True):
    """Posts run from top to bottom, so that a head is not simply the highest thing."""
    picture = Image.new("RGB", (width, height), WALL)
    for x in (20, width - 40) if posts else ():
        picture.paste((110, 130, 150), (x, 0, x + 20, height))
    return picture


def draw_person(picture, x, top, skin, facing=True):
    """The skirt is the busiest thing in the picture. Returns the box round the head."""
    pen = ImageDraw.Draw(picture)

    def box(left, upper, right, lower):
        return [x + FACE * left, top + FACE * upper, x + FACE * right, top + FACE * lower]

    def shaded(share):
        return tuple(int(level * share) for level in skin)

    pen.rectangle(box(-0.2, 1.2, 0.2, 1.6), shaded(0.75))
    pen.rounded_rectangle(box(-0.9, 1.45, 0.9, 4), FACE // 3, (40, 60, 110))
    for stripe in range(14):
        pen.rectangle(box(-1, 4 + stripe / 4, 1, 4.25 + stripe / 4),
                      (250, 240, 30) if stripe % 2 else (20, 20, 140))
    pen.ellipse(box(-0.52, 0, 0.52, 1.25), (30, 24, 22))
    if facing:
        pen.ellipse(box(-0.42, 0.25, 0.42, 1.35), shaded(0.85))
        pen.ellipse(box(-0.34, 0.28, 0.34, 1.12), skin)
        for eye in (-0.19, 0.19):
            pen.ellipse(box(eye - 0.12, 0.54, eye + 0.12, 0.59), shaded(0.4))
            pen.ellipse(box(eye - 0.1, 0.65, eye + 0.1, 0.74), shaded(0.6))
            pen.ellipse(box(eye - 0.05, 0.65, eye + 0.05, 0.74), (20, 16, 14))
        pen.ellipse(box(-0.09, 0.91, 0.09, 0.96), shaded(0.65))
        pen.ellipse(box(-0.16, 1.06, 0.16, 1.14), shaded(0.55))
    return box(-0.52, 0, 0.52, 1.35)


def window(daemon, picture, width, height):
    """The box that a smart crop keeps, found by noise in the picture's lowest bit."""
    pixels = np.array(picture.filter(ImageFilter.GaussianBlur(1)))
    faint = np.random.default_rng(1).integers(0, 2, pixels.shape[:2], np.uint8)
    pixels = np.atleast_3d(pixels) & 254 | faint[..., None]
    kept = daemon.filter(pixels, f"crop:{width}:{height}:gravity=smart")
    runs = np.lib.stride_tricks.sliding_window_view(faint, 48, axis=1)
    (top, left), = np.argwhere((runs == kept[0, :48, 0] & 1).all(-1))
    return left, top, left + width, top + height


def holds(outer, inner):
    return (outer[0] <= inner[0] and outer[1] <= inner[1]
            and outer[2] >= inner[2] and outer[3] >= inner[3])


@pytest.mark.parametrize("headroom", [20, 250, 560])
@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("skin", SKINS)
def test_a_card_holds_the_head_of_a_standing_figure(daemon, skin, mode, headroom):
    picture = wall(640, 960)
    head = draw_person(picture, 300, headroom, SKINS[skin])
    assert holds(window(daemon, picture.convert(mode), 640, 336), head)


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("headroom", [20, 300])
def test_a_figure_with_no_face_to_see_loses_its_feet(daemon, mode, headroom):
    picture = wall(640, 960, posts=False)
    head = draw_person(picture, 300, headroom, SKINS["olive"], facing=False)
    assert holds(window(daemon, picture.convert(mode), 640, 336), head)


def test_a_card_holds_every_head_of_a_group(daemon):
    picture = wall(900, 960)
    heads = [draw_person(picture, x, top, skin)
             for x, top, skin in zip(range(150, 900, 200), [260, 90, 330, 170], SKINS.values())]
    kept = window(daemon, picture, 900, 472)
    assert all(holds(kept, head) for head in heads)


def test_a_small_window_finds_the_head_along_both_axes(daemon):
    picture = wall(960, 800)
    head = draw_person(picture, 700, 130, SKINS["brown"])
    assert holds(window(daemon, picture, 200, 200), head)


def test_a_mast_on_the_skyline_is_no_head(daemon):
    picture = wall(640, 960, posts=False)
    pen = ImageDraw.Draw(picture)
    pen.rectangle([280, 380, 340, 500], (60, 60, 60))
    for x in range(0, 640, 40):
        pen.rectangle([x, 500, x + 20, 960], (120, 150, 130))
    pen.ellipse(ball := [240, 760, 400, 920], (230, 20, 30))
    assert holds(window(daemon, picture, 640, 336), ball)


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_photograph_keeps_its_head(daemon, mode):
    astronaut = pytest.importorskip("skimage.data").astronaut()
    picture = Image.fromarray(astronaut[:, 50:391]).convert(mode)
    assert holds(window(daemon, picture, 341, 179), [120, 25, 230, 175])


def test_a_cover_keeps_the_head_too(daemon):
    picture = wall(640, 960)
    draw_person(picture, 300, 250, SKINS["olive"])
    query = "op=resize:1200:630:cover:gravity=smart&format=png"
    card = daemon.process(encode(np.array(picture), "PNG"), query).pixels()
    kept, drawn = ((np.array(pixels).max(-1) < 50).any(1).sum() for pixels in (card, picture))
    assert kept == pytest.approx(drawn * 1200 / 640, rel=0.05), "rows with hair"


def test_a_faint_shape_over_a_busy_scene_is_no_head(daemon):
    picture = Image.new("RGB", (640, 960), (20, 20, 30))
    pen = ImageDraw.Draw(picture)
    pen.rectangle([280, 40, 360, 560], (45, 45, 55))
    for x in range(0, 640, 20):
        pen.rectangle([x, 560, x + 10, 960], (90, 220, 240))
    assert window(daemon, picture, 640, 336)[1] >= 500

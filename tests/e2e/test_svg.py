"""SVG in."""

import base64

import numpy as np
import pytest

import png_file
from harness import Daemon, form
from images import assert_same, assert_within, encode, scene
from origin import page
from test_renditions import files_of

RED, BLUE, CLEAR = [255, 0, 0, 255], [0, 0, 255, 255], [0, 0, 0, 0]
HALVES = '<rect width="5" height="5" fill="red"/><rect x="5" width="5" height="5" fill="blue"/>'


def svg(body=HALVES, size='width="10" height="5"', prolog=""):
    return (f'{prolog}<svg xmlns="http://www.w3.org/2000/svg" '
            f'xmlns:xlink="http://www.w3.org/1999/xlink" {size}>{body}</svg>').encode()


def halves(width, height):
    return np.uint8([[RED] * (width // 2) + [BLUE] * (width // 2)] * height)


def test_it_becomes_a_png_with_straight_alpha(daemon):
    pixels = daemon.process(svg('<rect width="5" height="5" fill="#f80" opacity=".5"/>')).pixels()
    assert_within(pixels, np.uint8([[[255, 136, 0, 128]] * 5 + [CLEAR] * 5] * 5), 1)


@pytest.mark.parametrize("size, expected", [
    ('width="1in" height="36pt"', (96, 48)), ('viewBox="5 5 40 30"', (40, 30)),
    ('width="100%" height="100%" viewBox="0 0 40 30"', (40, 30)),
    ('width="2in" viewBox="0 0 40 30"', (192, 144)), ('height="60" viewBox="0 0 40 30"', (80, 60)),
    ('class="a>b" width="10.4" height=".2"', (10, 1)), ("", (10, 5))])
def test_its_own_size(daemon, size, expected):
    info = daemon.request("POST", "/v1/info", svg(size=size)).json()
    assert (info["format"], info["width"], info["height"]) == ("svg", *expected)
    assert daemon.process(svg(size=size)).pixels().shape[1::-1] == expected


@pytest.mark.parametrize("prolog", [
    '\ufeff<?xml version="1.0"?>\r\n', f"<!-- <html> {'x' * 5000} -->",
    '<!DOCTYPE svg PUBLIC "a" "b" [<!ENTITY c "d>]"><!-- \' -->]>\n'], ids=range(3))
def test_a_prolog_is_passed(daemon, prolog):
    assert_same(daemon.process(svg(prolog=prolog)).pixels(), halves(10, 5))


def test_other_text_that_holds_a_drawing_is_no_image(daemon):
    daemon.process(b"<p>" + svg() + b"</p>").assert_problem(415, "unknown_format", "text")
    body, headers = form(('name="image"; filename="a.svg"', svg()))
    assert_same(daemon.request("POST", "/v1/process", body, headers).pixels(), halves(10, 5))


@pytest.mark.parametrize("size", ['width="10" height="5"', 'viewBox="0 0 10 5"', ""])
@pytest.mark.parametrize("operation, width, height", [
    ("resize:400", 400, 200), ("resize:40:300:fill", 40, 300), ("resize:80:80:cover", 80, 80),
    ("resize:400:linear=true", 400, 200), ("thumbnail:4", 4, 2), ("thumbnail:400", 10, 5),
    ("thumbnail:400:enlarge=true", 400, 200), ("resize:20:filter=nearest", 20, 10)])
def test_edges_stay_sharp_at_any_size(daemon, size, operation, width, height):
    assert_same(daemon.process(svg(size=size), f"op={operation}").pixels(), halves(width, height))


def test_other_operations_count_its_own_pixels(daemon):
    assert_same(daemon.process(svg(), "op=flip").pixels()[0, 0], np.uint8(BLUE))
    smart = daemon.process(svg(), "op=resize:80:80:cover:gravity=smart").pixels()
    assert smart.shape == (80, 80, 4) and set(smart[..., 0].flat) <= {0, 255}


def test_it_is_drawn_for_the_largest_rendition(daemon):
    renditions = {"own": {}, "same": {"ops": ["resize:10"]}, "large": {"ops": ["resize:200"]}}
    results = files_of(daemon.process(svg(), {"renditions": renditions}))
    assert_same(png_file.read(results["large"]), halves(200, 100))
    for name in "own", "same":
        assert_within(png_file.read(results[name]), halves(10, 5), 25)


def test_text_is_drawn_with_the_systems_fonts(daemon):
    def ink(text, family="sans-serif"):
        body = f'<text y="30" font-size="30" font-family="{family}">{text}</text>'
        return int(daemon.process(svg(body, 'width="200" height="40"')).pixels()[..., 3].sum())

    # The boxes that stand for missing glyphs would all have much the same ink.
    assert ink("W") > 5 * ink(".") > 0
    assert ink("i", "monospace") != ink("i")


def test_text_has_no_coloured_fringes(daemon):
    body = '<rect width="99" height="20" fill="#fff"/><text y="15" font-size="13">Willow</text>'
    pixels = daemon.process(svg(body, 'width="99" height="20"')).pixels()
    assert pixels.min() < 100 and (pixels[..., 0] == pixels[..., 2]).all()


@pytest.mark.parametrize("name", ["png", "jpeg"])
def test_an_embedded_picture_is_drawn(daemon, name):
    pixels = scene(32, 24)
    data = base64.b64encode(encode(pixels, name.upper(), quality=100, subsampling=0)).decode()
    body = f'<image width="32" height="24" xlink:href="data:image/{name};base64,{data}"/>'
    drawn = daemon.process(svg(body, 'width="32" height="24"'), "channels=rgb").pixels()
    assert_within(drawn, pixels, 4)


def test_no_file_or_url_is_read(daemon, origin, tmp_path):
    picture, secret = tmp_path / "a.png", tmp_path / "secret.txt"
    picture.write_bytes(png_file.write(halves(10, 5)))
    secret.write_text(HALVES)
    url = origin.serve("/a.png", page(picture.read_bytes()))
    for address in picture, picture.as_uri(), url:
        file = svg(f'<image width="10" height="5" xlink:href="{address}"/>')
        assert not daemon.process(file).pixels().any()
    assert not origin.visits
    entity = svg("&a;", prolog=f'<!DOCTYPE svg [<!ENTITY a SYSTEM "{secret.as_uri()}">]>')
    reply = daemon.process(entity)
    assert reply.status == 422 or not reply.pixels().any()


@pytest.mark.once
def test_filters_and_many_elements_fit_in_their_memory(daemon):
    steps = "".join(f'<feOffset dx="1" result="r{index}"/>' for index in range(8))
    shadow = svg(f'<filter id="f">{steps}</filter><g filter="url(#f)">{HALVES}</g>')
    assert daemon.process(shadow, "op=resize:2400").pixels().any()
    assert_same(daemon.process(svg(HALVES * 20000)).pixels(), halves(10, 5))


@pytest.mark.parametrize("file, cause", [
    (svg()[:-20], "XML"), (svg()[:30], "XML"), (svg("<g>"), "XML"), (svg("", ""), "no size"),
    (svg(size='width="0" height="5"'), "no size")], ids=range(5))
def test_a_broken_file_is_damaged(daemon, file, cause):
    daemon.process(file).assert_problem(422, "damaged_image", "SVG", cause)


def test_entities_cannot_multiply_without_end(daemon):
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
    file = svg("<text>&e10;</text>", prolog=f'<!DOCTYPE svg [<!ENTITY e0 "ha">{entities}]>')
    daemon.process(file).assert_problem(422, "damaged_image", "XML")


def test_only_a_simple_drawing_may_leave_its_size_out(daemon):
    assert_same(daemon.process(svg(HALVES * 990, "")).pixels(), halves(10, 5))
    daemon.process(svg(HALVES * 5000, "")).assert_problem(413, "image_too_large", "viewBox")


def test_limits_apply_to_what_is_drawn():
    large = svg(size='width="4000" height="2000" viewBox="0 0 10 5"')
    with Daemon("--max-pixels=1000000") as small:
        assert_same(small.process(large, "op=thumbnail:100").pixels(), halves(100, 50))
        small.process(large).assert_problem(413, "image_too_large", "4000x2000")
        small.process(svg(), "op=resize:4000").assert_problem(413, "image_too_large", "4000x2000")
        for side, limit in (40000, "32767"), ("1e30", "65535"):
            file = svg(size=f'width="{side}" height="1"')
            small.process(file).assert_problem(413, "image_too_large", limit)

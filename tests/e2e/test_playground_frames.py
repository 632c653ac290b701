"""The playground with animations, pages and other files that need a choice."""

import io
import re

import numpy as np
import pytest
from PIL import Image

from browser import CYAN, END, RED, encode, slides
from harness import wait_for

pytestmark = pytest.mark.once


def test_an_animation_plays_and_a_notice_says_when_it_is_dropped(page):
    page.choose("slides.gif", slides("GIF", duration=170, loop=0))
    assert page.text("#input-facts").startswith("slides.gif · 80×50 · 2\xa0frames")
    assert page.text("#result-facts").startswith("GIF · 80×50 · 2\xa0frames")
    assert page.text("#dropped") == ""
    for colour in (RED, CYAN):
        wait_for(lambda: page.sides()[1] == colour)
    assert page.save("#download").name == "slides-out.gif"

    page.select("[name=format]", "jpeg")
    page.settle()
    assert page.text("#dropped").startswith("Dropped frames.")
    assert "frames" not in page.text("#result-facts")

    page.activate("#output summary")
    page.select("[name=format]", "png")
    page.select("[name=palette]", "true")
    page.type("[name=colors]", "4")
    page.type("[name=page]", "1")
    assert page.sides() == [CYAN, CYAN]
    assert page.text("#dropped") == ""
    assert Image.open(page.save("#download")).mode == "P"


def test_pages_are_counted_and_the_first_is_shown(page):
    page.choose("pages.tif", slides("TIFF"))
    for format in ("TIFF", "npy"):
        page.select("[name=format]", format.lower())
        assert page.sides() == [RED, RED]
        assert re.search("2\xa0pages .* page\xa00 shown as PNG", page.text("#result-facts"))


def test_a_cut_off_file_is_shown_with_partial(page):
    whole = encode(Image.effect_noise((64, 400), 60))
    page.choose("cut.png", whole[:len(whole) // 2])
    assert "(422)" in page.text("#problem")
    page.select("[name=partial]", "true")
    page.settle()
    assert page.text("#problem") == ""
    assert page.text("#result-facts").startswith("PNG · 64×400")


def test_a_notice_says_that_jpeg_drops_transparency(page):
    page.choose("clear.png", encode(Image.new("RGBA", (8, 8))))
    assert page.text("#dropped") == ""
    page.select("[name=format]", "jpeg")
    page.settle()
    assert page.text("#dropped").startswith("Dropped alpha.")


def test_a_page_is_chosen_and_the_choice_ends_with_the_file(page):
    page.choose("pages.tif", encode(Image.new("RGB", (80, 50), RED), "TIFF", save_all=True,
                                    append_images=[Image.new("RGB", (64, 40), CYAN)]))
    page.select("[name=format]", "jpeg")
    assert page.marked() == [[0, "page"]]
    page.select("[name=format]", "png")
    page.find("[type=range][aria-label=page]").send_keys(END)
    assert page.query() == "op=blur:3&format=png&page=1"
    assert page.sides() == [CYAN, CYAN]
    assert re.match("pages.tif · 64×40 · 2\xa0pages .* page\xa01", page.text("#input-facts"))

    page.activate("#chart")
    assert page.query() == "op=blur:3&format=png"
    assert page.text("#problem") == ""
    assert page.shown("[name=page]") == []


def test_floats_are_stretched_to_be_seen_and_saved_as_they_are(page):
    values = np.linspace(-500, 500, 64 * 40, dtype=np.float32).reshape(40, 64)
    page.activate(".step .remove")
    page.choose("heights.tif", encode(Image.fromarray(values), "TIFF"))
    assert all(text.endswith("stretched") for text in page.each("#captions p"))
    assert np.array_equal(Image.open(page.save("#download")), values)


def test_bands_ask_for_a_channel(page):
    file = io.BytesIO()
    np.save(file, np.full((20, 30, 6), np.arange(6) * 40, np.uint8))
    page.choose("bands.npy", file.getvalue())
    assert page.marked() == [[0, "channel"]]
    page.type("[name=channel]", "2")
    page.select("[name=dtype]", "uint8")
    assert page.sides() == [(80, 80, 80)] * 2

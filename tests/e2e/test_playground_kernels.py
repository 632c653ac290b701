"""The playground's grid of weights."""

import pytest

from browser import DOWN, ENTER, LEFT, PICTURE, RIGHT, TAB

pytestmark = pytest.mark.once


def test_a_pipeline_and_its_kernel_are_built_by_keyboard(page):
    page.choose("in.png", PICTURE)
    page.find("#operation").send_keys("conv")
    page.press(TAB, ENTER, TAB, ENTER)
    assert page.query() == "op=convolve:-1,0,1/-2,0,2/-1,0,1&op=blur:3"
    page.press(TAB, ENTER)
    assert page.each(".step h3") == ["blur", "convolve"]
    page.activate(".step .remove")
    page.press(TAB * 4, "1", TAB, TAB, "1/4", RIGHT, "0,5", RIGHT, LEFT, DOWN, "-")
    assert page.query() == "op=convolve:0.25,NaN,2"
    assert "row 1, column 2" in page.text("#problem")

    for block in ("1\t2\r\n3\t-4.5\r\n", "[[ 1.  2. ]\n [ 3. -4.5]]", "[1 2; 3 -4.5]",
                  "[[1, 2], [3, -4.5]]"):
        page.transfer("paste", ".cells input", block)
        assert page.each(".cells input", "value * 1") == [1, 2, 3, -4.5], block
    page.transfer("paste", ".cells input", "1 2\n3")
    assert "rows differ" in page.text(".kernel .note")
    page.type("[name=divisor]", "sum")
    assert page.query() == "op=convolve:1,2/3,-4.5:sum"
    assert page.text("#problem") == ""


def test_pasted_text_gives_its_kernel_or_a_reason(page):
    page.choose("in.png", PICTURE)
    page.activate(".step .remove")
    page.add("convolve")
    smooth = "1,2,1/2,4,2/1,2,1"
    for text, kernel in [
        ("1\t2\t1\r\n\t\t\r\n-1\t-2\t-1\r\n", "1,2,1/0,0,0/-1,-2,-1"),
        (smooth, smooth),
        ("1;2;1\n2;4;2\n", "1,2,1/2,4,2"),
        ("[\n  [\n    1,\n    2\n  ],\n  [\n    3,\n    4\n  ]\n]", "1,2/3,4"),
        ("np.array([[1, 2, 1], [2, 4, 2],\n          [1, 2, 1]])", smooth),
        ("1,11E-01\t2,5E+00", "0.111,2.5"),
    ]:
        page.transfer("paste", ".cells input", text)
        assert page.query() == f"op=convolve:{kernel}", text
    for text, reason in [("0,25\n0,5\n0,25", "may be 3×1 or 3×2"), ("1 2\n\n3 4", "row is blank")]:
        page.transfer("paste", ".cells input", text)
        assert reason in page.text(".kernel .note")
    page.type(".cells input", "2,22E-01")
    assert page.query() == "op=convolve:0.222,2.5"


def test_cells_pasted_after_adding_convolve_are_its_kernel(page):
    page.add("convolve")
    for target, weight in ((".step:focus", 2), ("body", 3)):
        page.transfer("paste", target, f"1\t{weight}\r\n3\t4\r\n", "image.png", PICTURE)
        assert page.query() == f"op=blur:3&op=convolve:1,{weight}/3,4"
        assert page.text("#input-facts").startswith("landscape.jpg")
    page.transfer("paste", "body", "IMG_2.png", "IMG_2.png", PICTURE)
    assert page.text("#input-facts").startswith("IMG_2.png")


def test_resizing_loses_no_keystroke_or_weight_and_long_ones_are_whole(page):
    page.choose("in.png", PICTURE)
    page.add("convolve")
    page.type("[name=rows]", "11")
    page.find(".cells input").click()
    page.press("-0.0123456789")
    assert page.query().endswith(
        "convolve:-0.0123456789,0,0/" + "0,0,0/" * 3 + "-1,0,1/-2,0,2/-1,0,1" + "/0,0,0" * 4)
    page.type("[name=columns]", "9")
    assert all(page.each(".cells input", "scrollWidth <= each.clientWidth"))


def test_an_optional_kernel_can_be_left_out_again(page):
    page.choose("in.png", PICTURE)
    page.add("deconvolve")
    page.transfer("paste", ".cells input", "1 2 1")
    assert "kernel=1,2,1" in page.query()
    page.activate(".kernel button")
    assert page.query() == "op=blur:3&op=deconvolve:1.5"

"""The pipeline in the playground's address."""

import pytest

from browser import PICTURE
from harness import wait_for

pytestmark = pytest.mark.once


def test_a_reload_keeps_the_pipeline_even_if_it_is_unfinished(page):
    page.add("convolve")
    page.select("[name=format]", "webp")
    page.type("[name=quality]", "40")
    page.type("[name=bias]", "12x")
    page.find("[value=phash]").send_keys(" ")
    page.settle()
    line = page.text("#curl")
    assert page.driver.current_url.endswith(
        "/#op=blur:3&op=convolve:-1,0,1/-2,0,2/-1,0,1:bias=12x"
        "&format=webp&quality=40&measure=phash")
    page.reload()
    assert page.text("#curl") == line
    assert page.marked() == [[2, "bias"]]


def test_an_empty_pipeline_stays_empty_and_an_edited_address_is_followed(page):
    page.activate(".step .remove")
    page.settle()
    page.reload()
    assert page.each(".step") == []
    page.evaluate("location.hash = 'OP=Flip: Vertical&Format=JPG&colors=4'")
    wait_for(lambda: page.query() == "op=flip:vertical&format=jpeg")
    assert page.each("[name=axis], [name=format]", "value") == ["vertical", "jpeg"]
    page.select("[name=format]", "")
    page.choose("in.png", PICTURE)
    assert page.query() == "op=flip:vertical&colors=4"


@pytest.mark.parametrize("fragment, query, notice", [
    ("op=<b>x</b>&op=invert&op=invert:1", "op=invert", "“op=<b>x</b>”: this daemon has no such"),
    ("source=local:///a&with.b=local:///b&__proto__=1&token=s3cret", "", "“token”: the page has"),
    ("op=convolve:" + "1," * 999 + "1&page=3", "", "too large for the grid"),
    ("op=invert&" * 99, "&".join(["op=invert"] * 32), "So were 62 more"),
    ('pipeline={"ops":[{"op":"convolve","kernel":[[1,2],[3,4]]}],"with.a":"local:///a"}',
     "op=convolve:1,2/3,4", "“with.a”: the page has no control"),
], ids=["markup", "keys", "kernel", "steps", "json"])
def test_what_has_no_control_is_left_out_and_named(blank_page, daemon, fragment, query, notice):
    page = blank_page
    page.go(daemon, f"#{fragment}")
    assert page.query() == query
    assert notice in page.text("#left-out")
    assert page.text("#problem") == ""
    assert "s3cret" not in page.driver.page_source + page.driver.current_url


def test_a_value_stays_text_in_its_field_and_in_the_shell(blank_page, daemon):
    page = blank_page
    page.go(daemon, "#op=flip:<i>'$(x)%ff&format=../'<i>")
    assert page.marked() == [[1, "axis"]]
    assert page.each("[name=axis]", "value") == ["<i>'$(x)\ufffd"]
    assert page.each("i") == []
    assert page.text("#curl").endswith(
        f"-o landscape-out.i 'http://{daemon.address}/v1/process"
        "?op=flip:%3Ci%3E%27%24%28x%29%EF%BF%BD&format=../%27%3Ci%3E'")

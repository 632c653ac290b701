"""The page of operations and its pictures are what this build makes. "make manual" renews them."""

import runpy
from pathlib import Path

import pytest

import png_file
from harness import Daemon
from images import LAYOUTS, assert_same, decode, noise

pytestmark = pytest.mark.once

DOCS = Path(__file__).parents[2] / "docs"
GENERATOR = runpy.run_path(DOCS / "generator/operations_page.py")


@pytest.fixture(scope="module")
def manual_daemon():
    with Daemon("--config", DOCS / "generator/prismd.conf") as running:
        yield running


@pytest.fixture(scope="module")
def listing(manual_daemon):
    return manual_daemon.request("GET", "/v1/ops").json()


def test_the_page_matches_the_tables(listing):
    assert (DOCS / "operations.md").read_text() == GENERATOR["page"](listing)


def test_each_picture_is_its_example_s_result(manual_daemon, listing):
    for operation in listing["ops"]:
        before = (DOCS / GENERATOR["before_path"](operation["name"])).read_bytes()
        after = (DOCS / GENERATOR["after_path"](operation["name"])).read_bytes()
        result = manual_daemon.process(before, GENERATOR["example_query"](operation)).content()
        assert_same(decode(result), decode(after))


@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_every_example_takes_every_layout(manual_daemon, listing, channels, depth):
    for operation in listing["ops"]:
        size = (240, 160) if operation["name"] in ("combine", "text") else (23, 17)
        pixels = noise(*size, channels, depth)
        result = manual_daemon.process(png_file.write(pixels),
                                       GENERATOR["example_query"](operation))
        assert result.pixels().dtype == pixels.dtype, operation["name"]


def test_every_number_out_of_range_is_refused_by_name(manual_daemon, listing):
    file = png_file.write(noise(4, 4))
    for operation in listing["ops"]:
        for argument in (each for each in operation["args"] if "maximum" in each):
            call = {"op": operation["name"], argument["name"]: 2 * argument["maximum"] + 1}
            reply = manual_daemon.process(file, {"ops": [call]})
            reply.assert_problem(400, "bad_pipeline",
                                 f"^{operation['name']}: {argument['name']} must be .* from .* to")


def test_every_misspelt_name_gets_a_suggestion(manual_daemon, listing):
    file = png_file.write(noise(4, 4))
    for operation in listing["ops"]:
        name = operation["name"]
        reply = manual_daemon.process(file, f"op={name}{name[-1]}")
        reply.assert_problem(400, "bad_pipeline", f"did you mean '{name}'")
        for word in (each["name"] for each in operation["args"] if len(each["name"]) > 2):
            reply = manual_daemon.process(file, {"ops": [{"op": name, word + word[-1]: 1}]})
            reply.assert_problem(400, "bad_pipeline", f"^{name}: ", f"did you mean '{word}'")

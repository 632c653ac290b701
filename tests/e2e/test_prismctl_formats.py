"""prismctl's flags for palettes and depths, and results whose format the image decides."""

import io
from pathlib import Path

import pytest
from PIL import Image

import png_file
from heif_file import avif
from images import noise
from prismctl_rig import (animated_gif, contents, fill, needs_client, picture, prismctl, reported,
                          statuses)

pytestmark = [needs_client, pytest.mark.once]

MOVING, STILL = animated_gif(), animated_gif(1)
IN, OUT = Path("in"), Path("out")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def formats():
    return {name: Image.open(io.BytesIO(file)).format for name, file in contents(OUT).items()}


@pytest.mark.parametrize("flags, query", [
    ("--palette", "palette=true"),
    ("--colors 5", "colors=5"),
    ("--png.palette --png.colors 3", "png.palette=true&png.colors=3"),
    ("--format gif --gif.colors 4", "format=gif&gif.colors=4"),
    ("--depth 1", "depth=1"),
    ("--channel 2", "channel=2"),
    ("--dpi 300", "dpi=300"),
])
def test_a_flag_sets_its_key(daemon, flags, query):
    image = png_file.write(noise(40, 30))
    output, _ = prismctl(daemon, "process", "-", "-", *flags.split(), given=image)
    assert output == daemon.process(image, query).content() != daemon.process(image).content()


def test_a_missing_channel_fails_only_its_file(daemon):
    fill(IN, {"grey.png": png_file.write(noise(8, 8, 1)), "colour.png": picture(0)})
    assert statuses(daemon, "process", IN, OUT, "--channel=2", status=1) == {
        "in/grey.png": "failed", "in/colour.png": "done"}


def test_names_that_may_meet_are_parted_and_a_second_run_skips_all(daemon):
    fill(IN, {"moving.gif": MOVING, "still.gif": STILL,
              "a.gif": MOVING, "a.png": picture(1), "a.gif.png": picture(2),
              "b.gif": STILL, "b.png": picture(3), "b.gif.gif": MOVING})
    assert set(statuses(daemon, "process", IN, OUT, "--dry-run").values()) == {"planned"}
    prismctl(daemon, "process", IN, OUT)
    assert formats() == {"moving.gif": "GIF", "still.png": "PNG",
                         "a.gif": "GIF", "a.png": "PNG", "a.gif.png.png": "PNG",
                         "b.gif.png": "PNG", "b.png": "PNG", "b.gif.gif.gif": "GIF"}
    assert set(statuses(daemon, "process", IN, OUT).values()) == {"skipped"}


def test_an_animated_avif_does_not_take_the_name_of_a_webp(daemon):
    clip = avif("", noise(16, 16), noise(16, 16, seed=1))
    fill(IN, {"a.avif": clip, "b.avif": clip,
              "b.webp": daemon.process(picture(0), "format=webp").content()})
    prismctl(daemon, "process", IN, OUT)
    assert formats() == dict.fromkeys(["a.webp", "b.avif.webp", "b.webp"], "WEBP")
    lines = reported(daemon, "process", IN, OUT, "--dry-run", "--op=invert")
    assert {line["reason"] for line in lines.values()} == {"the pipeline has changed"}


def test_a_gif_that_starts_or_stops_moving_replaces_its_result(daemon):
    for file, result in [(STILL, {"a.png": "PNG"}), (MOVING, {"a.gif": "GIF"})] * 2:
        fill(IN, {"a.gif": file})
        prismctl(daemon, "process", IN, OUT)
        assert formats() == result


@pytest.mark.parametrize("file, name", [(STILL, "a.png"), (MOVING, "a.gif")],
                         ids=["still", "moving"])
def test_neither_name_replaces_another_file(daemon, file, name):
    fill(IN, {"a.gif": file})
    others = fill(OUT, {name: b"somebody's"})
    for flags in (["--dry-run"], []):
        assert f"{name} exists" in prismctl(daemon, "process", IN, OUT, *flags, status=1)[1]
    assert contents(OUT) == others


def test_an_animation_is_not_written_over_itself(daemon):
    inputs = fill(IN, {"a.gif": MOVING})
    assert "never overwritten" in prismctl(daemon, "process", "in/a.gif", "in/", status=2)[1]
    assert contents(IN) == inputs

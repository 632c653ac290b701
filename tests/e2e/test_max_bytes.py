"""The output key max_bytes, and what a job keeps between its attempts."""

import json
from email import message_from_bytes

import numpy as np
import pytest

import png_file
from harness import Daemon
from images import noise, scene
from metrics_page import scrape

PHOTO = png_file.write(scene(160, 120) // 2 + noise(160, 120) // 4)


def at_quality(daemon, query, quality):
    return daemon.process(PHOTO, f"{query}&quality={quality}").content()


@pytest.mark.parametrize("query", ["format=jpeg", "format=jpeg&op=blur:1", "format=webp",
                                   "format=avif&op=thumbnail:64", "format=jpeg&op=trim"])
@pytest.mark.parametrize("quality", [1, 37, 84])
def test_result_has_the_best_quality_that_fits(daemon, query, quality):
    limit = len(at_quality(daemon, query, quality))
    result = daemon.process(PHOTO, f"{query}&quality=85&max_bytes={limit}").content()
    assert len(result) <= limit
    # Sizes do not always grow with the quality, so any that fits below one that does not will do.
    for found in range(max(quality - 3, 1), 86):
        if at_quality(daemon, query, found) == result and (
                found == 85 or len(at_quality(daemon, query, found + 1)) > limit):
            return
    pytest.fail("the result has a quality whose next would have fitted too")


@pytest.mark.parametrize("query", ["format=jpeg&quality=60", "format=png", "format=npy"])
def test_result_that_fits_is_left_alone(daemon, query):
    plain = daemon.process(PHOTO, query).content()
    assert daemon.process(PHOTO, f"{query}&max_bytes={len(plain)}").content() == plain


@pytest.mark.parametrize("query, cause", [
    ("format=jpeg", "at quality 1"), ("format=png", "lossy format"), ("format=npy", "lossy format"),
    ("format=webp&lossless=true", "without loss")])
def test_result_that_cannot_fit_is_refused(daemon, query, cause):
    reply = daemon.process(PHOTO, f"{query}&max_bytes=100")
    reply.assert_problem(422, "unencodable", "max_bytes is 100", cause)


def test_each_rendition_has_its_own_limit(daemon):
    limits = {"a": 2000, "b": 5000}
    renditions = {name: {"max_bytes": limit} for name, limit in limits.items()} | {"c": {}}
    reply = daemon.process(PHOTO, {"format": "jpeg", "renditions": renditions})
    head = f"Content-Type: {reply.headers['Content-Type']}\r\n\r\n".encode()
    parts = message_from_bytes(head + reply.content()).get_payload()
    assert [part.get_payload(decode=True) for part in parts] == [
        daemon.process(PHOTO, f"format=jpeg&{keys}").content()
        for keys in ("max_bytes=2000", "max_bytes=5000", "")]
    refused = daemon.process(PHOTO, {"format": "jpeg", "renditions": {"tiny": {"max_bytes": 9}}})
    assert json.loads(refused.body)["detail"].startswith("rendition 'tiny'")


@pytest.mark.parametrize("query", ["op=trim&op=pad:3:background=ff0000&op=trim&format=png",
                                   "op=blur:1&format=jpeg&max_bytes=1500"])
def test_file_is_decoded_once(query):
    framed = png_file.write(np.pad(scene(64, 48), ((8, 8), (8, 8), (0, 0))))
    with Daemon() as daemon:
        tiff = daemon.process(framed, "format=tiff").content()
        assert daemon.process(tiff, query).content() == daemon.process(framed, query).content()
        # One each wrote the file, read its header and decoded it.
        assert scrape(daemon)("codec_processes_total", format="tiff", outcome="answered") == 3
        assert daemon.status()["memory"]["pool"]["overflows"] == 0


def test_settled_rendition_is_written_once():
    renditions = {"kept": {"format": "tiff"}, "searched": {"format": "jpeg", "max_bytes": 2000}}
    with Daemon() as daemon:
        daemon.process(PHOTO, {"ops": ["blur:1"], "renditions": renditions}).content()
        assert scrape(daemon)("codec_processes_total", format="tiff", outcome="answered") == 1


def test_negotiated_format_is_one_that_can_shrink(daemon):
    reply = daemon.process(PHOTO, "format=auto&max_bytes=3000")
    assert len(reply.content()) <= 3000 and reply.headers["Content-Type"] == "image/jpeg"

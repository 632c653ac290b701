"""FORMAT.KEY, in each way in."""

import pytest

from archives import Unpacked, post, tar
from images import encode, scene
from imgproxy_site import SignedSite
from test_renditions import files_of
from test_resolved_pipeline import resolve

PHOTO, DRAWING = encode(scene(96, 64)), encode(scene(96, 64, seed=1), "PNG")
VALUES = {"quality": (30, 60), "subsampling": (444, 420), "effort": (9, 1),
          "optimize": ("true", "false"), "progressive": ("true", "false"),
          "lossless": ("true", "false"), "palette": ("true", "false"), "colors": (7, 200)}


def result(daemon, pipeline):
    return daemon.process(PHOTO, pipeline).content()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with SignedSite(tmp_path_factory.mktemp("keys"), """
            imgproxy-output = avif.quality=40&avif.subsampling=444&png.progressive=true
            [presets]
            web = format=webp&webp.quality=30
            """) as running:
        running.add("a.jpg", PHOTO)
        yield running


def test_each_listed_key_overrides_the_plain_one_for_its_format_alone(daemon):
    keys = [(name, key["name"]) for key in daemon.request("GET", "/v1/ops").json()["output"]
            for name in key["formats"]]
    assert {key for _, key in keys} == set(VALUES)
    for name, key in keys:
        own, plain = VALUES[key]
        expected = result(daemon, f"format={name}&{key}={own}")
        assert result(daemon, f"format={name}&{name}.{key}={own}&{key}={plain}") == expected
        assert result(daemon, {"format": name, f"{name}.{key}": own, key: plain}) == expected
        other = "format=avif" if name == "jpeg" else "format=jpeg"
        assert result(daemon, f"{other}&{name}.{key}={own}") == result(daemon, other)


def test_it_follows_the_inputs_format_in_any_spelling(daemon):
    assert result(daemon, "JPG.Quality=30") == result(daemon, "quality=30") != result(daemon, "")


def test_only_the_same_key_overrides_that_of_a_preset(server):
    assert result(server, "preset=web&quality=90") == result(server, "format=webp&quality=30")
    assert result(server, "preset=web&webp.quality=90") == result(server, "format=webp&quality=90")


def test_renditions_inherit_it(daemon):
    files = files_of(daemon.process(PHOTO, {"webp.quality": 30, "renditions": {
        "jpeg": {}, "shared": "format=webp", "own": {"format": "webp", "webp.quality": 70}}}))
    assert files == {"jpeg": result(daemon, ""), "shared": result(daemon, "format=webp&quality=30"),
                     "own": result(daemon, "format=webp&quality=70")}


def test_a_batch_applies_it_by_each_results_format(daemon):
    reply = post(daemon, tar({"a.jpg": PHOTO, "b.png": DRAWING}), "jpeg.progressive=true")
    assert Unpacked(reply).files == {"a.jpg": result(daemon, "progressive=true"),
                                     "b.png": daemon.process(DRAWING).content()}


def test_it_is_resolved_and_changes_the_digest_and_the_etag(server):
    assert resolve(server, "preset=web&JPG.effort=2")["pipeline"] == {
        "ops": [], "format": "webp", "jpeg.effort": 2, "webp.quality": 30}
    queries = ["", "quality=30", "jpeg.quality=30", "webp.quality=30"]
    assert len({resolve(server, query)["digest"] for query in queries}) == len(queries)
    assert len({server.request("GET", f"/v1/process?source=local:///a.jpg&{query}").headers["ETag"]
                for query in queries}) == len(queries)


@pytest.mark.parametrize("options, query", [
    ("f:jpg", "quality=80&optimize=true"), ("f:webp", "format=webp&quality=79"),
    ("f:png", "format=png&progressive=true"), ("f:avif", "format=avif&quality=40&subsampling=444"),
    ("f:avif/q:60", "format=avif&quality=60&subsampling=444"),
    ("f:avif/fq:avif:20", "format=avif&quality=20&subsampling=444"),
])
def test_imgproxy_output_is_under_the_url_and_over_the_defaults(server, options, query):
    assert server.get(options, "a.jpg").content() == result(server, query)


@pytest.mark.parametrize("keys, query", [
    ("progressive=false", "quality=80&optimize=true"), ("optimize=false", "quality=80"),
    ("jpeg.optimize=false&jpeg.quality=90", "quality=90&subsampling=444"),
])
def test_imgproxy_output_changes_only_what_it_names(tmp_path, keys, query):
    with SignedSite(tmp_path, f"imgproxy-output = {keys}") as site:
        site.add("a.jpg", PHOTO)
        assert site.get("", "a.jpg").content() == result(site, query)

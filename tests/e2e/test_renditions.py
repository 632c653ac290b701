"""Several results from one decoding."""

import email
import io
import json

import numpy as np
import pytest
from PIL import Image

import png_file
from harness import form, image_part, pipeline_part
from images import LAYOUTS, decode, encode, noise, oriented, scene

pytestmark = pytest.mark.arithmetic

PHOTO = encode(scene(803, 601), exif=oriented(6), quality=95)
TRANSLUCENT = png_file.write(np.dstack([scene(400, 301)] * 2)[..., :4])


def parts_of(reply):
    head = f"Content-Type: {reply.headers['Content-Type']}\r\n\r\n".encode()
    message = email.message_from_bytes(head + reply.content())
    assert message.get_content_type() == "multipart/form-data" and not message.defects
    return {part.get_param("name", header="Content-Disposition"): part
            for part in message.get_payload()}


def files_of(reply):
    return {name: part.get_payload(decode=True) for name, part in parts_of(reply).items()}


@pytest.mark.parametrize("shared", [[], ["blur:1", "flip", "invert"], ["trim", "equalize"]])
@pytest.mark.parametrize("image", [PHOTO] + [png_file.write(noise(61, 47, *each))
                                             for each in LAYOUTS],
                         ids=["jpeg", *map(str, LAYOUTS)])
def test_each_equals_a_request_of_its_own(daemon, image, shared):
    renditions = {
        "same": {},
        "soft": {"ops": ["resize:30", "blur:2"], "format": "jpeg", "quality": 60},
        "smart": {"ops": ["crop:20:20:gravity=smart", "grayscale"], "format": "tiff"},
        "framed": {"ops": ["pad:3", "trim", "rotate:10"], "format": "jpeg", "background": "f00"},
        "tensor": {"ops": ["convolve:1,-1"], "format": "npy", "dtype": "float32"},
        "dark": {"ops": ["adjust:0.5", "crop:9:9"], "format": "png"},
    }
    top = {"quality": 70, "background": "0f0"}
    files = files_of(daemon.process(image, {"ops": shared, "renditions": renditions} | top))
    assert list(files) == list(renditions)
    for name, own in renditions.items():
        alone = daemon.process(image, top | own | {"ops": shared + own.get("ops", [])})
        assert files[name] == alone.content(), name


def test_parts_describe_themselves(daemon):
    reply = daemon.process(PHOTO, {"renditions": {"a-1": "op=resize:40:30:fill",
                                                  "B_2": "op=crop:8:6&format=png"}})
    assert set(reply.places()) == {"decode", "filter", "encode"}
    described = [(part.get_filename(), part.get_content_type(), part["Image-Width"],
                  part["Image-Height"]) for part in parts_of(reply).values()]
    assert described == [("a-1.jpg", "image/jpeg", "40", "30"), ("B_2.png", "image/png", "8", "6")]
    for part in parts_of(reply).values():
        assert int(part["Content-Length"]) == len(part.get_payload(decode=True))


def photo_with_subject():
    """On an even texture every window is nearly as good, and a level may tip smart gravity."""
    pixels = scene(803, 601).copy()
    pixels[:, 250:] = pixels[:, 250:] // 2 + 64
    return encode(pixels, exif=oriented(6), quality=95)


@pytest.mark.parametrize("image", [photo_with_subject(), TRANSLUCENT],
                         ids=["turned jpeg", "alpha"])
@pytest.mark.parametrize("calls", [
    ["25", "200", "100", "50", "2000"],
    ["100", "20", "40:10:cover", "40:40:contain", "30:10:fill", "12:12:cover:gravity=smart"],
    ["150:50:cover", "150:150:contain", "120:filter=nearest", "160:20:fill", "30"],
])
def test_thumbnails_from_larger_ones_stay_close(daemon, cpu_daemon, image, calls):
    renditions = {f"r{index}": {"ops": [f"thumbnail:{call}", "flip"]}
                  for index, call in enumerate(calls)}
    pipeline = {"renditions": renditions, "format": "tiff"}
    files = files_of(daemon.process(image, pipeline))
    assert files == files_of(cpu_daemon.process(image, pipeline))
    for name, own in renditions.items():
        from_full_size = {"ops": ["flip", "flip", *own["ops"]], "format": "tiff"}
        alone = decode(daemon.process(image, from_full_size).content())
        assert decode(files[name]).shape == alone.shape
        assert np.abs(decode(files[name]) - alone.astype(float)).mean() < 2, own


def test_each_encoder_may_need_another_attempt(daemon, cpu_daemon):
    pipeline = {"renditions": {"flat": "op=threshold:255&format=png", "noisy": "quality=100",
                               "plain": "op=blur:2", "fine": "quality=100&subsampling=444"}}
    image = encode(noise(400, 300), quality=100, subsampling=0)
    files = files_of(daemon.process(image, pipeline))
    assert files == files_of(cpu_daemon.process(image, pipeline))


def test_keys_are_inherited_where_they_apply(daemon):
    image = encode(scene(32, 32), exif=oriented(3))
    body, headers = form(image_part(image), pipeline_part({
        "format": "npy", "dtype": "float16",
        "renditions": {"tensor": {}, "tagged": "format=jpeg&metadata=keep", "bare": "format=jpeg",
                       "chosen": "format=auto"}}))
    reply = daemon.request("POST", "/v1/process", body, headers | {"Accept": "image/png"})
    files = files_of(reply)
    assert np.load(io.BytesIO(files["tensor"])).dtype == np.float16
    assert "exif" in Image.open(io.BytesIO(files["tagged"])).info
    assert "exif" not in Image.open(io.BytesIO(files["bare"])).info
    assert files["chosen"].startswith(b"\x89PNG") and reply.headers["Vary"] == "Accept"


def test_presets_hold_renditions_and_serve_as_them(site):
    sizes = {"quality": 50, "renditions": {"a": "preset=tiny", "b": {"ops": ["flip"]}}}
    site.write("prismd.conf", f"[presets]\ntiny = op=resize:9\nsizes = {json.dumps(sizes)}\n")
    with site.daemon() as daemon:
        files = files_of(daemon.process(PHOTO, "preset=sizes&op=invert&quality=90"))
        assert files == {name: daemon.process(PHOTO, f"op=invert&op={call}&quality=90").content()
                         for name, call in (("a", "resize:9"), ("b", "flip"))}
        replaced = daemon.process(PHOTO, {"preset": "sizes", "renditions": {"c": {}}})
        assert list(parts_of(replaced)) == ["c"]
        nested = daemon.process(PHOTO, {"renditions": {"c": "preset=sizes"}})
        nested.assert_problem(400, "bad_pipeline", "of its own")


@pytest.mark.parametrize("renditions, cause", [
    ({}, "1 to 16"), ([{}], "1 to 16"), ({f"r{index}": {} for index in range(17)}, "1 to 16"),
    ({"../x": {}}, "its name must"), ({'a"\r\nb': {}}, "its name must"),
    ({"": {}}, "its name must"),
    ({"a": {}, "A": {}}, "given twice"), ({"a": 3}, "must be a pipeline"),
    ({"a": {"ops": ["blurr:1"]}}, "rendition 'a': .*blur"),
    ({"a": {"page": 0}}, "beside renditions"), ({"a": "colorspace=keep"}, "beside renditions"),
    ({"a": {"renditions": {"b": {}}}}, "of its own"),
    ({"a": 'pipeline={"renditions":{"b":{}}}'}, "of its own"),
    ({"a": {"dtype": "uint16"}}, "rendition 'a': dtype"),
    ({"a": {"ops": ["flip"] * 32}}, "at most 32"),
])
def test_bad_renditions_are_named(daemon, renditions, cause):
    reply = daemon.process(PHOTO, {"ops": ["flip"], "renditions": renditions})
    reply.assert_problem(400, "bad_pipeline", cause)


def test_one_failure_gives_a_plain_error(daemon):
    renditions = {"fine": {}, "odd": "channels=rgba"}
    daemon.process(PHOTO, {"renditions": renditions}).assert_problem(422, "unencodable", "'odd'")
    cut = daemon.process(PHOTO[:len(PHOTO) // 2], {"renditions": {"a": {}, "b": {}}})
    cut.assert_problem(422, "damaged_image")

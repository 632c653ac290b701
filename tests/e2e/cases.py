"""The files under $TEST_CASES, and the right results that its cases.json gives for them."""

import io
import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


def case_file(name):
    if "TEST_CASES" not in os.environ:
        pytest.skip("TEST_CASES is not set")
    return Path(os.environ["TEST_CASES"], name).read_bytes()


def assert_case(daemon, name):
    case, = (row for row in json.loads(case_file("cases.json")) if row["file"] == name)
    result = daemon.process(case_file(name), case["query"]).content()
    image = Image.open(io.BytesIO(result))
    if "size" in case:
        assert list(image.size) == case["size"]
    if "picture" in case:
        expected = Image.open(io.BytesIO(case_file(case["picture"])))
        error = np.asarray(image.convert("RGB"), float) - np.asarray(expected.convert("RGB"))
        assert np.abs(error).mean() <= case["mean_error"]
    if "dpi" in case:
        assert [round(side) for side in image.info["dpi"]] == case["dpi"]
    if "max_bytes" in case:
        assert len(result) <= case["max_bytes"]
    if "contains" in case:
        assert case["contains"].encode() in result
    if "lacks" in case:
        assert case["lacks"].encode() not in result

"""centercrop against torchvision."""

import numpy as np
import pytest
from PIL import Image

from images import assert_same, noise

transforms = pytest.importorskip("torchvision.transforms")

pytestmark = pytest.mark.once


def assert_like(daemon, pixels, call, *steps):
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    assert_same(daemon.filter(pixels, call), np.atleast_3d(transforms.Compose(steps)(image)))


def test_the_evaluation_transform_is_exact(daemon):
    rng = np.random.default_rng(0)
    for width, height in [(256, 256), (500, 375), *rng.integers(60, 640, (46, 2))]:
        assert_like(daemon, noise(width, height, 1 + width % 2 * 2), "centercrop:224:256",
                    transforms.Resize(256), transforms.CenterCrop(224))


def test_other_sizes_and_filters_are_exact(daemon):
    rng = np.random.default_rng(1)
    for width, height, size, short in rng.integers(1, 90, (40, 4)).tolist():
        pixels = noise(width, height)
        assert_like(daemon, pixels, f"centercrop:{size}", transforms.CenterCrop(size))
        assert_like(daemon, pixels, f"centercrop:{size}:{short}:bicubic",
                    transforms.Resize(short, transforms.InterpolationMode.BICUBIC),
                    transforms.CenterCrop(size))

"""Sends and receives images as NumPy arrays."""

import io

import numpy as np


def save(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def load(reply):
    return np.load(io.BytesIO(reply.content()))


def through(daemon, array, *operations, **keys):
    return load(daemon.process(save(array), {"ops": list(operations), "format": "npy"} | keys))


def field(width, height, channels=1, seed=0):
    """Floats of both signs, with slopes under their noise. Any alpha is 1."""
    rng = np.random.default_rng(seed)
    steps = rng.normal(size=(height, width, channels))
    samples = (40 * steps + 3 * steps.cumsum(0).cumsum(1) + 100).astype(np.float32)
    if channels % 2 == 0:
        samples[..., -1] = 1
    return samples


def seeded_shapes(count, seed):
    """Width, height and channels, around the sizes of runs and tiles, with a generator."""
    rng = np.random.default_rng(seed)
    for index in range(count):
        width = int(rng.choice([1, 2, 5, 31, 33, 59, 127, 128, 130, 163, 261]))
        height = int(rng.choice([1, 3, 15, 16, 17, 34, 70]))
        yield width, height, index % 4 + 1, rng


def on_colour(function, samples):
    """Applies a function of one float64 plane to all but alpha."""
    colours = 1 if samples.shape[2] < 3 else 3
    planes = [function(samples[..., index].astype(np.float64)) for index in range(colours)]
    return np.dstack([*planes, samples[..., colours:]])


def assert_close(actual, expected, span=None):
    """Within 1e-5 of the range, and with NaN in the same places."""
    assert actual.dtype == np.float32 and actual.shape == expected.shape
    span = span or np.nanmax(expected) - np.nanmin(expected)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-5 * span)

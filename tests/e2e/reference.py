"""The operations in floating point, with SciPy. Each takes samples on the 0 to 255 scale."""

import math

import numpy as np
from scipy import ndimage, signal

BORDERS = {"nearest": "edge", "reflect": "symmetric", "mirror": "reflect", "wrap": "wrap",
           "constant": "constant"}
GRADIENT_SMOOTHING = {"sobel": [1, 2, 1], "scharr": [3, 10, 3], "prewitt": [1, 1, 1]}
LAPLACIAN = [[0, 1, 0], [1, -4, 1], [0, 1, 0]]
EMBOSS = [[-2, -1, 0], [-1, 1, 1], [0, 1, 2]]


def correlate(image, kernel, border):
    kernel = np.atleast_2d(np.asarray(kernel, np.float64))[:, :, None]
    if max(kernel.shape) <= min(*image.shape[:2], 15):
        return ndimage.correlate(image, kernel, mode=border)
    # For large kernels ndimage needs gigabytes, and reflects wrongly far beyond the image.
    margins = [(side // 2, (side - 1) // 2) for side in kernel.shape]
    padded = np.pad(image, margins, BORDERS[border])
    return signal.fftconvolve(padded, kernel[::-1, ::-1], "valid", axes=(0, 1))


def blur(image, border, sigma):
    radius = math.ceil(3 * sigma)
    return ndimage.gaussian_filter(image, (sigma, sigma, 0), mode=border, truncate=radius / sigma)


def box(image, border, radius):
    return ndimage.uniform_filter(image, (2 * radius + 1, 2 * radius + 1, 1), mode=border)


def sharpen(image, border, sigma=1, amount=1, threshold=0):
    difference = image - blur(image, border, sigma)
    return image + amount * difference * (np.abs(difference) >= threshold)


def convolve(image, border, kernel, divisor=1, bias=0, flip=False):
    kernel = np.atleast_2d(kernel)
    if flip:
        # As in ndimage.convolve, the same weight lies on the pixel, which matters at even sizes.
        kernel = np.pad(kernel, [(0, 1 - side % 2) for side in kernel.shape])[::-1, ::-1]
    return correlate(image, kernel, border) / (kernel.sum() if divisor == "sum" else divisor) + bias


def edges(image, border, method="sobel"):
    if method == "laplacian":
        return np.abs(correlate(image, LAPLACIAN, border))
    across = np.outer(GRADIENT_SMOOTHING[method], [-1, 0, 1])
    return np.hypot(correlate(image, across, border), correlate(image, across.T, border))


def emboss(image, border):
    return correlate(image, EMBOSS, border)


def motion(image, border, length, angle=0):
    """Only for odd lengths along an axis."""
    return correlate(image, np.ones({0: (1, length), 90: (length, 1)}[angle]) / length, border)


FUNCTIONS = {function.__name__: function
             for function in (blur, box, sharpen, convolve, edges, emboss, motion)}


def apply(pixels, op, border="nearest", **arguments):
    """For opaque images, which stay opaque. The result is clipped, but not rounded."""
    level = np.iinfo(pixels.dtype).max / 255
    result = FUNCTIONS[op](pixels / level, border, **arguments).clip(0, 255) * level
    if pixels.shape[2] in (2, 4):
        result[..., -1] = pixels[..., -1]
    return result


def random_kernel(height, width, seed=0):
    """Full rank, with both signs and a sum of 1."""
    weights = np.random.default_rng(seed).uniform(-0.4, 1, (height, width))
    weights += (1 - weights.mean()) / 4
    return (weights / weights.sum()).tolist()

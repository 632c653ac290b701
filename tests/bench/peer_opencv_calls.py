"""The calls of the sweep, as a user of OpenCV would write them."""

import math

import cv2
import numpy as np

from operations import EMBOSS, Call, weights_of

BORDER = cv2.BORDER_REPLICATE
WHITE = (255, 255, 255)
MORPHOLOGY = {"erode": cv2.MORPH_ERODE, "dilate": cv2.MORPH_DILATE, "open": cv2.MORPH_OPEN,
              "close": cv2.MORPH_CLOSE, "tophat": cv2.MORPH_TOPHAT, "blackhat": cv2.MORPH_BLACKHAT,
              "gradient": cv2.MORPH_GRADIENT}


def square(radius: float) -> tuple[int, int]:
    return 2 * math.ceil(radius) + 1, 2 * math.ceil(radius) + 1


def gray(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def edges(image: np.ndarray) -> np.ndarray:
    across, down = (cv2.Sobel(image, cv2.CV_32F, *orders, borderType=BORDER)
                    for orders in ((1, 0), (0, 1)))
    return cv2.convertScaleAbs(cv2.magnitude(across, down))


def line_kernel(length: int, degrees: float) -> np.ndarray:
    line = np.zeros((length, length), np.float32)
    line[length // 2] = 1
    turn = cv2.getRotationMatrix2D((length // 2, length // 2), degrees, 1)
    kernel = cv2.warpAffine(line, turn, line.shape)
    return kernel / kernel.sum()


def rotate(image: np.ndarray, degrees: float) -> np.ndarray:
    size = np.array(image.shape[1::-1])
    turn = cv2.getRotationMatrix2D(((size - 1) / 2).tolist(), -degrees, 1)
    frame = np.ceil(np.abs(turn[:, :2]) @ size).astype(int)
    turn[:, 2] += (frame - size) / 2
    return cv2.warpAffine(image, turn, frame.tolist(), borderValue=WHITE)


def pixelate(image: np.ndarray, side: int) -> np.ndarray:
    height, width = image.shape[:2]
    whole = cv2.copyMakeBorder(image, 0, -height % side, 0, -width % side, BORDER)
    means = cv2.resize(whole, None, fx=1 / side, fy=1 / side, interpolation=cv2.INTER_AREA)
    blocks = cv2.resize(means, None, fx=side, fy=side, interpolation=cv2.INTER_NEAREST)
    return blocks[:height, :width]


def scale_hsv(image: np.ndarray, saturation: float) -> np.ndarray:
    colours = cv2.multiply(cv2.cvtColor(image, cv2.COLOR_BGR2HSV), (1, saturation, 1, 1))
    return cv2.cvtColor(colours, cv2.COLOR_HSV2BGR)


def clahe(image: np.ndarray, tiles: int) -> np.ndarray:
    luma, *chroma = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb))
    luma = cv2.createCLAHE(2, (tiles, tiles)).apply(luma)
    return cv2.cvtColor(cv2.merge([luma, *chroma]), cv2.COLOR_YCrCb2BGR)


def gaussian(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma, borderType=BORDER)


def to_levels(floats: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(np.maximum(floats, 0))


def sauvola(image: np.ndarray, side: tuple[int, int]) -> np.ndarray:
    mean = cv2.boxFilter(image, cv2.CV_32F, side)
    spread = cv2.sqrt(np.abs(cv2.sqrBoxFilter(image, cv2.CV_32F, side) - mean * mean))
    return cv2.compare(image.astype(np.float32), mean * (0.8 + spread * (0.2 / 127.5)), cv2.CMP_GT)


def guided(image: np.ndarray, side: tuple[int, int], epsilon: float) -> np.ndarray:
    mean = cv2.boxFilter(image, cv2.CV_32F, side)
    variance = cv2.sqrBoxFilter(image, cv2.CV_32F, side) - mean * mean
    gain = variance / (variance + epsilon * 255 ** 2)
    return to_levels(cv2.blur(gain, side) * image + cv2.blur(mean - gain * mean, side))


def deconvolve(image: np.ndarray, sigma: float, rounds: int) -> np.ndarray:
    estimate = np.full(image.shape, 128, np.float32)
    for _ in range(rounds):
        estimate *= gaussian(image / (gaussian(estimate, sigma) + 1e-6), sigma)
    return to_levels(estimate)


def perspective(image: np.ndarray, corners: np.ndarray, width: int, height: int) -> np.ndarray:
    frame = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (width - 1, height - 1)
    matrix = cv2.getPerspectiveTransform(corners.astype(np.float32), frame.astype(np.float32))
    return cv2.warpPerspective(image, matrix, (width, height), borderValue=WHITE)


def perform(image: np.ndarray, call: Call) -> np.ndarray:
    rows, columns = image.shape[:2]
    match call.words():
        case ["box", radius]:
            return cv2.blur(image, square(int(radius)), borderType=BORDER)
        case ["sharpen", sigma]:
            soft = cv2.GaussianBlur(image, square(3 * float(sigma)), float(sigma),
                                    borderType=BORDER)
            return cv2.addWeighted(image, 2, soft, -1, 0)
        case ["edges"]:
            return edges(image)
        case ["emboss"]:
            return cv2.filter2D(image, -1, EMBOSS, borderType=BORDER)
        case ["motion", length, degrees]:
            kernel = line_kernel(int(length), float(degrees))
            return cv2.filter2D(image, -1, kernel, borderType=BORDER)
        case [name, radius] if name in MORPHOLOGY:
            return cv2.morphologyEx(image, MORPHOLOGY[name], np.ones(square(int(radius)), np.uint8))
        case ["dilate", radius, "shape=disc"]:
            squares = np.arange(-int(radius), int(radius) + 1) ** 2
            return cv2.dilate(image, (squares + squares[:, None] <= squares[0]).astype(np.uint8))
        case ["dog", sigma, other_sigma]:
            return cv2.subtract(gaussian(image, float(sigma)), gaussian(image, float(other_sigma)))
        case ["laplace"]:
            return cv2.Laplacian(image, -1, borderType=BORDER)
        case ["laplace", sigma]:
            return cv2.Laplacian(gaussian(image, float(sigma)), -1, borderType=BORDER)
        case ["binarize", "mean", radius]:
            return cv2.adaptiveThreshold(gray(image), 255, cv2.ADAPTIVE_THRESH_MEAN_C,
                                         cv2.THRESH_BINARY, 2 * int(radius) + 1, 10)
        case ["binarize", "sauvola", radius]:
            return sauvola(gray(image), square(int(radius)))
        case ["guided", radius, epsilon]:
            return guided(image, square(int(radius)), float(epsilon))
        case ["deconvolve", sigma, rounds]:
            return deconvolve(image, float(sigma), int(rounds))
        case ["levels", low, high]:
            line = np.interp(range(256), [int(low), int(high)], [0, 255])
            return cv2.LUT(image, line.round().astype(np.uint8))
        case ["perspective", corners, width, height]:
            return perspective(image, weights_of(corners).reshape(4, 2), int(width), int(height))
        case ["centercrop", side, short]:
            kept = min(rows, columns) * int(side) // int(short)
            middle = perform(image, Call(f"crop:{kept}:{kept}"))
            return cv2.resize(middle, (int(side), int(side)), interpolation=cv2.INTER_AREA)
        case ["bilateral", sigma, colour_sigma]:
            return cv2.bilateralFilter(image, square(2 * float(sigma))[0], float(colour_sigma),
                                       float(sigma), borderType=BORDER)
        case ["resize", width]:
            method = cv2.INTER_AREA if int(width) < columns else cv2.INTER_CUBIC
            size = int(width), round(rows * int(width) / columns)
            return cv2.resize(image, size, interpolation=method)
        case ["crop", width, height]:
            left, top = (columns - int(width)) // 2, (rows - int(height)) // 2
            return image[top:top + int(height), left:left + int(width)]
        case ["pad", margin]:
            return cv2.copyMakeBorder(image, *4 * [int(margin)], cv2.BORDER_CONSTANT, value=WHITE)
        case ["rotate", "90"]:
            return cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE)
        case ["rotate", degrees]:
            return rotate(image, float(degrees))
        case ["flip", axis]:
            return cv2.flip(image, int(axis == "horizontal"))
        case ["pixelate", side]:
            return pixelate(image, int(side))
        case ["grayscale"]:
            return gray(image)
        case ["adjust", brightness]:
            return cv2.convertScaleAbs(image, alpha=float(brightness))
        case ["adjust", brightness, "1", saturation]:
            return scale_hsv(cv2.convertScaleAbs(image, alpha=float(brightness)), float(saturation))
        case ["matrix", weights]:
            return cv2.transform(image, np.flip(weights_of(weights)).copy())
        case ["invert"]:
            return cv2.bitwise_not(image)
        case ["equalize"]:
            return cv2.merge([cv2.equalizeHist(plane) for plane in cv2.split(image)])
        case ["autocontrast"]:
            return cv2.merge([cv2.normalize(plane, plane, 0, 255, cv2.NORM_MINMAX)
                              for plane in cv2.split(image)])
        case ["clahe", tiles]:
            return clahe(image, int(tiles))
        case ["threshold", "otsu"]:
            return cv2.threshold(gray(image), 0, 255, cv2.THRESH_OTSU)[1]
        case ["threshold", level]:
            return cv2.threshold(gray(image), int(level) - 1, 255, cv2.THRESH_BINARY)[1]
    raise NotImplementedError("it has no such operation")

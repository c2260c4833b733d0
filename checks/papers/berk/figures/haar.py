"""Signals that are sparse in the Haar basis: a staircase, and a phantom made of rectangles."""

import numpy as np
import pywt

from numerics.problem import Array

_RECTANGLES = [  # top, bottom, left and right in eightieths of the side, and the grey that is painted over them
    (4, 76, 12, 68, 1.0),
    (8, 73, 15, 65, 0.2),
    (16, 32, 32, 48, 0.3),
    (26, 56, 24, 35, 0.0),
    (30, 52, 45, 53, 0.0),
    (34, 38, 38, 42, 0.3),
    (42, 46, 38, 42, 0.3),
    (62, 64, 34, 38, 0.3),
    (62, 64, 40, 42, 0.3),
    (62, 66, 44, 46, 0.3),
]


def phantom(side: int) -> Array:
    """Rectangles laid out like the ellipses of Shepp and Logan's head. The paper does not define its own."""
    image = np.zeros((side, side))
    for *edges, grey in _RECTANGLES:
        top, bottom, left, right = (edge * side // 80 for edge in edges)
        image[top:bottom, left:right] = grey
    return image


def coefficients(image: Array) -> Array:
    """Of the deepest transform, coarsest first. Levels of odd size are padded, so they can outnumber the pixels."""
    coarsest, *levels = pywt.wavedec2(image, "haar")
    flat = np.concatenate([block.ravel() for block in [coarsest, *(block for level in levels for block in level)]])
    return np.where(np.abs(flat) > 1e-12, flat, 0.0)


def images(x: Array, side: int) -> Array:
    """The image of each row of coefficients."""
    sides = [len(level[0]) for level in pywt.wavedec2(np.zeros((side, side)), "haar")[1:]]
    coarsest, *levels = np.split(x, np.cumsum([sides[0] ** 2, *(3 * n * n for n in sides[:-1])]), axis=1)
    details = [tuple(level.reshape(-1, 3, n, n).swapaxes(0, 1)) for level, n in zip(levels, sides, strict=True)]
    return pywt.waverec2([coarsest.reshape(-1, sides[0], sides[0]), *details], "haar")


def waves(x: Array) -> Array:
    """The 1-D signal of each row of coefficients. Their number is a power of two, so this is an isometry."""
    return pywt.waverec(np.split(x, 2 ** np.arange(x.shape[1].bit_length() - 1), axis=1), "haar")

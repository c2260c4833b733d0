"""One proximal step of a sum of block lengths, compiled. It is exact however large the signal is against the noise."""

import math

import numpy as np

from numerics.compiled.jit import inner
from numerics.problem import Array


@inner
def step(
    v: Array,
    u: Array,
    block: int,
    nonnegative: bool,
    level: bool,
    room: bool,
    goal: float,
    t: float,
    w: Array,
    h: Array,
) -> tuple[float, float]:
    """Set h = prox(u + v, t) − u, where u is zero past its end, and return t and the divergence of the prox.

    The `goal` is f(u + h) − f(u) if `level`, ‖v − h‖² if `room`, and else t. Newton's method meets it exactly from
    the guess t, since those are piecewise linear in t and t². `w` is scratch space with an entry for each block.
    """
    head, blocks, negative = len(u) // block, len(w), 0.0
    sizes, growth = np.zeros(head), np.zeros(head)
    for j in range(head):
        own = cross = whole = 0.0
        for i in range(j * block, (j + 1) * block):
            own += u[i] * u[i]
            cross += v[i] * (2 * u[i] + v[i])
            whole += (u[i] + v[i]) ** 2
        sizes[j], w[j] = math.sqrt(own), math.sqrt(whole)
        growth[j] = cross / (w[j] + sizes[j]) if cross else 0.0
        if nonnegative and u[j] + v[j] < 0:
            w[j], negative = 0.0, negative + whole
    rest, tail = w[head:], v[len(u) :]
    if nonnegative:
        for j in range(len(rest)):
            rest[j] = max(tail[j], 0.0)
            negative += min(tail[j], 0.0) ** 2
    elif block == 1:
        for j in range(len(rest)):
            rest[j] = abs(tail[j])
    else:
        for j in range(len(rest)):
            whole = 0.0
            for i in range(j * block, (j + 1) * block):
                whole += tail[i] * tail[i]
            rest[j] = math.sqrt(whole)

    t, last = (t if level or room else goal), -1.0
    for rounds in range(blocks + 3):
        count = above = below = 0.0
        for j in range(len(rest)):
            count += 1.0 if rest[j] > t else 0.0
            above += rest[j] if rest[j] > t else 0.0
            below += 0.0 if rest[j] > t else rest[j] * rest[j]
        for j in range(head):
            count += 1.0 if w[j] > t else 0.0
            above += growth[j] if w[j] > t else -sizes[j]
            below += 0.0 if w[j] > t else w[j] * w[j]
        # After its first step the method only raises t, so a count that does not fall marks the root.
        if not (level or room) or count == last or (rounds > 1 and count > last) or (rounds > 0 and count == 0):
            break
        if count == 0:
            t = 0.0
        elif level:
            t = max((above - goal) / count, 0.0)
        else:
            t = math.sqrt(max((goal - negative - below) / count, 0.0))
        last = count

    divergence = count
    if block == 1:
        out = h[len(u) :]
        for j in range(len(rest)):
            out[j] = tail[j] - math.copysign(t, tail[j]) if rest[j] > t else 0.0
    for j in range(head if block == 1 else blocks):
        active = w[j] > t
        divergence += (block - 1) * (1 - t / w[j]) if active else 0.0
        for i in range(j * block, (j + 1) * block):
            origin = u[i] if j < head else 0.0
            h[i] = v[i] - t * ((origin + v[i]) / w[j]) if active else -origin
    return t, divergence

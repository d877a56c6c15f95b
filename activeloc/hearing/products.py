"""Small matrix products. BLAS gains little at this size, and its threads would spin."""

from numpy import float32

from activeloc.arrays import Floats, Integers
from activeloc.compiled import compiled
from activeloc.hearing.spectra import BINS


@compiled
def add_product(left: Floats, right: Floats, out: Floats) -> None:
    """out += left @ right, in blocks of 2 by 4."""
    for row in range(0, len(out), 2):
        for k in range(0, len(right), 4):
            a, b, c, d = four(left[row], k)
            p, q, r, s = four(left[row + 1], k)
            for f in range(BINS):
                w, x, y, z = right[k, f], right[k + 1, f], right[k + 2, f], right[k + 3, f]
                out[row, f] += a * w + b * x + c * y + d * z
                out[row + 1, f] += p * w + q * x + r * y + s * z


@compiled
def four(values: Floats, k: int) -> tuple[float, float, float, float]:
    return values[k], values[k + 1], values[k + 2], values[k + 3]


@compiled
def put_product(matrix: Floats | Integers, vector: Floats, out: Floats) -> None:
    """out = matrix @ vector, four rows at a time."""
    for row in range(0, len(matrix), 4):
        a = b = c = d = float32(0)
        for index in range(len(vector)):
            a += matrix[row, index] * vector[index]
            b += matrix[row + 1, index] * vector[index]
            c += matrix[row + 2, index] * vector[index]
            d += matrix[row + 3, index] * vector[index]
        out[row], out[row + 1], out[row + 2], out[row + 3] = a, b, c, d

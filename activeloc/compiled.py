"""Numba, set up once for the few loops that run on every bin or grid cell."""

from collections.abc import Callable
from functools import partial
from typing import cast

import numba

# Free to reorder sums, which lets loops use SIMD, but never to assume that numbers are finite.
_LIBERTIES = {"reassoc", "contract", "arcp", "nsz", "afn"}


def compiled[Function: Callable[..., object]](function: Function, nogil: bool = False) -> Function:
    """Compile on first use, and keep the machine code on disk for later runs."""
    # A callee that is not inlined is rounded one way when just compiled, and another from disk.
    options = {"fastmath": _LIBERTIES, "forceinline": True, "no_cfunc_wrapper": True}
    jit = partial(numba.njit, function, error_model="numpy", nogil=nogil, **options)
    try:
        return cast(Function, jit(cache=True))
    except RuntimeError:  # a read-only system has nowhere to keep it
        return cast(Function, jit())


def compiled_nogil[Function: Callable[..., object]](function: Function) -> Function:
    """Other threads run meanwhile. Not for short calls, which would then queue for their turn."""
    return compiled(function, nogil=True)

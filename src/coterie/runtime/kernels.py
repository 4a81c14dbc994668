"""How Python functions become machine code.

Kernels take arrays, scalars and named tuples of those. They release the GIL, check no bounds and
see no signals, so their callers validate first and hand them work in slices. They cannot allocate:
that frees them of reference counts, which slow hot loops and make threads contend.
"""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from coterie.runtime.sources import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

# Casts for kernels, whose results count as `int` in annotations. Each integer type that a helper is
# called with compiles it again, and so does each literal.
uint32: Callable[[Any], int] = np.uint32  # type: ignore[assignment]
int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, and keep the code on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    # Numba names its files after the function, and would miss a change to a helper in another.
    name = function.__qualname__
    function.__qualname__ += "-" + source_digest(function.__module__)
    with contextlib.suppress(RuntimeError):  # no writable folder: compile in each process
        compiled.enable_caching()
    function.__qualname__ = name
    return compiled


def inlined(function: Function) -> Function:
    """Make `function` a helper that only kernels may call, and that costs them no call."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """`prefetch(array, index)` starts loading `array[index]`. It is safe out of bounds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        view = context.make_array(array)(context, builder, arguments[0])
        position = context.cast(builder, arguments[1], index, numba.intp)
        if array.ndim == 2:
            position = builder.mul(position, builder.extract_value(view.shape, 1))
        address = builder.bitcast(builder.gep(view.data, [position]), cgutils.voidptr_t)
        word = ir.IntType(32)
        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
        for_reading, into_nearest_cache, as_data = word(0), word(3), word(1)
        builder.call(hint, [address, for_reading, into_nearest_cache, as_data])

    return numba.void(array, index), generate


prefetch = intrinsic(_prefetch)

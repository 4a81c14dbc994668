"""Reading text in kernels eight letters at a time, which spares a loop of unpredictable length."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from coterie.graph.arrow import Bytes
from coterie.runtime.kernels import inlined


@inlined
def word_of(letters: Bytes, first: int, stop: int) -> np.uint64:
    """From one to eight letters, with the last in the highest byte and zeros below the first."""
    spare = np.uint64(64 - 8 * (stop - first))
    if stop >= 8:
        return _load(letters, stop - 8) >> spare << spare
    word = np.uint64(0)
    for at in range(first, stop):
        word = word >> np.uint64(8) | np.uint64(letters[at]) << np.uint64(56)
    return word


def _load_word(typing_context: Any, letters: Any, at: Any) -> Any:
    """`_load(letters, at)` is the little-endian word from `at` on, which needs no alignment."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(letters)(context, builder, arguments[0]).data
        to_word = context.get_value_type(types.uint64).as_pointer()
        return builder.load(builder.bitcast(builder.gep(data, arguments[1:]), to_word), align=1)

    return types.uint64(letters, types.int64), generate


_load: Callable[[Bytes, int], np.uint64] = intrinsic(_load_word)

"""Sets of small numbers as rows of 64-bit words, for use inside kernels.

Sets that meet in one operation have the same number of words. The target may be an operand.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils, imputils
from numba.extending import intrinsic, lower_builtin, models, register_model
from numpy.typing import NDArray

from coterie.runtime.arrays import Flags
from coterie.runtime.kernels import inlined

Bits = NDArray[np.uint64]  # one set, or a matrix with a set in each row

WORD = 64


def _popcount(typing_context: Any, word: Any) -> Any:
    """`popcount(word)` is the number of bits that are set."""
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


class _OnesType(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("ones", types.int64)


@register_model(_OnesType)
class _OnesModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        fields = [
            ("words", types.CPointer(types.uint64)),
            ("size", types.int64),
            ("index", types.EphemeralPointer(types.int64)),
            ("unread", types.EphemeralPointer(types.uint64)),
        ]
        super().__init__(manager, kind, fields)


def _ones(typing_context: Any, bits: Any) -> Any:
    """`for member in ones(bits)` ascends through a set. It may miss changes made meanwhile."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(bits)(context, builder, arguments[0])
        state = context.make_helper(builder, signature.return_type)
        state.words, state.size = array.data, array.nitems
        state.index = cgutils.alloca_once_value(builder, cgutils.intp_t(-1))
        state.unread = cgutils.alloca_once_value(builder, cgutils.intp_t(0))
        return state._getvalue()

    return (_OnesType()(bits), generate) if (bits.ndim, bits.layout) == (1, "C") else None


def _next_one(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    state, number = context.make_helper(builder, signature.args[0], arguments[0]), cgutils.intp_t
    test, advance, fetch, emit, end = (builder.append_basic_block() for _ in range(5))
    result.set_exhausted()
    builder.branch(test)
    with builder.goto_block(test):
        unread = builder.load(state.unread)
        builder.cbranch(cgutils.is_null(builder, unread), advance, emit)
    with builder.goto_block(advance):
        index = builder.add(builder.load(state.index), number(1))
        builder.store(index, state.index)
        builder.cbranch(builder.icmp_signed("<", index, state.size), fetch, end)
    with builder.goto_block(fetch):
        builder.store(builder.load(builder.gep(state.words, [index])), state.unread)
        builder.branch(test)
    with builder.goto_block(emit):
        base = builder.mul(builder.load(state.index), number(WORD))
        member = builder.or_(base, builder.cttz(unread, cgutils.true_bit))
        builder.assume(builder.icmp_signed(">=", member, number(0)))  # spares indexing a check
        builder.store(builder.and_(unread, builder.sub(unread, number(1))), state.unread)
        result.set_valid()
        result.yield_(member)
        builder.branch(end)
    builder.position_at_end(end)


lower_builtin("iternext", _OnesType)(imputils.iternext_impl(imputils.RefType.UNTRACKED)(_next_one))
popcount: Callable[[Any], int] = intrinsic(_popcount)
ones: Callable[[Bits], Iterator[int]] = intrinsic(_ones)


def words_for(count: int) -> int:
    """How many words hold the numbers below `count`."""
    return (count + WORD - 1) // WORD


def unpacked(bits: Bits, count: int) -> Flags:
    """Whether each number below `count` is a member. This is for use outside kernels."""
    octets = bits.astype("<u8", copy=False).view(np.uint8)
    return np.unpackbits(octets, count=count, bitorder="little").view(np.bool_)


@inlined
def bit(member: int) -> np.uint64:
    """`member`'s bit within its word."""
    return np.uint64(1) << np.uint64(member & 63)


@inlined
def has(bits: Bits, member: int) -> bool:
    return (bits[np.uint64(member >> 6)] & bit(member)) != 0


@inlined
def add(bits: Bits, member: int) -> None:
    bits[np.uint64(member >> 6)] |= bit(member)


@inlined
def discard(bits: Bits, member: int) -> None:
    bits[np.uint64(member >> 6)] &= ~bit(member)


@inlined
def lowest(bits: Bits) -> int:
    """The least member, or −1 if there is none."""
    for member in ones(bits):
        return member
    return -1


@inlined
def fill(bits: Bits, count: int) -> None:
    """Make `bits` the numbers below `count`."""
    for word in range(bits.size):
        left = count - word * WORD
        bits[word] = 0 if left <= 0 else -1 if left >= WORD else (1 << left) - 1


@inlined
def clear(bits: Bits) -> None:
    for word in range(bits.size):
        bits[word] = 0


@inlined
def size_of(bits: Bits) -> int:
    total = 0
    for word in range(bits.size):
        total += popcount(bits[word])
    return total


@inlined
def count_common(first: Bits, second: Bits) -> int:
    total = 0
    for word in range(first.size):
        total += popcount(first[word] & second[word])
    return total


@inlined
def assign(target: Bits, source: Bits) -> None:
    for word in range(target.size):
        target[word] = source[word]


@inlined
def intersect(target: Bits, first: Bits, second: Bits) -> None:
    for word in range(target.size):
        target[word] = first[word] & second[word]


@inlined
def subtract(target: Bits, first: Bits, second: Bits) -> None:
    for word in range(target.size):
        target[word] = first[word] & ~second[word]


@inlined
def unite(target: Bits, first: Bits, second: Bits) -> None:
    for word in range(target.size):
        target[word] = first[word] | second[word]


@inlined
def least_linked(near: Bits, nodes: Bits, others: Bits) -> int:
    """The one of `nodes` whose row of `near` has the fewest of `others`, or −1 if there is none."""
    weakest, least = -1, len(near) + 1
    for node in ones(nodes):
        count = count_common(near[node], others)
        if count < least:
            weakest, least = node, count
    return weakest

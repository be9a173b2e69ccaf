"""The processor's bit instructions, raw pointers and hashing, for kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from relmine.kernels import inlined

Array = NDArray[Any]

ZERO = np.uint64(0)
ONE = np.uint64(1)
# Numba compiles a callee anew for each width of integer that it is passed, and for each literal.
int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]


def _bit_count(instruction: str) -> Any:
    def typed(_: Any, word: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            zero_is_undefined = [] if instruction == "ctpop" else [context.get_constant(types.boolean, True)]
            return getattr(builder, instruction)(arguments[0], *zero_is_undefined)

        return (types.int64(word), emit) if word.bitwidth == 64 else None

    typed.__name__ = instruction
    return intrinsic(typed)


def _pointer(_: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return (types.CPointer(array.dtype)(array), emit) if array.layout == "C" else None


popcount = _bit_count("ctpop")
trailing_zeros = _bit_count("cttz")
leading_zeros = _bit_count("ctlz")
# Indexing an array tests for a negative index each time, which also stops loops from being vectorised.
# The array must outlive its pointer, so take pointers only to a function's arguments.
pointer: Any = intrinsic(_pointer)


@inlined
def mix(first: Any, second: Any) -> Any:
    """A 64-bit hash of an ordered pair of integers."""
    value = np.uint64(first) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(second) + ONE
    value = (value ^ (value >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    value = (value ^ (value >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return value ^ (value >> np.uint64(32))


@inlined
def seek(ascending: Any, first: int, last: int, wanted: int) -> int:
    """The first position in [first, last) whose value is at least `wanted`, or `last`."""
    low, high = int64(first), int64(last)
    while high - low > 8:
        middle = (low + high) >> 1
        if ascending[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    while low < high and ascending[low] < wanted:
        low += 1
    return low

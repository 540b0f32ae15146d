"""Machine instructions that Numba has no names for. LLVM turns each into the best that the processor offers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def _lowest_bit(_: Any, word: Any) -> Any:
    """`lowest_bit(word)` is the position of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 0))

    return types.int64(types.uint64), generate


def _popcount(_: Any, word: Any) -> Any:
    """`popcount(word)` is the number of bits that are set."""
    return types.int64(types.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


def _add_product(_: Any, array: Any, index: Any, a: Any, b: Any) -> Any:
    """`add_product(array, index, a, b)` adds a * b to one of the 128-bit numbers that an int64 array is read as."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        data = context.make_array(array)(context, builder, arguments[0]).data
        place = builder.gep(builder.bitcast(data, wide.as_pointer()), [arguments[1]])
        product = builder.mul(builder.sext(arguments[2], wide), builder.sext(arguments[3], wide))
        builder.store(builder.add(builder.load(place, align=8), product), place, align=8)
        return context.get_dummy_value()

    return types.void(array, types.int64, types.int64, types.int64), generate


def _add_in_any_order(_: Any, a: Any, b: Any) -> Any:
    """`add_in_any_order(a, b)` is a + b, in a running sum that may be kept in several parts."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(*arguments, flags=["reassoc"])

    return types.float64(types.float64, types.float64), generate


def _multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """`multiply_add(a, b, c)` is a * b + c, in one instruction where the processor has it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(builder.fmul(*arguments[:2], flags=["contract"]), arguments[2], flags=["contract"])

    return types.float64(types.float64, types.float64, types.float64), generate


multiply_add = intrinsic(_multiply_add)
add_in_any_order = intrinsic(_add_in_any_order)
lowest_bit = intrinsic(_lowest_bit)
popcount = intrinsic(_popcount)
add_product = intrinsic(_add_product)

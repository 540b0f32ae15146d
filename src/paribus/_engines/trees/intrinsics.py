"""Machine instructions that Numba has no names for. LLVM turns each into the best that the processor offers.

Some work on a line: the eight words of a bitset that fill a cache line, as one value with `&`, `|` and `^`. A plain
loop over words is vectorised too, but is slower where it is as short as a block's bitset.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LINE_WORDS = 8

_VECTOR = ir.VectorType(ir.IntType(64), LINE_WORDS)
_BYTES = ir.VectorType(ir.IntType(8), 8 * LINE_WORDS)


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


class _LineType(types.Type):  # type: ignore[misc]
    """Eight words. A line may also hold a count in each byte, which `+` adds."""


_LINE = _LineType("Line")
register_model(_LineType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


def _call(builder: Any, name: str, result: Any, vector: Any) -> Any:
    kind, name = ir.FunctionType(result, [vector.type]), f"llvm.{name}.v{vector.type.count}{vector.type.element}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [vector])


def _load(_: Any, words: Any, line: Any) -> Any:
    """`load(words, line)` is that line of a contiguous array."""
    return _LINE(words, types.int64), lambda *given: given[1].load(_address(*given), align=8)


def _store(_: Any, words: Any, line: Any, value: Any) -> Any:
    """`store(words, line, value)` writes it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)
        return context.get_dummy_value()

    return types.void(words, types.int64, _LINE), generate


def _zeros(_: Any) -> Any:
    return _LINE(), lambda *_: ir.Constant(_VECTOR, None)


def _popcounts(_: Any, line: Any) -> Any:
    """`popcounts(line)` is the number of bits that are set in each byte. Up to 31 such lines can be added."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(_call(builder, "ctpop", _BYTES, builder.bitcast(arguments[0], _BYTES)), _VECTOR)

    return _LINE(_LINE), generate


def _total(_: Any, line: Any) -> Any:
    """`total(line)` is the sum of its bytes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = builder.zext(builder.bitcast(arguments[0], _BYTES), ir.VectorType(ir.IntType(32), _BYTES.count))
        return builder.zext(_call(builder, "vector.reduce.add", ir.IntType(32), wide), _VECTOR.element)

    return types.int64(_LINE), generate


def _occupied(_: Any, line: Any) -> Any:
    """`occupied(line)` has a bit for each word that isn't zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.icmp_unsigned("!=", arguments[0], ir.Constant(_VECTOR, None))
        return builder.zext(builder.bitcast(flags, ir.IntType(LINE_WORDS)), _VECTOR.element)

    return types.uint64(_LINE), generate


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: _LINE if a == b == _LINE else None)
    lower_builtin(operation, _LineType, _LineType)(lambda _, builder, __, lines: getattr(builder, instruction)(*lines))


_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.add, "add")
load, store, zeros, popcounts, total, occupied = map(intrinsic, (_load, _store, _zeros, _popcounts, _total, _occupied))

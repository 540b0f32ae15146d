"""A cache line of a bitset as one value, with `&`, `|` and `^`. LLVM fits it to the widest registers that there are.

A plain loop over words is vectorised too, but is slower where it is as short as a block's bitset.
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

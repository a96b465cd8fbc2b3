"""Explicit 16-wide vectors for kernels, since Numba's own vectoriser does poorly on short loops.

LLVM maps a vector onto whatever registers the processor has. Vectors take +, - and *, with each
other and with a scalar on the right. Offsets count elements from the start of a contiguous array,
and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from ordina.linalg.memory import CACHE_LINE

LANES = 16

intrinsic: Any = extending.intrinsic  # its own types do not describe how kernels call the result


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int = LANES) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(name=f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, target: Any) -> Any:
    """A pointer to `target` at the array and offset that lead the arguments."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    pointer = context.get_value_type(target).as_pointer()
    return builder.bitcast(builder.gep(data, [arguments[1]]), pointer)


def _line(array: Any) -> Vector:
    return Vector(array.dtype, 8 * CACHE_LINE // array.dtype.bitwidth)


def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _address(context, builder, signature, arguments, signature.return_type)
    return builder.load(address, align=1)


def _as_vector(context: Any, builder: Any, value: Any, source: Any, target: Vector) -> Any:
    if isinstance(source, Vector):
        return value
    empty = ir.Constant(context.get_value_type(target), ir.Undefined)
    scalar = context.cast(builder, value, source, target.dtype)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), target.lanes)(None))


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """The vector that starts at `offset`."""
    return Vector(array.dtype)(array, types.intp), _load


@intrinsic
def load_row(typing: Any, array: Any, row: Any, lanes: Any) -> Any:
    """A row of an array that is as wide as the tuple `lanes` is long: a length is a type."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        offset = builder.mul(arguments[1], arguments[1].type(len(lanes)))
        return _load(context, builder, signature, [arguments[0], offset])

    return Vector(array.dtype, len(lanes))(array, types.intp, lanes), build


@intrinsic
def zero_row(typing: Any, array: Any, lanes: Any) -> Any:
    """Such a row, of zeros."""
    row = Vector(array.dtype, len(lanes))
    return row(array, lanes), lambda context, *_: context.get_value_type(row)(None)


@intrinsic
def load_line(typing: Any, array: Any, offset: Any) -> Any:
    """A vector as wide as a cache line: 16 of float32, or 8 of float64."""
    return _line(array)(array, types.intp), _load


@intrinsic
def zero_line(typing: Any, array: Any) -> Any:
    """Such a vector, of zeros."""
    return _line(array)(array), lambda context, *_: context.get_value_type(_line(array))(None)


@intrinsic
def load_one(typing: Any, array: Any, offset: Any) -> Any:
    """The element at `offset`."""
    return array.dtype(array, types.intp), _load


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start fetching the cache line at `offset`, which may lie past the array's end."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, number = (
            _address(context, builder, signature, arguments, types.int8),
            ir.IntType(32),
        )
        shape = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, number(0), number(2), number(1)])  # read, into L2, data

    return types.none(array, types.intp), build


@intrinsic
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write a vector at `offset`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(
            arguments[2], _address(context, builder, signature, arguments, vector), align=1
        )

    return types.none(array, types.intp, vector), build


@intrinsic
def splat(typing: Any, array: Any, scalar: Any) -> Any:
    """A vector of the array's dtype with `scalar` in every lane."""
    vector = Vector(array.dtype)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_vector(context, builder, arguments[1], scalar, vector)

    return vector(array, scalar), build


def _define(symbol: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def lanewise(typing: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            other = _as_vector(context, builder, arguments[1], right, left)
            return getattr(builder, instruction)(arguments[0], other, flags=("contract",))

        return left(left, right), build

    @overload(symbol, strict=False)
    def for_vectors(left: Any, right: Any) -> Any:
        if isinstance(left, Vector) and (right == left or isinstance(right, types.Number)):
            return lambda left, right: lanewise(left, right)
        return None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")

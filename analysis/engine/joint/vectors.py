"""Operations on rows of C-ordered arrays, for numba kernels.

Left to itself the compiler vectorises only loops much longer than a row of topic weights, and cannot know
which row comes next: with plain loops a fit of 25,000 posts and 26 topics takes a third longer.
Rows of weights are float32, padded with zeros to a multiple of `LANES`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import NDArray

LANES = 8

# Numba passes the first argument itself, which its type hints do not say.
intrinsic: Any = extending.intrinsic

_LINE = 64
_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def padded(matrix: NDArray[np.floating]) -> NDArray[np.float32]:
    """A float32 copy with columns of zeros up to a multiple of `LANES`."""
    shape = (len(matrix), -(-matrix.shape[1] // LANES) * LANES)
    # Starting on a cache line's edge keeps each row on as few lines as can be.
    spare = np.zeros(shape[0] * shape[1] + _LINE // 4, np.float32)
    skipped = -spare.ctypes.data % _LINE // 4
    wide = spare[skipped : skipped + shape[0] * shape[1]].reshape(shape)
    wide[:, : matrix.shape[1]] = matrix
    return wide


def _row(context: Any, builder: Any, signature: Any, values: Any, position: int) -> tuple[Any, Any]:
    """The address of the row that two arguments name, an array and an index, and its count of vectors."""
    kind = signature.args[position]
    array = context.make_array(kind)(context, builder, values[position])
    index = context.cast(builder, values[position + 1], signature.args[position + 1], types.intp)
    width = builder.extract_value(array.shape, 1) if kind.ndim == 2 else index.type(1)
    address = builder.gep(array.data, [builder.mul(index, width)])
    return builder.bitcast(address, _VECTOR.as_pointer()), builder.udiv(width, width.type(LANES))


def _load(builder: Any, row: Any, index: Any) -> Any:
    return builder.load(builder.gep(row, [index]), align=4)


def _shuffled(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, LANES), lanes))


@intrinsic
def dot(typing: Any, left: Any, i: Any, right: Any, j: Any) -> Any:
    """`left[i] @ right[j]`"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, count = _row(context, builder, signature, values, 0)
        second, _ = _row(context, builder, signature, values, 2)
        total = cgutils.alloca_once_value(builder, ir.Constant(_VECTOR, None))
        with cgutils.for_range(builder, count) as loop:
            product = builder.fmul(_load(builder, first, loop.index), _load(builder, second, loop.index))
            builder.store(builder.fadd(builder.load(total), product), total)
        sums = builder.load(total)
        for distance in (4, 2, 1):
            sums = builder.fadd(sums, _shuffled(builder, sums, [lane ^ distance for lane in range(LANES)]))
        return builder.extract_element(sums, _INT(0))

    return types.float32(left, i, right, j), generate


@intrinsic
def add_scaled(typing: Any, target: Any, i: Any, source: Any, j: Any, scale: Any) -> Any:
    """`target[i] += source[j] * scale`"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        into, count = _row(context, builder, signature, values, 0)
        added, _ = _row(context, builder, signature, values, 2)
        scales = builder.insert_element(ir.Constant(_VECTOR, None), values[4], _INT(0))
        scales = _shuffled(builder, scales, [0] * LANES)
        with cgutils.for_range(builder, count) as loop:
            product = builder.fmul(_load(builder, added, loop.index), scales)
            total = builder.fadd(_load(builder, into, loop.index), product)
            builder.store(total, builder.gep(into, [loop.index]), align=4)

    return types.void(target, i, source, j, types.float32), generate


@intrinsic
def prefetch(typing: Any, array: Any, i: Any) -> Any:
    """Start to bring the 128 bytes from `array[i]` on into the cache. Harmless past the array's end."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        row, _ = _row(context, builder, signature, values, 0)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in (0, _LINE):
            address = builder.gep(builder.bitcast(row, cgutils.voidptr_t), [_INT(offset)])
            builder.call(function, [address, _INT(0), _INT(3), _INT(1)])

    return types.void(array, i), generate

"""The compiled form of the vectors of `simd`.

numba vectorizes loops but not straight-line code, so it would process a short row as scalars.
LLVM splits the vectors defined here to fit the registers of any processor.
"""

import operator
from collections.abc import Callable

from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typing.templates import Signature
from numba.extending import lower_builtin, models, register_model, type_callable

from . import simd

type Instruction = Callable[[ir.IRBuilder, ir.Value, ir.Value], ir.Value]


class VectorType(types.Type):
    def __init__(self, dtype: types.Number) -> None:
        self.dtype = dtype
        super().__init__(name=f"Vector({dtype})")


@register_model(VectorType)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, vector_type: VectorType) -> None:
        element_type = manager.lookup(vector_type.dtype).get_value_type()
        lane_count = simd.LANE_COUNTS[vector_type.dtype.name]
        super().__init__(manager, vector_type, ir.VectorType(element_type, lane_count))


def _declare_return_type(func: Callable[..., object], infer: Callable[..., object]) -> None:
    """Declare that `func` returns ``infer(*argument_types)``. None means: no such overload."""
    type_callable(func)(lambda context: infer)


_declare_return_type(simd.load_vector, lambda vectors, row: VectorType(vectors.dtype))
_declare_return_type(simd.store_vector, lambda vectors, row, vector: types.none)
_declare_return_type(simd.has_nonzero_lane, lambda vector: types.boolean)


def _emit_row_pointer(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
) -> ir.Value:
    """Return the address of ``vectors[row]``, which are the first two of `args`."""
    array_type, row_type = signature.args[:2]
    pointer_type = context.get_value_type(VectorType(array_type.dtype)).as_pointer()
    data = context.make_array(array_type)(context, builder, args[0]).data
    row = context.cast(builder, args[1], row_type, types.intp)
    return builder.gep(builder.bitcast(data, pointer_type), [row])


@lower_builtin(simd.load_vector, types.Array, types.Integer)
def _emit_load(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
) -> ir.Value:
    return builder.load(_emit_row_pointer(context, builder, signature, args), align=1)


@lower_builtin(simd.store_vector, types.Array, types.Integer, VectorType)
def _emit_store(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
) -> ir.Value:
    builder.store(args[2], _emit_row_pointer(context, builder, signature, args), align=1)
    return context.get_dummy_value()


@lower_builtin(simd.has_nonzero_lane, VectorType)
def _emit_nonzero_test(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
) -> ir.Value:
    [vector] = args
    compare = builder.icmp_unsigned if _is_integer_vector(vector) else builder.fcmp_unordered
    is_nonzero = compare("!=", vector, ir.Constant(vector.type, None))
    mask = builder.bitcast(is_nonzero, ir.IntType(vector.type.count))
    return builder.icmp_unsigned("!=", mask, mask.type(0))


def _is_integer_vector(vector: ir.Value) -> bool:
    return isinstance(vector.type.element, ir.IntType)


def _emit_addition(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    return builder.add(left, right) if _is_integer_vector(left) else builder.fadd(left, right)


def _emit_greater_than(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    return builder.uitofp(builder.fcmp_ordered(">", left, right), left.type)


def _define_operator(python_operator: Callable[..., object], instruction: Instruction) -> None:
    """Define the operator for a vector on the left, and a vector or a scalar on the right."""
    _declare_return_type(
        python_operator, lambda left, right: left if isinstance(left, VectorType) else None
    )

    @lower_builtin(python_operator, VectorType, types.Any)
    def emit_operator(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
    ) -> ir.Value:
        left, right = args
        left_type, right_type = signature.args
        if not isinstance(right_type, VectorType):  # broadcast the scalar to all lanes
            scalar = context.cast(builder, right, right_type, left_type.dtype)
            right = builder.insert_element(left, scalar, ir.IntType(32)(0))
            all_from_lane_0 = ir.Constant(ir.VectorType(ir.IntType(32), left.type.count), None)
            right = builder.shuffle_vector(right, right, all_from_lane_0)
        return instruction(builder, left, right)


_define_operator(operator.or_, ir.IRBuilder.or_)
_define_operator(operator.and_, ir.IRBuilder.and_)
_define_operator(operator.xor, ir.IRBuilder.xor)
_define_operator(operator.rshift, ir.IRBuilder.lshr)
_define_operator(operator.add, _emit_addition)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.gt, _emit_greater_than)

"""The compiled form of `views.get_neighbors`: a pointer offset, with no clipping of the slice."""

from collections.abc import Callable

from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing.templates import Signature
from numba.extending import lower_builtin, type_callable

from .views import get_neighbors


@type_callable(get_neighbors)
def _infer_view_type(context: object) -> Callable[..., types.Array]:
    return lambda csr, node: csr[csr.fields.index("indices")]


@lower_builtin(get_neighbors, types.BaseNamedTuple, types.Integer)
def _emit_view(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
) -> ir.Value:
    csr_type, node_type = signature.args

    def get_array(name: str) -> ir.Value:
        field = csr_type.fields.index(name)
        array = builder.extract_value(args[0], field)
        return context.make_array(csr_type[field])(context, builder, array)

    indptr = get_array("indptr").data
    node = context.cast(builder, args[1], node_type, types.intp)
    start = builder.load(builder.gep(indptr, [node]))
    stop = builder.load(builder.gep(indptr, [builder.add(node, node.type(1))]))
    view = get_array("indices")
    view.data = builder.gep(view.data, [start])
    view.nitems = builder.sub(stop, start)
    view.shape = builder.insert_value(view.shape, view.nitems, 0)
    return view._getvalue()

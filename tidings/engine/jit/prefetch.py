"""Asks for memory ahead of its use. In a large catalogue, a list would otherwise wait for one article after another."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tidings.engine.jit.kernel import CACHE_LINE, Array, inline


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch_line(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, keep_close, is_data = word(0), word(3), word(1)
        builder.call(hint, [builder.inttoptr(arguments[0], cgutils.voidptr_t), for_reading, keep_close, is_data])

    return types.void(types.intp), generate


@inline
def prefetch(table: Array, row: int) -> None:
    """Only a hint: a row that does not exist does no harm."""
    start = table.ctypes.data + row * table.strides[0]
    for offset in range(0, table.strides[0], CACHE_LINE):
        _prefetch_line(start + offset)

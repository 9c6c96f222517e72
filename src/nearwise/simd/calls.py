"""Calling a compiled routine by its address."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from nearwise.arrays import aligned_empty

# The types of routines' arguments.
BYTES, FLOATS, INTEGERS = types.uint8[::1], types.float64[::1], types.int64[::1]
INT, FLOAT = types.intp, types.float64

Bytes = NDArray[np.uint8]


@intrinsic
def call(_: Any, address: Any, *arguments: Any) -> Any:
    """Run what `jit.routine` compiled, on arguments of exactly the types that it was given."""
    kinds = [types.unliteral(kind) for kind in arguments]

    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        convention = context.call_conv
        pointer = convention.get_function_type(types.none, kinds).as_pointer()
        values = cgutils.unpack_tuple(builder, args[1], len(kinds))
        routine = builder.inttoptr(args[0], pointer)
        status, _ = convention.call_function(builder, routine, types.none, kinds, values)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)

    return types.none(types.intp, types.StarArgTuple.from_types(kinds)), build


def aligned_zeros(size: int) -> Bytes:
    room = aligned_empty(size)
    room.fill(0)
    return room


def flat(array: NDArray[Any], dtype: Any) -> NDArray[Any]:
    """A C-ordered array's memory as one read-only dimension.

    Numba would compile a kernel once for writable arrays and again for read-only ones.
    """
    view = array.ravel().view(dtype)
    view.setflags(False)
    return view

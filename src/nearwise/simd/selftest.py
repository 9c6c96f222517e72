"""A check of the CPU's table lookup against the portable one, before any search relies on it."""

from dataclasses import replace

import numpy as np
from numba import types

from nearwise.jit import bare_kernel
from nearwise.simd.calls import Bytes
from nearwise.simd.cpu import Cpu
from nearwise.simd.lanes import Lanes, store
from nearwise.simd.lookups import code_of, lift_of, lookup


def lookup_works(cpu: Cpu) -> bool:
    """Whether every code, in every lane, finds the same entry both ways."""
    lanes, width = Lanes.of(types.uint8, cpu.register_bytes, cpu), cpu.register_bytes
    native = lookup(cpu, lanes, 1, 1)
    portable = lookup(replace(cpu, lookup="portable"), lanes, 1, 1)

    def both_ways(table: Bytes, codes: Bytes, plain: Bytes, first: Bytes, second: Bytes) -> None:
        for at in range(0, len(codes), width):
            store(first, at, native(table, 0, codes, at))
            store(second, at, portable(table, 0, plain, at))

    table = (255 - 3 * np.arange(cpu.bins)).astype(np.uint8)
    codes = (np.add.outer(range(cpu.bins), range(width)) % cpu.bins).astype(np.uint8).ravel()
    first, second = np.zeros_like(codes), np.zeros_like(codes)
    bare_kernel(both_ways, variant=cpu)(table, code_of(codes, lift_of(cpu)), codes, first, second)
    return np.array_equal(first, second) and np.array_equal(second, table[codes])

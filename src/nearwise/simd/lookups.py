"""Table lookups and arithmetic on bytes. Only `lookup` names one CPU's instructions."""

from collections.abc import Callable
from functools import cache, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from nearwise.simd.cpu import Cpu
from nearwise.simd.lanes import (
    I8,
    I16,
    I32,
    Lanes,
    Memory,
    constant,
    joined,
    named,
    registers,
    shuffle,
    vector,
)

_INSTRUCTIONS = {
    "vbmi": "llvm.x86.avx512.permvar.qi.512",
    "avx512bw": "llvm.x86.avx512.pshuf.b.512",
    "avx2": "llvm.x86.avx2.pshuf.b",
    "ssse3": "llvm.x86.ssse3.pshuf.b.128",
    "neon": "llvm.aarch64.neon.tbl1.v16i8",
}


def table_pieces(cpu: Cpu) -> list[range]:
    """The ranges of a table that one instruction each can look up."""
    size = cpu.bins if cpu.lookup in ("vbmi", "portable") else 16
    return [range(start, start + size) for start in range(0, cpu.bins, size)]


def lift_of(cpu: Cpu) -> int:
    """What is added to the codes of a table's second piece. From 128 up, a lookup finds 0."""
    return 128 - 16 if len(table_pieces(cpu)) == 2 else 0


def code_of(entry: Any, lift: int) -> Any:
    """The code that finds an entry of a table. It also takes an array."""
    return entry + (entry >> 4) * lift


def _portable(module: Any, table_type: Any, codes_type: Any) -> Any:
    """One lane at a time. It is a function of its own, or kernels would take minutes to compile."""
    name = f"nearwise_lookup_{table_type.count}_{codes_type.count}"
    if name not in module.globals:
        function = ir.Function(module, ir.FunctionType(codes_type, [table_type, codes_type]), name)
        function.linkage = "internal"
        function.attributes.add("noinline")
        builder, (table, codes) = ir.IRBuilder(function.append_basic_block()), function.args
        picks = [builder.extract_element(codes, I32(lane)) for lane in range(codes_type.count)]
        builder.ret(vector(builder, [builder.extract_element(table, pick) for pick in picks]))
    return module.globals[name]


def write_lookup(builder: Any, instruction: str, table: list[Any], codes: Any) -> Any:
    """`table[codes]`, for one register of codes and a table in one or two pieces."""
    lanes, first = range(codes.type.count), table[0]
    if instruction == "portable":
        return builder.call(_portable(builder.module, first.type, codes.type), [first, codes])
    if len(table) == 2:
        flipped = builder.xor(codes, constant(codes.type, 128))
        low = write_lookup(builder, instruction, [first], codes)
        return builder.or_(low, write_lookup(builder, instruction, table[1:], flipped))
    repeated = shuffle(builder, first, first, (lane % first.type.count for lane in lanes))
    return named(builder, _INSTRUCTIONS[instruction], codes.type, repeated, codes)


@cache
def lookup(
    cpu: Cpu, block: Lanes, groups: int, length: int, join: str = "uadd.sat", together: int = 1
) -> Any:
    """A function that looks up `length` consecutive blocks of codes, and joins what they find.

    Each block has its own `groups` tables, side by side, and gives that many results. The steps are
    all written out, since a loop this short would spend a third of its time on itself.

    Entries must be small enough for `together` of them to be added without saturation, which more
    of the CPU's units can do.
    """
    pieces = table_pieces(cpu)

    @intrinsic
    def look_up(_: Any, tables: Any, table: Any, codes: Any, at: Any) -> Any:
        def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
            entries = Memory(context, builder, tables, args[0], types.uint8)
            rows, totals = Memory(context, builder, codes, args[2], types.uint8), dict[Any, Any]()
            for first in range(0, length, together):
                features = range(first, min(first + together, length))
                offsets = range(0, block.size, block.width)
                loaded = {
                    j: [rows.read(args[3], j * block.size + i, block.width) for i in offsets]
                    for j in features
                }
                for group in range(groups):
                    found = []
                    for j in features:
                        start = (j * groups + group) * cpu.bins
                        one = [entries.read(args[1], start + p[0], len(p)) for p in pieces]
                        found.append([write_lookup(builder, cpu.lookup, one, x) for x in loaded[j]])
                    for i, addends in enumerate(zip(*found, strict=True)):
                        more = reduce(builder.add, addends)
                        if first > 0:
                            more = _unsigned(join)(builder, totals[group, i], more)
                        totals[group, i] = more
            return joined(builder, totals.values())

        return block.times(groups)(tables, types.intp, codes, types.intp), build

    return look_up


def _lane_by_lane(write: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def operation(_: Any, a: Any, b: Any) -> Any:
        def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
            pairs = zip(*(registers(builder, lanes) for lanes in args), strict=True)
            return joined(builder, (write(builder, x, y) for x, y in pairs))

        return a(a, a), build

    return operation


def _unsigned(name: str) -> Callable[[Any, Any, Any], Any]:
    def write(builder: Any, x: Any, y: Any) -> Any:
        return named(builder, f"llvm.{name}.v{x.type.count}{x.type.element}", x.type, x, y)

    return write


def _mean(builder: Any, x: Any, y: Any) -> Any:
    wide = ir.VectorType(I16, x.type.count)
    total = builder.add(
        builder.add(builder.zext(x, wide), builder.zext(y, wide)), constant(wide, 1)
    )
    return builder.trunc(builder.lshr(total, constant(wide, 1)), x.type)


# Sums and differences stop at the ends of their type, and the mean rounds up.
add = _lane_by_lane(_unsigned("uadd.sat"))
subtract = _lane_by_lane(_unsigned("usub.sat"))
larger = _lane_by_lane(_unsigned("umax"))
smaller = _lane_by_lane(_unsigned("umin"))
mean = _lane_by_lane(_mean)
differing = _lane_by_lane(lambda builder, x, y: builder.xor(x, y))


@intrinsic
def widen(_: Any, lanes: Any) -> Any:
    """Bytes as 16-bit numbers: a register's even lanes, then its odd. That needs no shuffle."""
    result = Lanes(types.uint16, lanes.width // 2, lanes.count * 2)

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        wide, halves = ir.VectorType(I16, result.width), list[Any]()
        for register in registers(builder, args[0]):
            both = builder.bitcast(register, wide)
            halves += builder.and_(both, constant(wide, 255)), builder.lshr(both, constant(wide, 8))
        return joined(builder, halves)

    return result(lanes), build


@intrinsic
def narrow(_: Any, lanes: Any, fractions: Any) -> Any:
    """The reverse of `widen`, for each number times a fraction in 65,536ths, rounded down."""
    result = Lanes(types.uint8, lanes.width * 2, lanes.count // 2)

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        short, long = ir.VectorType(I16, lanes.width), ir.VectorType(I32, lanes.width)
        scaled = []
        for x, fraction in zip(*(registers(builder, arg) for arg in args), strict=True):
            product = builder.mul(builder.zext(x, long), builder.zext(fraction, long))
            high = builder.trunc(builder.lshr(product, constant(long, 16)), short)
            scaled.append(_unsigned("umin")(builder, high, constant(short, 255)))
        pairs = zip(scaled[::2], scaled[1::2], strict=True)
        both = [builder.or_(even, builder.shl(odd, constant(short, 8))) for even, odd in pairs]
        return joined(builder, (builder.bitcast(x, ir.VectorType(I8, result.width)) for x in both))

    return result(lanes, lanes), build

"""A Numba type for a few vector registers, and the ways to fill and empty them.

Memory is read as the lanes' own type, whatever the array's, and positions count in that type. A
kernel can so pass plain bytes to routines of any precision. With NUMBA_BOUNDSCHECK=1 every access
is checked.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.extending import intrinsic, models, register_model

from nearwise.simd.cpu import CPU, Cpu

I8, I16, I32, I64 = map(ir.IntType, (8, 16, 32, 64))


class Lanes(types.Type):
    """`count` registers, each of `width` numbers."""

    def __init__(self, dtype: Any, width: int, count: int = 1) -> None:
        self.dtype, self.width, self.count = dtype, width, count
        self.size = width * count
        super().__init__(f"Lanes({dtype}, {width}, {count})")

    @classmethod
    def of(cls, dtype: Any, size: int, cpu: Cpu = CPU) -> "Lanes":
        """`size` numbers in as few registers as will hold them."""
        width = min(size, cpu.register_bytes * 8 // dtype.bitwidth)
        return cls(dtype, width, size // width)

    def holding(self, dtype: Any) -> "Lanes":
        return Lanes(dtype, self.width, self.count)

    def times(self, groups: int) -> "Lanes":
        return Lanes(self.dtype, self.width, self.count * groups)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        register = ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.width)
        super().__init__(manager, lanes, ir.ArrayType(register, lanes.count))


def registers(builder: Any, lanes: Any) -> list[Any]:
    return [builder.extract_value(lanes, i) for i in range(lanes.type.count)]


def joined(builder: Any, parts: Iterable[Any]) -> Any:
    return cgutils.pack_array(builder, list(parts))


def shuffle(builder: Any, a: Any, b: Any, picks: Iterable[int]) -> Any:
    picks = list(picks)
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(I32, len(picks)), picks))


def vector(builder: Any, numbers: Sequence[Any]) -> Any:
    result = ir.Constant(ir.VectorType(numbers[0].type, len(numbers)), ir.Undefined)
    for lane, number in enumerate(numbers):
        result = builder.insert_element(result, number, I32(lane))
    return result


def broadcast(builder: Any, number: Any, width: int) -> Any:
    one = vector(builder, [number])
    return shuffle(builder, one, one, [0] * width)


def constant(like: Any, value: float) -> Any:
    return ir.Constant(like, [value] * like.count)


def named(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    """Call one of LLVM's functions, or the C library's."""
    signature = ir.FunctionType(result, [x.type for x in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), operands)


class Memory:
    """An array's bytes, seen as numbers of one type while code is being built."""

    def __init__(self, context: Any, builder: Any, kind: Any, array: Any, dtype: Any) -> None:
        self.context, self.builder, self.bytes_each = context, builder, dtype.bitwidth // 8
        self.array = context.make_array(kind)(context, builder, array)
        self.number = context.get_value_type(dtype)

    def pointer(self, at: Any, offset: int, what: Any) -> Any:
        builder = self.builder
        at = builder.add(at, I64(offset))
        if config.BOUNDSCHECK:
            end = builder.add(at, I64(getattr(what, "count", 1)))
            size = builder.mul(self.array.nitems, self.array.itemsize)
            beyond = builder.icmp_signed(">", builder.mul(end, I64(self.bytes_each)), size)
            with builder.if_then(builder.or_(beyond, builder.icmp_signed("<", at, I64(0)))):
                self.context.call_conv.return_user_exc(builder, IndexError, ("outside the array",))
        first = builder.bitcast(self.array.data, self.number.as_pointer())
        return builder.bitcast(builder.gep(first, [at]), what.as_pointer())

    def read(self, at: Any, offset: int = 0, width: int | None = None) -> Any:
        what = self.number if width is None else ir.VectorType(self.number, width)
        return self.builder.load(self.pointer(at, offset, what), align=1)

    def write(self, value: Any, at: Any, offset: int = 0) -> None:
        self.builder.store(value, self.pointer(at, offset, value.type), align=1)

    def every(self, at: Any, stride: Any, count: int) -> list[Any]:
        return [self.builder.add(at, self.builder.mul(stride, I64(i))) for i in range(count)]


@intrinsic
def viewed(_: Any, array: Any, byte: Any, length: Any, number: Any) -> Any:
    """An array of `length` numbers, from that `byte`. NumPy's `view` takes seconds to compile."""
    result = types.Array(number.instance_type, 1, "C")

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        memory, item = (
            Memory(context, builder, array, args[0], types.uint8),
            result.dtype.bitwidth // 8,
        )
        memory.pointer(
            builder.add(args[1], builder.mul(args[2], I64(item))), 0, ir.ArrayType(I8, 0)
        )
        first = memory.pointer(args[1], 0, ir.ArrayType(I8, 0))
        view = context.make_array(result)(context, builder)
        data = builder.bitcast(first, view.data.type)
        layout = {"shape": [args[2]], "strides": [I64(item)], "itemsize": I64(item)}
        context.populate_array(view, data=data, meminfo=None, **layout)
        return view._getvalue()

    return result(array, types.intp, types.intp, number), build


@intrinsic
def zeros(_: Any, shape: Any) -> Any:
    lanes = shape.instance_type
    return lanes(shape), lambda context, *_: context.get_constant_null(lanes)


@intrinsic
def load(_: Any, array: Any, at: Any, shape: Any) -> Any:
    """Consecutive numbers from position `at`."""
    lanes = shape.instance_type

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        memory = Memory(context, builder, array, args[0], lanes.dtype)
        offsets = range(0, lanes.size, lanes.width)
        return joined(builder, (memory.read(args[1], i, lanes.width) for i in offsets))

    return lanes(array, types.intp, shape), build


@intrinsic
def spread(_: Any, array: Any, at: Any, stride: Any, group: Any, shape: Any) -> Any:
    """Numbers `stride` apart, each filling one `group` of lanes."""
    lanes, copies = shape.instance_type, group.instance_type.count

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        memory = Memory(context, builder, array, args[0], lanes.dtype)
        places = memory.every(args[1], args[2], lanes.count // copies)
        filled = [broadcast(builder, memory.read(place), lanes.width) for place in places]
        return joined(builder, (register for register in filled for _ in range(copies)))

    return lanes(array, types.intp, types.intp, group, shape), build


@intrinsic
def gather(_: Any, array: Any, column: Any, first: Any, last: Any, stride: Any, shape: Any) -> Any:
    """One column of consecutive rows from `first`. Row `last` stands in for any after it."""
    lanes = shape.instance_type

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        memory = Memory(context, builder, array, args[0], lanes.dtype)
        numbers = []
        for row in memory.every(args[2], I64(1), lanes.size):
            row = builder.select(builder.icmp_signed("<", row, args[3]), row, args[3])
            numbers.append(memory.read(builder.add(builder.mul(row, args[4]), args[1])))
        starts = range(0, lanes.size, lanes.width)
        return joined(builder, (vector(builder, numbers[i : i + lanes.width]) for i in starts))

    return lanes(array, *[types.intp] * 4, shape), build


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        memory = Memory(context, builder, array, args[0], lanes.dtype)
        for i, register in enumerate(registers(builder, args[2])):
            memory.write(register, args[1], i * lanes.width)

    return types.none(array, types.intp, lanes), build


@intrinsic
def store_groups(_: Any, array: Any, at: Any, stride: Any, group: Any, lanes: Any) -> Any:
    """Store each `group` of lanes `stride` after the one before."""
    each = group.instance_type.count

    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        memory = Memory(context, builder, array, args[0], lanes.dtype)
        places = memory.every(args[1], args[2], lanes.count // each)
        for i, register in enumerate(registers(builder, args[4])):
            memory.write(register, places[i // each], i % each * lanes.width)

    return types.none(array, types.intp, types.intp, group, lanes), build


@intrinsic
def prefetch(_: Any, array: Any, byte: Any) -> Any:
    """Start fetching a cache line. It is only a hint, so any address will do."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        line = builder.gep(builder.bitcast(data, I8.as_pointer()), [args[1]])
        named(builder, "llvm.prefetch.p0", ir.VoidType(), line, I32(0), I32(3), I32(1))

    return types.none(array, types.intp), build


@intrinsic
def rolled(_: Any) -> Any:
    """Keep the enclosing loop as it is written: unrolling a short one costs more than it saves."""

    def build(context: Any, builder: Any, *_: Any) -> None:
        nothing = builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
        nothing.attributes.add("convergent")

    return types.none(), build


@intrinsic
def convert(_: Any, lanes: Any, number: Any) -> Any:
    """The same values as another type of `number`. Floats must fit in it, and round toward 0."""
    result = lanes.holding(number.instance_type)

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        to = context.get_value_type(result).element

        def converted(x: Any) -> Any:
            if isinstance(result.dtype, types.Integer):
                return builder.trunc(builder.fptosi(x, ir.VectorType(I32, lanes.width)), to)
            if isinstance(lanes.dtype, types.Integer):
                return builder.uitofp(x, to)
            grows = result.dtype.bitwidth > lanes.dtype.bitwidth
            return builder.fpext(x, to) if grows else builder.fptrunc(x, to)

        if result == lanes:
            return args[0]
        return joined(builder, map(converted, registers(builder, args[0])))

    return result(lanes, number), build


@intrinsic
def not_above(_: Any, lanes: Any, limit: Any) -> Any:
    """A bit for each of up to 64 lanes, set unless its number is above `limit`: so also for NaN."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        is_float = isinstance(lanes.dtype, types.Float)
        compare = builder.fcmp_unordered if is_float else builder.icmp_unsigned
        limits, mask = broadcast(builder, args[1], lanes.width), I64(0)
        for i, register in enumerate(registers(builder, args[0])):
            bits = builder.bitcast(compare("<=", register, limits), ir.IntType(lanes.width))
            mask = builder.or_(mask, builder.shl(builder.zext(bits, I64), I64(i * lanes.width)))
        return mask

    return types.uint64(lanes, lanes.dtype), build


@intrinsic
def count_ones(_: Any, mask: Any) -> Any:
    return types.intp(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic
def lowest_one(_: Any, mask: Any) -> Any:
    """The position of the lowest set bit, or 64."""
    undefined_at_zero = ir.IntType(1)(0)
    return types.intp(types.uint64), lambda _, b, __, args: b.cttz(args[0], undefined_at_zero)


@intrinsic
def first_lane(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.extract_element(builder.extract_value(args[0], 0), I32(0))

    return lanes.dtype(lanes), build

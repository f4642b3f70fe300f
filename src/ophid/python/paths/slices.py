"""Slices of lists and strings. A slice object is a `new`, so its bounds go to a kernel as raw numbers.

In `a[i:j] = b[k:l]` the right side is a `new` too, and the items go straight from one list to the other.
"""

from typing import Final

from ophid.ir import ops
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.types import I32, PTR
from ophid.python import kinds
from ophid.python.bytecode import opcodes
from ophid.python.cpython import api, heaps
from ophid.python.kernels import lists, strings
from ophid.python.ops import OBJECT, identity_of
from ophid.python.passes.blueprints import Blueprint
from ophid.python.paths import raw
from ophid.python.paths.cases import hinted, is_new, require
from ophid.python.paths.conversions import INT64_MAX, INT64_MIN, to_index
from ophid.python.translate.builder import Builder, Declined, Operand

_SLICED_IN_C: Final = kinds.STR | kinds.BYTES | kinds.BYTEARRAY | kinds.TUPLE | kinds.LIST


def _build_slice(e: Emitter, bounds: list[Value]) -> Value:
    return api.call(e, "PySlice_New", PTR, bounds, heaps.ALLOCATES)


def _build_copy(e: Emitter, parts: list[Value]) -> Value:
    return lists.sliced(e, *parts)


SLICE: Final[Blueprint] = Blueprint("slice", kinds.SLICE, _build_slice)  # Start, stop and step.
_COPY: Final = Blueprint("sliced list", kinds.LIST, _build_copy)  # The list, and those three as numbers.


def is_whole(value: Value) -> bool:
    """Whether it is a plain `:`."""
    constant = value.aux
    if value.op is OBJECT and type(constant) is slice:
        return constant.start is None and constant.stop is None and constant.step is None
    return is_new(value, SLICE) and all(part.op is OBJECT and part.aux is None for part in value.args)


def plain_bounds(b: Builder, key: Operand) -> list[Value]:
    """The start and the stop, of a slice with no step."""
    start, stop, step = _bounds(b, key)
    require(step is raw.word(b.ir, 1))
    return [start, stop]


def _bounds(b: Builder, key: Operand) -> list[Value]:
    """With what stands for a None, as `PySlice_Unpack` gives them."""
    constant = key.value.aux
    if key.value.op is OBJECT and type(constant) is slice:
        parts = [b.constant(each) for each in (constant.start, constant.stop, constant.step)]
    else:
        require(is_new(key.value, SLICE))
        parts = key.value.args
    e, step = b.ir, _bound(b, parts[2], raw.word(b.ir, 1))
    is_usable = raw.both(e, raw.with_int(e, ops.NE, step, 0), raw.with_int(e, ops.NE, step, INT64_MIN))
    b.guard(is_usable, "step", "the step of a slice was zero")
    goes_down, least, most = raw.with_int(e, ops.SLT, step, 0), raw.word(e, INT64_MIN), raw.word(e, INT64_MAX)
    start = _bound(b, parts[0], raw.select(e, goes_down, most, raw.word(e, 0)))
    return [start, _bound(b, parts[1], raw.select(e, goes_down, least, most)), step]


def _bound(b: Builder, value: Value, default: Value) -> Value:
    bound = hinted(b, value)
    if bound.kinds == kinds.NONE:
        b.check(bound, kinds.NONE)
        return default
    require(kinds.within(bound.kinds, kinds.INT64 | kinds.NP_SIGNED))
    return to_index(b, bound)


def load(b: Builder, container: Operand, key: Operand) -> Value:
    kind = container.kinds
    require(kinds.within(kind, _SLICED_IN_C) and kind.bit_count() == 1)
    e, source, bounds = b.ir, b.check(container, kind), _bounds(b, key)
    if kind == kinds.LIST:
        if _is_only_copied(b):
            return b.new(_COPY, [source, *bounds])
        return b.take(lists.sliced(e, b.address_of(source), *bounds), kind)
    if kind == kinds.STR and bounds[2] is raw.word(e, 1):
        return b.take(strings.sliced(e, b.address_of(source), bounds[0], bounds[1]), kind)
    effects = heaps.MAKES_CONTAINER if kind == kinds.TUPLE else heaps.allocating([heaps.BUFFER_DATA], [])
    return b.take(b.call("PyObject_GetItem", PTR, [source, key.value], effects), kind)


def _is_only_copied(b: Builder) -> bool:
    """Whether the result goes to a store into a slice, with only sums of ints on the way.

    Nothing can then change the source before the copy is made, whether by that store or by an exit.
    """
    bytecode, site, needed = b.profile.bytecode, b.instruction.site, []
    following = bytecode.instructions[site + 1 : bytecode.block_at[site].end]
    above: list[int] = []  # What is on the stack above the result: a local's index, or -1 for a number.
    for index, instruction in enumerate(following[:-1]):
        opcode, constant = instruction.opcode, instruction.value
        if opcode is opcodes.LOAD_LOCAL:
            above.append(instruction.arg)
        elif opcode is opcodes.LOAD_CONST and (constant is None or type(constant) is int):
            above.append(-1)
        elif opcode is opcodes.BINARY and constant in ("+", "-") and len(above) >= 3:
            for position in range(2):
                if not kinds.within(b.profile.operand(instruction.site, position).kinds, kinds.INT64):
                    return False
            needed += [local for local in above[-2:] if local >= 0]
            above[-2:] = [-1]
        elif opcode is not opcodes.NOP:
            is_slice = opcode is opcodes.BUILD_SLICE and len(above) == instruction.pops + 1
            if not is_slice or following[index + 1].opcode is not opcodes.STORE_ITEM:
                return False
            for local in needed:
                b.check(b.operand(b.frame.slots[local]), kinds.INT)
            return True
    return False


def store(b: Builder, container: Operand, key: Operand, item: Operand) -> None:
    require(container.kinds == kinds.LIST and kinds.within(item.kinds, kinds.LIST | kinds.TUPLE))
    e, target = b.ir, b.check(container, kinds.LIST)
    low, high, step = _bounds(b, key)
    require(step is raw.word(e, 1))
    if item.kinds != kinds.LIST or b.guess("scalars", "").has_failed:
        args = [target, key.value, b.check(item, item.kinds)]
        b.throw_unless(raw.with_int(e, ops.EQ, b.call("PyObject_SetItem", I32, args), 0))
        return
    copy = identity_of(item.value)
    whole = [b.check(item, kinds.LIST), raw.word(e, 0), raw.word(e, INT64_MAX), step]
    source, *bounds = copy.args if is_new(copy, _COPY) else whole
    is_done = lists.copy_slice(e, b.address_of(target), low, high, b.address_of(source), *bounds)
    b.guard_done(is_done, "scalars", "a slice held objects")


def delete(b: Builder, container: Operand, key: Operand) -> None:
    if container.kinds != kinds.LIST:
        raise Declined
    _bounds(b, key)
    status = b.call("PyObject_DelItem", I32, [b.check(container, kinds.LIST), key.value])
    b.throw_unless(raw.with_int(b.ir, ops.EQ, status, 0))

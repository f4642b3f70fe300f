"""Generators as values. One that is not running is a `new`, and each item replaces it by another.

Its fields are its *shell*, its function, and its slots. The shell is the real generator, with its slots taken
out, if anything else may hold that; otherwise it is null. To allocate the `new` is to put the slots back.
"""

from __future__ import annotations

from functools import partial
from types import FunctionType
from typing import Final, final

from ophid.ir.effects import ANY_EFFECTS, Effects
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.ops import EQ
from ophid.ir.types import PTR
from ophid.python import kinds
from ophid.python.bytecode import opcodes, suspensions
from ophid.python.bytecode.code import Bytecode, Instruction
from ophid.python.cpython import api, fields, heaps, layout, objects
from ophid.python.ops import NEW
from ophid.python.passes import molds
from ophid.python.passes.blueprints import Blueprint, blueprint_of
from ophid.python.paths import building
from ophid.python.paths import entry as paths
from ophid.python.runtime import generators
from ophid.python.runtime.structures import address_of
from ophid.python.translate.builder import Builder, Declined, Operand
from ophid.python.translate.functions import cells_of

# Positions among the fields.
SHELL: Final = 0
FUNCTION: Final = 1
SLOTS: Final = 2

_CLEARS_LAST_FIRST: Final = layout.MINOR >= 14


@final
class Stop:
    """What a generator's blueprint is about. With no instruction it is running, and has no slots."""

    def __init__(self, bytecode: Bytecode, sample: FunctionType, instruction: Instruction | None) -> None:
        self.bytecode = bytecode
        self.sample = sample  # It has the generator's globals.
        self.instruction = instruction
        self.is_start = instruction is not None and instruction.opcode is opcodes.START
        self.record = generators.describe_stop(bytecode, instruction)


def stop_of(value: Value) -> Stop | None:
    about = blueprint_of(value).about if value.op is NEW else None
    return about if isinstance(about, Stop) else None


def _build_numbered(e: Emitter, values: list[Value]) -> Value:
    objects.incref(e, values[1])
    return building.construct(e, enumerate, [values[1], building.new_int(e, values[0])])


NUMBERED: Final = Blueprint("enumerate", kinds.OTHER, _build_numbered)  # The next count, and a generator.


def is_numbered(value: Value) -> bool:
    return value.op is NEW and value.aux is NUMBERED


def unnumbered(value: Value) -> Value:
    return value.args[1] if is_numbered(value) else value


def address_of_stop(b: Builder, stop: Stop) -> Value:
    b.draft.unit.kept += [stop.record, stop.bytecode.code]
    return b.fn.const(PTR, address_of(stop.record))


def new_generator(b: Builder, stop: Stop, shell: Value, function: Value, slots: list[Value]) -> Value:
    record = address_of_stop(b, stop).imm
    effects = heaps.ALLOCATES if shell is b.empty() else ANY_EFFECTS
    blueprint = Blueprint(f"generator {stop.sample.__name__}", kinds.OTHER, partial(_build, record, effects))
    blueprint.about = stop
    blueprint.shared_maker = generators.make.address, [record]
    # Closing one unwinds its stack, and then clears its locals.
    end_of_locals = SLOTS + min(len(slots), stop.bytecode.local_count)
    locals_ = list(range(SLOTS, end_of_locals))
    order = list(range(end_of_locals, SLOTS + len(slots)))[::-1]
    blueprint.release_order = order + (locals_[::-1] if _CLEARS_LAST_FIRST else locals_) + [FUNCTION, SHELL]
    return b.new(blueprint, [shell, function, *slots])


def _build(record: int, effects: Effects, e: Emitter, values: list[Value]) -> Value:
    cells = e.slot(8 * (1 + len(values)), 8)
    for index, value in enumerate([e.fn.const(PTR, record), *values]):
        e.store(e.offset(cells, 8 * index), value, 8, heaps.FRAME)
    made = api.call_pointer(e, e.fn.const(PTR, generators.make.address), PTR, [cells])
    made.effects = Effects([*effects.reads, heaps.FRAME], effects.writes)
    return made


def must_be_real(b: Builder, value: Value) -> bool:
    """Whether it is a generator, or holds one, whose end would be seen by more than its slots' finalisers."""
    value = unnumbered(value)
    stop = stop_of(value)
    if stop is None or stop.instruction is None or stop.is_start:
        return False
    if value.args[SHELL] is not b.empty() or suspensions.has_cleanup(stop.bytecode, stop.instruction):
        return True
    return any(must_be_real(b, slot) for slot in value.args[SLOTS:])


def create(b: Builder, stop: Stop, function: Value, arguments: list[Operand]) -> Value:
    """Run the prologue, which needs no frame. `stop` is the start."""
    bytecode = stop.bytecode
    slots = [argument.value for argument in arguments]
    slots += [b.empty()] * (bytecode.local_count - len(slots))
    for instruction in bytecode.instructions:
        opcode = instruction.opcode
        if opcode is opcodes.START:
            break
        if opcode is opcodes.MAKE_CELL:
            slots[instruction.arg] = _new_cell(b, slots[instruction.arg])
        elif opcode is opcodes.COPY_FREE_VARS:
            slots[bytecode.local_count - instruction.arg :] = _closure(b, function, instruction.arg)
        elif opcode is opcodes.GET_ITER:  # From 3.15 a generator expression does this itself.
            slots.append(_iterate(b, arguments[0]))
            slots[0] = b.constant(None)
        elif opcode is opcodes.PUSH_NULL:
            slots.append(b.empty())
    return new_generator(b, stop, b.empty(), function, slots)


def _new_cell(b: Builder, contents: Value) -> Value:
    cell = b.allocate(molds.CELL, [])
    if contents is not b.empty():
        b.set_field(b.address_of(cell), molds.CONTENTS, contents, kinds.UNBOUND)
    return cell


def _closure(b: Builder, function: Value, count: int) -> list[Value]:
    cells = cells_of(function)
    if cells is not None:
        return cells
    items = b.ir.offset(fields.FUNCTION_CLOSURE.load(b.ir, b.address_of(function)), layout.TUPLE_ITEMS)
    return [b.borrow(b.ir.offset(items, 8 * index), heaps.IMMUTABLE, kinds.CELL) for index in range(count)]


def _iterate(b: Builder, iterable: Operand) -> Value:
    """No call may raise here, since its traceback would lack the generator's frame."""
    if stop_of(unnumbered(iterable.value)) is not None:
        return iterable.value
    value, kinds_ = iterable.value, iterable.kinds
    cursor = b.attempt(lambda b: paths.get_iter(b, iterable))
    if cursor is not None:
        return cursor
    if not kinds_ & kinds.OTHER:
        raise Declined
    e, type_ = b.ir, fields.TYPE.load(b.ir, b.address_of(value))
    method = e.load(PTR, e.offset(type_, layout.TYPE_ITER), 8, heaps.TYPE_FIELD)
    b.guard(
        e.binary(EQ, method, api.function(e, "PyObject_SelfIter")), "iterator", "a value was not an iterator"
    )
    return value

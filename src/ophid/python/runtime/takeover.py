"""Moving a loop from a counting copy, in a frame of CPython's, to the shadow, in a frame of the driver's.

The old frame waits for the result, and returns it. Meanwhile it points just before its code. CPython takes
such a frame not to have started, and leaves it out of tracebacks and of `sys._getframe`.
"""

import ctypes
import struct
from array import array
from types import FrameType
from typing import Final, final

from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.types import I64, PTR, VOID
from ophid.python.bytecode.code import BasicBlock, Bytecode
from ophid.python.bytecode.probes import move_slots_out
from ophid.python.bytecode.seeding import seed_loop
from ophid.python.cpython import fields, layout, memory, threads
from ophid.python.runtime import frames
from ophid.python.runtime import structures as s
from ophid.python.runtime.entry import new_activation
from ophid.python.runtime.natives import routine
from ophid.python.runtime.places import describe_place
from ophid.python.runtime.tiers import Tier
from ophid.python.runtime.writer import Writer, define
from ophid.python.translate.exits import RUN

_TAG_MASK: Final = 3
_TAGGED_INDEX: Final = 3
_CODE_UNIT: Final = 2


@final
class Handover(bytearray):
    """The address of a place, and a count of slots. To negate it is to run the rest of the frame's call."""

    __slots__ = ("place", "tier")

    def __init__(self, tier: Tier, place: "array[int]", slot_count: int) -> None:
        super().__init__(struct.pack("2q", s.address_of(place), slot_count))
        self.tier, self.place = tier, place
        numbers = memory.read_word(id(Handover) + layout.TYPE_AS_NUMBER)
        memory.write_word(numbers + layout.NUMBER_NEGATIVE, routine("take_over"))


def offer(frame: FrameType, tier: Tier, header: int) -> Handover | None:
    """`header` is in code units of the original."""
    namespace = memory.read_word(_address_of(frame) + layout.FRAME_NAMESPACE)
    if tier.profile is None or namespace not in (0, id(frame.f_globals)):
        return None
    bytecode = tier.profile.bytecode
    first = next(each for each in bytecode.instructions if each.offset >= header)
    block = bytecode.block_at[first.site]
    if not (block.is_loop_header or first.site == bytecode.first_site) or _is_in_handler(bytecode, block):
        return None
    stack = _address_of(frame) + layout.FRAME_SLOTS + s.WORD * bytecode.local_count
    slots = range(stack, stack + s.WORD * first.depth, s.WORD)
    for slot in slots:
        if memory.read_word(slot) & _TAG_MASK == _TAGGED_INDEX:
            _make_iterator(slot - s.WORD, slot)
    if block.is_loop_header:
        seed_loop(tier.profile, block, [memory.read_object(slot) for slot in slots])
    return Handover(tier, describe_place(tier.profile, first.site, RUN), bytecode.local_count + first.depth)


def _address_of(frame: FrameType) -> int:
    return memory.read_word(id(frame) + layout.FRAME_OBJECT_FRAME)


def _is_in_handler(bytecode: Bytecode, target: BasicBlock) -> bool:
    """There the stack may hold an offset into the frame's own code."""
    reached = {0}
    for block in bytecode.ordered:
        if block.index in reached:
            reached.update(successor.index for successor in block.successors)
    return target.index not in reached


def _make_iterator(sequence: int, index: int) -> None:
    """From 3.15 a `for` loop may hold a sequence and an index, where the shadow has an iterator."""
    old, is_counted = memory.read_object(sequence), not memory.read_word(sequence) & 1
    iterator = iter(old)  # type: ignore[call-overload]
    iterator.__setstate__(memory.read_word(index) >> 2)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(iterator))
    memory.write_word(index, layout.EMPTY_SLOT)
    memory.write_word(sequence, id(iterator))
    if is_counted:
        ctypes.pythonapi.Py_DecRef(ctypes.py_object(old))


def define_takeover(module: Module) -> None:
    with define(module, "take_over", PTR, [PTR]) as w:
        _take_over(w, w.get(w.params[0], fields.BYTEARRAY_DATA))


def _take_over(w: Writer, words: Value) -> None:
    thread, count = threads.thread_state(w.e), w.read(words, 1, I64)
    activation = new_activation(w, thread, w.call("stack_limit"))
    old = w.read(w.get(activation, s.CURRENT_FRAME))
    slots = w.call("allocate", w.size_of(count))
    move_slots_out(w.e, old, count, slots)
    function = threads.load_slot(w.e, frames.FUNCTION.address(w.e, old))
    new = w.call("new_frame", w.read(words), function, slots, count)
    w.call("release_all", slots, count)
    w.call_c("PyMem_Free", VOID, slots)
    code, instruction = threads.load_slot(w.e, frames.CODE.address(w.e, old)), w.get(old, frames.INSTRUCTION)
    w.set(old, frames.INSTRUCTION, w.e.offset(code, layout.CODE_INSTRUCTIONS - _CODE_UNIT))
    w.increase(thread, threads.DEPTH_LEFT, 1)
    result = w.call("drive", activation, new)
    w.increase(thread, threads.DEPTH_LEFT, -1)
    with w.when(result):
        w.set(old, frames.INSTRUCTION, instruction)
    w.give(result)

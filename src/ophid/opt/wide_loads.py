"""Bytes that are loaded one by one and put together are one wide load. Both CPUs are little-endian.

or (zext (load p)), (shl (zext (load p + 1)), 8)    =>    zext (load.i16 p)
or (shl (zext (load p)), 8), (zext (load p + 1))    =>    zext (bswap (load.i16 p))
"""

from typing import Final, final

from ophid.ir.graph import VOLATILE, Value
from ophid.ir.ops import ADDR, BSWAP, CONST, LOAD, OR, PTRADD, SHL, ZEXT
from ophid.ir.types import I64, PTR, int_type
from ophid.opt.rewriter import Rewriter

ZERO: Final = 1 << 60  # In place of an offset: no load supplies this byte.
MAX_DEPTH: Final = 16
WINDOW: Final = 64  # How many instructions the loads may move down.


def widen_loads(s: Rewriter, root: Value) -> Value | None:
    """`root` is an `or`."""
    origins = _Origins()
    offsets = origins.trace(root, 0)
    while offsets and offsets[-1] == ZERO:
        offsets.pop()
    size = len(offsets)
    if size != 2 and size != 4 and size != 8:
        return None
    start = min(offsets)
    ascending = list(range(start, start + size))
    if offsets != ascending and offsets[::-1] != ascending:
        return None
    if not _can_sink(origins.loads, root) or not s.fn.fire("wide_load"):
        return None
    pointer = origins.loads[0].args[0]
    distance = s.fn.const(I64, start - _offset(pointer))
    type_ = int_type(8 * size)
    value = s.emit(LOAD, type_, [s.emit(PTRADD, PTR, [pointer, distance])])
    if offsets != ascending:
        value = s.emit(BSWAP, type_, [value])
    return value if type_ is root.type else s.emit(ZEXT, root.type, [value])


@final
class _Origins:
    def __init__(self) -> None:
        self.loads: list[Value] = []

    def trace(self, value: Value, depth: int) -> list[int]:
        """The offset that each byte was loaded from, lowest byte first. Empty if it is anything else."""
        op, size = value.op, value.type.bits // 8
        if depth > MAX_DEPTH or (depth > 0 and len(value.users) != 1):
            return []
        if op is LOAD:
            pointer = value.args[0]
            self.loads.append(value)
            if value.flags & VOLATILE or _base(pointer) is not _base(self.loads[0].args[0]):
                return []
            return (
                list(range(_offset(pointer), _offset(pointer) + size))
                if abs(_offset(pointer)) < 1 << 32
                else []
            )
        if op is not OR and op is not SHL and op is not ZEXT and op is not BSWAP:
            return []
        inner = self.trace(value.args[0], depth + 1)
        if not inner or op is BSWAP:
            return inner[::-1]
        if op is ZEXT:
            return inner + [ZERO] * (size - len(inner))
        second = value.args[1]
        if op is SHL:
            is_by_bytes = second.op is CONST and second.imm % 8 == 0 and 0 <= second.imm < 8 * size
            return ([ZERO] * (second.imm // 8) + inner)[:size] if is_by_bytes else []
        other = self.trace(second, depth + 1)
        if not other or any(inner[index] != ZERO and other[index] != ZERO for index in range(size)):
            return []
        return [min(inner[index], other[index]) for index in range(size)]


def _has_offset(pointer: Value) -> bool:
    return pointer.op is PTRADD and pointer.args[1].op is CONST


def _base(pointer: Value) -> object:
    if pointer.op is ADDR:
        return pointer.aux
    return pointer.args[0] if _has_offset(pointer) else pointer


def _offset(pointer: Value) -> int:
    if pointer.op is ADDR:
        return pointer.imm
    return pointer.args[1].imm if _has_offset(pointer) else 0


def _can_sink(loads: list[Value], root: Value) -> bool:
    """Whether they are all just above `root`, with no write in between."""
    left = len(loads)
    between = root.prev
    for _ in range(WINDOW):
        if between is None or between.effects.writes:
            break
        if between in loads:
            left -= 1
            if left == 0:
                return True
        between = between.prev
    return False

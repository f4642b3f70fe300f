"""Bytes that are moved one by one are one wide load, store or swap. Both CPUs are little-endian.

or (zext (load p)), (shl (zext (load p + 1)), 8)     =>    zext (load.i16 p)
or (shl (zext (load p)), 8), (zext (load p + 1))     =>    zext (bswap (load.i16 p))
store p, (trunc (lshr x, 8)); store p + 1, (trunc x) =>    store p, (bswap (trunc.i16 x))
"""

from typing import Final, final

from ophid.ir.graph import VOLATILE, Value
from ophid.ir.ops import (
    ADD,
    ADDR,
    AND,
    ASHR,
    BSWAP,
    CONST,
    LOAD,
    LSHR,
    OR,
    PTRADD,
    SHL,
    STORE,
    TRUNC,
    XOR,
    ZEXT,
)
from ophid.ir.types import I64, PTR, VOID, int_type
from ophid.opt.rewriter import Rewriter

RULES: Final[tuple[str, ...]] = ("byte_swap", "wide_load", "wide_store")
ZERO: Final = 1 << 60  # In place of an offset: the byte is zero.
MAX_DEPTH: Final = 16
WINDOW: Final = 64  # How many instructions an access may move down.


def gather_bytes(s: Rewriter, root: Value) -> Value | None:
    """What replaces `root`, if it only puts together the bytes of one value or of one stretch of memory."""
    if not _may_gather(root):
        return None
    origins = _Origins()
    offsets = origins.trace(root, 0)
    while offsets and offsets[-1] == ZERO:
        offsets.pop()
    if not _is_run(offsets):
        return None
    type_, source, is_swapped = int_type(8 * len(offsets)), origins.source, offsets[0] > offsets[1]
    if source is not None:
        if origins.loads or not is_swapped or not s.fn.fire("byte_swap"):
            return None
        value = _bytes_of(s, source, offsets)
    else:
        if not _can_sink(origins.loads, root) or not s.fn.fire("wide_load"):
            return None
        pointer = origins.loads[0].args[0]
        distance = s.fn.const(I64, min(offsets) - _offset(pointer))
        value = s.emit(LOAD, type_, [s.emit(PTRADD, PTR, [pointer, distance])])
        if is_swapped:
            value = s.emit(BSWAP, type_, [value])
    return value if type_ is root.type else s.emit(ZEXT, root.type, [value])


def scatter_bytes(s: Rewriter, store: Value) -> Value | None:
    """One store that does the work of `store` and of the one before it, which it deletes."""
    if store.args[1].op is not TRUNC and store.args[1].op is not BSWAP:
        return None
    earlier = _access_before(store)
    if earlier is None or earlier.op is not STORE or earlier.args[1].type is not store.args[1].type:
        return None
    if (store.flags | earlier.flags) & VOLATILE or earlier.effects is not store.effects:
        return None
    low, high = (earlier, store) if _offset(earlier.args[0]) < _offset(store.args[0]) else (store, earlier)
    if _base(low.args[0]) is not _base(high.args[0]):
        return None
    if _offset(high.args[0]) - _offset(low.args[0]) != store.args[1].type.size:
        return None
    source, offsets = _piece(low.args[1])
    other, more = _piece(high.args[1])
    if other is not source or not _is_run(offsets + more) or not s.fn.fire("wide_store"):
        return None
    wide = s.emit(STORE, VOID, [low.args[0], _bytes_of(s, source, offsets + more)])
    wide.effects, wide.align = low.effects, low.align
    s.discard(earlier)
    return wide


def _may_gather(root: Value) -> bool:
    op = root.op
    if op is ADD or op is XOR:
        left, right = root.args[0].op, root.args[1].op
        return left is SHL or right is SHL or (right is ZEXT and left is op)
    return op is OR or (op is TRUNC and root.args[0].op is OR)


def _is_run(offsets: list[int]) -> bool:
    """Whether they fill a register, in order or in reverse."""
    if len(offsets) not in (2, 4, 8) or ZERO in offsets:
        return False
    ascending = list(range(min(offsets), min(offsets) + len(offsets)))
    return offsets == ascending or offsets[::-1] == ascending


def _bytes_of(s: Rewriter, source: Value, run: list[int]) -> Value:
    type_ = int_type(8 * len(run))
    value = s.emit(LSHR, source.type, [source, s.fn.const(source.type, 8 * min(run))])
    if type_ is not source.type:
        value = s.emit(TRUNC, type_, [value])
    return s.emit(BSWAP, type_, [value]) if run[0] > run[1] else value


def _piece(value: Value) -> tuple[Value, list[int]]:
    """The value that this one was cut from, and which of its bytes it has."""
    offsets = list(range(value.type.bits // 8))
    for _ in range(MAX_DEPTH if offsets else 0):
        op, size = value.op, value.type.size
        if op is BSWAP:
            offsets = [size - 1 - offset for offset in offsets]
        elif (op is LSHR or op is ASHR) and 0 <= _bytes_shifted(value) < size - max(offsets):
            offsets = [offset + _bytes_shifted(value) for offset in offsets]
        elif op is not TRUNC:
            break
        value = value.args[0]
    return value, offsets


def _bytes_shifted(shift: Value) -> int:
    """Negative unless the count is a whole number of bytes."""
    count = shift.args[1]
    return count.imm // 8 if count.op is CONST and count.imm % 8 == 0 and count.imm < shift.type.bits else -1


@final
class _Origins:
    def __init__(self) -> None:
        self.loads: list[Value] = []
        self.source: Value | None = None  # The one value that is neither a load nor a move of bytes.

    def trace(self, value: Value, depth: int) -> list[int]:
        """The offset that each byte comes from, lowest byte first. Empty if it is anything else."""
        op, size = value.op, value.type.bits // 8
        if depth > MAX_DEPTH or size == 0:
            return []
        if value is self.source or (depth > 0 and len(value.users) != 1):
            return self._whole(value)
        if op is LOAD:
            return self._loaded(value)
        if op is OR or op is XOR or op is ADD:
            return self._joined(value, depth)
        if op is SHL or op is LSHR:
            count = _bytes_shifted(value)
            inner = self.trace(value.args[0], depth + 1) if count >= 0 else []
            if not inner:
                return []
            return ([ZERO] * count + inner)[:size] if op is SHL else inner[count:] + [ZERO] * count
        if op is AND and value.args[1].op is CONST:
            return _masked(self.trace(value.args[0], depth + 1), value.args[1].imm)
        if op is not ZEXT and op is not TRUNC and op is not BSWAP:
            return self._whole(value)
        inner = self.trace(value.args[0], depth + 1)
        return inner[::-1] if not inner or op is BSWAP else (inner + [ZERO] * size)[:size]

    def _whole(self, value: Value) -> list[int]:
        if self.source is not None and self.source is not value:
            return []
        self.source = value
        return list(range(value.type.size))

    def _loaded(self, load: Value) -> list[int]:
        pointer = load.args[0]
        self.loads.append(load)
        if load.flags & VOLATILE or _base(pointer) is not _base(self.loads[0].args[0]):
            return []
        start = _offset(pointer)
        return list(range(start, start + load.type.size)) if abs(start) < 1 << 32 else []

    def _joined(self, value: Value, depth: int) -> list[int]:
        one = self.trace(value.args[1], depth + 1)  # Chains lean left, so this side fails sooner.
        other = self.trace(value.args[0], depth + 1) if ZERO in one else []
        if not other or any(one[index] != ZERO and other[index] != ZERO for index in range(len(one))):
            return []
        return [min(one[index], other[index]) for index in range(len(one))]


def _masked(offsets: list[int], mask: int) -> list[int]:
    kept = []
    for index, offset in enumerate(offsets):
        byte = mask >> 8 * index & 0xFF
        if byte != 0 and byte != 0xFF:
            return []
        kept.append(offset if byte else ZERO)
    return kept


def _access_before(store: Value) -> Value | None:
    between = store.prev
    for _ in range(WINDOW):
        if between is None or between.is_required or between.effects.reads:
            return between
        between = between.prev
    return None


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

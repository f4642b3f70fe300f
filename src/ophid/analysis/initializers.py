"""What a load from a constant variable yields."""

from bisect import bisect_left

from ophid.ir.function import Function
from ophid.ir.graph import VOLATILE, Value
from ophid.ir.ops import ADDR
from ophid.ir.symbols import Chunk, Pointer, Variable
from ophid.ir.types import PTR


def constant_loaded(fn: Function, load: Value, address: Value) -> Value | None:
    """The result of `load` if it read from `address`, where an initialiser settles that."""
    variable = address.aux
    if address.op is not ADDR or not isinstance(variable, Variable) or load.flags & VOLATILE:
        return None
    start, end = address.imm, address.imm + load.type.size
    if not variable.constant or not variable.is_final or start < 0 or end > variable.size:
        return None
    index = bisect_left(variable.pointers, end, key=_offset) - 1
    if index >= 0 and variable.pointers[index].offset + PTR.size > start:
        pointer = variable.pointers[index]
        is_whole = load.type is PTR and pointer.offset == start and not pointer.symbol.thread_local
        return fn.address(pointer.symbol, pointer.addend) if is_whole and not pointer.is_relative else None
    number = 0
    for index in range(bisect_left(variable.chunks, end, key=_offset) - 1, -1, -1):
        chunk = variable.chunks[index]
        first = max(start, chunk.offset)
        part = chunk.data[first - chunk.offset : end - chunk.offset]
        number |= int.from_bytes(part, "little") << 8 * (first - start)
        if first == start:
            break
    return fn.const(load.type, number)


def _offset(piece: Chunk | Pointer) -> int:
    return piece.offset

"""Writes CPython's bytecode, with its tables of positions and of handlers. Offsets are in code units."""

from types import CodeType
from typing import Final, final

from ophid.python.bytecode.code import Handler, Position
from ophid.python.bytecode.dialect import CACHE_SIZES, NUMBERS
from ophid.python.bytecode.tables import write_handlers

_EXTENDED_ARG: Final = NUMBERS["EXTENDED_ARG"]
_SMALL_CODE: Final = 2048  # Bytes. Even with its probes, no jump in it goes 65,536 units.

# The first byte of an entry of the position table, which also holds its length less one.
_NO_COLUMNS: Final = 0x80 | 13 << 3
_LONG_FORM: Final = 0x80 | 14 << 3
_NO_POSITION: Final = 0x80 | 15 << 3
_LONGEST_ENTRY: Final = 8


@final
class Assembler:
    """A label is a site of the original. Every jump gets room for the longest, so nothing ever moves."""

    def __init__(self, original: CodeType) -> None:
        self._original = original
        self._data = bytearray()
        self._jump_prefixes = 1 if len(original.co_code) < _SMALL_CODE else 2
        self._labels: dict[int, int] = {}
        self._jumps: list[tuple[int, int]] = []  # Offset and label.
        self._positions: list[tuple[int, Position]] = []  # Each from its offset on,
        self._handlers: list[tuple[int, Handler | None]] = []  # like these.

    @property
    def offset(self) -> int:
        return len(self._data) // 2

    def set_position(self, position: Position) -> None:
        if not self._positions or self._positions[-1][1] != position:
            self._positions.append((self.offset, position))

    def set_handler(self, handler: Handler | None) -> None:
        if not self._handlers or self._handlers[-1][1] is not handler:
            self._handlers.append((self.offset, handler))

    def label(self, label: int) -> None:
        self._labels[label] = self.offset

    def emit(self, number: int, arg: int = 0, prefixes: int = 0) -> int:
        """Returns the offset of the instruction itself, past its prefixes."""
        while arg >> 8 * (prefixes + 1):
            prefixes += 1
        for byte in range(prefixes, 0, -1):
            self._data += bytes((_EXTENDED_ARG, arg >> 8 * byte & 255))
        offset = self.offset
        self._data += bytes((number, arg & 255)) + bytes(2 * CACHE_SIZES[number])
        return offset

    def jump(self, number: int, label: int) -> int:
        offset = self.emit(number, 0, self._jump_prefixes)
        self._jumps.append((offset, label))
        return offset

    def finish(self, constants: tuple[object, ...], stack_size: int) -> CodeType:
        for offset, label in self._jumps:
            distance = abs(self._labels[label] - (offset + 1 + CACHE_SIZES[self._data[2 * offset]]))
            args = distance.to_bytes(self._jump_prefixes + 1, "big")
            self._data[2 * (offset - self._jump_prefixes) + 1 : 2 * offset + 2 : 2] = args
        return self._original.replace(
            co_code=bytes(self._data),
            co_consts=constants,
            co_stacksize=stack_size,
            co_linetable=self._position_table(),
            co_exceptiontable=self._exception_table(),
        )

    def _position_table(self) -> bytes:
        table, line = bytearray(), self._original.co_firstlineno
        ends = [start for start, _ in self._positions[1:]] + [self.offset]
        for (start, position), end in zip(self._positions, ends, strict=True):
            for offset in range(start, end, _LONGEST_ENTRY):
                line = _write_position(table, min(_LONGEST_ENTRY, end - offset), position, line)
        return bytes(table)

    def _exception_table(self) -> bytes:
        ends = [start for start, _ in self._handlers[1:]] + [self.offset]
        return write_handlers(
            [
                (start, end, self._labels[handler.target], handler.depth << 1 | handler.saves_offset)
                for (start, handler), end in zip(self._handlers, ends, strict=True)
                if handler is not None and end > start
            ]
        )


def _write_position(table: bytearray, length: int, position: Position, last_line: int) -> int:
    """Returns the line that the next entry is relative to."""
    line, end_line, column, end_column = position
    if line is None:
        table.append(_NO_POSITION | length - 1)
        return last_line
    has_columns = column is not None or end_column is not None or end_line != line
    table.append((_LONG_FORM if has_columns else _NO_COLUMNS) | length - 1)
    _write_low_first(table, abs(line - last_line) << 1 | (1 if line < last_line else 0))
    if has_columns:
        _write_low_first(table, 0 if end_line is None else end_line - line)
        _write_low_first(table, 0 if column is None else column + 1)
        _write_low_first(table, 0 if end_column is None else end_column + 1)
    return line


def _write_low_first(table: bytearray, number: int) -> None:
    """Six bits to a byte, in which bit 6 says that more follow."""
    while number >= 64:
        table.append(64 | number & 63)
        number >>= 6
    table.append(number)

"""A counting copy: a function's bytecode with a check at its top and at each loop's header.

    check:  if True not in counter:     # Which takes one item from it, in C.
                answer = -counter
                if answer is not None: goto tail
    ...
    tail:   return -answer              # Outside every handler.

`ophid run` copies every function of a program, so this patches the bytes and decodes nothing but jumps.
"""

import opcode
import sys
from bisect import bisect_left, bisect_right
from itertools import accumulate
from types import CodeType

from ophid.python.bytecode.tables import read_handlers, write_handlers

_NUMBERS = opcode.opmap
_EXTENDED_ARG = opcode.EXTENDED_ARG
_FORWARD = "FORWARD_" if sys.version_info < (3, 12) else ""
_BACKWARD = {number for name, number in _NUMBERS.items() if "BACKWARD" in name}
_CLOSES_LOOP = _BACKWARD - {_NUMBERS["JUMP_BACKWARD_NO_INTERRUPT"]}
_IS_JUMP = bytes(number in opcode.hasjrel for number in range(256))
_EXTRA_STACK = 2
_TAIL_PREFIXES = 2

# In the table of positions, only an entry's first byte has its top bit set. It holds a form and a length.
_UNITS_COVERED = bytes((byte & 7) + 1 if byte & 0x80 else 0 for byte in range(256))
_CONTINUED = bytes(range(64, 128))  # The bytes of a number, but for its last.
_BYTES = [bytes((byte,)) for byte in range(256)]
_LONGEST_ENTRY = 8
_SAME_LINE, _NO_COLUMNS, _NO_POSITION = 10, 13, 15


def cache_size(number: int) -> int:
    """How many code units follow an opcode."""
    sizes = vars(opcode)["_inline_cache_entries"]
    return int(sizes[number] if sys.version_info < (3, 13) else sizes.get(opcode.opname[number], 0))


_CACHES = {number: cache_size(number) for number in opcode.hasjrel if number < 256}


def _encode(number: int, arg: int = 0, prefixes: int = 0) -> bytes:
    """Without its cache."""
    before = _encode(_EXTENDED_ARG, arg >> 8, prefixes - 1) if prefixes > 0 or arg > 255 else b""
    return before + bytes((number, arg & 255))


def _spell(name: str, arg: int = 0, prefixes: int = 0) -> bytes:
    return _encode(_NUMBERS[name], arg, prefixes) + bytes(2 * cache_size(_NUMBERS[name]))


_TAIL = _spell("UNARY_NEGATIVE") + _spell("RETURN_VALUE")
_LEAVE = _NUMBERS[f"POP_JUMP_{_FORWARD}IF_NOT_NONE"]
_RESUME, _RESUME_LENGTH = _NUMBERS["RESUME"], len(_spell("RESUME")) // 2
_POP = _spell("POP_TOP")
_AFTER_LEAVE = bytes(2 * cache_size(_LEAVE)) + _POP
_checks: dict[tuple[int, bool], tuple[bytes, int]] = {}


def _check(constant: int, may_leave: bool) -> tuple[bytes, int]:
    """With no distance to the tail yet; and how far into it the counter is negated."""
    if (constant, may_leave) not in _checks:
        counter = _spell("LOAD_CONST", constant + 1)
        rest = _spell("UNARY_NEGATIVE") + (_spell("COPY", 1) + _leave(0) if may_leave else _POP)
        skip = _spell(f"POP_JUMP_{_FORWARD}IF_TRUE", len(counter + rest) // 2)
        start = _spell("LOAD_CONST", constant) + counter + _spell("CONTAINS_OP") + skip + counter
        _checks[constant, may_leave] = start + rest, len(start) // 2
    return _checks[constant, may_leave]


def _leave(distance: int) -> bytes:
    high, middle, low = distance.to_bytes(_TAIL_PREFIXES + 1)
    return bytes((_EXTENDED_ARG, high, _EXTENDED_ARG, middle, _LEAVE, low)) + _AFTER_LEAVE


class _Patch:
    """What replaces the code units from `start` up to `end`: a jump with its prefixes, or else nothing."""

    __slots__ = ("data", "end", "growth", "start", "target")

    def __init__(self, start: int, end: int, data: bytes, target: int = -1) -> None:
        self.start = start
        self.end = end
        self.data = data
        self.target = target
        self.growth = len(data) // 2 - (end - start)


class Patcher:
    def __init__(self, code: CodeType) -> None:
        self._code = code
        self._raw = code.co_code
        self._opcodes = self._raw[::2]
        self._patches = self._find_jumps() if not _CLOSES_LOOP.isdisjoint(self._opcodes) else []
        self._starts: list[int] = []
        self._shifts: list[int] = []
        self.headers = {jump.target for jump in self._patches if jump.data[-2] in _CLOSES_LOOP}
        self.places = {self._opcodes.index(_RESUME) + _RESUME_LENGTH, *self.headers}  # Of the checks.

    def _find_jumps(self) -> list[_Patch]:
        raw, jumps, flags = self._raw, [], self._opcodes.translate(_IS_JUMP)
        unit = flags.find(1)
        while unit >= 0:
            start, number = unit, raw[2 * unit]
            while raw[2 * start - 2] == _EXTENDED_ARG:
                start -= 1
            data = raw[2 * start : 2 * unit + 2]
            distance = int.from_bytes(data[1::2]) * (-1 if number in _BACKWARD else 1)
            jumps.append(_Patch(start, unit + 1, data, unit + 1 + _CACHES[number] + distance))
            unit = flags.find(1, unit + 1)
        return jumps

    def finish(self, constants: tuple[object, ...], counter: object, loops: dict[int, int]) -> CodeType:
        """`loops` gets the original's offset of each header, by where the copy negates the counter for it."""
        code = self._code
        for place in self.places:
            self._patches.append(_Patch(place, place, _check(len(constants), place in self.headers)[0]))
        self._patches.sort(key=lambda patch: (patch.start, patch.end))
        self._starts = [patch.start for patch in self._patches]
        self._aim_jumps()
        tail, pieces, done = self.moved(len(self._opcodes)), [], 0
        for patch in self._patches:
            if patch.target < 0 and patch.start in self.headers:
                check = self.moved(patch.start)
                loops[check + _check(len(constants), True)[1]] = patch.start
                leave = _leave(tail - (check + len(patch.data) // 2 - 1))
                patch.data = patch.data[: -len(leave)] + leave
            pieces += [self._raw[2 * done : 2 * patch.start], patch.data]
            done = patch.end
        handlers = [
            (self.moved(start), self.moved(end), self.moved(target), depth)
            for start, end, target, depth in read_handlers(code.co_exceptiontable)
        ]
        return code.replace(
            co_code=b"".join([*pieces, self._raw[2 * done :], _TAIL if loops else b""]),
            co_consts=(*constants, True, counter),
            co_stacksize=code.co_stacksize + _EXTRA_STACK,
            co_linetable=self._positions() + _entries(_NO_POSITION, b"", len(_TAIL) // 2 if loops else 0),
            co_exceptiontable=write_handlers(handlers),
        )

    def moved(self, unit: int) -> int:
        """A place with a check becomes the start of that check."""
        return unit + self._shifts[bisect_left(self._starts, unit)]

    def _aim_jumps(self) -> None:
        """One that needs another prefix moves the others."""
        has_grown = True
        while has_grown:
            has_grown = False
            self._shifts = [0, *accumulate([patch.growth for patch in self._patches])]
            for index, jump in enumerate(self._patches):
                if jump.target >= 0:
                    number, length = jump.data[-2], len(jump.data)
                    origin = jump.end + self._shifts[index + 1] + _CACHES[number]
                    jump.data = _encode(number, abs(self.moved(jump.target) - origin), length // 2 - 1)
                    if len(jump.data) > length:
                        jump.growth += (len(jump.data) - length) // 2
                        has_grown = True

    def _positions(self) -> bytes:
        """New code units get the position of the instruction that they come before."""
        table, pieces, done = self._code.co_linetable, [], 0
        covered = list(accumulate(table.translate(_UNITS_COVERED)))
        for patch in self._patches:
            first = bisect_right(covered, patch.start)
            if patch.growth and first < len(table):  # Tools may strip the table.
                end = bisect_right(covered, covered[first])
                pieces += [table[done:end], _prolong(table[first:end], patch.growth)]
                done = end
        return b"".join([*pieces, table[done:]])


def _prolong(entry: bytes, units: int) -> bytes:
    """Entries that follow this one, and have its position."""
    form, fields = entry[0] >> 3 & 15, entry[1:]
    if _SAME_LINE < form < _NO_COLUMNS:
        form = _SAME_LINE
    elif _NO_COLUMNS <= form < _NO_POSITION:  # They start with the distance from the last line.
        fields = b"\0" + fields.lstrip(_CONTINUED)[1:]
    return _entries(form, fields, units)


def _entries(form: int, fields: bytes, units: int) -> bytes:
    first = 0x80 | form << 3
    whole, rest = divmod(units, _LONGEST_ENTRY)
    last = _BYTES[first | rest - 1] + fields if rest else b""
    return (_BYTES[first | _LONGEST_ENTRY - 1] + fields) * whole + last

"""Feedback for the starts of loops that were running before there was a shadow.

A compiled entry in mid-loop guesses its iterators from what those starts have seen, and then checks them.
"""

import gc
from array import array
from types import FunctionType
from typing import Any, Final

from ophid.python.bytecode import opcodes
from ophid.python.bytecode.code import BasicBlock
from ophid.python.bytecode.profile import Profile, Seen

_RANGE_ITERATOR: Final = type(iter(range(0)))
_BACKWARD: Final[tuple[type, ...]] = (reversed, type(reversed([])))
_INDEXED: Final = type("Indexed", (), {"__getitem__": None})()  # It iterates as a NumPy array does.
_SEQUENCES: Final[list[Any]] = [[], (), "", "\u03b1", b"", bytearray(), array("b"), _INDEXED]
_FORWARD: Final = tuple([type(iter(each)) for each in _SEQUENCES])


def seed_loop(profile: Profile, header: BasicBlock, stack: list[object]) -> None:
    """With the loops around it."""
    instructions, loop = profile.bytecode.instructions, header.loop
    while loop is not None:
        step = instructions[loop.header.start]
        starts = [each.site for each in instructions[: step.site] if each.opcode is opcodes.GET_ITER]
        if step.opcode is opcodes.FOR_ITER and starts and not profile.operand(starts[-1], 0).kinds:
            _seed_start(profile, starts[-1], stack[step.depth - opcodes.ITERATOR_SLOTS])
        loop = loop.parent


def _seed_start(profile: Profile, site: int, iterator: object) -> None:
    kind, call = type(iterator), profile.bytecode.instructions[site - 1]
    iterable = _source(iterator)
    profile.seed_operand(site, 0, _observe(iterable))
    if call.opcode is not opcodes.CALL:
        return
    if type(iterable) is range and (iterable.step == 1 or (iterable.step == -1 and call.arg == 3)):
        profile.seed_callee(call.site, range)
    elif kind is enumerate or kind is zip or _is_one_of(kind, _BACKWARD):
        profile.seed_callee(call.site, kind if kind is enumerate or kind is zip else reversed)
        inner = gc.get_referents(iterator)[:1]
        for index, each in enumerate(inner[0] if kind is zip else inner):
            profile.seed_operand(call.site, 2 + index, _observe(_source(each)))


def _source(iterator: object) -> object:
    """What it goes through, or else itself."""
    if type(iterator) is _RANGE_ITERATOR:
        return iterator.__reduce__()[1][0]
    parts = gc.get_referents(iterator) if _is_one_of(type(iterator), _FORWARD) else []
    return parts[-1] if parts else iterator


def _is_one_of(kind: type, kinds: tuple[type, ...]) -> bool:
    """A metaclass may define `__eq__`."""
    return any(kind is each for each in kinds)


def _observe(value: object) -> Seen:
    scratch = Profile((lambda value: None).__code__)
    FunctionType(scratch.shadow.code, {})(value)
    return scratch.parameter(0)

"""What the bytecode says about generators: where one stops, and which calls may drain one."""

from types import CellType, CodeType, FunctionType
from typing import Final

from ophid.python.bytecode import opcodes
from ophid.python.bytecode.code import Bytecode, Instruction, Loop

MOVED: Final = ".0"  # The local in which a comprehension gets its iterator. Nothing reads it twice.

_KINDS_OF_CODE: Final = 0x20 | 0x80 | 0x100 | 0x200
_CO_GENERATOR: Final = 0x20
_SEE_LOCALS: Final = ("eval", "exec", "locals", "vars")

# By name: how many positional arguments there may be, and which keywords.
_FUNCTIONS: Final[dict[str, tuple[int, tuple[str, ...]]]] = {
    "all": (1, ()),
    "any": (1, ()),
    "dict": (1, ()),
    "list": (1, ()),
    "max": (1, ("key", "default")),
    "min": (1, ("key", "default")),
    "next": (2, ()),
    "set": (1, ()),
    "sorted": (1, ("key", "reverse")),
    "sum": (2, ("start",)),
    "tuple": (1, ()),
}
METHODS: Final = ("extend", "join")


def template(code: CodeType, globals_: dict[str, object]) -> FunctionType:
    """A function that does for the frames of any closure of the code, once they are past its prologue."""
    return FunctionType(code, globals_, None, None, tuple([CellType() for _ in code.co_freevars]))


def is_generator(flags: int) -> bool:
    return flags & _KINDS_OF_CODE == _CO_GENERATOR


def can_be_inlined(bytecode: Bytecode) -> bool:
    """Whether its slots and its position are all the state that it has between two items."""
    if not is_generator(bytecode.code.co_flags) or sees_locals(bytecode):
        return False
    return not any(
        each.name == "SEND" or (each.opcode is opcodes.YIELD and each.is_handling)
        for each in bytecode.instructions
    )


def sees_locals(bytecode: Bytecode) -> bool:
    return any(name in bytecode.code.co_names for name in _SEE_LOCALS)


def stops_of(bytecode: Bytecode) -> list[Instruction]:
    """The start, and then each `yield`."""
    return [
        each
        for each in bytecode.instructions
        if each.depth >= 0 and (each.opcode is opcodes.START or each.opcode is opcodes.YIELD)
    ]


def pause_at(bytecode: Bytecode, header: int) -> int:
    """The number of a `yield` that goes straight on to this header, and so can stand for it; or 0."""
    instructions = bytecode.instructions
    for number, stop in enumerate(stops_of(bytecode)):
        if number and stop.handler is instructions[header].handler:
            sent, jump = instructions[stop.site + 2 : stop.site + 4]
            if sent.opcode is opcodes.POP and jump.opcode is opcodes.JUMP and jump.target == header:
                return number
    return 0


def slots_at(bytecode: Bytecode, stop: Instruction) -> int:
    """How many are in use while it is suspended there."""
    return bytecode.local_count + stop.depth - stop.pops


def delegates(bytecode: Bytecode, stop: Instruction) -> bool:
    """Whether it is in a `yield from`, where nothing comes between it and its loop."""
    return bytecode.instructions[stop.site - 1].opcode is opcodes.FOR_ITER


def has_cleanup(bytecode: Bytecode, stop: Instruction) -> bool:
    """Whether closing it there runs any of its code. From 3.12 a handler of CPython's covers all of it."""
    handler = stop.handler
    if delegates(bytecode, stop):
        return True
    return handler is not None and bytecode.instructions[handler.target].name != "CALL_INTRINSIC_1"


def instructions_in(bytecode: Bytecode, loop: Loop | None) -> list[Instruction]:
    blocks = [] if loop is None else loop.blocks
    return [each for block in blocks for each in bytecode.instructions[block.start : block.end]]


def yields_in(bytecode: Bytecode, loop: Loop | None) -> bool:
    return bytecode.can_suspend and any(
        each.opcode is opcodes.YIELD for each in instructions_in(bytecode, loop)
    )


def loop_of(bytecode: Bytecode, site: int) -> Loop | None:
    """That of a FOR_ITER. It has none if its body never goes round."""
    block = bytecode.block_at[site]
    return block.loop if block.is_loop_header and block.start == site else None


def drainer_name(bytecode: Bytecode, call: Instruction) -> str:
    """The name of the builtin or method, if the CALL is spelled like one that drains its first argument."""
    keywords = call.value
    assert isinstance(keywords, tuple)
    positional, base = call.arg - len(keywords), call.depth - call.pops
    if positional < 1:
        return ""
    site = call.site - 1
    while site > 0 and not 0 <= bytecode.instructions[site].depth <= base + 1:
        site -= 1
    loader = bytecode.instructions[site]  # What filled the second of the callee's slots.
    if loader.opcode is opcodes.LOAD_METHOD:
        return str(loader.value) if loader.value in METHODS and call.arg == 1 else ""
    if loader.opcode is opcodes.PUSH_NULL:
        loader = bytecode.instructions[site - 1]
    if loader.opcode is not opcodes.LOAD_GLOBAL and loader.opcode is not opcodes.LOAD_NAME:
        return ""
    most, allowed = _FUNCTIONS.get(str(loader.value), (0, ()))
    fits = positional <= most and all(keyword in allowed for keyword in keywords)
    return str(loader.value) if fits and (positional == 1 or not keywords) else ""

"""The special methods that each instruction may call, and the Python functions that it is likely to."""

from __future__ import annotations

import opcode
from types import FunctionType
from typing import TYPE_CHECKING, Final

from ophid.python.bytecode import opcodes, records
from ophid.python.bytecode.code import Instruction
from ophid.python.cpython import layout, memory, shapes

if TYPE_CHECKING:
    from ophid.python.bytecode.profile import Profile

BINARY: Final = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "@": "matmul",
    "/": "truediv",
    "//": "floordiv",
    "%": "mod",
    "**": "pow",
    "<<": "lshift",
    ">>": "rshift",
    "&": "and",
    "|": "or",
    "^": "xor",
}
UNARY: Final = {"-": "__neg__", "+": "__pos__", "~": "__invert__"}
COMPARISONS: Final = ("__lt__", "__le__", "__eq__", "__ne__", "__gt__", "__ge__")  # By Py_LT to Py_GE.
MIRRORED: Final = ("__gt__", "__ge__", "__eq__", "__ne__", "__lt__", "__le__")

_TRUTH: Final = ["__bool__", "__len__"]
_FIXED: Final = {
    opcodes.NOT: _TRUTH,
    opcodes.TO_BOOL: _TRUTH,
    opcodes.JUMP_IF_TRUE: _TRUTH,
    opcodes.JUMP_IF_FALSE: _TRUTH,
    opcodes.LOAD_ITEM: ["__getitem__"],
    opcodes.STORE_ITEM: ["__setitem__"],
    opcodes.DELETE_ITEM: ["__delitem__"],
    opcodes.CONTAINS: ["__contains__"],
    opcodes.GET_ITER: ["__iter__"],
    opcodes.UNPACK: ["__iter__"],
    opcodes.CALL: ["__call__", "__len__", "__abs__"],
}

_NEVER_SPECIALISE: Final = 0xFFFF
_BYPASSES: Final = {
    vars(opcode).get("_specialized_opmap", {}).get(special): opcode.opmap[general]
    for special, general in [("CALL_ALLOC_AND_ENTER_INIT", "CALL"), ("LOAD_ATTR_PROPERTY", "LOAD_ATTR")]
}


def tests_truth(instruction: Instruction) -> bool:
    return _FIXED.get(instruction.opcode) is _TRUTH


def names_for(instruction: Instruction) -> list[str]:
    """What it looks up in the classes of its operands."""
    kind, value = instruction.opcode, instruction.value
    if kind is opcodes.LOAD_ATTR or kind is opcodes.LOAD_METHOD:
        return [str(value)]
    if instruction.name == "BEFORE_WITH" or instruction.name == "LOAD_SPECIAL":
        return ["__enter__", "__exit__"]
    if kind is opcodes.STORE_ATTR:
        return [str(value), "__setattr__"]
    if kind is opcodes.BINARY:
        stem = BINARY[str(value)]
        return [f"__{stem}__", f"__r{stem}__", *([f"__i{stem}__"] if instruction.arg else [])]
    if kind is opcodes.COMPARE:
        return [COMPARISONS[instruction.arg], MIRRORED[instruction.arg], "__eq__"]
    return [UNARY[str(value)]] if kind is opcodes.UNARY else _FIXED.get(kind, [])


def implied_callees(profile: Profile) -> list[object]:
    """The methods of the classes that have been seen. It also makes sure that the shadow will enter them."""
    found: list[object] = []
    for instruction in profile.bytecode.instructions:
        count = len(found)
        for index, record in enumerate(profile.shadow.operands[instruction.site][:3]):
            if not profile.shadow.words[record + records.CLASSES]:
                continue
            seen = profile.operand(instruction.site, index)
            for class_ in seen.classes:
                found += _functions(class_, names_for(instruction))
            for class_ in seen.class_objects:
                is_called = instruction.opcode is opcodes.CALL and index < 2
                # Compiled code makes a named tuple itself.
                makers = ["__init__"] if issubclass(class_, tuple) else ["__new__", "__init__"]
                found += _functions(class_, makers if is_called else names_for(instruction))
        if len(found) > count and layout.MINOR >= 13:
            _stop_bypassing(profile, instruction)
    return found


def _functions(class_: type, names: list[str]) -> list[object]:
    found: list[object] = []
    for name in names:
        member = shapes.look_up(class_, name)
        if type(member) is property:
            found += [member.fget, member.fset]
        elif type(member) is classmethod or type(member) is staticmethod:
            found.append(member.__func__)
        else:
            found += [
                member,
                shapes.look_up(type(member), "__get__"),
                shapes.look_up(type(member), "__set__"),
            ]
    return [each for each in found if issubclass(type(each), FunctionType)]


def _stop_bypassing(profile: Profile, instruction: Instruction) -> None:
    """A specialised instruction runs the bytecode of `__init__` or a getter, and not its native entry."""
    at = id(profile.shadow.code) + layout.CODE_INSTRUCTIONS + 2 * profile.shadow.running_at[instruction.site]
    number = _BYPASSES.get(memory.read_byte(at), memory.read_byte(at))
    if number in _BYPASSES.values():
        memory.write_int32(at, _NEVER_SPECIALISE << 16 | memory.read_byte(at + 1) << 8 | number)

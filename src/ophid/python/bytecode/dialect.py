"""What each of this CPython's instructions is in the common set."""

import opcode as cpython
import sys
from types import CodeType
from typing import Any, Final

from ophid.python.bytecode import opcodes
from ophid.python.bytecode.code import Instruction
from ophid.python.bytecode.counting import cache_size
from ophid.python.bytecode.opcodes import Opcode

_MINOR: Final[int] = sys.version_info[1]
_PRIVATE: Final[dict[str, Any]] = vars(cpython)

NUMBERS: Final[dict[str, int]] = cpython.opmap
NAMES: Final[dict[int, str]] = {number: name for name, number in NUMBERS.items()}


CACHE_SIZES: Final = [cache_size(number) for number in range(256)]  # How many code units follow each opcode.
FORWARD: Final = "FORWARD_" if _MINOR == 11 else ""  # In the names of conditional jumps.

_OPERATORS: Final[list[str]] = [symbol for _, symbol in _PRIVATE["_nb_ops"]]
SUBSCRIPT: Final = ("BINARY_OP", _OPERATORS.index("[]")) if _MINOR >= 14 else ("BINARY_SUBSCR", 0)
_COMPARISON_SHIFT: Final = 0 if _MINOR == 11 else 4 if _MINOR == 12 else 5
_COMPARISON_TO_BOOL: Final = 16 if _MINOR >= 13 else 0
_UNARY: Final = {"UNARY_NEGATIVE": "-", "UNARY_POSITIVE": "+", "UNARY_INVERT": "~"}
_CONVERSION_MASK: Final = 3

# By how many slots they push. Each has the names of CPython's instructions for it.
_PUSH_NONE: Final = {
    opcodes.NOP: "NOP NOT_TAKEN",
    opcodes.RESUME: "RESUME",
    opcodes.POP: "POP_TOP POP_ITER",
    opcodes.SWAP: "SWAP",
    opcodes.STORE_LOCAL: "STORE_FAST",
    opcodes.DELETE_LOCAL: "DELETE_FAST",
    opcodes.MAKE_CELL: "MAKE_CELL",
    opcodes.COPY_FREE_VARS: "COPY_FREE_VARS",
    opcodes.STORE_CELL: "STORE_DEREF",
    opcodes.DELETE_CELL: "DELETE_DEREF",
    opcodes.STORE_GLOBAL: "STORE_GLOBAL",
    opcodes.DELETE_GLOBAL: "DELETE_GLOBAL",
    opcodes.STORE_NAME: "STORE_NAME",
    opcodes.DELETE_NAME: "DELETE_NAME",
    opcodes.STORE_ATTR: "STORE_ATTR",
    opcodes.DELETE_ATTR: "DELETE_ATTR",
    opcodes.STORE_ITEM: "STORE_SUBSCR",
    opcodes.DELETE_ITEM: "DELETE_SUBSCR",
    opcodes.LIST_APPEND: "LIST_APPEND",
    opcodes.LIST_EXTEND: "LIST_EXTEND",
    opcodes.SET_ADD: "SET_ADD",
    opcodes.SET_UPDATE: "SET_UPDATE",
    opcodes.DICT_ADD: "MAP_ADD",
    opcodes.DICT_UPDATE: "DICT_UPDATE",
    opcodes.DICT_MERGE: "DICT_MERGE",
    opcodes.JUMP: "JUMP_FORWARD JUMP_BACKWARD JUMP_BACKWARD_NO_INTERRUPT",
    opcodes.JUMP_IF_TRUE: f"POP_JUMP_{FORWARD}IF_TRUE POP_JUMP_BACKWARD_IF_TRUE",
    opcodes.JUMP_IF_FALSE: f"POP_JUMP_{FORWARD}IF_FALSE POP_JUMP_BACKWARD_IF_FALSE",
    opcodes.JUMP_IF_NONE: f"POP_JUMP_{FORWARD}IF_NONE POP_JUMP_BACKWARD_IF_NONE",
    opcodes.JUMP_IF_NOT_NONE: f"POP_JUMP_{FORWARD}IF_NOT_NONE POP_JUMP_BACKWARD_IF_NOT_NONE",
    opcodes.RETURN: "RETURN_VALUE",
    opcodes.RAISE: "RAISE_VARARGS RERAISE",
}
_PUSH_ONE: Final = {
    opcodes.COPY: "COPY",
    opcodes.PUSH_NULL: "PUSH_NULL",
    opcodes.LOAD_CONST: "LOAD_CONST LOAD_SMALL_INT LOAD_COMMON_CONSTANT LOAD_ASSERTION_ERROR",
    opcodes.LOAD_LOCAL: "LOAD_FAST LOAD_FAST_CHECK LOAD_FAST_BORROW LOAD_CLOSURE",
    opcodes.TAKE_LOCAL: "LOAD_FAST_AND_CLEAR",
    opcodes.LOAD_CELL: "LOAD_DEREF",
    opcodes.LOAD_GLOBAL: "LOAD_GLOBAL",
    opcodes.LOAD_NAME: "LOAD_NAME",
    opcodes.LOAD_ATTR: "LOAD_ATTR",
    opcodes.UNARY: " ".join(_UNARY),
    opcodes.BINARY: "BINARY_OP",
    opcodes.COMPARE: "COMPARE_OP",
    opcodes.IS: "IS_OP",
    opcodes.CONTAINS: "CONTAINS_OP",
    opcodes.NOT: "UNARY_NOT",
    opcodes.TO_BOOL: "TO_BOOL",
    opcodes.LOAD_ITEM: "BINARY_SUBSCR",
    opcodes.BUILD_TUPLE: "BUILD_TUPLE",
    opcodes.BUILD_LIST: "BUILD_LIST",
    opcodes.BUILD_SET: "BUILD_SET",
    opcodes.BUILD_DICT: "BUILD_MAP",
    opcodes.BUILD_KEYED_DICT: "BUILD_CONST_KEY_MAP",
    opcodes.BUILD_SLICE: "BUILD_SLICE",
    opcodes.BUILD_STRING: "BUILD_STRING",
    opcodes.LIST_TO_TUPLE: "LIST_TO_TUPLE",
    opcodes.CONVERT: "CONVERT_VALUE",
    opcodes.FORMAT: "FORMAT_VALUE FORMAT_SIMPLE FORMAT_WITH_SPEC",
    opcodes.CALL: "CALL CALL_KW",
    opcodes.CALL_STAR: "CALL_FUNCTION_EX",
    opcodes.MAKE_FUNCTION: "MAKE_FUNCTION",
    opcodes.SET_FUNCTION_ATTRIBUTE: "SET_FUNCTION_ATTRIBUTE",
    opcodes.GET_ITER: "GET_ITER",
    opcodes.FOR_ITER: "FOR_ITER",
    opcodes.START: "RETURN_GENERATOR",
    opcodes.YIELD: "YIELD_VALUE",
}
_POP_ONE: Final = {
    opcodes.LOAD_METHOD: "LOAD_METHOD",
    opcodes.UNPACK: "UNPACK_SEQUENCE",
    opcodes.UNPACK_STAR: "UNPACK_EX",
}
_COMMON: Final[dict[str, Opcode]] = {
    name: common for common, names in (_PUSH_NONE | _PUSH_ONE | _POP_ONE).items() for name in names.split()
}
_FUSED_PAIRS: Final = {
    "LOAD_FAST_LOAD_FAST": ("LOAD_FAST", "LOAD_FAST"),
    "LOAD_FAST_BORROW_LOAD_FAST_BORROW": ("LOAD_FAST_BORROW", "LOAD_FAST_BORROW"),
    "STORE_FAST_LOAD_FAST": ("STORE_FAST", "LOAD_FAST"),
    "STORE_FAST_STORE_FAST": ("STORE_FAST", "STORE_FAST"),
}
_NAMES_A_NAME: Final = frozenset(cpython.hasname)
_NAMES_A_LOCAL: Final = frozenset(cpython.haslocal + cpython.hasfree)


def split(name: str, arg: int) -> list[tuple[str, int]]:
    """CPython's own instructions that do the same, one step at a time."""
    if name in _FUSED_PAIRS:
        first, second = _FUSED_PAIRS[name]
        return [(first, arg >> 4), (second, arg & 15)]
    if name == "LOAD_GLOBAL" and arg & 1:
        steps = [(name, arg - 1), ("PUSH_NULL", 0)]
        return steps[::-1] if opcodes.NULL_BELOW_CALLEE else steps
    if name == "COMPARE_OP" and arg & _COMPARISON_TO_BOOL:
        return [(name, arg - _COMPARISON_TO_BOOL), ("TO_BOOL", 0)]
    if name == "RETURN_CONST":
        return [("LOAD_CONST", arg), ("RETURN_VALUE", 0)]
    if name == "BINARY_SLICE":
        return [("BUILD_SLICE", 2), SUBSCRIPT]
    if name == "STORE_SLICE":
        return [("BUILD_SLICE", 2), ("STORE_SUBSCR", 0)]
    if name == "JUMP_IF_TRUE_OR_POP" or name == "JUMP_IF_FALSE_OR_POP":
        return [("COPY", 1), ("POP_JUMP_FORWARD_IF_" + name.split("_")[2], arg), ("POP_TOP", 0)]
    if opcodes.ITERATOR_SLOTS == 2 and name == "POP_ITER":
        return [("POP_TOP", 0), ("POP_TOP", 0)]
    if opcodes.ITERATOR_SLOTS == 2 and name == "GET_ITER" and arg == 0:
        return [(name, arg), ("PUSH_NULL", 0)]  # The shadow then makes a real iterator.
    return [(name, arg)]


def jumps(name: str) -> bool:
    return name == "SEND" or _COMMON.get(name, opcodes.OTHER).traits & opcodes.JUMPS != 0


def stack_effect(spelling: list[tuple[int, int]], jump: bool) -> int:
    effect = 0
    for number, arg in spelling:
        has_no_arg = _MINOR < 13 and number < cpython.HAVE_ARGUMENT
        effect += cpython.stack_effect(number, None if has_no_arg else arg, jump=jump)
    return effect


def interpret(spelling: list[tuple[int, int]], code: CodeType, local_names: list[str]) -> Instruction:
    """The common instruction for one step. A call's spelling starts with its prefixes."""
    number, arg = spelling[-1]
    name = NAMES[number]
    instruction = Instruction(_COMMON.get(name, opcodes.OTHER), arg, None, 0, 0)
    instruction.name = name
    instruction.spelling = spelling
    if number in _NAMES_A_LOCAL:
        instruction.value = local_names[arg]
    elif number in _NAMES_A_NAME:
        instruction.value = code.co_names[arg >> _name_shift(name)]
    _refine(instruction, code)
    _count_slots(instruction)
    return instruction


def _name_shift(name: str) -> int:
    """How many low bits of the argument are flags."""
    if name == "LOAD_SUPER_ATTR" or (name == "IMPORT_NAME" and _MINOR >= 15):
        return 2
    return 1 if name == "LOAD_GLOBAL" or (name == "LOAD_ATTR" and _MINOR >= 12) else 0


def _refine(instruction: Instruction, code: CodeType) -> None:
    common, name, arg = instruction.opcode, instruction.name, instruction.arg
    if common is opcodes.LOAD_CONST:
        instruction.value = _constant(name, arg, code)
    elif common is opcodes.LOAD_ATTR and _MINOR >= 12 and arg & 1:
        instruction.opcode = opcodes.LOAD_METHOD
    elif common is opcodes.BINARY and _OPERATORS[arg] == "[]":
        instruction.opcode = opcodes.LOAD_ITEM
    elif common is opcodes.BINARY:
        instruction.value = _OPERATORS[arg].removesuffix("=")
        instruction.arg = 1 if _OPERATORS[arg].endswith("=") else 0
    elif common is opcodes.UNARY:
        instruction.value = _UNARY[name]
    elif common is opcodes.COMPARE:
        instruction.arg = arg >> _COMPARISON_SHIFT
        instruction.value = cpython.cmp_op[instruction.arg]
    elif common is opcodes.FORMAT:
        instruction.arg = arg & _CONVERSION_MASK
    elif common is opcodes.CALL:
        first, index = instruction.spelling[0]
        instruction.value = code.co_consts[index] if NAMES[first] in ("KW_NAMES", "LOAD_CONST") else ()
    elif common is opcodes.CALL_STAR:
        instruction.value = ()
    elif common is opcodes.GET_ITER and arg != 0:  # For `yield from`.
        instruction.opcode = opcodes.OTHER
    elif name == "CALL_INTRINSIC_1":
        intrinsic = _PRIVATE["_intrinsic_1_descs"][arg]
        if intrinsic == "INTRINSIC_UNARY_POSITIVE":
            instruction.opcode, instruction.value = opcodes.UNARY, "+"
        elif intrinsic == "INTRINSIC_LIST_TO_TUPLE":
            instruction.opcode = opcodes.LIST_TO_TUPLE


def _constant(name: str, arg: int, code: CodeType) -> object:
    if name == "LOAD_CONST":
        return code.co_consts[arg]
    if name == "LOAD_COMMON_CONSTANT":
        return _PRIVATE["_common_constants"][arg]
    return arg if name == "LOAD_SMALL_INT" else AssertionError


def _count_slots(instruction: Instruction) -> None:
    common, effect = instruction.opcode, stack_effect(instruction.spelling, False)
    if common is opcodes.RETURN:  # Some versions count the push on the caller's stack.
        effect = -1
    elif common is opcodes.GET_ITER:  # Any second slot has its own PUSH_NULL.
        effect = 0
    elif common is opcodes.START:  # Some leave out what the first `send` pushes.
        effect = 1
    if common in _POP_ONE:
        instruction.pushes = effect + 1
    elif common is opcodes.OTHER:
        instruction.pushes = max(effect, 0)
    else:
        instruction.pushes = 1 if common in _PUSH_ONE else 0
    instruction.pops = instruction.pushes - effect

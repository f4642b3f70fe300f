"""The table of what each instruction becomes, for all but calls and those that change the flow."""

from collections.abc import Callable
from typing import Final

from ophid.ir.graph import Value
from ophid.ir.types import PTR
from ophid.python import kinds
from ophid.python.bytecode import opcodes as op
from ophid.python.bytecode.dialect import NUMBERS
from ophid.python.bytecode.opcodes import NULL_BELOW_CALLEE, Opcode
from ophid.python.bytecode.suspensions import MOVED
from ophid.python.cpython import layout
from ophid.python.ops import NEW
from ophid.python.translate import (
    attributes,
    displays,
    functions,
    handlers,
    iteration,
    names,
    operators,
    patterns,
    stars,
)
from ophid.python.translate.builder import Builder
from ophid.python.translate.callees import without_self
from ophid.python.translate.stubs import run_in_stub

# Gives the results, which then replace what the instruction pops; or it declines.
Form = Callable[[Builder], list[Value] | None]


def translate_instruction(b: Builder) -> bool:
    """Returns False if it has no form that applies."""
    instruction = b.instruction
    if _move(b):
        return True
    if instruction.opcode is op.OTHER:
        return _translate_other(b)
    for form in _FORMS[instruction.opcode]:
        results = b.attempt(form)
        if results is not None:
            b.finish(results, instruction.pops)
            return True
    return False


def _move(b: Builder) -> bool:
    """The instructions that only move values between slots."""
    instruction, slots = b.instruction, b.frame.slots
    opcode, arg = instruction.opcode, instruction.arg
    if opcode is op.LOAD_LOCAL:
        slots.append(names.require_bound(b, slots[arg]))
        if instruction.value == MOVED and slots[arg].op is NEW:  # With two holders it would have to be real.
            slots[arg] = b.constant(None)
    elif opcode is op.LOAD_CONST:
        slots.append(b.constant(instruction.value))
    elif opcode is op.STORE_LOCAL:
        b.set_local(arg, slots.pop())
    elif opcode is op.POP:
        b.let_go([slots.pop()])
    elif opcode is op.PUSH_NULL:
        slots.append(b.empty())
    elif opcode is op.COPY:
        slots.append(slots[-arg])
    elif opcode is op.SWAP:
        slots[-1], slots[-arg] = slots[-arg], slots[-1]
    elif opcode is op.TAKE_LOCAL:
        slots.append(slots[arg])
        slots[arg] = b.empty()
    elif opcode is op.DELETE_LOCAL:
        names.require_bound(b, slots[arg])
        b.set_local(arg, b.empty())
    else:
        return opcode is op.NOP
    return True


def _in_stub(b: Builder) -> list[Value]:
    instruction = b.instruction
    return run_in_stub(b, instruction.spelling[0], [], b.frame.top(instruction.pops), instruction.pushes)


def _name_in_stub(b: Builder) -> list[Value]:
    """Only a module's code is translated, never a class's, so its names are its globals."""
    instruction = b.instruction
    number = NUMBERS[instruction.name.replace("NAME", "GLOBAL")]
    arg = instruction.arg << 1 if instruction.opcode is op.LOAD_NAME else instruction.arg
    return run_in_stub(b, (number, arg), [], b.frame.top(instruction.pops), instruction.pushes)


def _merge_keywords(b: Builder) -> list[Value]:
    """Its error names the callee, which is further down."""
    slots = b.frame.top(4 if NULL_BELOW_CALLEE else 5)
    if not NULL_BELOW_CALLEE:
        slots[1] = b.constant(None)  # The stub could not pop an empty slot.
    return run_in_stub(b, b.instruction.spelling[0], slots[:-1], slots[-1:], 0)


def _star_operands(b: Builder) -> tuple[Value, list[Value]]:
    slots = b.frame.top(b.instruction.pops)
    return slots[1 if NULL_BELOW_CALLEE else 0], slots[2:]


def _fast_call_star(b: Builder) -> list[Value]:
    callee, rest = _star_operands(b)
    sequence = b.check(b.operand(rest[0]), kinds.TUPLE | kinds.LIST)
    keywords = b.check(b.operand(rest[1]), kinds.DICT | kinds.UNBOUND) if len(rest) > 1 else b.empty()
    arguments = b.take(b.call("PySequence_Tuple", PTR, [sequence]), kinds.TUPLE)
    result = b.take(b.open_call("PyObject_Call", PTR, [callee, arguments, keywords]))
    b.release(arguments)
    return [result]


def _call_star(b: Builder) -> list[Value]:
    callee, rest = _star_operands(b)
    return run_in_stub(b, b.instruction.spelling[0], [], without_self(b, callee) + rest, 1)


_FORMS: Final[dict[Opcode, list[Form]]] = {
    op.MAKE_CELL: [names.make_cell],
    op.COPY_FREE_VARS: [names.copy_free_variables],
    op.LOAD_CELL: [names.load_cell],
    op.STORE_CELL: [names.store_cell],
    op.DELETE_CELL: [names.delete_cell],
    op.LOAD_GLOBAL: [names.load_global, _in_stub],
    op.STORE_GLOBAL: [names.store_global, _in_stub],
    op.DELETE_GLOBAL: [_in_stub],
    op.LOAD_NAME: [names.load_global, _name_in_stub],
    op.STORE_NAME: [names.store_global, _name_in_stub],
    op.DELETE_NAME: [_name_in_stub],
    op.LOAD_ATTR: [attributes.fast_load, attributes.load],
    op.LOAD_METHOD: [attributes.fast_load_method, attributes.load_method],
    op.STORE_ATTR: [attributes.store],
    op.DELETE_ATTR: [attributes.delete],
    op.UNARY: [operators.fast_unary, operators.unary],
    op.BINARY: [operators.fast_binary, operators.binary],
    op.COMPARE: [operators.fast_compare, operators.compare],
    op.IS: [operators.is_same],
    op.CONTAINS: [operators.fast_contains, operators.contains],
    op.NOT: [operators.negation],
    op.TO_BOOL: [operators.to_bool],
    op.LOAD_ITEM: [operators.fast_load_item, operators.load_item],
    op.STORE_ITEM: [operators.fast_store_item, operators.store_item],
    op.DELETE_ITEM: [operators.fast_delete_item, operators.delete_item],
    op.BUILD_TUPLE: [displays.build_tuple],
    op.BUILD_LIST: [displays.build_list],
    op.BUILD_SET: [displays.build_set],
    op.BUILD_DICT: [stars.begin_keywords, displays.build_dict],
    op.BUILD_KEYED_DICT: [displays.build_keyed_dict, _in_stub],
    op.BUILD_SLICE: [displays.build_slice],
    op.BUILD_STRING: [displays.build_string],
    op.LIST_TO_TUPLE: [displays.list_to_tuple],
    op.LIST_APPEND: [displays.append],
    op.LIST_EXTEND: [displays.fast_extend_list, displays.extend],
    op.SET_ADD: [displays.fast_add_to_set, displays.add_to_set],
    op.SET_UPDATE: [displays.update_set],
    op.DICT_ADD: [displays.fast_add_to_dict, displays.add_to_dict],
    op.DICT_UPDATE: [displays.fast_update_dict, displays.extend],
    op.DICT_MERGE: [stars.merge_no_keywords, _merge_keywords],
    op.UNPACK: [iteration.fast_unpack, iteration.unpack, _in_stub],
    op.UNPACK_STAR: [iteration.fast_unpack_star, _in_stub],
    op.CONVERT: [displays.convert],
    op.FORMAT: [displays.fast_format, displays.format_value],
    op.CALL_STAR: [_fast_call_star, _call_star],
    op.MAKE_FUNCTION: [functions.make_function, _in_stub],
    op.SET_FUNCTION_ATTRIBUTE: [functions.set_function_attribute, _in_stub],
    op.GET_ITER: [iteration.fast_get_iterator, iteration.get_plain_iterator, iteration.get_iterator],
}

# Of CPython's instructions that have no common one, those that a stub can run: how many slots each only
# reads, and how many it pushes.
_STUBBED: Final = {
    "BEFORE_WITH": (0, 2),
    "BUILD_INTERPOLATION": (0, 1),
    "BUILD_TEMPLATE": (0, 1),
    "GET_LEN": (1, 1),
    "IMPORT_FROM": (1, 1),
    "IMPORT_NAME": (0, 1),
    "LOAD_BUILD_CLASS": (0, 1),
    "MATCH_CLASS": (0, 1),
    "MATCH_KEYS": (2, 1),
}
_OTHER_FORMS: Final[dict[str, Form]] = {
    "CHECK_EXC_MATCH": handlers.check_match,
    "POP_EXCEPT": handlers.pop_except,
    "GET_LEN": patterns.get_length,
    "MATCH_MAPPING": patterns.test_flag,
    "MATCH_SEQUENCE": patterns.test_flag,
    "LOAD_SPECIAL": lambda b: b.attempt(patterns.load_special) or attributes.load_special(b),
    "LOAD_SUPER_ATTR": attributes.load_from_super,
}


def _translate_other(b: Builder) -> bool:
    instruction = b.instruction
    growth = instruction.pushes - instruction.pops
    form = _OTHER_FORMS.get(instruction.name)
    results = None if form is None else b.attempt(form)
    if results is None and instruction.name in _STUBBED:
        results = b.attempt(_other_in_stub)
    if results is not None:
        b.finish(results, len(results) - growth)
    return results is not None


def _other_in_stub(b: Builder) -> list[Value] | None:
    instruction = b.instruction
    if (
        instruction.name == "IMPORT_NAME"
        and layout.MINOR >= 15
        and b.profile.bytecode.code.co_name == "<module>"
    ):
        return None  # Whether it is lazy depends on the frame that runs it.
    peeks, pushes = _STUBBED[instruction.name]
    slots = b.frame.top(peeks + pushes - instruction.pushes + instruction.pops)
    return run_in_stub(b, instruction.spelling[0], slots[:peeks], slots[peeks:], pushes)

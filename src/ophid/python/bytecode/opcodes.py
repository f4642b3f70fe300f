"""The one instruction set that every version's bytecode is decoded to.

Each comment shows the top of the stack before and after, topmost last. `arg` and `value` are fields of the
`Instruction`. These are the real slots of the shadow, which spells each instruction by itself: so any of them
is a place to resume, even one that CPython's compiler had fused with its neighbour.
"""

import sys
from typing import Final, final

# Where the empty slot goes, beside a callee that has no `self`.
NULL_BELOW_CALLEE: Final = sys.version_info < (3, 13)
# How many slots a `for` loop keeps. The iterator is the lowest; a second one is always empty.
ITERATOR_SLOTS: Final = 2 if sys.version_info >= (3, 15) else 1

# Traits.
SEES_OPERANDS: Final = 1  # The profile has the kinds of what it pops,
SEES_RESULTS: Final = 2  # and of what it pushes.
JUMPS: Final = 4  # It has a `target`.
STOPS: Final = 8  # It never goes on to the next instruction.
_SEES_BOTH: Final = SEES_OPERANDS | SEES_RESULTS


@final
class Opcode:
    def __init__(self, name: str, traits: int = 0) -> None:
        self.name = name
        self.traits = traits

    def __repr__(self) -> str:
        return self.name


NOP: Final = Opcode("nop")
RESUME: Final = Opcode("resume")  # Ends the prologue, which has only MAKE_CELL and COPY_FREE_VARS.
POP: Final = Opcode("pop")  # a ->. The slot may be empty.
COPY: Final = Opcode("copy")  # Pushes `stack[-arg]`.
SWAP: Final = Opcode("swap")  # Exchanges `stack[-1]` and `stack[-arg]`.
PUSH_NULL: Final = Opcode("push_null")  # -> an empty slot
LOAD_CONST: Final = Opcode("load_const")  # -> `value`

# `arg` indexes the locals, which include the cells; `value` is the name.
LOAD_LOCAL: Final = Opcode("load_local")  # -> a. Raises if the local is unbound.
TAKE_LOCAL: Final = Opcode("take_local")  # -> a, which may be empty. The local becomes unbound.
STORE_LOCAL: Final = Opcode("store_local")  # a ->, which may be empty.
DELETE_LOCAL: Final = Opcode("delete_local")
MAKE_CELL: Final = Opcode("make_cell")  # Wraps the local, bound or not, in a new cell.
COPY_FREE_VARS: Final = Opcode("copy_free_vars")  # The closure's `arg` cells go to the last locals.
LOAD_CELL: Final = Opcode("load_cell", SEES_RESULTS)  # -> contents
STORE_CELL: Final = Opcode("store_cell")  # a ->
DELETE_CELL: Final = Opcode("delete_cell")

# `value` is the name.
LOAD_GLOBAL: Final = Opcode("load_global", SEES_RESULTS)  # -> a
STORE_GLOBAL: Final = Opcode("store_global")  # a ->
DELETE_GLOBAL: Final = Opcode("delete_global")
LOAD_NAME: Final = Opcode("load_name", SEES_RESULTS)  # -> a. In a module's or a class's own code.
STORE_NAME: Final = Opcode("store_name")  # a ->
DELETE_NAME: Final = Opcode("delete_name")
LOAD_ATTR: Final = Opcode("load_attr", _SEES_BOTH)  # owner -> a
LOAD_METHOD: Final = Opcode("load_method", _SEES_BOTH)  # owner -> the two lowest slots of a CALL
STORE_ATTR: Final = Opcode("store_attr", SEES_OPERANDS)  # a owner ->
DELETE_ATTR: Final = Opcode("delete_attr")  # owner ->

# `value` is the operator as Python spells it.
UNARY: Final = Opcode("unary", _SEES_BOTH)  # a -> b. "-", "+" or "~".
# a b -> c. "+", "//", "**"...; `arg` is 1 for "+=" and the like.
BINARY: Final = Opcode("binary", _SEES_BOTH)
COMPARE: Final = Opcode("compare", _SEES_BOTH)  # a b -> any object. `arg` is Py_LT to Py_GE.
IS: Final = Opcode("is", SEES_OPERANDS)  # a b -> bool. `arg` is 1 for `is not`.
CONTAINS: Final = Opcode("contains", SEES_OPERANDS)  # item container -> bool. `arg` is 1 for `not in`.
NOT: Final = Opcode("not", SEES_OPERANDS)  # a -> bool
TO_BOOL: Final = Opcode("to_bool", SEES_OPERANDS)  # a -> bool

LOAD_ITEM: Final = Opcode("load_item", _SEES_BOTH)  # container key -> a
STORE_ITEM: Final = Opcode("store_item", SEES_OPERANDS)  # a container key ->
DELETE_ITEM: Final = Opcode("delete_item", SEES_OPERANDS)  # container key ->

# These pop `pops` items, and push what they build.
BUILD_TUPLE: Final = Opcode("build_tuple", SEES_OPERANDS)
BUILD_LIST: Final = Opcode("build_list")
BUILD_SET: Final = Opcode("build_set", SEES_OPERANDS)
BUILD_DICT: Final = Opcode("build_dict", SEES_OPERANDS)  # key a key b ... -> dict
BUILD_KEYED_DICT: Final = Opcode("build_keyed_dict")  # a b ... tuple_of_keys -> dict
BUILD_SLICE: Final = Opcode("build_slice", SEES_OPERANDS)  # start stop [step] -> slice
BUILD_STRING: Final = Opcode("build_string")
LIST_TO_TUPLE: Final = Opcode("list_to_tuple")  # list -> tuple

# The container is `stack[-arg]` once the operands are popped.
LIST_APPEND: Final = Opcode("list_append")  # a ->
LIST_EXTEND: Final = Opcode("list_extend", SEES_OPERANDS)  # iterable ->
SET_ADD: Final = Opcode("set_add", SEES_OPERANDS)  # a ->
SET_UPDATE: Final = Opcode("set_update")  # iterable ->
DICT_ADD: Final = Opcode("dict_add", SEES_OPERANDS)  # key a ->
DICT_UPDATE: Final = Opcode("dict_update", SEES_OPERANDS)  # mapping ->
DICT_MERGE: Final = Opcode("dict_merge")  # mapping ->. For `**` in a call: a repeated key is an error.

UNPACK: Final = Opcode("unpack", _SEES_BOTH)  # iterable -> its `arg` items, the first on top
# The same, with `arg & 255` items, a list, and `arg >> 8` more.
UNPACK_STAR: Final = Opcode("unpack_star", SEES_OPERANDS)

# `arg` is 0 for no conversion, or 1, 2 or 3 for `str`, `repr` or `ascii`.
CONVERT: Final = Opcode("convert", SEES_OPERANDS)  # a -> str
FORMAT: Final = Opcode("format", SEES_OPERANDS)  # a [spec] -> str

# Either `function self` or a callee and an empty slot, and then `arg` arguments -> result.
# `value` is a tuple with the names of the last ones, which are passed by keyword.
CALL: Final = Opcode("call", _SEES_BOTH)
CALL_STAR: Final = Opcode("call_star", _SEES_BOTH)  # two slots, iterable, [dict or empty] -> result
# `arg` has a bit for each of: 1 defaults, 2 keyword defaults, 4 annotations, 8 closure, 16 `__annotate__`.
MAKE_FUNCTION: Final = Opcode("make_function")  # an item for each bit, in that order, code -> function
SET_FUNCTION_ATTRIBUTE: Final = Opcode("set_function_attribute")  # a function -> function

GET_ITER: Final = Opcode("get_iter", _SEES_BOTH)  # iterable -> iterator
# Pushes the next item of `stack[-ITERATOR_SLOTS]`, or pops the loop's slots and jumps. In the profile its
# operand is the iterator, and its result the item.
FOR_ITER: Final = Opcode("for_iter", _SEES_BOTH | JUMPS)

JUMP: Final = Opcode("jump", JUMPS | STOPS)
JUMP_IF_TRUE: Final = Opcode("jump_if_true", SEES_OPERANDS | JUMPS)  # any object ->
JUMP_IF_FALSE: Final = Opcode("jump_if_false", SEES_OPERANDS | JUMPS)
JUMP_IF_NONE: Final = Opcode("jump_if_none", SEES_OPERANDS | JUMPS)
JUMP_IF_NOT_NONE: Final = Opcode("jump_if_not_none", SEES_OPERANDS | JUMPS)
RETURN: Final = Opcode("return", SEES_OPERANDS | STOPS)  # a ->
RAISE: Final = Opcode("raise", STOPS)  # `raise` in all its forms, and the end of a handler.

START: Final = Opcode("start")  # -> None. The call returns a generator, which goes on from here.
YIELD: Final = Opcode("yield")  # a -> what is sent

# Anything else: `name` is CPython's, and `pops` and `pushes` give only the net effect.
OTHER: Final = Opcode("other")

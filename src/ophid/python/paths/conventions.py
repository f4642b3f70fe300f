"""Calls straight to the C function of a builtin or of a method descriptor, by its own convention."""

from types import BuiltinFunctionType, MethodDescriptorType
from typing import Final, cast

from ophid.ir.effects import Effects
from ophid.ir.graph import Value
from ophid.ir.types import PTR, REF
from ophid.python.bytecode.opcodes import CALL
from ophid.python.cpython import api, layout
from ophid.python.cpython.memory import read_int32, read_word
from ophid.python.paths import raw
from ophid.python.paths.cases import require
from ophid.python.translate.arguments import new_tuple, spread
from ophid.python.translate.builder import Builder, Operand

# The flags of a `PyMethodDef`.
_IN_TUPLE: Final = 0x1
_KEYWORDS: Final = 0x2
_NO_ARGUMENTS: Final = 0x4
_ONE_ARGUMENT: Final = 0x8
_IN_ARRAY: Final = 0x80
_TAKES_CLASS: Final = 0x200


def definition_of(callee: object) -> int:
    is_function = isinstance(callee, BuiltinFunctionType)
    return read_word(
        id(callee) + (layout.BUILTIN_DEFINITION if is_function else layout.DESCRIPTOR_DEFINITION)
    )


def call_closed(b: Builder, callee: object, owner: Value, args: list[Operand], effects: Effects) -> Value:
    """The `ptr` that it returns. `owner` is the address of its `self`."""
    function, given = _arrange(b, callee, args)
    pointers = [b.address_of(each) if each.type is REF else each for each in given]
    return api.call_pointer(b.ir, function, PTR, [owner, *pointers], effects)


def call_open(b: Builder, callee: object, owner: Value, args: list[Operand]) -> Value:
    function, given = _arrange(b, callee, args)
    return b.open_call_to(function, PTR, [owner, *given])


def _arrange(b: Builder, callee: object, args: list[Operand]) -> tuple[Value, list[Value]]:
    """The function, and what follows `self`. The items of an array follow too, so that they outlive it."""
    definition, keywords = definition_of(callee), keywords_of(b)
    function = b.fn.const(PTR, read_word(definition + layout.DEFINITION_FUNCTION))
    flags, values = read_int32(definition + layout.DEFINITION_FLAGS), [arg.value for arg in args]
    require(not keywords or flags & (_IN_ARRAY | _KEYWORDS) == _IN_ARRAY | _KEYWORDS)
    require(not flags & _TAKES_CLASS or type(callee) is MethodDescriptorType)
    if flags & _IN_TUPLE:
        return function, [new_tuple(b, values), b.empty()]
    if not flags & _IN_ARRAY:
        require(flags & (_NO_ARGUMENTS | _ONE_ARGUMENT) != 0 and len(args) == int(flags & _ONE_ARGUMENT != 0))
        return function, values or [b.empty()]
    given = [b.constant(cast(MethodDescriptorType, callee).__objclass__)] if flags & _TAKES_CLASS else []
    pointers = [b.address_of(value) for value in values]
    given += [spread(b, pointers), raw.word(b.ir, len(args) - len(keywords))]
    given.append(b.constant(keywords) if keywords else b.empty())
    return function, given + [pointer for pointer in pointers if not pointer.is_constant]


def keywords_of(b: Builder) -> tuple[str, ...]:
    """The names of the last arguments. An instruction that is not a call may stand for one."""
    return cast(tuple[str, ...], b.instruction.value) if b.instruction.opcode is CALL else ()

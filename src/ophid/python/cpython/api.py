"""IR for calls into CPython. Compiled code stays in this process, so addresses are plain constants."""

from ophid.ir.effects import ANY_EFFECTS, Effects
from ophid.ir.emitter import Emitter
from ophid.ir.graph import WILL_RETURN, Value
from ophid.ir.signature import plain_signature
from ophid.ir.types import PTR, Type
from ophid.python.cpython.memory import symbol_address


def function(e: Emitter, name: str) -> Value:
    """The address of a function of the C API, or of the C library."""
    return e.fn.const(PTR, symbol_address(name))


def pointer_to(e: Emitter, target: object) -> Value:
    """The address of an object, which the caller must keep alive for as long as the code."""
    return e.fn.const(PTR, id(target))


def call(e: Emitter, name: str, result: Type, args: list[Value], effects: Effects = ANY_EFFECTS) -> Value:
    return call_pointer(e, function(e, name), result, args, effects)


def call_pointer(
    e: Emitter, target: Value, result: Type, args: list[Value], effects: Effects = ANY_EFFECTS
) -> Value:
    """A call that writes nothing goes away if its result is not used."""
    value = e.call(target, plain_signature(result, [arg.type for arg in args]), args)
    value.effects = effects
    if not effects.writes:
        value.flags |= WILL_RETURN
    return value

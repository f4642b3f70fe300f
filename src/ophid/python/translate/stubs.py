"""The generic form of a rare instruction: a function of that one instruction, which CPython runs.

    LOAD_FAST 0; LOAD_FAST 1; IMPORT_NAME 3; RETURN_VALUE

It has no RESUME. CPython takes such a frame to be still in its prologue, and hides it from tracebacks,
`sys._getframe` and warnings, so the instruction seems to run in the compiled frame that is linked above it.
"""

from types import FunctionType
from typing import Final

from ophid.ir.graph import Value
from ophid.ir.types import I64
from ophid.python.bytecode.dialect import CACHE_SIZES, NUMBERS
from ophid.python.cpython import heaps, layout
from ophid.python.translate.arguments import spread, vectorcall
from ophid.python.translate.builder import Builder

_PLAIN_FUNCTION: Final = 3  # CO_OPTIMIZED and CO_NEWLOCALS.
_SPARE_STACK: Final = 4


def run_in_stub(
    b: Builder, step: tuple[int, int], peeked: list[Value], popped: list[Value], pushes: int
) -> list[Value]:
    """`step` is CPython's opcode and argument. It reads `peeked`, and above that consumes `popped`."""
    operands = peeked + popped
    steps = []
    arguments: list[Value] = []
    for value in operands:
        if value is b.empty():
            steps.append((NUMBERS["PUSH_NULL"], 0))
        else:
            steps.append((NUMBERS["LOAD_FAST"], len(arguments)))
            arguments.append(b.address_of(value))
    steps.append(step)
    if pushes != 1:
        steps.append((NUMBERS["BUILD_TUPLE"], pushes))
    steps += [(NUMBERS["SWAP"], 2), (NUMBERS["POP_TOP"], 0)] * len(peeked)
    steps.append((NUMBERS["RETURN_VALUE"], 0))
    stub = _function(b.frame.scope.sample, steps, len(arguments), len(operands) + pushes + _SPARE_STACK)
    count = b.fn.const(I64, len(arguments))
    result = vectorcall(b, b.constant(stub), spread(b, arguments), count, (), arguments)
    if pushes == 1:
        return [result]
    items = b.ir.offset(b.address_of(result), layout.TUPLE_ITEMS)
    results = [b.borrow(b.ir.offset(items, 8 * index), heaps.IMMUTABLE) for index in range(pushes)]
    b.release(result)
    return results


def _function(model: FunctionType, steps: list[tuple[int, int]], count: int, stack: int) -> FunctionType:
    code = model.__code__.replace(
        co_code=b"".join([_encode(number, arg) for number, arg in steps]),
        co_argcount=count,
        co_posonlyargcount=0,
        co_kwonlyargcount=0,
        co_nlocals=count,
        co_varnames=tuple([f"operand{index}" for index in range(count)]),
        co_cellvars=(),
        co_freevars=(),
        co_flags=_PLAIN_FUNCTION,
        co_stacksize=stack,
        co_exceptiontable=b"",
    )
    return FunctionType(code, model.__globals__)


def _encode(number: int, arg: int) -> bytes:
    prefix = _encode(NUMBERS["EXTENDED_ARG"], arg >> 8) if arg > 255 else b""
    return prefix + bytes([number, arg & 255]) + bytes(2 * CACHE_SIZES[number])

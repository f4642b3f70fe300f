"""The reference interpreter: slow, plain and strict, for tests to compare passes and targets with.

It raises `UndefinedBehavior` rather than give an answer that compiled code need not share.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Final, final

from ophid.ir import ops
from ophid.ir.bits import align_up, float_bits, float_value, unsigned, wrap
from ophid.ir.function import Function
from ophid.ir.graph import INBOUNDS, Edge, Value
from ophid.ir.interpreter_library import call_library
from ophid.ir.interpreter_memory import Memory
from ophid.ir.interpreter_values import (
    POISON,
    UNSET,
    Datum,
    UndefinedBehavior,
    defined,
    evaluate,
    evaluate_checked,
)
from ophid.ir.interpreter_vectors import run_on_lanes
from ophid.ir.module import Module
from ophid.ir.ops import CHECKED, PURE, TERMINATOR
from ophid.ir.primitives import primitive_of
from ophid.ir.printer import show_instruction
from ophid.ir.signature import BYVAL, Param, Signature
from ophid.ir.states import state_entries
from ophid.ir.symbols import EXTERN_WEAK, Alias, Symbol, Variable
from ophid.ir.types import I1, I8, PTR, TUPLE, VOID, Type

__all__ = ["Interpreter", "Stopped", "UndefinedBehavior"]

CELL: Final = 8  # The size of an entry in a guard's buffer, and the least of a variadic argument.
_ATOMIC_UPDATES: Final = {"add": operator.add, "and": operator.and_, "or": operator.or_, "xor": operator.xor}


class Stopped(Exception):
    """The program trapped, ran out of steps, or called a function that the interpreter was not given."""


@final
class _Frame:
    def __init__(self, fn: Function) -> None:
        self.fn = fn
        self.at = fn.entry.first  # The instruction to run, or the call or failed guard that is waiting.
        self.data: list[Datum] = [POISON] * fn.value_count
        self.tuples: dict[int, list[Datum]] = {}
        self.fixed: list[int] = []  # The objects that live until it returns.
        self.dynamic: list[int] = []  # Those of `alloca`, which `stack_restore` frees earlier.
        self.extra_args = 0


def _pointer_va_list(extra_args: int) -> bytes:
    return extra_args.to_bytes(8, "little")


@final
class Interpreter:
    """Numbers pass in and out as Python's, one for each scalar: signed, but for an `i1`, which is 0 or 1.

    `host` stands in for declared functions. The layout of a `va_list` is a target's, so `va_list` makes one
    from the address of the extra arguments, which are all in memory.
    """

    def __init__(
        self,
        module: Module,
        host: Mapping[str, Callable[..., object]] | None = None,
        steps: int = 10_000_000,
        va_list: Callable[[int], bytes] = _pointer_va_list,
    ) -> None:
        self.memory = Memory()
        self.host = dict(host or {})
        self.steps = steps  # How many instructions may still run.
        self._module = module
        self._va_list = va_list
        self._addresses: dict[Symbol, int] = {}
        self._functions: dict[int, Function] = {}
        for symbol in module.symbols.values():
            if not isinstance(symbol, Alias):
                self._addresses[symbol] = self._allocate(symbol)
        for alias in module.aliases():
            if alias.is_ifunc:
                raise module.error(alias.loc, f"the interpreter cannot load the ifunc {alias}")
            self._addresses[alias] = self._addresses[alias.target] + alias.offset
        for variable in module.variables():
            self._initialize(variable)
        for _, constructor in sorted(module.constructors, key=lambda entry: entry[0]):
            self.call(constructor.name, [])

    def address(self, name: str) -> int:
        return self._addresses[self._module.symbols[name]]

    def call(self, name: str, args: Sequence[object]) -> object:
        """The result is None, a number, or a tuple of them."""
        fn = self._functions[self.address(name)]
        signature = fn.signature
        stack: list[_Frame] = []
        results = self._invoke(stack, fn, signature, _from_python(signature.param_types, args))
        while stack:
            results = self._step(stack, results)
        assert results is not None
        numbers = _to_python(signature.result_types, results, f"the result of @{name}")
        return tuple(numbers) if len(numbers) > 1 else numbers[0] if numbers else None

    def _allocate(self, symbol: Symbol) -> int:
        if symbol.linkage == EXTERN_WEAK and symbol.name not in self.host:
            return 0
        if isinstance(symbol, Variable):
            return self.memory.allocate(symbol.size, symbol.align, symbol.is_defined)
        assert isinstance(symbol, Function)
        address = self.memory.allocate(0, max(16, symbol.align))
        self._functions[address] = symbol
        return address

    def _initialize(self, variable: Variable) -> None:
        start = self._addresses[variable]
        for chunk in variable.chunks:
            self.memory.write(start + chunk.offset, chunk.data)
        for pointer in variable.pointers:
            if pointer.is_relative:
                raise Stopped(f"the interpreter's objects are too far apart for the distances in {variable}")
            address = wrap(self._addresses[pointer.symbol] + pointer.addend, 64)
            self.memory.write(start + pointer.offset, address.to_bytes(8, "little", signed=True))
        if variable.constant and variable.is_defined:
            self.memory.protect(start)

    # Control. A method that returns a list has finished a call, and those are its results.

    def _step(self, stack: list[_Frame], returned: list[Datum] | None) -> list[Datum] | None:
        frame = stack[-1]
        value = frame.at
        assert value is not None
        self.steps -= 1
        if self.steps < 0:
            raise Stopped("out of steps")
        try:
            if returned is None:
                return self._execute(stack, value, [self._read(frame, arg) for arg in value.args])
            if value.op is ops.GUARD:
                return self._leave(stack, returned)
        except UndefinedBehavior as error:
            raise UndefinedBehavior(f"{error}, in @{frame.fn.name} at {show_instruction(value)}") from None
        if value.type is TUPLE:
            frame.tuples[value.id] = returned
        elif value.type is not VOID:
            frame.data[value.id] = returned[0]
        frame.at = value.next
        return None

    def _read(self, frame: _Frame, value: Value) -> Datum:
        if value.op is ops.CONST:
            return value.imm
        if value.op is ops.ADDR:
            return wrap(self._addresses[value.symbol] + value.imm, 64)
        return UNSET if value.op is ops.UNDEF else frame.data[value.id]

    def _execute(self, stack: list[_Frame], value: Value, data: list[Datum]) -> list[Datum] | None:
        frame, op = stack[-1], value.op
        if op is ops.RET:
            return self._leave(stack, data)
        if op.traits & TERMINATOR:
            self._follow(frame, _chosen_edge(value, data))
            return None
        if op is ops.CALL:
            if primitive_of(value).partition(".")[0] not in ("", "x87"):
                return self._run_primitive(frame, value, data[1:])
            callee = self._functions.get(defined(data[0], "the callee"))
            if callee is None:
                raise UndefinedBehavior("the callee is not a function")
            return self._invoke(stack, callee, value.signature, data[1:])
        if op is ops.GUARD and defined(data[0], "the condition") == 0:
            return self._fail_guard(stack, value)
        if op.traits & CHECKED:
            frame.tuples[value.id] = evaluate_checked(op, data[0], data[1], value.args[0].type.bits)
        else:
            frame.data[value.id] = self._compute(frame, value, data)
        frame.at = value.next
        return None

    def _follow(self, frame: _Frame, edge: Edge) -> None:
        inputs = [self._read(frame, value) for value in edge.inputs()]
        for phi, datum in zip(edge.target.phis, inputs, strict=True):
            frame.data[phi.id] = datum
        frame.at = edge.target.first

    def _invoke(
        self, stack: list[_Frame], fn: Function, site: Signature, data: list[Datum]
    ) -> list[Datum] | None:
        if not fn.is_defined:
            return self._call_host(fn.name, site, data)
        own = fn.signature
        results_agree = not site.result_types or site.result_types == own.result_types
        if site.param_types[: len(fn.params)] != own.param_types or not results_agree:
            raise UndefinedBehavior(f"the call does not match @{fn.name}")
        frame = _Frame(fn)
        stack.append(frame)
        first = 0
        for param in own.params:
            if param.attributes & BYVAL:
                copy = self._reserve(frame, param.pointee_size, param.pointee_align)
                self.memory.copy(copy, defined(data[first], "a byval pointer"), param.pointee_size)
                data[first] = copy
            first += len(param.shape.scalars)
        for index, value in enumerate(fn.params):
            frame.data[value.id] = data[index]
        if own.variadic:
            self._spill_extra_args(frame, site.params[len(own.params) :], data[first:])
        return None

    def _call_host(self, name: str, site: Signature, data: list[Datum]) -> list[Datum]:
        if name not in self.host:
            results = call_library(name, site, data)
            if results is None:
                raise Stopped(f"the interpreter has no function @{name}")
            return results
        result = self.host[name](*_to_python(site.param_types, data, f"an argument of @{name}"))
        if site.call_type is VOID:
            return []
        return _from_python(site.result_types, result if isinstance(result, tuple) else [result])

    def _run_primitive(self, frame: _Frame, call: Value, data: list[Datum]) -> list[Datum]:
        """There is one thread, and one rounding mode."""
        (family, *words), memory = primitive_of(call).split("."), self.memory
        if family == "frame_address":
            return [self._reserve(frame, 2 * CELL, 16)]
        if family == "asm" and data:
            raise self._module.error(call.loc, f"the interpreter cannot run the instruction '{words[0]}'")
        if family != "atomic" and family != "va_arg":
            return [1] if family == "rounding_mode" else []
        address = defined(data[0], "the address")
        if family == "va_arg":
            marker = b"\x01" * CELL
            address += self._va_list(int.from_bytes(marker, "little")).index(marker)
            argument = defined(memory.load(PTR, address), "the va_list")
            memory.store(PTR, address, argument + CELL)
            return [memory.load(call.type, argument)]
        type_ = call.args[-1].type if call.type is VOID else call.type
        old, new = memory.load(type_, address, type_.size), data[-1]
        if words[0] in _ATOMIC_UPDATES:
            new = wrap(
                _ATOMIC_UPDATES[words[0]](defined(old, "the memory"), defined(new, "the operand")), type_.bits
            )
        if words[0] != "load" and (words[0] != "cmpxchg" or defined(old, "the memory") == data[1]):
            memory.store(type_, address, new)
        return [old]

    def _spill_extra_args(self, frame: _Frame, params: list[Param], data: list[Datum]) -> None:
        offsets, end = [], 0
        for param in params:
            copied = param.attributes & BYVAL != 0
            offsets.append(align_up(end, max(CELL, param.pointee_align if copied else param.shape.align)))
            end = offsets[-1] + (param.pointee_size if copied else param.shape.size)
        frame.extra_args = self._reserve(frame, align_up(end, CELL), 16)
        scalars = iter(data)
        for param, offset in zip(params, offsets, strict=True):
            start = frame.extra_args + offset
            if param.attributes & BYVAL:
                self.memory.copy(start, defined(next(scalars), "a byval pointer"), param.pointee_size)
            else:
                for index, type_ in enumerate(param.shape.scalars):
                    self.memory.store(type_, start + param.shape.offsets[index], next(scalars))

    def _fail_guard(self, stack: list[_Frame], guard: Value) -> list[Datum] | None:
        frame, entries, handler = stack[-1], state_entries(guard.args[1]), guard.symbol
        buffer = self._reserve(frame, CELL * len(entries), CELL)
        for index, entry in enumerate(entries):
            self.memory.store(entry.type, buffer + CELL * index, self._read(frame, entry))
        assert isinstance(handler, Function)
        return self._invoke(stack, handler, handler.signature, [guard.imm, buffer])

    def _leave(self, stack: list[_Frame], results: list[Datum]) -> list[Datum]:
        frame = stack.pop()
        for address in frame.fixed + frame.dynamic:
            self.memory.free(address)
        return results

    # Data.

    def _reserve(self, frame: _Frame, size: int, align: int) -> int:
        frame.fixed.append(self.memory.allocate(size, align))
        return frame.fixed[-1]

    def _compute(self, frame: _Frame, value: Value, data: list[Datum]) -> Datum:
        op = value.op
        if op is ops.PROJ:
            return frame.tuples[value.args[0].id][value.imm]
        if op is ops.THREAD_ADDR:
            return self._addresses[value.symbol]
        if op is ops.FRAME_STATE or op is ops.BARRIER:
            return POISON
        if op is ops.OPAQUE or op is ops.GUARD:
            return data[-1]
        if op.traits & ops.ON_LANES:
            return run_on_lanes(value, data, self.memory)
        if op.traits & PURE:
            base, result = data[0], evaluate(value, data)
            if value.flags & INBOUNDS and isinstance(base, int) and isinstance(result, int):
                return POISON if result != base and self.memory.leaves_object(base, result) else result
            return result
        if op is ops.TRAP:
            raise Stopped(f"a trap in @{frame.fn.name}")
        if op is ops.SLOT:
            return self._reserve(frame, value.imm, value.align)
        if op is ops.ALLOCA:
            frame.dynamic.append(self.memory.allocate(defined(data[0], "the size"), value.align))
            return frame.dynamic[-1]
        if op is ops.STACK_SAVE:
            return len(frame.dynamic)
        if op is ops.LOAD:
            return self.memory.load(value.type, defined(data[0], "the address"), value.align)
        self._change_memory(frame, value, data)
        return POISON

    def _change_memory(self, frame: _Frame, value: Value, data: list[Datum]) -> None:
        op, memory = value.op, self.memory
        if len(data) == 3 and defined(data[2], "the size") == 0:
            return
        address = defined(data[0], "the address")
        if op is ops.STORE:
            memory.store(value.args[1].type, address, data[1], value.align)
        elif op is ops.MEMSET:
            memory.store(I8, address, data[1], value.align, defined(data[2], "the size"))
        elif op is ops.MEMCPY or op is ops.MEMMOVE:
            source, size = defined(data[1], "the source"), defined(data[2], "the size")
            if op is ops.MEMCPY and 0 < abs(address - source) < size:
                raise UndefinedBehavior("the ranges of a memcpy overlap")
            memory.copy(address, source, size, value.align)
        elif op is ops.STACK_RESTORE:
            while len(frame.dynamic) > address:
                memory.free(frame.dynamic.pop())
        elif op is ops.VA_START:
            memory.write(address, self._va_list(frame.extra_args))
        else:
            assert op is ops.VA_COPY, op
            memory.copy(address, defined(data[1], "the source"), len(self._va_list(0)))


def _chosen_edge(terminator: Value, data: list[Datum]) -> Edge:
    edges = terminator.block.succs
    if terminator.op is ops.UNREACHABLE:
        raise UndefinedBehavior("control reaches `unreachable`")
    if terminator.op is ops.JUMP:
        return edges[0]
    tested = defined(data[0], "the condition")
    if terminator.op is ops.BR:
        return edges[0 if tested else 1]
    return next((edge for edge in edges[1:] if edge.case == tested), edges[0])


def _from_python(types: list[Type], numbers: Sequence[object]) -> list[Datum]:
    data: list[Datum] = []
    for type_, number in zip(types, numbers, strict=True):
        if type_.is_float and not type_.is_vector and isinstance(number, int | float):
            data.append(float_bits(float(number), type_))
        elif isinstance(number, int):
            data.append(wrap(int(number), type_.bits))
        else:
            raise TypeError(f"{number!r} is not an {type_}")
    return data


def _to_python(types: list[Type], data: list[Datum], use: str) -> list[object]:
    numbers: list[object] = []
    for index, type_ in enumerate(types):
        number = defined(data[index], use)
        if type_.is_float and not type_.is_vector:
            numbers.append(float_value(number, type_))
        else:
            numbers.append(unsigned(number, 1) if type_ is I1 else number)
    return numbers

"""Structured control flow for writing the runtime's routines. A Python `int` stands for a constant."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import final

from ophid.ir.cfg import remove_unreachable
from ophid.ir.emitter import Emitter
from ophid.ir.function import Function
from ophid.ir.graph import LIKELY_WEIGHT, Block, Value
from ophid.ir.module import Module
from ophid.ir.ops import ADD, AND, EQ, NE, OR, PTRADD, SHL, SLT, SUB, UNREACHABLE, Op
from ophid.ir.types import I1, I64, PTR, VOID, Type
from ophid.python.cpython import api
from ophid.python.cpython.fields import Field
from ophid.python.cpython.native import begin_routine, fork, join
from ophid.python.runtime.structures import WORD

Operand = Value | int


@contextmanager
def define(module: Module, name: str, result: Type, params: list[Type]) -> Iterator[Writer]:
    writer = Writer(module, begin_routine(module, name, result, params))
    yield writer
    if result is VOID:
        writer.e.ret([])
    else:
        writer.e.emit(UNREACHABLE, VOID, [])
    remove_unreachable(writer.e.fn)


@final
class Variable:
    def __init__(self, writer: Writer, initial: Value) -> None:
        self._writer = writer
        self._type = initial.type
        self._slot = writer.e.slot(WORD, WORD)
        self.set(initial)

    def get(self) -> Value:
        return self._writer.e.load(self._type, self._slot, WORD)

    def set(self, value: Operand) -> None:
        self._writer.e.store(self._slot, self._writer.value(value, self._type), WORD)


@final
class Writer:
    def __init__(self, module: Module, e: Emitter) -> None:
        self.e = e
        self.params = e.fn.params
        self.null = e.fn.const(PTR, 0)
        self._module = module
        self._loop_exits: list[Block] = []

    def value(self, operand: Operand, type_: Type = I64) -> Value:
        return self.e.fn.const(type_, operand) if isinstance(operand, int) else operand

    def pinned(self, target: object) -> Value:
        """The address of an object, which from now on outlasts even the interpreter's shutdown."""
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(target))
        return api.pointer_to(self.e, target)

    def variable(self, initial: Operand) -> Variable:
        return Variable(self, self.value(initial))

    # Arithmetic.

    def apply(self, op: Op, left: Value, right: Operand) -> Value:
        return self.e.binary(op, left, self.value(right, left.type))

    def add(self, left: Value, right: Operand) -> Value:
        return self.apply(ADD, left, right)

    def subtract(self, left: Value, right: Operand) -> Value:
        return self.apply(SUB, left, right)

    def equal(self, left: Value, right: Operand) -> Value:
        return self.apply(EQ, left, right)

    def differ(self, left: Value, right: Operand) -> Value:
        return self.apply(NE, left, right)

    def less(self, left: Value, right: Operand) -> Value:
        return self.apply(SLT, left, right)

    def both(self, left: Value, right: Value) -> Value:
        return self.apply(AND, self._truth(left), self._truth(right))

    def either(self, first: Value, *others: Value) -> Value:
        result = self._truth(first)
        for other in others:
            result = self.apply(OR, result, self._truth(other))
        return result

    def _truth(self, value: Value) -> Value:
        return value if value.type is I1 else self.differ(value, 0)

    # Memory.

    def get(self, owner: Value, field: Field) -> Value:
        return field.load(self.e, owner)

    def set(self, owner: Value, field: Field, value: Operand) -> None:
        field.store(self.e, owner, self.value(value, field.type))

    def increase(self, owner: Value, field: Field, amount: Operand = 1) -> Value:
        total = self.add(self.get(owner, field), amount)
        self.set(owner, field, total)
        return total

    def advance(self, pointer: Value, size: Value) -> Value:
        return self.e.pure(PTRADD, PTR, [pointer, size])

    def word_at(self, words: Value, index: Operand) -> Value:
        if isinstance(index, int):
            return self.e.offset(words, WORD * index)
        return self.advance(words, self.size_of(index))

    def size_of(self, word_count: Value) -> Value:
        return self.apply(SHL, word_count, WORD.bit_length() - 1)

    def read(self, words: Value, index: Operand = 0, type_: Type = PTR) -> Value:
        return self.e.load(type_, self.word_at(words, index), WORD)

    def write(self, words: Value, index: Operand, value: Operand) -> None:
        self.e.store(self.word_at(words, index), self.value(value), WORD)

    # Calls.

    def call(self, name: str, *args: Operand) -> Value:
        """One of the routines defined so far."""
        callee = self._module.symbols[name]
        assert isinstance(callee, Function)
        typed = [
            self.value(arg, type_) for arg, type_ in zip(args, callee.signature.param_types, strict=True)
        ]
        return self.e.call(self.e.fn.address(callee), callee.signature, typed)

    def call_c(self, name: str, result: Type, *args: Operand) -> Value:
        return self.call_pointer(api.function(self.e, name), result, *args)

    def call_pointer(self, target: Value, result: Type, *args: Operand) -> Value:
        return api.call_pointer(self.e, target, result, [self.value(arg) for arg in args])

    def incref(self, pointer: Value) -> Value:
        """Like `decref`, it is out of line and takes null."""
        self.call_c("Py_IncRef", VOID, pointer)
        return pointer

    def decref(self, pointer: Value) -> None:
        self.call_c("Py_DecRef", VOID, pointer)

    # Control. A condition holds if it is not zero.

    @contextmanager
    def when(self, condition: Value, is_rare: bool = False) -> Iterator[None]:
        skipped = fork(self.e, self._truth(condition))
        if is_rare:
            skipped.preds[0].weight = LIKELY_WEIGHT
        yield
        join(self.e, [self.e.block, skipped])

    @contextmanager
    def unless(self, condition: Value) -> Iterator[None]:
        with self.when(self.equal(condition, 0)):
            yield

    @contextmanager
    def repeat(self) -> Iterator[None]:
        join(self.e, [self.e.block])
        top = self.e.block
        self._loop_exits.append(self.e.fn.new_block())
        yield
        self.e.jump(top)
        self.e.enter(self._loop_exits.pop())

    @contextmanager
    def once(self) -> Iterator[None]:
        """A loop of one trip, for `stop_unless` to leave."""
        self._loop_exits.append(self.e.fn.new_block())
        yield
        self.e.jump(self._loop_exits[-1])
        self.e.enter(self._loop_exits.pop())

    def stop_unless(self, condition: Value) -> None:
        """Leave the innermost loop."""
        going_on = self.e.fn.new_block()
        self.e.branch(self._truth(condition), going_on, self._loop_exits[-1])
        self.e.enter(going_on)

    def expect(self, *conditions: Value) -> None:
        """`stop_unless` for each, where stopping is rare."""
        for condition in conditions:
            self.stop_unless(condition)
            self.e.block.preds[0].weight = LIKELY_WEIGHT

    @contextmanager
    def count(self, stop: Value, start: Operand = 0) -> Iterator[Value]:
        following = self.variable(start)
        with self.repeat():
            index = following.get()
            self.stop_unless(self.less(index, stop))
            following.set(self.add(index, 1))
            yield index

    def give(self, *results: Operand) -> None:
        types = self.e.fn.signature.result_types
        self.e.ret([self.value(result, type_) for result, type_ in zip(results, types, strict=True)])
        self.e.enter(self.e.fn.new_block())

    def give_if(self, condition: Value, *results: Operand) -> None:
        with self.when(condition):
            self.give(*results)

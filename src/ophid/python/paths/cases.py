"""Operands of several kinds. A path is written for one type at a time, and `by_cases` repeats it.

s + x    ; s was an int or a float    =>    br (has_kinds s, INT), one, other
                                           one:   ... (refine s, INT) ...
                                           other: ... (refine s, FLOAT) ...
"""

from collections.abc import Callable
from functools import partial
from typing import Final

from ophid.ir.graph import Block, Value
from ophid.ir.ops import GUARD
from ophid.ir.types import REF
from ophid.python import kinds
from ophid.python.bytecode.opcodes import FOR_ITER
from ophid.python.bytecode.profile import Seen
from ophid.python.cpython.native import fork
from ophid.python.ops import BOX, NEW, OBJECT, REFINE, identity_of
from ophid.python.passes.blueprints import TUPLE, Blueprint
from ophid.python.translate.builder import Builder, Declined, Operand

MAX_TYPES: Final = 3  # Of one operand,
MAX_CASES: Final = 6  # and of their combinations.
MAX_CONSTANT_ITEMS: Final = 12

Path = Callable[[list[Operand]], Value]
Form = Callable[[Builder, list[Operand]], Value]


def by_cases(b: Builder, operands: list[Operand], path: Path) -> Value:
    """The operands that `path` gets are each proved to be of one type. It gives a `ref` or a raw value."""
    count = 1
    for operand in operands:
        types = len(_types_in(operand.kinds))
        count *= types
        if types > MAX_TYPES or count > MAX_CASES or operand.kinds & (kinds.OTHER | kinds.UNBOUND):
            raise Declined
        prove_seen(b, operand)
    return _branch(b, operands, path)


def prove_seen(b: Builder, operand: Operand) -> Value:
    """An int that is known to be one gets no check of its range, which might keep it from wrapping."""
    seen = operand.kinds
    if not seen & kinds.INT:
        return b.check(operand, seen)
    if kinds.within(operand.known, seen | kinds.INT):
        return operand.value
    return b.check(operand, seen | int_form(seen & kinds.INT))


def int_form(seen: int) -> int:
    if kinds.within(seen, kinds.INT64):
        return kinds.INT64
    return kinds.UINT64 if kinds.within(seen, kinds.UINT64) else kinds.INT


def _types_in(seen: int) -> list[int]:
    types = [kinds.INT] if seen & kinds.INT else []
    rest = seen & ~kinds.INT
    while rest:
        types.append(rest & -rest)
        rest &= rest - 1
    return types


def _branch(b: Builder, operands: list[Operand], path: Path) -> Value:
    mixed = [operand for operand in operands if len(_types_in(operand.kinds)) > 1]
    if not mixed:
        return path(operands)
    types = _types_in(mixed[0].kinds)
    ends: list[Block] = []
    results: list[Value] = []
    for type_ in types:
        rest = None if type_ == types[-1] else fork(b.ir, b.has_kinds(mixed[0].value, type_))
        case = [narrowed(b, each, type_ if each is mixed[0] else each.known) for each in operands]
        results.append(_branch(b, case, path))
        ends.append(b.ir.block)
        if rest is not None:
            b.ir.enter(rest)
    return merge_results(b, ends, results)


def narrowed(b: Builder, operand: Operand, type_: int) -> Operand:
    """Always a copy, since what one case goes on to prove does not hold in the others."""
    known = operand.known & type_
    value = operand.value if known == operand.known else b.ir.emit(REFINE, REF, [operand.value], known)
    return Operand(value, known, operand.kinds & type_, operand.index)


def merge_results(b: Builder, ends: list[Block], results: list[Value]) -> Value:
    form = results[0].imm
    if all(result.op is BOX and result.imm == form for result in results):
        return b.box(b.merge(ends, [result.args[0] for result in results]), form)
    return b.merge(ends, results)


def seen_of(b: Builder, operand: Operand) -> Seen:
    """The profile's record of an operand, which has the details of arrays."""
    return b.profile.operand(b.instruction.site, operand.index) if operand.index >= 0 else Seen(0, 0)


def hinted(b: Builder, item: Value) -> Operand:
    """An item of a `new` tuple or slice, with the feedback from where that was built."""
    seen = b.hints.get(identity_of(item).id)
    return b.operand(item, kinds.NOTHING if seen is None else seen.kinds)


def first_of(b: Builder, operands: list[Operand], paths: list[Form]) -> Value:
    """The result of the first that does not decline. Each has its own operands, since checks change them."""
    for path in paths:
        result = b.attempt(partial(_follow, path, operands))
        if result is not None:
            return result
    raise Declined


def _follow(path: Form, operands: list[Operand], b: Builder) -> Value:
    return path(b, [Operand(each.value, each.known, each.kinds, each.index) for each in operands])


def constant_of(operand: Operand) -> object:
    """None unless it is a constant of a built-in type, which can be examined without running Python code."""
    constant = operand.value.aux if operand.value.op is OBJECT else None
    is_built_in = operand.known != kinds.OTHER or type(constant) is type or type(constant) is frozenset
    return constant if is_built_in else None


def is_new(value: Value, blueprint: Blueprint) -> bool:
    return value.op is NEW and value.aux is blueprint


def known_items(b: Builder, value: Value) -> list[Value] | None:
    """Those of a tuple that is a `new`, or a short constant."""
    if is_new(value, TUPLE):
        return value.args.copy()
    constant = value.aux
    if value.op is OBJECT and type(constant) is tuple and len(constant) <= MAX_CONSTANT_ITEMS:
        return [b.constant(item) for item in constant]
    return None


def guard_layout(b: Builder, header: Value, condition: Value, name: str, words: str) -> Value:
    """A loop that has begun cannot decline, so there it exits however often it has done so."""
    guess = b.guess(f"layout {name}", words)
    require(not guess.has_failed or b.instruction.opcode is FOR_ITER)
    return b.ir.emit(GUARD, header.type, [condition, b.state(), header], 0, guess)


def require(condition: bool) -> None:
    if not condition:
        raise Declined

"""Checks that a function is well formed, in linear time.

`verify` checks what a front end's input can get wrong, and words it for that input's author.
`verify_fully` adds what only a bug in a pass can break.
"""

from typing import Final, final

from ophid.ir.bits import is_pow2
from ophid.ir.dominators import Dominators
from ophid.ir.function import Function
from ophid.ir.graph import NOWHERE, Block, Value
from ophid.ir.ops import (
    ADDR,
    ALLOCA,
    BITCAST,
    BR,
    BSWAP,
    CALL,
    CHECKED,
    CONSTANT,
    DELETED,
    FRAME_STATE,
    GUARD,
    JUMP,
    LANEWISE,
    LISTED,
    LOAD,
    MACHINE,
    OPS,
    PARAM,
    PHI,
    PROJ,
    RET,
    SEXT,
    SLOT,
    STORE,
    SWITCH,
    TERMINATOR,
    THREAD_ADDR,
    TRUNC,
    VA_START,
    ZEXT,
    Op,
)
from ophid.ir.symbols import Symbol
from ophid.ir.types import I1, I64, PTR, REF, STATE, TYPES, VOID, Type


@final
class InvalidIR(Exception):
    def __init__(self, value: Value, message: str) -> None:
        super().__init__(message)
        self.value = value  # Its `loc` is the place to report.
        self.message = message


def verify(fn: Function) -> None:
    if not fn.is_defined:
        return
    for block in fn.blocks:
        _check_exits(fn, block)
    entry = fn.entry
    if entry.preds:
        raise InvalidIR(entry.preds[0].source.terminator, "the entry block cannot be the target of a branch")
    dominators = Dominators(fn)
    passed = [False] * fn.value_count  # Orders the values of one block.
    for param in fn.params:
        passed[param.id] = True
    for block in fn.blocks:
        if not dominators.is_reachable(block):
            raise InvalidIR(block.terminator, f"{_label(block)} is unreachable")
        for phi in block.phis:
            _check_phi(phi, block, dominators)
            passed[phi.id] = True
        value = block.first
        while value is not None:
            for arg in value.args:
                home = arg.block
                if not (passed[arg.id] if home is block else _reaches(arg, block, dominators)):
                    raise InvalidIR(value, f"the definition of {_name(arg)} does not dominate this use")
            if value.op.traits & TERMINATOR and value.next is not None:
                raise InvalidIR(value, f"this {value.op.name} is not at the end of {_label(block)}")
            if not value.op.traits & MACHINE:
                _check_types(fn, value)
            passed[value.id] = True
            value = value.next
    shared = fn.cfg.dominators
    if isinstance(shared, Dominators) and not shared.matches(dominators):
        raise _at_function(fn, "the CFG was edited, and its dominators were not dropped")


def _name(value: Value) -> str:
    if value.name:
        return f"%{value.name}"
    return "this constant" if value.is_constant else f"the result of a {value.op.name}"


def _label(block: Block) -> str:
    return f"block %{block.name}" if block.name else f"block {block}"


def _at_function(fn: Function, message: str) -> InvalidIR:
    return InvalidIR(Value(-1, DELETED, VOID, [], 0, None, fn.loc), message)


# Control flow.


def _reaches(value: Value, block: Block, dominators: Dominators) -> bool:
    """Whether `value` exists at the end of `block`."""
    if value.block is NOWHERE:
        return value.op.traits & CONSTANT != 0
    return dominators.dominates(value.block, block)


def _check_exits(fn: Function, block: Block) -> None:
    last = block.last
    if last is None:
        raise _at_function(fn, f"{_label(block)} is empty: it needs a terminator")
    if not last.op.traits & TERMINATOR:
        raise InvalidIR(last, f"{_label(block)} does not end in a terminator")
    count = len(block.succs)
    if last.op is SWITCH and count > 0:
        cases: set[int] = set()
        for edge in block.succs[1:]:
            if edge.case in cases:
                raise InvalidIR(last, f"this switch has two cases for {edge.case}")
            cases.add(edge.case)
    elif not last.op.traits & MACHINE:
        expected = 2 if last.op is BR else 1 if last.op is JUMP or last.op is SWITCH else 0
        if count != expected:
            raise InvalidIR(last, f"this {last.op.name} has {count} targets, but needs {expected}")


def _check_phi(phi: Value, block: Block, dominators: Dominators) -> None:
    if len(phi.args) != len(block.preds) or len(phi.args) == 0:
        raise InvalidIR(
            phi, f"this phi has {len(phi.args)} inputs, but {len(block.preds)} edges enter {_label(block)}"
        )
    if phi.type.bits == 0:
        raise InvalidIR(phi, f"a phi cannot be of type {phi.type}")
    for index, arg in enumerate(phi.args):
        if arg.type is not phi.type:
            raise _mismatch(phi, arg, phi.type.name)
        source = block.preds[index].source
        if not _reaches(arg, source, dominators) and dominators.is_reachable(source):
            raise InvalidIR(
                phi, f"the definition of {_name(arg)} does not dominate the edge from {_label(source)}"
            )


# Types.

_CLASS_NAMES: Final = {
    "I": "an integer",
    "F": "a floating-point number",
    "S": "an integer or a pointer",
    "T": "a number or a pointer",
    "V": "a vector",
}


def _admits(word: str, type_: Type) -> bool:
    if word[0] == "I":
        return type_.is_int
    if word[0] == "F":
        return type_.is_float and not type_.is_vector
    if word[0] == "V":
        return type_.is_vector
    if word[0] == "S":
        return type_.bits > 0 and not type_.is_float
    return type_.bits > 0 if word[0] == "T" else word == "..." or word == type_.name


@final
class _Constraint:
    """One word of an `Op.shape`."""

    def __init__(self, word: str, earlier: list[str]) -> None:
        self.types = sum([1 << type_.index for type_ in TYPES if _admits(word, type_)])
        self.same_as = earlier.index(word) if word[0] in _CLASS_NAMES and word in earlier else -1
        self.description = _CLASS_NAMES.get(word[0], word)

    def allows(self, type_: Type, args: list[Value]) -> bool:
        if self.same_as >= 0:
            return type_ is args[self.same_as].type
        return self.types >> type_.index & 1 != 0

    def describe(self, args: list[Value]) -> str:
        return args[self.same_as].type.name if self.same_as >= 0 else self.description


@final
class _Typing:
    """An `Op.shape`, parsed."""

    def __init__(self, op: Op) -> None:
        words = op.shape.split()
        fixed = [word for word in words[:-2] if word != "..."]
        self.operands = [_Constraint(word, fixed[:index]) for index, word in enumerate(fixed)]
        self.is_open = "..." in words[:-2]
        self.result = _Constraint(words[-1], fixed)
        self.has_more = self.is_open or op in (PROJ, ZEXT, SEXT, TRUNC, BITCAST, BSWAP, SLOT, VA_START)


_TYPINGS: Final = [_Typing(op) for op in OPS]


def _mismatch(user: Value, arg: Value, wanted: str) -> InvalidIR:
    return InvalidIR(user, f"{_name(arg)} is {arg.type}, but this {user.op.name} takes {wanted}")


def _miscount(value: Value, found: int, wanted: int) -> InvalidIR:
    return InvalidIR(value, f"this {value.op.name} has {found} operands, but takes {wanted}")


def _check_types(fn: Function, value: Value) -> None:
    typing = _TYPINGS[value.op.index]
    args = value.args
    count = len(typing.operands)
    if len(args) < count or (len(args) > count and not typing.is_open):
        raise _miscount(value, len(args), count)
    for index in range(count):
        if not typing.operands[index].allows(args[index].type, args):
            raise _mismatch(value, args[index], typing.operands[index].describe(args))
    if not typing.result.allows(value.type, args):
        raise InvalidIR(value, f"this {value.op.name} gives {typing.result.describe(args)}, not {value.type}")
    if typing.has_more:
        _check_particulars(fn, value)


def _check_particulars(fn: Function, value: Value) -> None:
    """What a shape cannot say."""
    op = value.op
    if op is SLOT:
        if value.block is not fn.entry:
            raise InvalidIR(value, "a stack slot must be in the entry block")
    elif op is CALL:
        _check_operands(value, 1, value.signature.param_types)
        _check_result(value, value.signature.call_type)
    elif op is RET:
        _check_operands(value, 0, fn.signature.result_types)
    elif op is PROJ:
        _check_projection(value)
    elif op is GUARD:
        _check_guard(fn, value)
    elif op is LANEWISE:
        _check_operands(value, 0, [value.type] * min(len(value.args), 3))
    elif op is FRAME_STATE:
        for arg in value.args:
            if arg.type.bits == 0 and arg.type is not STATE:
                raise _mismatch(value, arg, "numbers, pointers and states")
    elif op is VA_START:
        if not fn.signature.variadic:
            raise InvalidIR(value, f"va_start needs a variadic function, and @{fn.name} is not one")
    elif op is BSWAP:
        if value.type.bits < 16:
            raise _mismatch(value, value.args[0], "at least 16 bits")
    elif not _can_convert(op, value.args[0].type, value.type):
        raise InvalidIR(value, f"{op.name} cannot convert {value.args[0].type} to {value.type}")


def _can_convert(op: Op, source: Type, result: Type) -> bool:
    if op is BITCAST:
        both_pointers_or_neither = (source is PTR or source is REF) == (result is PTR or result is REF)
        return source is not result and source.bits == result.bits and both_pointers_or_neither
    return result.bits < source.bits if op is TRUNC else result.bits > source.bits


def _check_operands(value: Value, start: int, types: list[Type]) -> None:
    if len(value.args) - start != len(types):
        raise _miscount(value, len(value.args) - start, len(types))
    for index, type_ in enumerate(types):
        if value.args[start + index].type is not type_:
            raise _mismatch(value, value.args[start + index], type_.name)


def _check_result(value: Value, wanted: Type) -> None:
    if value.type is not wanted:
        raise InvalidIR(value, f"this {value.op.name} gives {wanted}, not {value.type}")


def _check_projection(value: Value) -> None:
    source = value.args[0]
    if source.op.traits & MACHINE:
        return
    if source.op.traits & CHECKED and source.args:
        results = [source.args[0].type, I1]
    else:
        results = source.signature.result_types if source.op is CALL else []
    if not 0 <= value.imm < len(results):
        raise InvalidIR(value, f"this {source.op.name} has no result number {value.imm}")
    _check_result(value, results[value.imm])


def _check_guard(fn: Function, guard: Value) -> None:
    if len(guard.args) > 3:
        raise _miscount(guard, len(guard.args), 3)
    if len(guard.args) == 3 and guard.args[2].type.bits == 0:
        raise _mismatch(guard, guard.args[2], _CLASS_NAMES["T"])
    _check_result(guard, guard.args[2].type if len(guard.args) == 3 else VOID)
    handler = guard.aux
    if not (
        isinstance(handler, Function)
        and handler.signature.param_types == [I64, PTR]
        and handler.signature.result.passed_like(fn.signature.result)
    ):
        raise InvalidIR(guard, f"a guard's handler must take (i64, ptr) and return what @{fn.name} returns")


# The consistency of the data structures.


def verify_fully(fn: Function) -> None:
    if fn.is_defined:
        _check_edges(fn)
        _check_uses(fn, _placed_values(fn))
        verify(fn)
        _check_listed(fn)


def _check_listed(fn: Function) -> None:
    placed = [value for block in fn.blocks for value in block.instructions() if value.op.traits & LISTED]
    found = [value.id for op in OPS if op.traits & LISTED for value in fn.find(op)]
    if sorted(found) != sorted([value.id for value in placed]):
        raise _at_function(fn, "`find` does not give the instructions that are there")


def _check_edges(fn: Function) -> None:
    blocks = [NOWHERE] * fn.block_count
    for block in fn.blocks:
        if not _in_range(block.id, len(blocks)) or blocks[block.id] is not NOWHERE:
            raise _at_function(fn, f"the number of {block} is out of range, or taken")
        blocks[block.id] = block
    listed = [0] * fn.block_count  # How many edges out of some block enter each.
    for block in fn.blocks:
        for edge in block.succs:
            target = edge.target
            if not _in_range(target.id, len(blocks)) or blocks[target.id] is not target:
                raise _at_function(fn, f"the edge {edge} leaves the function")
            if edge.source is not block:
                raise _at_function(fn, f"{block} lists the edge {edge} as its own")
            if not _in_range(edge.index, len(target.preds)) or target.preds[edge.index] is not edge:
                raise _at_function(fn, f"the edge {edge} is not at its index in the target")
            listed[target.id] += 1
    for block in fn.blocks:
        if listed[block.id] != len(block.preds):
            raise _at_function(fn, f"{block} lists an edge in that its source does not")


def _in_range(index: int, length: int) -> bool:
    return 0 <= index < length


def _placed_values(fn: Function) -> list[Value | None]:
    """The function's parameters, phis and instructions by number, having checked their links."""
    placed: list[Value | None] = [None] * fn.value_count
    if [param.type for param in fn.params] != fn.signature.param_types:
        raise _at_function(fn, "the parameters do not match the signature")
    for param in fn.params:
        _place(placed, param, fn.entry, param.op is PARAM)
    for block in fn.blocks:
        for phi in block.phis:
            _place(placed, phi, block, phi.op is PHI)
        previous: Value | None = None
        value = block.first
        while value is not None:
            op = value.op
            _place(placed, value, block, not (op is PHI or op is PARAM or op is DELETED or value.is_constant))
            if value.prev is not previous:
                raise InvalidIR(value, f"{value} has a wrong link to the instruction before it")
            _check_fields(value)
            previous, value = value, value.next
        if block.last is not previous:
            raise _at_function(fn, f"{block} has a wrong link to its last instruction")
    return placed


def _place(placed: list[Value | None], value: Value, block: Block, belongs: bool) -> None:
    if not belongs or value.block is not block:
        raise InvalidIR(value, f"the {value.op.name} {value} does not belong where it is, in {block}")
    if not _in_range(value.id, len(placed)) or placed[value.id] is not None:
        raise InvalidIR(value, f"the number of {value} is out of range, or taken")
    placed[value.id] = value


def _check_fields(value: Value) -> None:
    op, aux = value.op, value.aux
    if (op is LOAD or op is STORE or op is SLOT or op is ALLOCA) and not is_pow2(value.align):
        raise InvalidIR(value, f"the alignment of {value} is not a power of two")
    if op is THREAD_ADDR and not (isinstance(aux, Symbol) and aux.thread_local):
        raise InvalidIR(value, f"{value} does not name a thread-local")
    if op is SWITCH and len(value.args) == 1:
        half = 1 << max(0, value.args[0].type.bits - 1)
        for edge in value.block.succs[1:]:
            if not -half <= edge.case < half:
                raise InvalidIR(value, f"the case {edge.case} is not a signed {value.args[0].type}")


def _is_placed(placed: list[Value | None], value: Value) -> bool:
    return _in_range(value.id, len(placed)) and placed[value.id] is value


def _check_uses(fn: Function, placed: list[Value | None]) -> None:
    users: list[list[int]] = [[] for _ in placed]  # By number, and so in order.
    for value in placed:
        if value is None:
            continue
        for arg in value.args:
            if arg.is_constant:
                if fn.adopt(arg) is not arg:
                    raise InvalidIR(value, f"{value} uses {arg}, which is not this function's own constant")
                if arg.op is ADDR and arg.symbol.thread_local:
                    raise InvalidIR(value, f"{value} uses the thread-local {arg.symbol} as a constant")
            elif _is_placed(placed, arg):
                users[arg.id].append(value.id)
            else:
                raise InvalidIR(value, f"{value} uses {arg}, which is deleted or not in this function")
    for value in placed:
        if value is not None:
            listed = sorted([user.id if _is_placed(placed, user) else -1 for user in value.users])
            if listed != users[value.id]:
                raise InvalidIR(value, f"{value} lists the users {value.users}, but has {users[value.id]}")

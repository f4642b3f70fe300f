"""Calls to the C library that an instruction or two can replace."""

from typing import Final

from ophid.ir import ops
from ophid.ir.bits import log2
from ophid.ir.cfg import append_jump, split_after
from ophid.ir.function import Function, callee_of
from ophid.ir.graph import COLD, LIKELY_WEIGHT, NO_BUILTIN, STRICT_FP, VOLATILE, WILL_RETURN, Value
from ophid.ir.ops import CALL, CONST, LOAD, MEMCPY, MEMMOVE, MEMSET, STORE, Op
from ophid.ir.signature import Signature, plain_signature
from ophid.ir.types import F32, F64, I1, I8, I32, I64, PTR, VOID, int_type
from ophid.opt.packing import build, field, repeat_byte

RULES: Final = ("library_call", "small_compare", "small_copy")
OPERATIONS: Final[dict[str, tuple[Op, Signature]]] = {
    "abs": (ops.ABS, plain_signature(I32, [I32])),
    "labs": (ops.ABS, plain_signature(I64, [I64])),
    "llabs": (ops.ABS, plain_signature(I64, [I64])),
    "fabs": (ops.FABS, plain_signature(F64, [F64])),
    "fabsf": (ops.FABS, plain_signature(F32, [F32])),
    "sqrt": (ops.FSQRT, plain_signature(F64, [F64])),
    "sqrtf": (ops.FSQRT, plain_signature(F32, [F32])),
    "memcpy": (MEMCPY, plain_signature(PTR, [PTR, PTR, I64])),
    "memmove": (MEMMOVE, plain_signature(PTR, [PTR, PTR, I64])),
    "memset": (MEMSET, plain_signature(PTR, [PTR, I32, I64])),
}
COMPARISON: Final = plain_signature(I32, [PTR, PTR, I64])
MAX_COMPARED: Final = 16  # Bytes, in at most two loads from each side.


def replace_library_calls(fn: Function) -> None:
    """%r = call @sqrt, %x    =>    %r = fsqrt %x, and the call only if %x < 0, to set `errno`."""
    for block in dict.fromkeys([call.block for call in fn.find(CALL) if _is_to_library(call)]):
        for value in reversed(block.instructions()):  # So that splitting the block moves each one once.
            if value.op is CALL and _is_to_library(value):
                _replace_call(fn, value)
    for op in (MEMCPY, MEMMOVE, MEMSET):
        for value in fn.find(op):
            _replace_small(fn, value)


def _is_to_library(call: Value) -> bool:
    callee = callee_of(call)
    return callee is not None and not callee.is_emitted


def _replace_call(fn: Function, call: Value) -> None:
    callee = callee_of(call)
    assert callee is not None
    if (fn.flags | callee.flags | call.flags) & (NO_BUILTIN | STRICT_FP) or call.flags & COLD:
        return
    if callee.name in OPERATIONS:
        op, signature = OPERATIONS[callee.name]
        _replace_by_operation(fn, call, op, signature)
    elif callee.name in ("memcmp", "bcmp") and call.signature.matches(COMPARISON):
        _replace_comparison(fn, call)


def _replace_comparison(fn: Function, call: Value) -> None:
    """Whether a few bytes differ takes two loads from each side, which may overlap."""
    size = call.args[3]
    if size.op is not CONST or not 0 < size.imm <= MAX_COMPARED:
        return
    if not all(_tests_for_zero(user) for user in call.users) or not fn.fire("small_compare"):
        return
    type_ = int_type(8 << log2(size.imm))
    difference = fn.const(type_, 0)
    for offset in sorted({0, size.imm - type_.size}):
        addresses = [
            build(fn, call, ops.PTRADD, PTR, [side, fn.const(I64, offset)]) for side in call.args[1:3]
        ]
        words = [fn.insert(call, LOAD, type_, [address]) for address in addresses]
        difference = build(fn, call, ops.OR, type_, [difference, fn.insert(call, ops.XOR, type_, words)])
    differs = fn.insert(call, ops.NE, I1, [difference, fn.const(type_, 0)])
    call.replace_with(fn.insert(call, ops.ZEXT, I32, [differs]))


def _tests_for_zero(user: Value) -> bool:
    return (user.op is ops.EQ or user.op is ops.NE) and any(
        arg.op is CONST and arg.imm == 0 for arg in user.args
    )


def _replace_by_operation(fn: Function, call: Value, op: Op, signature: Signature) -> None:
    if not call.signature.matches(signature) or not fn.fire("library_call"):
        return
    args = call.args[1:]
    if op is ops.FSQRT and call.effects.writes:
        _guard_square_root(fn, call)
    elif len(args) == 1:
        call.replace_with(fn.insert(call, op, call.type, args))
    else:
        if op is MEMSET:
            args[1] = field(fn, call, args[1], 0, I8)
        bulk = fn.insert(call, op, VOID, args)
        call.replace_with(args[0])
        _replace_small(fn, bulk)


def _guard_square_root(fn: Function, call: Value) -> None:
    head, operand = call.block, call.args[1]
    tail = split_after(fn, call)
    result = fn.new_phi(tail, call.type, call.loc)
    call.replace_uses(result)
    root = fn.insert(call, ops.FSQRT, call.type, [operand])
    is_negative = fn.insert(call, ops.FOLT, I1, [operand, fn.const(call.type, 0)])
    fn.insert(call, ops.BR, VOID, [is_negative])
    error = fn.new_block()
    call.unlink()
    call.flags |= COLD | WILL_RETURN
    error.append(call)
    head.connect(error)
    head.connect(tail).weight = LIKELY_WEIGHT
    result.add_arg(root)
    append_jump(fn, error, tail, call.loc)
    result.add_arg(call)


def _replace_small(fn: Function, bulk: Value) -> None:
    """A copy or fill of one register's worth is a store."""
    target, source, size = bulk.args[0], bulk.args[1], bulk.args[2]
    if size.op is not CONST or size.imm not in (0, 1, 2, 4, 8) or bulk.flags & VOLATILE:
        return
    if not fn.fire("small_copy"):
        return
    if size.imm > 0:
        type_ = int_type(8 * size.imm)
        if bulk.op is MEMSET:
            value = repeat_byte(fn, bulk, source, type_)
        else:
            value = fn.insert(bulk, LOAD, type_, [source])
            value.align = bulk.align
        fn.insert(bulk, STORE, VOID, [target, value]).align = bulk.align
    bulk.delete()

"""Constant folding, and the identities that cost nothing to try. It never builds an instruction."""

from typing import Final

from ophid.ir import ops
from ophid.ir.bits import fits_signed
from ophid.ir.fold_floats import fold_floats
from ophid.ir.fold_integers import evaluate
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.ops import ADDR, CHECKED, COMMUTES, CONST, CONSTANT, MAY_TRAP, PURE, UNDEF, Op
from ophid.ir.symbols import EXTERN_WEAK, Variable
from ophid.ir.types import Type

OFFSET_BITS: Final = 25  # A larger offset from a symbol could put it out of a relocation's reach.


def fold(fn: Function, op: Op, type_: Type, args: list[Value], imm: int) -> Value | None:
    """The constant or operand that a pure operation equals, if that is plain from its operands."""
    if op is ops.PROJ:
        source = args[0]
        if source.op.traits & CHECKED:
            return fold_checked(fn, source.op, source.args[0], source.args[1], imm)
        return None
    constants = 0
    for arg in args:
        if arg.op.traits & CONSTANT:
            if arg.op is not CONST and arg.op is not ADDR and arg.op is not UNDEF:
                return None  # A front end's or a machine's own constant, which only it can read.
            constants += 1
    if constants == 0 or type_.bits == 0 or op.traits & (PURE | ops.ON_LANES) != PURE:
        return None
    if op is ops.SELECT:
        return _fold_select(args[0], args[1], args[2])
    if constants == len(args):
        return _fold_constants(fn, op, type_, args)
    if len(args) != 2 or args[0].type.is_float:
        return None
    if args[1].is_constant:
        return _fold_identity(fn, op, args[0], args[1])
    return _fold_identity(fn, op, args[1], args[0]) if op.traits & COMMUTES else None


def fold_checked(fn: Function, op: Op, left: Value, right: Value, index: int) -> Value | None:
    """Result number `index` of checked arithmetic, if the operands are constants."""
    if left.op is not CONST or right.op is not CONST:
        return None
    bits = left.type.bits
    exact = evaluate(op, left.imm, right.imm, bits)
    assert exact is not None
    if index == 0:
        return fn.const(left.type, exact)
    if ops.is_signed_checked(op):
        return fn.boolean(not fits_signed(exact, bits))
    return fn.boolean(exact >> bits != 0)


def _fold_select(condition: Value, if_true: Value, if_false: Value) -> Value | None:
    if condition.is_constant:
        return if_true if condition.imm != 0 else if_false
    # An undefined arm may take the other's value, but only a constant is sure not to be poison.
    if if_true.is_constant and (if_false is if_true or if_false.op is UNDEF):
        return if_true
    return if_false if if_false.is_constant and if_true.op is UNDEF else None


def _fold_identity(fn: Function, op: Op, value: Value, constant: Value) -> Value | None:
    if constant.op is ADDR:
        return None
    number = constant.imm  # `undef` may be any number, and so this zero.
    if number == 0:
        if op is ops.PTRADD or op is ops.ADD or op is ops.SUB or op is ops.OR or op is ops.XOR:
            return value
        if op is ops.SHL or op is ops.LSHR or op is ops.ASHR or op is ops.ROTL:
            return value
        if op is ops.MUL or op is ops.AND:
            return fn.const(value.type, 0)
    elif number == 1:
        if op is ops.MUL or op is ops.SDIV or op is ops.UDIV:
            return value
    elif number == -1:
        if op is ops.AND:
            return value
        if op is ops.OR:
            return constant
    return None


def _fold_constants(fn: Function, op: Op, type_: Type, args: list[Value]) -> Value | None:
    """As above, `undef` counts as zero unless the result can stay undefined."""
    first, last = args[0], args[-1]
    if op is ops.FREEZE:
        return fn.const(type_, 0) if first.op is UNDEF else first
    if first.op is ADDR or last.op is ADDR:
        return _fold_address(fn, op, first, last)
    if first.op is UNDEF and (op is ops.TRUNC or op is ops.BITCAST or op is ops.INTTOPTR):
        return fn.undef(type_)
    if not op.means:
        return fold_floats(fn, op, type_, args)
    number = evaluate(op, first.imm, last.imm, first.type.bits)
    if number is None:
        return None if op.traits & MAY_TRAP else fn.undef(type_)
    return fn.const(type_, number)


def _fold_address(fn: Function, op: Op, left: Value, right: Value) -> Value | None:
    if op is ops.PTRADD:
        offset = left.imm + right.imm
        return fn.address(left.symbol, offset) if fits_signed(offset, OFFSET_BITS) else None
    if op is ops.EQ or op is ops.NE:
        if left.aux is right.aux:
            return fn.boolean((left.imm == right.imm) == (op is ops.EQ))
        address, other = (left, right) if left.op is ADDR else (right, left)
        if other.op is CONST and other.imm == 0 and _is_never_null(address):
            return fn.boolean(op is ops.NE)
    return None


def _is_never_null(address: Value) -> bool:
    symbol = address.symbol
    size = symbol.size if isinstance(symbol, Variable) else 0
    return symbol.linkage != EXTERN_WEAK and 0 <= address.imm <= size

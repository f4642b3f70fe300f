# Generated from select.rules by tools/generate.py. Do not edit.
from typing import Final

from ophid.ir import ops as ir
from ophid.ir.bits import fits_signed, is_pow2, log2, unsigned
from ophid.ir.graph import Value
from ophid.ir.types import FLAGS, I1, I8, I16, I32, I64
from ophid.machine import ops as pseudo
from ophid.machine.selector import Selector
from ophid.targets.aarch64 import ops as m
from ophid.targets.aarch64.convention import start_va_list
from ophid.targets.aarch64.immediates import field_from, field_to, fits_logical, mask_length
from ophid.targets.aarch64.operands import (
    NOT_ZERO,
    arithmetic,
    can_chain,
    chained,
    condition,
    is_load,
    is_product,
    is_scaled,
    is_scaled_or_extended,
    is_shift_and_add,
    is_shifted,
    is_test,
    memory,
    only_here,
    shifted,
    times_pow2,
)

OPS_0: Final = frozenset([ir.SLT, ir.SLE, ir.SGT, ir.SGE])
OPS_1: Final = frozenset([ir.EQ, ir.NE, ir.ULT, ir.ULE, ir.UGT, ir.UGE])
OPS_2: Final = frozenset([ir.SLT, ir.SLE, ir.SGT, ir.SGE, ir.EQ, ir.NE, ir.ULT, ir.ULE, ir.UGT, ir.UGE])
OPS_3: Final = frozenset(
    [
        ir.FOEQ,
        ir.FUNE,
        ir.FOLT,
        ir.FOLE,
        ir.FOGT,
        ir.FOGE,
        ir.FULT,
        ir.FULE,
        ir.FUGT,
        ir.FUGE,
        ir.FORD,
        ir.FUNO,
    ]
)


def select(s: Selector, v: Value) -> Value | None:
    op = v.op
    if op is ir.ADD:
        return _add(s, v)
    if op is ir.PTRADD:
        return _ptradd(s, v)
    if op is ir.SUB:
        return _sub(s, v)
    if op is ir.MUL:
        return _mul(s, v)
    if op is ir.SMULH:
        return _smulh(s, v)
    if op is ir.UMULH:
        return _umulh(s, v)
    if op is ir.SDIV:
        return _sdiv(s, v)
    if op is ir.UDIV:
        return _udiv(s, v)
    if op is ir.SREM:
        return _srem(s, v)
    if op is ir.UREM:
        return _urem(s, v)
    if op is ir.SADD_CHECKED:
        return _sadd_checked(s, v)
    if op is ir.UADD_CHECKED:
        return _uadd_checked(s, v)
    if op is ir.SSUB_CHECKED:
        return _ssub_checked(s, v)
    if op is ir.USUB_CHECKED:
        return _usub_checked(s, v)
    if op is ir.SMUL_CHECKED:
        return _smul_checked(s, v)
    if op is ir.UMUL_CHECKED:
        return _umul_checked(s, v)
    if op is ir.AND:
        return _and(s, v)
    if op is ir.OR:
        return _or(s, v)
    if op is ir.XOR:
        return _xor(s, v)
    if op is ir.SHL:
        return _shl(s, v) or _count_masked(s, v) or _shl_2(s, v)
    if op is ir.LSHR:
        return _lshr(s, v) or _count_masked(s, v) or _lshr_2(s, v)
    if op is ir.ASHR:
        return _ashr(s, v) or _count_masked(s, v) or _ashr_2(s, v)
    if op is ir.ROTL:
        return _rotl(s, v)
    if op is ir.CTTZ:
        return _cttz(s, v)
    if op is ir.CTLZ:
        return _ctlz(s, v)
    if op is ir.CTPOP:
        return _ctpop(s, v)
    if op is ir.BSWAP:
        return _bswap(s, v)
    if op is ir.ZEXT:
        return _zext(s, v)
    if op is ir.SEXT:
        return _sext(s, v)
    if op is pseudo.FLAGS_OF:
        return _flags(s, v)
    if op is ir.SLT:
        return _slt(s, v)
    if op is ir.SLE:
        return _sle(s, v)
    if op is ir.SGT:
        return _sgt(s, v)
    if op is ir.SGE:
        return _sge(s, v)
    if op is ir.EQ:
        return _eq(s, v)
    if op is ir.NE:
        return _ne(s, v)
    if op is ir.ULT:
        return _ult(s, v)
    if op is ir.ULE:
        return _ule(s, v)
    if op is ir.UGT:
        return _ugt(s, v)
    if op is ir.UGE:
        return _uge(s, v)
    if op is ir.FOEQ:
        return _foeq(s, v)
    if op is ir.FUNE:
        return _fune(s, v)
    if op is ir.FOLT:
        return _folt(s, v)
    if op is ir.FOLE:
        return _fole(s, v)
    if op is ir.FOGT:
        return _fogt(s, v)
    if op is ir.FOGE:
        return _foge(s, v)
    if op is ir.FULT:
        return _fult(s, v)
    if op is ir.FULE:
        return _fule(s, v)
    if op is ir.FUGT:
        return _fugt(s, v)
    if op is ir.FUGE:
        return _fuge(s, v)
    if op is ir.FORD:
        return _ford(s, v)
    if op is ir.FUNO:
        return _funo(s, v)
    if op is ir.FUEQ:
        return _fueq(s, v)
    if op is ir.FONE:
        return _fone(s, v)
    if op is ir.SELECT:
        return _select(s, v)
    if op is ir.BR:
        return _br(s, v)
    if op is pseudo.JUMP_TABLE:
        return _jump_table(s, v)
    if op is ir.TRAP:
        return _trap(s, v)
    if op is ir.FMULADD:
        return _fmuladd(s, v)
    if op is ir.FNEG:
        return _fneg(s, v)
    if op is ir.FADD:
        return _fadd(s, v)
    if op is ir.FSUB:
        return _fsub(s, v)
    if op is ir.FMUL:
        return _fmul(s, v)
    if op is ir.FDIV:
        return _fdiv(s, v)
    if op is ir.FABS:
        return _fabs(s, v)
    if op is ir.FSQRT:
        return _fsqrt(s, v)
    if op is ir.FPEXT:
        return _fpext(s, v)
    if op is ir.FPTRUNC:
        return _fptrunc(s, v)
    if op is ir.SITOFP:
        return _sitofp(s, v)
    if op is ir.UITOFP:
        return _uitofp(s, v)
    if op is ir.BITCAST:
        return _bitcast(s, v)
    if op is ir.FPTOSI:
        return _fptosi(s, v)
    if op is ir.FPTOUI:
        return _fptoui(s, v)
    if op is ir.LOAD:
        return _load(s, v)
    if op is ir.STORE:
        return _store(s, v)
    if op is ir.THREAD_ADDR:
        return _thread_addr(s, v)
    if op is ir.VA_START:
        return _va_start(s, v)
    if op is ir.STACK_SAVE:
        return _stack_save(s, v)
    if op is ir.STACK_RESTORE:
        return _stack_restore(s, v)
    if op is ir.ALLOCA:
        return _alloca(s, v)
    return None


def _add(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # add_wide_product
    if (
        arg1.op is ir.MUL
        and arg1.type is I64
        and (arg1.args[0].op is ir.SEXT)
        and (arg1.args[0].args[0].type is I32)
        and (arg1.args[1].op is ir.SEXT)
        and (arg1.args[1].args[0].type is I32)
    ):
        W = v.type.bits
        z = arg0
        t = arg1
        x = arg1.args[0].args[0]
        y = arg1.args[1].args[0]
        if only_here(s, t):
            made1 = s.start(m.SMADDL, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.add_arg(z)
            return s.place(made1)
    # add_wide_product
    if (
        arg1.op is ir.MUL
        and arg1.type is I64
        and (arg1.args[0].op is ir.SEXT)
        and (arg1.args[0].args[0].type is I32)
        and (arg1.args[1].op is ir.SEXT)
        and (arg1.args[1].args[0].type is I32)
    ):
        W = v.type.bits
        z = arg0
        t = arg1
        y = arg1.args[0].args[0]
        x = arg1.args[1].args[0]
        if only_here(s, t):
            made1 = s.start(m.SMADDL, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.add_arg(z)
            return s.place(made1)
    # add_wide_product
    if (
        arg0.op is ir.MUL
        and arg0.type is I64
        and (arg0.args[0].op is ir.SEXT)
        and (arg0.args[0].args[0].type is I32)
        and (arg0.args[1].op is ir.SEXT)
        and (arg0.args[1].args[0].type is I32)
    ):
        W = v.type.bits
        t = arg0
        x = arg0.args[0].args[0]
        y = arg0.args[1].args[0]
        z = arg1
        if only_here(s, t):
            made1 = s.start(m.SMADDL, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.add_arg(z)
            return s.place(made1)
    # add_wide_product
    if (
        arg0.op is ir.MUL
        and arg0.type is I64
        and (arg0.args[0].op is ir.SEXT)
        and (arg0.args[0].args[0].type is I32)
        and (arg0.args[1].op is ir.SEXT)
        and (arg0.args[1].args[0].type is I32)
    ):
        W = v.type.bits
        t = arg0
        y = arg0.args[0].args[0]
        x = arg0.args[1].args[0]
        z = arg1
        if only_here(s, t):
            made1 = s.start(m.SMADDL, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.add_arg(z)
            return s.place(made1)
    # add_wide_product
    if (
        arg1.op is ir.MUL
        and arg1.type is I64
        and (arg1.args[0].op is ir.ZEXT)
        and (arg1.args[0].args[0].type is I32)
        and (arg1.args[1].op is ir.ZEXT)
        and (arg1.args[1].args[0].type is I32)
    ):
        W = v.type.bits
        z = arg0
        t = arg1
        x = arg1.args[0].args[0]
        y = arg1.args[1].args[0]
        if only_here(s, t):
            made1 = s.start(m.UMADDL, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.add_arg(z)
            return s.place(made1)
    # add_wide_product
    if (
        arg1.op is ir.MUL
        and arg1.type is I64
        and (arg1.args[0].op is ir.ZEXT)
        and (arg1.args[0].args[0].type is I32)
        and (arg1.args[1].op is ir.ZEXT)
        and (arg1.args[1].args[0].type is I32)
    ):
        W = v.type.bits
        z = arg0
        t = arg1
        y = arg1.args[0].args[0]
        x = arg1.args[1].args[0]
        if only_here(s, t):
            made1 = s.start(m.UMADDL, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.add_arg(z)
            return s.place(made1)
    # add_wide_product
    if (
        arg0.op is ir.MUL
        and arg0.type is I64
        and (arg0.args[0].op is ir.ZEXT)
        and (arg0.args[0].args[0].type is I32)
        and (arg0.args[1].op is ir.ZEXT)
        and (arg0.args[1].args[0].type is I32)
    ):
        W = v.type.bits
        t = arg0
        x = arg0.args[0].args[0]
        y = arg0.args[1].args[0]
        z = arg1
        if only_here(s, t):
            made1 = s.start(m.UMADDL, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.add_arg(z)
            return s.place(made1)
    # add_wide_product
    if (
        arg0.op is ir.MUL
        and arg0.type is I64
        and (arg0.args[0].op is ir.ZEXT)
        and (arg0.args[0].args[0].type is I32)
        and (arg0.args[1].op is ir.ZEXT)
        and (arg0.args[1].args[0].type is I32)
    ):
        W = v.type.bits
        t = arg0
        y = arg0.args[0].args[0]
        x = arg0.args[1].args[0]
        z = arg1
        if only_here(s, t):
            made1 = s.start(m.UMADDL, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.add_arg(z)
            return s.place(made1)
    # add_product
    if arg1.op is ir.MUL:
        W = v.type.bits
        z = arg0
        t = arg1
        x = arg1.args[0]
        y = arg1.args[1]
        if is_product(s, t):
            made1 = s.start(m.MADD, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.add_arg(z)
            return s.place(made1)
    # add_product
    if arg0.op is ir.MUL:
        W = v.type.bits
        t = arg0
        x = arg0.args[0]
        y = arg0.args[1]
        z = arg1
        if is_product(s, t):
            made1 = s.start(m.MADD, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.add_arg(z)
            return s.place(made1)
    # add_test
    if arg1.op is ir.ZEXT and arg1.args[0].type is I1:
        W = v.type.bits
        x = arg0
        t = arg1
        c = arg1.args[0]
        if only_here(s, t) and only_here(s, c) and is_test(c):
            made1 = s.emit(ir.XOR, c.type, [c, s.fn.const(I1, -1)])
            made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
            made3 = s.start(m.CSINC, v.type, W)
            made3.add_arg(x)
            made3.add_arg(x)
            made3.add_arg(made2)
            return s.place(made3)
    # add_test
    if arg0.op is ir.ZEXT and arg0.args[0].type is I1:
        W = v.type.bits
        t = arg0
        c = arg0.args[0]
        x = arg1
        if only_here(s, t) and only_here(s, c) and is_test(c):
            made1 = s.emit(ir.XOR, c.type, [c, s.fn.const(I1, -1)])
            made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
            made3 = s.start(m.CSINC, v.type, W)
            made3.add_arg(x)
            made3.add_arg(x)
            made3.add_arg(made2)
            return s.place(made3)
    # add_folded
    W = v.type.bits
    x = arg0
    y = arg1
    if is_scaled_or_extended(s, y) and (x.op is not ir.CONST):
        made1 = s.start(m.ADD, v.type, W)
        made1.add_arg(x)
        arithmetic(s, made1, y)
        return s.place(made1)
    # add_folded
    W = v.type.bits
    y = arg0
    x = arg1
    if is_scaled_or_extended(s, y) and (x.op is not ir.CONST):
        made1 = s.start(m.ADD, v.type, W)
        made1.add_arg(x)
        arithmetic(s, made1, y)
        return s.place(made1)
    # add
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.ADD, v.type, W)
    made1.add_arg(x)
    arithmetic(s, made1, y)
    return s.place(made1)


def _ptradd(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # add_wide_product
    if (
        arg1.op is ir.MUL
        and arg1.type is I64
        and (arg1.args[0].op is ir.SEXT)
        and (arg1.args[0].args[0].type is I32)
        and (arg1.args[1].op is ir.SEXT)
        and (arg1.args[1].args[0].type is I32)
    ):
        W = v.type.bits
        z = arg0
        t = arg1
        x = arg1.args[0].args[0]
        y = arg1.args[1].args[0]
        if only_here(s, t):
            made1 = s.start(m.SMADDL, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.add_arg(z)
            return s.place(made1)
    # add_wide_product
    if (
        arg1.op is ir.MUL
        and arg1.type is I64
        and (arg1.args[0].op is ir.SEXT)
        and (arg1.args[0].args[0].type is I32)
        and (arg1.args[1].op is ir.SEXT)
        and (arg1.args[1].args[0].type is I32)
    ):
        W = v.type.bits
        z = arg0
        t = arg1
        y = arg1.args[0].args[0]
        x = arg1.args[1].args[0]
        if only_here(s, t):
            made1 = s.start(m.SMADDL, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.add_arg(z)
            return s.place(made1)
    # add_wide_product
    if (
        arg1.op is ir.MUL
        and arg1.type is I64
        and (arg1.args[0].op is ir.ZEXT)
        and (arg1.args[0].args[0].type is I32)
        and (arg1.args[1].op is ir.ZEXT)
        and (arg1.args[1].args[0].type is I32)
    ):
        W = v.type.bits
        z = arg0
        t = arg1
        x = arg1.args[0].args[0]
        y = arg1.args[1].args[0]
        if only_here(s, t):
            made1 = s.start(m.UMADDL, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.add_arg(z)
            return s.place(made1)
    # add_wide_product
    if (
        arg1.op is ir.MUL
        and arg1.type is I64
        and (arg1.args[0].op is ir.ZEXT)
        and (arg1.args[0].args[0].type is I32)
        and (arg1.args[1].op is ir.ZEXT)
        and (arg1.args[1].args[0].type is I32)
    ):
        W = v.type.bits
        z = arg0
        t = arg1
        y = arg1.args[0].args[0]
        x = arg1.args[1].args[0]
        if only_here(s, t):
            made1 = s.start(m.UMADDL, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.add_arg(z)
            return s.place(made1)
    # add_product
    if arg1.op is ir.MUL:
        W = v.type.bits
        z = arg0
        t = arg1
        x = arg1.args[0]
        y = arg1.args[1]
        if is_product(s, t):
            made1 = s.start(m.MADD, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.add_arg(z)
            return s.place(made1)
    # add
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.ADD, v.type, W)
    made1.add_arg(x)
    arithmetic(s, made1, y)
    return s.place(made1)


def _sub(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # sub_multiple
    if arg1.op is ir.MUL and arg1.args[1].op is ir.CONST:
        W = v.type.bits
        z = arg0
        x = arg1.args[0]
        C = arg1.args[1].imm
        if is_pow2(C):
            made1 = s.start(m.SUB, v.type, W)
            made1.add_arg(z)
            times_pow2(s, made1, x, log2(C))
            return s.place(made1)
    # add_product
    if arg1.op is ir.MUL:
        W = v.type.bits
        z = arg0
        t = arg1
        x = arg1.args[0]
        y = arg1.args[1]
        if is_product(s, t):
            made1 = s.start(m.MSUB, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.add_arg(z)
            return s.place(made1)
    # negate_scaled
    if arg0.op is ir.CONST and arg0.imm == 0:
        W = v.type.bits
        x = arg1
        if is_scaled(s, x):
            made1 = s.start(m.NEG, v.type, W)
            shifted(s, made1, x)
            return s.place(made1)
    # negate
    if arg0.op is ir.CONST and arg0.imm == 0:
        W = v.type.bits
        x = arg1
        made1 = s.start(m.NEG, v.type, W)
        made1.add_arg(x)
        return s.place(made1)
    # sub
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.SUB, v.type, W)
    made1.add_arg(x)
    arithmetic(s, made1, y)
    return s.place(made1)


def _mul(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # mul_by_shift
    if arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if is_pow2(C):
            return s.emit(ir.SHL, x.type, [x, s.fn.const(x.type, log2(C))])
    # mul_by_add
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        C = arg1.imm
        if C > 1 and is_shift_and_add(C):
            made1 = s.start(m.ADD, v.type, W)
            made1.add_arg(x)
            times_pow2(s, made1, x, log2(C - 1))
            return s.place(made1)
    # mul_by_sub
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        C = arg1.imm
        if C < 0 and is_shift_and_add(C):
            made1 = s.start(m.SUB, v.type, W)
            made1.add_arg(x)
            times_pow2(s, made1, x, log2(1 - C))
            return s.place(made1)
    # mul_wide
    if (
        v.type is I64
        and arg0.op is ir.SEXT
        and (arg0.args[0].type is I32)
        and (arg1.op is ir.SEXT)
        and (arg1.args[0].type is I32)
    ):
        W = v.type.bits
        x = arg0.args[0]
        y = arg1.args[0]
        made1 = s.start(m.SMADDL, v.type, W)
        made1.add_arg(x)
        made1.add_arg(y)
        return s.place(made1)
    # mul_wide
    if (
        v.type is I64
        and arg0.op is ir.SEXT
        and (arg0.args[0].type is I32)
        and (arg1.op is ir.SEXT)
        and (arg1.args[0].type is I32)
    ):
        W = v.type.bits
        y = arg0.args[0]
        x = arg1.args[0]
        made1 = s.start(m.SMADDL, v.type, W)
        made1.add_arg(x)
        made1.add_arg(y)
        return s.place(made1)
    # mul_wide
    if (
        v.type is I64
        and arg0.op is ir.ZEXT
        and (arg0.args[0].type is I32)
        and (arg1.op is ir.ZEXT)
        and (arg1.args[0].type is I32)
    ):
        W = v.type.bits
        x = arg0.args[0]
        y = arg1.args[0]
        made1 = s.start(m.UMADDL, v.type, W)
        made1.add_arg(x)
        made1.add_arg(y)
        return s.place(made1)
    # mul_wide
    if (
        v.type is I64
        and arg0.op is ir.ZEXT
        and (arg0.args[0].type is I32)
        and (arg1.op is ir.ZEXT)
        and (arg1.args[0].type is I32)
    ):
        W = v.type.bits
        y = arg0.args[0]
        x = arg1.args[0]
        made1 = s.start(m.UMADDL, v.type, W)
        made1.add_arg(x)
        made1.add_arg(y)
        return s.place(made1)
    # smull_constant
    if v.type is I64 and arg0.op is ir.SEXT and (arg0.args[0].type is I32) and (arg1.op is ir.CONST):
        W = v.type.bits
        x = arg0.args[0]
        k = arg1
        C = arg1.imm
        if fits_signed(C, 32):
            made1 = s.start(m.SMADDL, v.type, W)
            made1.add_arg(x)
            made1.add_arg(k)
            return s.place(made1)
    # umull_constant
    if v.type is I64 and arg0.op is ir.ZEXT and (arg0.args[0].type is I32) and (arg1.op is ir.CONST):
        W = v.type.bits
        x = arg0.args[0]
        k = arg1
        C = arg1.imm
        if C >> 32 == 0:
            made1 = s.start(m.UMADDL, v.type, W)
            made1.add_arg(x)
            made1.add_arg(k)
            return s.place(made1)
    # two_registers
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.MADD, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _smulh(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # two_registers
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.SMULH, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _umulh(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # two_registers
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.UMULH, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _sdiv(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # two_registers
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.SDIV, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _udiv(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # two_registers
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.UDIV, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _srem(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # remainder
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.SDIV, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    made2 = s.place(made1)
    made3 = s.start(m.MSUB, v.type, W)
    made3.add_arg(made2)
    made3.add_arg(y)
    made3.add_arg(x)
    return s.place(made3)


def _urem(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # remainder
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.UDIV, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    made2 = s.place(made1)
    made3 = s.start(m.MSUB, v.type, W)
    made3.add_arg(made2)
    made3.add_arg(y)
    made3.add_arg(x)
    return s.place(made3)


def _sadd_checked(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # checked_sum
    W = arg0.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.ADDS, x.type, W)
    made1.add_arg(x)
    arithmetic(s, made1, y)
    made1.cond = condition(ir.SADD_CHECKED)
    return s.place(made1)


def _uadd_checked(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # checked_sum
    W = arg0.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.ADDS, x.type, W)
    made1.add_arg(x)
    arithmetic(s, made1, y)
    made1.cond = condition(ir.UADD_CHECKED)
    return s.place(made1)


def _ssub_checked(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # checked_sum
    W = arg0.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.SUBS, x.type, W)
    made1.add_arg(x)
    arithmetic(s, made1, y)
    made1.cond = condition(ir.SSUB_CHECKED)
    return s.place(made1)


def _usub_checked(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # checked_sum
    W = arg0.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.SUBS, x.type, W)
    made1.add_arg(x)
    arithmetic(s, made1, y)
    made1.cond = condition(ir.USUB_CHECKED)
    return s.place(made1)


def _smul_checked(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # checked_product
    W = arg0.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.SMUL_CHECKED, x.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    made1.cond = condition(ir.SMUL_CHECKED)
    return s.place(made1)


def _umul_checked(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # checked_product
    W = arg0.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.UMUL_CHECKED, x.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    made1.cond = condition(ir.UMUL_CHECKED)
    return s.place(made1)


def _and(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # field_down
    if (
        (v.type is I32 or v.type is I64)
        and arg0.op is ir.LSHR
        and (arg0.args[1].op is ir.CONST)
        and (arg1.op is ir.CONST)
    ):
        W = v.type.bits
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.imm
        if 0 <= C < W and mask_length(D) > 0:
            made1 = s.start(m.UBFM, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, field_from(C, mask_length(D), W))
            return s.place(made1)
    # field_up
    if (
        (v.type is I32 or v.type is I64)
        and arg0.op is ir.SHL
        and (arg0.args[1].op is ir.CONST)
        and (arg1.op is ir.CONST)
    ):
        W = v.type.bits
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.imm
        if 0 <= C < W and mask_length(D >> C) > 0 and (D >> C << C == D):
            made1 = s.start(m.UBFM, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, field_to(C, mask_length(D >> C), W))
            return s.place(made1)
    # logic_constant
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        C = arg1.imm
        if fits_logical(C, W):
            made1 = s.start(m.AND, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, C)
            return s.place(made1)
    # logic_inverted
    if arg1.op is ir.XOR and arg1.args[1].op is ir.CONST and (arg1.args[1].imm == -1):
        W = v.type.bits
        x = arg0
        y = arg1.args[0]
        if W > 1:
            made1 = s.start(m.BIC, v.type, W)
            made1.add_arg(x)
            shifted(s, made1, y)
            return s.place(made1)
    # logic_inverted
    if arg0.op is ir.XOR and arg0.args[1].op is ir.CONST and (arg0.args[1].imm == -1):
        W = v.type.bits
        y = arg0.args[0]
        x = arg1
        if W > 1:
            made1 = s.start(m.BIC, v.type, W)
            made1.add_arg(x)
            shifted(s, made1, y)
            return s.place(made1)
    # logic_shifted
    W = v.type.bits
    x = arg0
    y = arg1
    if is_shifted(s, y):
        made1 = s.start(m.AND, v.type, W)
        made1.add_arg(x)
        shifted(s, made1, y)
        return s.place(made1)
    # logic_shifted
    W = v.type.bits
    y = arg0
    x = arg1
    if is_shifted(s, y):
        made1 = s.start(m.AND, v.type, W)
        made1.add_arg(x)
        shifted(s, made1, y)
        return s.place(made1)
    # logic
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.AND, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _or(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # funnel
    if (
        (v.type is I32 or v.type is I64)
        and arg0.op is ir.SHL
        and (arg0.args[1].op is ir.CONST)
        and (arg1.op is ir.LSHR)
        and (arg1.args[1].op is ir.CONST)
    ):
        W = v.type.bits
        x = arg0.args[0]
        C = arg0.args[1].imm
        y = arg1.args[0]
        D = arg1.args[1].imm
        if 0 < D < W and C + D == W:
            made1 = s.start(m.EXTR, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            s.immediate(made1, D)
            return s.place(made1)
    # funnel
    if (
        (v.type is I32 or v.type is I64)
        and arg0.op is ir.LSHR
        and (arg0.args[1].op is ir.CONST)
        and (arg1.op is ir.SHL)
        and (arg1.args[1].op is ir.CONST)
    ):
        W = v.type.bits
        y = arg0.args[0]
        D = arg0.args[1].imm
        x = arg1.args[0]
        C = arg1.args[1].imm
        if 0 < D < W and C + D == W:
            made1 = s.start(m.EXTR, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            s.immediate(made1, D)
            return s.place(made1)
    # logic_constant
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        C = arg1.imm
        if fits_logical(C, W):
            made1 = s.start(m.ORR, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, C)
            return s.place(made1)
    # logic_inverted
    if arg1.op is ir.XOR and arg1.args[1].op is ir.CONST and (arg1.args[1].imm == -1):
        W = v.type.bits
        x = arg0
        y = arg1.args[0]
        if W > 1:
            made1 = s.start(m.ORN, v.type, W)
            made1.add_arg(x)
            shifted(s, made1, y)
            return s.place(made1)
    # logic_inverted
    if arg0.op is ir.XOR and arg0.args[1].op is ir.CONST and (arg0.args[1].imm == -1):
        W = v.type.bits
        y = arg0.args[0]
        x = arg1
        if W > 1:
            made1 = s.start(m.ORN, v.type, W)
            made1.add_arg(x)
            shifted(s, made1, y)
            return s.place(made1)
    # logic_shifted
    W = v.type.bits
    x = arg0
    y = arg1
    if is_shifted(s, y):
        made1 = s.start(m.ORR, v.type, W)
        made1.add_arg(x)
        shifted(s, made1, y)
        return s.place(made1)
    # logic_shifted
    W = v.type.bits
    y = arg0
    x = arg1
    if is_shifted(s, y):
        made1 = s.start(m.ORR, v.type, W)
        made1.add_arg(x)
        shifted(s, made1, y)
        return s.place(made1)
    # logic
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.ORR, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _xor(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # invert
    if arg1.op is ir.CONST and arg1.imm == -1:
        W = v.type.bits
        x = arg0
        if W > 1:
            made1 = s.start(m.MVN, v.type, W)
            shifted(s, made1, x)
            return s.place(made1)
    # logic_constant
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        C = arg1.imm
        if fits_logical(C, W):
            made1 = s.start(m.EOR, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, C)
            return s.place(made1)
    # logic_inverted
    if arg1.op is ir.XOR and arg1.args[1].op is ir.CONST and (arg1.args[1].imm == -1):
        W = v.type.bits
        x = arg0
        y = arg1.args[0]
        if W > 1:
            made1 = s.start(m.EON, v.type, W)
            made1.add_arg(x)
            shifted(s, made1, y)
            return s.place(made1)
    # logic_inverted
    if arg0.op is ir.XOR and arg0.args[1].op is ir.CONST and (arg0.args[1].imm == -1):
        W = v.type.bits
        y = arg0.args[0]
        x = arg1
        if W > 1:
            made1 = s.start(m.EON, v.type, W)
            made1.add_arg(x)
            shifted(s, made1, y)
            return s.place(made1)
    # logic_shifted
    W = v.type.bits
    x = arg0
    y = arg1
    if is_shifted(s, y):
        made1 = s.start(m.EOR, v.type, W)
        made1.add_arg(x)
        shifted(s, made1, y)
        return s.place(made1)
    # logic_shifted
    W = v.type.bits
    y = arg0
    x = arg1
    if is_shifted(s, y):
        made1 = s.start(m.EOR, v.type, W)
        made1.add_arg(x)
        shifted(s, made1, y)
        return s.place(made1)
    # logic
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.EOR, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _shl(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # shl_extended
    if (
        arg0.op is ir.ZEXT
        and (arg0.args[0].type is I8 or arg0.args[0].type is I16 or arg0.args[0].type is I32)
        and (arg1.op is ir.CONST)
    ):
        W = v.type.bits
        x = arg0.args[0]
        C = arg1.imm
        if 0 <= C < W and (not is_load(x)):
            made1 = s.start(m.UBFM, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, field_to(C, x.type.bits, W))
            return s.place(made1)
    # shl_extended
    if (
        arg0.op is ir.SEXT
        and (arg0.args[0].type is I8 or arg0.args[0].type is I16 or arg0.args[0].type is I32)
        and (arg1.op is ir.CONST)
    ):
        W = v.type.bits
        x = arg0.args[0]
        C = arg1.imm
        if 0 <= C < W and (not is_load(x)):
            made1 = s.start(m.SBFM, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, field_to(C, x.type.bits, W))
            return s.place(made1)
    # shl_masked
    if arg0.op is ir.AND and arg0.args[1].op is ir.CONST and (arg1.op is ir.CONST):
        W = v.type.bits
        x = arg0.args[0]
        D = arg0.args[1].imm
        C = arg1.imm
        if 0 <= C < W and mask_length(D) > 0:
            made1 = s.start(m.UBFM, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, field_to(C, mask_length(D), W))
            return s.place(made1)
    # shl_constant
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        C = arg1.imm
        made1 = s.start(m.UBFM, v.type, W)
        made1.add_arg(x)
        s.immediate(made1, field_to(C & W - 1, W, W))
        return s.place(made1)
    return None


def _lshr(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # shr_extended
    if (
        arg0.op is ir.ZEXT
        and (arg0.args[0].type is I8 or arg0.args[0].type is I16 or arg0.args[0].type is I32)
        and (arg1.op is ir.CONST)
    ):
        W = v.type.bits
        x = arg0.args[0]
        C = arg1.imm
        if 0 <= C < x.type.bits and (not is_load(x)):
            made1 = s.start(m.UBFM, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, field_from(C, W, x.type.bits))
            return s.place(made1)
    # shr_shl
    if arg0.op is ir.SHL and arg0.args[1].op is ir.CONST and (arg1.op is ir.CONST):
        W = v.type.bits
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.imm
        if 0 <= C <= D < W:
            made1 = s.start(m.UBFM, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, field_from(D - C, W - D, W))
            return s.place(made1)
    # shr_constant
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        C = arg1.imm
        made1 = s.start(m.UBFM, v.type, W)
        made1.add_arg(x)
        s.immediate(made1, field_from(C & W - 1, W, W))
        return s.place(made1)
    return None


def _ashr(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # shr_extended
    if (
        arg0.op is ir.SEXT
        and (arg0.args[0].type is I8 or arg0.args[0].type is I16 or arg0.args[0].type is I32)
        and (arg1.op is ir.CONST)
    ):
        W = v.type.bits
        x = arg0.args[0]
        C = arg1.imm
        if 0 <= C < x.type.bits and (not is_load(x)):
            made1 = s.start(m.SBFM, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, field_from(C, W, x.type.bits))
            return s.place(made1)
    # shr_shl
    if arg0.op is ir.SHL and arg0.args[1].op is ir.CONST and (arg1.op is ir.CONST):
        W = v.type.bits
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.imm
        if 0 <= C <= D < W:
            made1 = s.start(m.SBFM, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, field_from(D - C, W - D, W))
            return s.place(made1)
    # shr_constant
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        C = arg1.imm
        made1 = s.start(m.SBFM, v.type, W)
        made1.add_arg(x)
        s.immediate(made1, field_from(C & W - 1, W, W))
        return s.place(made1)
    return None


def _count_masked(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # count_masked
    if (v.type is I32 or v.type is I64) and arg1.op is ir.AND and (arg1.args[1].op is ir.CONST):
        W = v.type.bits
        OP = v.op
        x = arg0
        y = arg1.args[0]
        C = arg1.args[1].imm
        if C & W - 1 == W - 1:
            return s.emit(OP, x.type, [x, y])
    return None


def _shl_2(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # count_extended
    if arg1.op is ir.ZEXT:
        W = v.type.bits
        x = arg0
        y = arg1.args[0]
        made1 = s.start(m.LSLV, v.type, W)
        made1.add_arg(x)
        made1.add_arg(y)
        return s.place(made1)
    # shift
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.LSLV, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _lshr_2(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # count_extended
    if arg1.op is ir.ZEXT:
        W = v.type.bits
        x = arg0
        y = arg1.args[0]
        made1 = s.start(m.LSRV, v.type, W)
        made1.add_arg(x)
        made1.add_arg(y)
        return s.place(made1)
    # shift
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.LSRV, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _ashr_2(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # count_extended
    if arg1.op is ir.ZEXT:
        W = v.type.bits
        x = arg0
        y = arg1.args[0]
        made1 = s.start(m.ASRV, v.type, W)
        made1.add_arg(x)
        made1.add_arg(y)
        return s.place(made1)
    # shift
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.ASRV, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _rotl(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # rotl_constant
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        C = arg1.imm
        made1 = s.start(m.EXTR, v.type, W)
        made1.add_arg(x)
        made1.add_arg(x)
        s.immediate(made1, -C & W - 1)
        return s.place(made1)
    # rotate_right
    if arg1.op is ir.SUB and arg1.args[0].op is ir.CONST:
        W = v.type.bits
        x = arg0
        C = arg1.args[0].imm
        y = arg1.args[1]
        if C & W - 1 == 0:
            made1 = s.start(m.RORV, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            return s.place(made1)
    # rotate_left
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.NEG, v.type, W)
    made1.add_arg(y)
    made2 = s.place(made1)
    made3 = s.start(m.RORV, v.type, W)
    made3.add_arg(x)
    made3.add_arg(made2)
    return s.place(made3)


def _cttz(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # cttz
    W = v.type.bits
    x = arg0
    made1 = s.start(m.RBIT, v.type, W)
    made1.add_arg(x)
    made2 = s.place(made1)
    made3 = s.start(m.CLZ, v.type, W)
    made3.add_arg(made2)
    return s.place(made3)


def _ctlz(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # count
    W = v.type.bits
    x = arg0
    made1 = s.start(m.CLZ, v.type, W)
    made1.add_arg(x)
    return s.place(made1)


def _ctpop(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # count
    W = v.type.bits
    x = arg0
    made1 = s.start(m.CNT, v.type, W)
    made1.add_arg(x)
    return s.place(made1)


def _bswap(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # count
    W = v.type.bits
    x = arg0
    made1 = s.start(m.REV, v.type, W)
    made1.add_arg(x)
    return s.place(made1)


def _zext(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # zext_load
    x = arg0
    if is_load(x):
        return x
    # zext_word
    if arg0.type is I1 or arg0.type is I32:
        x = arg0
        made1 = s.start(m.UXTW, v.type, 32)
        made1.add_arg(x)
        return s.place(made1)
    # zext
    x = arg0
    made1 = s.start(m.UBFM, v.type, 32)
    made1.add_arg(x)
    s.immediate(made1, field_from(0, x.type.bits, 32))
    return s.place(made1)


def _sext(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # sext_load_x
    if v.type is I64 and arg0.op is ir.LOAD:
        t = arg0
        p = arg0.args[0]
        if s.can_fold(arg0):
            made1 = s.start(m.LDRS_X, v.type, t.type.bits)
            memory(s, made1, p)
            return s.place(made1)
    # sext_load_w
    if arg0.op is ir.LOAD:
        t = arg0
        p = arg0.args[0]
        if s.can_fold(arg0):
            made1 = s.start(m.LDRS_W, v.type, t.type.bits)
            memory(s, made1, p)
            return s.place(made1)
    # sext
    W = v.type.bits
    x = arg0
    made1 = s.start(m.SBFM, v.type, W)
    made1.add_arg(x)
    s.immediate(made1, field_from(0, x.type.bits, W))
    return s.place(made1)


def _flags(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # test_mask
    if (
        (arg0.op is ir.EQ or arg0.op is ir.NE)
        and arg0.args[0].op is ir.AND
        and (arg0.args[0].args[1].op is ir.CONST)
        and (arg0.args[1].op is ir.CONST)
        and (arg0.args[1].imm == 0)
    ):
        W = arg0.args[0].type.bits
        P = arg0.op
        t = arg0.args[0]
        x = arg0.args[0].args[0]
        C = arg0.args[0].args[1].imm
        if W > 1 and len(t.users) == 1 and fits_logical(unsigned(C, arg0.args[0].args[1].type.bits), W):
            made1 = s.start(m.TST, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, unsigned(C, arg0.args[0].args[1].type.bits))
            made1.cond = condition(P)
            return s.place(made1)
    # test_bits
    if (
        (arg0.op is ir.EQ or arg0.op is ir.NE)
        and arg0.args[0].op is ir.AND
        and (arg0.args[1].op is ir.CONST)
        and (arg0.args[1].imm == 0)
    ):
        W = arg0.args[0].type.bits
        P = arg0.op
        t = arg0.args[0]
        x = arg0.args[0].args[0]
        y = arg0.args[0].args[1]
        if W >= 32 and len(t.users) == 1:
            made1 = s.start(m.TST, v.type, W)
            made1.add_arg(x)
            shifted(s, made1, y)
            made1.cond = condition(P)
            return s.place(made1)
    # narrow_signed
    if arg0.op in OPS_0 and (arg0.args[0].type is I8 or arg0.args[0].type is I16):
        P = arg0.op
        x = arg0.args[0]
        y = arg0.args[1]
        made1 = s.emit(ir.SEXT, I32, [x])
        made2 = s.emit(ir.SEXT, I32, [y])
        made3 = s.emit(P, I1, [made1, made2])
        return s.emit(pseudo.FLAGS_OF, FLAGS, [made3])
    # narrow_unsigned
    if arg0.op in OPS_1 and (arg0.args[0].type is I8 or arg0.args[0].type is I16):
        P = arg0.op
        x = arg0.args[0]
        y = arg0.args[1]
        made1 = s.emit(ir.ZEXT, I32, [x])
        made2 = s.emit(ir.ZEXT, I32, [y])
        made3 = s.emit(P, I1, [made1, made2])
        return s.emit(pseudo.FLAGS_OF, FLAGS, [made3])
    # narrow_unsigned
    if (arg0.op is ir.EQ or arg0.op is ir.NE) and (arg0.args[1].type is I8 or arg0.args[1].type is I16):
        P = arg0.op
        y = arg0.args[0]
        x = arg0.args[1]
        made1 = s.emit(ir.ZEXT, I32, [x])
        made2 = s.emit(ir.ZEXT, I32, [y])
        made3 = s.emit(P, I1, [made1, made2])
        return s.emit(pseudo.FLAGS_OF, FLAGS, [made3])
    # compare_negated
    if (
        (arg0.op is ir.EQ or arg0.op is ir.NE)
        and arg0.args[1].op is ir.SUB
        and (arg0.args[1].args[0].op is ir.CONST)
        and (arg0.args[1].args[0].imm == 0)
    ):
        W = arg0.args[0].type.bits
        P = arg0.op
        x = arg0.args[0]
        y = arg0.args[1].args[1]
        if W >= 32:
            made1 = s.start(m.CMN, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.cond = condition(P)
            return s.place(made1)
    # compare_negated
    if (
        (arg0.op is ir.EQ or arg0.op is ir.NE)
        and arg0.args[0].op is ir.SUB
        and (arg0.args[0].args[0].op is ir.CONST)
        and (arg0.args[0].args[0].imm == 0)
    ):
        W = arg0.args[0].type.bits
        P = arg0.op
        y = arg0.args[0].args[1]
        x = arg0.args[1]
        if W >= 32:
            made1 = s.start(m.CMN, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.cond = condition(P)
            return s.place(made1)
    # compare_swapped
    if arg0.op in OPS_2:
        W = arg0.args[0].type.bits
        P = arg0.op
        x = arg0.args[0]
        y = arg0.args[1]
        if W >= 32 and (y.op is not ir.CONST) and (x.op is ir.CONST or is_scaled_or_extended(s, x)):
            made1 = s.start(m.CMP, v.type, W)
            made1.add_arg(y)
            arithmetic(s, made1, x)
            made1.cond = condition(P.swapped)
            return s.place(made1)
    # compare_swapped
    if arg0.op is ir.EQ or arg0.op is ir.NE:
        W = arg0.args[0].type.bits
        P = arg0.op
        y = arg0.args[0]
        x = arg0.args[1]
        if W >= 32 and (y.op is not ir.CONST) and (x.op is ir.CONST or is_scaled_or_extended(s, x)):
            made1 = s.start(m.CMP, v.type, W)
            made1.add_arg(y)
            arithmetic(s, made1, x)
            made1.cond = condition(P.swapped)
            return s.place(made1)
    # compare
    if arg0.op in OPS_2:
        W = arg0.args[0].type.bits
        P = arg0.op
        x = arg0.args[0]
        y = arg0.args[1]
        if W >= 32:
            made1 = s.start(m.CMP, v.type, W)
            made1.add_arg(x)
            arithmetic(s, made1, y)
            made1.cond = condition(P)
            return s.place(made1)
    # fcmp_zero
    if arg0.op in OPS_3 and arg0.args[1].op is ir.CONST and (arg0.args[1].imm == 0):
        W = arg0.args[0].type.bits
        P = arg0.op
        x = arg0.args[0]
        made1 = s.start(m.FCMP_ZERO, v.type, W)
        made1.add_arg(x)
        made1.cond = condition(P)
        return s.place(made1)
    # fcmp
    if arg0.op in OPS_3:
        W = arg0.args[0].type.bits
        P = arg0.op
        x = arg0.args[0]
        y = arg0.args[1]
        made1 = s.start(m.FCMP, v.type, W)
        made1.add_arg(x)
        made1.add_arg(y)
        made1.cond = condition(P)
        return s.place(made1)
    # fcmp_nan_equal
    if arg0.op is ir.FUEQ or arg0.op is ir.FONE:
        W = arg0.args[0].type.bits
        P = arg0.op
        x = arg0.args[0]
        y = arg0.args[1]
        made1 = s.start(m.FCMP_NAN_EQUAL, v.type, W)
        made1.add_arg(x)
        made1.add_arg(y)
        made1.cond = condition(P)
        return s.place(made1)
    # chain
    if arg0.op is ir.AND:
        W = arg0.type.bits
        t = arg0
        c = arg0.args[0]
        d = arg0.args[1]
        if len(t.users) == 1 and can_chain(d):
            made1 = s.emit(pseudo.FLAGS_OF, FLAGS, [c])
            made2 = s.start(m.CCMP_AND, v.type, W)
            chained(s, made2, d)
            made2.add_arg(made1)
            return s.place(made2)
    # chain
    if arg0.op is ir.AND:
        W = arg0.type.bits
        t = arg0
        d = arg0.args[0]
        c = arg0.args[1]
        if len(t.users) == 1 and can_chain(d):
            made1 = s.emit(pseudo.FLAGS_OF, FLAGS, [c])
            made2 = s.start(m.CCMP_AND, v.type, W)
            chained(s, made2, d)
            made2.add_arg(made1)
            return s.place(made2)
    # chain
    if arg0.op is ir.OR:
        W = arg0.type.bits
        t = arg0
        c = arg0.args[0]
        d = arg0.args[1]
        if len(t.users) == 1 and can_chain(d):
            made1 = s.emit(pseudo.FLAGS_OF, FLAGS, [c])
            made2 = s.start(m.CCMP_OR, v.type, W)
            chained(s, made2, d)
            made2.add_arg(made1)
            return s.place(made2)
    # chain
    if arg0.op is ir.OR:
        W = arg0.type.bits
        t = arg0
        d = arg0.args[0]
        c = arg0.args[1]
        if len(t.users) == 1 and can_chain(d):
            made1 = s.emit(pseudo.FLAGS_OF, FLAGS, [c])
            made2 = s.start(m.CCMP_OR, v.type, W)
            chained(s, made2, d)
            made2.add_arg(made1)
            return s.place(made2)
    # test_boolean
    c = arg0
    made1 = s.start(m.CMP, v.type, 32)
    made1.add_arg(c)
    s.immediate(made1, 0)
    made1.cond = NOT_ZERO
    return s.place(made1)


def _slt(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.SLT, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _sle(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.SLE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _sgt(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.SGT, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _sge(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.SGE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _eq(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.EQ, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _ne(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.NE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _ult(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.ULT, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _ule(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.ULE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _ugt(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.UGT, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _uge(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.UGE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _foeq(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.FOEQ, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _fune(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.FUNE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _folt(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.FOLT, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _fole(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.FOLE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _fogt(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.FOGT, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _foge(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.FOGE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _fult(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.FULT, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _fule(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.FULE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _fugt(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.FUGT, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _fuge(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.FUGE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _ford(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.FORD, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _funo(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.FUNO, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _fueq(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.FUEQ, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _fone(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # boolean
    x = arg0
    y = arg1
    made1 = s.emit(ir.FONE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.CSET, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _select(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    arg2 = v.args[2]
    # select_float
    if v.type.is_float:
        W = v.type.bits
        c = arg0
        x = arg1
        y = arg2
        made1 = s.emit(pseudo.FLAGS_OF, FLAGS, [c])
        made2 = s.start(m.FCSEL, v.type, W)
        made2.add_arg(x)
        made2.add_arg(y)
        made2.add_arg(made1)
        return s.place(made2)
    # select_true
    if v.type is I1 and arg2.op is ir.CONST and (arg2.type is I1) and (arg2.imm == -1):
        W = v.type.bits
        c = arg0
        x = arg1
        made1 = s.emit(pseudo.FLAGS_OF, FLAGS, [c])
        made2 = s.start(m.CSINC, v.type, W)
        made2.add_arg(x)
        made2.add_arg(made1)
        return s.place(made2)
    # select_small
    if arg2.op is ir.CONST and arg2.imm == 0:
        W = v.type.bits
        c = arg0
        x = arg1
        made1 = s.emit(pseudo.FLAGS_OF, FLAGS, [c])
        made2 = s.start(m.CSEL, v.type, W)
        made2.add_arg(x)
        made2.add_arg(made1)
        return s.place(made2)
    # select_small
    if arg2.op is ir.CONST and arg2.imm == 1:
        W = v.type.bits
        c = arg0
        x = arg1
        made1 = s.emit(pseudo.FLAGS_OF, FLAGS, [c])
        made2 = s.start(m.CSINC, v.type, W)
        made2.add_arg(x)
        made2.add_arg(made1)
        return s.place(made2)
    # select_small
    if arg2.op is ir.CONST and arg2.imm == -1:
        W = v.type.bits
        c = arg0
        x = arg1
        made1 = s.emit(pseudo.FLAGS_OF, FLAGS, [c])
        made2 = s.start(m.CSINV, v.type, W)
        made2.add_arg(x)
        made2.add_arg(made1)
        return s.place(made2)
    # select_mirrored
    if arg1.op is ir.CONST:
        c = arg0
        k = arg1
        C = arg1.imm
        y = arg2
        if -1 <= C <= 1:
            made1 = s.emit(ir.XOR, c.type, [c, s.fn.const(I1, -1)])
            return s.emit(ir.SELECT, y.type, [made1, y, k])
    # csinc
    if arg2.op is ir.ADD and arg2.args[1].op is ir.CONST and (arg2.args[1].imm == 1):
        W = v.type.bits
        c = arg0
        x = arg1
        t = arg2
        y = arg2.args[0]
        if len(t.users) == 1:
            made1 = s.emit(pseudo.FLAGS_OF, FLAGS, [c])
            made2 = s.start(m.CSINC, v.type, W)
            made2.add_arg(x)
            made2.add_arg(y)
            made2.add_arg(made1)
            return s.place(made2)
    # csinc_mirrored
    if arg1.op is ir.ADD and arg1.args[1].op is ir.CONST and (arg1.args[1].imm == 1):
        W = v.type.bits
        c = arg0
        t = arg1
        y = arg1.args[0]
        x = arg2
        if len(t.users) == 1:
            made1 = s.emit(ir.XOR, c.type, [c, s.fn.const(I1, -1)])
            made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
            made3 = s.start(m.CSINC, v.type, W)
            made3.add_arg(x)
            made3.add_arg(y)
            made3.add_arg(made2)
            return s.place(made3)
    # csneg
    if arg2.op is ir.SUB and arg2.args[0].op is ir.CONST and (arg2.args[0].imm == 0):
        W = v.type.bits
        c = arg0
        x = arg1
        y = arg2.args[1]
        if W > 1:
            made1 = s.emit(pseudo.FLAGS_OF, FLAGS, [c])
            made2 = s.start(m.CSNEG, v.type, W)
            made2.add_arg(x)
            made2.add_arg(y)
            made2.add_arg(made1)
            return s.place(made2)
    # csneg_mirrored
    if arg1.op is ir.SUB and arg1.args[0].op is ir.CONST and (arg1.args[0].imm == 0):
        W = v.type.bits
        c = arg0
        y = arg1.args[1]
        x = arg2
        if W > 1:
            made1 = s.emit(ir.XOR, c.type, [c, s.fn.const(I1, -1)])
            made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
            made3 = s.start(m.CSNEG, v.type, W)
            made3.add_arg(x)
            made3.add_arg(y)
            made3.add_arg(made2)
            return s.place(made3)
    # select
    W = v.type.bits
    c = arg0
    x = arg1
    y = arg2
    made1 = s.emit(pseudo.FLAGS_OF, FLAGS, [c])
    made2 = s.start(m.CSEL, v.type, W)
    made2.add_arg(x)
    made2.add_arg(y)
    made2.add_arg(made1)
    return s.place(made2)


def _br(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # branch_bit
    if (
        arg0.op is ir.EQ
        and arg0.args[0].op is ir.AND
        and (arg0.args[0].args[1].op is ir.CONST)
        and (arg0.args[1].op is ir.CONST)
        and (arg0.args[1].imm == 0)
    ):
        W = arg0.args[0].type.bits
        x = arg0.args[0].args[0]
        C = arg0.args[0].args[1].imm
        if W > 1 and is_pow2(unsigned(C, arg0.args[0].args[1].type.bits)):
            made1 = s.start(m.TBZ, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, log2(unsigned(C, arg0.args[0].args[1].type.bits)))
            return s.place(made1)
    # branch_bit
    if (
        arg0.op is ir.NE
        and arg0.args[0].op is ir.AND
        and (arg0.args[0].args[1].op is ir.CONST)
        and (arg0.args[1].op is ir.CONST)
        and (arg0.args[1].imm == 0)
    ):
        W = arg0.args[0].type.bits
        x = arg0.args[0].args[0]
        C = arg0.args[0].args[1].imm
        if W > 1 and is_pow2(unsigned(C, arg0.args[0].args[1].type.bits)):
            made1 = s.start(m.TBNZ, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, log2(unsigned(C, arg0.args[0].args[1].type.bits)))
            return s.place(made1)
    # branch_sign
    if arg0.op is ir.SLT and arg0.args[1].op is ir.CONST and (arg0.args[1].imm == 0):
        W = arg0.args[0].type.bits
        x = arg0.args[0]
        if W > 1:
            made1 = s.start(m.TBNZ, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, W - 1)
            return s.place(made1)
    # branch_sign
    if arg0.op is ir.SLE and arg0.args[1].op is ir.CONST and (arg0.args[1].imm == -1):
        W = arg0.args[0].type.bits
        x = arg0.args[0]
        if W > 1:
            made1 = s.start(m.TBNZ, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, W - 1)
            return s.place(made1)
    # branch_sign
    if arg0.op is ir.SGE and arg0.args[1].op is ir.CONST and (arg0.args[1].imm == 0):
        W = arg0.args[0].type.bits
        x = arg0.args[0]
        if W > 1:
            made1 = s.start(m.TBZ, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, W - 1)
            return s.place(made1)
    # branch_sign
    if arg0.op is ir.SGT and arg0.args[1].op is ir.CONST and (arg0.args[1].imm == -1):
        W = arg0.args[0].type.bits
        x = arg0.args[0]
        if W > 1:
            made1 = s.start(m.TBZ, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, W - 1)
            return s.place(made1)
    # branch_mask
    if (
        (arg0.op is ir.EQ or arg0.op is ir.NE)
        and arg0.args[0].op is ir.AND
        and (arg0.args[0].args[1].op is ir.CONST)
        and (arg0.args[1].op is ir.CONST)
        and (arg0.args[1].imm == 0)
    ):
        W = arg0.args[0].type.bits
        c = arg0
        t = arg0.args[0]
        if len(t.users) == 1:
            made1 = s.emit(pseudo.FLAGS_OF, FLAGS, [c])
            made2 = s.start(m.B_COND, v.type, W)
            made2.add_arg(made1)
            return s.place(made2)
    # branch_narrow
    if (
        arg0.op is ir.EQ
        and (arg0.args[0].type is I8 or arg0.args[0].type is I16)
        and (arg0.args[1].op is ir.CONST)
        and (arg0.args[1].imm == 0)
    ):
        W = arg0.args[0].type.bits
        x = arg0.args[0]
        made1 = s.emit(ir.ZEXT, I32, [x])
        made2 = s.start(m.CBZ, v.type, W)
        made2.add_arg(made1)
        return s.place(made2)
    # branch_narrow
    if (
        arg0.op is ir.NE
        and (arg0.args[0].type is I8 or arg0.args[0].type is I16)
        and (arg0.args[1].op is ir.CONST)
        and (arg0.args[1].imm == 0)
    ):
        W = arg0.args[0].type.bits
        x = arg0.args[0]
        made1 = s.emit(ir.ZEXT, I32, [x])
        made2 = s.start(m.CBNZ, v.type, W)
        made2.add_arg(made1)
        return s.place(made2)
    # branch_zero
    if arg0.op is ir.EQ and arg0.args[1].op is ir.CONST and (arg0.args[1].imm == 0):
        W = arg0.args[0].type.bits
        x = arg0.args[0]
        if W >= 32:
            made1 = s.start(m.CBZ, v.type, W)
            made1.add_arg(x)
            return s.place(made1)
    # branch_zero
    if arg0.op is ir.NE and arg0.args[1].op is ir.CONST and (arg0.args[1].imm == 0):
        W = arg0.args[0].type.bits
        x = arg0.args[0]
        if W >= 32:
            made1 = s.start(m.CBNZ, v.type, W)
            made1.add_arg(x)
            return s.place(made1)
    # branch_flags
    W = arg0.type.bits
    c = arg0
    if is_test(c):
        made1 = s.emit(pseudo.FLAGS_OF, FLAGS, [c])
        made2 = s.start(m.B_COND, v.type, W)
        made2.add_arg(made1)
        return s.place(made2)
    # branch
    W = arg0.type.bits
    c = arg0
    made1 = s.start(m.CBNZ, v.type, W)
    made1.add_arg(c)
    return s.place(made1)


def _jump_table(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # jump_table
    W = arg0.type.bits
    x = arg0
    made1 = s.start(m.BR_TABLE, v.type, W)
    made1.add_arg(x)
    made1.aux = v.aux
    return s.place(made1)


def _trap(s: Selector, v: Value) -> Value | None:
    # trap
    W = v.type.bits
    made1 = s.start(m.BRK, v.type, W)
    return s.place(made1)


def _fmuladd(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    arg2 = v.args[2]
    # fnmadd
    if arg0.op is ir.FNEG and arg2.op is ir.FNEG:
        W = v.type.bits
        x = arg0.args[0]
        y = arg1
        z = arg2.args[0]
        made1 = s.start(m.FNMADD, v.type, W)
        made1.add_arg(x)
        made1.add_arg(y)
        made1.add_arg(z)
        return s.place(made1)
    # fmsub
    if arg0.op is ir.FNEG:
        W = v.type.bits
        x = arg0.args[0]
        y = arg1
        z = arg2
        made1 = s.start(m.FMSUB, v.type, W)
        made1.add_arg(x)
        made1.add_arg(y)
        made1.add_arg(z)
        return s.place(made1)
    # fmsub_mirrored
    if arg1.op is ir.FNEG:
        W = v.type.bits
        x = arg0
        y = arg1.args[0]
        z = arg2
        made1 = s.start(m.FMSUB, v.type, W)
        made1.add_arg(x)
        made1.add_arg(y)
        made1.add_arg(z)
        return s.place(made1)
    # fnmsub
    if arg2.op is ir.FNEG:
        W = v.type.bits
        x = arg0
        y = arg1
        z = arg2.args[0]
        made1 = s.start(m.FNMSUB, v.type, W)
        made1.add_arg(x)
        made1.add_arg(y)
        made1.add_arg(z)
        return s.place(made1)
    # fmadd
    W = v.type.bits
    x = arg0
    y = arg1
    z = arg2
    made1 = s.start(m.FMADD, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    made1.add_arg(z)
    return s.place(made1)


def _fneg(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # fnmul
    if arg0.op is ir.FMUL:
        W = v.type.bits
        t = arg0
        x = arg0.args[0]
        y = arg0.args[1]
        if only_here(s, t):
            made1 = s.start(m.FNMUL, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            return s.place(made1)
    # float_unary
    W = v.type.bits
    x = arg0
    made1 = s.start(m.FNEG, v.type, W)
    made1.add_arg(x)
    return s.place(made1)


def _fadd(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # float_binary
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.FADD, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _fsub(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # float_binary
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.FSUB, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _fmul(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # float_binary
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.FMUL, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _fdiv(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # float_binary
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.FDIV, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _fabs(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # float_unary
    W = v.type.bits
    x = arg0
    made1 = s.start(m.FABS, v.type, W)
    made1.add_arg(x)
    return s.place(made1)


def _fsqrt(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # float_unary
    W = v.type.bits
    x = arg0
    made1 = s.start(m.FSQRT, v.type, W)
    made1.add_arg(x)
    return s.place(made1)


def _fpext(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # float_unary
    W = v.type.bits
    x = arg0
    made1 = s.start(m.FCVT, v.type, W)
    made1.add_arg(x)
    return s.place(made1)


def _fptrunc(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # float_unary
    W = v.type.bits
    x = arg0
    made1 = s.start(m.FCVT, v.type, W)
    made1.add_arg(x)
    return s.place(made1)


def _sitofp(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # to_float
    if v.type.is_float:
        x = arg0
        made1 = s.start(m.SCVTF, v.type, x.type.bits)
        made1.add_arg(x)
        return s.place(made1)
    return None


def _uitofp(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # to_float
    if v.type.is_float:
        x = arg0
        made1 = s.start(m.UCVTF, v.type, x.type.bits)
        made1.add_arg(x)
        return s.place(made1)
    return None


def _bitcast(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # to_float
    if v.type.is_float:
        x = arg0
        made1 = s.start(m.FMOV_TO_FLOAT, v.type, x.type.bits)
        made1.add_arg(x)
        return s.place(made1)
    # from_float
    if arg0.type.is_float:
        W = v.type.bits
        x = arg0
        made1 = s.start(m.FMOV_TO_GENERAL, v.type, W)
        made1.add_arg(x)
        return s.place(made1)
    return None


def _fptosi(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # from_float
    if arg0.type.is_float:
        W = v.type.bits
        x = arg0
        made1 = s.start(m.FCVTZS, v.type, W)
        made1.add_arg(x)
        return s.place(made1)
    return None


def _fptoui(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # from_float
    if arg0.type.is_float:
        W = v.type.bits
        x = arg0
        made1 = s.start(m.FCVTZU, v.type, W)
        made1.add_arg(x)
        return s.place(made1)
    return None


def _load(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # load
    W = v.type.bits
    p = arg0
    made1 = s.start(m.LDR, v.type, W)
    memory(s, made1, p)
    return s.place(made1)


def _store(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # store_zero
    if arg1.op is ir.CONST:
        W = arg1.type.bits
        p = arg0
        C = arg1.imm
        if C == 0:
            made1 = s.start(m.STR, v.type, W)
            s.immediate(made1, 0)
            memory(s, made1, p)
            return s.place(made1)
    # store
    W = arg1.type.bits
    p = arg0
    x = arg1
    made1 = s.start(m.STR, v.type, W)
    made1.add_arg(x)
    memory(s, made1, p)
    return s.place(made1)


def _thread_addr(s: Selector, v: Value) -> Value | None:
    # thread_addr
    W = v.type.bits
    made1 = s.start(m.THREAD_ADDRESS, v.type, W)
    made1.aux = v.aux
    return s.place(made1)


def _va_start(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # va_start
    p = arg0
    if (found := start_va_list(s, p)) is not None:
        return found
    return None


def _stack_save(s: Selector, v: Value) -> Value | None:
    # stack_save
    W = v.type.bits
    made1 = s.start(m.READ_SP, v.type, W)
    return s.place(made1)


def _stack_restore(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # stack_restore
    W = arg0.type.bits
    p = arg0
    made1 = s.start(m.WRITE_SP, v.type, W)
    made1.add_arg(p)
    return s.place(made1)


def _alloca(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # alloca
    W = v.type.bits
    size = arg0
    made1 = s.start(m.GROW_STACK, v.type, W)
    made1.add_arg(size)
    return s.place(made1)

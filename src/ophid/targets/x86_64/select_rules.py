# Generated from select.rules by tools/generate.py. Do not edit.
from typing import Final

from ophid.ir import ops as ir
from ophid.ir.bits import fits_signed, is_pow2, log2, unsigned, wrap
from ophid.ir.graph import VOLATILE, Value
from ophid.ir.types import F32, F64, FLAGS, I1, I8, I16, I32, I64
from ophid.machine import ops as pseudo
from ophid.machine.selector import Selector
from ophid.targets.x86_64 import ops as m
from ophid.targets.x86_64.conditions import (
    ABOVE_EQUAL,
    BELOW,
    GREATER_EQUAL,
    LESS_EQUAL,
    NOT_EQUAL,
    OVERFLOW,
    condition,
    predicate,
)
from ophid.targets.x86_64.convention import start_va_list
from ophid.targets.x86_64.features import AVX, BMI1, BMI2, LZCNT, POPCNT, has
from ophid.targets.x86_64.operands import (
    LEA_FACTORS,
    address,
    compared,
    count,
    is_infinity,
    is_scaled,
    is_zero_extended,
    may_overwrite,
    mem,
    multiple,
    only_branches,
    ri,
    rm,
    rmf,
    rmi,
    split_product,
    total,
    wants_lea,
)

OPS_0: Final = frozenset([ir.EQ, ir.NE, ir.SLT, ir.SLE, ir.SGT, ir.SGE, ir.ULT, ir.ULE, ir.UGT, ir.UGE])
OPS_1: Final = frozenset([ir.FOGT, ir.FOGE, ir.FULT, ir.FULE, ir.FONE, ir.FUEQ, ir.FORD, ir.FUNO])
OPS_2: Final = frozenset([ir.FOLT, ir.FOLE, ir.FUGT, ir.FUGE])
OPS_3: Final = frozenset([ir.FOLT, ir.FOLE, ir.FUGT, ir.FUGE, ir.FOEQ, ir.FUNE, ir.FORD, ir.FUNO])
OPS_4: Final = frozenset([ir.FOEQ, ir.FUNE, ir.FORD, ir.FUNO])
OPS_5: Final = frozenset([ir.FOGT, ir.FOGE, ir.FULT, ir.FULE])


def select(s: Selector, v: Value) -> Value | None:
    op = v.op
    if op is ir.AND:
        return _and(s, v)
    if op is ir.ROTL:
        return _rotl(s, v)
    if op is ir.SHL:
        return _shl(s, v)
    if op is ir.LSHR:
        return _lshr(s, v)
    if op is ir.ASHR:
        return _ashr(s, v)
    if op is ir.CTPOP:
        return _ctpop(s, v)
    if op is ir.CTLZ:
        return _ctlz(s, v)
    if op is ir.CTTZ:
        return _cttz(s, v)
    if op is ir.FADD:
        return _fadd(s, v)
    if op is ir.FMUL:
        return _fmul(s, v)
    if op is ir.FSUB:
        return _fsub(s, v)
    if op is ir.FDIV:
        return _fdiv(s, v)
    if op is ir.ADD:
        return _add(s, v)
    if op is ir.PTRADD:
        return _ptradd(s, v)
    if op is ir.SUB:
        return _sub(s, v)
    if op is ir.XOR:
        return _xor(s, v)
    if op is ir.OR:
        return _or(s, v)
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
    if op is ir.BSWAP:
        return _bswap(s, v)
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
    if op is ir.ZEXT:
        return _zext(s, v)
    if op is ir.SEXT:
        return _sext(s, v)
    if op is pseudo.FLAGS_OF:
        return _flags(s, v)
    if op is ir.FOEQ or op is ir.FUNE:
        return _float_equal(s, v)
    if op is ir.EQ:
        return _eq(s, v)
    if op is ir.NE:
        return _ne(s, v)
    if op is ir.SLT:
        return _slt(s, v)
    if op is ir.SLE:
        return _sle(s, v)
    if op is ir.SGT:
        return _sgt(s, v)
    if op is ir.SGE:
        return _sge(s, v)
    if op is ir.ULT:
        return _ult(s, v)
    if op is ir.ULE:
        return _ule(s, v)
    if op is ir.UGT:
        return _ugt(s, v)
    if op is ir.UGE:
        return _uge(s, v)
    if op is ir.FOGT:
        return _fogt(s, v)
    if op is ir.FOGE:
        return _foge(s, v)
    if op is ir.FULT:
        return _fult(s, v)
    if op is ir.FULE:
        return _fule(s, v)
    if op is ir.FONE:
        return _fone(s, v)
    if op is ir.FUEQ:
        return _fueq(s, v)
    if op is ir.FORD:
        return _ford(s, v)
    if op is ir.FUNO:
        return _funo(s, v)
    if op is ir.FOLT:
        return _folt(s, v)
    if op is ir.FOLE:
        return _fole(s, v)
    if op is ir.FUGT:
        return _fugt(s, v)
    if op is ir.FUGE:
        return _fuge(s, v)
    if op is ir.BR:
        return _br(s, v)
    if op is pseudo.JUMP_TABLE:
        return _jump_table(s, v)
    if op is ir.SELECT:
        return _select(s, v)
    if op is ir.LOAD:
        return _load(s, v)
    if op is ir.STORE:
        return _store(s, v)
    if op is ir.FMULADD:
        return _fmuladd(s, v)
    if op is ir.FNEG:
        return _fneg(s, v)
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
    if op is ir.FPTOSI:
        return _fptosi(s, v)
    if op is ir.BITCAST:
        return _bitcast(s, v)
    if op is ir.UITOFP:
        return _uitofp(s, v)
    if op is ir.FPTOUI:
        return _fptoui(s, v)
    if op is ir.THREAD_ADDR:
        return _thread_addr(s, v)
    if op is ir.TRAP:
        return _trap(s, v)
    if op is ir.VA_START:
        return _va_start(s, v)
    if op is ir.STACK_SAVE:
        return _stack_save(s, v)
    if op is ir.STACK_RESTORE:
        return _stack_restore(s, v)
    if op is ir.ALLOCA:
        return _alloca(s, v)
    return None


def _and(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # and_not
    if arg0.op is ir.XOR and arg0.args[1].op is ir.CONST and (arg0.args[1].imm == -1):
        W = v.type.bits
        x = arg0.args[0]
        y = arg1
        if W > 1 and has(s, BMI1) and (y.op is not ir.CONST):
            made1 = s.start(m.ANDN, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            return s.place(made1)
    # and_not
    if arg1.op is ir.XOR and arg1.args[1].op is ir.CONST and (arg1.args[1].imm == -1):
        W = v.type.bits
        y = arg0
        x = arg1.args[0]
        if W > 1 and has(s, BMI1) and (y.op is not ir.CONST):
            made1 = s.start(m.ANDN, v.type, W)
            made1.add_arg(x)
            made1.add_arg(y)
            return s.place(made1)
    # mask8
    if arg1.op is ir.CONST and arg1.imm == 255:
        x = arg0
        made1 = s.start(m.MOVZX8, v.type, 32)
        made1.add_arg(x)
        return s.place(made1)
    # mask16
    if arg1.op is ir.CONST and arg1.imm == 65535:
        x = arg0
        made1 = s.start(m.MOVZX16, v.type, 32)
        made1.add_arg(x)
        return s.place(made1)
    # mask32
    if arg1.op is ir.CONST and arg1.imm == 4294967295:
        x = arg0
        made1 = s.start(m.MOVZX32, v.type, 32)
        made1.add_arg(x)
        return s.place(made1)
    # mask_low
    if v.type is I64 and arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if C >> 32 == 0:
            made1 = s.start(m.AND, v.type, 32)
            made1.add_arg(x)
            s.immediate(made1, wrap(C, 32))
            return s.place(made1)
    # binary_load
    if arg1.op is ir.LOAD:
        W = v.type.bits
        x = arg0
        y = arg1
        if may_overwrite(v, x) and s.can_fold(arg1):
            made1 = s.start(m.AND, v.type, W)
            made1.add_arg(x)
            rmi(s, made1, y)
            return s.place(made1)
    # binary_load
    if arg0.op is ir.LOAD:
        W = v.type.bits
        y = arg0
        x = arg1
        if may_overwrite(v, x) and s.can_fold(arg0):
            made1 = s.start(m.AND, v.type, W)
            made1.add_arg(x)
            rmi(s, made1, y)
            return s.place(made1)
    # binary_into
    if arg1.op is ir.LOAD:
        W = v.type.bits
        x = arg0
        y = arg1
        if not x.is_constant and s.can_fold(arg1):
            made1 = s.start(m.AND, v.type, W)
            made1.add_arg(y)
            made1.add_arg(x)
            return s.place(made1)
    # binary_into
    if arg0.op is ir.LOAD:
        W = v.type.bits
        y = arg0
        x = arg1
        if not x.is_constant and s.can_fold(arg0):
            made1 = s.start(m.AND, v.type, W)
            made1.add_arg(y)
            made1.add_arg(x)
            return s.place(made1)
    # binary
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.AND, v.type, W)
    made1.add_arg(x)
    rmi(s, made1, y)
    return s.place(made1)


def _rotl(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # rorx
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        C = arg1.imm
        if has(s, BMI2):
            made1 = s.start(m.RORX, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, -C & W - 1)
            return s.place(made1)
    # shift_imm
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        k = arg1
        made1 = s.start(m.ROL, v.type, W)
        made1.add_arg(x)
        count(s, made1, k)
        return s.place(made1)
    # shift
    W = v.type.bits
    x = arg0
    n = arg1
    made1 = s.start(m.ROL_CL, v.type, W)
    made1.add_arg(x)
    count(s, made1, n)
    return s.place(made1)


def _shl(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # shift_any
    W = v.type.bits
    x = arg0
    n = arg1
    if has(s, BMI2) and (n.op is not ir.CONST):
        made1 = s.start(m.SHLX, v.type, W)
        made1.add_arg(x)
        count(s, made1, n)
        return s.place(made1)
    # scale
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        C = arg1.imm
        if 1 <= C <= 3:
            made1 = s.start(m.SCALE, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, C)
            return s.place(made1)
    # shift_imm
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        k = arg1
        made1 = s.start(m.SHL, v.type, W)
        made1.add_arg(x)
        count(s, made1, k)
        return s.place(made1)
    # shift
    W = v.type.bits
    x = arg0
    n = arg1
    made1 = s.start(m.SHL_CL, v.type, W)
    made1.add_arg(x)
    count(s, made1, n)
    return s.place(made1)


def _lshr(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # shift_any
    W = v.type.bits
    x = arg0
    n = arg1
    if has(s, BMI2) and (n.op is not ir.CONST):
        made1 = s.start(m.SHRX, v.type, W)
        made1.add_arg(x)
        count(s, made1, n)
        return s.place(made1)
    # shift_imm
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        k = arg1
        made1 = s.start(m.SHR, v.type, W)
        made1.add_arg(x)
        count(s, made1, k)
        return s.place(made1)
    # shift
    W = v.type.bits
    x = arg0
    n = arg1
    made1 = s.start(m.SHR_CL, v.type, W)
    made1.add_arg(x)
    count(s, made1, n)
    return s.place(made1)


def _ashr(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # shift_any
    W = v.type.bits
    x = arg0
    n = arg1
    if has(s, BMI2) and (n.op is not ir.CONST):
        made1 = s.start(m.SARX, v.type, W)
        made1.add_arg(x)
        count(s, made1, n)
        return s.place(made1)
    # shift_imm
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        k = arg1
        made1 = s.start(m.SAR, v.type, W)
        made1.add_arg(x)
        count(s, made1, k)
        return s.place(made1)
    # shift
    W = v.type.bits
    x = arg0
    n = arg1
    made1 = s.start(m.SAR_CL, v.type, W)
    made1.add_arg(x)
    count(s, made1, n)
    return s.place(made1)


def _ctpop(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # count_bits
    W = v.type.bits
    x = arg0
    if has(s, POPCNT):
        made1 = s.start(m.POPCNT, v.type, W)
        made1.add_arg(x)
        return s.place(made1)
    # ctpop
    W = v.type.bits
    x = arg0
    made1 = s.emit(ir.LSHR, x.type, [x, s.fn.const(x.type, 1)])
    made2 = s.emit(ir.AND, x.type, [made1, s.fn.const(x.type, 6148914691236517205)])
    p = s.emit(ir.SUB, x.type, [x, made2])
    made3 = s.emit(ir.AND, x.type, [p, s.fn.const(x.type, 3689348814741910323)])
    made4 = s.emit(ir.LSHR, p.type, [p, s.fn.const(p.type, 2)])
    made5 = s.emit(ir.AND, p.type, [made4, s.fn.const(p.type, 3689348814741910323)])
    t = s.emit(ir.ADD, x.type, [made3, made5])
    made6 = s.emit(ir.LSHR, t.type, [t, s.fn.const(t.type, 4)])
    made7 = s.emit(ir.ADD, x.type, [t, made6])
    made8 = s.emit(ir.AND, x.type, [made7, s.fn.const(x.type, 1085102592571150095)])
    made9 = s.emit(ir.MUL, x.type, [made8, s.fn.const(x.type, 72340172838076673)])
    return s.emit(ir.LSHR, x.type, [made9, s.fn.const(x.type, W - 8)])


def _ctlz(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # count_bits
    W = v.type.bits
    x = arg0
    if has(s, LZCNT):
        made1 = s.start(m.LZCNT, v.type, W)
        made1.add_arg(x)
        return s.place(made1)
    # bits
    W = v.type.bits
    x = arg0
    made1 = s.start(m.LEADING_ZEROS, v.type, W)
    made1.add_arg(x)
    return s.place(made1)


def _cttz(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # count_bits
    W = v.type.bits
    x = arg0
    if has(s, BMI1):
        made1 = s.start(m.TZCNT, v.type, W)
        made1.add_arg(x)
        return s.place(made1)
    # bits
    W = v.type.bits
    x = arg0
    made1 = s.start(m.TRAILING_ZEROS, v.type, W)
    made1.add_arg(x)
    return s.place(made1)


def _fadd(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # avx_load
    if arg1.op is ir.LOAD:
        W = v.type.bits
        x = arg0
        y = arg1
        if (has(s, AVX) and (not x.is_constant)) and s.can_fold(arg1):
            made1 = s.start(m.VADDS, v.type, W)
            made1.add_arg(x)
            mem(s, made1, y)
            return s.place(made1)
    # avx_load
    if arg0.op is ir.LOAD:
        W = v.type.bits
        y = arg0
        x = arg1
        if (has(s, AVX) and (not x.is_constant)) and s.can_fold(arg0):
            made1 = s.start(m.VADDS, v.type, W)
            made1.add_arg(x)
            mem(s, made1, y)
            return s.place(made1)
    # avx_binary
    W = v.type.bits
    x = arg0
    y = arg1
    if has(s, AVX):
        made1 = s.start(m.VADDS, v.type, W)
        made1.add_arg(x)
        rmf(s, made1, y)
        return s.place(made1)
    # float_load
    if arg1.op is ir.LOAD:
        W = v.type.bits
        x = arg0
        y = arg1
        if may_overwrite(v, x) and s.can_fold(arg1):
            made1 = s.start(m.ADDS, v.type, W)
            made1.add_arg(x)
            mem(s, made1, y)
            return s.place(made1)
    # float_load
    if arg0.op is ir.LOAD:
        W = v.type.bits
        y = arg0
        x = arg1
        if may_overwrite(v, x) and s.can_fold(arg0):
            made1 = s.start(m.ADDS, v.type, W)
            made1.add_arg(x)
            mem(s, made1, y)
            return s.place(made1)
    # float_into
    if arg1.op is ir.LOAD:
        W = v.type.bits
        x = arg0
        y = arg1
        if not x.is_constant and s.can_fold(arg1):
            made1 = s.start(m.ADDS, v.type, W)
            made1.add_arg(y)
            made1.add_arg(x)
            return s.place(made1)
    # float_into
    if arg0.op is ir.LOAD:
        W = v.type.bits
        y = arg0
        x = arg1
        if not x.is_constant and s.can_fold(arg0):
            made1 = s.start(m.ADDS, v.type, W)
            made1.add_arg(y)
            made1.add_arg(x)
            return s.place(made1)
    # float_binary
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.ADDS, v.type, W)
    made1.add_arg(x)
    rmf(s, made1, y)
    return s.place(made1)


def _fmul(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # avx_load
    if arg1.op is ir.LOAD:
        W = v.type.bits
        x = arg0
        y = arg1
        if (has(s, AVX) and (not x.is_constant)) and s.can_fold(arg1):
            made1 = s.start(m.VMULS, v.type, W)
            made1.add_arg(x)
            mem(s, made1, y)
            return s.place(made1)
    # avx_load
    if arg0.op is ir.LOAD:
        W = v.type.bits
        y = arg0
        x = arg1
        if (has(s, AVX) and (not x.is_constant)) and s.can_fold(arg0):
            made1 = s.start(m.VMULS, v.type, W)
            made1.add_arg(x)
            mem(s, made1, y)
            return s.place(made1)
    # avx_binary
    W = v.type.bits
    x = arg0
    y = arg1
    if has(s, AVX):
        made1 = s.start(m.VMULS, v.type, W)
        made1.add_arg(x)
        rmf(s, made1, y)
        return s.place(made1)
    # float_load
    if arg1.op is ir.LOAD:
        W = v.type.bits
        x = arg0
        y = arg1
        if may_overwrite(v, x) and s.can_fold(arg1):
            made1 = s.start(m.MULS, v.type, W)
            made1.add_arg(x)
            mem(s, made1, y)
            return s.place(made1)
    # float_load
    if arg0.op is ir.LOAD:
        W = v.type.bits
        y = arg0
        x = arg1
        if may_overwrite(v, x) and s.can_fold(arg0):
            made1 = s.start(m.MULS, v.type, W)
            made1.add_arg(x)
            mem(s, made1, y)
            return s.place(made1)
    # float_into
    if arg1.op is ir.LOAD:
        W = v.type.bits
        x = arg0
        y = arg1
        if not x.is_constant and s.can_fold(arg1):
            made1 = s.start(m.MULS, v.type, W)
            made1.add_arg(y)
            made1.add_arg(x)
            return s.place(made1)
    # float_into
    if arg0.op is ir.LOAD:
        W = v.type.bits
        y = arg0
        x = arg1
        if not x.is_constant and s.can_fold(arg0):
            made1 = s.start(m.MULS, v.type, W)
            made1.add_arg(y)
            made1.add_arg(x)
            return s.place(made1)
    # float_binary
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.MULS, v.type, W)
    made1.add_arg(x)
    rmf(s, made1, y)
    return s.place(made1)


def _fsub(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # avx_binary
    W = v.type.bits
    x = arg0
    y = arg1
    if has(s, AVX):
        made1 = s.start(m.VSUBS, v.type, W)
        made1.add_arg(x)
        rmf(s, made1, y)
        return s.place(made1)
    # float_binary
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.SUBS, v.type, W)
    made1.add_arg(x)
    rmf(s, made1, y)
    return s.place(made1)


def _fdiv(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # avx_binary
    W = v.type.bits
    x = arg0
    y = arg1
    if has(s, AVX):
        made1 = s.start(m.VDIVS, v.type, W)
        made1.add_arg(x)
        rmf(s, made1, y)
        return s.place(made1)
    # float_binary
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.DIVS, v.type, W)
    made1.add_arg(x)
    rmf(s, made1, y)
    return s.place(made1)


def _add(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # add_three
    if arg0.op is ir.ADD and arg1.op is ir.CONST:
        W = v.type.bits
        t = arg0
        x = arg0.args[0]
        y = arg0.args[1]
        C = arg1.imm
        if (
            len(t.users) == 1
            and t.block is v.block
            and fits_signed(C, 24)
            and (not y.is_constant)
            and (not s.can_fold(x))
            and (not s.can_fold(y))
        ):
            made1 = s.start(m.LEA, v.type, W)
            total(s, made1, x, y, C)
            return s.place(made1)
    # add_three
    if arg0.op is ir.ADD and arg1.op is ir.CONST:
        W = v.type.bits
        t = arg0
        y = arg0.args[0]
        x = arg0.args[1]
        C = arg1.imm
        if (
            len(t.users) == 1
            and t.block is v.block
            and fits_signed(C, 24)
            and (not y.is_constant)
            and (not s.can_fold(x))
            and (not s.can_fold(y))
        ):
            made1 = s.start(m.LEA, v.type, W)
            total(s, made1, x, y, C)
            return s.place(made1)
    # add_scaled
    if arg1.op is ir.SHL:
        W = v.type.bits
        x = arg0
        y = arg1
        if is_scaled(y) and len(y.users) == 1:
            made1 = s.start(m.LEA, v.type, W)
            total(s, made1, x, y, 0)
            return s.place(made1)
    # add_scaled
    if arg0.op is ir.SHL:
        W = v.type.bits
        y = arg0
        x = arg1
        if is_scaled(y) and len(y.users) == 1:
            made1 = s.start(m.LEA, v.type, W)
            total(s, made1, x, y, 0)
            return s.place(made1)
    # binary_load
    if arg1.op is ir.LOAD:
        W = v.type.bits
        x = arg0
        y = arg1
        if may_overwrite(v, x) and s.can_fold(arg1):
            made1 = s.start(m.ADD, v.type, W)
            made1.add_arg(x)
            rmi(s, made1, y)
            return s.place(made1)
    # binary_load
    if arg0.op is ir.LOAD:
        W = v.type.bits
        y = arg0
        x = arg1
        if may_overwrite(v, x) and s.can_fold(arg0):
            made1 = s.start(m.ADD, v.type, W)
            made1.add_arg(x)
            rmi(s, made1, y)
            return s.place(made1)
    # binary
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.ADD, v.type, W)
    made1.add_arg(x)
    rmi(s, made1, y)
    return s.place(made1)


def _ptradd(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # ptradd_lea
    W = v.type.bits
    if wants_lea(v):
        made1 = s.start(m.LEA, v.type, W)
        address(s, made1, v)
        return s.place(made1)
    # ptradd
    W = v.type.bits
    p = arg0
    x = arg1
    made1 = s.start(m.ADD, v.type, W)
    made1.add_arg(p)
    rmi(s, made1, x)
    return s.place(made1)


def _sub(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # negate
    if arg0.op is ir.CONST and arg0.imm == 0:
        W = v.type.bits
        x = arg1
        made1 = s.start(m.NEG, v.type, W)
        made1.add_arg(x)
        return s.place(made1)
    # subtract
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.SUB, v.type, W)
    made1.add_arg(x)
    rmi(s, made1, y)
    return s.place(made1)


def _xor(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # invert
    if arg1.op is ir.CONST and arg1.imm == -1:
        W = v.type.bits
        x = arg0
        if W > 1:
            made1 = s.start(m.NOT, v.type, W)
            made1.add_arg(x)
            return s.place(made1)
    # binary_load
    if arg1.op is ir.LOAD:
        W = v.type.bits
        x = arg0
        y = arg1
        if may_overwrite(v, x) and s.can_fold(arg1):
            made1 = s.start(m.XOR, v.type, W)
            made1.add_arg(x)
            rmi(s, made1, y)
            return s.place(made1)
    # binary_load
    if arg0.op is ir.LOAD:
        W = v.type.bits
        y = arg0
        x = arg1
        if may_overwrite(v, x) and s.can_fold(arg0):
            made1 = s.start(m.XOR, v.type, W)
            made1.add_arg(x)
            rmi(s, made1, y)
            return s.place(made1)
    # binary_into
    if arg1.op is ir.LOAD:
        W = v.type.bits
        x = arg0
        y = arg1
        if not x.is_constant and s.can_fold(arg1):
            made1 = s.start(m.XOR, v.type, W)
            made1.add_arg(y)
            made1.add_arg(x)
            return s.place(made1)
    # binary_into
    if arg0.op is ir.LOAD:
        W = v.type.bits
        y = arg0
        x = arg1
        if not x.is_constant and s.can_fold(arg0):
            made1 = s.start(m.XOR, v.type, W)
            made1.add_arg(y)
            made1.add_arg(x)
            return s.place(made1)
    # binary
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.XOR, v.type, W)
    made1.add_arg(x)
    rmi(s, made1, y)
    return s.place(made1)


def _or(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # binary_load
    if arg1.op is ir.LOAD:
        W = v.type.bits
        x = arg0
        y = arg1
        if may_overwrite(v, x) and s.can_fold(arg1):
            made1 = s.start(m.OR, v.type, W)
            made1.add_arg(x)
            rmi(s, made1, y)
            return s.place(made1)
    # binary_load
    if arg0.op is ir.LOAD:
        W = v.type.bits
        y = arg0
        x = arg1
        if may_overwrite(v, x) and s.can_fold(arg0):
            made1 = s.start(m.OR, v.type, W)
            made1.add_arg(x)
            rmi(s, made1, y)
            return s.place(made1)
    # binary_into
    if arg1.op is ir.LOAD:
        W = v.type.bits
        x = arg0
        y = arg1
        if not x.is_constant and s.can_fold(arg1):
            made1 = s.start(m.OR, v.type, W)
            made1.add_arg(y)
            made1.add_arg(x)
            return s.place(made1)
    # binary_into
    if arg0.op is ir.LOAD:
        W = v.type.bits
        y = arg0
        x = arg1
        if not x.is_constant and s.can_fold(arg0):
            made1 = s.start(m.OR, v.type, W)
            made1.add_arg(y)
            made1.add_arg(x)
            return s.place(made1)
    # binary
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.OR, v.type, W)
    made1.add_arg(x)
    rmi(s, made1, y)
    return s.place(made1)


def _mul(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # mul_pow2
    if arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if is_pow2(C):
            return s.emit(ir.SHL, x.type, [x, s.fn.const(x.type, log2(C))])
    # mul_lea
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        C = arg1.imm
        if C in LEA_FACTORS:
            made1 = s.start(m.LEA, v.type, W)
            multiple(s, made1, x, C)
            return s.place(made1)
    # mul_lea_shl
    if (found := split_product(s, v)) is not None:
        return found
    # mul_load_imm
    if (v.type is I32 or v.type is I64) and arg0.op is ir.LOAD and (arg1.op is ir.CONST):
        W = v.type.bits
        x = arg0
        C = arg1.imm
        if fits_signed(C, 32) and s.can_fold(arg0):
            made1 = s.start(m.IMUL_IMM, v.type, W)
            mem(s, made1, x)
            s.immediate(made1, C)
            return s.place(made1)
    # mul_imm
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        C = arg1.imm
        if fits_signed(C, 32):
            made1 = s.start(m.IMUL_IMM, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, C)
            return s.place(made1)
    # mul_load
    if (v.type is I32 or v.type is I64) and arg1.op is ir.LOAD:
        W = v.type.bits
        x = arg0
        y = arg1
        if may_overwrite(v, x) and s.can_fold(arg1):
            made1 = s.start(m.IMUL, v.type, W)
            made1.add_arg(x)
            mem(s, made1, y)
            return s.place(made1)
    # mul_load
    if (v.type is I32 or v.type is I64) and arg0.op is ir.LOAD:
        W = v.type.bits
        y = arg0
        x = arg1
        if may_overwrite(v, x) and s.can_fold(arg0):
            made1 = s.start(m.IMUL, v.type, W)
            made1.add_arg(x)
            mem(s, made1, y)
            return s.place(made1)
    # mul
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.IMUL, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _smulh(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # high_by_const
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        k = arg1
        made1 = s.start(m.IMUL_HIGH, v.type, W)
        made1.add_arg(k)
        rm(s, made1, x)
        return s.place(made1)
    # high
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.IMUL_HIGH, v.type, W)
    made1.add_arg(x)
    rm(s, made1, y)
    return s.place(made1)


def _umulh(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # high_by_const
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        k = arg1
        made1 = s.start(m.MUL_HIGH, v.type, W)
        made1.add_arg(k)
        rm(s, made1, x)
        return s.place(made1)
    # high
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.MUL_HIGH, v.type, W)
    made1.add_arg(x)
    rm(s, made1, y)
    return s.place(made1)


def _sdiv(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # divide
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.IDIV, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _udiv(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # divide
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.DIV, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _srem(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # divide
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.IREM, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _urem(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # divide
    W = v.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.REM, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    return s.place(made1)


def _bswap(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # bits
    W = v.type.bits
    x = arg0
    made1 = s.start(m.BSWAP, v.type, W)
    made1.add_arg(x)
    return s.place(made1)


def _sadd_checked(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # add_checked
    W = arg0.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.ADD_FLAGS, x.type, W)
    made1.add_arg(x)
    rmi(s, made1, y)
    made1.cond = OVERFLOW
    return s.place(made1)


def _uadd_checked(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # add_checked
    W = arg0.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.ADD_FLAGS, x.type, W)
    made1.add_arg(x)
    rmi(s, made1, y)
    made1.cond = BELOW
    return s.place(made1)


def _ssub_checked(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # sub_checked
    W = arg0.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.SUB, x.type, W)
    made1.add_arg(x)
    rmi(s, made1, y)
    made1.cond = OVERFLOW
    return s.place(made1)


def _usub_checked(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # sub_checked
    W = arg0.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.SUB, x.type, W)
    made1.add_arg(x)
    rmi(s, made1, y)
    made1.cond = BELOW
    return s.place(made1)


def _smul_checked(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # smul_imm
    if arg1.op is ir.CONST:
        W = arg0.type.bits
        x = arg0
        C = arg1.imm
        if fits_signed(C, 32):
            made1 = s.start(m.IMUL_IMM, x.type, W)
            made1.add_arg(x)
            s.immediate(made1, C)
            made1.cond = OVERFLOW
            return s.place(made1)
    # smul_checked
    W = arg0.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.IMUL, x.type, W)
    made1.add_arg(x)
    rm(s, made1, y)
    made1.cond = OVERFLOW
    return s.place(made1)


def _umul_checked(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # umul_checked
    W = arg0.type.bits
    x = arg0
    y = arg1
    made1 = s.start(m.MUL, x.type, W)
    made1.add_arg(x)
    rm(s, made1, y)
    made1.cond = OVERFLOW
    return s.place(made1)


def _zext(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # zext_clean
    x = arg0
    if is_zero_extended(x):
        return x
    # zext8
    if arg0.type is I8:
        x = arg0
        made1 = s.start(m.MOVZX8, v.type, 32)
        made1.add_arg(x)
        return s.place(made1)
    # zext16
    if arg0.type is I16:
        x = arg0
        made1 = s.start(m.MOVZX16, v.type, 32)
        made1.add_arg(x)
        return s.place(made1)
    # zext32
    x = arg0
    made1 = s.start(m.MOVZX32, v.type, 32)
    made1.add_arg(x)
    return s.place(made1)


def _sext(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # sext8
    if arg0.type is I8:
        W = v.type.bits
        x = arg0
        made1 = s.start(m.MOVSX8, v.type, W)
        rm(s, made1, x)
        return s.place(made1)
    # sext16
    if arg0.type is I16:
        W = v.type.bits
        x = arg0
        made1 = s.start(m.MOVSX16, v.type, W)
        rm(s, made1, x)
        return s.place(made1)
    # sext32
    if arg0.type is I32:
        W = v.type.bits
        x = arg0
        made1 = s.start(m.MOVSX32, v.type, W)
        rm(s, made1, x)
        return s.place(made1)
    return None


def _flags(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # test_bit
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
        if not fits_signed(C, 32) and is_pow2(unsigned(C, arg0.args[0].args[1].type.bits)):
            made1 = s.start(m.BT, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, log2(unsigned(C, arg0.args[0].args[1].type.bits)))
            made1.cond = ABOVE_EQUAL
            return s.place(made1)
    # test_bit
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
        if not fits_signed(C, 32) and is_pow2(unsigned(C, arg0.args[0].args[1].type.bits)):
            made1 = s.start(m.BT, v.type, W)
            made1.add_arg(x)
            s.immediate(made1, log2(unsigned(C, arg0.args[0].args[1].type.bits)))
            made1.cond = BELOW
            return s.place(made1)
    # test_shifted
    if (
        arg0.op is ir.EQ
        and arg0.args[0].op is ir.AND
        and (arg0.args[0].type is I32 or arg0.args[0].type is I64)
        and (arg0.args[0].args[0].op is ir.LSHR)
        and (arg0.args[0].args[1].op is ir.CONST)
        and (arg0.args[0].args[1].imm == 1)
        and (arg0.args[1].op is ir.CONST)
        and (arg0.args[1].imm == 0)
    ):
        W = arg0.args[0].type.bits
        t = arg0.args[0]
        x = arg0.args[0].args[0].args[0]
        n = arg0.args[0].args[0].args[1]
        if len(t.users) == 1:
            made1 = s.start(m.BT, v.type, W)
            made1.add_arg(x)
            count(s, made1, n)
            made1.cond = ABOVE_EQUAL
            return s.place(made1)
    # test_shifted
    if (
        arg0.op is ir.NE
        and arg0.args[0].op is ir.AND
        and (arg0.args[0].type is I32 or arg0.args[0].type is I64)
        and (arg0.args[0].args[0].op is ir.LSHR)
        and (arg0.args[0].args[1].op is ir.CONST)
        and (arg0.args[0].args[1].imm == 1)
        and (arg0.args[1].op is ir.CONST)
        and (arg0.args[1].imm == 0)
    ):
        W = arg0.args[0].type.bits
        t = arg0.args[0]
        x = arg0.args[0].args[0].args[0]
        n = arg0.args[0].args[0].args[1]
        if len(t.users) == 1:
            made1 = s.start(m.BT, v.type, W)
            made1.add_arg(x)
            count(s, made1, n)
            made1.cond = BELOW
            return s.place(made1)
    # test_one
    if (
        arg0.op is ir.EQ
        and arg0.args[0].op is ir.AND
        and (arg0.args[0].type is I32 or arg0.args[0].type is I64)
        and (arg0.args[0].args[1].op is ir.SHL)
        and (arg0.args[0].args[1].args[0].op is ir.CONST)
        and (arg0.args[0].args[1].args[0].imm == 1)
        and (arg0.args[1].op is ir.CONST)
        and (arg0.args[1].imm == 0)
    ):
        W = arg0.args[0].type.bits
        t = arg0.args[0]
        x = arg0.args[0].args[0]
        n = arg0.args[0].args[1].args[1]
        if len(t.users) == 1:
            made1 = s.start(m.BT, v.type, W)
            made1.add_arg(x)
            count(s, made1, n)
            made1.cond = ABOVE_EQUAL
            return s.place(made1)
    # test_one
    if (
        arg0.op is ir.EQ
        and arg0.args[0].op is ir.AND
        and (arg0.args[0].type is I32 or arg0.args[0].type is I64)
        and (arg0.args[0].args[0].op is ir.SHL)
        and (arg0.args[0].args[0].args[0].op is ir.CONST)
        and (arg0.args[0].args[0].args[0].imm == 1)
        and (arg0.args[1].op is ir.CONST)
        and (arg0.args[1].imm == 0)
    ):
        W = arg0.args[0].type.bits
        t = arg0.args[0]
        n = arg0.args[0].args[0].args[1]
        x = arg0.args[0].args[1]
        if len(t.users) == 1:
            made1 = s.start(m.BT, v.type, W)
            made1.add_arg(x)
            count(s, made1, n)
            made1.cond = ABOVE_EQUAL
            return s.place(made1)
    # test_one
    if (
        arg0.op is ir.NE
        and arg0.args[0].op is ir.AND
        and (arg0.args[0].type is I32 or arg0.args[0].type is I64)
        and (arg0.args[0].args[1].op is ir.SHL)
        and (arg0.args[0].args[1].args[0].op is ir.CONST)
        and (arg0.args[0].args[1].args[0].imm == 1)
        and (arg0.args[1].op is ir.CONST)
        and (arg0.args[1].imm == 0)
    ):
        W = arg0.args[0].type.bits
        t = arg0.args[0]
        x = arg0.args[0].args[0]
        n = arg0.args[0].args[1].args[1]
        if len(t.users) == 1:
            made1 = s.start(m.BT, v.type, W)
            made1.add_arg(x)
            count(s, made1, n)
            made1.cond = BELOW
            return s.place(made1)
    # test_one
    if (
        arg0.op is ir.NE
        and arg0.args[0].op is ir.AND
        and (arg0.args[0].type is I32 or arg0.args[0].type is I64)
        and (arg0.args[0].args[0].op is ir.SHL)
        and (arg0.args[0].args[0].args[0].op is ir.CONST)
        and (arg0.args[0].args[0].args[0].imm == 1)
        and (arg0.args[1].op is ir.CONST)
        and (arg0.args[1].imm == 0)
    ):
        W = arg0.args[0].type.bits
        t = arg0.args[0]
        n = arg0.args[0].args[0].args[1]
        x = arg0.args[0].args[1]
        if len(t.users) == 1:
            made1 = s.start(m.BT, v.type, W)
            made1.add_arg(x)
            count(s, made1, n)
            made1.cond = BELOW
            return s.place(made1)
    # test_imm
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
        if len(t.users) == 1 and fits_signed(C, 32):
            made1 = s.start(m.TEST_IMM, v.type, W)
            rm(s, made1, x)
            s.immediate(made1, C)
            made1.cond = condition(P)
            return s.place(made1)
    # test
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
        if len(t.users) == 1:
            made1 = s.start(m.TEST, v.type, W)
            made1.add_arg(x)
            rm(s, made1, y)
            made1.cond = condition(P)
            return s.place(made1)
    # not_negative
    if arg0.op is ir.SGT and arg0.args[1].op is ir.CONST and (arg0.args[1].imm == -1):
        W = arg0.args[0].type.bits
        x = arg0.args[0]
        made1 = s.start(m.CMP_IMM, v.type, W)
        rm(s, made1, x)
        s.immediate(made1, 0)
        made1.cond = GREATER_EQUAL
        return s.place(made1)
    # not_positive
    if arg0.op is ir.SLT and arg0.args[1].op is ir.CONST and (arg0.args[1].imm == 1):
        W = arg0.args[0].type.bits
        x = arg0.args[0]
        made1 = s.start(m.CMP_IMM, v.type, W)
        rm(s, made1, x)
        s.immediate(made1, 0)
        made1.cond = LESS_EQUAL
        return s.place(made1)
    # cmp_imm
    if arg0.op in OPS_0 and arg0.args[1].op is ir.CONST:
        W = arg0.args[0].type.bits
        P = arg0.op
        x = arg0.args[0]
        C = arg0.args[1].imm
        if fits_signed(C, 32):
            made1 = s.start(m.CMP_IMM, v.type, W)
            compared(s, made1, x)
            s.immediate(made1, C)
            made1.cond = condition(P)
            return s.place(made1)
    # cmp_load
    if arg0.op in OPS_0 and arg0.args[0].op is ir.LOAD:
        W = arg0.args[0].type.bits
        P = arg0.op
        x = arg0.args[0]
        y = arg0.args[1]
        if s.can_fold(arg0.args[0]):
            made1 = s.start(m.CMP, v.type, W)
            made1.add_arg(y)
            mem(s, made1, x)
            made1.cond = condition(P.swapped)
            return s.place(made1)
    # cmp_load
    if (arg0.op is ir.EQ or arg0.op is ir.NE) and arg0.args[1].op is ir.LOAD:
        W = arg0.args[0].type.bits
        P = arg0.op
        y = arg0.args[0]
        x = arg0.args[1]
        if s.can_fold(arg0.args[1]):
            made1 = s.start(m.CMP, v.type, W)
            made1.add_arg(y)
            mem(s, made1, x)
            made1.cond = condition(P.swapped)
            return s.place(made1)
    # cmp
    if arg0.op in OPS_0:
        W = arg0.args[0].type.bits
        P = arg0.op
        x = arg0.args[0]
        y = arg0.args[1]
        made1 = s.start(m.CMP, v.type, W)
        made1.add_arg(x)
        rm(s, made1, y)
        made1.cond = condition(P)
        return s.place(made1)
    # finite32
    if (
        arg0.op is ir.FOLT
        and arg0.args[0].op is ir.FABS
        and (arg0.args[0].args[0].type is F32)
        and (arg0.args[1].op is ir.CONST)
    ):
        W = arg0.args[0].type.bits
        x = arg0.args[0].args[0]
        k = arg0.args[1]
        if is_infinity(k):
            made1 = s.emit(ir.BITCAST, I32, [x])
            made2 = s.emit(ir.SHL, I32, [made1, s.fn.const(I32, 1)])
            made3 = s.emit(ir.BITCAST, I32, [k])
            made4 = s.emit(ir.SHL, I32, [made3, s.fn.const(I32, 1)])
            made5 = s.start(m.CMP, v.type, W)
            made5.add_arg(made2)
            made5.add_arg(made4)
            made5.cond = BELOW
            return s.place(made5)
    # finite64
    if (
        arg0.op is ir.FOLT
        and arg0.args[0].op is ir.FABS
        and (arg0.args[0].args[0].type is F64)
        and (arg0.args[1].op is ir.CONST)
    ):
        W = arg0.args[0].type.bits
        x = arg0.args[0].args[0]
        k = arg0.args[1]
        if is_infinity(k):
            made1 = s.emit(ir.BITCAST, I64, [x])
            made2 = s.emit(ir.SHL, I64, [made1, s.fn.const(I64, 1)])
            made3 = s.emit(ir.BITCAST, I64, [k])
            made4 = s.emit(ir.SHL, I64, [made3, s.fn.const(I64, 1)])
            made5 = s.start(m.CMP, v.type, W)
            made5.add_arg(made2)
            made5.add_arg(made4)
            made5.cond = BELOW
            return s.place(made5)
    # ucomis
    if arg0.op in OPS_1:
        W = arg0.args[0].type.bits
        P = arg0.op
        x = arg0.args[0]
        y = arg0.args[1]
        made1 = s.start(m.UCOMIS, v.type, W)
        made1.add_arg(x)
        rmf(s, made1, y)
        made1.cond = condition(P)
        return s.place(made1)
    # ucomis_swap
    if arg0.op in OPS_2:
        W = arg0.args[0].type.bits
        P = arg0.op
        x = arg0.args[0]
        y = arg0.args[1]
        made1 = s.start(m.UCOMIS, v.type, W)
        made1.add_arg(y)
        rmf(s, made1, x)
        made1.cond = condition(P.swapped)
        return s.place(made1)
    # ucomis_equal
    if arg0.op is ir.FOEQ or arg0.op is ir.FUNE:
        W = arg0.args[0].type.bits
        P = arg0.op
        x = arg0.args[0]
        y = arg0.args[1]
        if only_branches(v):
            made1 = s.start(m.UCOMIS, v.type, W)
            made1.add_arg(x)
            rmf(s, made1, y)
            made1.cond = condition(P)
            return s.place(made1)
    # test_both
    if arg0.op is ir.AND:
        W = arg0.type.bits
        t = arg0
        c = arg0.args[0]
        d = arg0.args[1]
        if len(t.users) == 1:
            made1 = s.start(m.TEST, v.type, W)
            made1.add_arg(c)
            made1.add_arg(d)
            made1.cond = NOT_EQUAL
            return s.place(made1)
    # test_bool
    W = arg0.type.bits
    c = arg0
    made1 = s.start(m.CMP_IMM, v.type, W)
    rm(s, made1, c)
    s.immediate(made1, 0)
    made1.cond = NOT_EQUAL
    return s.place(made1)


def _float_equal(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # float_equal
    W = arg0.type.bits
    P = v.op
    x = arg0
    y = arg1
    made1 = s.start(m.CMPS, v.type, W)
    made1.add_arg(x)
    made1.add_arg(y)
    made1.cond = predicate(P)
    return s.place(made1)


def _eq(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.EQ, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _ne(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.NE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _slt(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.SLT, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _sle(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.SLE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _sgt(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.SGT, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _sge(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.SGE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _ult(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.ULT, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _ule(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.ULE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _ugt(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.UGT, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _uge(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.UGE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _fogt(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.FOGT, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _foge(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.FOGE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _fult(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.FULT, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _fule(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.FULE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _fone(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.FONE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _fueq(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.FUEQ, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _ford(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.FORD, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _funo(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.FUNO, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _folt(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.FOLT, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _fole(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.FOLE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _fugt(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.FUGT, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _fuge(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # setcc
    x = arg0
    y = arg1
    made1 = s.emit(ir.FUGE, I1, [x, y])
    made2 = s.emit(pseudo.FLAGS_OF, FLAGS, [made1])
    made3 = s.start(m.SETCC, v.type, 32)
    made3.add_arg(made2)
    return s.place(made3)


def _br(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # branch
    W = arg0.type.bits
    c = arg0
    made1 = s.emit(pseudo.FLAGS_OF, FLAGS, [c])
    made2 = s.start(m.JCC, v.type, W)
    made2.add_arg(made1)
    return s.place(made2)


def _jump_table(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # jump_table
    W = arg0.type.bits
    i = arg0
    made1 = s.start(m.JMP_TABLE, v.type, W)
    made1.add_arg(i)
    made1.aux = v.aux
    return s.place(made1)


def _select(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    arg2 = v.args[2]
    # extreme
    if arg0.op is ir.FOLT and arg1 is arg0.args[0] and (arg2 is arg0.args[1]):
        W = v.type.bits
        x = arg0.args[0]
        y = arg0.args[1]
        made1 = s.start(m.MINS, v.type, W)
        made1.add_arg(x)
        rmf(s, made1, y)
        return s.place(made1)
    # extreme
    if arg0.op is ir.FOGT and arg1 is arg0.args[0] and (arg2 is arg0.args[1]):
        W = v.type.bits
        x = arg0.args[0]
        y = arg0.args[1]
        made1 = s.start(m.MAXS, v.type, W)
        made1.add_arg(x)
        rmf(s, made1, y)
        return s.place(made1)
    # extreme_swap
    if arg0.op is ir.FOGT and arg1 is arg0.args[1] and (arg2 is arg0.args[0]):
        W = v.type.bits
        x = arg0.args[0]
        y = arg0.args[1]
        made1 = s.start(m.MINS, v.type, W)
        made1.add_arg(y)
        rmf(s, made1, x)
        return s.place(made1)
    # extreme_swap
    if arg0.op is ir.FOLT and arg1 is arg0.args[1] and (arg2 is arg0.args[0]):
        W = v.type.bits
        x = arg0.args[0]
        y = arg0.args[1]
        made1 = s.start(m.MAXS, v.type, W)
        made1.add_arg(y)
        rmf(s, made1, x)
        return s.place(made1)
    # extreme_not
    if arg0.op is ir.FUGE and arg1 is arg0.args[1] and (arg2 is arg0.args[0]):
        W = v.type.bits
        x = arg0.args[0]
        y = arg0.args[1]
        made1 = s.start(m.MINS, v.type, W)
        made1.add_arg(x)
        rmf(s, made1, y)
        return s.place(made1)
    # extreme_not
    if arg0.op is ir.FULE and arg1 is arg0.args[1] and (arg2 is arg0.args[0]):
        W = v.type.bits
        x = arg0.args[0]
        y = arg0.args[1]
        made1 = s.start(m.MAXS, v.type, W)
        made1.add_arg(x)
        rmf(s, made1, y)
        return s.place(made1)
    # extreme_both
    if arg0.op is ir.FULE and arg1 is arg0.args[0] and (arg2 is arg0.args[1]):
        W = v.type.bits
        x = arg0.args[0]
        y = arg0.args[1]
        made1 = s.start(m.MINS, v.type, W)
        made1.add_arg(y)
        rmf(s, made1, x)
        return s.place(made1)
    # extreme_both
    if arg0.op is ir.FUGE and arg1 is arg0.args[0] and (arg2 is arg0.args[1]):
        W = v.type.bits
        x = arg0.args[0]
        y = arg0.args[1]
        made1 = s.start(m.MAXS, v.type, W)
        made1.add_arg(y)
        rmf(s, made1, x)
        return s.place(made1)
    # blend
    if v.type.is_float and arg0.op in OPS_3:
        W = v.type.bits
        P = arg0.op
        x = arg0.args[0]
        y = arg0.args[1]
        a = arg1
        b = arg2
        if x.type.bits >= W:
            made1 = s.start(m.BLEND, v.type, x.type.bits)
            made1.add_arg(a)
            made1.add_arg(b)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.cond = predicate(P)
            return s.place(made1)
    # blend
    if v.type.is_float and arg0.op in OPS_4:
        W = v.type.bits
        P = arg0.op
        y = arg0.args[0]
        x = arg0.args[1]
        a = arg1
        b = arg2
        if x.type.bits >= W:
            made1 = s.start(m.BLEND, v.type, x.type.bits)
            made1.add_arg(a)
            made1.add_arg(b)
            made1.add_arg(x)
            made1.add_arg(y)
            made1.cond = predicate(P)
            return s.place(made1)
    # blend_swap
    if v.type.is_float and arg0.op in OPS_5:
        W = v.type.bits
        P = arg0.op
        x = arg0.args[0]
        y = arg0.args[1]
        a = arg1
        b = arg2
        if x.type.bits >= W:
            made1 = s.start(m.BLEND, v.type, x.type.bits)
            made1.add_arg(a)
            made1.add_arg(b)
            made1.add_arg(y)
            made1.add_arg(x)
            made1.cond = predicate(P.swapped)
            return s.place(made1)
    # select_float
    if v.type.is_float:
        W = v.type.bits
        c = arg0
        a = arg1
        b = arg2
        made1 = s.emit(pseudo.FLAGS_OF, FLAGS, [c])
        made2 = s.start(m.FLOAT_CMOV, v.type, W)
        made2.add_arg(b)
        made2.add_arg(a)
        made2.add_arg(made1)
        return s.place(made2)
    # select
    W = v.type.bits
    c = arg0
    a = arg1
    b = arg2
    made1 = s.emit(pseudo.FLAGS_OF, FLAGS, [c])
    made2 = s.start(m.CMOV, v.type, W)
    made2.add_arg(b)
    made2.add_arg(a)
    made2.add_arg(made1)
    return s.place(made2)


def _load(s: Selector, v: Value) -> Value | None:
    # load_float
    if v.type.is_float:
        W = v.type.bits
        made1 = s.start(m.LOADS, v.type, W)
        mem(s, made1, v)
        return s.place(made1)
    # load8
    if v.type is I1 or v.type is I8:
        W = v.type.bits
        made1 = s.start(m.MOVZX8, v.type, W)
        mem(s, made1, v)
        return s.place(made1)
    # load16
    if v.type is I16:
        W = v.type.bits
        made1 = s.start(m.MOVZX16, v.type, W)
        mem(s, made1, v)
        return s.place(made1)
    # load
    W = v.type.bits
    made1 = s.start(m.LOAD, v.type, W)
    mem(s, made1, v)
    return s.place(made1)


def _store(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # update
    if arg1.op is ir.ADD and arg1.args[0].op is ir.LOAD and (arg1.args[0].args[0] is arg0):
        W = arg1.type.bits
        t = arg1
        x = arg1.args[1]
        if (len(t.users) == 1 and (not v.flags & VOLATILE != 0) and (W > 1)) and s.can_fold(arg1.args[0]):
            made1 = s.start(m.ADD_TO, v.type, W)
            ri(s, made1, x)
            mem(s, made1, v)
            return s.place(made1)
    # update
    if arg1.op is ir.ADD and arg1.args[1].op is ir.LOAD and (arg1.args[1].args[0] is arg0):
        W = arg1.type.bits
        t = arg1
        x = arg1.args[0]
        if (len(t.users) == 1 and (not v.flags & VOLATILE != 0) and (W > 1)) and s.can_fold(arg1.args[1]):
            made1 = s.start(m.ADD_TO, v.type, W)
            ri(s, made1, x)
            mem(s, made1, v)
            return s.place(made1)
    # update
    if arg1.op is ir.PTRADD and arg1.args[0].op is ir.LOAD and (arg1.args[0].args[0] is arg0):
        W = arg1.type.bits
        t = arg1
        x = arg1.args[1]
        if (len(t.users) == 1 and (not v.flags & VOLATILE != 0) and (W > 1)) and s.can_fold(arg1.args[0]):
            made1 = s.start(m.ADD_TO, v.type, W)
            ri(s, made1, x)
            mem(s, made1, v)
            return s.place(made1)
    # update
    if arg1.op is ir.SUB and arg1.args[0].op is ir.LOAD and (arg1.args[0].args[0] is arg0):
        W = arg1.type.bits
        t = arg1
        x = arg1.args[1]
        if (len(t.users) == 1 and (not v.flags & VOLATILE != 0) and (W > 1)) and s.can_fold(arg1.args[0]):
            made1 = s.start(m.SUB_TO, v.type, W)
            ri(s, made1, x)
            mem(s, made1, v)
            return s.place(made1)
    # update
    if arg1.op is ir.AND and arg1.args[0].op is ir.LOAD and (arg1.args[0].args[0] is arg0):
        W = arg1.type.bits
        t = arg1
        x = arg1.args[1]
        if (len(t.users) == 1 and (not v.flags & VOLATILE != 0) and (W > 1)) and s.can_fold(arg1.args[0]):
            made1 = s.start(m.AND_TO, v.type, W)
            ri(s, made1, x)
            mem(s, made1, v)
            return s.place(made1)
    # update
    if arg1.op is ir.AND and arg1.args[1].op is ir.LOAD and (arg1.args[1].args[0] is arg0):
        W = arg1.type.bits
        t = arg1
        x = arg1.args[0]
        if (len(t.users) == 1 and (not v.flags & VOLATILE != 0) and (W > 1)) and s.can_fold(arg1.args[1]):
            made1 = s.start(m.AND_TO, v.type, W)
            ri(s, made1, x)
            mem(s, made1, v)
            return s.place(made1)
    # update
    if arg1.op is ir.OR and arg1.args[0].op is ir.LOAD and (arg1.args[0].args[0] is arg0):
        W = arg1.type.bits
        t = arg1
        x = arg1.args[1]
        if (len(t.users) == 1 and (not v.flags & VOLATILE != 0) and (W > 1)) and s.can_fold(arg1.args[0]):
            made1 = s.start(m.OR_TO, v.type, W)
            ri(s, made1, x)
            mem(s, made1, v)
            return s.place(made1)
    # update
    if arg1.op is ir.OR and arg1.args[1].op is ir.LOAD and (arg1.args[1].args[0] is arg0):
        W = arg1.type.bits
        t = arg1
        x = arg1.args[0]
        if (len(t.users) == 1 and (not v.flags & VOLATILE != 0) and (W > 1)) and s.can_fold(arg1.args[1]):
            made1 = s.start(m.OR_TO, v.type, W)
            ri(s, made1, x)
            mem(s, made1, v)
            return s.place(made1)
    # update
    if arg1.op is ir.XOR and arg1.args[0].op is ir.LOAD and (arg1.args[0].args[0] is arg0):
        W = arg1.type.bits
        t = arg1
        x = arg1.args[1]
        if (len(t.users) == 1 and (not v.flags & VOLATILE != 0) and (W > 1)) and s.can_fold(arg1.args[0]):
            made1 = s.start(m.XOR_TO, v.type, W)
            ri(s, made1, x)
            mem(s, made1, v)
            return s.place(made1)
    # update
    if arg1.op is ir.XOR and arg1.args[1].op is ir.LOAD and (arg1.args[1].args[0] is arg0):
        W = arg1.type.bits
        t = arg1
        x = arg1.args[0]
        if (len(t.users) == 1 and (not v.flags & VOLATILE != 0) and (W > 1)) and s.can_fold(arg1.args[1]):
            made1 = s.start(m.XOR_TO, v.type, W)
            ri(s, made1, x)
            mem(s, made1, v)
            return s.place(made1)
    # store_imm
    if arg1.op is ir.CONST:
        W = arg1.type.bits
        C = arg1.imm
        if fits_signed(C, 32):
            made1 = s.start(m.STORE, v.type, W)
            s.immediate(made1, C)
            mem(s, made1, v)
            return s.place(made1)
    # store_bits
    if arg1.op is ir.BITCAST and arg1.args[0].type.is_int:
        W = arg1.type.bits
        x = arg1.args[0]
        made1 = s.start(m.STORE, v.type, W)
        made1.add_arg(x)
        mem(s, made1, v)
        return s.place(made1)
    # store_of_bits
    if arg1.op is ir.BITCAST and arg1.args[0].type.is_float:
        W = arg1.type.bits
        x = arg1.args[0]
        made1 = s.start(m.STORES, v.type, W)
        made1.add_arg(x)
        mem(s, made1, v)
        return s.place(made1)
    # store_float
    if arg1.type.is_float:
        W = arg1.type.bits
        x = arg1
        made1 = s.start(m.STORES, v.type, W)
        made1.add_arg(x)
        mem(s, made1, v)
        return s.place(made1)
    # store
    W = arg1.type.bits
    x = arg1
    made1 = s.start(m.STORE, v.type, W)
    made1.add_arg(x)
    mem(s, made1, v)
    return s.place(made1)


def _fmuladd(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    arg2 = v.args[2]
    # fmuladd
    x = arg0
    y = arg1
    z = arg2
    made1 = s.emit(ir.FMUL, x.type, [x, y])
    return s.emit(ir.FADD, x.type, [made1, z])


def _fneg(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # float_sign
    W = v.type.bits
    x = arg0
    made1 = s.start(m.FLIP_SIGN, v.type, W)
    made1.add_arg(x)
    return s.place(made1)


def _fabs(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # float_sign
    W = v.type.bits
    x = arg0
    made1 = s.start(m.CLEAR_SIGN, v.type, W)
    made1.add_arg(x)
    return s.place(made1)


def _fsqrt(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # float_unary
    W = v.type.bits
    x = arg0
    made1 = s.start(m.SQRTS, v.type, W)
    made1.add_arg(x)
    return s.place(made1)


def _fpext(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # float_unary
    W = v.type.bits
    x = arg0
    made1 = s.start(m.CVTSS2SD, v.type, W)
    made1.add_arg(x)
    return s.place(made1)


def _fptrunc(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # float_unary
    W = v.type.bits
    x = arg0
    made1 = s.start(m.CVTSD2SS, v.type, W)
    made1.add_arg(x)
    return s.place(made1)


def _sitofp(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # to_f32
    if v.type is F32:
        x = arg0
        made1 = s.start(m.CVTSI2SS, v.type, x.type.bits)
        rm(s, made1, x)
        return s.place(made1)
    # to_f64
    if v.type is F64:
        x = arg0
        made1 = s.start(m.CVTSI2SD, v.type, x.type.bits)
        rm(s, made1, x)
        return s.place(made1)
    return None


def _fptosi(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # from_f32
    if arg0.type is F32:
        W = v.type.bits
        x = arg0
        made1 = s.start(m.CVTTSS2SI, v.type, W)
        rm(s, made1, x)
        return s.place(made1)
    # from_f64
    if arg0.type is F64:
        W = v.type.bits
        x = arg0
        made1 = s.start(m.CVTTSD2SI, v.type, W)
        rm(s, made1, x)
        return s.place(made1)
    return None


def _bitcast(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # bits_to_float
    if v.type.is_float and arg0.op is ir.LOAD:
        W = v.type.bits
        x = arg0
        if s.can_fold(arg0):
            made1 = s.start(m.LOADS, v.type, W)
            mem(s, made1, x)
            return s.place(made1)
    # bits_to_int
    if arg0.op is ir.LOAD:
        W = v.type.bits
        x = arg0
        if s.can_fold(arg0):
            made1 = s.start(m.LOAD, v.type, W)
            mem(s, made1, x)
            return s.place(made1)
    # bitcast
    W = v.type.bits
    x = arg0
    made1 = s.start(m.MOVD, v.type, W)
    made1.add_arg(x)
    return s.place(made1)


def _uitofp(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # uitofp
    x = arg0
    made1 = s.emit(ir.SLT, I1, [x, s.fn.const(x.type, 0)])
    made2 = s.emit(ir.LSHR, x.type, [x, s.fn.const(x.type, 1)])
    made3 = s.emit(ir.AND, x.type, [x, s.fn.const(x.type, 1)])
    made4 = s.emit(ir.OR, x.type, [made2, made3])
    h = s.emit(ir.SITOFP, v.type, [made4])
    made5 = s.emit(ir.FADD, v.type, [h, h])
    made6 = s.emit(ir.SITOFP, v.type, [x])
    return s.emit(ir.SELECT, v.type, [made1, made5, made6])


def _fptoui(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # fptoui
    x = arg0
    made1 = s.emit(ir.FOLT, I1, [x, s.fn.float_const(x.type, 9.223372036854776e18)])
    made2 = s.emit(ir.FPTOSI, I64, [x])
    made3 = s.emit(ir.FSUB, x.type, [x, s.fn.float_const(x.type, 9.223372036854776e18)])
    made4 = s.emit(ir.FPTOSI, I64, [made3])
    made5 = s.emit(ir.XOR, I64, [made4, s.fn.const(I64, -1 << 63)])
    return s.emit(ir.SELECT, I64, [made1, made2, made5])


def _thread_addr(s: Selector, v: Value) -> Value | None:
    # thread_addr
    W = v.type.bits
    made1 = s.start(m.THREAD_ADDRESS, v.type, W)
    made1.aux = v.aux
    return s.place(made1)


def _trap(s: Selector, v: Value) -> Value | None:
    # trap
    W = v.type.bits
    made1 = s.start(m.UD2, v.type, W)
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
    made1 = s.start(m.READ_RSP, v.type, W)
    return s.place(made1)


def _stack_restore(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # stack_restore
    W = arg0.type.bits
    p = arg0
    made1 = s.start(m.WRITE_RSP, v.type, W)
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

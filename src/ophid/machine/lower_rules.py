# Generated from lower.rules by tools/generate.py. Do not edit.
from ophid.ir import ops as ir
from ophid.ir.bits import unsigned
from ophid.ir.graph import Value
from ophid.ir.types import I1, I8, I16, I32, I64
from ophid.machine.checked import expand_checked
from ophid.machine.copies import copy_memory, fill_memory, move_memory
from ophid.machine.division import divide_signed, divide_unsigned
from ophid.machine.selector import Selector


def select(s: Selector, v: Value) -> Value | None:
    op = v.op
    if op is ir.ADD or op is ir.SUB:
        return _bool_add(s, v)
    if op is ir.MUL:
        return _mul(s, v)
    if op is ir.SHL:
        return _bool_same(s, v)
    if op is ir.LSHR:
        return _bool_same(s, v) or _narrow_unsigned(s, v)
    if op is ir.ASHR:
        return _bool_same(s, v) or _ashr(s, v)
    if op is ir.ROTL:
        return _bool_same(s, v) or _rotl(s, v)
    if op is ir.SDIV:
        return _bool_same(s, v) or _narrow_signed(s, v) or _sdiv(s, v)
    if op is ir.UDIV:
        return _bool_same(s, v) or _narrow_unsigned(s, v) or _udiv(s, v)
    if op is ir.SREM:
        return _bool_zero(s, v) or _narrow_signed(s, v) or _srem(s, v)
    if op is ir.UREM:
        return _bool_zero(s, v) or _narrow_unsigned(s, v) or _urem(s, v)
    if op is ir.SMULH:
        return _bool_zero(s, v) or _smulh(s, v)
    if op is ir.UMULH:
        return _bool_zero(s, v) or _umulh(s, v)
    if op is ir.ABS:
        return _bool_itself(s, v) or _abs(s, v)
    if op is ir.CTPOP:
        return _bool_itself(s, v) or _ctpop(s, v)
    if op is ir.CTLZ:
        return _bool_zeros(s, v) or _ctlz(s, v)
    if op is ir.CTTZ:
        return _bool_zeros(s, v) or _cttz(s, v)
    if op is ir.SLT or op is ir.SLE or op is ir.SGT or (op is ir.SGE):
        return _bool_signed(s, v)
    if op is ir.EQ or op is ir.NE or op is ir.ULT or (op is ir.ULE) or (op is ir.UGT) or (op is ir.UGE):
        return _bool_unsigned(s, v)
    if op is ir.SEXT:
        return _sext(s, v)
    if op is ir.TRUNC:
        return _trunc(s, v)
    if op is ir.BSWAP:
        return _bswap(s, v)
    if op is ir.SITOFP:
        return _sitofp(s, v)
    if op is ir.UITOFP:
        return _uitofp(s, v)
    if op is ir.FPTOSI:
        return _narrow_fptoi(s, v)
    if op is ir.FPTOUI:
        return _narrow_fptoi(s, v) or _fptoui(s, v)
    if op is ir.SMIN:
        return _smin(s, v)
    if op is ir.SMAX:
        return _smax(s, v)
    if op is ir.UMIN:
        return _umin(s, v)
    if op is ir.UMAX:
        return _umax(s, v)
    if (
        op is ir.SADD_CHECKED
        or op is ir.SSUB_CHECKED
        or op is ir.SMUL_CHECKED
        or (op is ir.UADD_CHECKED)
        or (op is ir.USUB_CHECKED)
        or (op is ir.UMUL_CHECKED)
    ):
        return _checked(s, v)
    if op is ir.MEMCPY:
        return _memcpy(s, v)
    if op is ir.MEMMOVE:
        return _memmove(s, v)
    if op is ir.MEMSET:
        return _memset(s, v)
    if op is ir.VA_COPY:
        return _va_copy(s, v)
    return None


def _bool_add(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # bool_add
    if v.type is I1:
        x = arg0
        y = arg1
        return s.emit(ir.XOR, x.type, [x, y])
    return None


def _mul(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # bool_mul
    if v.type is I1:
        x = arg0
        y = arg1
        return s.emit(ir.AND, x.type, [x, y])
    return None


def _bool_same(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # bool_same
    if v.type is I1:
        x = arg0
        return x
    return None


def _bool_zero(s: Selector, v: Value) -> Value | None:
    # bool_zero
    if v.type is I1:
        return s.fn.const(I1, 0)
    return None


def _bool_itself(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # bool_itself
    if v.type is I1:
        x = arg0
        return x
    return None


def _bool_zeros(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # bool_zeros
    if v.type is I1:
        x = arg0
        return s.emit(ir.XOR, x.type, [x, s.fn.const(I1, -1)])
    return None


def _bool_signed(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # bool_signed
    if arg0.type is I1:
        P = v.op
        x = arg0
        y = arg1
        made1 = s.emit(ir.SEXT, I32, [x])
        made2 = s.emit(ir.SEXT, I32, [y])
        return s.emit(P, I1, [made1, made2])
    return None


def _bool_unsigned(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # bool_unsigned
    if arg0.type is I1:
        P = v.op
        x = arg0
        y = arg1
        made1 = s.emit(ir.ZEXT, I32, [x])
        made2 = s.emit(ir.ZEXT, I32, [y])
        return s.emit(P, I1, [made1, made2])
    return None


def _sext(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # bool_sext
    if arg0.type is I1:
        x = arg0
        made1 = s.emit(ir.ZEXT, v.type, [x])
        return s.emit(ir.SUB, v.type, [s.fn.const(v.type, 0), made1])
    return None


def _trunc(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # bool_trunc
    if v.type is I1:
        x = arg0
        made1 = s.fn.const(x.type, 1)
        made2 = s.emit(ir.AND, x.type, [x, made1])
        return s.emit(ir.NE, I1, [made2, s.fn.const(x.type, 0)])
    return None


def _narrow_signed(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # narrow_signed
    if v.type is I8 or v.type is I16:
        OP = v.op
        x = arg0
        y = arg1
        made1 = s.emit(ir.SEXT, I32, [x])
        made2 = s.emit(ir.SEXT, I32, [y])
        made3 = s.emit(OP, I32, [made1, made2])
        return s.emit(ir.TRUNC, v.type, [made3])
    return None


def _narrow_unsigned(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # narrow_unsigned
    if v.type is I8 or v.type is I16:
        OP = v.op
        x = arg0
        y = arg1
        made1 = s.emit(ir.ZEXT, I32, [x])
        made2 = s.emit(ir.ZEXT, I32, [y])
        made3 = s.emit(OP, I32, [made1, made2])
        return s.emit(ir.TRUNC, v.type, [made3])
    return None


def _ashr(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # narrow_ashr
    if v.type is I8 or v.type is I16:
        x = arg0
        y = arg1
        made1 = s.emit(ir.SEXT, I32, [x])
        made2 = s.emit(ir.ZEXT, I32, [y])
        made3 = s.emit(ir.ASHR, I32, [made1, made2])
        return s.emit(ir.TRUNC, v.type, [made3])
    return None


def _rotl(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # narrow_rotl
    if v.type is I8 or v.type is I16:
        W = v.type.bits
        x = arg0
        y = arg1
        made1 = s.emit(ir.AND, y.type, [y, s.fn.const(y.type, W - 1)])
        made2 = s.emit(ir.SHL, x.type, [x, made1])
        made3 = s.emit(ir.SUB, y.type, [s.fn.const(y.type, 0), y])
        made4 = s.emit(ir.AND, y.type, [made3, s.fn.const(y.type, W - 1)])
        made5 = s.emit(ir.LSHR, x.type, [x, made4])
        return s.emit(ir.OR, x.type, [made2, made5])
    return None


def _ctlz(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # narrow_ctlz
    if v.type is I8 or v.type is I16:
        W = v.type.bits
        x = arg0
        made1 = s.emit(ir.ZEXT, I32, [x])
        made2 = s.emit(ir.CTLZ, I32, [made1])
        made3 = s.emit(ir.SUB, I32, [made2, s.fn.const(I32, 32 - W)])
        return s.emit(ir.TRUNC, v.type, [made3])
    return None


def _cttz(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # narrow_cttz
    if v.type is I8 or v.type is I16:
        W = v.type.bits
        x = arg0
        made1 = s.emit(ir.ZEXT, I32, [x])
        made2 = s.emit(ir.OR, I32, [made1, s.fn.const(I32, 1 << W)])
        made3 = s.emit(ir.CTTZ, I32, [made2])
        return s.emit(ir.TRUNC, v.type, [made3])
    return None


def _ctpop(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # narrow_ctpop
    if v.type is I8 or v.type is I16:
        x = arg0
        made1 = s.emit(ir.ZEXT, I32, [x])
        made2 = s.emit(ir.CTPOP, I32, [made1])
        return s.emit(ir.TRUNC, v.type, [made2])
    return None


def _bswap(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # narrow_bswap
    if v.type is I16:
        x = arg0
        made1 = s.emit(ir.ZEXT, I32, [x])
        made2 = s.emit(ir.BSWAP, I32, [made1])
        made3 = s.emit(ir.LSHR, I32, [made2, s.fn.const(I32, 16)])
        return s.emit(ir.TRUNC, v.type, [made3])
    return None


def _smulh(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # narrow_smulh
    if v.type is I8 or v.type is I16 or v.type is I32:
        W = v.type.bits
        x = arg0
        y = arg1
        made1 = s.emit(ir.SEXT, I64, [x])
        made2 = s.emit(ir.SEXT, I64, [y])
        made3 = s.emit(ir.MUL, I64, [made1, made2])
        made4 = s.emit(ir.ASHR, I64, [made3, s.fn.const(I64, W)])
        return s.emit(ir.TRUNC, v.type, [made4])
    return None


def _umulh(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # narrow_umulh
    if v.type is I8 or v.type is I16 or v.type is I32:
        W = v.type.bits
        x = arg0
        y = arg1
        made1 = s.emit(ir.ZEXT, I64, [x])
        made2 = s.emit(ir.ZEXT, I64, [y])
        made3 = s.emit(ir.MUL, I64, [made1, made2])
        made4 = s.emit(ir.LSHR, I64, [made3, s.fn.const(I64, W)])
        return s.emit(ir.TRUNC, v.type, [made4])
    return None


def _sitofp(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # narrow_sitofp
    x = arg0
    if x.type.bits < 32:
        made1 = s.emit(ir.SEXT, I32, [x])
        return s.emit(ir.SITOFP, v.type, [made1])
    return None


def _uitofp(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # narrow_uitofp
    x = arg0
    if x.type.bits < 32:
        made1 = s.emit(ir.ZEXT, I32, [x])
        return s.emit(ir.SITOFP, v.type, [made1])
    # half_uitofp
    if arg0.type is I32:
        x = arg0
        made1 = s.emit(ir.ZEXT, I64, [x])
        return s.emit(ir.SITOFP, v.type, [made1])
    return None


def _narrow_fptoi(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # narrow_fptoi
    if v.type is I1 or v.type is I8 or v.type is I16:
        x = arg0
        made1 = s.emit(ir.FPTOSI, I32, [x])
        return s.emit(ir.TRUNC, v.type, [made1])
    return None


def _fptoui(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # half_fptoui
    if v.type is I32:
        x = arg0
        made1 = s.emit(ir.FPTOSI, I64, [x])
        return s.emit(ir.TRUNC, v.type, [made1])
    return None


def _sdiv(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # sdiv_constant
    if arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if C != 0:
            if (found := divide_signed(s, x, C)) is not None:
                return found
    return None


def _udiv(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # udiv_constant
    if arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if C != 0:
            if (found := divide_unsigned(s, x, unsigned(C, arg1.type.bits))) is not None:
                return found
    return None


def _srem(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # srem_constant
    if arg1.op is ir.CONST:
        x = arg0
        k = arg1
        C = arg1.imm
        if C != 0:
            made1 = s.emit(ir.SDIV, x.type, [x, k])
            made2 = s.emit(ir.MUL, x.type, [made1, k])
            return s.emit(ir.SUB, x.type, [x, made2])
    return None


def _urem(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # urem_constant
    if arg1.op is ir.CONST:
        x = arg0
        k = arg1
        C = arg1.imm
        if C != 0:
            made1 = s.emit(ir.UDIV, x.type, [x, k])
            made2 = s.emit(ir.MUL, x.type, [made1, k])
            return s.emit(ir.SUB, x.type, [x, made2])
    return None


def _smin(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # extreme
    x = arg0
    y = arg1
    made1 = s.emit(ir.SLT, I1, [x, y])
    return s.emit(ir.SELECT, x.type, [made1, x, y])


def _smax(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # extreme
    x = arg0
    y = arg1
    made1 = s.emit(ir.SGT, I1, [x, y])
    return s.emit(ir.SELECT, x.type, [made1, x, y])


def _umin(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # extreme
    x = arg0
    y = arg1
    made1 = s.emit(ir.ULT, I1, [x, y])
    return s.emit(ir.SELECT, x.type, [made1, x, y])


def _umax(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # extreme
    x = arg0
    y = arg1
    made1 = s.emit(ir.UGT, I1, [x, y])
    return s.emit(ir.SELECT, x.type, [made1, x, y])


def _abs(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    # absolute
    x = arg0
    made1 = s.emit(ir.SLT, I1, [x, s.fn.const(x.type, 0)])
    made2 = s.emit(ir.SUB, x.type, [s.fn.const(x.type, 0), x])
    return s.emit(ir.SELECT, x.type, [made1, made2, x])


def _checked(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # checked
    x = arg0
    y = arg1
    if (found := expand_checked(s, x, y)) is not None:
        return found
    return None


def _memcpy(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    arg2 = v.args[2]
    # copy
    p = arg0
    q = arg1
    n = arg2
    if (found := copy_memory(s, p, q, n)) is not None:
        return found
    return None


def _memmove(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    arg2 = v.args[2]
    # move
    p = arg0
    q = arg1
    n = arg2
    if (found := move_memory(s, p, q, n)) is not None:
        return found
    return None


def _memset(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    arg2 = v.args[2]
    # fill
    p = arg0
    x = arg1
    n = arg2
    if (found := fill_memory(s, p, x, n)) is not None:
        return found
    return None


def _va_copy(s: Selector, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # copy_va_list
    p = arg0
    q = arg1
    made1 = s.fn.const(I64, s.target.va_list_size)
    if (found := copy_memory(s, p, q, made1)) is not None:
        return found
    return None

# Generated from simplify.rules by tools/generate.py. Do not edit.
from typing import Final

from ophid.analysis.possible_bits import possible_bits
from ophid.ir import ops as ir
from ophid.ir.bits import fits_signed, is_pow2, log2, unsigned, wrap
from ophid.ir.graph import EXACT, NSW, NUW, Value
from ophid.ir.types import F32, I1, I32, I64, PTR
from ophid.opt.rewriter import (
    Rewriter,
    has_exact_reciprocal,
    is_index,
    narrowed,
    narrows_exactly,
    reciprocal,
    sheds,
)

RULES: Final[list[str]] = [
    "offset_offset",
    "offset_index",
    "index_offset",
    "int_of_pointer",
    "pointer_of_int",
    "bitcast_back",
    "add_consts",
    "add_to_negation",
    "add_not",
    "add_negation",
    "add_back",
    "add_self",
    "sub_const",
    "sub_self",
    "sub_negation",
    "sub_addend",
    "sub_sum",
    "sub_difference",
    "sub_minuend",
    "sub_from_const",
    "negate_sub",
    "negate_bool",
    "pointer_distance",
    "shared_addend",
    "shared_base",
    "shared_factor",
    "mul_consts",
    "mul_shifted",
    "mul_minus_one",
    "mul_pow2",
    "mul_sum",
    "udiv_pow2",
    "urem_pow2",
    "udiv_shifted",
    "urem_shifted",
    "divide_positive",
    "sdiv_exact_pow2",
    "sdiv_pow2",
    "idempotent",
    "logic_consts",
    "logic_extended",
    "and_keeps_all",
    "and_keeps_none",
    "and_drops_term",
    "and_drops_sign",
    "and_drops_fill",
    "and_absorbs",
    "or_absorbs",
    "xor_self",
    "xor_back",
    "with_complement",
    "and_complement",
    "or_complement",
    "de_morgan",
    "distribute",
    "choose_bits",
    "either_not_both",
    "either_and_both",
    "both_zero",
    "not_compare",
    "not_fcompare",
    "not_extended",
    "in_range",
    "out_of_range",
    "rotate_const",
    "rotate_left",
    "rotate_right",
    "rotate_widened",
    "rotate_masked",
    "rotate_masked_right",
    "shift_zero",
    "shift_twice",
    "shl_product",
    "shl_sum",
    "shl_back",
    "lshr_back",
    "lshr_all_out",
    "ashr_positive",
    "extend_twice",
    "extend_sum",
    "extend_unsigned",
    "sext_positive",
    "zext_truncated",
    "zext_masked",
    "trunc_twice",
    "trunc_back",
    "trunc_further",
    "trunc_partly",
    "trunc_masked",
    "resize_choice",
    "narrow",
    "narrow_const",
    "narrow_shl",
    "narrow_choice",
    "compare_same",
    "compare_differs",
    "sle_const",
    "sge_const",
    "ule_const",
    "uge_const",
    "uge_zero",
    "ult_zero",
    "ult_one",
    "ugt_zero",
    "always_below",
    "never_above",
    "never_negative",
    "always_positive",
    "never_equal",
    "bool_is_true",
    "bool_is_false",
    "slot_not_null",
    "zext_const",
    "zext_signed",
    "sext_const",
    "sext_both",
    "against_own_sum",
    "equal_extended",
    "equal_sum",
    "equal_flipped",
    "equal_difference",
    "equal_bit",
    "equal_remainder",
    "equal_shifted",
    "shifted_out",
    "shifted_partly",
    "order_of_sum",
    "order_of_difference",
    "equal_choice",
    "select_same",
    "select_not",
    "select_bool",
    "select_bool_not",
    "select_one",
    "select_one_not",
    "select_mask",
    "select_step",
    "select_step_down",
    "select_again",
    "select_again_not",
    "select_both",
    "select_either",
    "select_equal",
    "select_unequal",
    "min_max",
    "max_min",
    "min_off_by_one",
    "max_off_by_one",
    "floor_off_by_one",
    "cap_off_by_one",
    "abs_if_negative",
    "abs_if_positive",
    "fadd_zero",
    "fsub_zero",
    "fmul_one",
    "fmul_two",
    "fdiv_pow2",
    "fadd_negation",
    "fsub_negation",
    "fneg_twice",
    "fabs_of_sign",
    "fptrunc_back",
    "narrow_floats",
    "narrow_by_const",
    "narrow_fsqrt",
    "compare_floats",
    "compare_to_const",
]
OPS_0: Final = frozenset([ir.EQ, ir.NE, ir.SLT, ir.SLE, ir.SGT, ir.SGE, ir.ULT, ir.ULE, ir.UGT, ir.UGE])
OPS_1: Final = frozenset(
    [
        ir.FOEQ,
        ir.FONE,
        ir.FOLT,
        ir.FOLE,
        ir.FOGT,
        ir.FOGE,
        ir.FORD,
        ir.FUNO,
        ir.FUEQ,
        ir.FUNE,
        ir.FULT,
        ir.FULE,
        ir.FUGT,
        ir.FUGE,
    ]
)
OPS_2: Final = frozenset([ir.ADD, ir.SUB, ir.MUL, ir.AND, ir.OR, ir.XOR])
OPS_3: Final = frozenset([ir.ADD, ir.MUL, ir.AND, ir.OR, ir.XOR])
OPS_4: Final = frozenset([ir.MUL, ir.AND, ir.OR, ir.XOR])
OPS_5: Final = frozenset([ir.EQ, ir.NE, ir.SLT, ir.SGT])
OPS_6: Final = frozenset([ir.FADD, ir.FSUB, ir.FMUL, ir.FDIV])


def rewrite(s: Rewriter, v: Value) -> Value | None:
    op = v.op
    if op is ir.PTRADD:
        return _ptradd(s, v)
    if op is ir.PTRTOINT:
        return _ptrtoint(s, v)
    if op is ir.INTTOPTR:
        return _inttoptr(s, v)
    if op is ir.BITCAST:
        return _bitcast(s, v)
    if op is ir.ADD:
        return _add(s, v) or _shared_factor(s, v) or _add_2(s, v) or _rotate_const(s, v)
    if op is ir.SUB:
        return _sub(s, v) or _shared_factor(s, v) or _either_not_both(s, v)
    if op is ir.MUL:
        return _mul(s, v)
    if op is ir.UDIV:
        return _udiv(s, v)
    if op is ir.UREM:
        return _urem(s, v)
    if op is ir.SDIV:
        return _sdiv(s, v)
    if op is ir.SREM:
        return _srem(s, v)
    if op is ir.AND:
        return _idempotent(s, v) or _logic_consts(s, v) or _and(s, v)
    if op is ir.OR:
        return (
            _idempotent(s, v)
            or _logic_consts(s, v)
            or _or(s, v)
            or _choose_bits(s, v)
            or _or_2(s, v)
            or _rotate_const(s, v)
            or _or_3(s, v)
        )
    if op is ir.SMIN or op is ir.SMAX or op is ir.UMIN or (op is ir.UMAX):
        return _idempotent(s, v)
    if op is ir.XOR:
        return (
            _logic_consts(s, v)
            or _xor(s, v)
            or _choose_bits(s, v)
            or _either_not_both(s, v)
            or _xor_2(s, v)
            or _rotate_const(s, v)
        )
    if op is ir.SHL:
        return _shift_zero(s, v) or _shl(s, v)
    if op is ir.LSHR:
        return _shift_zero(s, v) or _lshr(s, v)
    if op is ir.ASHR:
        return _shift_zero(s, v) or _ashr(s, v)
    if op is ir.ZEXT:
        return _extend_twice(s, v) or _zext(s, v) or _resize_choice(s, v)
    if op is ir.SEXT:
        return _extend_twice(s, v) or _sext(s, v) or _resize_choice(s, v)
    if op is ir.TRUNC:
        return _trunc(s, v) or _resize_choice(s, v) or _trunc_2(s, v)
    if op is ir.EQ:
        return (
            _compare_same(s, v)
            or _eq(s, v)
            or _zext_const(s, v)
            or _sext_const(s, v)
            or _sext_both(s, v)
            or _sext_both_2(s, v)
            or _eq_2(s, v)
            or _equal_choice(s, v)
        )
    if op is ir.SLE:
        return _compare_same(s, v) or _sle(s, v) or _sext_both(s, v) or _against_own_sum(s, v)
    if op is ir.SGE:
        return _compare_same(s, v) or _sge(s, v) or _sext_both(s, v) or _against_own_sum(s, v)
    if op is ir.ULE:
        return _compare_same(s, v) or _ule(s, v) or _sext_both(s, v)
    if op is ir.UGE:
        return _compare_same(s, v) or _uge(s, v) or _sext_both(s, v)
    if op is ir.NE:
        return (
            _compare_differs(s, v)
            or _ne(s, v)
            or _zext_const(s, v)
            or _sext_const(s, v)
            or _sext_both(s, v)
            or _sext_both_2(s, v)
            or _ne_2(s, v)
            or _equal_choice(s, v)
        )
    if op is ir.SLT:
        return (
            _compare_differs(s, v)
            or _always_below(s, v)
            or _slt(s, v)
            or _sext_const(s, v)
            or _sext_both(s, v)
            or _against_own_sum(s, v)
            or _order_of_sum(s, v)
        )
    if op is ir.SGT:
        return (
            _compare_differs(s, v)
            or _never_above(s, v)
            or _sgt(s, v)
            or _sext_const(s, v)
            or _sext_both(s, v)
            or _against_own_sum(s, v)
            or _order_of_sum(s, v)
        )
    if op is ir.ULT:
        return (
            _compare_differs(s, v)
            or _ult(s, v)
            or _always_below(s, v)
            or _zext_const(s, v)
            or _sext_both(s, v)
        )
    if op is ir.UGT:
        return (
            _compare_differs(s, v)
            or _ugt(s, v)
            or _never_above(s, v)
            or _zext_const(s, v)
            or _sext_both(s, v)
        )
    if op is ir.SELECT:
        return _select(s, v)
    if op is ir.FADD:
        return _fadd(s, v)
    if op is ir.FSUB:
        return _fsub(s, v)
    if op is ir.FMUL:
        return _fmul_one(s, v) or _fmul(s, v)
    if op is ir.FDIV:
        return _fmul_one(s, v) or _fdiv(s, v)
    if op is ir.FNEG:
        return _fneg(s, v)
    if op is ir.FABS:
        return _fabs(s, v)
    if op is ir.FPTRUNC:
        return _fptrunc(s, v)
    if (
        op is ir.FOEQ
        or op is ir.FONE
        or op is ir.FORD
        or (op is ir.FUNO)
        or (op is ir.FUEQ)
        or (op is ir.FUNE)
    ):
        return _compare_floats(s, v) or _compare_floats_2(s, v) or _compare_to_const(s, v)
    if (
        op is ir.FOLT
        or op is ir.FOLE
        or op is ir.FOGT
        or (op is ir.FOGE)
        or (op is ir.FULT)
        or (op is ir.FULE)
        or (op is ir.FUGT)
        or (op is ir.FUGE)
    ):
        return _compare_floats(s, v) or _compare_to_const(s, v)
    return None


def _ptradd(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # offset_offset
    if arg0.op is ir.PTRADD and arg0.args[1].op is ir.CONST and (arg1.op is ir.CONST):
        p = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.imm
        if s.fn.fire("offset_offset"):
            return s.emit(ir.PTRADD, PTR, [p, s.fn.const(I64, C + D)])
    # offset_index
    if arg0.op is ir.PTRADD and arg0.args[1].op is ir.CONST:
        p = arg0.args[0]
        C = arg0.args[1].imm
        x = arg1
        if x.op is not ir.CONST and s.fn.fire("offset_index"):
            made1 = s.emit(ir.PTRADD, PTR, [p, x])
            return s.emit(ir.PTRADD, PTR, [made1, s.fn.const(I64, C)])
    # index_offset
    if arg1.op is ir.ADD and arg1.args[1].op is ir.CONST:
        p = arg0
        x = arg1.args[0]
        C = arg1.args[1].imm
        if s.fn.fire("index_offset"):
            made1 = s.emit(ir.PTRADD, PTR, [p, x])
            return s.emit(ir.PTRADD, PTR, [made1, s.fn.const(I64, C)])
    return None


def _ptrtoint(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    # int_of_pointer
    if arg0.op is ir.INTTOPTR:
        x = arg0.args[0]
        if s.fn.fire("int_of_pointer"):
            return x
    return None


def _inttoptr(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    # pointer_of_int
    if arg0.op is ir.PTRTOINT:
        p = arg0.args[0]
        if s.fn.fire("pointer_of_int"):
            return p
    return None


def _bitcast(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    # bitcast_back
    if arg0.op is ir.BITCAST:
        x = arg0.args[0]
        if x.type is v.type and s.fn.fire("bitcast_back"):
            return x
    return None


def _add(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # add_consts
    if arg0.op is ir.ADD and arg0.args[1].op is ir.CONST and (arg1.op is ir.CONST):
        W = v.type.bits
        a = arg0
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.imm
        if s.fn.fire("add_consts"):
            return s.emit(
                ir.ADD,
                x.type,
                [x, s.fn.const(x.type, C + D)],
                NSW if a.flags & NSW != 0 and v.flags & NSW != 0 and fits_signed(C + D, W) else 0,
            )
    # add_to_negation
    if arg0.op is ir.SUB and arg0.args[0].op is ir.CONST and (arg1.op is ir.CONST):
        C = arg0.args[0].imm
        x = arg0.args[1]
        D = arg1.imm
        if s.fn.fire("add_to_negation"):
            return s.emit(ir.SUB, x.type, [s.fn.const(x.type, C + D), x])
    # add_not
    if (
        arg0.op is ir.XOR
        and arg0.args[1].op is ir.CONST
        and (arg0.args[1].imm == -1)
        and (arg1.op is ir.CONST)
    ):
        x = arg0.args[0]
        C = arg1.imm
        if s.fn.fire("add_not"):
            return s.emit(ir.SUB, x.type, [s.fn.const(x.type, C - 1), x])
    # add_negation
    if arg1.op is ir.SUB and arg1.args[0].op is ir.CONST and (arg1.args[0].imm == 0):
        x = arg0
        y = arg1.args[1]
        if s.fn.fire("add_negation"):
            return s.emit(ir.SUB, x.type, [x, y])
    # add_negation
    if arg0.op is ir.SUB and arg0.args[0].op is ir.CONST and (arg0.args[0].imm == 0):
        y = arg0.args[1]
        x = arg1
        if s.fn.fire("add_negation"):
            return s.emit(ir.SUB, x.type, [x, y])
    # add_back
    if arg0.op is ir.SUB and arg1 is arg0.args[1]:
        x = arg0.args[0]
        if s.fn.fire("add_back"):
            return x
    # add_back
    if arg1.op is ir.SUB and arg1.args[1] is arg0:
        x = arg1.args[0]
        if s.fn.fire("add_back"):
            return x
    # add_self
    if arg1 is arg0:
        W = v.type.bits
        x = arg0
        if W > 1 and s.fn.fire("add_self"):
            return s.emit(ir.SHL, x.type, [x, s.fn.const(x.type, 1)])
    return None


def _sub(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # sub_const
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        C = arg1.imm
        if s.fn.fire("sub_const"):
            return s.emit(
                ir.ADD,
                x.type,
                [x, s.fn.const(x.type, -C)],
                NSW if v.flags & NSW != 0 and fits_signed(-C, W) else 0,
            )
    # sub_self
    if arg1 is arg0:
        if s.fn.fire("sub_self"):
            return s.fn.const(v.type, 0)
    # sub_negation
    if arg1.op is ir.SUB and arg1.args[0].op is ir.CONST and (arg1.args[0].imm == 0):
        x = arg0
        y = arg1.args[1]
        if s.fn.fire("sub_negation"):
            return s.emit(ir.ADD, x.type, [x, y])
    # sub_addend
    if arg0.op is ir.ADD and arg1 is arg0.args[1]:
        x = arg0.args[0]
        if s.fn.fire("sub_addend"):
            return x
    # sub_addend
    if arg0.op is ir.ADD and arg1 is arg0.args[0]:
        x = arg0.args[1]
        if s.fn.fire("sub_addend"):
            return x
    # sub_sum
    if arg1.op is ir.ADD and arg1.args[0] is arg0:
        y = arg1.args[1]
        if s.fn.fire("sub_sum"):
            return s.emit(ir.SUB, y.type, [s.fn.const(y.type, 0), y])
    # sub_sum
    if arg1.op is ir.ADD and arg1.args[1] is arg0:
        y = arg1.args[0]
        if s.fn.fire("sub_sum"):
            return s.emit(ir.SUB, y.type, [s.fn.const(y.type, 0), y])
    # sub_difference
    if arg1.op is ir.SUB and arg1.args[0] is arg0:
        y = arg1.args[1]
        if s.fn.fire("sub_difference"):
            return y
    # sub_minuend
    if arg0.op is ir.SUB and arg1 is arg0.args[0]:
        y = arg0.args[1]
        if s.fn.fire("sub_minuend"):
            return s.emit(ir.SUB, y.type, [s.fn.const(y.type, 0), y])
    # sub_from_const
    if arg0.op is ir.CONST and arg1.op is ir.ADD and (arg1.args[1].op is ir.CONST):
        C = arg0.imm
        x = arg1.args[0]
        D = arg1.args[1].imm
        if s.fn.fire("sub_from_const"):
            return s.emit(ir.SUB, x.type, [s.fn.const(x.type, C - D), x])
    # negate_sub
    if arg0.op is ir.CONST and arg0.imm == 0 and (arg1.op is ir.SUB):
        a = arg1
        x = arg1.args[0]
        y = arg1.args[1]
        if len(a.users) == 1 and s.fn.fire("negate_sub"):
            return s.emit(ir.SUB, y.type, [y, x])
    # negate_bool
    if arg0.op is ir.CONST and arg0.imm == 0 and (arg1.op is ir.ZEXT) and (arg1.args[0].type is I1):
        c = arg1.args[0]
        if s.fn.fire("negate_bool"):
            return s.emit(ir.SEXT, v.type, [c])
    # pointer_distance
    if (
        arg0.op is ir.PTRTOINT
        and arg0.args[0].op is ir.PTRADD
        and (arg1.op is ir.PTRTOINT)
        and (arg1.args[0] is arg0.args[0].args[0])
    ):
        x = arg0.args[0].args[1]
        if s.fn.fire("pointer_distance"):
            return x
    # shared_addend
    if arg0.op is ir.ADD and arg1.op is ir.ADD and (arg1.args[0] is arg0.args[0]):
        y = arg0.args[1]
        z = arg1.args[1]
        if s.fn.fire("shared_addend"):
            return s.emit(ir.SUB, y.type, [y, z])
    # shared_addend
    if arg0.op is ir.ADD and arg1.op is ir.ADD and (arg1.args[1] is arg0.args[0]):
        y = arg0.args[1]
        z = arg1.args[0]
        if s.fn.fire("shared_addend"):
            return s.emit(ir.SUB, y.type, [y, z])
    # shared_addend
    if arg0.op is ir.ADD and arg1.op is ir.ADD and (arg1.args[0] is arg0.args[1]):
        y = arg0.args[0]
        z = arg1.args[1]
        if s.fn.fire("shared_addend"):
            return s.emit(ir.SUB, y.type, [y, z])
    # shared_addend
    if arg0.op is ir.ADD and arg1.op is ir.ADD and (arg1.args[1] is arg0.args[1]):
        y = arg0.args[0]
        z = arg1.args[0]
        if s.fn.fire("shared_addend"):
            return s.emit(ir.SUB, y.type, [y, z])
    # shared_base
    if (
        arg0.op is ir.PTRTOINT
        and arg0.args[0].op is ir.PTRADD
        and (arg1.op is ir.PTRTOINT)
        and (arg1.args[0].op is ir.PTRADD)
        and (arg1.args[0].args[0] is arg0.args[0].args[0])
    ):
        x = arg0.args[0].args[1]
        y = arg1.args[0].args[1]
        if s.fn.fire("shared_base"):
            return s.emit(ir.SUB, x.type, [x, y])
    return None


def _shared_factor(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # shared_factor
    if arg0.op is ir.MUL and arg1.op is ir.MUL and (arg1.args[0] is arg0.args[0]):
        OP = v.op
        a = arg0
        x = arg0.args[0]
        y = arg0.args[1]
        b = arg1
        z = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("shared_factor"):
            made1 = s.emit(OP, y.type, [y, z])
            return s.emit(ir.MUL, x.type, [x, made1])
    # shared_factor
    if arg0.op is ir.MUL and arg1.op is ir.MUL and (arg1.args[1] is arg0.args[0]):
        OP = v.op
        a = arg0
        x = arg0.args[0]
        y = arg0.args[1]
        b = arg1
        z = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("shared_factor"):
            made1 = s.emit(OP, y.type, [y, z])
            return s.emit(ir.MUL, x.type, [x, made1])
    # shared_factor
    if arg0.op is ir.MUL and arg1.op is ir.MUL and (arg1.args[0] is arg0.args[1]):
        OP = v.op
        a = arg0
        y = arg0.args[0]
        x = arg0.args[1]
        b = arg1
        z = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("shared_factor"):
            made1 = s.emit(OP, y.type, [y, z])
            return s.emit(ir.MUL, x.type, [x, made1])
    # shared_factor
    if arg0.op is ir.MUL and arg1.op is ir.MUL and (arg1.args[1] is arg0.args[1]):
        OP = v.op
        a = arg0
        y = arg0.args[0]
        x = arg0.args[1]
        b = arg1
        z = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("shared_factor"):
            made1 = s.emit(OP, y.type, [y, z])
            return s.emit(ir.MUL, x.type, [x, made1])
    return None


def _add_2(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # shared_factor
    if arg0.op is ir.MUL and arg1.op is ir.MUL and (arg1.args[0] is arg0.args[0]):
        OP = v.op
        b = arg0
        x = arg0.args[0]
        z = arg0.args[1]
        a = arg1
        y = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("shared_factor"):
            made1 = s.emit(OP, y.type, [y, z])
            return s.emit(ir.MUL, x.type, [x, made1])
    # shared_factor
    if arg0.op is ir.MUL and arg1.op is ir.MUL and (arg1.args[0] is arg0.args[1]):
        OP = v.op
        b = arg0
        z = arg0.args[0]
        x = arg0.args[1]
        a = arg1
        y = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("shared_factor"):
            made1 = s.emit(OP, y.type, [y, z])
            return s.emit(ir.MUL, x.type, [x, made1])
    # shared_factor
    if arg0.op is ir.MUL and arg1.op is ir.MUL and (arg1.args[1] is arg0.args[0]):
        OP = v.op
        b = arg0
        x = arg0.args[0]
        z = arg0.args[1]
        a = arg1
        y = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("shared_factor"):
            made1 = s.emit(OP, y.type, [y, z])
            return s.emit(ir.MUL, x.type, [x, made1])
    # shared_factor
    if arg0.op is ir.MUL and arg1.op is ir.MUL and (arg1.args[1] is arg0.args[1]):
        OP = v.op
        b = arg0
        z = arg0.args[0]
        x = arg0.args[1]
        a = arg1
        y = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("shared_factor"):
            made1 = s.emit(OP, y.type, [y, z])
            return s.emit(ir.MUL, x.type, [x, made1])
    # either_and_both
    if (
        arg0.op is ir.OR
        and arg1.op is ir.AND
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1] is arg0.args[1])
    ):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("either_and_both"):
            return s.emit(ir.ADD, x.type, [x, y])
    # either_and_both
    if (
        arg0.op is ir.OR
        and arg1.op is ir.AND
        and (arg1.args[0] is arg0.args[1])
        and (arg1.args[1] is arg0.args[0])
    ):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("either_and_both"):
            return s.emit(ir.ADD, x.type, [x, y])
    # either_and_both
    if (
        arg0.op is ir.OR
        and arg1.op is ir.AND
        and (arg1.args[0] is arg0.args[1])
        and (arg1.args[1] is arg0.args[0])
    ):
        y = arg0.args[0]
        x = arg0.args[1]
        if s.fn.fire("either_and_both"):
            return s.emit(ir.ADD, x.type, [x, y])
    # either_and_both
    if (
        arg0.op is ir.OR
        and arg1.op is ir.AND
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1] is arg0.args[1])
    ):
        y = arg0.args[0]
        x = arg0.args[1]
        if s.fn.fire("either_and_both"):
            return s.emit(ir.ADD, x.type, [x, y])
    # either_and_both
    if (
        arg0.op is ir.AND
        and arg1.op is ir.OR
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1] is arg0.args[1])
    ):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("either_and_both"):
            return s.emit(ir.ADD, x.type, [x, y])
    # either_and_both
    if (
        arg0.op is ir.AND
        and arg1.op is ir.OR
        and (arg1.args[0] is arg0.args[1])
        and (arg1.args[1] is arg0.args[0])
    ):
        y = arg0.args[0]
        x = arg0.args[1]
        if s.fn.fire("either_and_both"):
            return s.emit(ir.ADD, x.type, [x, y])
    # either_and_both
    if (
        arg0.op is ir.AND
        and arg1.op is ir.OR
        and (arg1.args[0] is arg0.args[1])
        and (arg1.args[1] is arg0.args[0])
    ):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("either_and_both"):
            return s.emit(ir.ADD, x.type, [x, y])
    # either_and_both
    if (
        arg0.op is ir.AND
        and arg1.op is ir.OR
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1] is arg0.args[1])
    ):
        y = arg0.args[0]
        x = arg0.args[1]
        if s.fn.fire("either_and_both"):
            return s.emit(ir.ADD, x.type, [x, y])
    return None


def _mul(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # mul_consts
    if arg0.op is ir.MUL and arg0.args[1].op is ir.CONST and (arg1.op is ir.CONST):
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.imm
        if s.fn.fire("mul_consts"):
            return s.emit(ir.MUL, x.type, [x, s.fn.const(x.type, C * D)])
    # mul_shifted
    if arg0.op is ir.SHL and arg0.args[1].op is ir.CONST and (arg1.op is ir.CONST):
        W = v.type.bits
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.imm
        if 0 <= C < W and s.fn.fire("mul_shifted"):
            return s.emit(ir.MUL, x.type, [x, s.fn.const(x.type, D << C)])
    # mul_minus_one
    if arg1.op is ir.CONST and arg1.imm == -1:
        x = arg0
        if s.fn.fire("mul_minus_one"):
            return s.emit(ir.SUB, x.type, [s.fn.const(x.type, 0), x])
    # mul_pow2
    if arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if is_pow2(unsigned(C, arg1.type.bits)) and s.fn.fire("mul_pow2"):
            return s.emit(
                ir.SHL,
                x.type,
                [x, s.fn.const(x.type, log2(unsigned(C, arg1.type.bits)))],
                NSW if v.flags & NSW != 0 and C > 0 else 0,
            )
    # mul_sum
    if arg0.op is ir.ADD and arg0.args[1].op is ir.CONST and (arg1.op is ir.CONST):
        W = v.type.bits
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.imm
        if (W == 64 and is_index(v)) and s.fn.fire("mul_sum"):
            made1 = s.emit(ir.MUL, x.type, [x, s.fn.const(x.type, D)])
            return s.emit(ir.ADD, x.type, [made1, s.fn.const(x.type, C * D)])
    return None


def _udiv(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # udiv_pow2
    if arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if is_pow2(unsigned(C, arg1.type.bits)) and s.fn.fire("udiv_pow2"):
            return s.emit(ir.LSHR, x.type, [x, s.fn.const(x.type, log2(unsigned(C, arg1.type.bits)))])
    # udiv_shifted
    if arg1.op is ir.SHL and arg1.args[0].op is ir.CONST and (arg1.args[0].imm == 1):
        x = arg0
        y = arg1.args[1]
        if s.fn.fire("udiv_shifted"):
            return s.emit(ir.LSHR, x.type, [x, y])
    return None


def _urem(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # urem_pow2
    if arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if is_pow2(unsigned(C, arg1.type.bits)) and s.fn.fire("urem_pow2"):
            return s.emit(ir.AND, x.type, [x, s.fn.const(x.type, C - 1)])
    # urem_shifted
    if arg1.op is ir.SHL and arg1.args[0].op is ir.CONST and (arg1.args[0].imm == 1):
        x = arg0
        a = arg1
        if s.fn.fire("urem_shifted"):
            made1 = s.emit(ir.ADD, a.type, [a, s.fn.const(a.type, -1)])
            return s.emit(ir.AND, x.type, [x, made1])
    return None


def _sdiv(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # divide_positive
    if arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if (C > 0 and possible_bits(x) >= 0) and s.fn.fire("divide_positive"):
            return s.emit(ir.UDIV, x.type, [x, s.fn.const(x.type, C)])
    # sdiv_exact_pow2
    if arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if (v.flags & EXACT != 0 and is_pow2(C)) and s.fn.fire("sdiv_exact_pow2"):
            return s.emit(ir.ASHR, x.type, [x, s.fn.const(x.type, log2(C))])
    # sdiv_pow2
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        C = arg1.imm
        if (C > 1 and is_pow2(C)) and s.fn.fire("sdiv_pow2"):
            made1 = s.emit(ir.ASHR, x.type, [x, s.fn.const(x.type, W - 1)])
            made2 = s.emit(ir.LSHR, x.type, [made1, s.fn.const(x.type, W - log2(C))])
            made3 = s.emit(ir.ADD, x.type, [x, made2])
            return s.emit(ir.ASHR, x.type, [made3, s.fn.const(x.type, log2(C))])
    return None


def _srem(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # divide_positive
    if arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if (C > 0 and possible_bits(x) >= 0) and s.fn.fire("divide_positive"):
            return s.emit(ir.UREM, x.type, [x, s.fn.const(x.type, C)])
    return None


def _idempotent(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # idempotent
    if arg1 is arg0:
        x = arg0
        if s.fn.fire("idempotent"):
            return x
    return None


def _logic_consts(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # logic_consts
    if (
        (arg0.op is ir.AND or arg0.op is ir.OR or arg0.op is ir.XOR)
        and arg0.op is v.op
        and (arg0.args[1].op is ir.CONST)
        and (arg1.op is ir.CONST)
    ):
        OP = v.op
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.imm
        if s.fn.fire("logic_consts"):
            made1 = s.fn.const(x.type, C)
            made2 = s.emit(OP, x.type, [made1, s.fn.const(x.type, D)])
            return s.emit(OP, x.type, [x, made2])
    # logic_extended
    if arg0.op is ir.ZEXT and arg1.op is ir.ZEXT:
        OP = v.op
        a = arg0
        x = arg0.args[0]
        b = arg1
        y = arg1.args[0]
        if (x.type.bits == 1 and y.type.bits == 1 and (len(a.users) == 1 or len(b.users) == 1)) and s.fn.fire(
            "logic_extended"
        ):
            made1 = s.emit(OP, x.type, [x, y])
            return s.emit(ir.ZEXT, v.type, [made1])
    # logic_extended
    if arg0.op is ir.ZEXT and arg1.op is ir.ZEXT:
        OP = v.op
        b = arg0
        y = arg0.args[0]
        a = arg1
        x = arg1.args[0]
        if (x.type.bits == 1 and y.type.bits == 1 and (len(a.users) == 1 or len(b.users) == 1)) and s.fn.fire(
            "logic_extended"
        ):
            made1 = s.emit(OP, x.type, [x, y])
            return s.emit(ir.ZEXT, v.type, [made1])
    return None


def _and(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # and_keeps_all
    if arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if possible_bits(x) & ~C == 0 and s.fn.fire("and_keeps_all"):
            return x
    # and_keeps_none
    if arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if possible_bits(x) & C == 0 and s.fn.fire("and_keeps_none"):
            return s.fn.const(v.type, 0)
    # and_drops_term
    if (arg0.op is ir.OR or arg0.op is ir.XOR) and arg1.op is ir.CONST:
        x = arg0.args[0]
        y = arg0.args[1]
        C = arg1.imm
        if possible_bits(y) & C == 0 and s.fn.fire("and_drops_term"):
            return s.emit(ir.AND, x.type, [x, s.fn.const(x.type, C)])
    # and_drops_term
    if (arg0.op is ir.OR or arg0.op is ir.XOR) and arg1.op is ir.CONST:
        y = arg0.args[0]
        x = arg0.args[1]
        C = arg1.imm
        if possible_bits(y) & C == 0 and s.fn.fire("and_drops_term"):
            return s.emit(ir.AND, x.type, [x, s.fn.const(x.type, C)])
    # and_drops_sign
    if arg0.op is ir.SEXT and arg1.op is ir.CONST:
        a = arg0
        x = arg0.args[0]
        C = arg1.imm
        if (len(a.users) == 1 and C >> x.type.bits == 0) and s.fn.fire("and_drops_sign"):
            made1 = s.emit(ir.ZEXT, v.type, [x])
            return s.emit(ir.AND, v.type, [made1, s.fn.const(v.type, C)])
    # and_drops_fill
    if arg0.op is ir.ASHR and arg0.args[1].op is ir.CONST and (arg1.op is ir.CONST):
        W = v.type.bits
        a = arg0
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.imm
        if (len(a.users) == 1 and 0 < C < W and (D >> W - C == 0)) and s.fn.fire("and_drops_fill"):
            made1 = s.emit(ir.LSHR, x.type, [x, s.fn.const(x.type, C)])
            return s.emit(ir.AND, x.type, [made1, s.fn.const(x.type, D)])
    # and_absorbs
    if arg0.op is ir.OR and arg1 is arg0.args[0]:
        x = arg0.args[0]
        if s.fn.fire("and_absorbs"):
            return x
    # and_absorbs
    if arg0.op is ir.OR and arg1 is arg0.args[1]:
        x = arg0.args[1]
        if s.fn.fire("and_absorbs"):
            return x
    # and_absorbs
    if arg1.op is ir.OR and arg1.args[0] is arg0:
        x = arg0
        if s.fn.fire("and_absorbs"):
            return x
    # and_absorbs
    if arg1.op is ir.OR and arg1.args[1] is arg0:
        x = arg0
        if s.fn.fire("and_absorbs"):
            return x
    # with_complement
    if (
        arg0.op is ir.XOR
        and arg0.args[1].op is ir.CONST
        and (arg0.args[1].imm == -1)
        and (arg1 is arg0.args[0])
    ):
        if s.fn.fire("with_complement"):
            return s.fn.const(v.type, 0)
    # with_complement
    if (
        arg1.op is ir.XOR
        and arg1.args[0] is arg0
        and (arg1.args[1].op is ir.CONST)
        and (arg1.args[1].imm == -1)
    ):
        if s.fn.fire("with_complement"):
            return s.fn.const(v.type, 0)
    # and_complement
    if (
        arg0.op is ir.OR
        and arg0.args[0].op is ir.XOR
        and (arg0.args[0].args[1].op is ir.CONST)
        and (arg0.args[0].args[1].imm == -1)
        and (arg1 is arg0.args[0].args[0])
    ):
        x = arg0.args[0].args[0]
        y = arg0.args[1]
        if s.fn.fire("and_complement"):
            return s.emit(ir.AND, x.type, [x, y])
    # and_complement
    if (
        arg0.op is ir.OR
        and arg0.args[1].op is ir.XOR
        and (arg0.args[1].args[1].op is ir.CONST)
        and (arg0.args[1].args[1].imm == -1)
        and (arg1 is arg0.args[1].args[0])
    ):
        y = arg0.args[0]
        x = arg0.args[1].args[0]
        if s.fn.fire("and_complement"):
            return s.emit(ir.AND, x.type, [x, y])
    # and_complement
    if (
        arg1.op is ir.OR
        and arg1.args[0].op is ir.XOR
        and (arg1.args[0].args[0] is arg0)
        and (arg1.args[0].args[1].op is ir.CONST)
        and (arg1.args[0].args[1].imm == -1)
    ):
        x = arg0
        y = arg1.args[1]
        if s.fn.fire("and_complement"):
            return s.emit(ir.AND, x.type, [x, y])
    # and_complement
    if (
        arg1.op is ir.OR
        and arg1.args[1].op is ir.XOR
        and (arg1.args[1].args[0] is arg0)
        and (arg1.args[1].args[1].op is ir.CONST)
        and (arg1.args[1].args[1].imm == -1)
    ):
        x = arg0
        y = arg1.args[0]
        if s.fn.fire("and_complement"):
            return s.emit(ir.AND, x.type, [x, y])
    # de_morgan
    if (
        arg0.op is ir.XOR
        and arg0.args[1].op is ir.CONST
        and (arg0.args[1].imm == -1)
        and (arg1.op is ir.XOR)
        and (arg1.args[1].op is ir.CONST)
        and (arg1.args[1].imm == -1)
    ):
        a = arg0
        x = arg0.args[0]
        b = arg1
        y = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("de_morgan"):
            made1 = s.emit(ir.OR, x.type, [x, y])
            return s.emit(ir.XOR, x.type, [made1, s.fn.const(x.type, -1)])
    # de_morgan
    if (
        arg0.op is ir.XOR
        and arg0.args[1].op is ir.CONST
        and (arg0.args[1].imm == -1)
        and (arg1.op is ir.XOR)
        and (arg1.args[1].op is ir.CONST)
        and (arg1.args[1].imm == -1)
    ):
        b = arg0
        y = arg0.args[0]
        a = arg1
        x = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("de_morgan"):
            made1 = s.emit(ir.OR, x.type, [x, y])
            return s.emit(ir.XOR, x.type, [made1, s.fn.const(x.type, -1)])
    # distribute
    if arg0.op is ir.OR and arg1.op is ir.OR and (arg1.args[0] is arg0.args[0]):
        a = arg0
        x = arg0.args[0]
        y = arg0.args[1]
        b = arg1
        z = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.AND, y.type, [y, z])
            return s.emit(ir.OR, x.type, [x, made1])
    # distribute
    if arg0.op is ir.OR and arg1.op is ir.OR and (arg1.args[1] is arg0.args[0]):
        a = arg0
        x = arg0.args[0]
        y = arg0.args[1]
        b = arg1
        z = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.AND, y.type, [y, z])
            return s.emit(ir.OR, x.type, [x, made1])
    # distribute
    if arg0.op is ir.OR and arg1.op is ir.OR and (arg1.args[0] is arg0.args[1]):
        a = arg0
        y = arg0.args[0]
        x = arg0.args[1]
        b = arg1
        z = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.AND, y.type, [y, z])
            return s.emit(ir.OR, x.type, [x, made1])
    # distribute
    if arg0.op is ir.OR and arg1.op is ir.OR and (arg1.args[1] is arg0.args[1]):
        a = arg0
        y = arg0.args[0]
        x = arg0.args[1]
        b = arg1
        z = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.AND, y.type, [y, z])
            return s.emit(ir.OR, x.type, [x, made1])
    # distribute
    if arg0.op is ir.OR and arg1.op is ir.OR and (arg1.args[0] is arg0.args[0]):
        b = arg0
        x = arg0.args[0]
        z = arg0.args[1]
        a = arg1
        y = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.AND, y.type, [y, z])
            return s.emit(ir.OR, x.type, [x, made1])
    # distribute
    if arg0.op is ir.OR and arg1.op is ir.OR and (arg1.args[0] is arg0.args[1]):
        b = arg0
        z = arg0.args[0]
        x = arg0.args[1]
        a = arg1
        y = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.AND, y.type, [y, z])
            return s.emit(ir.OR, x.type, [x, made1])
    # distribute
    if arg0.op is ir.OR and arg1.op is ir.OR and (arg1.args[1] is arg0.args[0]):
        b = arg0
        x = arg0.args[0]
        z = arg0.args[1]
        a = arg1
        y = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.AND, y.type, [y, z])
            return s.emit(ir.OR, x.type, [x, made1])
    # distribute
    if arg0.op is ir.OR and arg1.op is ir.OR and (arg1.args[1] is arg0.args[1]):
        b = arg0
        z = arg0.args[0]
        x = arg0.args[1]
        a = arg1
        y = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.AND, y.type, [y, z])
            return s.emit(ir.OR, x.type, [x, made1])
    # both_zero
    if (
        arg0.op is ir.EQ
        and arg0.args[0].type.is_int
        and (arg0.args[1].op is ir.CONST)
        and (arg0.args[1].imm == 0)
        and (arg1.op is ir.EQ)
        and arg1.args[0].type.is_int
        and (arg1.args[1].op is ir.CONST)
        and (arg1.args[1].imm == 0)
    ):
        a = arg0
        x = arg0.args[0]
        b = arg1
        y = arg1.args[0]
        if (x.type.bits == y.type.bits and len(a.users) == 1 and (len(b.users) == 1)) and s.fn.fire(
            "both_zero"
        ):
            made1 = s.emit(ir.OR, x.type, [x, y])
            return s.emit(ir.EQ, I1, [made1, s.fn.const(x.type, 0)])
    # both_zero
    if (
        arg0.op is ir.EQ
        and arg0.args[0].type.is_int
        and (arg0.args[1].op is ir.CONST)
        and (arg0.args[1].imm == 0)
        and (arg1.op is ir.EQ)
        and arg1.args[0].type.is_int
        and (arg1.args[1].op is ir.CONST)
        and (arg1.args[1].imm == 0)
    ):
        b = arg0
        y = arg0.args[0]
        a = arg1
        x = arg1.args[0]
        if (x.type.bits == y.type.bits and len(a.users) == 1 and (len(b.users) == 1)) and s.fn.fire(
            "both_zero"
        ):
            made1 = s.emit(ir.OR, x.type, [x, y])
            return s.emit(ir.EQ, I1, [made1, s.fn.const(x.type, 0)])
    # in_range
    if (
        arg0.op is ir.SGT
        and arg0.args[0].type.is_int
        and (arg0.args[1].op is ir.CONST)
        and (arg1.op is ir.SLT)
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1].op is ir.CONST)
    ):
        a = arg0
        x = arg0.args[0]
        C = arg0.args[1].imm
        b = arg1
        D = arg1.args[1].imm
        if (C < D and len(a.users) == 1 and (len(b.users) == 1)) and s.fn.fire("in_range"):
            made1 = s.emit(ir.ADD, x.type, [x, s.fn.const(x.type, ~C)])
            return s.emit(ir.ULT, I1, [made1, s.fn.const(x.type, D - C - 1)])
    # in_range
    if (
        arg0.op is ir.SLT
        and arg0.args[1].op is ir.CONST
        and (arg1.op is ir.SGT)
        and arg1.args[0].type.is_int
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1].op is ir.CONST)
    ):
        b = arg0
        x = arg0.args[0]
        D = arg0.args[1].imm
        a = arg1
        C = arg1.args[1].imm
        if (C < D and len(a.users) == 1 and (len(b.users) == 1)) and s.fn.fire("in_range"):
            made1 = s.emit(ir.ADD, x.type, [x, s.fn.const(x.type, ~C)])
            return s.emit(ir.ULT, I1, [made1, s.fn.const(x.type, D - C - 1)])
    return None


def _or(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # or_absorbs
    if arg0.op is ir.AND and arg1 is arg0.args[0]:
        x = arg0.args[0]
        if s.fn.fire("or_absorbs"):
            return x
    # or_absorbs
    if arg0.op is ir.AND and arg1 is arg0.args[1]:
        x = arg0.args[1]
        if s.fn.fire("or_absorbs"):
            return x
    # or_absorbs
    if arg1.op is ir.AND and arg1.args[0] is arg0:
        x = arg0
        if s.fn.fire("or_absorbs"):
            return x
    # or_absorbs
    if arg1.op is ir.AND and arg1.args[1] is arg0:
        x = arg0
        if s.fn.fire("or_absorbs"):
            return x
    # with_complement
    if (
        arg0.op is ir.XOR
        and arg0.args[1].op is ir.CONST
        and (arg0.args[1].imm == -1)
        and (arg1 is arg0.args[0])
    ):
        if s.fn.fire("with_complement"):
            return s.fn.const(v.type, -1)
    # with_complement
    if (
        arg1.op is ir.XOR
        and arg1.args[0] is arg0
        and (arg1.args[1].op is ir.CONST)
        and (arg1.args[1].imm == -1)
    ):
        if s.fn.fire("with_complement"):
            return s.fn.const(v.type, -1)
    # or_complement
    if (
        arg0.op is ir.AND
        and arg0.args[0].op is ir.XOR
        and (arg0.args[0].args[1].op is ir.CONST)
        and (arg0.args[0].args[1].imm == -1)
        and (arg1 is arg0.args[0].args[0])
    ):
        x = arg0.args[0].args[0]
        y = arg0.args[1]
        if s.fn.fire("or_complement"):
            return s.emit(ir.OR, x.type, [x, y])
    # or_complement
    if (
        arg0.op is ir.AND
        and arg0.args[1].op is ir.XOR
        and (arg0.args[1].args[1].op is ir.CONST)
        and (arg0.args[1].args[1].imm == -1)
        and (arg1 is arg0.args[1].args[0])
    ):
        y = arg0.args[0]
        x = arg0.args[1].args[0]
        if s.fn.fire("or_complement"):
            return s.emit(ir.OR, x.type, [x, y])
    # or_complement
    if (
        arg1.op is ir.AND
        and arg1.args[0].op is ir.XOR
        and (arg1.args[0].args[0] is arg0)
        and (arg1.args[0].args[1].op is ir.CONST)
        and (arg1.args[0].args[1].imm == -1)
    ):
        x = arg0
        y = arg1.args[1]
        if s.fn.fire("or_complement"):
            return s.emit(ir.OR, x.type, [x, y])
    # or_complement
    if (
        arg1.op is ir.AND
        and arg1.args[1].op is ir.XOR
        and (arg1.args[1].args[0] is arg0)
        and (arg1.args[1].args[1].op is ir.CONST)
        and (arg1.args[1].args[1].imm == -1)
    ):
        x = arg0
        y = arg1.args[0]
        if s.fn.fire("or_complement"):
            return s.emit(ir.OR, x.type, [x, y])
    # de_morgan
    if (
        arg0.op is ir.XOR
        and arg0.args[1].op is ir.CONST
        and (arg0.args[1].imm == -1)
        and (arg1.op is ir.XOR)
        and (arg1.args[1].op is ir.CONST)
        and (arg1.args[1].imm == -1)
    ):
        a = arg0
        x = arg0.args[0]
        b = arg1
        y = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("de_morgan"):
            made1 = s.emit(ir.AND, x.type, [x, y])
            return s.emit(ir.XOR, x.type, [made1, s.fn.const(x.type, -1)])
    # de_morgan
    if (
        arg0.op is ir.XOR
        and arg0.args[1].op is ir.CONST
        and (arg0.args[1].imm == -1)
        and (arg1.op is ir.XOR)
        and (arg1.args[1].op is ir.CONST)
        and (arg1.args[1].imm == -1)
    ):
        b = arg0
        y = arg0.args[0]
        a = arg1
        x = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("de_morgan"):
            made1 = s.emit(ir.AND, x.type, [x, y])
            return s.emit(ir.XOR, x.type, [made1, s.fn.const(x.type, -1)])
    # distribute
    if arg0.op is ir.AND and arg1.op is ir.AND and (arg1.args[0] is arg0.args[0]):
        a = arg0
        x = arg0.args[0]
        y = arg0.args[1]
        b = arg1
        z = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.OR, y.type, [y, z])
            return s.emit(ir.AND, x.type, [x, made1])
    # distribute
    if arg0.op is ir.AND and arg1.op is ir.AND and (arg1.args[1] is arg0.args[0]):
        a = arg0
        x = arg0.args[0]
        y = arg0.args[1]
        b = arg1
        z = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.OR, y.type, [y, z])
            return s.emit(ir.AND, x.type, [x, made1])
    # distribute
    if arg0.op is ir.AND and arg1.op is ir.AND and (arg1.args[0] is arg0.args[1]):
        a = arg0
        y = arg0.args[0]
        x = arg0.args[1]
        b = arg1
        z = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.OR, y.type, [y, z])
            return s.emit(ir.AND, x.type, [x, made1])
    # distribute
    if arg0.op is ir.AND and arg1.op is ir.AND and (arg1.args[1] is arg0.args[1]):
        a = arg0
        y = arg0.args[0]
        x = arg0.args[1]
        b = arg1
        z = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.OR, y.type, [y, z])
            return s.emit(ir.AND, x.type, [x, made1])
    # distribute
    if arg0.op is ir.AND and arg1.op is ir.AND and (arg1.args[0] is arg0.args[0]):
        b = arg0
        x = arg0.args[0]
        z = arg0.args[1]
        a = arg1
        y = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.OR, y.type, [y, z])
            return s.emit(ir.AND, x.type, [x, made1])
    # distribute
    if arg0.op is ir.AND and arg1.op is ir.AND and (arg1.args[0] is arg0.args[1]):
        b = arg0
        z = arg0.args[0]
        x = arg0.args[1]
        a = arg1
        y = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.OR, y.type, [y, z])
            return s.emit(ir.AND, x.type, [x, made1])
    # distribute
    if arg0.op is ir.AND and arg1.op is ir.AND and (arg1.args[1] is arg0.args[0]):
        b = arg0
        x = arg0.args[0]
        z = arg0.args[1]
        a = arg1
        y = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.OR, y.type, [y, z])
            return s.emit(ir.AND, x.type, [x, made1])
    # distribute
    if arg0.op is ir.AND and arg1.op is ir.AND and (arg1.args[1] is arg0.args[1]):
        b = arg0
        z = arg0.args[0]
        x = arg0.args[1]
        a = arg1
        y = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.OR, y.type, [y, z])
            return s.emit(ir.AND, x.type, [x, made1])
    return None


def _xor(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # xor_self
    if arg1 is arg0:
        if s.fn.fire("xor_self"):
            return s.fn.const(v.type, 0)
    # xor_back
    if arg0.op is ir.XOR and arg1 is arg0.args[1]:
        x = arg0.args[0]
        if s.fn.fire("xor_back"):
            return x
    # xor_back
    if arg0.op is ir.XOR and arg1 is arg0.args[0]:
        x = arg0.args[1]
        if s.fn.fire("xor_back"):
            return x
    # xor_back
    if arg1.op is ir.XOR and arg1.args[1] is arg0:
        x = arg1.args[0]
        if s.fn.fire("xor_back"):
            return x
    # xor_back
    if arg1.op is ir.XOR and arg1.args[0] is arg0:
        x = arg1.args[1]
        if s.fn.fire("xor_back"):
            return x
    # distribute
    if arg0.op is ir.AND and arg1.op is ir.AND and (arg1.args[0] is arg0.args[0]):
        a = arg0
        x = arg0.args[0]
        y = arg0.args[1]
        b = arg1
        z = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.XOR, y.type, [y, z])
            return s.emit(ir.AND, x.type, [x, made1])
    # distribute
    if arg0.op is ir.AND and arg1.op is ir.AND and (arg1.args[1] is arg0.args[0]):
        a = arg0
        x = arg0.args[0]
        y = arg0.args[1]
        b = arg1
        z = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.XOR, y.type, [y, z])
            return s.emit(ir.AND, x.type, [x, made1])
    # distribute
    if arg0.op is ir.AND and arg1.op is ir.AND and (arg1.args[0] is arg0.args[1]):
        a = arg0
        y = arg0.args[0]
        x = arg0.args[1]
        b = arg1
        z = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.XOR, y.type, [y, z])
            return s.emit(ir.AND, x.type, [x, made1])
    # distribute
    if arg0.op is ir.AND and arg1.op is ir.AND and (arg1.args[1] is arg0.args[1]):
        a = arg0
        y = arg0.args[0]
        x = arg0.args[1]
        b = arg1
        z = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.XOR, y.type, [y, z])
            return s.emit(ir.AND, x.type, [x, made1])
    # distribute
    if arg0.op is ir.AND and arg1.op is ir.AND and (arg1.args[0] is arg0.args[0]):
        b = arg0
        x = arg0.args[0]
        z = arg0.args[1]
        a = arg1
        y = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.XOR, y.type, [y, z])
            return s.emit(ir.AND, x.type, [x, made1])
    # distribute
    if arg0.op is ir.AND and arg1.op is ir.AND and (arg1.args[0] is arg0.args[1]):
        b = arg0
        z = arg0.args[0]
        x = arg0.args[1]
        a = arg1
        y = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.XOR, y.type, [y, z])
            return s.emit(ir.AND, x.type, [x, made1])
    # distribute
    if arg0.op is ir.AND and arg1.op is ir.AND and (arg1.args[1] is arg0.args[0]):
        b = arg0
        x = arg0.args[0]
        z = arg0.args[1]
        a = arg1
        y = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.XOR, y.type, [y, z])
            return s.emit(ir.AND, x.type, [x, made1])
    # distribute
    if arg0.op is ir.AND and arg1.op is ir.AND and (arg1.args[1] is arg0.args[1]):
        b = arg0
        z = arg0.args[0]
        x = arg0.args[1]
        a = arg1
        y = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("distribute"):
            made1 = s.emit(ir.XOR, y.type, [y, z])
            return s.emit(ir.AND, x.type, [x, made1])
    return None


def _choose_bits(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # choose_bits
    if (
        arg0.op is ir.AND
        and arg1.op is ir.AND
        and (arg1.args[0].op is ir.XOR)
        and (arg1.args[0].args[0] is arg0.args[0])
        and (arg1.args[0].args[1].op is ir.CONST)
        and (arg1.args[0].args[1].imm == -1)
    ):
        a = arg0
        x = arg0.args[0]
        y = arg0.args[1]
        b = arg1
        z = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("choose_bits"):
            made1 = s.emit(ir.XOR, y.type, [y, z])
            made2 = s.emit(ir.AND, y.type, [made1, x])
            return s.emit(ir.XOR, y.type, [made2, z])
    # choose_bits
    if (
        arg0.op is ir.AND
        and arg1.op is ir.AND
        and (arg1.args[1].op is ir.XOR)
        and (arg1.args[1].args[0] is arg0.args[0])
        and (arg1.args[1].args[1].op is ir.CONST)
        and (arg1.args[1].args[1].imm == -1)
    ):
        a = arg0
        x = arg0.args[0]
        y = arg0.args[1]
        b = arg1
        z = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("choose_bits"):
            made1 = s.emit(ir.XOR, y.type, [y, z])
            made2 = s.emit(ir.AND, y.type, [made1, x])
            return s.emit(ir.XOR, y.type, [made2, z])
    # choose_bits
    if (
        arg0.op is ir.AND
        and arg1.op is ir.AND
        and (arg1.args[0].op is ir.XOR)
        and (arg1.args[0].args[0] is arg0.args[1])
        and (arg1.args[0].args[1].op is ir.CONST)
        and (arg1.args[0].args[1].imm == -1)
    ):
        a = arg0
        y = arg0.args[0]
        x = arg0.args[1]
        b = arg1
        z = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("choose_bits"):
            made1 = s.emit(ir.XOR, y.type, [y, z])
            made2 = s.emit(ir.AND, y.type, [made1, x])
            return s.emit(ir.XOR, y.type, [made2, z])
    # choose_bits
    if (
        arg0.op is ir.AND
        and arg1.op is ir.AND
        and (arg1.args[1].op is ir.XOR)
        and (arg1.args[1].args[0] is arg0.args[1])
        and (arg1.args[1].args[1].op is ir.CONST)
        and (arg1.args[1].args[1].imm == -1)
    ):
        a = arg0
        y = arg0.args[0]
        x = arg0.args[1]
        b = arg1
        z = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("choose_bits"):
            made1 = s.emit(ir.XOR, y.type, [y, z])
            made2 = s.emit(ir.AND, y.type, [made1, x])
            return s.emit(ir.XOR, y.type, [made2, z])
    # choose_bits
    if (
        arg0.op is ir.AND
        and arg0.args[0].op is ir.XOR
        and (arg0.args[0].args[1].op is ir.CONST)
        and (arg0.args[0].args[1].imm == -1)
        and (arg1.op is ir.AND)
        and (arg1.args[0] is arg0.args[0].args[0])
    ):
        b = arg0
        x = arg0.args[0].args[0]
        z = arg0.args[1]
        a = arg1
        y = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("choose_bits"):
            made1 = s.emit(ir.XOR, y.type, [y, z])
            made2 = s.emit(ir.AND, y.type, [made1, x])
            return s.emit(ir.XOR, y.type, [made2, z])
    # choose_bits
    if (
        arg0.op is ir.AND
        and arg0.args[1].op is ir.XOR
        and (arg0.args[1].args[1].op is ir.CONST)
        and (arg0.args[1].args[1].imm == -1)
        and (arg1.op is ir.AND)
        and (arg1.args[0] is arg0.args[1].args[0])
    ):
        b = arg0
        z = arg0.args[0]
        x = arg0.args[1].args[0]
        a = arg1
        y = arg1.args[1]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("choose_bits"):
            made1 = s.emit(ir.XOR, y.type, [y, z])
            made2 = s.emit(ir.AND, y.type, [made1, x])
            return s.emit(ir.XOR, y.type, [made2, z])
    # choose_bits
    if (
        arg0.op is ir.AND
        and arg0.args[0].op is ir.XOR
        and (arg0.args[0].args[1].op is ir.CONST)
        and (arg0.args[0].args[1].imm == -1)
        and (arg1.op is ir.AND)
        and (arg1.args[1] is arg0.args[0].args[0])
    ):
        b = arg0
        x = arg0.args[0].args[0]
        z = arg0.args[1]
        a = arg1
        y = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("choose_bits"):
            made1 = s.emit(ir.XOR, y.type, [y, z])
            made2 = s.emit(ir.AND, y.type, [made1, x])
            return s.emit(ir.XOR, y.type, [made2, z])
    # choose_bits
    if (
        arg0.op is ir.AND
        and arg0.args[1].op is ir.XOR
        and (arg0.args[1].args[1].op is ir.CONST)
        and (arg0.args[1].args[1].imm == -1)
        and (arg1.op is ir.AND)
        and (arg1.args[1] is arg0.args[1].args[0])
    ):
        b = arg0
        z = arg0.args[0]
        x = arg0.args[1].args[0]
        a = arg1
        y = arg1.args[0]
        if (len(a.users) == 1 and len(b.users) == 1) and s.fn.fire("choose_bits"):
            made1 = s.emit(ir.XOR, y.type, [y, z])
            made2 = s.emit(ir.AND, y.type, [made1, x])
            return s.emit(ir.XOR, y.type, [made2, z])
    return None


def _either_not_both(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # either_not_both
    if (
        arg0.op is ir.OR
        and arg1.op is ir.AND
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1] is arg0.args[1])
    ):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("either_not_both"):
            return s.emit(ir.XOR, x.type, [x, y])
    # either_not_both
    if (
        arg0.op is ir.OR
        and arg1.op is ir.AND
        and (arg1.args[0] is arg0.args[1])
        and (arg1.args[1] is arg0.args[0])
    ):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("either_not_both"):
            return s.emit(ir.XOR, x.type, [x, y])
    # either_not_both
    if (
        arg0.op is ir.OR
        and arg1.op is ir.AND
        and (arg1.args[0] is arg0.args[1])
        and (arg1.args[1] is arg0.args[0])
    ):
        y = arg0.args[0]
        x = arg0.args[1]
        if s.fn.fire("either_not_both"):
            return s.emit(ir.XOR, x.type, [x, y])
    # either_not_both
    if (
        arg0.op is ir.OR
        and arg1.op is ir.AND
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1] is arg0.args[1])
    ):
        y = arg0.args[0]
        x = arg0.args[1]
        if s.fn.fire("either_not_both"):
            return s.emit(ir.XOR, x.type, [x, y])
    return None


def _xor_2(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # either_not_both
    if (
        arg0.op is ir.AND
        and arg1.op is ir.OR
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1] is arg0.args[1])
    ):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("either_not_both"):
            return s.emit(ir.XOR, x.type, [x, y])
    # either_not_both
    if (
        arg0.op is ir.AND
        and arg1.op is ir.OR
        and (arg1.args[0] is arg0.args[1])
        and (arg1.args[1] is arg0.args[0])
    ):
        y = arg0.args[0]
        x = arg0.args[1]
        if s.fn.fire("either_not_both"):
            return s.emit(ir.XOR, x.type, [x, y])
    # either_not_both
    if (
        arg0.op is ir.AND
        and arg1.op is ir.OR
        and (arg1.args[0] is arg0.args[1])
        and (arg1.args[1] is arg0.args[0])
    ):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("either_not_both"):
            return s.emit(ir.XOR, x.type, [x, y])
    # either_not_both
    if (
        arg0.op is ir.AND
        and arg1.op is ir.OR
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1] is arg0.args[1])
    ):
        y = arg0.args[0]
        x = arg0.args[1]
        if s.fn.fire("either_not_both"):
            return s.emit(ir.XOR, x.type, [x, y])
    # not_compare
    if arg0.op in OPS_0 and arg1.op is ir.CONST and (arg1.type is I1) and (arg1.imm == -1):
        P = arg0.op
        c = arg0
        x = arg0.args[0]
        y = arg0.args[1]
        if len(c.users) == 1 and s.fn.fire("not_compare"):
            return s.emit(P.inverse, I1, [x, y])
    # not_fcompare
    if arg0.op in OPS_1 and arg1.op is ir.CONST and (arg1.type is I1) and (arg1.imm == -1):
        P = arg0.op
        c = arg0
        x = arg0.args[0]
        y = arg0.args[1]
        if len(c.users) == 1 and s.fn.fire("not_fcompare"):
            return s.emit(P.inverse, I1, [x, y])
    # not_extended
    if arg0.op is ir.ZEXT and arg0.args[0].type is I1 and (arg1.op is ir.CONST) and (arg1.imm == 1):
        c = arg0.args[0]
        if s.fn.fire("not_extended"):
            made1 = s.emit(ir.XOR, c.type, [c, s.fn.const(I1, -1)])
            return s.emit(ir.ZEXT, v.type, [made1])
    return None


def _or_2(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # both_zero
    if (
        arg0.op is ir.NE
        and arg0.args[0].type.is_int
        and (arg0.args[1].op is ir.CONST)
        and (arg0.args[1].imm == 0)
        and (arg1.op is ir.NE)
        and arg1.args[0].type.is_int
        and (arg1.args[1].op is ir.CONST)
        and (arg1.args[1].imm == 0)
    ):
        a = arg0
        x = arg0.args[0]
        b = arg1
        y = arg1.args[0]
        if (x.type.bits == y.type.bits and len(a.users) == 1 and (len(b.users) == 1)) and s.fn.fire(
            "both_zero"
        ):
            made1 = s.emit(ir.OR, x.type, [x, y])
            return s.emit(ir.NE, I1, [made1, s.fn.const(x.type, 0)])
    # both_zero
    if (
        arg0.op is ir.NE
        and arg0.args[0].type.is_int
        and (arg0.args[1].op is ir.CONST)
        and (arg0.args[1].imm == 0)
        and (arg1.op is ir.NE)
        and arg1.args[0].type.is_int
        and (arg1.args[1].op is ir.CONST)
        and (arg1.args[1].imm == 0)
    ):
        b = arg0
        y = arg0.args[0]
        a = arg1
        x = arg1.args[0]
        if (x.type.bits == y.type.bits and len(a.users) == 1 and (len(b.users) == 1)) and s.fn.fire(
            "both_zero"
        ):
            made1 = s.emit(ir.OR, x.type, [x, y])
            return s.emit(ir.NE, I1, [made1, s.fn.const(x.type, 0)])
    # both_zero
    if (
        arg0.op is ir.SLT
        and arg0.args[0].type.is_int
        and (arg0.args[1].op is ir.CONST)
        and (arg0.args[1].imm == 0)
        and (arg1.op is ir.SLT)
        and arg1.args[0].type.is_int
        and (arg1.args[1].op is ir.CONST)
        and (arg1.args[1].imm == 0)
    ):
        a = arg0
        x = arg0.args[0]
        b = arg1
        y = arg1.args[0]
        if (x.type.bits == y.type.bits and len(a.users) == 1 and (len(b.users) == 1)) and s.fn.fire(
            "both_zero"
        ):
            made1 = s.emit(ir.OR, x.type, [x, y])
            return s.emit(ir.SLT, I1, [made1, s.fn.const(x.type, 0)])
    # both_zero
    if (
        arg0.op is ir.SLT
        and arg0.args[0].type.is_int
        and (arg0.args[1].op is ir.CONST)
        and (arg0.args[1].imm == 0)
        and (arg1.op is ir.SLT)
        and arg1.args[0].type.is_int
        and (arg1.args[1].op is ir.CONST)
        and (arg1.args[1].imm == 0)
    ):
        b = arg0
        y = arg0.args[0]
        a = arg1
        x = arg1.args[0]
        if (x.type.bits == y.type.bits and len(a.users) == 1 and (len(b.users) == 1)) and s.fn.fire(
            "both_zero"
        ):
            made1 = s.emit(ir.OR, x.type, [x, y])
            return s.emit(ir.SLT, I1, [made1, s.fn.const(x.type, 0)])
    # out_of_range
    if (
        arg0.op is ir.SLT
        and arg0.args[0].type.is_int
        and (arg0.args[1].op is ir.CONST)
        and (arg1.op is ir.SGT)
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1].op is ir.CONST)
    ):
        a = arg0
        x = arg0.args[0]
        C = arg0.args[1].imm
        b = arg1
        D = arg1.args[1].imm
        if (C <= D and len(a.users) == 1 and (len(b.users) == 1)) and s.fn.fire("out_of_range"):
            made1 = s.emit(ir.ADD, x.type, [x, s.fn.const(x.type, -C)])
            return s.emit(ir.UGT, I1, [made1, s.fn.const(x.type, D - C)])
    # out_of_range
    if (
        arg0.op is ir.SGT
        and arg0.args[1].op is ir.CONST
        and (arg1.op is ir.SLT)
        and arg1.args[0].type.is_int
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1].op is ir.CONST)
    ):
        b = arg0
        x = arg0.args[0]
        D = arg0.args[1].imm
        a = arg1
        C = arg1.args[1].imm
        if (C <= D and len(a.users) == 1 and (len(b.users) == 1)) and s.fn.fire("out_of_range"):
            made1 = s.emit(ir.ADD, x.type, [x, s.fn.const(x.type, -C)])
            return s.emit(ir.UGT, I1, [made1, s.fn.const(x.type, D - C)])
    return None


def _rotate_const(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # rotate_const
    if (
        arg0.op is ir.SHL
        and arg0.args[1].op is ir.CONST
        and (arg1.op is ir.LSHR)
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1].op is ir.CONST)
    ):
        W = v.type.bits
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.args[1].imm
        if C + D == W and s.fn.fire("rotate_const"):
            return s.emit(ir.ROTL, x.type, [x, s.fn.const(x.type, C)])
    # rotate_const
    if (
        arg0.op is ir.LSHR
        and arg0.args[1].op is ir.CONST
        and (arg1.op is ir.SHL)
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1].op is ir.CONST)
    ):
        W = v.type.bits
        x = arg0.args[0]
        D = arg0.args[1].imm
        C = arg1.args[1].imm
        if C + D == W and s.fn.fire("rotate_const"):
            return s.emit(ir.ROTL, x.type, [x, s.fn.const(x.type, C)])
    return None


def _or_3(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # rotate_left
    if (
        arg0.op is ir.SHL
        and arg1.op is ir.LSHR
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1].op is ir.SUB)
        and (arg1.args[1].args[0].op is ir.CONST)
        and (arg1.args[1].args[1] is arg0.args[1])
    ):
        W = v.type.bits
        x = arg0.args[0]
        y = arg0.args[1]
        if arg1.args[1].args[0].imm == W and s.fn.fire("rotate_left"):
            return s.emit(ir.ROTL, x.type, [x, y])
    # rotate_left
    if (
        arg0.op is ir.LSHR
        and arg0.args[1].op is ir.SUB
        and (arg0.args[1].args[0].op is ir.CONST)
        and (arg1.op is ir.SHL)
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1] is arg0.args[1].args[1])
    ):
        W = v.type.bits
        x = arg0.args[0]
        y = arg0.args[1].args[1]
        if arg0.args[1].args[0].imm == W and s.fn.fire("rotate_left"):
            return s.emit(ir.ROTL, x.type, [x, y])
    # rotate_right
    if (
        arg0.op is ir.LSHR
        and arg1.op is ir.SHL
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1].op is ir.SUB)
        and (arg1.args[1].args[0].op is ir.CONST)
        and (arg1.args[1].args[1] is arg0.args[1])
    ):
        W = v.type.bits
        x = arg0.args[0]
        n = arg1.args[1]
        if arg1.args[1].args[0].imm == W and s.fn.fire("rotate_right"):
            return s.emit(ir.ROTL, x.type, [x, n])
    # rotate_right
    if (
        arg0.op is ir.SHL
        and arg0.args[1].op is ir.SUB
        and (arg0.args[1].args[0].op is ir.CONST)
        and (arg1.op is ir.LSHR)
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1] is arg0.args[1].args[1])
    ):
        W = v.type.bits
        x = arg0.args[0]
        n = arg0.args[1]
        if arg0.args[1].args[0].imm == W and s.fn.fire("rotate_right"):
            return s.emit(ir.ROTL, x.type, [x, n])
    # rotate_widened
    if (
        arg0.op is ir.SHL
        and arg0.args[1].op is ir.ZEXT
        and (arg0.args[1].args[0].type is I32)
        and (arg1.op is ir.LSHR)
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1].op is ir.ZEXT)
        and (arg1.args[1].args[0].op is ir.SUB)
        and (arg1.args[1].args[0].args[0].op is ir.CONST)
        and (arg1.args[1].args[0].args[1] is arg0.args[1].args[0])
    ):
        W = v.type.bits
        x = arg0.args[0]
        n = arg0.args[1]
        if arg1.args[1].args[0].args[0].imm == W and s.fn.fire("rotate_widened"):
            return s.emit(ir.ROTL, x.type, [x, n])
    # rotate_widened
    if (
        arg0.op is ir.LSHR
        and arg0.args[1].op is ir.ZEXT
        and (arg0.args[1].args[0].op is ir.SUB)
        and (arg0.args[1].args[0].args[0].op is ir.CONST)
        and (arg1.op is ir.SHL)
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1].op is ir.ZEXT)
        and (arg1.args[1].args[0].type is I32)
        and (arg1.args[1].args[0] is arg0.args[1].args[0].args[1])
    ):
        W = v.type.bits
        x = arg0.args[0]
        n = arg1.args[1]
        if arg0.args[1].args[0].args[0].imm == W and s.fn.fire("rotate_widened"):
            return s.emit(ir.ROTL, x.type, [x, n])
    # rotate_masked
    if (
        arg0.op is ir.SHL
        and arg0.args[1].op is ir.AND
        and (arg0.args[1].args[1].op is ir.CONST)
        and (arg1.op is ir.LSHR)
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1].op is ir.AND)
        and (arg1.args[1].args[0].op is ir.SUB)
        and (arg1.args[1].args[0].args[0].op is ir.CONST)
        and (arg1.args[1].args[0].args[0].imm == 0)
        and (arg1.args[1].args[0].args[1] is arg0.args[1].args[0])
        and (arg1.args[1].args[1].op is ir.CONST)
    ):
        W = v.type.bits
        x = arg0.args[0]
        y = arg0.args[1].args[0]
        if (
            arg0.args[1].args[1].imm == W - 1
            and arg1.args[1].args[1].imm == W - 1
            and s.fn.fire("rotate_masked")
        ):
            return s.emit(ir.ROTL, x.type, [x, y])
    # rotate_masked
    if (
        arg0.op is ir.LSHR
        and arg0.args[1].op is ir.AND
        and (arg0.args[1].args[0].op is ir.SUB)
        and (arg0.args[1].args[0].args[0].op is ir.CONST)
        and (arg0.args[1].args[0].args[0].imm == 0)
        and (arg0.args[1].args[1].op is ir.CONST)
        and (arg1.op is ir.SHL)
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1].op is ir.AND)
        and (arg1.args[1].args[0] is arg0.args[1].args[0].args[1])
        and (arg1.args[1].args[1].op is ir.CONST)
    ):
        W = v.type.bits
        x = arg0.args[0]
        y = arg0.args[1].args[0].args[1]
        if (
            arg0.args[1].args[1].imm == W - 1
            and arg1.args[1].args[1].imm == W - 1
            and s.fn.fire("rotate_masked")
        ):
            return s.emit(ir.ROTL, x.type, [x, y])
    # rotate_masked_right
    if (
        arg0.op is ir.LSHR
        and arg0.args[1].op is ir.AND
        and (arg0.args[1].args[1].op is ir.CONST)
        and (arg1.op is ir.SHL)
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1].op is ir.AND)
        and (arg1.args[1].args[0].op is ir.SUB)
        and (arg1.args[1].args[0].args[0].op is ir.CONST)
        and (arg1.args[1].args[0].args[0].imm == 0)
        and (arg1.args[1].args[0].args[1] is arg0.args[1].args[0])
        and (arg1.args[1].args[1].op is ir.CONST)
    ):
        W = v.type.bits
        x = arg0.args[0]
        n = arg1.args[1].args[0]
        if (
            arg0.args[1].args[1].imm == W - 1
            and arg1.args[1].args[1].imm == W - 1
            and s.fn.fire("rotate_masked_right")
        ):
            return s.emit(ir.ROTL, x.type, [x, n])
    # rotate_masked_right
    if (
        arg0.op is ir.SHL
        and arg0.args[1].op is ir.AND
        and (arg0.args[1].args[0].op is ir.SUB)
        and (arg0.args[1].args[0].args[0].op is ir.CONST)
        and (arg0.args[1].args[0].args[0].imm == 0)
        and (arg0.args[1].args[1].op is ir.CONST)
        and (arg1.op is ir.LSHR)
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1].op is ir.AND)
        and (arg1.args[1].args[0] is arg0.args[1].args[0].args[1])
        and (arg1.args[1].args[1].op is ir.CONST)
    ):
        W = v.type.bits
        x = arg0.args[0]
        n = arg0.args[1].args[0]
        if (
            arg0.args[1].args[1].imm == W - 1
            and arg1.args[1].args[1].imm == W - 1
            and s.fn.fire("rotate_masked_right")
        ):
            return s.emit(ir.ROTL, x.type, [x, n])
    return None


def _shift_zero(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # shift_zero
    if arg0.op is ir.CONST and arg0.imm == 0:
        if s.fn.fire("shift_zero"):
            return s.fn.const(v.type, 0)
    # shift_twice
    if (
        (arg0.op is ir.SHL or arg0.op is ir.LSHR or arg0.op is ir.ASHR)
        and arg0.op is v.op
        and (arg0.args[1].op is ir.CONST)
        and (arg1.op is ir.CONST)
    ):
        W = v.type.bits
        OP = v.op
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.imm
        if (C > 0 and D > 0 and (C + D < W)) and s.fn.fire("shift_twice"):
            return s.emit(OP, x.type, [x, s.fn.const(x.type, C + D)])
    return None


def _shl(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # shl_product
    if arg0.op is ir.MUL and arg0.args[1].op is ir.CONST and (arg1.op is ir.CONST):
        W = v.type.bits
        a = arg0
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.imm
        if (len(a.users) == 1 and 0 <= D < W) and s.fn.fire("shl_product"):
            return s.emit(ir.MUL, x.type, [x, s.fn.const(x.type, C << D)])
    # shl_sum
    if arg0.op is ir.ADD and arg0.args[1].op is ir.CONST and (arg1.op is ir.CONST):
        W = v.type.bits
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.imm
        if (W == 64 and 0 <= D < W and is_index(v)) and s.fn.fire("shl_sum"):
            made1 = s.emit(ir.SHL, x.type, [x, s.fn.const(x.type, D)])
            return s.emit(ir.ADD, x.type, [made1, s.fn.const(x.type, C << D)])
    # shl_back
    if (
        (arg0.op is ir.LSHR or arg0.op is ir.ASHR)
        and arg0.args[1].op is ir.CONST
        and (arg1.op is ir.CONST)
        and (arg1.imm == arg0.args[1].imm)
    ):
        W = v.type.bits
        x = arg0.args[0]
        C = arg0.args[1].imm
        if 0 <= C < W and s.fn.fire("shl_back"):
            return s.emit(ir.AND, x.type, [x, s.fn.const(x.type, -1 << C)])
    return None


def _lshr(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # lshr_back
    if (
        arg0.op is ir.SHL
        and arg0.args[1].op is ir.CONST
        and (arg1.op is ir.CONST)
        and (arg1.imm == arg0.args[1].imm)
    ):
        W = v.type.bits
        x = arg0.args[0]
        C = arg0.args[1].imm
        if 0 <= C < W and s.fn.fire("lshr_back"):
            return s.emit(ir.AND, x.type, [x, s.fn.const(x.type, unsigned(wrap(-1, W), W) >> C)])
    # lshr_all_out
    if arg1.op is ir.CONST:
        W = v.type.bits
        x = arg0
        C = arg1.imm
        if (0 <= C < W and possible_bits(x) >> C == 0) and s.fn.fire("lshr_all_out"):
            return s.fn.const(v.type, 0)
    return None


def _ashr(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # ashr_positive
    x = arg0
    y = arg1
    if possible_bits(x) >= 0 and s.fn.fire("ashr_positive"):
        return s.emit(ir.LSHR, x.type, [x, y])
    return None


def _extend_twice(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    # extend_twice
    if (arg0.op is ir.ZEXT or arg0.op is ir.SEXT) and arg0.op is v.op:
        OP = v.op
        x = arg0.args[0]
        if s.fn.fire("extend_twice"):
            return s.emit(OP, v.type, [x])
    return None


def _sext(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    # extend_sum
    if v.type is I64 and arg0.op is ir.ADD and (arg0.args[1].op is ir.CONST):
        a = arg0
        x = arg0.args[0]
        C = arg0.args[1].imm
        if (a.flags & NSW != 0 and is_index(v)) and s.fn.fire("extend_sum"):
            made1 = s.emit(ir.SEXT, v.type, [x])
            return s.emit(ir.ADD, v.type, [made1, s.fn.const(v.type, C)], NSW)
    # sext_positive
    x = arg0
    if possible_bits(x) >= 0 and s.fn.fire("sext_positive"):
        return s.emit(ir.ZEXT, v.type, [x])
    return None


def _zext(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    # extend_unsigned
    if v.type is I64 and arg0.op is ir.ADD and (arg0.args[1].op is ir.CONST):
        a = arg0
        x = arg0.args[0]
        C = arg0.args[1].imm
        if (a.flags & NUW != 0 and C > 0 and is_index(v)) and s.fn.fire("extend_unsigned"):
            made1 = s.emit(ir.ZEXT, v.type, [x])
            return s.emit(ir.ADD, v.type, [made1, s.fn.const(v.type, C)], NSW)
    # zext_truncated
    if arg0.op is ir.TRUNC:
        W = v.type.bits
        t = arg0
        x = arg0.args[0]
        if (x.type.bits == W and possible_bits(x) >> t.type.bits == 0) and s.fn.fire("zext_truncated"):
            return x
    # zext_masked
    if arg0.op is ir.AND and arg0.args[0].op is ir.TRUNC and (arg0.args[1].op is ir.CONST):
        W = v.type.bits
        a = arg0
        x = arg0.args[0].args[0]
        C = arg0.args[1].imm
        if (len(a.users) == 1 and x.type.bits == W and (C >= 0)) and s.fn.fire("zext_masked"):
            return s.emit(ir.AND, x.type, [x, s.fn.const(x.type, C)])
    return None


def _trunc(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    # trunc_twice
    if arg0.op is ir.TRUNC:
        x = arg0.args[0]
        if s.fn.fire("trunc_twice"):
            return s.emit(ir.TRUNC, v.type, [x])
    # trunc_back
    if arg0.op is ir.ZEXT or arg0.op is ir.SEXT:
        W = v.type.bits
        x = arg0.args[0]
        if x.type.bits == W and s.fn.fire("trunc_back"):
            return x
    # trunc_further
    if arg0.op is ir.ZEXT or arg0.op is ir.SEXT:
        W = v.type.bits
        x = arg0.args[0]
        if x.type.bits > W and s.fn.fire("trunc_further"):
            return s.emit(ir.TRUNC, v.type, [x])
    # trunc_partly
    if arg0.op is ir.ZEXT or arg0.op is ir.SEXT:
        W = v.type.bits
        OP = arg0.op
        x = arg0.args[0]
        if x.type.bits < W and s.fn.fire("trunc_partly"):
            return s.emit(OP, v.type, [x])
    # trunc_masked
    if arg0.op is ir.AND and arg0.args[1].op is ir.CONST:
        W = v.type.bits
        x = arg0.args[0]
        C = arg0.args[1].imm
        if wrap(C, W) == -1 and s.fn.fire("trunc_masked"):
            return s.emit(ir.TRUNC, v.type, [x])
    return None


def _resize_choice(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    # resize_choice
    if arg0.op is ir.SELECT and arg0.args[1].op is ir.CONST and (arg0.args[2].op is ir.CONST):
        OP = v.op
        a = arg0
        c = arg0.args[0]
        k = arg0.args[1]
        n = arg0.args[2]
        if len(a.users) == 1 and s.fn.fire("resize_choice"):
            made1 = s.emit(OP, v.type, [k])
            made2 = s.emit(OP, v.type, [n])
            return s.emit(ir.SELECT, v.type, [c, made1, made2])
    return None


def _trunc_2(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    # narrow
    if arg0.op in OPS_2:
        W = v.type.bits
        OP = arg0.op
        a = arg0
        x = arg0.args[0]
        y = arg0.args[1]
        if (len(a.users) == 1 and (sheds(x, W) or sheds(y, W))) and s.fn.fire("narrow"):
            made1 = s.emit(ir.TRUNC, v.type, [x])
            made2 = s.emit(ir.TRUNC, v.type, [y])
            return s.emit(OP, v.type, [made1, made2])
    # narrow
    if arg0.op in OPS_3:
        W = v.type.bits
        OP = arg0.op
        a = arg0
        y = arg0.args[0]
        x = arg0.args[1]
        if (len(a.users) == 1 and (sheds(x, W) or sheds(y, W))) and s.fn.fire("narrow"):
            made1 = s.emit(ir.TRUNC, v.type, [x])
            made2 = s.emit(ir.TRUNC, v.type, [y])
            return s.emit(OP, v.type, [made1, made2])
    # narrow_const
    if v.type is I32 and arg0.op in OPS_4 and (arg0.args[1].op is ir.CONST):
        OP = arg0.op
        a = arg0
        x = arg0.args[0]
        C = arg0.args[1].imm
        if len(a.users) == 1 and s.fn.fire("narrow_const"):
            made1 = s.emit(ir.TRUNC, v.type, [x])
            return s.emit(OP, v.type, [made1, s.fn.const(v.type, C)])
    # narrow_shl
    if arg0.op is ir.SHL and arg0.args[1].op is ir.CONST:
        W = v.type.bits
        a = arg0
        x = arg0.args[0]
        C = arg0.args[1].imm
        if (len(a.users) == 1 and 0 <= C < W and sheds(x, W)) and s.fn.fire("narrow_shl"):
            made1 = s.emit(ir.TRUNC, v.type, [x])
            return s.emit(ir.SHL, v.type, [made1, s.fn.const(v.type, C)])
    # narrow_choice
    if arg0.op is ir.SELECT:
        W = v.type.bits
        a = arg0
        c = arg0.args[0]
        x = arg0.args[1]
        y = arg0.args[2]
        if (len(a.users) == 1 and (sheds(x, W) or sheds(y, W))) and s.fn.fire("narrow_choice"):
            made1 = s.emit(ir.TRUNC, v.type, [x])
            made2 = s.emit(ir.TRUNC, v.type, [y])
            return s.emit(ir.SELECT, v.type, [c, made1, made2])
    return None


def _compare_same(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # compare_same
    if arg1 is arg0:
        if s.fn.fire("compare_same"):
            return s.fn.const(I1, -1)
    return None


def _compare_differs(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # compare_differs
    if arg1 is arg0:
        if s.fn.fire("compare_differs"):
            return s.fn.const(I1, 0)
    return None


def _sle(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # sle_const
    if arg1.op is ir.CONST:
        W = arg0.type.bits
        x = arg0
        C = arg1.imm
        if fits_signed(C + 1, W) and s.fn.fire("sle_const"):
            return s.emit(ir.SLT, I1, [x, s.fn.const(x.type, C + 1)])
    return None


def _sge(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # sge_const
    if arg1.op is ir.CONST:
        W = arg0.type.bits
        x = arg0
        C = arg1.imm
        if fits_signed(C - 1, W) and s.fn.fire("sge_const"):
            return s.emit(ir.SGT, I1, [x, s.fn.const(x.type, C - 1)])
    return None


def _ule(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # ule_const
    if arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if C != -1 and s.fn.fire("ule_const"):
            return s.emit(ir.ULT, I1, [x, s.fn.const(x.type, C + 1)])
    return None


def _uge(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # uge_const
    if arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if C != 0 and s.fn.fire("uge_const"):
            return s.emit(ir.UGT, I1, [x, s.fn.const(x.type, C - 1)])
    # uge_zero
    if arg1.op is ir.CONST and arg1.imm == 0:
        if s.fn.fire("uge_zero"):
            return s.fn.const(I1, -1)
    return None


def _ult(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # ult_zero
    if arg1.op is ir.CONST and arg1.imm == 0:
        if s.fn.fire("ult_zero"):
            return s.fn.const(I1, 0)
    # ult_one
    if arg1.op is ir.CONST and arg1.imm == 1:
        x = arg0
        if s.fn.fire("ult_one"):
            return s.emit(ir.EQ, I1, [x, s.fn.const(x.type, 0)])
    return None


def _ugt(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # ugt_zero
    if arg1.op is ir.CONST and arg1.imm == 0:
        x = arg0
        if s.fn.fire("ugt_zero"):
            return s.emit(ir.NE, I1, [x, s.fn.const(x.type, 0)])
    return None


def _always_below(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # always_below
    if arg0.type.is_int and arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if 0 <= possible_bits(x) < C and s.fn.fire("always_below"):
            return s.fn.const(I1, -1)
    return None


def _never_above(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # never_above
    if arg0.type.is_int and arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if 0 <= possible_bits(x) <= C and s.fn.fire("never_above"):
            return s.fn.const(I1, 0)
    return None


def _slt(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # never_negative
    if arg0.type.is_int and arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if (C <= 0 and possible_bits(x) >= 0) and s.fn.fire("never_negative"):
            return s.fn.const(I1, 0)
    # zext_signed
    if arg0.op is ir.ZEXT and arg1.op is ir.CONST:
        x = arg0.args[0]
        C = arg1.imm
        if C >> x.type.bits == 0 and s.fn.fire("zext_signed"):
            return s.emit(ir.ULT, I1, [x, s.fn.const(x.type, C)])
    return None


def _sgt(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # always_positive
    if arg0.type.is_int and arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if (C < 0 and possible_bits(x) >= 0) and s.fn.fire("always_positive"):
            return s.fn.const(I1, -1)
    # zext_signed
    if arg0.op is ir.ZEXT and arg1.op is ir.CONST:
        x = arg0.args[0]
        C = arg1.imm
        if C >> x.type.bits == 0 and s.fn.fire("zext_signed"):
            return s.emit(ir.UGT, I1, [x, s.fn.const(x.type, C)])
    return None


def _eq(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # never_equal
    if arg0.type.is_int and arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if (C != 0 and C & ~possible_bits(x) != 0) and s.fn.fire("never_equal"):
            return s.fn.const(I1, 0)
    # bool_is_true
    if arg0.type is I1 and arg1.op is ir.CONST and (arg1.type is I1) and (arg1.imm == -1):
        c = arg0
        if s.fn.fire("bool_is_true"):
            return c
    # bool_is_false
    if arg0.type is I1 and arg1.op is ir.CONST and (arg1.type is I1) and (arg1.imm == 0):
        c = arg0
        if s.fn.fire("bool_is_false"):
            return s.emit(ir.XOR, c.type, [c, s.fn.const(I1, -1)])
    # slot_not_null
    if arg0.op is ir.SLOT and arg1.op is ir.CONST and (arg1.imm == 0):
        if s.fn.fire("slot_not_null"):
            return s.fn.const(I1, 0)
    return None


def _ne(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # never_equal
    if arg0.type.is_int and arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if (C != 0 and C & ~possible_bits(x) != 0) and s.fn.fire("never_equal"):
            return s.fn.const(I1, -1)
    # bool_is_true
    if arg0.type is I1 and arg1.op is ir.CONST and (arg1.type is I1) and (arg1.imm == 0):
        c = arg0
        if s.fn.fire("bool_is_true"):
            return c
    # bool_is_false
    if arg0.type is I1 and arg1.op is ir.CONST and (arg1.type is I1) and (arg1.imm == -1):
        c = arg0
        if s.fn.fire("bool_is_false"):
            return s.emit(ir.XOR, c.type, [c, s.fn.const(I1, -1)])
    # slot_not_null
    if arg0.op is ir.SLOT and arg1.op is ir.CONST and (arg1.imm == 0):
        if s.fn.fire("slot_not_null"):
            return s.fn.const(I1, -1)
    return None


def _zext_const(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # zext_const
    if arg0.op is ir.ZEXT and arg1.op is ir.CONST:
        P = v.op
        x = arg0.args[0]
        C = arg1.imm
        if C >> x.type.bits == 0 and s.fn.fire("zext_const"):
            return s.emit(P, I1, [x, s.fn.const(x.type, C)])
    return None


def _sext_const(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # sext_const
    if arg0.op is ir.SEXT and arg1.op is ir.CONST:
        P = v.op
        x = arg0.args[0]
        C = arg1.imm
        if fits_signed(C, x.type.bits) and s.fn.fire("sext_const"):
            return s.emit(P, I1, [x, s.fn.const(x.type, C)])
    return None


def _sext_both(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # sext_both
    if arg0.op is ir.SEXT and arg1.op is ir.SEXT:
        P = v.op
        x = arg0.args[0]
        y = arg1.args[0]
        if (x.type.bits == y.type.bits and x.type.bits == 32) and s.fn.fire("sext_both"):
            return s.emit(P, I1, [x, y])
    return None


def _sext_both_2(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # sext_both
    if arg0.op is ir.SEXT and arg1.op is ir.SEXT:
        P = v.op
        y = arg0.args[0]
        x = arg1.args[0]
        if (x.type.bits == y.type.bits and x.type.bits == 32) and s.fn.fire("sext_both"):
            return s.emit(P, I1, [x, y])
    # equal_extended
    if (
        (arg0.op is ir.ZEXT or arg0.op is ir.SEXT)
        and (arg1.op is ir.ZEXT or arg1.op is ir.SEXT)
        and (arg1.op is arg0.op)
    ):
        P = v.op
        x = arg0.args[0]
        y = arg1.args[0]
        if x.type.bits == y.type.bits and s.fn.fire("equal_extended"):
            return s.emit(P, I1, [x, y])
    # equal_extended
    if (
        (arg0.op is ir.ZEXT or arg0.op is ir.SEXT)
        and (arg1.op is ir.ZEXT or arg1.op is ir.SEXT)
        and (arg1.op is arg0.op)
    ):
        P = v.op
        y = arg0.args[0]
        x = arg1.args[0]
        if x.type.bits == y.type.bits and s.fn.fire("equal_extended"):
            return s.emit(P, I1, [x, y])
    # equal_sum
    if arg0.op is ir.ADD and arg0.args[1].op is ir.CONST and (arg1.op is ir.CONST):
        P = v.op
        a = arg0
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.imm
        if len(a.users) == 1 and s.fn.fire("equal_sum"):
            return s.emit(P, I1, [x, s.fn.const(x.type, D - C)])
    # equal_flipped
    if arg0.op is ir.XOR and arg0.args[1].op is ir.CONST and (arg1.op is ir.CONST):
        P = v.op
        a = arg0
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.imm
        if len(a.users) == 1 and s.fn.fire("equal_flipped"):
            return s.emit(P, I1, [x, s.fn.const(x.type, C ^ D)])
    # equal_difference
    if (arg0.op is ir.SUB or arg0.op is ir.XOR) and arg1.op is ir.CONST and (arg1.imm == 0):
        P = v.op
        a = arg0
        x = arg0.args[0]
        y = arg0.args[1]
        if len(a.users) == 1 and s.fn.fire("equal_difference"):
            return s.emit(P, I1, [x, y])
    # equal_bit
    if (
        arg0.op is ir.AND
        and arg0.args[1].op is ir.CONST
        and (arg1.op is ir.CONST)
        and (arg1.imm == arg0.args[1].imm)
    ):
        P = v.op
        a = arg0
        C = arg0.args[1].imm
        if is_pow2(unsigned(C, arg0.args[1].type.bits)) and s.fn.fire("equal_bit"):
            return s.emit(P.inverse, I1, [a, s.fn.const(a.type, 0)])
    # equal_remainder
    if arg0.op is ir.SREM and arg0.args[1].op is ir.CONST and (arg1.op is ir.CONST) and (arg1.imm == 0):
        P = v.op
        x = arg0.args[0]
        C = arg0.args[1].imm
        if is_pow2(C) and s.fn.fire("equal_remainder"):
            made1 = s.emit(ir.AND, x.type, [x, s.fn.const(x.type, C - 1)])
            return s.emit(P, I1, [made1, s.fn.const(x.type, 0)])
    # equal_shifted
    if (
        arg0.op is ir.AND
        and arg0.args[0].op is ir.LSHR
        and (arg0.args[0].args[1].op is ir.CONST)
        and (arg0.args[1].op is ir.CONST)
        and (arg1.op is ir.CONST)
        and (arg1.imm == 0)
    ):
        P = v.op
        a = arg0
        b = arg0.args[0]
        x = arg0.args[0].args[0]
        C = arg0.args[0].args[1].imm
        D = arg0.args[1].imm
        if (
            len(a.users) == 1
            and len(b.users) == 1
            and (0 <= C < x.type.bits)
            and (D > 0)
            and fits_signed(D << C, 32)
        ) and s.fn.fire("equal_shifted"):
            made1 = s.emit(ir.AND, x.type, [x, s.fn.const(x.type, D << C)])
            return s.emit(P, I1, [made1, s.fn.const(x.type, 0)])
    return None


def _against_own_sum(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # against_own_sum
    if arg1.op is ir.ADD and arg1.args[0] is arg0:
        P = v.op
        a = arg1
        y = arg1.args[1]
        if a.flags & NSW != 0 and s.fn.fire("against_own_sum"):
            return s.emit(P, I1, [s.fn.const(y.type, 0), y])
    # against_own_sum
    if arg1.op is ir.ADD and arg1.args[1] is arg0:
        P = v.op
        a = arg1
        y = arg1.args[0]
        if a.flags & NSW != 0 and s.fn.fire("against_own_sum"):
            return s.emit(P, I1, [s.fn.const(y.type, 0), y])
    return None


def _eq_2(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # shifted_out
    if arg0.op is ir.LSHR and arg0.args[1].op is ir.CONST and (arg1.op is ir.CONST) and (arg1.imm == 0):
        a = arg0
        x = arg0.args[0]
        C = arg0.args[1].imm
        if (len(a.users) == 1 and 0 <= C < x.type.bits and (C < 31)) and s.fn.fire("shifted_out"):
            return s.emit(ir.ULT, I1, [x, s.fn.const(x.type, 1 << C)])
    return None


def _ne_2(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # shifted_partly
    if arg0.op is ir.LSHR and arg0.args[1].op is ir.CONST and (arg1.op is ir.CONST) and (arg1.imm == 0):
        a = arg0
        x = arg0.args[0]
        C = arg0.args[1].imm
        if (len(a.users) == 1 and 0 <= C < x.type.bits and (C < 31)) and s.fn.fire("shifted_partly"):
            return s.emit(ir.UGE, I1, [x, s.fn.const(x.type, 1 << C)])
    return None


def _order_of_sum(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # order_of_sum
    if arg0.op is ir.ADD and arg0.args[1].op is ir.CONST and (arg1.op is ir.CONST):
        P = v.op
        a = arg0
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.imm
        if (len(a.users) == 1 and a.flags & NSW != 0 and fits_signed(D - C, x.type.bits)) and s.fn.fire(
            "order_of_sum"
        ):
            return s.emit(P, I1, [x, s.fn.const(x.type, D - C)])
    # order_of_difference
    if arg0.op is ir.SUB and arg1.op is ir.CONST and (arg1.imm == 0):
        P = v.op
        a = arg0
        x = arg0.args[0]
        y = arg0.args[1]
        if (len(a.users) == 1 and a.flags & NSW != 0) and s.fn.fire("order_of_difference"):
            return s.emit(P, I1, [x, y])
    return None


def _equal_choice(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # equal_choice
    if (
        arg0.op is ir.SELECT
        and arg0.args[1].op is ir.CONST
        and (arg0.args[2].op is ir.CONST)
        and (arg1.op is ir.CONST)
    ):
        P = v.op
        c = arg0.args[0]
        C = arg0.args[1].imm
        D = arg0.args[2].imm
        E = arg1.imm
        if s.fn.fire("equal_choice"):
            made1 = s.fn.const(I64, C)
            made2 = s.emit(P, I1, [made1, s.fn.const(I64, E)])
            made3 = s.fn.const(I64, D)
            made4 = s.emit(P, I1, [made3, s.fn.const(I64, E)])
            return s.emit(ir.SELECT, I1, [c, made2, made4])
    return None


def _select(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    arg2 = v.args[2]
    # select_same
    if arg2 is arg1:
        x = arg1
        if s.fn.fire("select_same"):
            return x
    # select_not
    if (
        arg0.op is ir.XOR
        and arg0.args[1].op is ir.CONST
        and (arg0.args[1].type is I1)
        and (arg0.args[1].imm == -1)
    ):
        c = arg0.args[0]
        x = arg1
        y = arg2
        if s.fn.fire("select_not"):
            return s.emit(ir.SELECT, y.type, [c, y, x])
    # select_bool
    if (
        arg1.op is ir.CONST
        and arg1.type is I1
        and (arg1.imm == -1)
        and (arg2.op is ir.CONST)
        and (arg2.type is I1)
        and (arg2.imm == 0)
    ):
        c = arg0
        if s.fn.fire("select_bool"):
            return c
    # select_bool_not
    if (
        arg1.op is ir.CONST
        and arg1.type is I1
        and (arg1.imm == 0)
        and (arg2.op is ir.CONST)
        and (arg2.type is I1)
        and (arg2.imm == -1)
    ):
        c = arg0
        if s.fn.fire("select_bool_not"):
            return s.emit(ir.XOR, c.type, [c, s.fn.const(I1, -1)])
    # select_one
    if (
        v.type.is_int
        and arg1.op is ir.CONST
        and (arg1.imm == 1)
        and (arg2.op is ir.CONST)
        and (arg2.imm == 0)
    ):
        c = arg0
        if s.fn.fire("select_one"):
            return s.emit(ir.ZEXT, v.type, [c])
    # select_one_not
    if (
        v.type.is_int
        and arg1.op is ir.CONST
        and (arg1.imm == 0)
        and (arg2.op is ir.CONST)
        and (arg2.imm == 1)
    ):
        c = arg0
        if s.fn.fire("select_one_not"):
            made1 = s.emit(ir.XOR, c.type, [c, s.fn.const(I1, -1)])
            return s.emit(ir.ZEXT, v.type, [made1])
    # select_mask
    if (
        v.type.is_int
        and arg1.op is ir.CONST
        and (arg1.imm == -1)
        and (arg2.op is ir.CONST)
        and (arg2.imm == 0)
    ):
        W = v.type.bits
        c = arg0
        if W > 1 and s.fn.fire("select_mask"):
            return s.emit(ir.SEXT, v.type, [c])
    # select_step
    if (
        arg1.op is ir.ADD
        and arg1.args[1].op is ir.CONST
        and (arg1.args[1].imm == 1)
        and (arg2 is arg1.args[0])
    ):
        c = arg0
        a = arg1
        x = arg1.args[0]
        if len(a.users) == 1 and s.fn.fire("select_step"):
            made1 = s.emit(ir.ZEXT, x.type, [c])
            return s.emit(ir.ADD, x.type, [x, made1])
    # select_step_down
    if (
        arg1.op is ir.ADD
        and arg1.args[1].op is ir.CONST
        and (arg1.args[1].imm == -1)
        and (arg2 is arg1.args[0])
    ):
        W = v.type.bits
        c = arg0
        a = arg1
        x = arg1.args[0]
        if (len(a.users) == 1 and W > 1) and s.fn.fire("select_step_down"):
            made1 = s.emit(ir.ZEXT, x.type, [c])
            return s.emit(ir.SUB, x.type, [x, made1])
    # select_again
    if arg1.op is ir.SELECT and arg1.args[0] is arg0:
        c = arg0
        x = arg1.args[1]
        y = arg2
        if s.fn.fire("select_again"):
            return s.emit(ir.SELECT, x.type, [c, x, y])
    # select_again_not
    if arg2.op is ir.SELECT and arg2.args[0] is arg0:
        c = arg0
        x = arg1
        y = arg2.args[2]
        if s.fn.fire("select_again_not"):
            return s.emit(ir.SELECT, x.type, [c, x, y])
    # select_both
    if (
        arg0.op in OPS_5
        and arg0.args[0].type.is_int
        and (arg0.args[1].op is ir.CONST)
        and (arg1.op in OPS_5)
        and (arg1.args[0] is arg0.args[0])
        and (arg1.args[1].op is ir.CONST)
        and (arg2.op is ir.CONST)
        and (arg2.type is I1)
        and (arg2.imm == 0)
    ):
        a = arg0
        b = arg1
        if s.fn.fire("select_both"):
            return s.emit(ir.AND, a.type, [a, b])
    # select_either
    if (
        arg0.op in OPS_5
        and arg0.args[0].type.is_int
        and (arg0.args[1].op is ir.CONST)
        and (arg1.op is ir.CONST)
        and (arg1.type is I1)
        and (arg1.imm == -1)
        and (arg2.op in OPS_5)
        and (arg2.args[0] is arg0.args[0])
        and (arg2.args[1].op is ir.CONST)
    ):
        a = arg0
        b = arg2
        if s.fn.fire("select_either"):
            return s.emit(ir.OR, a.type, [a, b])
    # select_equal
    if v.type.is_int and arg0.op is ir.EQ and (arg1 is arg0.args[0]) and (arg2 is arg0.args[1]):
        y = arg0.args[1]
        if s.fn.fire("select_equal"):
            return y
    # select_equal
    if v.type.is_int and arg0.op is ir.EQ and (arg1 is arg0.args[1]) and (arg2 is arg0.args[0]):
        y = arg0.args[0]
        if s.fn.fire("select_equal"):
            return y
    # select_unequal
    if v.type.is_int and arg0.op is ir.NE and (arg1 is arg0.args[0]) and (arg2 is arg0.args[1]):
        x = arg0.args[0]
        if s.fn.fire("select_unequal"):
            return x
    # select_unequal
    if v.type.is_int and arg0.op is ir.NE and (arg1 is arg0.args[1]) and (arg2 is arg0.args[0]):
        x = arg0.args[1]
        if s.fn.fire("select_unequal"):
            return x
    # min_max
    if v.type.is_int and arg0.op is ir.SLT and (arg1 is arg0.args[0]) and (arg2 is arg0.args[1]):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("min_max"):
            return s.emit(ir.SMIN, x.type, [x, y])
    # min_max
    if v.type.is_int and arg0.op is ir.SLE and (arg1 is arg0.args[0]) and (arg2 is arg0.args[1]):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("min_max"):
            return s.emit(ir.SMIN, x.type, [x, y])
    # min_max
    if v.type.is_int and arg0.op is ir.SGT and (arg1 is arg0.args[0]) and (arg2 is arg0.args[1]):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("min_max"):
            return s.emit(ir.SMAX, x.type, [x, y])
    # min_max
    if v.type.is_int and arg0.op is ir.SGE and (arg1 is arg0.args[0]) and (arg2 is arg0.args[1]):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("min_max"):
            return s.emit(ir.SMAX, x.type, [x, y])
    # min_max
    if v.type.is_int and arg0.op is ir.ULT and (arg1 is arg0.args[0]) and (arg2 is arg0.args[1]):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("min_max"):
            return s.emit(ir.UMIN, x.type, [x, y])
    # min_max
    if v.type.is_int and arg0.op is ir.ULE and (arg1 is arg0.args[0]) and (arg2 is arg0.args[1]):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("min_max"):
            return s.emit(ir.UMIN, x.type, [x, y])
    # min_max
    if v.type.is_int and arg0.op is ir.UGT and (arg1 is arg0.args[0]) and (arg2 is arg0.args[1]):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("min_max"):
            return s.emit(ir.UMAX, x.type, [x, y])
    # min_max
    if v.type.is_int and arg0.op is ir.UGE and (arg1 is arg0.args[0]) and (arg2 is arg0.args[1]):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("min_max"):
            return s.emit(ir.UMAX, x.type, [x, y])
    # max_min
    if v.type.is_int and arg0.op is ir.SLT and (arg1 is arg0.args[1]) and (arg2 is arg0.args[0]):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("max_min"):
            return s.emit(ir.SMAX, x.type, [x, y])
    # max_min
    if v.type.is_int and arg0.op is ir.SLE and (arg1 is arg0.args[1]) and (arg2 is arg0.args[0]):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("max_min"):
            return s.emit(ir.SMAX, x.type, [x, y])
    # max_min
    if v.type.is_int and arg0.op is ir.SGT and (arg1 is arg0.args[1]) and (arg2 is arg0.args[0]):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("max_min"):
            return s.emit(ir.SMIN, x.type, [x, y])
    # max_min
    if v.type.is_int and arg0.op is ir.SGE and (arg1 is arg0.args[1]) and (arg2 is arg0.args[0]):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("max_min"):
            return s.emit(ir.SMIN, x.type, [x, y])
    # max_min
    if v.type.is_int and arg0.op is ir.ULT and (arg1 is arg0.args[1]) and (arg2 is arg0.args[0]):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("max_min"):
            return s.emit(ir.UMAX, x.type, [x, y])
    # max_min
    if v.type.is_int and arg0.op is ir.ULE and (arg1 is arg0.args[1]) and (arg2 is arg0.args[0]):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("max_min"):
            return s.emit(ir.UMAX, x.type, [x, y])
    # max_min
    if v.type.is_int and arg0.op is ir.UGT and (arg1 is arg0.args[1]) and (arg2 is arg0.args[0]):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("max_min"):
            return s.emit(ir.UMIN, x.type, [x, y])
    # max_min
    if v.type.is_int and arg0.op is ir.UGE and (arg1 is arg0.args[1]) and (arg2 is arg0.args[0]):
        x = arg0.args[0]
        y = arg0.args[1]
        if s.fn.fire("max_min"):
            return s.emit(ir.UMIN, x.type, [x, y])
    # min_off_by_one
    if (
        v.type.is_int
        and arg0.op is ir.SLT
        and (arg0.args[1].op is ir.CONST)
        and (arg1 is arg0.args[0])
        and (arg2.op is ir.CONST)
    ):
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg2.imm
        if D == C - 1 and s.fn.fire("min_off_by_one"):
            return s.emit(ir.SMIN, x.type, [x, s.fn.const(x.type, D)])
    # max_off_by_one
    if (
        v.type.is_int
        and arg0.op is ir.SGT
        and (arg0.args[1].op is ir.CONST)
        and (arg1 is arg0.args[0])
        and (arg2.op is ir.CONST)
    ):
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg2.imm
        if D == C + 1 and s.fn.fire("max_off_by_one"):
            return s.emit(ir.SMAX, x.type, [x, s.fn.const(x.type, D)])
    # floor_off_by_one
    if (
        v.type.is_int
        and arg0.op is ir.SLT
        and (arg0.args[1].op is ir.CONST)
        and (arg1.op is ir.CONST)
        and (arg2 is arg0.args[0])
    ):
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.imm
        if D == C - 1 and s.fn.fire("floor_off_by_one"):
            return s.emit(ir.SMAX, x.type, [x, s.fn.const(x.type, D)])
    # cap_off_by_one
    if (
        v.type.is_int
        and arg0.op is ir.SGT
        and (arg0.args[1].op is ir.CONST)
        and (arg1.op is ir.CONST)
        and (arg2 is arg0.args[0])
    ):
        x = arg0.args[0]
        C = arg0.args[1].imm
        D = arg1.imm
        if D == C + 1 and s.fn.fire("cap_off_by_one"):
            return s.emit(ir.SMIN, x.type, [x, s.fn.const(x.type, D)])
    # abs_if_negative
    if (
        arg0.op is ir.SLT
        and arg0.args[1].op is ir.CONST
        and (arg1.op is ir.SUB)
        and (arg1.args[0].op is ir.CONST)
        and (arg1.args[0].imm == 0)
        and (arg1.args[1] is arg0.args[0])
        and (arg2 is arg0.args[0])
    ):
        x = arg0.args[0]
        C = arg0.args[1].imm
        if (C == 0 or C == 1) and s.fn.fire("abs_if_negative"):
            return s.emit(ir.ABS, x.type, [x])
    # abs_if_positive
    if (
        arg0.op is ir.SGT
        and arg0.args[1].op is ir.CONST
        and (arg1 is arg0.args[0])
        and (arg2.op is ir.SUB)
        and (arg2.args[0].op is ir.CONST)
        and (arg2.args[0].imm == 0)
        and (arg2.args[1] is arg0.args[0])
    ):
        x = arg0.args[0]
        C = arg0.args[1].imm
        if (C == 0 or C == -1) and s.fn.fire("abs_if_positive"):
            return s.emit(ir.ABS, x.type, [x])
    return None


def _fadd(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # fadd_zero
    if arg1.op is ir.CONST and arg1.imm == (-2147483648 if arg1.type is F32 else -9223372036854775808):
        x = arg0
        if s.fn.fire("fadd_zero"):
            return x
    # fadd_negation
    if arg1.op is ir.FNEG:
        x = arg0
        y = arg1.args[0]
        if s.fn.fire("fadd_negation"):
            return s.emit(ir.FSUB, x.type, [x, y])
    # fadd_negation
    if arg0.op is ir.FNEG:
        y = arg0.args[0]
        x = arg1
        if s.fn.fire("fadd_negation"):
            return s.emit(ir.FSUB, x.type, [x, y])
    return None


def _fsub(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # fsub_zero
    if arg1.op is ir.CONST and arg1.imm == 0:
        x = arg0
        if s.fn.fire("fsub_zero"):
            return x
    # fsub_negation
    if arg1.op is ir.FNEG:
        x = arg0
        y = arg1.args[0]
        if s.fn.fire("fsub_negation"):
            return s.emit(ir.FADD, x.type, [x, y])
    return None


def _fmul_one(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # fmul_one
    if arg1.op is ir.CONST and arg1.imm == (1065353216 if arg1.type is F32 else 4607182418800017408):
        x = arg0
        if s.fn.fire("fmul_one"):
            return x
    return None


def _fmul(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # fmul_two
    if arg1.op is ir.CONST and arg1.imm == (1073741824 if arg1.type is F32 else 4611686018427387904):
        x = arg0
        if s.fn.fire("fmul_two"):
            return s.emit(ir.FADD, x.type, [x, x])
    return None


def _fdiv(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # fdiv_pow2
    if arg1.op is ir.CONST:
        x = arg0
        C = arg1.imm
        if has_exact_reciprocal(C, v.type) and s.fn.fire("fdiv_pow2"):
            return s.emit(ir.FMUL, x.type, [x, s.fn.const(x.type, reciprocal(C, v.type))])
    return None


def _fneg(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    # fneg_twice
    if arg0.op is ir.FNEG:
        x = arg0.args[0]
        if s.fn.fire("fneg_twice"):
            return x
    return None


def _fabs(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    # fabs_of_sign
    if arg0.op is ir.FNEG or arg0.op is ir.FABS:
        x = arg0.args[0]
        if s.fn.fire("fabs_of_sign"):
            return s.emit(ir.FABS, x.type, [x])
    return None


def _fptrunc(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    # fptrunc_back
    if arg0.op is ir.FPEXT:
        x = arg0.args[0]
        if s.fn.fire("fptrunc_back"):
            return x
    # narrow_floats
    if arg0.op in OPS_6 and arg0.args[0].op is ir.FPEXT and (arg0.args[1].op is ir.FPEXT):
        OP = arg0.op
        a = arg0
        x = arg0.args[0].args[0]
        y = arg0.args[1].args[0]
        if len(a.users) == 1 and s.fn.fire("narrow_floats"):
            return s.emit(OP, x.type, [x, y])
    # narrow_floats
    if (
        (arg0.op is ir.FADD or arg0.op is ir.FMUL)
        and arg0.args[0].op is ir.FPEXT
        and (arg0.args[1].op is ir.FPEXT)
    ):
        OP = arg0.op
        a = arg0
        y = arg0.args[0].args[0]
        x = arg0.args[1].args[0]
        if len(a.users) == 1 and s.fn.fire("narrow_floats"):
            return s.emit(OP, x.type, [x, y])
    # narrow_by_const
    if arg0.op in OPS_6 and arg0.args[0].op is ir.FPEXT and (arg0.args[1].op is ir.CONST):
        OP = arg0.op
        a = arg0
        x = arg0.args[0].args[0]
        C = arg0.args[1].imm
        if (len(a.users) == 1 and narrows_exactly(C)) and s.fn.fire("narrow_by_const"):
            return s.emit(OP, x.type, [x, s.fn.const(x.type, narrowed(C))])
    # narrow_fsqrt
    if (arg0.op is ir.FSQRT or arg0.op is ir.FABS or arg0.op is ir.FNEG) and arg0.args[0].op is ir.FPEXT:
        OP = arg0.op
        a = arg0
        x = arg0.args[0].args[0]
        if len(a.users) == 1 and s.fn.fire("narrow_fsqrt"):
            return s.emit(OP, x.type, [x])
    return None


def _compare_floats(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # compare_floats
    if arg0.op is ir.FPEXT and arg1.op is ir.FPEXT:
        P = v.op
        x = arg0.args[0]
        y = arg1.args[0]
        if s.fn.fire("compare_floats"):
            return s.emit(P, I1, [x, y])
    return None


def _compare_floats_2(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # compare_floats
    if arg0.op is ir.FPEXT and arg1.op is ir.FPEXT:
        P = v.op
        y = arg0.args[0]
        x = arg1.args[0]
        if s.fn.fire("compare_floats"):
            return s.emit(P, I1, [x, y])
    return None


def _compare_to_const(s: Rewriter, v: Value) -> Value | None:
    arg0 = v.args[0]
    arg1 = v.args[1]
    # compare_to_const
    if arg0.op is ir.FPEXT and arg1.op is ir.CONST:
        P = v.op
        x = arg0.args[0]
        C = arg1.imm
        if narrows_exactly(C) and s.fn.fire("compare_to_const"):
            return s.emit(P, I1, [x, s.fn.const(x.type, narrowed(C))])
    return None

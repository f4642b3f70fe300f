# Generated from ops.py by tools/generate.py. Do not edit.
"""What the integer operations of one or two operands compute."""

from ophid.ir import ops
from ophid.ir.bits import count_ones, leading_zeros, quotient, swap_bytes, trailing_zeros, unsigned
from ophid.ir.ops import Op


def evaluate(op: Op, a: int, b: int, W: int) -> int | None:
    """The result for signed operands of `W` bits, before it is wrapped. None where it is undefined."""
    if op is ops.ADD or op is ops.SADD_CHECKED or op is ops.PTRADD:
        return a + b
    if op is ops.SUB or op is ops.SSUB_CHECKED:
        return a - b
    if op is ops.MUL or op is ops.SMUL_CHECKED:
        return a * b
    if op is ops.SMULH:
        return a * b >> W
    if op is ops.UMULH:
        return unsigned(a, W) * unsigned(b, W) >> W
    if op is ops.SDIV:
        return quotient(a, b) if b != 0 and (b != -1 or a != -(1 << W - 1)) else None
    if op is ops.SREM:
        return a - b * quotient(a, b) if b != 0 and (b != -1 or a != -(1 << W - 1)) else None
    if op is ops.UDIV:
        return unsigned(a, W) // unsigned(b, W) if b != 0 else None
    if op is ops.UREM:
        return unsigned(a, W) % unsigned(b, W) if b != 0 else None
    if op is ops.AND:
        return a & b
    if op is ops.OR:
        return a | b
    if op is ops.XOR:
        return a ^ b
    if op is ops.SHL:
        return a << unsigned(b, W) if unsigned(b, W) < W else None
    if op is ops.LSHR:
        return unsigned(a, W) >> unsigned(b, W) if unsigned(b, W) < W else None
    if op is ops.ASHR:
        return a >> unsigned(b, W) if unsigned(b, W) < W else None
    if op is ops.ROTL:
        return a << (b & W - 1) | unsigned(a, W) >> (-b & W - 1)
    if op is ops.SMIN:
        return a if a < b else b
    if op is ops.SMAX:
        return a if a > b else b
    if op is ops.UMIN:
        return a if unsigned(a, W) < unsigned(b, W) else b
    if op is ops.UMAX:
        return a if unsigned(a, W) > unsigned(b, W) else b
    if op is ops.ABS:
        return -a if a < 0 else a
    if op is ops.CTLZ:
        return leading_zeros(a, W)
    if op is ops.CTTZ:
        return trailing_zeros(a, W)
    if op is ops.CTPOP:
        return count_ones(a, W)
    if op is ops.BSWAP:
        return swap_bytes(a, W)
    if op is ops.UADD_CHECKED:
        return unsigned(a, W) + unsigned(b, W)
    if op is ops.USUB_CHECKED:
        return unsigned(a, W) - unsigned(b, W)
    if op is ops.UMUL_CHECKED:
        return unsigned(a, W) * unsigned(b, W)
    if op is ops.EQ:
        return 1 if a == b else 0
    if op is ops.NE:
        return 1 if a != b else 0
    if op is ops.SLT:
        return 1 if a < b else 0
    if op is ops.SLE:
        return 1 if a <= b else 0
    if op is ops.SGT:
        return 1 if a > b else 0
    if op is ops.SGE:
        return 1 if a >= b else 0
    if op is ops.ULT:
        return 1 if unsigned(a, W) < unsigned(b, W) else 0
    if op is ops.ULE:
        return 1 if unsigned(a, W) <= unsigned(b, W) else 0
    if op is ops.UGT:
        return 1 if unsigned(a, W) > unsigned(b, W) else 0
    if op is ops.UGE:
        return 1 if unsigned(a, W) >= unsigned(b, W) else 0
    if op is ops.ZEXT:
        return unsigned(a, W)
    if op is ops.SEXT or op is ops.TRUNC or op is ops.BITCAST or op is ops.PTRTOINT or op is ops.INTTOPTR:
        return a
    raise AssertionError(op)

"""Writes the integer folder from `means` and `needs` in the opcode table."""

import re

from ophid.ir import ops

HEADER = '''\
# Generated from ops.py by tools/generate.py. Do not edit.
"""What the integer operations of one or two operands compute."""

from ophid.ir import ops
from ophid.ir.bits import count_ones, leading_zeros, quotient, swap_bytes, trailing_zeros, unsigned
from ophid.ir.ops import Op


def evaluate(op: Op, a: int, b: int, W: int) -> int | None:
    """The result for signed operands of `W` bits, before it is wrapped. None where it is undefined."""
'''


def write_folder() -> str:
    cases: dict[str, list[str]] = {}
    for op in ops.OPS:
        if op.means and op is not ops.SELECT:
            result = f"1 if {op.means} else 0" if op.traits & ops.COMPARES else op.means
            if op.needs:
                result = f"{result} if {op.needs} else None"
            result = re.sub(r"\bu\((\w)\)", r"unsigned(\1, W)", result)
            cases.setdefault(result, []).append(f"op is ops.{op.name.upper()}")
    body = "".join(f"    if {' or '.join(tests)}:\n        return {code}\n" for code, tests in cases.items())
    return f"{HEADER}{body}    raise AssertionError(op)\n"

"""The flags that the JIT gives the range pass, which LLVM's text cannot spell."""

import pytest

from ophid.ir import ops
from ophid.ir.graph import LOOP_ENTRY, NOT_NEGATIVE
from ophid.llvm.reader import read_module
from ophid.opt.ranges import apply_ranges
from ophid.opt.simplify import simplify

TEXT = """
declare ptr @ophid.state(i64, ...)
declare void @ophid.guard(i1, ptr, ptr, i64)
declare void @leave(i64, ptr)
define void @f(ptr %p, i64 %i) {
  %state = call ptr (i64, ...) @ophid.state(i64 0)
  call void @ophid.guard(i1 true, ptr %state, ptr @leave, i64 0)
  %length = load i64, ptr %p
  %inside = icmp ult i64 %i, %length
  call void @ophid.guard(i1 %inside, ptr %state, ptr @leave, i64 2)
  %positive = icmp sge i64 %i, 0
  call void @ophid.guard(i1 %positive, ptr %state, ptr @leave, i64 3)
  ret void
}
"""


@pytest.mark.parametrize(
    ("op", "flag", "exits"),
    [(ops.LOAD, 0, [2, 3]), (ops.LOAD, NOT_NEGATIVE, [2]), (ops.GUARD, LOOP_ENTRY, [0, 2, 3])],
)
def test_which_guards_stay(op, flag, exits):
    fn = read_module(TEXT).symbols["f"]
    next(value for value in fn.entry.instructions() if value.op is op).flags |= flag
    apply_ranges(fn)
    simplify(fn)
    assert [value.imm for value in fn.entry.instructions() if value.op is ops.GUARD] == exits

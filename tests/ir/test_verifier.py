"""Each case breaks a sound function in one way."""

import pytest

from ophid.ir import ops
from ophid.ir.dominators import dominators_of
from ophid.ir.emitter import Emitter
from ophid.ir.function import Function
from ophid.ir.printer import show
from ophid.ir.signature import plain_signature
from ophid.ir.types import F32, F64, I1, I8, I32, I64, PTR, STATE, TUPLE, VOID
from ophid.ir.verifier import InvalidIR, verify, verify_fully


class Diamond:
    def __init__(self):
        fn = self.fn = Function("f", plain_signature(I32, [I32, I64, I1]))
        out = Emitter(fn, fn.begin())
        self.x, self.wide, self.test = fn.params
        self.x.name, self.wide.name = "x", "wide"
        self.left, self.right, self.join = [fn.new_block(name) for name in ("left", "right", "join")]
        out.branch(self.test, self.left, self.right)
        out.enter(self.left)
        self.sum = out.binary(ops.ADD, self.x, fn.const(I32, 7))
        self.sum.name = "sum"
        out.jump(self.join)
        out.enter(self.right)
        out.jump(self.join)
        out.enter(self.join)
        self.phi = fn.new_phi(self.join, I32)
        self.phi.add_arg(self.sum)
        self.phi.add_arg(self.x)
        out.ret([self.phi])

    def add(self, op, type_, *args, imm=0, aux=None):
        value = self.fn.insert(self.join.terminator, op, type_, list(args), imm)
        value.aux = aux
        return value

    def call(self, result, params, type_, *args):
        self.add(ops.CALL, type_, self.fn.const(PTR, 8), *args, aux=plain_signature(result, params))

    def guard(self, type_, *kept, returns=I32):
        handler = Function("handler", plain_signature(returns, [I64, PTR]))
        self.add(ops.GUARD, type_, self.test, self.add(ops.FRAME_STATE, STATE, self.x), *kept, aux=handler)

    def switch(self, *cases):
        self.right.terminator.op = ops.SWITCH
        self.right.terminator.add_arg(self.x)
        for case in cases:
            self.right.connect(self.join).case = case
            self.phi.add_arg(self.x)

    def pair(self):
        return self.add(ops.SADD_CHECKED, TUPLE, self.x, self.x)

    def stray_block(self):
        Emitter(self.fn, self.fn.new_block("stray")).emit(ops.UNREACHABLE, VOID, [])


INPUT_ERRORS = {
    "%wide is i64, but this add takes i32": lambda d: d.add(ops.ADD, I32, d.x, d.wide),
    "%x is i32, but this fadd takes a floating-point number": lambda d: d.add(ops.FADD, I32, d.x, d.x),
    "this add gives i32, not i64": lambda d: d.add(ops.ADD, I64, d.x, d.x),
    "this eq gives i1, not i32": lambda d: d.add(ops.EQ, I32, d.x, d.x),
    "this add has 1 operands, but takes 2": lambda d: d.add(ops.ADD, I32, d.x),
    "%wide is i64, but this select takes i32": lambda d: d.add(ops.SELECT, I32, d.test, d.x, d.wide),
    "zext cannot convert i64 to i32": lambda d: d.add(ops.ZEXT, I32, d.wide),
    "trunc cannot convert i32 to i32": lambda d: d.add(ops.TRUNC, I32, d.x),
    "bitcast cannot convert i32 to f64": lambda d: d.add(ops.BITCAST, F64, d.x),
    "bitcast cannot convert i64 to ptr": lambda d: d.add(ops.BITCAST, PTR, d.wide),
    "takes at least 16 bits": lambda d: d.add(ops.BSWAP, I8, d.fn.const(I8, 1)),
    "the definition of %sum does not dominate this use": lambda d: d.add(ops.ABS, I32, d.sum),
    "%sum does not dominate this use": lambda d: d.sum.set_arg(0, d.sum),
    "%sum does not dominate the edge from block %right": lambda d: d.phi.set_arg(1, d.sum),
    "this phi has 1 inputs, but 2 edges enter block %join": lambda d: d.phi.pop_arg(),
    "%wide is i64, but this phi takes i32": lambda d: d.phi.set_arg(1, d.wide),
    "%wide is i64, but this ret takes i32": lambda d: d.join.terminator.set_arg(0, d.wide),
    "this ret has 0 operands": lambda d: d.join.terminator.pop_arg(),
    "block %left does not end in a terminator": lambda d: d.left.terminator.delete(),
    "block %right is empty": lambda d: d.right.terminator.delete(),
    "is not at the end of block %join": lambda d: d.add(ops.UNREACHABLE, VOID),
    "this ret has 1 targets": lambda d: d.join.connect(d.right),
    "the entry block cannot be the target": lambda d: d.right.succs[0].redirect(d.fn.entry, []),
    "block %stray is unreachable": Diamond.stray_block,
    "this switch has two cases for 3": lambda d: d.switch(3, 4, 3),
    "a stack slot must be in the entry block": lambda d: d.add(ops.SLOT, PTR, imm=8),
    "has no result number 2": lambda d: d.add(ops.PROJ, I1, d.pair(), imm=2),
    "this proj gives i1, not i32": lambda d: d.add(ops.PROJ, I32, d.pair(), imm=1),
    "is tuple, but this state takes": lambda d: d.add(ops.FRAME_STATE, STATE, d.pair()),
    "%x is i32, but this call takes f32": lambda d: d.call(VOID, [F32], VOID, d.x),
    "this call has 2 operands, but takes 1": lambda d: d.call(VOID, [I32], VOID, d.x, d.x),
    "this call gives i8, not i32": lambda d: d.call(I8, [], I32),
    "this guard gives i64, not i32": lambda d: d.guard(I32, d.wide),
    "handler must take (i64, ptr) and return what @f returns": lambda d: d.guard(VOID, returns=I64),
    "va_start needs a variadic function": lambda d: d.add(ops.VA_START, VOID, d.fn.const(PTR, 8)),
}
PASS_ERRORS = {
    "lists the users []": lambda d: d.sum.users.clear(),
    "%0 lists the users": lambda d: d.x.users.append(d.sum),
    "is deleted or not in this function": lambda d: d.sum.delete(),
    "not in this function": lambda d: d.sum.set_arg(0, Diamond().x),
    "not this function's own constant": lambda d: d.sum.set_arg(1, Diamond().fn.const(I32, 7)),
    "wrong link to the instruction before": lambda d: setattr(d.left.last, "prev", None),
    "wrong link to its last instruction": lambda d: setattr(d.left, "last", d.sum),
    "does not belong where it is": lambda d: setattr(d.sum, "block", d.right),
    "is not at its index": lambda d: d.join.preds.reverse(),
    "leaves the function": lambda d: d.fn.blocks.remove(d.right),
    "lists an edge in that its source does not": lambda d: d.right.succs.clear(),
    "its dominators were not dropped": lambda d: dominators_of(d.fn) and d.fn.entry.succs.reverse(),
    "`find` does not give": lambda d: setattr(d.sum, "op", ops.UREM),
    "the case 4294967295 is not a signed i32": lambda d: d.switch(2**32 - 1),
    "not a power of two": lambda d: setattr(d.add(ops.LOAD, I8, d.fn.const(PTR, 8)), "align", 3),
}


def test_sound_code_passes():
    diamond = Diamond()
    diamond.switch(3, -4)
    diamond.guard(I64, diamond.wide)
    diamond.call(I8, [I32], I8, diamond.x)
    diamond.add(ops.PROJ, I1, diamond.pair(), imm=1)
    verify_fully(diamond.fn)


@pytest.mark.parametrize("message", [*INPUT_ERRORS, *PASS_ERRORS])
def test_broken_code_is_named_and_can_still_be_shown(message):
    diamond = Diamond()
    (INPUT_ERRORS | PASS_ERRORS)[message](diamond)
    with pytest.raises(InvalidIR) as caught:
        (verify if message in INPUT_ERRORS else verify_fully)(diamond.fn)
    assert message in caught.value.message
    assert show(diamond.fn).startswith("function @f(")


def test_the_dump():
    assert show(Diamond().fn).splitlines() == [
        "function @f(%0: i32, %1: i64, %2: i1) -> i32",
        "b0:",
        "  br %2 -> b1, b2",
        "b1:  ; left, from b0",
        "  %5: i32 = add %0, 7  ; sum",
        "  jump -> b3",
        "b2:  ; right, from b0",
        "  jump -> b3",
        "b3:  ; join, from b1 b2",
        "  %8: i32 = phi [%5, b1], [%0, b2]",
        "  ret %8",
    ]

"""`long double`. The x87's stack is empty between expressions, so it needs no allocator.

An expression is computed on that stack, and its result stored to an area of its own in the frame. Later ones
find it there, so the words of a value reach general registers only if something else wants them.
"""

from collections.abc import Callable
from typing import Final

from ophid.ir.bits import unsigned
from ophid.ir.effects import ANY_EFFECTS
from ophid.ir.graph import Value
from ophid.ir.ops import AND, CALL, CONST, KEEP, OR, PROJ, TRUNC, ZEXT
from ophid.ir.primitives import primitive_of
from ophid.ir.types import F32, F64, I1, I16, I64, VOID, Type
from ophid.machine.ops import CLEARS_UPPER, PLAIN, WRITES_FLAGS, Address, MachineOp
from ophid.machine.primitives import place
from ophid.machine.selector import Selector, set_base
from ophid.targets.x86_64 import opcodes as code
from ophid.targets.x86_64.assembler import X86Assembler
from ophid.targets.x86_64.conditions import ABOVE, ABOVE_EQUAL, EQUAL, NO_PARITY, PARITY

Encode = Callable[[X86Assembler, Value], None]

_TOWARD_ZERO: Final = 0xC00  # In the control word.
_MAX_DEPTH: Final = 5  # Of an expression. Each level takes one more of the eight registers.
_MAX_DISTANCE: Final = 100  # How far an operation may move down, into its user.


def fixed(name: str, encoding: str) -> MachineOp:
    """An instruction with no operands."""
    return MachineOp(
        name, lambda asm, _: asm.code.extend(bytes.fromhex(encoding)), PLAIN, KEEP, 0, ANY_EFFECTS
    )


def on_memory(name: str, opcode: int, member: int) -> MachineOp:
    return MachineOp(name, lambda asm, v: asm.operand(opcode, 32, member, v, 0), PLAIN, KEEP, 0, ANY_EFFECTS)


def _load_constant(asm: X86Assembler, v: Value) -> None:
    asm.relative(0xDB, 32, 5, asm.pooled(v.imm, 16))


def _compare(asm: X86Assembler, v: Value) -> None:
    """`imm` is the condition of the top against the one below. A NaN also sets the zero flag."""
    asm.code.extend(bytes.fromhex("DFE9 DDD8"))  # fucomip st, st1; fstp st0
    asm.direct(0x0F90 | (NO_PARITY if v.imm == EQUAL else v.imm) | code.BYTE_RM, 8, 0, v.place)
    asm.direct(code.MOVZX8, 32, v.place, v.place)
    if v.imm == EQUAL:
        done = asm.new_label()
        asm.branch(EQUAL, done)
        asm.load_number(v.place, 0)
        asm.bind(done)


_FLD: Final = on_memory("fld80", 0xDB, 5)
_FLD_CONSTANT: Final = MachineOp("fld_constant", _load_constant, PLAIN, KEEP, 0, ANY_EFFECTS)
_FSTP: Final = on_memory("fstp80", 0xDB, 7)
_FLDCW: Final = on_memory("fldcw", 0xD9, 5)
_FNSTCW: Final = on_memory("fnstcw", 0xD9, 7)
_LOADS: Final = {
    F32: on_memory("fld32", 0xD9, 0),
    F64: on_memory("fld64", 0xDD, 0),
    I64: on_memory("fild", 0xDF, 5),
}
_STORES: Final = {
    F32: on_memory("fstp32", 0xD9, 3),
    F64: on_memory("fstp64", 0xDD, 3),
    I64: on_memory("fistp", 0xDF, 7),
}
_ARITHMETIC: Final = {
    name: fixed(name, encoding)
    for name, encoding in [
        ("fadd", "DEC1"),
        ("fsub", "DEE9"),
        ("fmul", "DEC9"),
        ("fdiv", "DEF9"),
        ("sqrt", "D9FA"),
    ]
}
_COMPARE: Final = MachineOp("fucomip", _compare, PLAIN, KEEP | WRITES_FLAGS | CLEARS_UPPER, 0, ANY_EFFECTS)
_CONDITIONS: Final = {"oeq": EQUAL, "olt": ABOVE, "ole": ABOVE_EQUAL, "uno": PARITY}


def expand(s: Selector, words: list[str], type_: Type, args: list[Value]) -> list[Value]:
    """Beside the IR's primitives there are `push` and `pop`, for the results of functions."""
    name = words[0]
    if name == "pop":
        return _pop(s, scratch(s))
    if name == "from" or name in _ARITHMETIC:
        _compute(s, s.root, _MAX_DEPTH)
        return _pop(s, _result_area(s, s.root))
    _push_all(s, args, _MAX_DEPTH)
    if name in _CONDITIONS:
        test = place(s, _COMPARE, I1, width=32)
        test.imm = _CONDITIONS[name]
        return [test]
    return [_convert(s, type_)] if name == "to" else []


def scratch(s: Selector) -> Value:
    return s.stack_address(s.frame.new_area(16, 16))


def access(s: Selector, op: MachineOp, area: Value, offset: int = 0) -> None:
    instruction = s.start(op, VOID, 0)
    set_base(instruction, Address(offset), area)
    s.place(instruction)


def _result_area(s: Selector, call: Value) -> Value:
    if call.id not in s.result_areas:
        s.result_areas[call.id] = scratch(s)
    return s.result_areas[call.id]


def _compute(s: Selector, call: Value, depth: int) -> None:
    """Leave its result on top of the x87's stack."""
    name, args = primitive_of(call).split(".")[1], call.args[1:]
    if name == "from":
        area = scratch(s)
        s.store(area, 0, args[0])
        access(s, _LOADS[args[0].type], area)
    else:
        _push_all(s, args, depth)
        place(s, _ARITHMETIC[name])


def _push_all(s: Selector, words: list[Value], depth: int) -> None:
    for low, high in zip(words[::2], words[1::2], strict=True):
        call = _producer(low, high)
        if low.op is CONST and high.op is CONST:
            place(s, _FLD_CONSTANT).imm = (high.imm & 0xFFFF) << 64 | unsigned(low.imm, 64)
        elif call is None:
            area = scratch(s)
            s.store(area, 0, low)
            s.store(area, 8, s.emit(TRUNC, I16, [high]))
            access(s, _FLD, area)
        elif depth > 0 and len(low.users) == 1 and _is_just_above(call, s.root):
            _compute(s, call, depth - 1)
        else:
            call.effects = ANY_EFFECTS  # It is needed, though it may be left with no users.
            access(s, _FLD, _result_area(s, call))


def _producer(low: Value, high: Value) -> Value | None:
    """The operation that gives these words. Lowering goes backward, so it is still a call."""
    if high.op is ZEXT and high.args[0].op is TRUNC and high.args[0].type is I16:
        high = high.args[0].args[0]
    elif high.op is AND and high.args[1].op is CONST and high.args[1].imm == 0xFFFF:
        high = high.args[0]
    if low.op is not PROJ or high.op is not PROJ or low.args != high.args or (low.imm, high.imm) != (0, 1):
        return None
    return low.args[0] if low.args[0].op is CALL and primitive_of(low.args[0]).startswith("x87.") else None


def _is_just_above(call: Value, root: Value) -> bool:
    """Whether no other kind of call, which might change the rounding mode, lies between the two."""
    value = root.prev
    for _ in range(_MAX_DISTANCE):
        if value is None or value is call or (value.op is CALL and not primitive_of(value)):
            break
        value = value.prev
    return value is call


def _pop(s: Selector, area: Value) -> list[Value]:
    access(s, _FSTP, area)
    return [s.load(I64, area, 0), s.emit(ZEXT, I64, [s.load(I16, area, 8)])]


def _convert(s: Selector, type_: Type) -> Value:
    area = scratch(s)
    if type_ is I64:  # Before SSE3 there is no store that truncates whatever the rounding mode.
        access(s, _FNSTCW, area, 8)
        s.store(area, 10, s.binary(OR, s.load(I16, area, 8), _TOWARD_ZERO))
        access(s, _FLDCW, area, 10)
    access(s, _STORES[type_], area)
    if type_ is I64:
        access(s, _FLDCW, area, 8)
    return s.load(type_, area, 0)

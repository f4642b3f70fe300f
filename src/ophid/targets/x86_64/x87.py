"""`long double`. The x87's stack is empty between operations, so it needs no allocator.

Each operation loads its operands from the frame, and stores its result to an area of its own. The next finds
it there, so the words of a value reach general registers only if something else wants them.
"""

from collections.abc import Callable
from typing import Final

from ophid.ir.effects import ANY_EFFECTS
from ophid.ir.graph import Value
from ophid.ir.ops import CALL, KEEP, OR, PROJ, ZEXT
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


def fixed(name: str, encoding: str) -> MachineOp:
    """An instruction with no operands."""
    return MachineOp(
        name, lambda asm, _: asm.code.extend(bytes.fromhex(encoding)), PLAIN, KEEP, 0, ANY_EFFECTS
    )


def on_memory(name: str, opcode: int, member: int) -> MachineOp:
    return MachineOp(name, lambda asm, v: asm.operand(opcode, 32, member, v, 0), PLAIN, KEEP, 0, ANY_EFFECTS)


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
    if name == "from":
        area = scratch(s)
        s.store(area, 0, args[0])
        access(s, _LOADS[args[0].type], area)
        return _pop(s, _result_area(s, s.root))
    for index in range(0, len(args), 2):
        access(s, _FLD, _in_memory(s, args[index], args[index + 1]))
    if name in _ARITHMETIC:
        place(s, _ARITHMETIC[name])
        return _pop(s, _result_area(s, s.root))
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


def _in_memory(s: Selector, low: Value, high: Value) -> Value:
    """Lowering goes backward, so an operand's own operation is still a call."""
    if low.op is PROJ and high.op is PROJ and low.args == high.args and (low.imm, high.imm) == (0, 1):
        call = low.args[0]
        if call.op is CALL and primitive_of(call).startswith("x87."):
            call.effects = ANY_EFFECTS  # It is needed, though it may be left with no users.
            return _result_area(s, call)
    area = scratch(s)
    s.store(area, 0, low)
    s.store(area, 8, high)
    return area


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

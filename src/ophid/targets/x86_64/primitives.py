"""Expands primitives. Every load acquires and every store releases, so few orderings cost anything."""

from typing import Final, cast

from ophid.ir.effects import ANY_EFFECTS
from ophid.ir.graph import Value
from ophid.ir.ops import AND, KEEP, LSHR
from ophid.ir.types import I32, PTR, VOID, Type
from ophid.machine.ops import FENCE, PLAIN, TIED, USES_STACK, WRITES_FLAGS, Constraints, MachineOp
from ophid.machine.primitives import next_argument, place, plain_access
from ophid.machine.selector import Selector
from ophid.targets.x86_64 import opcodes as code
from ophid.targets.x86_64 import x87
from ophid.targets.x86_64.assembler import X86Assembler
from ophid.targets.x86_64.conditions import NOT_EQUAL
from ophid.targets.x86_64.convention import SAVE_AREA_SIZE, SAVED_FLOATS_OFFSET
from ophid.targets.x86_64.opcodes import sized
from ophid.targets.x86_64.operands import address
from ophid.targets.x86_64.registers import RAX, RBP, RBX, RCX, RDX, RSI

_LOCK: Final = 0xF0
_COMPARE_EXCHANGE: Final = 0x0FB1
_FLT_ROUNDS: Final = 0b00_10_11_01  # For each value of the two rounding bits of `mxcsr`.


def _locked(asm: X86Assembler, v: Value, opcode: int, register: int) -> None:
    asm.code.append(_LOCK)
    asm.operand(sized(opcode, v.width), v.width, register, v, 0)


def _update(asm: X86Assembler, v: Value) -> None:
    _locked(asm, v, cast(MachineOp, v.op).code, v.places[0])


def _compare_exchange(asm: X86Assembler, v: Value) -> None:
    _locked(asm, v, _COMPARE_EXCHANGE, v.places[1])


def _retry(asm: X86Assembler, v: Value) -> None:
    """Logic has no form that gives the old value."""
    again, new = asm.new_label(), v.places[-1]
    asm.operand(sized(code.LOAD, v.width), v.width, RAX, v, 0)
    asm.bind(again)
    asm.move(new, RAX)
    asm.arithmetic(cast(MachineOp, v.op).code, 64, new, v.places[0])
    _locked(asm, v, _COMPARE_EXCHANGE, new)
    asm.branch(NOT_EQUAL, again)


def _read_frame_pointer(asm: X86Assembler, v: Value) -> None:
    asm.move(v.place, RBP)


def _query(asm: X86Assembler, v: Value) -> None:
    """The result is ebx, so that the frame saves that register. The others go straight to memory."""
    encoding = cast(MachineOp, v.op).code
    asm.code.extend(encoding.to_bytes((encoding.bit_length() + 7) // 8, "big"))
    for register, offset in ((RAX, 0), (RCX, 8), (RDX, 12)):
        asm.memory(code.STORE, 32, register, RSI, offset)


def _checksum(asm: X86Assembler, v: Value) -> None:
    """Its opcode has two escape bytes. Without a REX prefix, some byte registers would be others."""
    source = v.places[1]
    asm.code += [0x66, 0xF2] if v.width == 16 else [0xF2]
    asm.code.append(0x40 | (8 if v.width == 64 else 0) | v.place >> 3 << 2 | source >> 3)
    asm.code += [0x0F, 0x38, 0xF0 if v.width == 8 else 0xF1, 0xC0 | (v.place & 7) << 3 | source & 7]


def _atomic(name: str, encode: x87.Encode, constraints: Constraints, opcode: int = 0) -> MachineOp:
    return MachineOp(name, encode, constraints, KEEP | WRITES_FLAGS, opcode, ANY_EFFECTS)


_LOGIC: Final = {"and": code.AND, "or": code.OR, "xor": code.XOR}
_FETCHING: Final = {
    "xchg": _atomic("xchg", _update, Constraints(tie=TIED), 0x87),
    "add": _atomic("xadd", _update, Constraints(tie=TIED), 0x0FC1),
    "cmpxchg": _atomic("cmpxchg", _compare_exchange, Constraints([RAX], RAX)),
    **{
        name: _atomic(f"fetch_{name}", _retry, Constraints(result=RAX, early=True, temporaries=1), member)
        for name, member in _LOGIC.items()
    },
}
_UPDATING: Final = {
    name: _atomic(f"lock_{name}", _update, PLAIN, code.update(member))
    for name, member in {"add": code.ADD, **_LOGIC}.items()
}
_FIXED: Final = {
    name: x87.fixed(name, encoding)
    for name, encoding in [
        ("nop", "90"),
        ("pause", "F390"),
        ("lfence", "0FAEE8"),
        ("mfence", "0FAEF0"),
        ("sfence", "0FAEF8"),
    ]
}
_QUERIES: Final = {
    name: MachineOp(
        name, _query, Constraints([RAX, RCX, RSI], RBX, clobbers=[RAX, RCX, RDX]), KEEP, encoding, ANY_EFFECTS
    )
    for name, encoding in [("cpuid", 0x0FA2), ("xgetbv", 0x0F01D0), ("rdtsc", 0x0F31)]
}
# It is kept in its place, behind the program's test that the CPU has it.
_CRC32: Final = MachineOp("crc32", _checksum, Constraints(tie=TIED), KEEP)
_READ_RBP: Final = MachineOp("read_rbp", _read_frame_pointer, PLAIN, USES_STACK)
_STMXCSR: Final = x87.on_memory("stmxcsr", 0x0FAE, 3)


def expand(s: Selector, name: str, type_: Type, args: list[Value]) -> list[Value] | None:
    family, *words = name.split(".")
    if family == "x87":
        return x87.expand(s, words, type_, args)
    if family == "atomic":
        return _expand_atomic(s, words[0], words[1], type_, args)
    if family == "fence":
        return [place(s, _FIXED["mfence"] if words[0] == "seq_cst" else FENCE)]
    if family == "asm" and words[0] in _QUERIES:
        return [s.store(args[2], 4, place(s, _QUERIES[words[0]], I32, tuple(args), 32))]
    if family == "asm" and words[0] == "crc32":
        return [place(s, _CRC32, I32, tuple(args), int(words[1]))]
    if family == "asm":
        return [place(s, _FIXED[words[0]])] if words[0] in _FIXED else None
    if family == "va_arg":
        cursor_at, end = (4, SAVE_AREA_SIZE) if type_.is_float else (0, SAVED_FLOATS_OFFSET)
        return next_argument(s, args[0], type_, cursor_at, end, 16, 8)
    if family == "frame_address":
        s.frame.grows = True  # Which gives it a frame pointer.
        return [place(s, _READ_RBP, PTR)]
    assert family == "rounding_mode"
    area = x87.scratch(s)
    x87.access(s, _STMXCSR, area)
    position = s.binary(AND, s.binary(LSHR, s.load(I32, area, 0), 12), 6)
    return [s.binary(AND, s.emit(LSHR, I32, [s.fn.const(I32, _FLT_ROUNDS), position]), 3)]


def _expand_atomic(s: Selector, name: str, ordering: str, type_: Type, args: list[Value]) -> list[Value]:
    if name == "load" or (name == "store" and ordering != "seq_cst"):
        return plain_access(s, type_, args)
    op, operand = _FETCHING["xchg" if name == "store" else name], args[1].type
    is_blind = name in _UPDATING and not s.root.users
    instruction = s.start(_UPDATING[name] if is_blind else op, VOID if is_blind else operand, operand.bits)
    for value in args[1:]:
        instruction.add_arg(value)
    address(s, instruction, args[0])
    return [s.place(instruction)]

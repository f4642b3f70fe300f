"""Expands primitives. ARMv8.0 updates memory atomically by retrying an exclusive load and store.

No other access may come between those two, so each such loop is one instruction until it is encoded.
"""

from collections.abc import Callable
from typing import Final, cast

from ophid.ir.effects import ANY_EFFECTS
from ophid.ir.graph import Value
from ophid.ir.ops import ADD, AND, KEEP, LSHR
from ophid.ir.types import I32, PTR, Type
from ophid.machine.ops import CLEARS_UPPER, PLAIN, USES_STACK, WRITES_FLAGS, Constraints, MachineOp
from ophid.machine.primitives import next_argument, place, plain_access
from ophid.machine.selector import Selector
from ophid.targets.aarch64 import opcodes as a64
from ophid.targets.aarch64.assembler import A64Assembler, if_zero
from ophid.targets.aarch64.immediates import access_scale
from ophid.targets.aarch64.registers import FRAME_POINTER, SCRATCH, SECOND_SCRATCH, ZERO

_LOAD_EXCLUSIVE: Final = 0x085F7C00
_STORE_EXCLUSIVE: Final = 0x08007C00
_ORDERED: Final = 1 << 15  # Makes one of those acquire or release.
_LOAD_ACQUIRE: Final = 0x08DFFC00
_STORE_RELEASE: Final = 0x089FFC00
_READ_FPCR: Final = 0xD53B4400
# In the `imm` of a loop.
_ACQUIRES: Final = 1
_RELEASES: Final = 2
_ORDERINGS: Final = {"monotonic": 0, "acquire": _ACQUIRES, "release": _RELEASES}
_DOMAINS: Final = {"sy": 15, "st": 14, "ld": 13, "ish": 11, "ishst": 10, "ishld": 9}
_FIXED_CODES: Final = {
    "nop": a64.NOP,
    "yield": 0xD503203F,
    "isb": 0xD5033FDF,
    **{f"dmb {name}": 0xD50330BF | domain << 8 for name, domain in _DOMAINS.items()},
    **{f"dsb {name}": 0xD503309F | domain << 8 for name, domain in _DOMAINS.items()},
}


def _sized(code: int, v: Value, ordering: int = 0) -> int:
    return code | access_scale(v.width) << 30 | (_ORDERED if v.imm & ordering else 0)


def _load_acquire(asm: A64Assembler, v: Value) -> None:
    asm.emit(_sized(_LOAD_ACQUIRE, v), v.place, v.places[0])


def _store_release(asm: A64Assembler, v: Value) -> None:
    asm.emit(_sized(_STORE_RELEASE, v), v.places[1], v.places[0])


def _update(asm: A64Assembler, v: Value) -> None:
    """The code is that of the arithmetic, or zero to exchange."""
    (pointer, new), code = v.places, cast(MachineOp, v.op).code
    asm.emit(_sized(_LOAD_EXCLUSIVE, v, _ACQUIRES), v.place, pointer)
    if code:
        asm.emit(code | a64.X, SCRATCH, v.place, new)
    _store_or_retry(asm, v, SCRATCH if code else new, 3 if code else 2)


def _compare_exchange(asm: A64Assembler, v: Value) -> None:
    pointer, expected, new = v.places
    asm.emit(_sized(_LOAD_EXCLUSIVE, v, _ACQUIRES), v.place, pointer)
    zero_extending = a64.EXTENDED | access_scale(v.width) << 13
    asm.emit(a64.SUB | a64.SETS_FLAGS | a64.X | zero_extending, ZERO, v.place, expected)
    asm.short_branch(a64.NE, 12)
    _store_or_retry(asm, v, new, 4)


def _store_or_retry(asm: A64Assembler, v: Value, new: int, instructions_back: int) -> None:
    asm.emit(_sized(_STORE_EXCLUSIVE, v, _RELEASES), new, v.places[0], SECOND_SCRATCH)
    asm.short_branch(if_zero(SECOND_SCRATCH, 32) ^ 1, -4 * instructions_back)


def _op(
    name: str, encode: Callable[[A64Assembler, Value], None], code: int = 0, is_loop: bool = False
) -> MachineOp:
    constraints, traits = (Constraints(early=True), WRITES_FLAGS | CLEARS_UPPER) if is_loop else (PLAIN, 0)
    return MachineOp(name, encode, constraints, KEEP | traits, code, ANY_EFFECTS)


_ATOMICS: Final = {
    "load": _op("ldar", _load_acquire),
    "store": _op("stlr", _store_release),
    "cmpxchg": _op("cmpxchg", _compare_exchange, is_loop=True),
    **{
        name: _op(f"fetch_{name}", _update, code, is_loop=True)
        for name, code in {"xchg": 0, "add": a64.ADD, "and": a64.AND, "or": a64.ORR, "xor": a64.EOR}.items()
    },
}
_FIXED: Final = {
    name: _op(name, lambda asm, v: asm.word(cast(MachineOp, v.op).code), code)
    for name, code in _FIXED_CODES.items()
}
_READ_CONTROL: Final = _op("read_fpcr", lambda asm, v: asm.emit(_READ_FPCR, v.place))
_READ_FRAME: Final = MachineOp("read_fp", lambda asm, v: asm.move(v.place, FRAME_POINTER), PLAIN, USES_STACK)


def expand(s: Selector, name: str, type_: Type, args: list[Value]) -> list[Value] | None:
    family, *words = name.split(".")
    if family == "atomic":
        if words[0] in ("load", "store") and words[1] == "monotonic":
            return plain_access(s, type_, args)
        width = args[1].type.bits if len(args) > 1 else type_.bits
        instruction = place(s, _ATOMICS[words[0]], type_, tuple(args), width)
        instruction.imm = _ORDERINGS.get(words[1], _ACQUIRES | _RELEASES)
        return [instruction]
    if family == "fence":
        return [place(s, _FIXED["dmb ishld" if words[0] == "acquire" else "dmb ish"])]
    if family == "asm" and words[0] in _FIXED:
        return [place(s, _FIXED[words[0]])]
    if family == "va_arg":
        cursor_at, saved_at = (28, 16) if type_.is_float else (24, 8)
        return next_argument(s, args[0], type_, cursor_at, 0, saved_at, 0)
    if family == "frame_address":
        s.frame.has_calls = True  # Which gives it a frame record.
        return [place(s, _READ_FRAME, PTR)]
    if family == "rounding_mode":
        return [s.binary(AND, s.binary(ADD, s.binary(LSHR, place(s, _READ_CONTROL, I32), 22), 1), 3)]
    return None

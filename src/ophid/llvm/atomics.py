"""Atomic instructions. Each method starts just after the opcode.

An aligned access of up to 8 bytes is a primitive, and any other calls libatomic. Either reads and writes all
of memory as far as the optimiser knows, so nothing is moved across it or merged with it. An operation that
CPUs lack is a routine that retries a `cmpxchg`.
"""

from typing import Final, final

from ophid.ir.bits import is_pow2
from ophid.ir.effects import ANY_EFFECTS, MEMORY
from ophid.ir.graph import Value
from ophid.ir.ops import BARRIER, EQ, SUB
from ophid.ir.types import VOID
from ophid.llvm import routines
from ophid.llvm.lanes import from_bits, to_bits
from ophid.llvm.memory import Access
from ophid.llvm.operands import Operands
from ophid.llvm.types import FLOAT, INTEGER

Parts = list[Value]

# With their numbers in C.
_ORDERINGS: Final = {"unordered": 0, "monotonic": 0, "acquire": 2, "release": 3, "acq_rel": 4, "seq_cst": 5}
_READS: Final = ("unordered", "monotonic", "acquire", "seq_cst")
_WRITES: Final = ("unordered", "monotonic", "release", "seq_cst")
_UPDATES: Final = ("monotonic", "acquire", "release", "acq_rel", "seq_cst")
_DIRECT: Final = ("xchg", "add", "and", "or", "xor")
_INTRINSICS: Final = {
    "min": "smin",
    "max": "smax",
    "umin": "umin",
    "umax": "umax",
    "usub_sat": "usub.sat",
    "fmin": "minnum",
    "fmax": "maxnum",
    "fminimum": "minimum",
    "fmaximum": "maximum",
}

# How `%new` follows from `%old` and `%x`, which are of the type T.
_STEPS: Final = {
    "xchg": "%new = bitcast T %x to T",
    **{name: f"%new = {name} T %old, %x" for name in ("add", "sub", "and", "or", "xor", "fadd", "fsub")},
    "nand": "%both = and T %old, %x\n%new = xor T %both, -1",
    **{name: f"%new = call T @llvm.{other}(T %old, T %x)" for name, other in _INTRINSICS.items()},
    "usub_cond": "%c = icmp ult T %old, %x\n%less = sub T %old, %x\n%new = select i1 %c, T %old, T %less",
    "uinc_wrap": "%c = icmp uge T %old, %x\n%more = add T %old, 1\n%new = select i1 %c, T 0, T %more",
    "udec_wrap": "%less = sub T %old, 1\n%c = icmp uge T %less, %x\n%new = select i1 %c, T %x, T %less",
}
_RETRY: Final = """
define internal {bits} @NAME(ptr %at, {bits} %operand) alwaysinline {{
entry:
  %x = bitcast {bits} %operand to {type}
  %first = load atomic {bits}, ptr %at monotonic, align {align}
  br label %retry
retry:
  %expected = phi {bits} [ %first, %entry ], [ %found, %retry ]
  %old = bitcast {bits} %expected to {type}
  {step}
  %wanted = bitcast {type} %new to {bits}
  %outcome = cmpxchg ptr %at, {bits} %expected, {bits} %wanted {ordering} monotonic, align {align}
  %found = extractvalue {{ {bits}, i1 }} %outcome, 0
  %done = extractvalue {{ {bits}, i1 }} %outcome, 1
  br i1 %done, label %exit, label %retry
exit:
  ret {bits} %found
}}
"""


@final
class Atomics:
    """It reads one instruction."""

    def __init__(self, operands: Operands) -> None:
        self._operands = operands
        self._ints = operands.integers
        self._tokens = operands.tokens
        self._types = operands.types
        self._type = self._integer = operands.types.void  # Of the memory, and the integer of its width.
        self._align = 0

    def read(self, opcode: str) -> None:
        if opcode == "fence":
            self._read_fence()
            return
        if opcode == "cmpxchg":
            self._tokens.accept("weak")
        self._tokens.accept("volatile")
        {
            "load": self._read_load,
            "store": self._read_store,
            "cmpxchg": self._read_compare_exchange,
            "atomicrmw": self._read_update,
        }[opcode]()

    def _read_fence(self) -> None:
        is_for_signals = self._read_scope() == "singlethread"
        ordering = self._read_ordering(_UPDATES[1:])
        if is_for_signals:
            self._ints.emitter.emit(BARRIER, VOID, [])
        else:
            self._ints.call_primitive(f"fence.{ordering}", self._types.void, [], [])

    def _read_load(self) -> None:
        self._read_type()
        self._tokens.expect(",")
        pointer, ordering = self._operands.pointer(), self._read_ordering(_READS)
        if self._read_alignment():
            self._define(self._primitive("load", ordering, pointer, []))
        else:
            slot = self._spilled([])
            self._call_library("load", [pointer, slot], [ordering])
            self._define(self._at(slot).load(self._integer))

    def _read_store(self) -> None:
        self._read_type()
        value = self._read_bits()
        self._tokens.expect(",")
        pointer, ordering = self._operands.pointer(), self._read_ordering(_WRITES)
        if self._read_alignment():
            self._primitive("store", ordering, pointer, [value])
        else:
            self._call_library("store", [pointer, self._spilled(value)], [ordering])

    def _read_compare_exchange(self) -> None:
        tokens, at = self._tokens, self._tokens.at
        pointer = self._operands.pointer()
        tokens.expect(",")
        self._read_type()
        expected = self._read_bits()
        tokens.expect(",")
        self._operands.expect_type(self._type)
        new = self._read_bits()
        ordering, on_failure = self._read_ordering(_UPDATES), self._read_ordering(_READS[1:])
        if ordering == "release" and on_failure == "acquire":
            ordering = "acq_rel"
        elif _ORDERINGS[on_failure] > _ORDERINGS[ordering]:
            ordering = on_failure
        if self._read_alignment():
            found = self._primitive("cmpxchg", ordering, pointer, [expected, new])
        else:
            slot = self._spilled(expected)
            self._call_library(
                "compare_exchange", [pointer, slot, self._spilled(new)], [ordering, on_failure]
            )
            found = self._at(slot).load(self._integer)
        succeeded = self._ints.compare(EQ, self._type.bits, found, expected)
        outcome = self._types.struct([self._type, self._types.boolean], False, at)
        self._operands.scope.define_parts(outcome, [*from_bits(self._ints, self._type, found), succeeded])

    def _read_update(self) -> None:
        tokens, ints = self._tokens, self._ints
        if tokens.text not in _STEPS:
            raise tokens.expected("an operation such as xchg, add or umax")
        name, pointer = tokens.take(), self._operands.pointer()
        tokens.expect(",")
        at = tokens.at
        self._read_type()
        if name != "xchg" and (
            self._type.element.kind != FLOAT if name[0] == "f" else self._type.kind != INTEGER
        ):
            raise tokens.error_at(at, f"atomicrmw {name} does not apply to {self._type}")
        value, ordering, bits = self._read_bits(), self._read_ordering(_UPDATES), self._type.bits
        if name == "sub":
            name, value = "add", ints.binary(SUB, bits, ints.const(bits, 0), value)
        if self._read_alignment() and name in _DIRECT:
            self._define(self._primitive(name, ordering, pointer, [value]))
            return
        type_ = (self._integer if name == "xchg" else self._type).name
        step = _STEPS[name].replace("T", type_)
        text = _RETRY.format(bits=self._integer, type=type_, step=step, ordering=ordering, align=self._align)
        stem = f"atomic.{name}.{ordering}.{''.join(filter(str.isalnum, type_))}.{self._align}"
        self._define(ints.call_routine(routines.define(ints.module, stem, text), [pointer, *value]))

    # Syntax.

    def _read_type(self) -> None:
        at = self._tokens.at
        self._type = type_ = self._types.read_value_type()
        if type_.is_aggregate or not (
            8 <= type_.bits <= 1024 and (is_pow2(type_.bits) or type_.kind == FLOAT)
        ):
            raise self._tokens.error_at(at, f"{type_} cannot be accessed atomically")
        self._integer = self._types.integer(type_.bits)

    def _read_bits(self) -> Parts:
        return to_bits(self._ints, self._type, self._operands.parts(self._type))

    def _read_scope(self) -> str:
        if not self._tokens.accept("syncscope"):
            return ""
        self._tokens.expect("(")
        scope = self._tokens.string()
        self._tokens.expect(")")
        return scope

    def _read_ordering(self, allowed: tuple[str, ...]) -> str:
        self._read_scope()
        if self._tokens.text not in allowed:
            raise self._tokens.expected(f"an ordering ({', '.join(allowed)})")
        return self._tokens.take().replace("unordered", "monotonic")

    def _read_alignment(self) -> bool:
        """Returns whether the CPU can make the access itself."""
        self._align = size = self._type.size
        if self._tokens.more():
            self._tokens.expect("align")
            self._align = self._tokens.alignment()
        return size <= min(8, self._align)

    # Meaning.

    def _define(self, bits: Parts) -> None:
        self._operands.scope.define_parts(self._type, from_bits(self._ints, self._type, bits))

    def _primitive(self, name: str, ordering: str, pointer: Value, values: list[Parts]) -> Parts:
        result = self._types.void if name == "store" else self._integer
        types = [self._types.pointer] + [self._integer] * len(values)
        name = f"atomic.{name}.{ordering}.{self._integer}"
        return self._ints.call_primitive(name, result, types, [[pointer], *values])

    def _at(self, slot: Value) -> Access:
        return Access(self._ints, slot, slot.align, MEMORY, 0)

    def _spilled(self, bits: Parts) -> Value:
        slot, width = self._ints.emitter.slot(self._type.size, 16), 8 * self._type.size
        if bits:
            self._at(slot).store(self._types.integer(width), self._ints.resize(bits, self._type.bits, width))
        return slot

    def _call_library(self, name: str, pointers: Parts, orderings: list[str]) -> None:
        """libatomic's functions for any size take their values through pointers."""
        ints, types = self._ints, self._types
        args = [ints.const(64, self._type.size), *([each] for each in pointers)]
        args += [ints.const(32, _ORDERINGS[each]) for each in orderings]
        params = [types.integer(64)] + [types.pointer] * len(pointers) + [types.integer(32)] * len(orderings)
        ints.call_library(f"__atomic_{name}", types.void, params, args, ANY_EFFECTS)

"""Instructions on memory, floats and aggregates. Each method starts just after the opcode."""

from typing import Final, final

from ophid.ir.effects import MEMORY, Heap
from ophid.ir.graph import VOLATILE, Value
from ophid.ir.ops import ALLOCA, CONST, EQ, FNEG, FREEZE, MEMSET, MUL, SELECT
from ophid.ir.types import F32, I8, I64, PTR, VOID
from ophid.llvm.abi import from_outside
from ophid.llvm.attributes import skip_fast_math
from ophid.llvm.float_intrinsics import libm_name
from ophid.llvm.memory import Access
from ophid.llvm.operands import Operands, by_name
from ophid.llvm.pairs import lanes, pair_of
from ophid.llvm.tokens import METADATA
from ophid.llvm.types import FLOAT, FLOAT_PAIR, INTEGER, UNSIZED, LlvmType

FLOAT_ARITHMETIC: Final = frozenset(["fadd", "fsub", "fmul", "fdiv", "frem", "fneg"])
_FLOAT_OPS: Final = by_name("fadd fsub fmul fdiv")
_MAX_SLOT: Final = 1 << 30
_MOST_ZEROS_STORED: Final = 16  # Scalars; any more are one `memset`.


@final
class Instructions:
    def __init__(self, operands: Operands) -> None:
        self._operands = operands
        self._tokens = operands.tokens
        self._types = operands.types
        self._scope = operands.scope
        self._emitter = operands.emitter
        self._integers = operands.integers
        self._unit = operands.unit
        self.late_allocas: list[Value] = []  # Of constant size, but outside the entry block.
        # What the instruction's attachments say. Whoever acts on one clears it.
        self.source_loc = 0
        self.profile = ""
        self._heap: Heap = MEMORY

    def read_attachments(self) -> None:
        tokens, metadata = self._tokens, self._unit.metadata
        if tokens.accept(",") and tokens.kind != METADATA:
            raise tokens.expected("metadata")
        while tokens.kind == METADATA:
            kind = tokens.take()
            node = metadata.reference(tokens)
            if kind == "!tbaa":
                self._heap = self._unit.alias_tags.heap(node)
            elif kind == "!dbg":
                self.source_loc = metadata.source_location(node)
            elif kind == "!prof":
                self.profile = node
            if tokens.accept(",") and tokens.kind != METADATA:
                raise tokens.expected("metadata")

    # Memory.

    def read_alloca(self) -> None:
        tokens, emitter, fn = self._tokens, self._emitter, self._operands.fn
        if tokens.text == "inalloca" or tokens.text == "swifterror":
            raise tokens.unsupported(tokens.text)
        at = tokens.at
        type_ = self._types.read_sized()
        size, align = fn.const(I64, type_.size), type_.align
        while tokens.more():
            if tokens.accept("align"):
                align = tokens.alignment()
            elif tokens.text == "addrspace":
                self._types.read_address_space()
            else:
                count_type = self._types.read_kind(INTEGER, "an integer count")
                count = self._integers.resize(self._operands.parts(count_type), count_type.bits, 64)
                size = emitter.binary(MUL, count[0], size)
        if size.op is CONST and not 0 <= size.imm <= _MAX_SLOT:
            raise tokens.error_at(at, "this alloca is too large for a stack frame: the limit is 1 GiB")
        if size.op is CONST and emitter.block is fn.entry:
            memory = emitter.slot(size.imm, align)
        else:
            memory = emitter.emit(ALLOCA, PTR, [size])
            memory.align = align
            if size.op is CONST:
                self.late_allocas.append(memory)
        self._scope.define(self._types.pointer, memory)

    def _read_access_flags(self) -> int:
        if self._tokens.text == "atomic":
            raise self._tokens.unsupported(f"an atomic {self._scope.user}")
        return VOLATILE if self._tokens.accept("volatile") else 0

    def _read_access_tail(self, type_: LlvmType) -> int:
        """Returns the alignment, and sets `_heap`."""
        tokens = self._tokens
        align = type_.align
        if tokens.more():
            tokens.expect("align")
            align = tokens.alignment()
        self._heap = MEMORY
        self.read_attachments()
        return align

    def read_load(self) -> None:
        flags = self._read_access_flags()
        type_ = self._types.read_value_type()
        self._tokens.expect(",")
        pointer = self._operands.pointer()
        align = self._read_access_tail(type_)
        if type_.register is VOID:
            self._scope.define_parts(
                type_, Access(self._integers, pointer, align, self._heap, flags).load(type_)
            )
        else:
            load = self._emitter.load(type_.register, pointer, align, self._heap)
            load.flags = flags
            self._scope.define(type_, load)

    def read_store(self) -> None:
        tokens, fn = self._tokens, self._operands.fn
        flags = self._read_access_flags()
        at = tokens.at
        type_ = self._types.read()
        zeroing = type_.scalar_count > _MOST_ZEROS_STORED and type_.size != UNSIZED
        zeroing = zeroing and tokens.accept("zeroinitializer")
        if not zeroing:
            self._types.require_values(type_, at)
        parts = [] if zeroing else self._operands.parts(type_)
        tokens.expect(",")
        pointer = self._operands.pointer()
        align = self._read_access_tail(type_)
        if zeroing:
            memset = self._emitter.emit(MEMSET, VOID, [pointer, fn.const(I8, 0), fn.const(I64, type_.size)])
            memset.align, memset.flags = align, flags
        elif type_.register is VOID:
            Access(self._integers, pointer, align, self._heap, flags).store(type_, parts)
        else:
            self._emitter.store(pointer, parts[0], align, self._heap).flags = flags

    # Floats.

    def read_float_arithmetic(self, opcode: str) -> None:
        tokens = self._tokens
        skip_fast_math(tokens)
        at = tokens.at
        type_ = self._types.read_value_type()
        if type_.kind != FLOAT and type_.kind != FLOAT_PAIR:
            raise tokens.error_at(at, f"expected float or double, found {type_}")
        left = right = self._operands.scalar(type_)
        if opcode != "fneg":
            tokens.expect(",")
            right = self._operands.scalar(type_)
        if type_.kind == FLOAT:
            result = self._compute(opcode, left, right)
        else:
            lefts, rights = lanes(self._emitter, left), lanes(self._emitter, right)
            result = pair_of(self._emitter, [self._compute(opcode, lefts[i], rights[i]) for i in range(2)])
        self._scope.define(type_, result)

    def _compute(self, opcode: str, left: Value, right: Value) -> Value:
        if opcode == "fneg":
            return self._emitter.pure(FNEG, left.type, [left])
        if opcode == "frem":
            return self._integers.call_library(libm_name("fmod", left), [left.type], [[left], [right]])[0]
        return self._emitter.binary(_FLOAT_OPS[opcode], left, right)

    # Aggregates.

    def read_freeze(self) -> None:
        type_ = self._types.read_value_type()
        frozen = [self._emitter.pure(FREEZE, part.type, [part]) for part in self._operands.parts(type_)]
        self._scope.define_parts(type_, from_outside(self._integers, type_, frozen))

    def read_extract_value(self) -> None:
        type_ = self._types.read_value_type()
        parts = self._operands.parts(type_)
        member, first = self._read_path(type_)
        self._scope.define_parts(member, parts[first : first + member.scalar_count])

    def read_insert_value(self) -> None:
        type_ = self._types.read_value_type()
        parts = self._operands.parts(type_)
        self._tokens.expect(",")
        at = self._tokens.at
        given = self._types.read_value_type()
        inserted = self._operands.parts(given)
        member, first = self._read_path(type_)
        if member is not given:
            raise self._tokens.error_at(at, f"that member of {type_} is {member}, not {given}")
        self._scope.define_parts(type_, parts[:first] + inserted + parts[first + len(inserted) :])

    def _read_path(self, type_: LlvmType) -> tuple[LlvmType, int]:
        """The member that a list of indices names, and where its scalars start."""
        tokens = self._tokens
        tokens.expect(",")
        first, more = 0, True
        while more:
            at = tokens.at
            index = tokens.count()
            if index >= type_.arity:
                raise tokens.error_at(at, f"{type_} has no member {index}")
            first += type_.scalars_before(index)
            type_ = type_.member(index)
            more = tokens.more()
        return type_, first

    # `<2 x float>`, which LLVM's optimiser takes apart once it has promoted the struct that held it.

    def _read_lanes(self) -> list[Value]:
        floats = lanes(self._emitter, self._operands.typed(self._types.pair)[0])
        self._tokens.expect(",")
        return floats

    def _read_is_first_lane(self) -> Value:
        type_ = self._types.read_kind(INTEGER, "an integer index")
        zero = self._integers.const(type_.bits, 0)
        return self._integers.compare(EQ, type_.bits, self._operands.parts(type_), zero)

    def read_extract_element(self) -> None:
        floats = self._read_lanes()
        lane = self._emitter.pure(SELECT, F32, [self._read_is_first_lane(), *floats])
        self._scope.define(self._types.float, lane)

    def read_insert_element(self) -> None:
        low, high = self._read_lanes()
        new = self._operands.typed(self._types.float)[0]
        self._tokens.expect(",")
        floats = self._integers.select(self._read_is_first_lane(), [new, high], [low, new])
        self._scope.define(self._types.pair, pair_of(self._emitter, floats))

    def read_shuffle(self) -> None:
        tokens = self._tokens
        floats = self._read_lanes() + self._read_lanes()
        at = tokens.at
        mask = self._types.read()
        if mask.name != "<2 x i32>":
            raise tokens.error_at(at, mask.refusal or f"expected <2 x i32>, found {mask}")
        chosen = [floats[0], floats[0]]
        if not (tokens.accept("zeroinitializer") or tokens.accept("undef") or tokens.accept("poison")):
            for index in range(2):
                tokens.expect("," if index else "<")
                lane = self._operands.typed(self._types.integer(32))[0]
                if not lane.is_constant or not 0 <= lane.imm < 4:
                    raise tokens.error_at(at, "a lane of this mask must be a constant below 4")
                chosen[index] = floats[lane.imm]
            tokens.expect(">")
        self._scope.define(self._types.pair, pair_of(self._emitter, chosen))

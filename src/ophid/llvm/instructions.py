"""Instructions on memory, floats and aggregates. Each method starts just after the opcode."""

from typing import Final, final

from ophid.ir.effects import MEMORY, Heap
from ophid.ir.graph import VOLATILE, Value
from ophid.ir.ops import ALLOCA, CONST, FREEZE, MEMSET, MUL
from ophid.ir.types import I8, I64, PTR, VOID
from ophid.llvm.abi import without_junk
from ophid.llvm.attributes import skip_fast_math
from ophid.llvm.floats import compute
from ophid.llvm.memory import Access
from ophid.llvm.operands import Operands
from ophid.llvm.tokens import METADATA
from ophid.llvm.types import FLOAT, INTEGER, REFERENCE, UNSIZED, VECTOR, LlvmType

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

    def read_atomic(self, opcode: str) -> None:
        from ophid.llvm.atomics import Atomics

        Atomics(self._operands).read(opcode)

    def read_va_arg(self) -> None:
        va_list = self._operands.pointer()
        self._tokens.expect(",")
        at = self._tokens.at
        type_ = self._types.read_value_type()
        if type_.register is VOID or type_.kind == VECTOR or type_.kind == REFERENCE or type_.bits < 8:
            raise self._tokens.error_at(at, f"va_arg of {type_} is not supported")
        name, pointer = f"va_arg.{type_.register}", self._types.pointer
        self._scope.define_parts(type_, self._integers.call_primitive(name, type_, [pointer], [[va_list]]))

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
        if self._tokens.accept("atomic"):
            self.read_atomic("load")
            return
        flags = VOLATILE if self._tokens.accept("volatile") else 0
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
        if tokens.accept("atomic"):
            self.read_atomic("store")
            return
        flags = VOLATILE if tokens.accept("volatile") else 0
        at = tokens.at
        type_ = self._types.read()
        zeroing = type_.scalar_count > _MOST_ZEROS_STORED and type_.size != UNSIZED and type_.is_aggregate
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
        operands = self._operands
        skip_fast_math(self._tokens)
        type_ = self._types.read_elements(FLOAT, "a floating-point type")
        left = right = operands.parts(type_)
        if opcode != "fneg":
            self._tokens.expect(",")
            right = operands.parts(type_)
        if type_.kind == VECTOR:
            self._scope.define_parts(type_, operands.vectors().float_arithmetic(opcode, type_, left, right))
        else:
            self._scope.define_parts(type_, compute(self._integers, opcode, type_, left, right))

    # Aggregates.

    def read_freeze(self) -> None:
        type_ = self._types.read_value_type()
        frozen = [self._emitter.pure(FREEZE, part.type, [part]) for part in self._operands.parts(type_)]
        self._scope.define_parts(type_, without_junk(self._integers, type_, frozen))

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

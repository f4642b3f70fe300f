"""The contents of global variables, written straight to bytes and pointers."""

from typing import Final, final

from ophid.ir.bits import fits_signed, wrap
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.ops import ADD, ADDR, CONST, INTTOPTR, PTRADD, PTRTOINT, SUB, TRUNC
from ophid.ir.signature import plain_signature
from ophid.ir.symbols import Chunk, Pointer, Variable
from ophid.ir.types import VOID
from ophid.llvm.literals import read_literal
from ophid.llvm.operands import Operands, read_bytes
from ophid.llvm.types import ARRAY, POINTER, VECTOR, LlvmType
from ophid.llvm.unit import Unit

_LONGEST_GAP: Final = 64  # Of zeros within one chunk.
_UNLINKABLE: Final = (
    "this initializer is not supported: it must be a number, an address plus a number, "
    "or an i32 distance from its own variable to an address"
)


@final
class Initializers:
    def __init__(self, unit: Unit) -> None:
        scratch = Function("", plain_signature(VOID, []))  # Constant expressions are folded in here.
        scratch.begin()
        self.operands = Operands(unit, scratch)
        self.operands.scope.user = "initializer"
        self._tokens = unit.tokens
        self._variable = Variable("")
        self._start = self._end = 0  # Of the chunk that is growing.
        self._pieces: list[bytes] = []

    def read(self, variable: Variable, type_: LlvmType) -> None:
        self._variable = variable
        self._read_at(0, type_)
        self._flush()

    def read_address(self) -> tuple[Value, int]:
        """A constant pointer, as what it starts from and a number of bytes."""
        base, addend = _split_address(self.operands.constant(self.operands.types.pointer)[0])
        return base, wrap(base.imm + addend, 64)

    def _read_at(self, offset: int, type_: LlvmType) -> None:
        tokens, operands = self._tokens, self.operands
        number = read_literal(tokens, type_)
        if number is not None:
            self._put_number(offset, number, type_.bits)
        elif tokens.accept("zeroinitializer") or tokens.accept("undef") or tokens.accept("poison"):
            pass
        elif type_.kind == ARRAY and tokens.text == "c":
            self._put(offset, read_bytes(tokens, type_))
        elif type_.is_aggregate:
            tokens.descend()
            for index in range(operands.open_aggregate(type_)):
                self._read_at(offset + type_.offset_of(index), operands.next_member(type_, index))
            operands.close_aggregate(type_)
            tokens.ascend()
        else:
            self._read_expression(offset, type_)

    def _read_expression(self, offset: int, type_: LlvmType) -> None:
        at = self._tokens.at
        self.operands.types.require_values(type_, at)
        parts = self.operands.constant(type_)
        if type_.kind == VECTOR:
            from ophid.llvm.lanes import to_bits

            if type_.element.kind == POINTER:
                for index, part in enumerate(parts):
                    self._put_value(offset + 8 * index, [part], type_.element, at)
                return
            parts = to_bits(self.operands.integers, type_, parts)
        self._put_value(offset, parts, type_, at)

    def _put_value(self, offset: int, parts: list[Value], type_: LlvmType, at: int) -> None:
        if all(part.is_constant and part.op is not ADDR for part in parts):
            words = [(part.imm & (1 << 64) - 1) << 64 * index for index, part in enumerate(parts)]
            self._put_number(offset, sum(words), type_.bits)
            return
        value, variable = parts[0], self._variable
        base, addend = _split_address(value.args[0] if value.op is TRUNC else value)
        if base.op is ADDR and type_.bits == 64:
            variable.pointers.append(Pointer(offset, base.symbol, wrap(base.imm + addend, 64)))
            return
        if base.op is SUB and type_.bits <= 64:
            end, end_addend = _split_address(base.args[0])
            start, start_addend = _split_address(base.args[1])
            distance = addend + end.imm + end_addend - start.imm - start_addend
            if end.op is ADDR and start.aux is end.aux:
                self._put_number(offset, distance, type_.bits)
                return
            if end.op is ADDR and start.aux is variable and type_.bits == 32 and fits_signed(distance, 31):
                variable.pointers.append(Pointer(offset, end.symbol, distance + offset, True))
                return
        raise self._tokens.error_at(at, _UNLINKABLE)

    def _put_number(self, offset: int, number: int, bits: int) -> None:
        if number != 0:
            self._put(offset, (number & (1 << bits) - 1).to_bytes((bits + 7) // 8, "little"))

    def _put(self, offset: int, data: bytes) -> None:
        if data.count(0) == len(data):
            return
        if not self._pieces or offset - self._end > _LONGEST_GAP:
            self._flush()
            self._start = offset
        elif offset > self._end:
            self._pieces.append(bytes(offset - self._end))
        self._pieces.append(data)
        self._end = offset + len(data)

    def _flush(self) -> None:
        if self._pieces:
            self._variable.chunks.append(Chunk(self._start, b"".join(self._pieces)))
            self._pieces = []


def _split_address(value: Value) -> tuple[Value, int]:
    """What is left of a value without the constants that are added to it, and their sum."""
    addend = 0
    while True:
        op, args = value.op, value.args
        if op is PTRTOINT or op is INTTOPTR:
            value = args[0]
        elif (op is PTRADD or op is ADD or op is SUB) and args[1].op is CONST:
            addend += -args[1].imm if op is SUB else args[1].imm
            value = args[0]
        elif op is ADD and args[0].op is CONST:
            addend += args[0].imm
            value = args[1]
        else:
            return value, addend

"""What an allocated instruction reads and writes. A resource is a register, the flags, or all of memory."""

from typing import Final

from ophid.ir.graph import VOLATILE, Value
from ophid.ir.types import FLAGS
from ophid.machine.ops import INCOMING, INVOKE, MOVE, SIDE_FLAGS, WRITES_FLAGS, Address, constraints_of
from ophid.machine.registers import FIRST_SLOT, FLAGS_RESOURCE, MEMORY_RESOURCE

RESOURCES: Final = FIRST_SLOT


def reads_flags(instruction: Value) -> bool:
    args = instruction.args
    return instruction.op is SIDE_FLAGS or (len(args) > 0 and args[-1].type is FLAGS)


def writes_flags(instruction: Value) -> bool:
    if instruction.op is SIDE_FLAGS:
        return False
    return instruction.type is FLAGS or instruction.op.traits & WRITES_FLAGS != 0


def writes_memory(instruction: Value) -> bool:
    is_ordered = instruction.flags & VOLATILE != 0
    return len(instruction.effects.writes) > 0 or instruction.place >= FIRST_SLOT or is_ordered


def operand_count(instruction: Value) -> int:
    """How many of its `places` it reads. The rest are temporaries."""
    op = instruction.op
    return 1 if op is MOVE else 0 if op is SIDE_FLAGS else len(instruction.args)


def reads_of(instruction: Value) -> list[int]:
    reads: list[int] = []
    uses_memory = len(instruction.effects.reads) > 0 or writes_memory(instruction)
    for index in range(operand_count(instruction)):
        place = instruction.places[index]
        if place >= FIRST_SLOT:
            uses_memory = True
        elif place >= 0 and place not in reads:
            reads.append(place)
    if reads_flags(instruction):
        reads.append(FLAGS_RESOURCE)
    if uses_memory:
        reads.append(MEMORY_RESOURCE)
    return reads


def writes_of(instruction: Value) -> list[int]:
    """Of a call, only its results: the registers that it clobbers are one mask, which its ABI gives."""
    writes: list[int] = []
    if 0 <= instruction.place < FIRST_SLOT:
        writes.append(instruction.place)
    if instruction.op is INVOKE:
        result = instruction.next
        while result is not None and result.op is INCOMING:
            writes.append(result.place)
            result = result.next
    elif instruction.op is not MOVE and instruction.op is not SIDE_FLAGS:
        constraints = constraints_of(instruction)
        if not constraints.is_plain:
            writes += constraints.clobbers + instruction.places[len(instruction.args) :]
        address = instruction.aux
        if isinstance(address, Address) and address.step != 0:
            writes.append(instruction.places[address.base])
    if writes_flags(instruction):
        writes.append(FLAGS_RESOURCE)
    if writes_memory(instruction):
        writes.append(MEMORY_RESOURCE)
    return writes

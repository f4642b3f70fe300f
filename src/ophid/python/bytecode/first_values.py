"""What a shadow that began in mid-loop has missed: the constants that the loop's variables start from.

total = 0.0
for x in array: total += x    ; Only a `float64` was seen here, but every call begins with a `float`.
"""

from ophid.python import kinds
from ophid.python.bytecode import opcodes
from ophid.python.bytecode.code import Instruction
from ophid.python.bytecode.profile import Profile, Seen
from ophid.python.cpython.registry import kind_of


def seed_first_values(profile: Profile) -> None:
    bytecode = profile.bytecode
    stack: list[object] = []  # The constants on top of it.
    for each in bytecode.instructions if bytecode.loops else []:
        if each.opcode is opcodes.LOAD_CONST:
            stack.append(each.value)
        elif each.opcode is opcodes.COPY and each.arg == 1:
            stack += stack[-1:]
        elif each.opcode is opcodes.STORE_LOCAL and stack:
            constant = stack.pop()
            is_number = type(constant) is int or type(constant) is float
            if is_number and profile.count(bytecode.block_at[each.site]) == 0:
                _seed(profile, each, Seen(kind_of(constant), 0))
        else:
            stack.clear()


def _seed(profile: Profile, store: Instruction, first: Seen) -> None:
    instructions = profile.bytecode.instructions
    for loop in profile.bytecode.loops:
        header = loop.header.start
        seen = profile.slot(header, store.arg).kinds
        if header < store.site or store.arg not in loop.assigned or not kinds.within(seen, kinds.NP_SCALAR):
            continue
        profile.seed_slot(header, store.arg, first)
        for block in loop.blocks:
            for load in instructions[block.start : block.end]:
                if load.opcode is opcodes.LOAD_LOCAL and load.arg == store.arg:
                    _seed_use(profile, load, first)


def _seed_use(profile: Profile, load: Instruction, first: Seen) -> None:
    for user in profile.bytecode.instructions[load.site + 1 :]:
        index = load.depth - (user.depth - user.pops)
        if index >= 0:
            if profile.operand(user.site, index).kinds & kinds.NP_SCALAR:
                profile.seed_operand(user.site, index, first)
            return

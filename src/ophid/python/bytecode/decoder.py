"""Reads a code object into common instructions."""

import sys
from types import CodeType
from typing import Final, final

from ophid.python.bytecode import dialect, opcodes
from ophid.python.bytecode.code import Bytecode, Handler, Instruction
from ophid.python.bytecode.flow import find_flow
from ophid.python.bytecode.suspensions import is_generator
from ophid.python.bytecode.tables import read_handlers

_EXTENDED_ARG: Final = dialect.NUMBERS["EXTENDED_ARG"]
# `END_FOR`, and from 3.13 a pop. FOR_ITER finds them by their place, so they stay as one instruction.
_LOOP_END_LENGTH: Final = 0 if sys.version_info < (3, 12) else 1 if sys.version_info < (3, 13) else 2
_LAST_OF_A_LOOP: Final = "POP_ITER" if "POP_ITER" in dialect.NUMBERS else "POP_TOP"
_ENDS_OF_DELEGATION: Final = [["NOP"], ["END_FOR", "NOP"], ["END_FOR", _LAST_OF_A_LOOP]][_LOOP_END_LENGTH]


def decode(code: CodeType) -> Bytecode:
    cells = [name for name in code.co_cellvars if name not in code.co_varnames]
    bytecode = Bytecode(code, [*code.co_varnames, *cells, *code.co_freevars])
    _Decoder(bytecode).run()
    find_flow(bytecode)
    return bytecode


@final
class _Step:
    """One of CPython's instructions. Offsets are in code units."""

    def __init__(self, number: int, arg: int, start: int, offset: int) -> None:
        self.number = number
        self.name = dialect.NAMES[number]
        self.arg = arg
        self.start = start  # Of its first EXTENDED_ARG.
        self.offset = offset
        self.end = offset + 1 + dialect.CACHE_SIZES[number]

    def become(self, name: str, arg: int) -> None:
        self.number, self.name, self.arg = dialect.NUMBERS[name], name, arg


def _read_steps(data: bytes) -> list[_Step]:
    steps: list[_Step] = []
    start = offset = arg = 0
    while 2 * offset < len(data):
        number, arg = data[2 * offset], arg << 8 | data[2 * offset + 1]
        if number == _EXTENDED_ARG:
            offset += 1
        else:
            steps.append(_Step(number, arg, start, offset))
            start = offset = steps[-1].end
            arg = 0
    return steps


def _loop_over_delegates(steps: list[_Step]) -> None:
    """Only None is ever sent to a generator's shadow, so the statement `yield from x` is a `for` loop there.

    Its stack at the `yield` is the same.
    """
    ends = {step.start: index for index, step in enumerate(steps)}
    for index in range(len(steps) - 1, 0, -1):
        send = steps[index]
        end = ends[send.end + send.arg] if send.name == "SEND" else 0
        if end and steps[end + min(1, _LOOP_END_LENGTH)].name == "POP_TOP":
            steps[index - 2].become("GET_ITER", 0)
            steps[index - 1].become("NOP", 0)
            send.become("FOR_ITER", send.arg)
            for place, name in enumerate(_ENDS_OF_DELEGATION):
                steps[end + place].become(name, 0)
            back = steps[index + 3]
            steps.insert(index + 3, _Step(dialect.NUMBERS["POP_TOP"], 0, back.start, back.offset))
            back.become("JUMP_BACKWARD", back.arg)


def _group_length(steps: list[_Step], index: int) -> int:
    """How many steps from here on must run with nothing between them."""
    name = steps[index].name
    if name == "KW_NAMES" or name == "PRECALL":
        return 1 + _group_length(steps, index + 1)
    if name == "LOAD_CONST" and index + 1 < len(steps) and steps[index + 1].name == "CALL_KW":
        return 2
    return _LOOP_END_LENGTH if name == "END_FOR" else 1


@final
class _Decoder:
    def __init__(self, bytecode: Bytecode) -> None:
        self.bytecode = bytecode
        self.code = bytecode.code
        self.instructions = bytecode.instructions
        self.positions = list(self.code.co_positions())
        self.site_at: dict[int, int] = {}  # By offset.
        self.line = self.code.co_firstlineno

    def run(self) -> None:
        steps, index = _read_steps(self.code.co_code), 0
        if is_generator(self.code.co_flags):
            _loop_over_delegates(steps)
        while index < len(steps):
            group = steps[index : index + _group_length(steps, index)]
            self.site_at[group[0].start] = len(self.instructions)
            self._add_group(group)
            index += len(group)
        for instruction in self.instructions:
            if instruction.target >= 0:
                skips_end = instruction.opcode is opcodes.FOR_ITER and _LOOP_END_LENGTH > 0
                instruction.target = self.site_at[instruction.target] + (1 if skips_end else 0)
        self._attach_handlers()
        self._find_first_site()
        for stop in self.instructions:  # Its own handler is only for what is thrown into the generator.
            if stop.opcode is opcodes.YIELD and self.instructions[stop.site - 1].opcode is opcodes.FOR_ITER:
                stop.handler = self.instructions[stop.site + 1].handler

    def _find_first_site(self) -> None:
        sorts = [each.opcode for each in self.instructions]
        if opcodes.RESUME not in sorts:  # A stand-in hides its frame with a NOP in that place.
            sorts[0] = self.instructions[0].opcode = opcodes.RESUME
            self.bytecode.is_hidden = True
        start = sorts.index(opcodes.START) if opcodes.START in sorts else 0
        self.bytecode.first_site = sorts.index(opcodes.RESUME, start) + 1

    def _add_group(self, group: list[_Step]) -> None:
        step = group[-1]
        if group[0].name == "END_FOR":
            end = self._add([(each.number, each.arg) for each in group], group[0])
            end.opcode, end.name = opcodes.OTHER, "END_FOR"
        elif len(group) > 1:
            self._add([(each.number, each.arg) for each in group], step)
        else:
            for name, arg in dialect.split(step.name, step.arg):
                instruction = self._add([(dialect.NUMBERS[name], arg)], step)
                if dialect.jumps(name):
                    instruction.target = step.end - arg if "BACKWARD" in name else step.end + arg

    def _add(self, spelling: list[tuple[int, int]], step: _Step) -> Instruction:
        instruction = dialect.interpret(spelling, self.code, self.bytecode.local_names)
        instruction.site = len(self.instructions)
        instruction.offset = step.offset
        if step.offset < len(self.positions):  # Tools may strip the table.
            instruction.position = self.positions[step.offset]
        instruction.line = self.line = instruction.position[0] or self.line
        self.instructions.append(instruction)
        return instruction

    def _attach_handlers(self) -> None:
        site = 0
        for start, end, target, depth in read_handlers(self.code.co_exceptiontable):
            handler = Handler(self.site_at[target], depth >> 1, depth & 1 == 1)
            while site < len(self.instructions) and self.instructions[site].offset < end:
                if self.instructions[site].offset >= start:
                    self.instructions[site].handler = handler
                site += 1

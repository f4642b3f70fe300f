"""The shadow: a copy of a function's bytecode with probes between the instructions.

A probe negates the shadow's table, whose native `__neg__` looks at the frame and records what it finds.
One probe serves both for the results of an instruction and for the operands of the next.

                                  LOAD_FAST a; LOAD_FAST b
    LOAD_FAST_LOAD_FAST a, b      LOAD_CONST table; UNARY_NEGATIVE; POP_TOP
    BINARY_OP *              =>   BINARY_OP *
    RETURN_VALUE                  LOAD_CONST table; UNARY_NEGATIVE; POP_TOP
                                  RETURN_VALUE

A generator's shadow is a plain function, which runs from one stop to the next: see `runtime.generators`.
"""

import struct
from types import CodeType
from typing import Final, final

from ophid.python.bytecode import opcodes, records, suspensions, taps
from ophid.python.bytecode.assembler import Assembler
from ophid.python.bytecode.code import Bytecode, Handler, Instruction
from ophid.python.bytecode.dialect import FORWARD, NUMBERS, SUBSCRIPT
from ophid.python.bytecode.probes import ProbeTable
from ophid.python.bytecode.taps import Tap
from ophid.python.cpython import layout

# What a shadow returns when the hook has taken its slots. The hook returns a new reference: to None for the
# shadow to go on, or to anything else after `move_slots_out`. Null raises.
LEFT: Final = object()

_NO_RECORDS: Final = range(0)
_MOST_WATCHED: Final = 16  # Of one instruction's operands, or of its results.
# How many slots each of these reads.
_WATCHED_OTHERS: Final = {
    "BEFORE_WITH": 1,
    "GET_LEN": 1,
    "LOAD_SPECIAL": 1,
    "MATCH_CLASS": 3,
    "MATCH_KEYS": 2,
}
_EXTRA_STACK: Final = 4  # For a probe, or for what waits with an `Ending`.

_LOAD_CONST: Final = NUMBERS["LOAD_CONST"]
_NEGATE: Final = NUMBERS["UNARY_NEGATIVE"]
_POP_TOP: Final = NUMBERS["POP_TOP"]


@final
class _Iterate:
    """`self[x]` is `iter(x)`. From 3.15 GET_ITER would keep a list and an index, which is not an object."""

    __getitem__ = staticmethod(iter)


@final
class Shadow:
    """Each list is by site. A probe is its index in `words`, or zero; records are ranges of indices."""

    def __init__(self, bytecode: Bytecode) -> None:
        count = len(bytecode.instructions)
        self.resume_at = [0] * count  # The code unit to go on from. At a loop's header it is past the hook.
        self.running_at = [0] * count  # Where a frame points while it runs the instruction, or throws at it.
        self.before = [0] * count
        self.after = [0] * count
        self.callees = [0] * count
        self.operands = [_NO_RECORDS] * count
        self.results = [_NO_RECORDS] * count
        self.slots = [_NO_RECORDS] * count
        self.parameters = _NO_RECORDS
        self.table = ProbeTable()
        self.taps: list[Tap] = []
        self.stepped_at: dict[int, int] = {}  # By FOR_ITER: the code unit that takes what a step returns.
        builder = _Builder(self, bytecode)
        self.code = builder.build()
        self.words = builder.fill_table(id(self.code))

    def all_records(self) -> list[int]:
        groups = [*self.operands, *self.results, *self.slots, self.parameters]
        return [record for group in groups for record in group]


@final
class _Builder:
    def __init__(self, shadow: Shadow, bytecode: Bytecode) -> None:
        self.shadow = shadow
        self.bytecode = bytecode
        self.asm = Assembler(bytecode.code)
        self.words = [0] * records.HEADER_SIZE
        self.probe = 0  # The one that is being planned.
        self.placed: list[tuple[int, int]] = []  # Entries for the table's last part, by code unit.
        constants = bytecode.code.co_consts
        self.constants = (*constants, shadow.table, LEFT, _Iterate())
        self.table_index, self.left_index, self.iterate_index = range(len(constants), len(self.constants))
        self.tapped: list[int] = []  # For each tap, the code unit that negates it.
        self.labels = len(bytecode.instructions)  # The next that is free.
        self.catch_all = Handler(self._new_label(), 0, True) if bytecode.can_suspend else None

    def build(self) -> CodeType:
        for instruction in self.bytecode.instructions:
            self.asm.set_position(instruction.position)
            self.asm.set_handler(instruction.handler or self.catch_all)
            self.asm.label(instruction.site)
            is_watched = instruction.depth >= 0 and instruction.site >= self.bytecode.first_site
            self.shadow.resume_at[instruction.site] = self.asm.offset
            if is_watched:
                self._probe_before(instruction)
            self._copy(instruction)
            if is_watched or instruction.site == self.bytecode.first_site - 1:
                self._probe_after(instruction)
        if self.catch_all is not None:
            self.asm.set_handler(None)
            self.asm.label(self.catch_all.target)
            self._call_hook(records.RAISES, self.bytecode.local_count + 2)
            self.asm.emit(NUMBERS["RERAISE"], 1)
        constants = (*self.constants, *self.shadow.taps)
        code = self.asm.finish(constants, self.bytecode.code.co_stacksize + _EXTRA_STACK)
        for tap, unit in zip(self.shadow.taps, self.tapped, strict=True):
            tap.set(taps.AT, id(code) + layout.CODE_INSTRUCTIONS + 2 * unit)
        return code

    def fill_table(self, code_address: int) -> memoryview:
        words, table = self.words, self.shadow.table
        words[records.LIMIT] = records.NEVER
        words[records.CODE] = code_address
        words[records.HOLDERS] = id(table.holders)
        words[records.UNITS] = len(words)
        table += struct.pack(f"{len(words)}q", *words) + bytes(8 * (self.asm.offset // 2 + 1))
        for unit, entry in self.placed:
            struct.pack_into("i", table, 8 * len(words) + 4 * unit, entry)
        return memoryview(table).cast("q")

    def _copy(self, instruction: Instruction) -> None:
        asm, spelling = self.asm, instruction.spelling
        if instruction.opcode is opcodes.GET_ITER and opcodes.ITERATOR_SLOTS == 2:
            subscript = NUMBERS[SUBSCRIPT[0]], SUBSCRIPT[1]
            spelling = [(_LOAD_CONST, self.iterate_index), (NUMBERS["SWAP"], 2), subscript]
        if self.catch_all is not None and instruction.opcode in (opcodes.YIELD, opcodes.RETURN):
            self.shadow.running_at[instruction.site] = asm.offset
            self._stop(instruction)
            return
        stepped = self._tap(instruction) if instruction.depth >= 0 else None
        if instruction.target < 0:
            offset = [asm.emit(number, arg) for number, arg in spelling][-1]
        elif instruction.opcode is opcodes.FOR_ITER and "END_FOR" in NUMBERS:
            offset = asm.jump(spelling[0][0], instruction.target - 1)
        else:
            offset = asm.jump(spelling[0][0], instruction.target)
        self.shadow.running_at[instruction.site] = offset
        if stepped is not None:
            asm.label(stepped)

    def _new_label(self) -> int:
        self.labels += 1
        return self.labels

    def _tap(self, instruction: Instruction) -> int | None:
        """Before FOR_ITER it gives None, LEFT, or an item in a tuple. Returns the label for after it."""
        asm, top = self.asm, self.bytecode.local_count + instruction.depth
        if instruction.opcode is opcodes.CALL and suspensions.drainer_name(self.bytecode, instruction):
            self._run_tap(Tap(instruction.site, top - instruction.pops + 2))
            asm.emit(_POP_TOP)
        if instruction.opcode is not opcodes.FOR_ITER:
            return None
        self._run_tap(Tap(instruction.site, top - opcodes.ITERATOR_SLOTS))
        self.shadow.taps[-1].set(taps.SEES_THROUGH, id(enumerate))
        self.shadow.stepped_at[instruction.site] = asm.offset
        plain, has_item, stepped = self._new_label(), self._new_label(), self._new_label()
        asm.emit(NUMBERS["COPY"], 1)
        asm.jump(NUMBERS[f"POP_JUMP_{FORWARD}IF_NONE"], plain)
        asm.emit(NUMBERS["COPY"], 1)
        asm.emit(_LOAD_CONST, self.left_index)
        asm.emit(NUMBERS["IS_OP"], 0)
        asm.jump(NUMBERS[f"POP_JUMP_{FORWARD}IF_FALSE"], has_item)
        asm.emit(_POP_TOP)
        asm.jump(NUMBERS["JUMP_BACKWARD"], instruction.site)
        asm.label(has_item)
        asm.emit(NUMBERS["UNPACK_SEQUENCE"], 1)
        asm.jump(NUMBERS["JUMP_FORWARD"], stepped)
        asm.label(plain)
        asm.emit(_POP_TOP)
        return stepped

    def _run_tap(self, tap: Tap) -> None:
        self.asm.emit(_LOAD_CONST, len(self.constants) + len(self.shadow.taps))
        self.tapped.append(self.asm.emit(_NEGATE))
        self.shadow.taps.append(tap)

    def _stop(self, instruction: Instruction) -> None:
        """The frame returns with whatever is left on its stack."""
        asm = self.asm
        if instruction.opcode is opcodes.RETURN:
            asm.emit(_POP_TOP)
            self._call_hook(records.RETURNS, 0, keeps_none=True)
        elif instruction.depth >= 0:
            asm.emit(NUMBERS["BUILD_TUPLE"], 1)
            self._call_hook(suspensions.stops_of(self.bytecode).index(instruction), 0)
        asm.emit(NUMBERS["RETURN_VALUE"])

    def _call_hook(self, number: int, slot_count: int, keeps_none: bool = False) -> None:
        self._open_probe()
        self.words[self.probe + records.SITE] = number
        self.words[self.probe + records.SLOT_COUNT] = slot_count
        self.words[self.probe + records.END] = len(self.words)
        self._run_probe(True)
        self.probe = 0
        if not keeps_none:
            self.asm.emit(_POP_TOP)

    def _probe_before(self, instruction: Instruction) -> None:
        shadow, site = self.shadow, instruction.site
        block, top = self.bytecode.block_at[site], self.bytecode.local_count + instruction.depth
        # From 3.13 a throw looks for the handler of the unit before, so a change of handler needs one too.
        if block.start == site or instruction.handler is not self.bytecode.instructions[site - 1].handler:
            self._open_probe()
        if instruction.opcode is opcodes.FOR_ITER:
            shadow.operands[site] = self._watch(top - opcodes.ITERATOR_SLOTS, 1)
        elif instruction.opcode.traits & opcodes.SEES_OPERANDS:
            shadow.operands[site] = self._watch(top - instruction.pops, min(instruction.pops, _MOST_WATCHED))
        elif instruction.name in _WATCHED_OTHERS:
            shadow.operands[site] = self._watch(
                top - _WATCHED_OTHERS[instruction.name], _WATCHED_OTHERS[instruction.name]
            )
        if instruction.opcode is opcodes.CALL or instruction.opcode is opcodes.CALL_STAR:
            shadow.callees[site] = self.probe
            self.words[self.probe + records.CALLEE_SLOT] = top - instruction.pops + 1
            self.words[self.probe + records.CALLEE_HOLDER] = len(shadow.table.holders)
            shadow.table.holders.append(None)
        if block.start == site and block.is_loop_header:
            shadow.slots[site] = self._watch(0, top)
            self.words[self.probe + records.SITE] = site
            self.words[self.probe + records.SLOT_COUNT] = top
            if self.catch_all is not None:
                self.words[self.probe + records.SITE] = records.LOOPS - suspensions.pause_at(
                    self.bytecode, site
                )
            self._offer_to_leave(instruction)
        shadow.resume_at[site] = self.asm.offset
        shadow.before[site] = self.probe
        self._close_probe()

    def _offer_to_leave(self, header: Instruction) -> None:
        asm, stay = self.asm, -header.site
        self._run_probe(True)
        asm.jump(NUMBERS[f"POP_JUMP_{FORWARD}IF_NONE"], stay)
        asm.set_handler(None)
        for _ in range(header.depth if self.catch_all is None else 0):
            asm.emit(_POP_TOP)
        asm.emit(_LOAD_CONST, self.left_index)
        asm.emit(NUMBERS["RETURN_VALUE"])
        asm.set_handler(header.handler or self.catch_all)
        asm.label(stay)

    def _probe_after(self, instruction: Instruction) -> None:
        shadow, site, bytecode = self.shadow, instruction.site, self.bytecode
        if instruction.opcode.traits & opcodes.STOPS or self._is_stored_sum(site):
            return
        if site == bytecode.first_site - 1:
            shadow.parameters = self._watch(0, bytecode.parameter_count)
        elif self._is_stored_sum(site - 1):
            shadow.results[site - 1] = self._watch(instruction.arg, 1)
        elif instruction.opcode.traits & opcodes.SEES_RESULTS:
            first = bytecode.local_count + instruction.depth - instruction.pops
            shadow.results[site] = self._watch(first, min(instruction.pushes, _MOST_WATCHED))
        elif instruction.target >= 0:
            self._open_probe()
        elif self._completes_function(site):
            self._open_probe()
            top = bytecode.local_count + bytecode.instructions[site + 1].depth
            self.words[self.probe + records.FUNCTION_END] = top
        shadow.after[site] = self.probe
        following = bytecode.block_at[site + 1]
        if following.start == site + 1 and (len(following.predecessors) > 1 or following.is_loop_header):
            self._close_probe()

    def _completes_function(self, site: int) -> bool:
        this, following = (instruction.opcode for instruction in self.bytecode.instructions[site : site + 2])
        makes = this is opcodes.MAKE_FUNCTION or this is opcodes.SET_FUNCTION_ATTRIBUTE
        return makes and following is not opcodes.SET_FUNCTION_ATTRIBUTE

    def _is_stored_sum(self, site: int) -> bool:
        """Nothing may come between `s + t` and its store, or CPython cannot grow a string in place."""
        instructions = self.bytecode.instructions
        return (
            instructions[site].opcode is opcodes.BINARY
            and instructions[site].value == "+"
            and instructions[site + 1].opcode is opcodes.STORE_LOCAL
            and self.bytecode.block_at[site + 1].start != site + 1
        )

    def _open_probe(self) -> None:
        if not self.probe:
            self.probe = len(self.words)
            self.words += [0] * records.PROBE_SIZE

    def _watch(self, first_slot: int, count: int) -> range:
        self._open_probe()
        start = len(self.words)
        for slot in range(first_slot, first_slot + count):
            self.words += [slot] + [0] * (records.RECORD_SIZE - 1)
        return range(start, len(self.words), records.RECORD_SIZE)

    def _run_probe(self, may_leave: bool) -> None:
        self.asm.emit(_LOAD_CONST, self.table_index)
        self.placed.append((self.asm.emit(_NEGATE), self.probe << 1 | may_leave))

    def _close_probe(self) -> None:
        if self.probe:
            self._run_probe(False)
            self.asm.emit(_POP_TOP)
            self.words[self.probe + records.END] = len(self.words)
            self.probe = 0

"""Finds the stack's depths, the blocks and the loops of decoded bytecode.

Handlers count as ways on, so that a loop is still one if its only way round is through an `except`.
"""

from ophid.python.bytecode import dialect, opcodes
from ophid.python.bytecode.code import BasicBlock, Bytecode, Instruction, Loop


def find_flow(bytecode: Bytecode) -> None:
    _find_depths(bytecode.instructions)
    _find_handling(bytecode.instructions)
    _cut_blocks(bytecode)
    ways_on = [_connect(bytecode, block) for block in bytecode.blocks]
    _order_blocks(bytecode, ways_on)
    _find_loops(bytecode, ways_on)


def _goes_on(instruction: Instruction) -> bool:
    return not instruction.opcode.traits & opcodes.STOPS


def _depth_after_jump(instruction: Instruction) -> int:
    if instruction.opcode is opcodes.FOR_ITER:
        return instruction.depth - opcodes.ITERATOR_SLOTS
    return instruction.depth + dialect.stack_effect(instruction.spelling, True)


def _find_depths(instructions: list[Instruction]) -> None:
    work = [(0, 0)]
    while work:
        site, depth = work.pop()
        instruction = instructions[site]
        if instruction.depth >= 0:
            assert instruction.depth == depth, "the stack's depth depends on the path"
            continue
        instruction.depth = depth
        handler = instruction.handler
        if handler is not None:
            work.append((handler.target, handler.depth + (2 if handler.saves_offset else 1)))
        if instruction.target >= 0:
            work.append((instruction.target, _depth_after_jump(instruction)))
        if _goes_on(instruction):
            work.append((site + 1, depth - instruction.pops + instruction.pushes))


def _find_handling(instructions: list[Instruction]) -> None:
    """From each PUSH_EXC_INFO to its POP_EXCEPT, which others may come between."""
    for first in instructions:
        work = [(first.site + 1, 1)] if first.name == "PUSH_EXC_INFO" and not first.is_handling else []
        while work:
            site, count = work.pop()
            instruction = instructions[site]
            if count == 0 or instruction.is_handling:
                continue
            instruction.is_handling = True
            handler = instruction.handler
            if handler and handler.depth >= first.depth and instructions[handler.target].name == first.name:
                work.append((handler.target, count))
            count += (instruction.name == first.name) - (instruction.name == "POP_EXCEPT")
            if instruction.target >= 0:
                work.append((instruction.target, count))
            if _goes_on(instruction):
                work.append((site + 1, count))


def _cut_blocks(bytecode: Bytecode) -> None:
    starts = {0, len(bytecode.instructions), bytecode.first_site if bytecode.can_suspend else 0}
    for instruction in bytecode.instructions:
        if instruction.handler is not None:
            starts.add(instruction.handler.target)
        if instruction.name == "PUSH_EXC_INFO":  # Compiled code comes in just after it.
            starts.add(instruction.site + 1)
        if instruction.target >= 0:
            starts.add(instruction.target)
        if instruction.target >= 0 or not _goes_on(instruction) or instruction.opcode is opcodes.YIELD:
            starts.add(instruction.site + 1)
    bounds = sorted(starts)
    for index in range(len(bounds) - 1):
        block = BasicBlock(index, bounds[index], bounds[index + 1])
        bytecode.blocks.append(block)
        bytecode.block_at += [block] * (block.end - block.start)


def _connect(bytecode: Bytecode, block: BasicBlock) -> list[BasicBlock]:
    """Returns its successors and then its handlers."""
    last = bytecode.instructions[block.end - 1]
    if last.depth < 0:
        return []
    if _goes_on(last):
        block.successors.append(bytecode.block_at[block.end])
    if last.target >= 0:
        block.successors.append(bytecode.block_at[last.target])
    for successor in block.successors:
        successor.predecessors.append(block)
    handlers = [instruction.handler for instruction in bytecode.instructions[block.start : block.end]]
    targets = sorted({handler.target for handler in handlers if handler is not None})
    return block.successors + [bytecode.block_at[target] for target in targets]


def _order_blocks(bytecode: Bytecode, ways_on: list[list[BasicBlock]]) -> None:
    """The last way on is searched first, so that the order follows the source where it can."""
    unvisited = [list(ways) for ways in ways_on]
    seen, path = {0}, [bytecode.blocks[0]]
    while path:
        if not unvisited[path[-1].index]:
            bytecode.ordered.append(path.pop())
            continue
        block = unvisited[path[-1].index].pop()
        if block.index not in seen:
            seen.add(block.index)
            path.append(block)
    bytecode.ordered.reverse()
    for order, block in enumerate(bytecode.ordered):
        block.order = order


def _find_loops(bytecode: Bytecode, ways_on: list[list[BasicBlock]]) -> None:
    ways_in: list[list[BasicBlock]] = [[] for _ in bytecode.blocks]
    for block in bytecode.ordered:
        for successor in ways_on[block.index]:
            ways_in[successor.index].append(block)
    for header in reversed(bytecode.ordered):  # Inner loops first.
        latches = [source for source in ways_in[header.index] if source.order >= header.order]
        if latches:
            bytecode.loops.append(_gather_loop(header, latches, ways_in))
    bytecode.loops.reverse()
    for block in bytecode.ordered:
        loop = block.loop
        while loop is not None:
            loop.blocks.append(block)
            loop.assigned.update(_assigned_locals(bytecode.instructions[block.start : block.end]))
            loop = loop.parent


def _gather_loop(header: BasicBlock, work: list[BasicBlock], ways_in: list[list[BasicBlock]]) -> Loop:
    loop = header.loop = Loop(header)
    while work:
        block = work.pop()
        assert block.order >= header.order, "a loop has two entries"
        inner = block.loop
        while inner is not None and inner.parent is not None:
            inner = inner.parent
        if inner is None:
            block.loop = loop
            work += ways_in[block.index]
        elif inner is not loop:
            inner.parent = loop
            work += ways_in[inner.header.index]
    return loop


def _assigned_locals(instructions: list[Instruction]) -> list[int]:
    assigning = (opcodes.STORE_LOCAL, opcodes.TAKE_LOCAL, opcodes.DELETE_LOCAL, opcodes.MAKE_CELL)
    return [instruction.arg for instruction in instructions if instruction.opcode in assigning]

"""A computed goto through a constant table of labels becomes a `switch` on the index, which saves a load.

    %label = load @table + 8 * %op
    switch %label [1: add, 2: halt]          =>      switch %op [0: halt, 1: add, 2: add]

In an interpreter the label is a phi of such loads, one from each instruction's code.
"""

from typing import Final

from ophid.ir.function import Function
from ophid.ir.graph import NSW, VOLATILE, Block, Value
from ophid.ir.ops import ADDR, AND, CONST, LOAD, LSHR, PHI, PTRADD, PTRTOINT, SHL, SWITCH, UNREACHABLE, ZEXT
from ophid.ir.symbols import Variable
from ophid.ir.types import I64

RULES: Final = ("label_table",)
MAX_ENTRIES: Final = 4096


def switch_on_indices(fn: Function) -> None:
    for block in fn.blocks:
        switch = block.terminator
        if switch.op is SWITCH and switch.args[0].op is PTRTOINT:
            first = block.succs[0].target.first
            if first is not None and first.op is UNREACHABLE:
                _try(fn, block, switch.args[0].args[0])


def _try(fn: Function, block: Block, label: Value) -> None:
    web, seen = [label], {label.id}
    for value in web:
        for arg in value.args if value.op is PHI else []:
            if arg.id not in seen:
                seen.add(arg.id)
                web.append(arg)
    tables = [_table_of(value) for value in web if value.op is not PHI and value.op is not CONST]
    table = tables[0] if tables else None
    if table is None or any(each is not table for each in tables):
        return
    entries = _entries(table)
    if any(value.op is CONST and value.imm not in entries for value in web) or not fn.fire("label_table"):
        return
    indices = {value.id: _index_for(fn, value, entries) for value in web}
    for value in web:
        for arg in value.args if value.op is PHI else []:
            indices[value.id].add_arg(indices[arg.id])
    block.terminator.set_arg(0, indices[label.id])
    old = {edge.case: edge for edge in block.succs[1:]}
    block.set_succs(block.succs[:1])
    for index, entry in enumerate(entries):
        if entry in old:
            inputs = old[entry].inputs()
            edge = block.connect(old[entry].target)
            edge.case = index
            for position, phi in enumerate(edge.target.phis):
                phi.add_arg(inputs[position])
    for edge in old.values():
        edge.detach()


def _table_of(load: Value) -> Variable | None:
    """The constant table of numbers from which this loads a whole entry, if it does."""
    if load.op is not LOAD or load.flags & VOLATILE or load.args[0].op is not PTRADD:
        return None
    base, offset = load.args[0].args
    table = base.aux
    if base.op is not ADDR or base.imm != 0 or not isinstance(table, Variable) or table.pointers:
        return None
    is_entry = offset.op is SHL and offset.args[1].op is CONST and offset.args[1].imm == 3
    return table if is_entry and table.constant and table.is_final and table.size <= 8 * MAX_ENTRIES else None


def _entries(table: Variable) -> list[int]:
    data = bytearray(table.size)
    for chunk in table.chunks:
        data[chunk.offset : chunk.offset + len(chunk.data)] = chunk.data
    return [int.from_bytes(data[at : at + 8], "little", signed=True) for at in range(0, table.size, 8)]


def _index_for(fn: Function, label: Value, entries: list[int]) -> Value:
    """A phi is left without inputs."""
    if label.op is PHI:
        return fn.new_phi(label.block, I64, label.loc)
    if label.op is CONST:
        return fn.const(I64, entries.index(label.imm))
    offset = label.args[0].args[1]
    index = offset.args[0]
    is_masked = index.op is AND and index.args[1].op is CONST and 0 <= index.args[1].imm < 1 << 32
    if offset.flags & NSW or index.op is ZEXT or is_masked:  # Then the shift lost no bits.
        return index
    return fn.insert(label, LSHR, I64, [offset, fn.const(I64, 3)])

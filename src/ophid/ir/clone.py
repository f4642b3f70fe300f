"""Copies a module, so that compiling can use up the copy and leave the original as it was."""

from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.module import Module
from ophid.ir.ops import ADDR
from ophid.ir.symbols import Alias, Pointer, Symbol, Variable


def clone_module(module: Module) -> Module:
    """What is immutable is shared: signatures, effects and the bytes of initialisers."""
    copy = Module(module.name)
    copy.triple = module.triple
    copy.data_layout = module.data_layout
    copy.flags = module.flags
    copy.files = module.files.copy()
    copy.text = module.text
    for symbol in module.symbols.values():
        copy.add(_declare_like(symbol))
    for symbol in module.symbols.values():
        twin = copy.symbols[symbol.name]
        if isinstance(symbol, Variable) and isinstance(twin, Variable):
            twin.pointers = [
                Pointer(p.offset, copy.symbols[p.symbol.name], p.addend, p.is_relative)
                for p in symbol.pointers
            ]
        elif isinstance(symbol, Function) and isinstance(twin, Function) and symbol.is_defined:
            _copy_body(symbol, twin, copy)
        elif isinstance(symbol, Alias) and isinstance(twin, Alias):
            twin.target, twin.offset = copy.symbols[symbol.target.name], symbol.offset
    copy.constructors = [(priority, _function(copy, fn.name)) for priority, fn in module.constructors]
    copy.destructors = [(priority, _function(copy, fn.name)) for priority, fn in module.destructors]
    return copy


def _function(module: Module, name: str) -> Function:
    fn = module.symbols[name]
    assert isinstance(fn, Function)
    return fn


def _declare_like(symbol: Symbol) -> Symbol:
    twin: Symbol
    if isinstance(symbol, Function):
        twin = fn = Function(symbol.name, symbol.signature)
        fn.flags = symbol.flags
        fn.effects = symbol.effects
    elif isinstance(symbol, Alias):
        twin = Alias(symbol.name, symbol.size, symbol.is_ifunc)
    else:
        assert isinstance(symbol, Variable)
        twin = variable = Variable(symbol.name, symbol.size)
        variable.constant = symbol.constant
        variable.initialized = symbol.initialized
        variable.chunks = symbol.chunks.copy()
    twin.linkage = symbol.linkage
    twin.visibility = symbol.visibility
    twin.dso_local = symbol.dso_local
    twin.unnamed_addr = symbol.unnamed_addr
    twin.thread_local = symbol.thread_local
    twin.thread_model = symbol.thread_model
    twin.interposable = symbol.interposable
    twin.retained = symbol.retained
    twin.section = symbol.section
    twin.align = symbol.align
    twin.loc = symbol.loc
    return twin


def _copy_body(fn: Function, twin: Function, module: Module) -> None:
    blocks = [twin.begin()] * fn.block_count
    twin.entry.name = fn.entry.name
    for block in fn.blocks[1:]:
        blocks[block.id] = twin.new_block(block.name)
    copies: dict[int, Value] = {}
    for index, param in enumerate(fn.params):
        copies[param.id] = twin.params[index]
        twin.params[index].name = param.name

    # An operand may be defined in a later block, so all values are made before any gets its operands.
    originals: list[Value] = []
    for block in fn.blocks:
        _copy_edges(block, blocks)
        for value in block.phis:
            phi = copies[value.id] = twin.new_phi(blocks[block.id], value.type, value.loc)
            phi.name = value.name
            originals.append(value)
        for value in block.instructions():
            copy = copies[value.id] = twin.copy_of(value, [])
            if isinstance(value.aux, Symbol):
                copy.aux = module.symbols[value.symbol.name]
            blocks[block.id].append(copy)
            originals.append(value)
    for block in blocks:
        block.preds.sort(key=_index_of)
    for value in originals:
        copy = copies[value.id]
        for arg in value.args:
            if arg.op is ADDR:
                copy.add_arg(twin.address(module.symbols[arg.symbol.name], arg.imm))
            else:
                copy.add_arg(twin.adopt(arg) if arg.is_constant else copies[arg.id])


def _copy_edges(block: Block, blocks: list[Block]) -> None:
    for edge in block.succs:
        copy = blocks[block.id].connect(blocks[edge.target.id])
        copy.index = edge.index
        copy.case = edge.case
        copy.weight = edge.weight


def _index_of(edge: Edge) -> int:
    return edge.index

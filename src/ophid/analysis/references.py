"""Which symbols refer to which."""

from typing import final

from ophid.ir.components import components
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.ops import ADDR, GUARD, THREAD_ADDR
from ophid.ir.symbols import Alias, Symbol, Variable


def symbols_in(symbol: Symbol) -> list[Symbol]:
    """What a body or an initialiser names, once for each mention."""
    if isinstance(symbol, Variable):
        return [pointer.symbol for pointer in symbol.pointers]
    if isinstance(symbol, Alias):
        return [symbol.target]
    found: list[Symbol] = []
    if isinstance(symbol, Function):
        for block in symbol.blocks:
            for phi in block.phis:
                _add_addresses(phi, found)
            value = block.first
            while value is not None:
                _add_addresses(value, found)
                if value.op is THREAD_ADDR or value.op is GUARD:
                    found.append(value.symbol)
                value = value.next
    return found


def _add_addresses(user: Value, found: list[Symbol]) -> None:
    for arg in user.args:
        if arg.op is ADDR:
            found.append(arg.symbol)


@final
class CallGraph:
    """Taking an address counts as a call: inlining and constant propagation may turn it into one."""

    def __init__(self, module: Module) -> None:
        self.bottom_up: list[Function] = []  # Callees first, but for recursion.
        self.mentions: dict[Symbol, int] = {}
        self.recursive: set[Symbol] = set()
        symbols = list(module.symbols.values())
        numbers = {symbol: number for number, symbol in enumerate(symbols)}
        targets = [[numbers[target] for target in symbols_in(symbol)] for symbol in symbols]
        counts = [0] * len(symbols)
        for members in components(targets):
            for number in members:
                symbol = symbols[number]
                for target in targets[number]:
                    counts[target] += 1
                if isinstance(symbol, Function) and symbol.is_defined:
                    self.bottom_up.append(symbol)
                    if len(members) > 1 or number in targets[number]:
                        self.recursive.add(symbol)
        for number, symbol in enumerate(symbols):
            self.mentions[symbol] = counts[number]

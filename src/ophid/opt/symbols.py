"""What follows from seeing every use of a symbol that other modules cannot name."""

from typing import Final

from ophid.analysis.references import symbols_in
from ophid.ir.graph import VOLATILE, Value
from ophid.ir.module import Module
from ophid.ir.ops import ADDR, COMPARES, LOAD, MEMCPY, MEMMOVE, PTRADD
from ophid.ir.symbols import DISCARDABLE, Symbol, Variable
from ophid.ir.tally import Tally

MAX_ZEROS: Final = 4096  # Constant zeros take room in the file, where writable ones do not.


def remove_unused(module: Module, tally: Tally) -> None:
    """Drop the symbols that no exported one leads to.

    internal @ping: call @pong
    internal @pong: call @ping    =>    @main: ret 0
    @main: ret 0
    """
    pending = [
        symbol
        for symbol in module.symbols.values()
        if symbol.retained or (symbol.is_defined and symbol.linkage not in DISCARDABLE)
    ]
    pending += [fn for _, fn in module.constructors + module.destructors]
    used: set[Symbol] = set()
    while pending:
        symbol = pending.pop()
        if symbol not in used:
            used.add(symbol)
            pending += symbols_in(symbol)
    if len(used) < len(module.symbols) and tally.fire("unused"):
        module.symbols = {name: symbol for name, symbol in module.symbols.items() if symbol in used}


def find_constants(module: Module, tally: Tally) -> None:
    """A local variable that is only ever read is a constant, so its loads can fold.

    @limit = internal global i32 10    =>    @limit = internal constant i32 10
    """
    candidates = [variable for variable in module.variables() if _could_be_constant(variable)]
    if not candidates:
        return
    unsure: set[Symbol] = {pointer.symbol for each in module.variables() for pointer in each.pointers}
    unsure.update([alias.target for alias in module.aliases()])
    for fn in module.functions():
        for block in fn.blocks:
            for user in block.phis + block.instructions():
                for arg in user.args:
                    if arg.op is ADDR and arg.symbol not in unsure and not _only_reads(user, arg):
                        unsure.add(arg.symbol)
    for variable in candidates:
        if variable not in unsure and tally.fire("constants"):
            variable.constant = True


def _could_be_constant(variable: Variable) -> bool:
    if variable.constant or variable.retained or variable.thread_local or variable.section:
        return False
    has_data = len(variable.chunks) > 0 or len(variable.pointers) > 0
    return variable.is_local and variable.is_defined and (has_data or variable.size <= MAX_ZEROS)


def _only_reads(user: Value, address: Value) -> bool:
    users, addresses = [user], [address]
    while users:
        user, address = users.pop(), addresses.pop()
        op = user.op
        if op is PTRADD:
            users += user.users
            addresses += [user] * len(user.users)
        elif op is LOAD or ((op is MEMCPY or op is MEMMOVE) and user.args[0] is not address):
            if user.flags & VOLATILE:
                return False
        elif not op.traits & COMPARES:
            return False
    return True

"""The JIT's own native routines: how they are written, and compiled on first use."""

from collections.abc import Callable
from typing import TYPE_CHECKING, final

from ophid.ir.emitter import Emitter
from ophid.ir.function import Function
from ophid.ir.graph import LIKELY_WEIGHT, Block, Value
from ophid.ir.module import Module
from ophid.ir.signature import plain_signature
from ophid.ir.types import Type

if TYPE_CHECKING:
    from ophid.link.memory import Loaded


@final
class Routines:
    """The functions that `define` adds to a module. They are never freed."""

    def __init__(self, name: str, define: Callable[[Module], None]) -> None:
        self._name = name
        self._define = define
        self._loaded: list[Loaded] = []  # Threads may race to fill it. All use the first.

    def address(self, routine: str) -> int:
        if not self._loaded:
            from ophid.driver.compiler import compile_loaded
            from ophid.driver.options import Options

            module = Module(self._name)
            self._define(module)
            options = Options(passes=["slots", "dce"])
            options.disable = frozenset({"vectorize"})  # Their loops are short, and a program is waiting.
            loaded = compile_loaded(module, options, lambda name: None)
            self._loaded.append(loaded)
        return self._loaded[0].addresses[routine]


def begin_routine(module: Module, name: str, result: Type, params: list[Type]) -> Emitter:
    fn = Function(name, plain_signature(result, params))
    module.add(fn)
    return Emitter(fn, fn.begin())


def fork(e: Emitter, condition: Value, is_likely: bool = False) -> Block:
    """Go on in a new block where `condition` holds. Returns the block where it does not."""
    start, if_true, if_false = e.block, e.fn.new_block(), e.fn.new_block()
    e.branch(condition, if_true, if_false)
    if is_likely:
        start.succs[0].weight = LIKELY_WEIGHT
    e.enter(if_true)
    return if_false


def join(e: Emitter, ends: list[Block]) -> None:
    """Go on in a new block that each of these unfinished blocks jumps to."""
    joined = e.fn.new_block()
    for end in ends:
        e.enter(end)
        e.jump(joined)
    e.enter(joined)


def merge(e: Emitter, inputs: list[Value]) -> Value:
    """After `join`: a phi, with an input for each of its blocks."""
    phi = e.fn.new_phi(e.block, inputs[0].type, e.loc)
    for value in inputs:
        phi.add_arg(value)
    return phi

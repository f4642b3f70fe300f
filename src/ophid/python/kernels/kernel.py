"""A kernel is a routine that is compiled when code first calls it, and that all compiled code then shares.

One that might have to ask an object's own `__hash__`, `__eq__` or `__lt__` gives up instead, having changed
nothing. Its caller then exits, and CPython runs the instruction.
"""

from collections.abc import Callable
from typing import Final, final

from ophid.ir.effects import Effects
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.types import PTR, Type
from ophid.python.cpython import api
from ophid.python.cpython.native import Routines
from ophid.python.runtime.writer import define

ITSELF: Final = "kernel"  # The name by which one calls itself.

Body = Callable[..., None]  # It takes a `Writer` and the parameters.


@final
class Kernel:
    def __init__(self, result: Type, params: list[Type], effects: Effects, body: Body) -> None:
        self.result = result
        self.params = params
        self.effects = effects
        self._body = body
        self._routines = Routines(body.__name__, self._define)

    def _define(self, module: Module) -> None:
        with define(module, ITSELF, self.result, self.params) as w:
            self._body(w, *w.params)

    @property
    def address(self) -> int:
        return self._routines.address(ITSELF)

    def __call__(self, e: Emitter, *args: Value | int) -> Value:
        typed = [
            e.fn.const(type_, arg) if isinstance(arg, int) else arg
            for arg, type_ in zip(args, self.params, strict=True)
        ]
        target = e.fn.const(PTR, self._routines.address(ITSELF))
        return api.call_pointer(e, target, self.result, typed, self.effects)


def kernel(result: Type, params: list[Type], effects: Effects) -> Callable[[Body], Kernel]:
    return lambda body: Kernel(result, params, effects, body)

"""One test of a chain's result stands for the tests of its steps, since an infinity or a NaN spreads.

    %p = fmul %a, %b;  guard (finite %p), %first            %p = fmul %a, %b
    %s = fadd %p, %c;  guard (finite %s), %second     =>    %s = fadd %p, %c;  guard (finite %s), %first

NumPy warns of each step that overflows, so CPython must redo them all: every guard from the first step on
leaves to the first one's state. That is right as long as nothing between them has an effect.
"""

from ophid.analysis.finite import add_sources, bounded_number, tested_number
from ophid.ir import ops
from ophid.ir.cfg import reverse_postorder
from ophid.ir.function import Function
from ophid.ir.graph import LOOP_ENTRY, VOLATILE, Block, Value
from ophid.python.ops import CHECK
from ophid.python.passes.exits import Exit, exit_of


def merge_finite_tests(fn: Function) -> None:
    """States must be flat."""
    guards: list[Value] = []  # Since the last effect.
    previous: Block | None = None
    for block in reverse_postorder(fn):
        source = block.preds[0].source if len(block.preds) == 1 else None
        if source is None or source is not previous or len(source.succs) != 1:
            _merge(fn, guards)
        previous = block
        for value in block.instructions():
            if (value.op is ops.GUARD or value.op is CHECK) and not value.flags & LOOP_ENTRY:
                guards.append(value)
            elif value.effects.writes or value.flags & VOLATILE or _must_happen_once(value):
                _merge(fn, guards)
    _merge(fn, guards)


def _must_happen_once(value: Value) -> bool:
    return value.is_required and value.op is not ops.JUMP


def _merge(fn: Function, guards: list[Value]) -> None:
    """It empties the list."""
    known: set[int] = set()  # Finite, if the guards below hold.
    needless: list[Value] = []
    for guard in reversed(guards):
        number = bounded_number(guard)
        if number is None:
            continue
        if number.id in known and tested_number(guard) is not None and fn.fire("later_finite"):
            needless.append(guard)
        else:
            add_sources(number, known)
    if needless:
        first = needless[-1]
        for guard in guards[guards.index(first) + 1 :]:
            guard.set_arg(1, first.args[1])
            guard.aux = Exit(exit_of(guard).guess, exit_of(first).recipe)
        for guard in needless:
            guard.delete()
    guards.clear()

"""What a direct call can write, so that a guard made before it need not be made again after it.

    guard (fib is still fib); call @fib                guard (fib is still fib); call @fib
    guard (fib is still fib); call @fib        =>      call @fib

The core cannot tell, since it must assume the worst of a callee's exits. But a caller whose callee has exited
exits too, at once, and so never relies on anything that an exit might change.
"""

from ophid.ir.effects import MEMORY, Effects, Heap
from ophid.ir.function import Function, callee_of
from ophid.ir.graph import Value
from ophid.ir.ops import CALL


def narrow_call_effects(routines: list[Function]) -> None:
    """For all of a unit's functions, once they are lowered."""
    writes: dict[Function, list[Heap]] = {fn: [] for fn in routines}
    calls: list[tuple[Function, Value, Function]] = []
    for fn in routines[1:]:  # Nothing calls the root.
        for block in fn.blocks:
            for value in block.instructions():
                if value.op is not CALL or callee_of(value) not in writes:
                    _include(writes[fn], value.effects.writes)
    for fn in routines:
        calls += _direct_calls(fn, writes)
    has_grown = True
    while has_grown:
        has_grown = False
        for caller, _, callee in calls:
            has_grown = _include(writes[caller], writes[callee]) or has_grown
    effects = {fn: Effects([MEMORY], heaps) for fn, heaps in writes.items()}
    for caller, call, callee in calls:
        if MEMORY not in writes[callee] and caller.fire("narrowed_call"):
            call.effects = effects[callee]


def _direct_calls(
    fn: Function, routines: dict[Function, list[Heap]]
) -> list[tuple[Function, Value, Function]]:
    calls = []
    for block in fn.blocks:
        for value in block.instructions():
            callee = callee_of(value) if value.op is CALL else None
            if callee is not None and callee in routines:
                calls.append((fn, value, callee))
    return calls


def _include(heaps: list[Heap], more: list[Heap]) -> bool:
    """Returns whether any was new."""
    count = len(heaps)
    for heap in more:
        if heap not in heaps:
            heaps.append(heap)
    return len(heaps) > count

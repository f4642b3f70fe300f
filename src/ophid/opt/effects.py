"""What a function's body shows about calls to it."""

from typing import Final

from ophid.analysis.addresses import base_of
from ophid.ir.cfg import reverse_postorder
from ophid.ir.effects import ANY_EFFECTS, MEMORY, Effects, Heap
from ophid.ir.function import Function, callee_of
from ophid.ir.graph import NO_RETURN, VOLATILE, WILL_RETURN, Value
from ophid.ir.ops import CALL, GUARD, LOAD, MEMSET, OPAQUE, RET, SLOT, STORE, TRAP
from ophid.ir.signature import BYVAL
from ophid.ir.symbols import EQUIVALENT, Variable

MAX_HEAPS: Final = 4  # Beyond this many, "all of memory" is quicker to ask about and hardly less exact.
OUTCOMES: Final = WILL_RETURN | NO_RETURN


def infer_effects(fn: Function) -> None:
    """Find the heaps that a function reads and writes outside its own frame, and whether it returns.

    An unused call that writes nothing and will return is dead. So is what follows one that never returns.

    @twice(%x): ret (add %x, %x)    =>    @twice(%x) memory(none) willreturn: ret (add %x, %x)
    """
    # An equivalent definition from elsewhere may be less optimised, and still have accesses that ours lost.
    if not fn.is_final or fn.linkage in EQUIVALENT:
        return
    reads: list[Heap] = []
    writes: list[Heap] = []
    may_return, will_return = False, True
    seen = [False] * fn.block_count
    for block in reverse_postorder(fn):
        seen[block.id] = True
        if any(seen[edge.target.id] for edge in block.succs):
            will_return = False
        for value in block.instructions():
            op = value.op
            if op is GUARD:
                return
            if op is RET:
                may_return = True
            elif op is TRAP or op is OPAQUE or value.flags & VOLATILE:
                will_return = False
                reads, writes = [MEMORY], [MEMORY]
            elif not _is_private(value):
                will_return = will_return and (op is not CALL or value.flags & WILL_RETURN != 0)
                _include(reads, value.effects.reads)
                _include(writes, value.effects.writes)
                if op is CALL and any(param.attributes & BYVAL for param in value.signature.params):
                    reads = [MEMORY]
    flags = fn.flags | (NO_RETURN if not may_return else WILL_RETURN if will_return else 0)
    is_narrower = fn.effects is ANY_EFFECTS and not (MEMORY in reads and MEMORY in writes)
    if (flags != fn.flags or is_narrower) and fn.fire("effects"):
        fn.flags = flags
        if is_narrower:
            fn.effects = Effects(reads, writes)


def apply_effects(fn: Function) -> None:
    """Tell each direct call what is known of its callee by now."""
    for call in fn.find(CALL):
        callee = callee_of(call)
        if callee is not None:
            flags = call.flags | callee.flags & OUTCOMES
            effects = callee.effects if call.effects is ANY_EFFECTS else call.effects
            if (flags != call.flags or effects is not call.effects) and fn.fire("callees"):
                call.flags = flags
                call.effects = effects
                call.block.is_edited = True


def _is_private(access: Value) -> bool:
    """Whether it is an access that no caller can observe or influence."""
    if access.op is not LOAD and access.op is not STORE and access.op is not MEMSET:
        return False
    base = base_of(access.args[0])
    symbol = base.aux
    return base.op is SLOT or (base.is_constant and isinstance(symbol, Variable) and symbol.constant)


def _include(heaps: list[Heap], more: list[Heap]) -> None:
    for heap in more:
        if heap not in heaps and MEMORY not in heaps:
            heaps.append(heap)
            if heap is MEMORY or len(heaps) > MAX_HEAPS:
                heaps.clear()
                heaps.append(MEMORY)

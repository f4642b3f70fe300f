"""Phis that merge nothing but several names of one object."""

from typing import final

from ophid.ir.cfg import reverse_postorder
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.phis import clean_phis
from ophid.ir.types import REF
from ophid.python.ops import CHECK, REFINE


def merge_aliases(fn: Function) -> None:
    """A phi whose other inputs are all checks of its first, or of itself, is that first input.

    loop: %p = phi [%xs, entry], [%q, loop]    =>    loop:
          %q = check %p                                    %q = check %xs

    Every phi is taken to be such, until an input shows otherwise. What was known of the first input is known
    of the others too, so nothing that relied on the phi's kinds is lost.
    """
    clean_phis(fn)
    order = reverse_postorder(fn)
    position = [0] * fn.block_count
    for index, block in enumerate(order):
        position[block.id] = index
    names = _Names()
    phis = []
    for block in order:
        forward = [edge.index for edge in block.preds if position[edge.source.id] < position[block.id]]
        for phi in block.phis:
            if phi.type is REF:
                phis.append(phi)
                names.guess(phi, [phi.args[index] for index in forward])
    while names.withdraw(phis):
        pass
    replaced: dict[int, Value] = {}
    for phi in phis:
        source = names.sources.get(phi.id)
        if source is not None:
            source = replaced.get(source.id, source)
            # If each input has been checked in its own way, the phi knows more than their source does.
            if any(arg is source for arg in phi.args) and fn.fire("alias_phi"):
                replaced[phi.id] = source
                phi.replace_with(source)


@final
class _Names:
    def __init__(self) -> None:
        self.sources: dict[int, Value] = {}  # By phi: the latest name that all its inputs go back to.

    def guess(self, phi: Value, inputs: list[Value]) -> None:
        source: Value | None = inputs[0]
        while source is not None and not self._all_from(inputs, source):
            source = self._earlier(source)
        if source is not None:
            self.sources[phi.id] = source

    def withdraw(self, phis: list[Value]) -> bool:
        count = len(self.sources)
        for phi in phis:
            if phi.id in self.sources and not self._all_from(phi.args, self.sources[phi.id]):
                del self.sources[phi.id]
        return len(self.sources) < count

    def _earlier(self, value: Value) -> Value | None:
        return value.args[0] if value.op is CHECK or value.op is REFINE else self.sources.get(value.id)

    def _all_from(self, values: list[Value], source: Value) -> bool:
        for value in values:
            name: Value | None = value
            while name is not None and name is not source:
                name = self._earlier(name)
            if name is None:
                return False
        return True

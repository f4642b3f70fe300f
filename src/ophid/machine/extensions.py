"""Drops a zero extension from 32 bits whose operand already has a zero upper half.

    %a = add.32 %x, %y
    %b = zero_extend %a         =>       uses of %b take %a

A phi qualifies if all its inputs do, and is assumed to until one does not.
"""

from typing import Final

from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.ops import CONST, PHI
from ophid.machine.ops import CLEARS_UPPER, ZERO_EXTENDS

RULES: Final = ("drop_extension",)


def drop_needless_extensions(fn: Function) -> None:
    unknown = [False] * fn.value_count  # The phis that do not qualify.
    pending = [phi for block in fn.blocks for phi in block.phis if not _has_clear_inputs(phi)]
    while pending:
        phi = pending.pop()
        if not unknown[phi.id]:
            unknown[phi.id] = True
            pending += [user for user in phi.users if user.op is PHI]
    for block in fn.blocks:
        value = block.first
        while value is not None:
            following = value.next
            if value.op.traits & ZERO_EXTENDS and len(value.args) == 1 and value.aux is None:
                operand = value.args[0]
                is_clear = not unknown[operand.id] if operand.op is PHI else _is_clear(operand)
                if is_clear and fn.fire("drop_extension"):
                    value.replace_with(operand)
            value = following


def _has_clear_inputs(phi: Value) -> bool:
    return all(arg.op is PHI or _is_clear(arg) for arg in phi.args)


def _is_clear(value: Value) -> bool:
    if value.op is CONST:
        return value.type.bits <= 32
    return value.op.traits & ZERO_EXTENDS != 0 or (value.op.traits & CLEARS_UPPER != 0 and value.width <= 32)

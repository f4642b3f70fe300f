"""Big integers, tuples, instances and views that pass through a phi, and that only an exit would look at.

    loop: %z = phi [null, entry], [%p, loop]          loop: %set = phi [false, entry], [true, loop]
          guard %ok, state(%z)                  =>          %old = phi [0, entry], [%s, loop]
          %p = %s * K                                       guard %ok, state(%set ? %old * K : null)
          %t = %p & MASK64                                  %p = %s * K      ; which may now wrap

The phi carries the operands in place of the object. This suits a local that each trip sets before reading it.
"""

from __future__ import annotations

from typing import Final, final

from ophid.ir.cfg import reverse_postorder
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.ops import FRAME_STATE, PHI
from ophid.ir.types import I64, REF
from ophid.python import kinds
from ophid.python.ops import BOX, INT_ARITHMETIC, NEW, RELEASE
from ophid.python.passes.blueprints import blueprint_of
from ophid.python.passes.forms import (
    DEFERRED,
    WRAPPED,
    edge_state_of,
    fits_word,
    holders_of,
    int_constant,
    object_constant,
    shown_values,
)
from ophid.python.passes.operations import BIT_AND, MODULO, operation_of
from ophid.python.paths.cursors import is_cursor
from ophid.python.paths.ndarrays import is_view

MAX_NODES: Final = 8  # Of one expression.
MAX_SOURCES: Final = 4  # That one phi carries.


def defer_through_phis(fn: Function) -> None:
    order = reverse_postorder(fn)
    for block in reversed(order):
        for phi in block.phis.copy():
            for user in phi.users.copy():
                if _masks_wide_value(user, phi):
                    _mask_inputs(fn, phi, user)
    phis = [phi for block in order for phi in block.phis if phi.type is REF]
    inputs = [arg for phi in phis for arg in phi.args if _is_wide(arg) or _is_plain(arg)]
    if not inputs:
        return
    shown = shown_values(fn)
    unread = _unread(phis, shown)
    carried = [0] * fn.value_count
    for source in dict.fromkeys(inputs):
        web = _web_of(source, unread)
        if not web or source.id in shown or any(carried[phi.id] == MAX_SOURCES for phi in web):
            continue
        if (source.op is not NEW or _is_private(source, web)) and fn.fire("deferred_phi"):
            for phi in web:
                carried[phi.id] += 1
            _Deferral(fn, source, web).run()


def _is_wide(value: Value) -> bool:
    if value.op is not INT_ARITHMETIC:
        return False
    operation = operation_of(value)
    return operation.operator.wraps and not fits_word(operation.result)


def _is_plain(value: Value) -> bool:
    return value.op is NEW and (blueprint_of(value).takes_anything or is_view(value))


def _masks_wide_value(user: Value, phi: Value) -> bool:
    if user.op is not INT_ARITHMETIC or user.args[0] is not phi or fits_word(operation_of(user).left):
        return False
    operator, number = operation_of(user).operator, int_constant(user.args[1])
    if number is None or number <= 0:
        return False
    return operator is BIT_AND or (operator is MODULO and number & number - 1 == 0)


def _mask_inputs(fn: Function, phi: Value, mask: Value) -> None:
    """`phi(a, b) & M` is `phi(a & M, b & M)`."""
    markers = [edge_state_of(edge) for edge in phi.block.preds]
    if None in markers or not fn.fire("masked_phi"):
        return
    masked = fn.new_phi(phi.block, REF, phi.loc)
    for index, marker in enumerate(markers):
        assert marker is not None
        copy = fn.copy_of(mask, [phi.args[index], mask.args[1], marker.args[0]])
        copy.place_before(marker)
        masked.add_arg(copy)
    mask.replace_with(masked)


def _unread(phis: list[Value], shown: dict[int, list[Value]]) -> set[int]:
    """The numbers of those that only states observe, even through other phis."""
    unread = {phi.id for phi in phis}
    pending = [phi for phi in phis if phi.id in shown or not _is_only_held(phi)]
    while pending:
        value = pending.pop()
        if value.id in unread:
            unread.remove(value.id)
            pending += value.args
    return unread


def _is_only_held(value: Value) -> bool:
    return all(_only_holds(user) for user in value.users)


def _only_holds(user: Value) -> bool:
    return user.op is FRAME_STATE or user.op is RELEASE or user.op is PHI


def _web_of(source: Value, unread: set[int]) -> list[Value]:
    """The phis that it reaches. None at all if one of them is read, since then it needs its object anyway."""
    web: dict[int, Value] = {}
    pending = [source]
    while pending:
        for user in pending.pop().users:
            if user.op is PHI and user.id not in web:
                if user.id not in unread:
                    return []
                web[user.id] = user
                pending.append(user)
    return list(web.values())


def _is_private(source: Value, web: list[Value]) -> bool:
    """Whether one slot at a time holds the tuple, so that nothing can tell it from a copy."""
    members = [source, *web]
    for phi in web:
        for edge in phi.block.preds:
            marker = edge_state_of(edge)
            if phi.args[edge.index] in members:
                if marker is None or holders_of(phi.args[edge.index], marker.args[0]) != 1:
                    return False
    return all(_only_holds(user) or (is_view(source) and is_cursor(user)) for user in source.users)


def _is_sole_field(value: Value) -> bool:
    """Whether one other object has it, and no slot."""
    return _is_plain(value) and len(value.users) == 1


@final
class _Deferral:
    def __init__(self, fn: Function, source: Value, web: list[Value]) -> None:
        self.fn = fn
        self.source = source
        self.web = web
        self.nodes = [source]  # Each before its operands.
        self.leaves: list[Value] = []
        for node in self.nodes:
            for operand in _operands(node):
                is_part = _is_sole_field(operand) if node.op is NEW else _is_wide(operand)
                if is_part and len(self.nodes) < MAX_NODES:
                    self.nodes.append(operand)
                elif not operand.is_constant and operand not in self.leaves:
                    self.leaves.append(operand)

    def run(self) -> None:
        fn = self.fn
        present = [fn.boolean(True), *self.leaves]
        absent = [fn.boolean(False), *[_stand_in(fn, leaf) for leaf in self.leaves]]
        carriers = {
            phi.id: [fn.new_phi(phi.block, part.type, phi.loc) for part in present] for phi in self.web
        }
        for phi in self.web:
            for index, arg in enumerate(phi.args):
                parts = present if arg is self.source else carriers.get(arg.id, absent)
                for carrier, part in zip(carriers[phi.id], parts, strict=True):
                    carrier.add_arg(part)
                if arg is self.source:
                    phi.set_arg(index, fn.const(REF, 0))
            self._rebuild(phi, carriers[phi.id])

    def _rebuild(self, phi: Value, carriers: list[Value]) -> None:
        fn, top = self.fn, phi.block.first
        assert top is not None
        copies = {leaf.id: carriers[1 + index] for index, leaf in enumerate(self.leaves)}
        for node in reversed(self.nodes):
            operands = [copies.get(operand.id, operand) for operand in _operands(node)]
            if node.op is NEW:
                copy = fn.copy_of(node, operands)
            else:
                operator = operation_of(node).operator
                copy = fn.new_value(WRAPPED, REF, [fn.undef(I64), *operands], kinds.INT, operator)
            copy.place_before(top)
            copies[node.id] = copy
        holders = [user for user in phi.users if user.op is not PHI]
        deferred = fn.insert(top, DEFERRED, REF, [carriers[0], phi, copies[self.source.id]], kinds.ANYTHING)
        for holder in holders:
            holder.set_arg(holder.args.index(phi), deferred)


def _stand_in(fn: Function, leaf: Value) -> Value:
    """An exit may compute with it."""
    if leaf.type is not REF:
        return fn.const(leaf.type, 0)
    return object_constant(fn, 0.0 if leaf.op is BOX and leaf.imm == kinds.FLOAT else 0)


def _operands(node: Value) -> list[Value]:
    return node.args if node.op is NEW else node.args[:2]

"""Edits that leave fewer blocks, fewer edges, and no branch whose outcome is known. `merges.py` drives them.

entry: br true, a, b                 entry: %x = add %n, 1
a:     %x = add %n, 1; jump c   =>          ret %x
b:     jump c
c:     ret (phi [%x, a], [0, b])
"""

from typing import Final

from ophid.ir.cfg import cut_off, keep_only
from ophid.ir.function import Function
from ophid.ir.graph import NO_RETURN, Block, Edge, Value
from ophid.ir.ops import ADD, BR, CALL, CONST, EQ, JUMP, PURE, SGT, SLT, SWITCH, ULT, UNREACHABLE, Op
from ophid.ir.types import I1, VOID
from ophid.opt.copying import taken_edge

RULES: Final = ("cut_after_call", "fold_branch", "join_tests", "prune_switch", "skip_block")
MAX_NEW_INPUTS: Final = 32  # Each phi input may become a move, so an empty block that shares many stays.


def cut_after_calls(fn: Function) -> bool:
    """Nothing runs after a call that does not return."""
    taken = fn.tally.taken
    for call in fn.find(CALL):
        following = call.next  # None if an earlier cut took it.
        is_last = call.flags & NO_RETURN != 0 and following is not None and following.op is not UNREACHABLE
        if is_last and fn.fire("cut_after_call"):
            _end_with(fn, call)
    return fn.tally.taken > taken


def _end_with(fn: Function, call: Value) -> None:
    block = call.block
    cut_off(block)
    while block.last is not call:
        last = block.terminator
        last.replace_with(fn.undef(last.type))
    block.append(fn.new_value(UNREACHABLE, VOID, [], 0, None, call.loc))


def skip_if_empty(fn: Function, block: Block, feeds_header: bool) -> bool:
    """Send the edges into an empty block on to its target."""
    if not _is_empty(block, JUMP):
        return False
    onward = block.succs[0]
    target = onward.target
    if len(block.preds) > 1 or block.phis:
        if feeds_header:  # It is the loop's one entry, or its one latch.
            return False
        if len(block.preds) * (len(target.phis) - len(block.phis)) > MAX_NEW_INPUTS:
            return False
    inputs = onward.inputs()
    passed_on = len([arg for arg in inputs if arg.block is block])
    if passed_on != sum([len(phi.users) for phi in block.phis]) or not fn.fire("skip_block"):
        return False
    cut_off(block)
    for edge in block.preds.copy():
        edge.redirect(target, [arg.args[edge.index] if arg.block is block else arg for arg in inputs])
    return True


def fold_branch(fn: Function, block: Block) -> None:
    kept = taken_edge(block, block.terminator.args[0])
    if kept is None and block.terminator.op is SWITCH:
        _prune_switch(fn, block)
    if kept is None:
        kept = _only_way(block)
    if kept is not None and fn.fire("fold_branch"):
        tested = block.terminator.args[0]
        keep_only(fn, kept)
        if tested.op.traits & PURE and not tested.users:  # The block may be empty without it.
            tested.delete()


def join_tests(fn: Function, block: Block) -> None:
    """`low < x && x < high`, in two blocks that fail alike, is one unsigned compare in the second."""
    branch, test = block.terminator, block.first
    if branch.op is not BR or test is None or test.next is not branch or branch.args[0] is not test:
        return
    if len(block.preds) != 1 or block.phis or len(test.users) != 1 or not _is_limit(test):
        return
    entry = block.preds[0]
    head = entry.source
    if head is block or head.terminator.op is not BR:
        return
    first = head.terminator.args[0]
    if not _is_limit(first) or first.args[0] is not test.args[0]:
        return
    enters_if = entry is head.succs[0]
    failure = head.succs[1 if enters_if else 0]
    passes_if = _are_alike(block.succs[1], failure)
    if not passes_if and not _are_alike(block.succs[0], failure):
        return
    is_upper = (test.op is SLT) == passes_if
    if is_upper == ((first.op is SLT) == enters_if):
        return
    one, other = _last_to_pass(first, enters_if), _last_to_pass(test, passes_if)
    low, high = (one, other) if is_upper else (other, one)
    subject = test.args[0]
    if not 0 <= high - low < (1 << subject.type.bits) - 1 or not fn.fire("join_tests"):
        return
    shifted = fn.insert(test, ADD, subject.type, [subject, fn.const(subject.type, -low)])
    test.replace_with(fn.insert(test, ULT, I1, [shifted, fn.const(subject.type, high - low + 1)]))
    if not passes_if:
        block.set_succs(block.succs[::-1])
    keep_only(fn, entry)


def _is_limit(test: Value) -> bool:
    return (test.op is SLT or test.op is SGT) and test.args[1].op is CONST and test.args[0].type.is_int


def _last_to_pass(limit: Value, truth: bool) -> int:
    """The number next to the limit on the side where the compare is `truth`."""
    return limit.args[1].imm + (0 if not truth else -1 if limit.op is SLT else 1)


def _is_empty(block: Block, terminator: Op) -> bool:
    return block.first is not None and block.first.op is terminator


def _are_alike(one: Edge, other: Edge) -> bool:
    if one.target is not other.target:
        return False
    return all(phi.args[one.index] is phi.args[other.index] for phi in one.target.phis)


def _only_way(block: Block) -> Edge | None:
    """The edge that stands for all, if they differ only in that some cannot be taken."""
    kept: Edge | None = None
    for edge in block.succs:
        if not _is_empty(edge.target, UNREACHABLE):
            if kept is not None and not _are_alike(kept, edge):
                return None
            kept = edge
    return block.succs[0] if kept is None else kept


def _prune_switch(fn: Function, block: Block) -> None:
    """Drop cases that do what the default does. With two ways left, a switch is a branch."""
    default, switch = block.succs[0], block.terminator
    kept = [default]
    for edge in block.succs[1:]:
        if (_are_alike(edge, default) or _is_empty(edge.target, UNREACHABLE)) and fn.fire("prune_switch"):
            edge.detach()
        else:
            kept.append(edge)
    if len(kept) == 3 and _is_empty(default.target, UNREACHABLE) and fn.fire("prune_switch"):
        kept.pop(0).detach()
    block.set_succs(kept)
    if len(kept) == 2 and fn.fire("prune_switch"):
        kept.reverse()
        block.set_succs(kept)
        subject = switch.args[0]
        matches = fn.insert(switch, EQ, I1, [subject, fn.const(subject.type, kept[0].case)])
        fn.insert(switch, BR, VOID, [matches])
        switch.delete()

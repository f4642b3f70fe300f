"""Compares a view that passes have kept up to date with one built afresh from the code."""

from ophid.machine.late.view import Definition, Step, View
from ophid.machine.ops import INVOKE
from ophid.machine.registers import MEMORY_RESOURCE


def kept_across_calls(view: View) -> set[tuple[int, int]]:
    """Each call, with each register that is written before it and read after it in its chain."""
    kept: set[tuple[int, int]] = set()
    for chain in view.chains:
        call, position = 0, 0
        for step in chain.steps:
            for use in step.uses:
                if use.step.position < position and use.resource != MEMORY_RESOURCE:
                    kept.add((call, use.resource))
            if step.instruction is not None and step.instruction.op is INVOKE:
                call, position = step.instruction.id, step.position
    return kept


def verify_calls(checked: set[tuple[int, int]], fresh: View) -> None:
    """A view knows no clobbers, so only what the allocation's checker saw cross a call may do so."""
    new = sorted(kept_across_calls(fresh) - checked)
    assert not new, f"resource {new[0][1]} is now kept across the call %{new[0][0]}"


def verify_view(kept: View, fresh: View) -> None:
    """The kept one may have phis and live-out uses that are no longer needed."""
    for kept_chain, fresh_chain in zip(kept.chains, fresh.chains, strict=True):
        steps = [step for step in kept_chain.steps if not step.is_deleted]
        assert all(kept_chain.holds(step) for step in steps), f"positions are stale in {steps[0].block}"
        for old, new in zip(steps[1:], fresh_chain.steps[1:], strict=True):
            where = f"{old.instruction or 'the end'} in {old.block}"
            assert old.instruction is new.instruction, f"{where} is out of order"
            assert _resources(old.definitions) == _resources(new.definitions), (
                f"{where} has stale definitions"
            )
            if new.instruction is not None:
                assert _resources(old.uses) == _resources(new.uses), f"{where} has stale uses"
            for use in new.uses:
                _compare_use(old, use, where)


def _resources(definitions: list[Definition]) -> list[int]:
    return sorted([definition.resource for definition in definitions])


def _compare_use(step: Step, fresh: Definition, where: str) -> None:
    kept = step.source(fresh.resource)
    assert kept is not None and step in kept.users, f"{where} has lost its use of resource {fresh.resource}"
    assert kept.step.instruction is fresh.step.instruction, f"{where} reads the wrong {fresh.resource}"
    origin = kept.original().step.instruction
    is_same = origin is None or origin is fresh.original().step.instruction
    assert is_same, f"{where} reads resource {fresh.resource} from the wrong chain"

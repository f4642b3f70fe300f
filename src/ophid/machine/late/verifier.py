"""Compares a view that passes have kept up to date with one built afresh from the code."""

from ophid.machine.late.view import Definition, Step, View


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

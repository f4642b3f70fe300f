"""Flattens a state: to the raw values and objects under it, and a recipe for its frames."""

from __future__ import annotations

from typing import cast, final

from ophid.ir.graph import Value
from ophid.ir.ops import CONST, GUARD
from ophid.ir.types import REF
from ophid.python import kinds
from ophid.python.cpython.memory import symbol_address
from ophid.python.ops import BOX, CHECK, NEW, OBJECT, RELEASE, identity_of
from ophid.python.passes.blueprints import TUPLE, blueprint_of
from ophid.python.passes.forms import (
    CHOICE,
    DECREF,
    DEFERRED,
    WRAPPED,
    frames_of,
    is_virtual,
    kinds_of,
    tag_of,
)
from ophid.python.passes.operations import Operator
from ophid.python.runtime.recipes import EMPTY, ExitTable, Recipe
from ophid.python.translate.exits import AWAIT, Guess, position_of


@final
class Exit:
    """The `aux` of a guard or a check, once its state is flat."""

    def __init__(self, guess: Guess, recipe: Recipe) -> None:
        self.guess = guess
        self.recipe = recipe
        self.released: list[Value] = []  # The references that the code owns there.

    def __repr__(self) -> str:
        return f"{self.guess} releasing {self.released}" if self.released else repr(self.guess)


def is_exit(value: Value) -> bool:
    return value.op is GUARD or value.op is CHECK or is_quiet_release(value)


def is_quiet_release(value: Value) -> bool:
    return (value.op is RELEASE or value.op is DECREF) and len(value.args) > 1


def exit_of(value: Value) -> Exit:
    return cast(Exit, value.aux)


def describe(state: Value, boxes: dict[int, Value], table: ExitTable) -> Recipe:
    """`boxes` has the objects that virtual values have been given so far. Some may be null."""
    description = _Description(Recipe(table), boxes)
    for frame in frames_of(state):
        position = position_of(frame)
        operands = frame.args[1 if position.inlined else 0 :]
        if frame is state and position.resume == AWAIT:
            description.recipe.await_chain(operands.pop())
        parts = [description.part(operand) for operand in operands]
        description.recipe.frame(position, parts[0], parts[1:])
    return description.recipe


@final
class _Description:
    def __init__(self, recipe: Recipe, boxes: dict[int, Value]) -> None:
        self.recipe = recipe
        self.boxes = boxes
        self.parts: dict[int, int] = {}  # By origin, so that aliases stay aliases.

    def part(self, value: Value) -> int:
        origin = identity_of(value)
        if not is_virtual(origin):
            return self._leaf(origin)
        pending = [origin]
        while pending:
            virtual = pending[-1]
            if virtual.id not in self.parts:
                missing = self._missing_operands(virtual)
                if missing:
                    pending += missing
                    continue
                self.parts[virtual.id] = self._virtual(virtual)
            pending.pop()
        return self.parts[origin.id]

    def _leaf(self, value: Value) -> int:
        if value.op is OBJECT:
            return self.recipe.constant(value.aux)
        return EMPTY if value.op is CONST and value.type is REF else self.recipe.field(value)

    def _box_of(self, virtual: Value) -> Value | None:
        """An integer's box is not worth keeping alive for an exit."""
        return None if kinds.within(kinds_of(virtual), kinds.INT | kinds.BOOL) else self.boxes.get(virtual.id)

    def _missing_operands(self, virtual: Value) -> list[Value]:
        box = self._box_of(virtual)
        if box is not None and is_always_there(box):
            return []
        origins = [identity_of(arg) for arg in virtual.args]
        return [origin for origin in origins if is_virtual(origin) and origin.id not in self.parts]

    def _virtual(self, virtual: Value) -> int:
        box = self._box_of(virtual)
        if box is None:
            return self._rebuilt(virtual)
        return self._leaf(box) if is_always_there(box) else self.recipe.either(box, self._rebuilt(virtual))

    def _operand(self, value: Value) -> int:
        origin = identity_of(value)
        return self.parts[origin.id] if is_virtual(origin) else self._leaf(origin)

    def _rebuilt(self, virtual: Value) -> int:
        recipe, args = self.recipe, virtual.args
        if virtual.op is BOX:
            return recipe.box(args[0], virtual.imm)
        if virtual.op is WRAPPED:
            function = symbol_address(cast(Operator, virtual.aux).function)
            return recipe.compute(function, self._operand(args[1]), self._operand(args[2]))
        if virtual.op is CHOICE:
            by_tag = {tag_of(kinds_of(option)): self._operand(option) for option in args[1:]}
            return recipe.choice(args[0], [by_tag.get(tag, EMPTY) for tag in range(max(by_tag) + 1)])
        if virtual.op is DEFERRED:
            return recipe.choice(args[0], [self._operand(args[1]), self._operand(args[2])])
        assert virtual.op is NEW
        fields = [self._operand(arg) for arg in args]
        blueprint = blueprint_of(virtual)
        if blueprint is TUPLE:
            return recipe.new_tuple(fields)
        if blueprint.shared_maker is not None:
            return recipe.make(blueprint, *blueprint.shared_maker, fields)
        return recipe.make(blueprint, blueprint.maker([arg.type for arg in args]), [], fields)


def is_always_there(box: Value) -> bool:
    return not kinds_of(box) & kinds.UNBOUND

"""A unit: a root function and specialised copies of those that it calls, compiled and freed whole.

Every routine is `{ptr pending, result} f(ptr activation, i64 depth, ref function, ...)`. The root goes on
with a pointer to its slots, and any other with its arguments: raw numbers, or objects that it borrows. The
result is a raw number or a `ptr` that carries a reference, and means nothing unless `pending` is null.
"""

from __future__ import annotations

from collections.abc import Callable
from types import FunctionType
from typing import Final, final

from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.signature import STRUCT, Param, Shape, Signature, scalar_shape
from ophid.ir.symbols import INTERNAL
from ophid.ir.types import I64, PTR, REF, Type
from ophid.python.bytecode.opcodes import LOAD_ATTR, STORE_ATTR, STORE_GLOBAL, STORE_NAME
from ophid.python.bytecode.profile import Profile
from ophid.python.cpython import shapes
from ophid.python.kinds import NOTHING
from ophid.python.passes.molds import Mold
from ophid.python.translate.exits import Guess
from ophid.python.translate.forms import raw_type
from ophid.python.translate.namespaces import Namespaces

AT_TOP: Final = -1  # In place of a loop header's site.

_OFTEN: Final = 8

# Positions in `Function.params`.
ACTIVATION: Final = 0
DEPTH: Final = 1
FUNCTION: Final = 2
ARGUMENTS: Final = 3


@final
class Routine:
    """One function of the unit. `parameters` and `result` are raw kinds, or NOTHING for an object."""

    def __init__(
        self, fn: Function, profile: Profile, parameters: list[int], result: int, items: list[int]
    ) -> None:
        self.fn = fn
        self.profile = profile
        self.parameters = parameters
        self.result = result
        # If it returns a tuple as raw numbers, in cells that its last parameter points to.
        self.items = items
        self.is_open = False  # Whether it, or a routine that it calls, makes an open call.
        self.views: dict[int, Guess] = {}  # By each view of an array that it has left unallocated.
        self.calls: list[DirectCall] = []


@final
class DirectCall:
    """It starts as an open call, since the callee may not be translated yet."""

    def __init__(self, callees: list[Routine], call: Value, aftermath: Value) -> None:
        self.callees = callees  # It goes to one of them.
        self.call = call
        self.aftermath = aftermath  # The guard that its frames were left alone.


@final
class Unit:
    def __init__(self, name: str) -> None:
        self.module = Module(name)
        self.routines: list[Routine] = []  # The root first.
        self.profiles: list[Profile] = []  # Of all the code in it, inlined or not.
        self.kept: list[object] = []  # What the code points to, and so must outlive it.
        self.left_out: list[Guess] = []  # Instructions that ran, and that only CPython can run.
        self.namespaces = Namespaces()
        self.is_stale = False

    @property
    def root(self) -> Routine:
        return self.routines[0]

    def review(self) -> bool:
        """When an exit gets hot: whether it was only a new global, and the code is now fit to go on.

        If a global is to blame after all, its guesses are marked as failed and the unit `is_stale`.
        """
        self.is_stale = self.is_stale or self.namespaces.blame()
        return not self.is_stale and self.namespaces.renew()

    def file_number(self, profile: Profile) -> int:
        """For source locations: an inlined function may come from another file."""
        files, name = self.module.files, profile.bytecode.code.co_filename
        if name not in files:
            files.append(name)
        return files.index(name)


@final
class Draft:
    """A unit under construction, with what only translation needs."""

    def __init__(self, unit: Unit, profile_of: Callable[[FunctionType], Profile | None]) -> None:
        self.unit = unit
        self.profile_of = profile_of
        self.samples: list[FunctionType] = []  # One for each routine.
        self.shapes: dict[int, shapes.Shape | None] = {}  # By the address of the class.
        self.assigned: set[int] = set()  # The addresses of classes whose attributes this code keeps setting.
        self.molds: dict[shapes.Shape, Mold] = {}
        self.attributes: dict[object, int] = {}  # By name: the kinds that loads have found.
        self.callees: dict[int, list[Profile]] = {}  # By the address of a profile, like the next.
        self.frequencies: dict[int, float] = {}  # Of direct calls, for each call of the root.
        self.work = 0.0  # Instructions that callees run, for each call of the root.
        self.size = 0  # In bytecode instructions.
        self.reassigned: set[object] = set()  # The names of globals that this code is likely to change.

    def add_root(self, profile: Profile, sample: FunctionType) -> None:
        self._add(Routine(self._function(profile, NOTHING, [PTR]), profile, [], NOTHING, []), sample)

    def add_callee(
        self, profile: Profile, sample: FunctionType, parameters: list[int], result: int, items: list[int]
    ) -> Routine:
        types = [raw_type(raw) or REF for raw in parameters] + ([PTR] if items else [])
        routine = Routine(self._function(profile, result, types), profile, parameters, result, items)
        routine.fn.linkage = INTERNAL
        self._add(routine, sample)
        return routine

    def _function(self, profile: Profile, result: int, types: list[Type]) -> Function:
        return Function(
            self.unit.module.unused_name(profile.bytecode.code.co_name), _signature(result, types)
        )

    def _add(self, routine: Routine, sample: FunctionType) -> None:
        self.unit.module.add(routine.fn)
        self.unit.routines.append(routine)
        self.samples.append(sample)

    def note(self, profile: Profile) -> None:
        """Before reading a profile."""
        if profile not in self.unit.profiles:
            profile.refresh()
            self.unit.profiles.append(profile)
            bytecode = profile.bytecode
            for instruction in bytecode.instructions:
                is_repeated = instruction.opcode is STORE_NAME and bytecode.block_at[instruction.site].loop
                if is_repeated or instruction.opcode is STORE_GLOBAL:
                    self.reassigned.add(instruction.value)
                elif (
                    instruction.opcode is STORE_ATTR
                    and profile.count(bytecode.block_at[instruction.site]) > _OFTEN
                ):
                    self.assigned.update(
                        [id(each) for each in profile.operand(instruction.site, 1).class_objects]
                    )
                elif instruction.opcode is LOAD_ATTR:
                    seen = profile.result(instruction.site).kinds
                    self.attributes[instruction.value] = (
                        self.attributes.get(instruction.value, NOTHING) | seen
                    )


def _signature(result: int, types: list[Type]) -> Signature:
    pair = Shape(STRUCT, [PTR, raw_type(result) or PTR], [0, 8], 16, 8)
    pair.members = [scalar_shape(type_) for type_ in pair.scalars]
    return Signature(Param(pair), [Param(scalar_shape(type_)) for type_ in [PTR, I64, REF, *types]])

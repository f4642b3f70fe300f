"""What a function's shadow has seen. The translator's guesses come from here."""

import weakref
from array import array
from functools import partial
from types import CodeType, FunctionType
from typing import Any, Final, final

from ophid.python import kinds
from ophid.python.bytecode import records, taps
from ophid.python.bytecode.code import BasicBlock
from ophid.python.bytecode.decoder import decode
from ophid.python.bytecode.opcodes import RETURN
from ophid.python.bytecode.shadow import Shadow
from ophid.python.bytecode.specials import implied_callees
from ophid.python.cpython import libraries
from ophid.python.runtime.policy import Policy

_ONE_TYPECODE: Final = {1 << index: typecode for index, typecode in enumerate(libraries.TYPECODES)}


@final
class ArrayShape:
    """What all the NumPy arrays seen in one place had in common."""

    def __init__(self, element: int, ndim: int, is_contiguous: bool) -> None:
        self.element = element  # One kind of NumPy scalar.
        self.ndim = ndim
        self.is_contiguous = is_contiguous  # In C's order.


@final
class Seen:
    """The values that have been in one place."""

    def __init__(self, kinds_: int, details: int, references: Any = ()) -> None:
        self.kinds = kinds_
        self.details = details  # See `records`.
        self._references = references

    @property
    def classes(self) -> list[type]:
        """Of the instances that were OTHER. Empty if there were too many, or if some were classes."""
        return [] if self.details & records.SAW_CLASS else self._living()

    @property
    def class_objects(self) -> list[type]:
        """The values themselves, if all were classes."""
        return [] if self.details & records.SAW_INSTANCE or self.kinds != kinds.OTHER else self._living()

    def was_only(self, class_: type) -> bool:
        """Whether that is the one class of the instances. `==` would ask a metaclass."""
        return [id(each) for each in self.classes] == [id(class_)]

    @property
    def has_loose(self) -> bool:
        return self.details & records.SAW_LOOSE != 0

    @property
    def has_only_small_ints(self) -> bool:
        return self.kinds & kinds.INT != 0 and not self.details & records.SAW_WIDE

    def _living(self) -> list[type]:
        found = [reference() for reference in self._references]
        return [] if len(found) > records.MOST_LISTED else [each for each in found if each is not None]

    @property
    def shape(self) -> ArrayShape | None:
        """None unless there were NumPy arrays, all of one known dtype and one number of dimensions."""
        shapes = self.shapes
        return shapes[0] if len(shapes) == 1 else None

    @property
    def shapes(self) -> list[ArrayShape]:
        """Each dtype that was seen, with each rank. Empty if one of them is not known."""
        elements, ranks = self.details & kinds.NP_SCALAR, self.details >> records.RANK_SHIFT
        if self.details & kinds.OTHER or ranks >> records.TOO_MANY_AXES & 1:
            return []
        return [
            ArrayShape(1 << bit, ndim, not self.details & records.STRIDED)
            for ndim in range(records.TOO_MANY_AXES)
            if ranks >> ndim & 1
            for bit in range(elements.bit_length())
            if elements >> bit & 1
        ]

    @property
    def typecode(self) -> str | None:
        """None unless there were `array.array`s, all of one numeric typecode."""
        return _ONE_TYPECODE.get(self.details >> records.TYPECODE_SHIFT)


@final
class Profile:
    """Operands and results are numbered in the order of the stack, lowest first. What was not watched, or
    has never run, is `NOTHING`.
    """

    def __init__(self, code: CodeType) -> None:
        self._libraries = libraries.discover()
        self.bytecode = decode(code)
        self.shadow = Shadow(self.bytecode)
        self._words = self.shadow.words
        self.callees_met: dict[int, list[FunctionType]] = {}  # By site, over all compilations.
        self.unit_size = 0  # Of its latest unit, in instructions,
        self.unit_work = 0.0  # and how many its callees there run for each of its calls.
        self.remarks: dict[int, dict[str, None]] = {}  # For `explain`: by line, for those that are compiled,
        self.generic_sites: set[int] = set()  # and the instructions there that call CPython.
        self._failed: set[tuple[int, str]] = set()
        self._listed = 0  # How many classes and functions had been seen,
        self._lasting: list[object] = []  # when these weak references to callees were gathered.
        self.generators: dict[int, list[Profile]] = {}  # By FOR_ITER: of those that it has stepped.
        self.stand_ins: dict[int, tuple[object, FunctionType]] = {}  # By CALL, each with its builtin.
        self.meetings = 0  # How often its taps have had to ask about a generator.
        self.sample: FunctionType | None = None  # Only a generator's profile has this and the next three.
        self.consumers: list[CodeType] = []
        self.gate = 0  # The number of the one that leads to the loop that it feeds in the end.
        self.nested: list[object] = []  # The tiers of the functions that it defines.

    def look_for_generators(self, policy: Policy, gates: "array[int]") -> None:
        """`gates` are those of the function that they feed."""
        for tap in self.shadow.taps:
            tap.listener = partial(_meet, weakref.ref(self), policy, gates)
            tap.set(taps.IS_ON, 1)

    def generator(self, site: int, code: CodeType) -> "Profile | None":
        return next((each for each in self.generators.get(site, []) if each.bytecode.code is code), None)

    def refresh(self) -> None:
        """Call this before compiling. What seemed `OTHER` may belong to a library imported since."""
        known = libraries.discover()
        if known != self._libraries:
            self._libraries = known
            for record in self.shadow.all_records():
                self._words[record + records.KINDS] &= ~kinds.OTHER

    def operand(self, site: int, index: int) -> Seen:
        return self._seen(self.shadow.operands[site], index)

    def result(self, site: int, index: int = 0) -> Seen:
        return self._seen(self.shadow.results[site], index)

    def parameter(self, index: int) -> Seen:
        """For one that is a cell, the cell."""
        return self._seen(self.shadow.parameters, index)

    def slot(self, header: int, index: int) -> Seen:
        """At the site that starts a loop's header. The locals come first, and then the stack."""
        return self._seen(self.shadow.slots[header], index)

    def all_at(self, site: int) -> Seen:
        """Whatever was watched at one site, or on entry if it is the first. Only a hint about forms."""
        shadow, seen = self.shadow, Seen(kinds.NOTHING, 0)
        entry = shadow.parameters if site <= self.bytecode.first_site else ()
        for record in (*shadow.operands[site], *shadow.results[site], *shadow.slots[site], *entry):
            seen.kinds |= self._words[record + records.KINDS]
            seen.details |= self._words[record + records.DETAILS]
        return seen

    def returned(self) -> int:
        """The kinds of the function's results."""
        found = kinds.NOTHING
        for instruction in self.bytecode.instructions:
            if instruction.opcode is RETURN:
                found |= self.operand(instruction.site, 0).kinds
        return found

    def _seen(self, places: range, index: int) -> Seen:
        if index >= len(places):
            return Seen(kinds.NOTHING, 0)
        words, record = self._words, places[index]
        references = (
            self.shadow.table.references(record + records.CLASSES) if words[record + records.CLASSES] else ()
        )
        return Seen(words[record + records.KINDS], words[record + records.DETAILS], references)

    @property
    def calls(self) -> int:
        return self._runs(self.shadow.after[self.bytecode.first_site - 1])

    def count(self, block: BasicBlock) -> int:
        """How often the block has been entered in the shadow."""
        return self.calls if block.index == 0 else self._runs(self.shadow.before[block.start])

    def branch_counts(self, site: int) -> tuple[int, int]:
        """How often a conditional jump or FOR_ITER went on to the next instruction, and how often it jumped.

        An exit for a way that never ran should resume at the branch, so that the shadow sees it taken.
        """
        went_on = self._runs(self.shadow.after[site])
        target = self.bytecode.block_at[self.bytecode.instructions[site].target]
        if len(target.predecessors) == 1:
            return went_on, self.count(target)
        return went_on, min(self.count(target), max(0, self._runs(self.shadow.before[site]) - went_on))

    def may_have_raised(self, site: int) -> bool:
        before, after = self.shadow.before[site], self.shadow.after[site]
        return not before or not after or self._runs(before) > self._runs(after) + 1

    def _runs(self, probe: int) -> int:
        return self._words[probe + records.RUNS] if probe else 0

    def callee(self, site: int) -> object:
        """What a CALL has always called, or None. A bound method counts as its function.

        Closures with one code object count as one, and the latest stands for them.
        """
        record = self.shadow.callees[site]
        return None if not record or self._words[record + records.MANY_CALLEES] else self.latest_callee(site)

    def latest_callee(self, site: int) -> object:
        record = self.shadow.callees[site]
        return self.shadow.table.callee(self._words[record + records.CALLEE_HOLDER]) if record else None

    def functions(self, site: int) -> list[Any]:
        """The Python functions that it has called, and that are still alive."""
        index = self.shadow.callees[site] + records.FUNCTIONS
        if not self.shadow.callees[site] or not self._words[index]:
            return []
        return [each for each in [each() for each in self.shadow.table.references(index)] if each is not None]

    def nested_callee(self, site: int) -> CodeType | None:
        """The code that a CALL ran last, if it is defined in here. Its closures may all be dead."""
        record = self.shadow.callees[site]
        if record:
            for constant in self.bytecode.code.co_consts:
                if type(constant) is CodeType and id(constant) == self._words[record + records.CALLEE_CODE]:
                    return constant
        return None

    def callees(self) -> list[FunctionType]:
        """The living Python functions that its calls have called, and the methods that its classes imply."""
        holders = self.shadow.table.holders
        listed = sum([len(each) for each in holders if type(each) is list])
        if listed != self._listed:  # Tiering asks often, and there is seldom a new class or function.
            self._listed, self._lasting = listed, [*map(weakref.ref, dict.fromkeys(self._lasting_callees()))]
        found: list[Any] = [each() for each in (*holders, *self._lasting) if type(each) is weakref.ref]
        found += [callee for met in self.generators.values() for each in met for callee in each.callees()]
        found += [each for _, each in self.stand_ins.values()]
        return [*dict.fromkeys([each for each in found if issubclass(type(each), FunctionType)])]

    def _lasting_callees(self) -> list[Any]:
        sites = [site for site, record in enumerate(self.shadow.callees) if record]
        return [each for site in sites for each in self.functions(site)] + implied_callees(self)

    def seed_operand(self, site: int, index: int, seen: Seen) -> None:
        """As if the shadow had seen it. `seed_callee` is alike."""
        for record in self.shadow.operands[site][index : index + 1]:
            self._words[record + records.KINDS] |= seen.kinds
            self._words[record + records.DETAILS] |= seen.details

    def seed_slot(self, header: int, index: int, seen: Seen) -> None:
        self._words[self.shadow.slots[header][index] + records.KINDS] |= seen.kinds

    def seed_callee(self, site: int, callee: type) -> None:
        holder = self._words[self.shadow.callees[site] + records.CALLEE_HOLDER]
        self.shadow.table.holders[holder] = weakref.ref(callee)

    def mark_failed(self, site: int, guess: str) -> None:
        self._failed.add((site, guess))
        self._listed = 0  # A class may have been given other methods.

    def failures(self, site: int, prefix: str) -> int:
        return sum(place == site and guess.startswith(prefix) for place, guess in self._failed)

    def has_failed(self, site: int, guess: str) -> bool:
        return (site, guess) in self._failed


def _meet(
    profile: "weakref.ref[Profile]", policy: Policy, gates: "array[int]", tap: taps.Tap, generator: Any
) -> None:
    from ophid.python.runtime import stepping

    stepping.meet(profile, policy, gates, tap, generator)

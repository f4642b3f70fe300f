"""Exits and their recipes: how the handler turns raw entries into CPython's frames.

    recipe = Recipe(table)
    total = recipe.box(raw_total, FLOAT)
    recipe.frame(position, recipe.entry(function), [recipe.entry(xs), total, total, EMPTY])
    recipe.release([xs])
    state = state(recipe.entries)
    guard.aux, guard.imm = table.handler(fn), table.add(guess, recipe)

A *part* is an `int` that stands for an object of one recipe. Using it twice gives the same object twice.

A recipe is its counts of steps, of literals and of the longest step's parts; the literals; and the steps,
each an action, a count, and that many parts. The low bits of a part say what it indexes.
"""

from __future__ import annotations

from array import array
from typing import Final, final

from ophid.ir.emitter import Emitter
from ophid.ir.function import Function
from ophid.ir.graph import COLD, NO_INLINE, Value
from ophid.ir.module import Module
from ophid.ir.ops import ADD, CONST, PHI, SELECT
from ophid.ir.signature import Param, Signature, scalar_shape
from ophid.ir.symbols import INTERNAL
from ophid.ir.types import I32, I64, PTR
from ophid.python import kinds
from ophid.python.bytecode.profile import Profile
from ophid.python.cpython import api, libraries, registry
from ophid.python.cpython.memory import symbol_address
from ophid.python.runtime import structures
from ophid.python.runtime.places import describe_place
from ophid.python.runtime.structures import address_of, index_of
from ophid.python.translate.exits import THROW, Guess, Position

# What a part indexes.
LITERAL: Final = 0
ENTRY: Final = 1
RESULT: Final = 2
SOURCE_BITS: Final = 2

EMPTY: Final = LITERAL  # The part for an empty slot: the first literal is zero.

# Actions, with their parts. Up to TUPLE they make an object, which the handler releases at the end.
COMPUTE: Final = 0  # function, word, word
MAKE: Final = 1  # maker, fields...
SCALAR: Final = 2  # type, bits
TUPLE: Final = 3  # items...
CHOOSE: Final = 4  # tag, mask, options...
EITHER: Final = 5  # object, object
AWAIT_CHAIN: Final = 6  # chain
FRAME: Final = 7  # place, function, slots...
RELEASE: Final = 8  # objects...
SUM: Final = 9  # word, word


@final
class Recipe:
    """Every step runs, in order, even one that a `choice` then passes over."""

    def __init__(self, table: ExitTable) -> None:
        self.entries: list[Value] = []  # The operands of the guard's state, which has no others.
        self.can_be_forced = True  # Whether taking the exit would be right even if its guard held.
        self.address = 0  # Once it is in the table.
        self._table = table
        self._literals = [0]
        self._steps: list[int] = []
        self._step_count = 0
        self._most_parts = 1
        self._entry_parts: dict[int, int] = {}

    def copy(self) -> Recipe:
        """For another exit with the same frames."""
        twin = Recipe(self._table)
        twin.entries = self.entries.copy()
        twin.can_be_forced = self.can_be_forced
        twin._literals = self._literals.copy()
        twin._steps = self._steps.copy()
        twin._step_count = self._step_count
        twin._most_parts = self._most_parts
        twin._entry_parts = self._entry_parts.copy()
        return twin

    def entry(self, pointer: Value) -> int:
        """An object that is alive at the exit, or null for an empty slot. It also enters a raw field."""
        if pointer.op is CONST:
            return self._literal(pointer.imm)
        part = self._entry_parts.get(pointer.id)
        if part is None:
            part = self._entry_parts[pointer.id] = len(self.entries) << SOURCE_BITS | ENTRY
            self.entries.append(pointer)
        return part

    def field(self, raw: Value) -> int:
        """The same, but a range's next item takes no register if the present one is an entry."""
        is_step = raw.op is ADD and raw.type is I64 and raw.args[1].op is CONST
        if is_step and raw.args[0].id in self._entry_parts and raw.id not in self._entry_parts:
            return self._step(SUM, [self.entry(arg) for arg in raw.args])
        return self.entry(raw)

    def constant(self, value: object) -> int:
        self._table.kept.append(value)
        return self._literal(id(value))

    def box(self, raw: Value, known: int) -> int:
        """As `ops.BOX` would."""
        if known == kinds.BOOL:
            return self.choice(raw, [self.constant(False), self.constant(True)])
        if known == kinds.NP_BOOL:
            numpy = libraries.numpy()
            return self.choice(raw, [self.constant(numpy.False_), self.constant(numpy.True_)])
        if known & kinds.INT:
            maker = _FROM_UNSIGNED if known & kinds.INT_HIGH else _FROM_SIGNED
            return self.compute(maker, self.entry(raw), EMPTY)
        return self._step(SCALAR, [self._literal(id(registry.type_of(known))), self.entry(raw)])

    def choice(self, tag: Value, options: list[int]) -> int:
        """`options[tag]`, for an unsigned tag of any width."""
        mask = (1 << min(tag.type.bits, 32)) - 1
        is_shared = tag.op is SELECT and tag.type is I32 and tag.args[0].op is PHI  # See `conversion.py`.
        part = self.choice(tag.args[0], [*map(self.entry, tag.args[:0:-1])]) if is_shared else self.entry(tag)
        return self._step(CHOOSE, [part, self._literal(mask), *options])

    def new_tuple(self, items: list[int]) -> int:
        return self._step(TUPLE, items)

    def either(self, pointer: Value, otherwise: int) -> int:
        """The object, unless it is null."""
        return self._step(EITHER, [self.entry(pointer), otherwise])

    def compute(self, function: int, left: int, right: int) -> int:
        """The new reference that the C function at this address returns, as `PyNumber_Add` does."""
        return self._step(COMPUTE, [self._literal(function), left, right])

    def make(self, owner: object, maker: int, words: list[int], fields: list[int]) -> int:
        """The same for `ptr maker(ptr cells)`, which lasts as long as `owner`. The words come first."""
        self._table.kept.append(owner)
        return self._step(MAKE, [self._literal(word) for word in [maker, *words]] + fields)

    def await_chain(self, pending: Value) -> None:
        """Before the first frame: what a direct callee returned."""
        self.can_be_forced = False
        self._step(AWAIT_CHAIN, [self.entry(pending)])

    def frame(self, position: Position, function: int, slots: list[int]) -> None:
        """Innermost first. The slots are the locals and then the stack; the frame takes its own counts."""
        if position.resume == THROW:
            self.can_be_forced = False
        place = self._table.place(position.profile, position.site, position.resume)
        self._step(FRAME, [self._literal(place), function, *slots])

    def release(self, owned: list[Value]) -> None:
        """After the frames: drop a reference for each of these pointers that is not null."""
        if owned:
            self._step(RELEASE, [self.entry(pointer) for pointer in owned])

    def encode(self) -> array[int]:
        counts = [self._step_count, len(self._literals), self._most_parts]
        return array("q", counts + self._literals + self._steps)

    def _literal(self, word: int) -> int:
        self._literals.append(word)
        return len(self._literals) - 1 << SOURCE_BITS | LITERAL

    def _step(self, action: int, parts: list[int]) -> int:
        self._steps.append(action)
        self._steps.append(len(parts))
        self._steps += parts
        self._step_count += 1
        self._most_parts = max(self._most_parts, len(parts))
        return self._step_count - 1 << SOURCE_BITS | RESULT


_FROM_SIGNED: Final = symbol_address("PyLong_FromLong")
_FROM_UNSIGNED: Final = symbol_address("PyLong_FromUnsignedLong")


@final
class ExitTable:
    """The exits of one unit, and all else that its code points to."""

    def __init__(self, module: Module) -> None:
        self.guesses: list[Guess] = []  # By exit number, like the next.
        self.can_be_forced: list[bool] = []
        self.allocations: list[tuple[int, str]] = []  # In loops: where, and what. For `explain`.
        self.kept: list[object] = []
        self.header = structures.UNIT.new()
        self.records = structures.EXIT.new(0)
        self._module = module
        self._places: dict[tuple[int, int, int], int] = {}
        self._handlers: list[Function] = []

    def add(self, guess: Guess, recipe: Recipe) -> int:
        """The number of a new exit. They count up, and several may share a finished recipe."""
        if recipe.address == 0:
            recipe.address = self._keep(recipe.encode())
        record = structures.EXIT.new()
        record[index_of(structures.RECIPE)] = recipe.address
        self.records += record
        self.header[index_of(structures.EXITS)] = address_of(self.records)
        self.guesses.append(guess)
        self.can_be_forced.append(recipe.can_be_forced and guess.is_forcible)
        return len(self.guesses) - 1

    def handler(self, fn: Function) -> Function:
        """For the `aux` of that function's guards. This may add a function to the module."""
        from ophid.python.runtime.natives import routine

        for handler in self._handlers:
            if handler.signature.result.passed_like(fn.signature.result):
                return handler
        params = [Param(scalar_shape(I64)), Param(scalar_shape(PTR))]
        handler = Function(self._module.unused_name("ophid.exit"), Signature(fn.signature.result, params))
        handler.linkage, handler.flags = INTERNAL, COLD | NO_INLINE
        e = Emitter(handler, handler.begin())
        unit = handler.const(PTR, address_of(self.header))
        chain = api.call_pointer(e, handler.const(PTR, routine("take_exit")), PTR, [*handler.params, unit])
        e.ret([chain, *[handler.undef(type_) for type_ in fn.signature.result_types[1:]]])
        self._module.add(handler)
        self._handlers.append(handler)
        return handler

    def place(self, profile: Profile, site: int, resume: int) -> int:
        key = (id(profile), site, resume)
        if key not in self._places:
            self.kept.append(profile)
            self._places[key] = self._keep(describe_place(profile, site, resume))
        return self._places[key]

    def seal(self) -> None:
        """Let go of the IR."""
        self._module = Module("")
        self._handlers = []

    def _keep(self, words: array[int]) -> int:
        self.kept.append(words)
        return address_of(words)

"""Reads the raw number in a Python value, and tests its kinds, whichever form it is held in."""

from typing import Any, final

from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.ops import AND, EQ, OR, SGE, SLT
from ophid.ir.types import I1, I32, I64
from ophid.python import kinds
from ophid.python.cpython.numbers import raw_type
from ophid.python.ops import BOX, CHECK, HAS_KINDS, OBJECT, REFINE, UNBOX, identity_of
from ophid.python.passes.forms import CHOICE, WRAPPED, fits_word, is_virtual, kinds_of, tag_of
from ophid.python.passes.rebuilding import emit_guarded
from ophid.python.translate.exits import Guess


@final
class RawValues:
    def __init__(self, ir: Emitter) -> None:
        self.ir = ir
        self.known: dict[int, Value] = {}  # By a `ref`: its raw number, which is there wherever it is.

    def raw(self, value: Value, wanted: int) -> Value:
        """It is junk unless the value is of these kinds. A big integer gives its low bits."""
        name = value
        while name.id not in self.known and (name.op is CHECK or name.op is REFINE):
            name = name.args[0]
        if name.id in self.known:
            return self.known[name.id]
        if name.op is BOX or name.op is WRAPPED:
            return name.args[0]
        if name.op is OBJECT:
            return self._constant(name.aux, wanted)
        if name.op is CHOICE:
            return next(option.args[0] for option in name.args[1:] if kinds_of(option) & wanted)
        return self.ir.pure(UNBOX, raw_type(wanted), [value], 0, wanted)

    def _constant(self, number: Any, wanted: int) -> Value:
        type_ = raw_type(wanted)
        if type_.is_float:
            return self.ir.fn.float_const(type_, float(number))
        return self.ir.fn.const(type_, int(number))

    def needs_object(self, value: Value) -> bool:
        """Whether a test of its kinds must look at the object."""
        return not is_virtual(identity_of(value)) and not fits_word(kinds_of(value))

    def test(self, value: Value, wanted: int) -> Value:
        ir, known = self.ir, kinds_of(value)
        if known & wanted == 0 or known & ~wanted == 0:
            return ir.fn.boolean(known & wanted != 0)
        if self.needs_object(value):
            return ir.pure(HAS_KINDS, I1, [value], 0, wanted)
        choice = identity_of(value)
        if choice.op is not CHOICE:
            return self.in_range(self.raw(value, known), known, wanted)
        result = ir.fn.boolean(False)
        for option in choice.args[1:]:
            variant = kinds_of(option) & known
            if variant & wanted:
                holds = ir.binary(EQ, choice.args[0], ir.fn.const(I32, tag_of(variant)))
                if variant & ~wanted:
                    holds = ir.binary(AND, holds, self.in_range(option.args[0], variant, wanted))
                result = ir.binary(OR, result, holds)
        return result

    def in_range(self, word: Value, known: int, wanted: int) -> Value:
        """A word, signed or not, is of one of two kinds, and its top bit tells which."""
        if known & wanted == 0 or known & ~wanted == 0:
            return self.ir.fn.boolean(known & wanted != 0)
        return self.ir.binary(SGE if wanted & kinds.INT_NATURAL else SLT, word, self.ir.fn.const(I64, 0))

    def checked_word(self, value: Value, wanted: int, state: Value, guess: Guess) -> Value:
        """The raw form of an `int`, having guessed that it is in the `wanted` range."""
        known = kinds_of(value)
        if known & ~wanted == 0:
            return self.raw(value, known)
        if self.needs_object(value):
            return self.raw(self.ir.emit(CHECK, value.type, [value, state], wanted, guess), wanted)
        return emit_guarded(self.ir, self.raw(value, wanted), self.test(value, wanted), state, guess)

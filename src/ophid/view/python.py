"""How the page spells the JIT's values: Python's objects, their types and forms, and the guesses."""

import reprlib
from operator import attrgetter
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType

from ophid.ir.graph import Value
from ophid.ir.types import REF
from ophid.python import kinds
from ophid.python.ops import OBJECT, UNBOX
from ophid.python.passes.forms import is_virtual, kinds_of
from ophid.python.translate.exits import Guess
from ophid.view.rows import Speller

_LITERALS = (int, float, complex, bool, str, bytes, type(None))
_NAMED = (FunctionType, BuiltinFunctionType, MethodDescriptorType)
_KINDS = sorted(  # The widest first.
    (
        (bits, name.lower())
        for name, bits in vars(kinds).items()
        if name.isupper() and type(bits) is int and bits
    ),
    key=lambda kind: -kind[0].bit_count(),
)
_GROUPS = ("anything", "object", "int", "int64", "uint64")


class PythonSpeller(Speller):
    def __init__(self) -> None:
        super().__init__()
        self._guesses: dict[Value, str] = {}  # Lowering puts a handler where a guard's guess was.

    def operand(self, value: Value) -> str:
        """None of the program's code may run, so only literals are asked for their `repr`."""
        if value.op is not OBJECT:
            return super().operand(value)
        kind = type(value.aux)
        if any(kind is literal for literal in _LITERALS) and (
            kind is not int or value.aux.__sizeof__() < 200
        ):
            return self.words(reprlib.repr(value.aux))
        return self.words(f"<{_name_of(value.aux)}>")

    def shows_number(self, value: Value) -> bool:
        return value.type is not REF and value.op is not UNBOX and super().shows_number(value)

    def notes(self, value: Value) -> list[tuple[str, str]]:
        notes = []
        if isinstance(value.aux, Guess):
            self._guesses[value] = value.aux.words
        if value in self._guesses:
            notes.append(("guards", f"leaves if {self._guesses[value]}"))
        if value.type is REF or value.op is UNBOX:
            known = _names(value.imm if value.op is UNBOX else kinds_of(value))
            if known not in ("", "object"):
                notes.append(("types", known))
            form = f"raw {value.type}" if value.op is UNBOX else "virtual" if is_virtual(value) else "object"
            notes.append(("representations", form))
        elif value.op.name == "phi":
            notes.append(("representations", f"raw {value.type}"))
        return notes


def _name_of(thing: object) -> str:
    kind = type(thing)
    if kind is type or issubclass(kind, _NAMED):
        return str(attrgetter("__qualname__")(thing))
    return str(vars(type)["__name__"].__get__(kind))


def _names(known: int) -> str:
    names = []
    for bits, name in _KINDS:
        if known & bits == bits and (bits.bit_count() == 1 or name in _GROUPS):
            names.append(name)
            known &= ~bits
    return " | ".join(names)

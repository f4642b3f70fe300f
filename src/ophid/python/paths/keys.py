"""The keys of dicts and sets, in the forms that kernels take. A computed int or tuple needs no object."""

from typing import Final, final

from ophid.ir.graph import Value
from ophid.ir.ops import NE, PHI
from ophid.ir.types import PTR, STATE
from ophid.python import kinds
from ophid.python.bytecode.opcodes import COPY
from ophid.python.kernels import keys, values
from ophid.python.ops import BOX, INT_ARITHMETIC
from ophid.python.passes.blueprints import TUPLE
from ophid.python.paths import raw
from ophid.python.paths.cases import hinted, is_new, require, seen_of
from ophid.python.translate.builder import Builder, Operand
from ophid.python.translate.frame import identity_of

_PLAIN: Final = "plain key"
_NOT_PLAIN: Final = "a key was of an unusual type, or a dict was a namespace"
MAX_SPREAD: Final = 4  # Items of a tuple.
_HASHED_IN_C: Final = kinds.NONE | kinds.BOOL | kinds.INT | kinds.FLOAT | kinds.STR | kinds.BYTES
_MAY_BE_PLAIN: Final = _HASHED_IN_C | kinds.TUPLE | kinds.FUNCTION | kinds.MODULE | kinds.OTHER


@final
class Key:
    """With `is_kept`, the container may keep it: an object that exists is then not copied."""

    def __init__(self, b: Builder, operand: Operand, is_kept: bool = False) -> None:
        require(kinds.within(operand.kinds, _MAY_BE_PLAIN) and not b.guess(_PLAIN, "").has_failed)
        require(all(values.has_plain_hash(class_) for class_ in seen_of(b, operand).classes))
        self.parts: list[Value] = []
        self.kinds = kinds.OBJECT  # Of any key that it is found to equal.
        value = operand.value
        if is_new(value, TUPLE) and len(value.args) <= MAX_SPREAD and (not is_kept or _is_private(b, value)):
            letters = [self._add(b, hinted(b, item), is_kept) for item in value.args]
            self.form = f"({''.join(letters)})"
        else:
            self.form = self._add(b, operand, is_kept)
            self.kinds = {keys.RAW_INT: kinds.INT, keys.TEXT: kinds.STR}.get(self.form, kinds.OBJECT)

    def _add(self, b: Builder, operand: Operand, is_kept: bool) -> str:
        is_computed = identity_of(operand.value).op in (BOX, INT_ARITHMETIC, PHI)
        if kinds.within(operand.kinds, kinds.INT64) and (is_computed or not is_kept):
            self.parts.append(b.unbox(operand, kinds.INT64))
            return keys.RAW_INT
        if operand.kinds == kinds.STR:
            self.parts.append(b.address_of(b.check(operand, kinds.STR)))
            return keys.TEXT
        self.parts.append(b.address_of(operand.value))
        return keys.ANY


def _is_private(b: Builder, key: Value) -> bool:
    """Whether no program could tell a `new` from a copy. `d[x, y] += 1` has it twice on the stack."""
    is_copied = b.profile.bytecode.instructions[b.instruction.site - 1].opcode is COPY
    return b.frame.holders(key) <= 1 + is_copied and all(user.type is STATE for user in key.users)


def unless_refused(b: Builder, place: Value) -> Value:
    """The result of a search."""
    return b.guarded(place, raw.with_int(b.ir, NE, place, keys.REFUSED), _PLAIN, _NOT_PLAIN)


def guard_done(b: Builder, result: Value) -> None:
    """The result of a change."""
    is_done = raw.with_int(b.ir, NE, result, keys.REFUSED) if result.type is PTR else result
    b.guard_done(is_done, _PLAIN, _NOT_PLAIN)


def is_present(b: Builder, place: Value) -> Value:
    return raw.with_int(b.ir, NE, place, keys.ABSENT)

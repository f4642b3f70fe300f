"""The keys of dicts and sets, in the forms that kernels take. A computed int or tuple needs no object."""

from types import CodeType
from typing import Final, final

from ophid.ir.graph import Value
from ophid.ir.ops import EQ, NE, PHI
from ophid.ir.types import PTR, STATE
from ophid.python import kinds
from ophid.python.bytecode.opcodes import COPY
from ophid.python.cpython import fields
from ophid.python.cpython.registry import is_function
from ophid.python.cpython.shapes import MISSING
from ophid.python.kernels import keys, values
from ophid.python.ops import BOX, INT_ARITHMETIC, identity_of
from ophid.python.passes.blueprints import TUPLE
from ophid.python.paths import raw
from ophid.python.paths.cases import hinted, is_new, require
from ophid.python.translate import classes
from ophid.python.translate.builder import Builder, Declined, Operand
from ophid.python.translate.names import global_of

_PLAIN: Final = "plain key"
_NOT_PLAIN: Final = "a key was of an unusual type, or a dict was a namespace"
_REHASHED: Final = "the hash of an enum was changed"
_MODEL: Final[CodeType] = eval("lambda self: hash(self._name_)").__code__
MAX_SPREAD: Final = 4  # Items of a tuple.
_HASHED_IN_C: Final = kinds.NONE | kinds.BOOL | kinds.INT | kinds.FLOAT | kinds.STR | kinds.BYTES
_MAY_BE_PLAIN: Final = _HASHED_IN_C | kinds.TUPLE | kinds.FUNCTION | kinds.MODULE | kinds.OTHER


@final
class Key:
    """With `is_kept`, the container may keep it: an object that exists is then not copied."""

    def __init__(self, b: Builder, operand: Operand, is_kept: bool = False) -> None:
        require(kinds.within(operand.kinds, _MAY_BE_PLAIN) and not b.guess(_PLAIN, "").has_failed)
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
        is_plain = all(values.has_plain_hash(class_) for class_ in classes.seen_of(b, operand).classes)
        if not is_plain:
            _require_member(b, operand)
        self.parts.append(b.address_of(operand.value))
        return keys.ANY if is_plain else keys.MEMBER


def _require_member(b: Builder, operand: Operand) -> None:
    """Prove that its `__hash__` is `hash(self._name_)`, as an enum's is."""
    shapes = classes.shapes_of(b, operand)
    method = shapes[0].lookup("__hash__") if shapes and operand.kinds == kinds.OTHER else None
    if not is_function(method) or not _hashes_name(method.__code__):
        raise Declined
    for shape in shapes:
        require(shape.lookup("__hash__") is method and values.has_plain_equality(shape.class_))
        require(shape.reads_plainly and shape.has_dict and shape.lookup(values.MEMBER_NAME) is MISSING)
    classes.require(b, operand, shapes)
    actual = fields.FUNCTION_CODE.load(b.ir, b.address_of(b.constant(method)))
    b.guard(b.ir.binary(EQ, actual, b.address_of(b.constant(method.__code__))), "hash", _REHASHED)
    b.check_same(b.operand(global_of(b, method, "hash")), hash, _REHASHED)


def _hashes_name(code: CodeType) -> bool:
    is_unary = code.co_argcount == 1 and code.co_kwonlyargcount == 0
    return is_unary and code.co_names == ("hash", values.MEMBER_NAME) and code.co_code == _MODEL.co_code


def _is_private(b: Builder, key: Value) -> bool:
    """Whether no program could tell a `new` from a copy. `d[x, y] += 1` has it twice on the stack."""
    is_copied = b.profile.bytecode.instructions[b.instruction.site - 1].opcode is COPY
    return b.frame.holders(key) <= 1 + is_copied and all(user.type is STATE for user in key.users)


def call_hash(b: Builder, args: list[Operand]) -> Value:
    """Of a tuple, as a class's `__hash__` often takes."""
    require(len(args) == 1 and args[0].kinds == kinds.TUPLE)
    key = Key(b, args[0])
    result = keys.hash_of(key.form)(b.ir, *key.parts)
    b.guard(raw.with_int(b.ir, NE, result, values.NO_HASH), _PLAIN, _NOT_PLAIN)
    return b.box(result, kinds.INT64)


def unless_refused(b: Builder, place: Value) -> Value:
    """The result of a search."""
    return b.guarded(place, raw.with_int(b.ir, NE, place, keys.REFUSED), _PLAIN, _NOT_PLAIN)


def guard_done(b: Builder, result: Value) -> None:
    """The result of a change."""
    is_done = raw.with_int(b.ir, NE, result, keys.REFUSED) if result.type is PTR else result
    b.guard_done(is_done, _PLAIN, _NOT_PLAIN)


def is_present(b: Builder, place: Value) -> Value:
    return raw.with_int(b.ir, NE, place, keys.ABSENT)

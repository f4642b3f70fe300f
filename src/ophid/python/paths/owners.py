"""Objects whose types have no kind of their own: deques, patterns, subclasses of `dict` and the like."""

from typing import Final, final

from ophid.ir import ops
from ophid.ir.graph import Value
from ophid.ir.types import I32
from ophid.python import kinds
from ophid.python.cpython import api, fields, heaps, registry
from ophid.python.cpython.shapes import Shape, is_immutable
from ophid.python.ops import OBJECT, identity_of
from ophid.python.paths import raw
from ophid.python.paths.cases import require
from ophid.python.translate import classes
from ophid.python.translate.builder import Builder, Declined, Operand

_OTHER_CLASS: Final = "an object was not of the class seen before"


def class_of(b: Builder, operand: Operand) -> type | None:
    """The one class that it is likely to have."""
    if operand.value.op is OBJECT:
        return type(operand.value.aux)
    if operand.kinds != kinds.OTHER:
        types = registry.types_of(operand.kinds)
        return types[0] if len(types) == 1 and not operand.kinds & kinds.OTHER else None
    like = b.lookalikes.get(identity_of(operand.value).id)
    if like is not None:
        return type(like)
    shapes = classes.shapes_of(b, operand)
    return shapes[0].class_ if len(shapes) == 1 else None


def exactly(b: Builder, operand: Operand, class_: type) -> Value:
    """Its address, proved to be of an immutable class."""
    kind = registry.kind_of_type(class_)
    if kind != kinds.OTHER:
        return b.address_of(b.check(operand, kind))
    header = b.address_of(b.check(operand, kinds.OBJECT))
    if operand.value.op is OBJECT:
        require(type(operand.value.aux) is class_)
        return header
    is_it = b.ir.binary(ops.EQ, fields.TYPE.load(b.ir, header), b.address_of(b.constant(class_)))
    return b.guarded(header, is_it, f"exactly {operand.index}", _OTHER_CLASS)


def instance_of(b: Builder, operand: Operand, base: type) -> Value:
    """Its address, proved to be fit for the methods of a class that is written in C."""
    class_ = class_of(b, operand)
    if class_ is not None and is_immutable(class_) and not b.guess(f"exactly {operand.index}", "").has_failed:
        require(issubclass(class_, base))
        return exactly(b, operand, class_)
    e, header = b.ir, b.address_of(b.check(operand, kinds.OBJECT))
    types = [fields.TYPE.load(e, header), api.pointer_to(e, base)]
    is_one = raw.with_int(e, ops.NE, b.call("PyType_IsSubtype", I32, types, heaps.TYPE_FIELD.read), 0)
    return b.guarded(header, is_one, "instance", _OTHER_CLASS)


@final
class Owner:
    """An object that is proved to have its base's own special method of some name."""

    def __init__(self, b: Builder, operand: Operand, base: type, name: str) -> None:
        class_ = class_of(b, operand)
        if class_ is None:
            raise Declined
        shape = classes.shape_for(b, class_)
        require(shape.derives_from(base) and shape.inherits(name, base))
        self.shape: Shape = shape
        if is_immutable(class_):
            self.header = exactly(b, operand, class_)
        else:
            header = b.address_of(b.check(operand, kinds.OBJECT))
            guess = classes.class_guess(b, operand, [shape])
            self.header = b.guarded(
                header, classes.is_one_of(b, operand.value, [shape]), guess.name, guess.words
            )

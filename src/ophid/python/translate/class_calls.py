"""Calls of classes and of instances, and the builtins that ask about an instance's class.

Vec(x, y)    =>    guard (Vec.version == 17); %v = allocate Vec; Vec.__init__(%v, x, y); %v
"""

from __future__ import annotations

import builtins
from abc import ABCMeta
from collections.abc import Callable
from functools import partial
from typing import Final, cast

from ophid.ir.graph import Value
from ophid.ir.ops import EQ, OR, SELECT
from ophid.ir.types import I64, PTR
from ophid.python import kinds
from ophid.python.cpython import abstract, heaps, registry
from ophid.python.cpython import fields as layout_fields
from ophid.python.cpython.registry import is_function
from ophid.python.cpython.shapes import MISSING, Shape, is_class
from ophid.python.ops import NEW, OBJECT, identity_of
from ophid.python.passes import molds
from ophid.python.passes.blueprints import TUPLE
from ophid.python.runtime import endings
from ophid.python.translate import classes, fields, lookups, overloads
from ophid.python.translate.arguments import bind, new_tuple
from ophid.python.translate.builder import Builder, Declined, Operand
from ophid.python.translate.built import NAMED_TUPLE, SUPER
from ophid.python.translate.callees import callee_and_arguments
from ophid.python.translate.calls import Outcome, guard_code, method_target
from ophid.python.translate.names import is_permanent

_TUPLE_NEW: Final = vars(tuple)["__new__"]


def keywords_of(b: Builder) -> tuple[str, ...]:
    return cast(tuple[str, ...], b.instruction.value)


def call_instance(b: Builder, callee: Operand, shapes: list[Shape]) -> Outcome:
    classes.require(b, callee, shapes)
    arguments = [callee, *callee_and_arguments(b)[1]]
    return method_target(b, shapes[0].lookup("__call__"), arguments, keywords_of(b))


def construct(b: Builder, callee: Operand) -> Outcome:
    class_ = classes.require_class(b, callee)
    if is_permanent(class_) or registry.kind_of_type(class_) != kinds.OTHER:
        return None
    arguments = callee_and_arguments(b)[1]
    metaclass, shape = classes.require_metaclass(b, class_), classes.shape_for(b, class_)
    if (
        not metaclass.inherits("__call__", type)
        or shape.lookup("__del__") is not MISSING
        or shape.is_abstract
    ):
        return None
    classes.require_unchanged(b, shape)
    has_initializer = not shape.inherits("__init__", object)
    if shape.derives_from(tuple) and not has_initializer:
        return _named_tuple(b, shape, arguments)
    if not arguments and any(_is_just(shape, base) for base in (list, dict, set)):
        made = b.call("PyObject_CallNoArgs", PTR, [b.constant(class_)], heaps.MAKES_CONTAINER)
        return [b.refine(b.take(made, kinds.OTHER), kinds.OTHER, [shape])]
    creator = shape.lookup("__new__")
    if type(creator) is staticmethod and not has_initializer and _finds_own_creator(metaclass):
        target = method_target(
            b, creator.__func__, [b.operand(b.constant(class_)), *arguments], keywords_of(b)
        )
        kept = [b.constant(class_), new_tuple(b, [each.value for each in arguments])]
        return target.then(b, endings.CREATOR, kept, None, partial(endings.initialize, keywords_of(b)))
    if not shape.is_plain or not shape.inherits("__new__", object) or (arguments and not has_initializer):
        return None
    made = fields.new_instance(b, shape)
    if not has_initializer:
        return [made]
    target = method_target(b, shape.lookup("__init__"), [b.operand(made), *arguments], keywords_of(b))
    return target.then(b, endings.INITIALIZER, [made])


def _finds_own_creator(metaclass: Shape) -> bool:
    """Whether `C.__new__` is what the class defines."""
    is_shy = metaclass.inherits("__new__", type) or type(metaclass.lookup("__new__")) is staticmethod
    return is_shy and metaclass.inherits("__getattribute__", type)


def _create_object(b: Builder, arguments: list[Operand]) -> Outcome:
    shape = classes.shape_for(b, classes.require_class(b, arguments[0])) if len(arguments) == 1 else None
    if shape is None or shape.kinds != kinds.OTHER or not shape.is_created_by_object:
        return None
    if shape.is_abstract or shape.is_immutable or shape.lookup("__del__") is not MISSING:
        return None
    classes.require_unchanged(b, shape)
    return [fields.new_instance(b, shape)]


def _is_just(shape: Shape, base: type) -> bool:
    return shape.derives_from(base) and shape.inherits("__new__", base) and shape.inherits("__init__", base)


def _named_tuple(b: Builder, shape: Shape, arguments: list[Operand]) -> Outcome:
    """`collections.namedtuple` writes a `__new__` that only makes a tuple of its parameters."""
    method = shape.lookup("__new__")
    maker = method.__func__ if type(method) is staticmethod else None
    if not is_function(maker) or maker.__code__.co_names != ("_tuple_new",):
        return None
    names = maker.__globals__
    if names.get("_tuple_new") is not _TUPLE_NEW or not str(names.get("__name__")).startswith("namedtuple_"):
        return None
    function = b.constant(maker)
    guard_code(b, function, maker, "code")
    parts = bind(b, maker, function, [b.operand(b.constant(shape.class_)), *arguments])
    return [b.new(NAMED_TUPLE, [part.value for part in parts])]


def _super(b: Builder, arguments: list[Operand]) -> Outcome:
    bytecode, slots = b.profile.bytecode, b.frame.slots
    if len(arguments) == 2:
        given, owner = arguments[0].value, arguments[1]
    elif not arguments and "__class__" in bytecode.code.co_freevars and bytecode.code.co_argcount > 0:
        if bytecode.local_names[0] in bytecode.code.co_cellvars or b.known(slots[0]) & kinds.UNBOUND:
            return None
        given = b.get_field(b.address_of(slots[bytecode.local_names.index("__class__")]), molds.CONTENTS)
        owner = b.operand(slots[0], kinds.OTHER)
    else:
        return None
    class_ = lookups.class_of_method(b, given, owner)
    lookups.require_below(b, class_, owner)
    return [b.new(SUPER, [b.constant(class_), owner.value])]


def _type(b: Builder, arguments: list[Operand]) -> Outcome:
    if len(arguments) != 1:
        return None
    subject = arguments[0]
    seen = [] if subject.kinds & (kinds.OTHER | kinds.UNBOUND) else registry.types_of(subject.kinds)
    if len(seen) == 1:
        b.check(subject, registry.kind_of_type(seen[0]))
        return [b.constant(seen[0])]
    if seen == [int, float]:  # As a total that starts from 0 is. It need not be boxed.
        is_float = b.has_kinds(b.check(subject, kinds.INT | kinds.FLOAT), kinds.FLOAT)
        choices = [b.address_of(b.constant(each)) for each in (float, int)]
        return [b.own(b.ir.pure(SELECT, PTR, [is_float, *choices]))]
    shapes = classes.shapes_of(b, subject)
    if len(shapes) == 1 and subject.kinds == kinds.OTHER and classes.known_class(b, subject.value):
        classes.require(b, subject, shapes)
        return [b.constant(shapes[0].class_)]
    address = layout_fields.TYPE.address(b.ir, b.address_of(subject.value))
    return [b.borrow(address, heaps.OBJECT_TYPE, kinds.OTHER)]


def _listed_classes(b: Builder, operand: Operand) -> list[type]:
    value = identity_of(operand.value)
    if value.op is OBJECT and type(value.aux) is tuple:
        listed = list(value.aux)
    elif value.op is NEW and value.aux is TUPLE:
        listed = [each.aux if each.op is OBJECT else None for each in value.args]
    else:
        listed = [classes.require_class(b, operand)]
    if not all(is_class(each) for each in listed):
        raise Declined
    return listed


def test_instance(b: Builder, arguments: list[Operand]) -> Outcome:
    if len(arguments) != 2:
        return None
    subject, shapes = arguments[0], classes.shapes_of(b, arguments[0])
    if subject.kinds & kinds.OTHER and not shapes:
        return None
    wanted = _listed_classes(b, arguments[1])
    answers = [_instances_of(b, class_, subject, shapes) for class_ in wanted]
    matching = [shape for shape in shapes if any(shape in accepted for accepted, _ in answers)]
    built_in = kinds.NOTHING
    for _, accepted_kinds in answers:
        built_in |= accepted_kinds
    for shape in shapes:  # Otherwise it is asked what its class is.
        if not shape.reads_plainly or not shape.inherits("__class__", object):
            return None
    value = classes.require(b, subject, shapes)
    if len(matching) == len(shapes) and subject.kinds == kinds.OTHER:
        return [b.constant(True)]
    holds = classes.is_one_of(b, value, matching) if matching else b.fn.boolean(False)
    if built_in & subject.kinds:
        holds = b.ir.binary(OR, holds, b.has_kinds(value, built_in))
    return [b.box(holds, kinds.BOOL)]


def _instances_of(b: Builder, class_: type, subject: Operand, shapes: list[Shape]) -> tuple[list[Shape], int]:
    """Which of the shapes are its instances, and which of the built-in kinds that have been seen."""
    metaclass = classes.require_metaclass(b, class_)
    types = registry.types_of(subject.kinds & ~kinds.OTHER)
    if metaclass.inherits("__instancecheck__", type):
        accepted = [shape for shape in shapes if shape.derives_from(class_)]
        types = [type_ for type_ in types if type.__subclasscheck__(class_, type_)]
    elif metaclass.inherits("__instancecheck__", ABCMeta) and metaclass.inherits(
        "__subclasscheck__", ABCMeta
    ):
        token = abstract.token()
        is_same = b.ir.binary(EQ, abstract.load_token(b.ir), b.fn.const(I64, token))
        b.exit_unless(
            is_same, classes.next_guess(b, "registry", [token], "a virtual subclass was registered")
        )
        accepted = [shape for shape in shapes if _remembered(class_, shape.class_)]
        types = [type_ for type_ in types if _remembered(class_, type_)]
    else:
        raise Declined
    built_in = kinds.NOTHING
    for type_ in types:
        built_in |= registry.kind_of_type(type_)
    return accepted, built_in


def _remembered(base: type, class_: type) -> bool:
    answer = base is class_ or abstract.remembered_answer(base, class_)
    if answer is None:
        raise Declined
    return answer


def _optional_attribute(b: Builder, arguments: list[Operand]) -> tuple[list[Shape], str]:
    """Of `hasattr` or `getattr`: the classes, proved, and a constant name that no hook is asked about."""
    name = arguments[1].value.aux if len(arguments) > 1 and arguments[1].value.op is OBJECT else None
    shapes = classes.shapes_of(b, arguments[0]) if type(name) is str else []
    if not shapes or arguments[0].kinds != kinds.OTHER:
        raise Declined
    if not all(shape.reads_plainly and shape.lookup("__getattr__") is MISSING for shape in shapes):
        raise Declined
    classes.require(b, arguments[0], shapes)
    return shapes, cast(str, name)


def _hasattr(b: Builder, arguments: list[Operand]) -> Outcome:
    shapes, name = _optional_attribute(b, arguments if len(arguments) == 2 else [])
    having = [shape for shape in shapes if shape.lookup(name) is not MISSING]
    if not all(is_function(shape.lookup(name)) for shape in having):
        return None
    holds = classes.is_one_of(b, arguments[0].value, having) if having else b.fn.boolean(False)
    if any(shape.has_dict for shape in shapes if shape not in having):
        holds = b.ir.binary(OR, holds, fields.has_own(b, arguments[0], shapes, name))
    return [b.box(holds, kinds.BOOL)]


def _getattr(b: Builder, arguments: list[Operand]) -> Outcome:
    shapes, name = _optional_attribute(b, arguments if len(arguments) <= 3 else [])
    if not all(shape.lookup(name) is MISSING and shape.has_dict for shape in shapes):
        return None
    if len(arguments) == 2:
        return [fields.load(b, arguments[0], shapes, name)]
    return [fields.load_or(b, arguments[0], shapes, name, arguments[2].value)]


def _only_instance(b: Builder, arguments: list[Operand], count: int, name: str) -> list[Shape]:
    """The first argument, proved to be of classes that share what they have under this name."""
    shapes = classes.shapes_of(b, arguments[0]) if len(arguments) == count else []
    if not shapes or arguments[0].kinds != kinds.OTHER:
        raise Declined
    if any(shape.lookup(name) is not shapes[0].lookup(name) for shape in shapes):
        raise Declined
    classes.require(b, arguments[0], shapes)
    return shapes


def _len(b: Builder, arguments: list[Operand]) -> Outcome:
    shapes = _only_instance(b, arguments, 1, "__len__")
    view = overloads.view(b, arguments[0], shapes, "__len__")
    if view is None:
        target = method_target(b, shapes[0].lookup("__len__"), arguments)
        return target.then(b, endings.LENGTH, [arguments[0].value])
    size = layout_fields.LIST_SIZE if shapes[0].derives_from(list) else layout_fields.FIXED_SIZE
    length = b.box(size.load(b.ir, b.address_of(view)), kinds.INT_NATURAL)
    b.release(view)
    return [length]


def _abs(b: Builder, arguments: list[Operand]) -> Outcome:
    return method_target(b, _only_instance(b, arguments, 1, "__abs__")[0].lookup("__abs__"), arguments)


def _initialize_object(b: Builder, arguments: list[Operand]) -> Outcome:
    return [b.constant(None)] if len(arguments) == 1 else None


def _set_attribute(b: Builder, arguments: list[Operand]) -> Outcome:
    """As a frozen dataclass does."""
    name = arguments[1].value.aux if len(arguments) == 3 and arguments[1].value.op is OBJECT else None
    if type(name) is not str:
        return None
    shapes = _only_instance(b, arguments, 3, name)
    manners = [lookups.manner_of(shape, name) for shape in shapes]
    if any(manner != manners[0] for manner in manners) or not all(shape.is_plain for shape in shapes):
        return None
    is_done = lookups.store_plainly(b, arguments[0], shapes, name, arguments[2], False) is not None
    return [b.constant(None)] if is_done else None


Form = Callable[[Builder, list[Operand]], Outcome]

_FORMS: Final[dict[int, Form]] = {
    id(super): _super,
    id(type): _type,
    id(builtins.isinstance): test_instance,
    id(builtins.hasattr): _hasattr,
    id(builtins.getattr): _getattr,
    id(builtins.len): _len,
    id(builtins.abs): _abs,
    id(object.__new__): _create_object,
    id(vars(object)["__init__"]): _initialize_object,
    id(vars(object)["__setattr__"]): _set_attribute,
}


def is_known(callee: Value) -> bool:
    return callee.op is OBJECT and id(callee.aux) in _FORMS


def call_known(b: Builder) -> Outcome:
    callee, arguments = callee_and_arguments(b)
    return None if keywords_of(b) else _FORMS[id(callee.value.aux)](b, arguments)

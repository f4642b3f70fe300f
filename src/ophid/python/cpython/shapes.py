"""What a class is like at one version: what it and its bases define, and where its instances keep attributes.

CPython drops a class's version tag whenever the class or a base changes, and never gives out a tag twice. So
an object whose class has the tag of a shape is of that very class, and all that the shape says still holds.
Nothing here runs a metaclass's code.
"""

from __future__ import annotations

import ctypes
import weakref
from functools import partial
from types import MemberDescriptorType
from typing import Any, Final, final

from ophid.python.cpython import heaps, layout, registry
from ophid.python.cpython.memory import read_byte, read_int32, read_object, read_word, symbol_address

MISSING: Final = object()

HAS_INLINE_VALUES: Final = 1 << 2
MANAGES_DICT: Final = 1 << 4
_IS_IMMUTABLE: Final = 1 << 8
_IS_ON_HEAP: Final = 1 << 9
_IS_ABSTRACT: Final = 1 << 20
IS_METACLASS: Final = 1 << 31

_OBJECT_MEMBER: Final = 16  # T_OBJECT_EX, with no flags: what `__slots__` makes.

_look_up: Final = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.py_object)(
    symbol_address("_PyType_Lookup")
)
_TYPE_ATTRIBUTES: Final[dict[str, Any]] = dict(vars(type))

MOST_VERSIONS: Final = 3
_histories: Final[dict[int, tuple[object, set[int]]]] = {}  # By address: the tags that code was compiled for.


class _Creating:
    """All classes with a `__new__` in Python share its `tp_new`."""

    def __new__(cls) -> _Creating:
        return super().__new__(cls)


@final
class Place:
    """Where an attribute is: a slot at `offset` in the object, or else one of its values."""

    def __init__(self, name: str, offset: int, index: int, rank: int) -> None:
        self.name = name
        self.offset = offset  # From the object, or from `instances.values_of`.
        self.index = index  # Among the class's shared keys, or -1 for a slot.
        self.rank = rank  # A dying object lets go of its attributes from the lowest up.
        self.heap = heaps.attribute(name)

    def __repr__(self) -> str:
        return self.name


@final
class Shape:
    def __init__(self, class_: type, version: int) -> None:
        self.class_ = class_
        self.version = version
        self.kinds = registry.kind_of_type(class_)
        self.flags = read_word(id(class_) + layout.TYPE_FLAGS)
        self.bases: tuple[type, ...] = _TYPE_ATTRIBUTES["__mro__"].__get__(class_)  # Itself first.
        self.name: str = _TYPE_ATTRIBUTES["__name__"].__get__(class_)
        self.is_immutable = self.flags & _IS_IMMUTABLE != 0
        self.manages_dict = self.flags & MANAGES_DICT != 0
        self.has_dict = self.manages_dict or read_word(id(class_) + layout.TYPE_DICT_OFFSET) != 0
        self.keys = _shared_keys(class_) if self.manages_dict and self.flags & _IS_ON_HEAP else None
        self.has_values = self.keys is not None and (
            self.flags & HAS_INLINE_VALUES != 0 and self._size == layout.INLINE_VALUES
            if layout.INLINE_VALUES != layout.ABSENT
            else self.is_plain
        )

    @property
    def _size(self) -> int:
        return read_word(id(self.class_) + layout.TYPE_BASIC_SIZE)

    @property
    def is_plain(self) -> bool:
        """Whether `class` statements made it and all of its bases but `object`."""
        return all(self._is_made_by_statement(base) for base in self.bases[:-1])

    @staticmethod
    def _is_made_by_statement(class_: type) -> bool:
        return read_word(id(class_) + layout.TYPE_DEALLOC) == read_word(id(Shape) + layout.TYPE_DEALLOC)

    @property
    def is_created_by_object(self) -> bool:
        """Whether `object.__new__` agrees to make an instance."""
        creators = [read_word(id(each) + layout.TYPE_NEW) for each in (object, _Creating)]
        return self.is_plain and all(read_word(id(base) + layout.TYPE_NEW) in creators for base in self.bases)

    @property
    def is_abstract(self) -> bool:
        return self.flags & _IS_ABSTRACT != 0

    def lookup(self, name: str, after: type | None = None) -> object:
        """What the class or a base defines, or `MISSING`. `super()` looks only past the class `after`."""
        if after is None:
            return look_up(self.class_, name)
        for base in self.bases[[id(base) for base in self.bases].index(id(after)) + 1 :]:
            found = _TYPE_ATTRIBUTES["__dict__"].__get__(base).get(name, MISSING)
            if found is not MISSING:
                return found
        return MISSING

    def inherits(self, name: str, base: type) -> bool:
        """Whether its special method is that of a built-in class."""
        return self.lookup(name) is vars(base)[name]

    def derives_from(self, class_: object) -> bool:
        return any(base is class_ for base in self.bases)

    @property
    def reads_plainly(self) -> bool:
        """Whether an attribute is found as `object` finds it, leaving aside `__getattr__`."""
        getter = self.lookup("__getattribute__")
        owner = getattr(getter, "__objclass__", None) if type(getter) is type(object.__init__) else None
        generic = read_word(id(object) + layout.TYPE_GET_ATTRIBUTE)
        is_hooked = self.lookup("__getattr__") is not MISSING
        if not is_hooked and read_word(id(self.class_) + layout.TYPE_GET_ATTRIBUTE) != generic:
            return False
        return self.derives_from(owner) and read_word(id(owner) + layout.TYPE_GET_ATTRIBUTE) == generic

    @property
    def writes_plainly(self) -> bool:
        generic = read_word(id(object) + layout.TYPE_SET_ATTRIBUTE)
        return read_word(id(self.class_) + layout.TYPE_SET_ATTRIBUTE) == generic

    def place_of(self, name: str) -> Place | None:
        """It ignores any descriptor but a slot's."""
        member = self.lookup(name)
        if type(member) is MemberDescriptorType:
            definition = read_word(id(member) + layout.DESCRIPTOR_DEFINITION)
            if read_int32(definition + 8) != _OBJECT_MEMBER or read_int32(definition + 24) != 0:
                return None
            owner = member.__objclass__
            if not self.derives_from(owner) or not self._is_made_by_statement(owner):
                return None
            offset, level = read_word(definition + 16), [id(base) for base in self.bases].index(id(owner))
            return Place(member.__name__, offset, -1, level * self._size + offset)
        index = self.index_of(name)
        if not self.has_values or index < 0:
            return None
        first = 0 if layout.INLINE_VALUES == layout.ABSENT else layout.INLINE_VALUES + layout.VALUES_ITEMS
        return Place(name, first + 8 * index, index, len(self.bases) * self._size + index)

    def index_of(self, name: str) -> int:
        """Among the shared keys, or -1."""
        return self.keys.index(name) if self.keys is not None and name in self.keys else -1

    def __repr__(self) -> str:
        return self.name


def shape_of(class_: type) -> Shape | None:
    """None if it keeps changing. The tag is read first, so a race only fails a guard."""
    _look_up(id(class_), "__class__")  # This gives it a tag.
    version = read_int32(id(class_) + layout.TYPE_VERSION)
    if id(class_) not in _histories:
        _histories[id(class_)] = weakref.ref(class_, partial(_histories.pop, id(class_))), set()
    versions = _histories[id(class_)][1]
    if len(versions) <= MOST_VERSIONS:
        versions.add(version)
    return Shape(class_, version) if version and len(versions) <= MOST_VERSIONS else None


def look_up(class_: type, name: str) -> object:
    for base in _TYPE_ATTRIBUTES["__mro__"].__get__(class_):
        found = _TYPE_ATTRIBUTES["__dict__"].__get__(base).get(name, MISSING)
        if found is not MISSING:
            return found
    return MISSING


def is_class(value: object) -> bool:
    return issubclass(type(value), type)


def is_immutable(class_: type) -> bool:
    """Whether it is written in C, with no metaclass, and cannot be changed."""
    return type(class_) is type and class_.__flags__ & _IS_IMMUTABLE != 0


def _shared_keys(class_: type) -> list[str] | None:
    """The names that its instances have had. More may be added, but none moves."""
    keys = read_word(id(class_) + layout.TYPE_SHARED_KEYS)
    if keys == 0:
        return None
    entries = keys + layout.KEYS_INDICES + (1 << read_byte(keys + layout.KEYS_LOG2_INDEX_BYTES))
    count = read_word(keys + layout.KEYS_ENTRY_COUNT)
    return [str(read_object(entries + 16 * index)) for index in range(count)]

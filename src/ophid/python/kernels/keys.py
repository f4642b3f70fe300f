"""A key as a kernel is given it, which need not be as an object. Each form has its own kernels.

A form is a letter, or the letters of a tuple's items in brackets: `seen[x + 1, name]` might have "(is)".
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Final, final

from ophid.ir.graph import Value
from ophid.ir.ops import AND
from ophid.ir.types import I64, PTR, VOID, Type
from ophid.python import kinds
from ophid.python.cpython import fields, instance_routines, integers, numbers, objects, routines
from ophid.python.kernels import values
from ophid.python.kernels.kernel import Kernel
from ophid.python.runtime import collecting
from ophid.python.runtime.writer import Writer

RAW_INT: Final = "i"
TEXT: Final = "s"  # An exact `str`.
MEMBER: Final = "m"  # Of an enum whose class is proved to hash it by its name.
ANY: Final = "o"

# In place of an address.
REFUSED: Final = 0
ABSENT: Final = 1


def parameters_of(form: str) -> list[Type]:
    return [I64 if letter == RAW_INT else PTR for letter in form.strip("()")]


@final
class Key:
    """The kernel returns `refusal` wherever it cannot tell a hash or an equality.

    It refuses to match an int or a string with any other type of key, such as 1 with `True`, so the caller
    knows the type of what it has found.
    """

    def __init__(self, w: Writer, form: str, parts: tuple[Value, ...], refusal: int) -> None:
        self.w = w
        self.is_tuple = form.startswith("(")
        self.parts = list(zip(form.strip("()"), parts, strict=True))
        self.refusal = refusal
        self.is_hashed_in_python = MEMBER in form  # So no routine of CPython's may be left to hash it.

    def hash(self) -> Value:
        w = self.w
        lanes = [self._hash_of(letter, part) for letter, part in self.parts]
        if not self.is_tuple:
            return lanes[0]
        state = values.begin_tuple_hash(w)
        for lane in lanes:
            state = values.mix_tuple_hash(w, state, lane)
        return values.finish_tuple_hash(w, state, w.value(len(lanes)))

    def _hash_of(self, letter: str, part: Value) -> Value:
        w = self.w
        if letter == RAW_INT:
            return values.hash_of_int(w, part)
        if letter == ANY:
            result = values.quick_hash(w, part)
            w.give_if(w.equal(result, values.NO_HASH), self.refusal)
            return result
        if letter == MEMBER:
            part = instance_routines.own_attribute(w.e, part, w.pinned(values.MEMBER_NAME), -1)
            self._refuse_unless(part)
            self._refuse_unless(objects.has_type(w.e, part, kinds.STR))
        cached = w.variable(w.get(part, values.STR_HASH))
        with w.when(w.equal(cached.get(), values.NO_HASH)):
            cached.set(w.call_c("PyObject_Hash", I64, part))
        return cached.get()

    def give_if_identical(self, stored: Value, result: Value) -> None:
        """Before a string's hash is read, which may miss the cache."""
        if not self.is_tuple and self.parts[0][0] != RAW_INT:
            self.w.give_if(self.w.equal(stored, self.parts[0][1]), result)

    @contextmanager
    def if_equal(self, stored: Value) -> Iterator[None]:
        """For a key in a table that has the same hash."""
        w = self.w
        with w.once():
            if self.is_tuple:
                is_tuple = values.is_slot_of(
                    w, values.slot_of(w, stored, fields.TYPE_COMPARE), fields.TYPE_COMPARE, tuple
                )
                self._refuse_unless(is_tuple)
                self._refuse_unless(w.equal(w.get(stored, fields.FIXED_SIZE), len(self.parts)))
            for index, (letter, part) in enumerate(self.parts):
                item = w.read(fields.TUPLE_ITEMS.address(w.e, stored), index) if self.is_tuple else stored
                self._stop_unless_equal(letter, part, item)
            yield

    def _stop_unless_equal(self, letter: str, part: Value, stored: Value) -> None:
        w = self.w
        if letter == RAW_INT:
            self._refuse_unless(objects.has_type(w.e, stored, kinds.INT))
            header = w.get(stored, integers.HEADER)
            number = w.variable(integers.small_value(w.e, stored, header))
            with w.unless(integers.is_small(w.e, header)):
                w.stop_unless(w.apply(AND, routines.kinds_of(w.e, stored), kinds.INT64))
                number.set(routines.low_bits(w.e, stored))
            w.stop_unless(w.equal(number.get(), part))
            return
        with w.when(w.differ(stored, part)):
            if letter == TEXT:
                self._refuse_unless(objects.has_type(w.e, stored, kinds.STR))
                w.stop_unless(values.is_same_text(w, stored, part))
            else:
                answer = values.equal(w.e, stored, part, values.MAX_DEPTH)
                self._refuse_unless(w.differ(answer, values.UNDECIDED))
                w.stop_unless(answer)

    def _refuse_unless(self, condition: Value) -> None:
        with self.w.unless(condition):
            self.w.give(self.refusal)

    def make(self, *owned: Value) -> Value:
        """A new reference to the key as an object. If that fails, the kernel drops what it has `owned`."""
        w = self.w
        if not self.is_tuple:
            return self._own(*self.parts[0], owned)
        made = allocated(w, without_collecting(w, "PyTuple_New", len(self.parts)), self.refusal, *owned)
        for index, (letter, part) in enumerate(self.parts):
            w.write(fields.TUPLE_ITEMS.address(w.e, made), index, self._own(letter, part, (made, *owned)))
        return made

    def _own(self, letter: str, part: Value, owned: tuple[Value, ...]) -> Value:
        if letter == RAW_INT:
            return allocated(self.w, numbers.box(self.w.e, part, kinds.INT64), self.refusal, *owned)
        objects.incref(self.w.e, part)
        return part


@cache
def hash_of(form: str) -> Kernel:
    def hash_key(w: Writer, *parts: Value) -> None:
        w.give(Key(w, form, parts, values.NO_HASH).hash())

    return Kernel(I64, parameters_of(form), values.COMPARES, hash_key)


def without_collecting(w: Writer, maker: str, size: Value | int) -> Value:
    """A new container. In 3.11 making one might run the collector's finalisers."""
    if not collecting.IS_EAGER:
        return w.call_c(maker, PTR, size)
    was_enabled = collecting.pause(w.e)
    made = w.call_c(maker, PTR, size)
    collecting.resume(w.e, was_enabled)
    return made


def allocated(w: Writer, made: Value, refusal: int, *owned: Value) -> Value:
    """With no memory the kernel gives up, and CPython will raise the error for itself."""
    with w.unless(made):
        give_up(w, refusal, *owned)
    return made


def give_up(w: Writer, refusal: int, *owned: Value) -> None:
    w.call_c("PyErr_Clear", VOID)
    for each in owned:
        w.decref(each)
    w.give(refusal)

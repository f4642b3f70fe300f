"""Checks the layout table against this interpreter, by reading only.

The checks run in order and stop at the first that fails, so a pointer is followed only once the fields
around it have been found right.
"""

from __future__ import annotations

import _weakref
import ctypes
import sys
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cache
from itertools import repeat
from opcode import opname
from types import CellType, FrameType, MethodType

from ophid.python.cpython import layout, monitoring
from ophid.python.cpython.memory import read_byte, read_int32, read_word, symbol_address, thread_state

TYPE_CHECKING = False  # `ophid.jit` imports this, and would take twice as long with `typing`.
if TYPE_CHECKING:
    from typing import Any

Checks = Iterator[bool]


def find_mismatch() -> str:
    """Which part is not laid out as the table says; empty if all are."""
    for part, checks in [
        ("objects", _objects()),
        ("numbers", _numbers()),
        ("sequences", _sequences()),
        ("iterators", _iterators()),
        ("dicts", _dicts()),
        ("hash tables", _hash_tables()),
        ("functions", _functions()),
        ("exceptions", _exceptions()),
        ("instances", _instances()),
    ]:
        if not all(checks):
            return part
    part = _check_running(object())
    if not part and monitoring.HAS_MONITORING and monitoring.tool_names_offset() == layout.ABSENT:
        return "monitoring tools"
    return part


def is_main_interpreter() -> bool:
    getter = ctypes.PYFUNCTYPE(ctypes.c_void_p)
    current, main = (getter(symbol_address(f"PyInterpreterState_{name}"))() for name in ("Get", "Main"))
    return bool(current == main)


def _holds(owner: object, offset: int, target: object) -> bool:
    return read_word(id(owner) + offset) == id(target)


def _slot(type_: type, number: int) -> int:
    prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_int)
    return int(prototype(symbol_address("PyType_GetSlot"))(type_, number))


def _objects() -> Checks:
    sample = [object()]
    yield _holds(sample, layout.OBJECT_TYPE, list)
    yield read_int32(id(sample[0]) + layout.OBJECT_COUNT) == 1
    yield (read_int32(id(None) + layout.OBJECT_COUNT) < 0) == layout.HAS_IMMORTALS
    yield read_word(id(int) + layout.TYPE_FLAGS) == int.__flags__
    alloc, negative, get_buffer = 47, 30, 1  # As typeslots.h numbers them.
    yield read_word(read_word(id(bytes) + layout.TYPE_AS_BUFFER)) == _slot(bytes, get_buffer)
    yield read_word(id(list) + layout.TYPE_ALLOC) == _slot(list, alloc)
    yield read_word(read_word(id(int) + layout.TYPE_AS_NUMBER) + layout.NUMBER_NEGATIVE) == _slot(
        int, negative
    )


def _numbers() -> Checks:
    half, number = 0.5, -(5 + (7 << layout.DIGIT_BITS))
    yield ctypes.c_double.from_address(id(half) + layout.SCALAR_VALUE).value == half
    yield read_int32(id(number) + layout.INT_HEADER) == (2 << 3 | 2 if layout.INT_HEADER_IS_TAGGED else -2)
    yield read_word(id(number) + layout.INT_DIGITS) == 5 + (7 << 32)


def _sequences() -> Checks:
    items, pair, data, text, wide = [None, int, ...], (int, ...), b"ophidian", "ophidian", "\u03bf\u03c6"
    buffer = bytearray(b"an ophidian")
    del buffer[:3]
    yield all(
        read_word(id(each) + layout.OBJECT_SIZE) == len(each) for each in (items, pair, data, text, buffer)
    )
    yield read_word(id(items) + layout.LIST_CAPACITY) == (items.__sizeof__() - list.__basicsize__) // 8
    yield read_word(read_word(id(items) + layout.LIST_ITEMS) + 8) == id(int)
    yield _holds(pair, layout.TUPLE_ITEMS + 8, ...)
    yield ctypes.string_at(id(data) + layout.BYTES_DATA, len(data)) == data
    yield read_word(id(buffer) + layout.BYTEARRAY_DATA) == ctypes.addressof(ctypes.c_char.from_buffer(buffer))
    yield ctypes.string_at(id(text) + layout.STR_ASCII_DATA, len(text)) == data
    yield ctypes.string_at(id(wide) + layout.STR_COMPACT_DATA, 4) == wide.encode("utf-16-le")
    both = layout.STR_COMPACT | layout.STR_ASCII
    yield [read_byte(id(each) + layout.STR_STATE) & both for each in (text, wide)] == [
        both,
        layout.STR_COMPACT,
    ]
    for each, offsets in [
        (range(1, 9, 3), [layout.RANGE_START, layout.RANGE_STOP, layout.RANGE_STEP]),
        (slice(1, 9, 3), [layout.SLICE_START, layout.SLICE_STOP, layout.SLICE_STEP]),
    ]:
        yield [read_word(id(each) + offset) for offset in offsets] == [id(1), id(9), id(3)]


def _iterators() -> Checks:
    numbers = iter(range(10, 45, 7))
    next(numbers)
    offsets = [layout.RANGE_ITERATOR_START, layout.RANGE_ITERATOR_STEP, layout.RANGE_ITERATOR_LENGTH]
    expected = [17, 7, 4] if layout.RANGE_ITERATOR_INDEX == layout.ABSENT else [10, 7, 5]
    yield [read_word(id(numbers) + offset) for offset in offsets] == expected
    for sequence in [1, 2, 3], (1, 2, 3), b"123", bytearray(3), "123":
        for iterator in iter(sequence), reversed(sequence):
            next(iterator)
            yield read_word(id(iterator) + layout.ITERATOR_INDEX) == 1
            yield _holds(iterator, layout.ITERATOR_SEQUENCE, sequence)
    countdown = repeat(None, 77)
    yield read_word(id(countdown) + layout.REPEAT_COUNT) == 77
    counted, zipped = enumerate(numbers, 7), zip(numbers, strict=True)
    yield [read_word(id(each) + layout.WRAPPER_COUNT) for each in (counted, zipped)] == [7, 1]
    yield _holds(counted, layout.WRAPPER_INNER, numbers)
    yield read_word(read_word(id(zipped) + layout.WRAPPER_INNER) + layout.TUPLE_ITEMS) == id(numbers)


def _dicts() -> Checks:
    sample = {"a": int, "b": ..., "c": None}
    yield read_word(id(sample) + layout.OBJECT_SIZE) == 3 and read_word(id(sample) + layout.DICT_VALUES) == 0
    keys = read_word(id(sample) + layout.DICT_KEYS)
    yield read_word(keys + layout.KEYS_ENTRY_COUNT) == 3 and read_byte(keys + layout.KEYS_KIND) == 1
    yield read_byte(keys + layout.KEYS_LOG2_INDEX_BYTES) == 3 and read_int32(keys + layout.KEYS_VERSION) == 0
    yield read_word(keys + layout.KEYS_INDICES + 8 + 24) == id(...)
    yield _holds(sys, layout.MODULE_DICT, vars(sys))


def _hash_tables() -> Checks:
    for offset, number in (layout.TYPE_HASH, 59), (layout.TYPE_COMPARE, 67), (layout.TYPE_ITER, 62):
        yield read_word(id(tuple) + offset) == _slot(tuple, number)
    yield read_word(id(property) + layout.TYPE_DESCRIPTOR_GET) == _slot(property, 54)
    yield hash("a") % 2**64 == read_word(id("a") + layout.STR_HASH)
    yield hash((1, 2**61)) == hash((1, 1)) == 8389048192121911274
    numbers = set(range(6))
    numbers.add(32)  # It collides, and takes the next free entry.
    numbers.remove(1)
    counts = [read_word(id(numbers) + each) for each in (layout.SET_FILL, layout.SET_SIZE, layout.SET_MASK)]
    yield counts == [7, 6, 31] and read_word(read_word(id(numbers) + layout.SET_TABLE) + 16 * 6) == id(32)
    squares = {0: 0, 32: 1024, 2: 4}  # The second goes to index 0 * 5 + 1 + (32 >> 5), and the third onward.
    keys = read_word(id(squares) + layout.DICT_KEYS)
    yield read_byte(keys + layout.KEYS_LOG2_SIZE) == 3 and read_byte(keys + layout.KEYS_INDICES + 2) == 1
    for iterator, size in (iter(numbers), 6), (iter(squares), 3):
        next(iterator)
        offsets = layout.TABLE_ITERATOR_SIZE, layout.TABLE_ITERATOR_POSITION
        yield [read_word(id(iterator) + offset) for offset in offsets] == [size, 1]
    yield read_word(id(iterator) + layout.DICT_ITERATOR_LEFT) == 2
    yield _holds(defaultdict(list), layout.DEFAULT_FACTORY, list)
    queue = deque([1], 7)
    yield [read_word(id(queue) + offset) for offset in (layout.OBJECT_SIZE, layout.DEQUE_LIMIT)] == [1, 7]
    bound, descriptor = numbers.add, set.add
    definition = read_word(id(descriptor) + layout.DESCRIPTOR_DEFINITION)
    yield definition == read_word(id(bound) + layout.BUILTIN_DEFINITION)


def _functions() -> Checks:
    cell = CellType(...)

    def sample(first: int = 1, *, second: int = 2) -> object:
        return cell

    yield _holds(cell, layout.CELL_CONTENTS, ...)
    yield _holds(sample, layout.FUNCTION_GLOBALS, sample.__globals__)
    yield _holds(sample, layout.FUNCTION_BUILTINS, sys._getframe().f_builtins)
    yield _holds(sample, layout.FUNCTION_CODE, sample.__code__)
    yield _holds(sample, layout.FUNCTION_DEFAULTS, sample.__defaults__)
    yield _holds(sample, layout.FUNCTION_KEYWORD_DEFAULTS, sample.__kwdefaults__)
    yield _holds(sample, layout.FUNCTION_CLOSURE, sample.__closure__)
    yield read_word(id(type(sample)) + layout.TYPE_VECTORCALL_OFFSET) == layout.FUNCTION_VECTORCALL
    yield type(sample.__code__).__basicsize__ == layout.CODE_INSTRUCTIONS
    yield _holds(sample, layout.FUNCTION_NAME, sample.__name__)
    if layout.CODE_VERSION != layout.ABSENT:
        version = read_int32(id(sample.__code__) + layout.CODE_VERSION)
        yield read_int32(id(sample) + layout.FUNCTION_VERSION) == version
    if layout.FUNCTION_ANNOTATE != layout.ABSENT:
        yield _holds(sample, layout.FUNCTION_ANNOTATE, getattr(sample, "__annotate__", None))
    sample.__annotations__ = {}
    yield _holds(sample, layout.FUNCTION_ANNOTATIONS, sample.__annotations__)
    method = MethodType(sample, cell)
    yield _holds(method, layout.METHOD_FUNCTION, sample) and _holds(method, layout.METHOD_SELF, cell)
    yield _holds(cell.__sizeof__, layout.BUILTIN_SELF, cell)


def _instances() -> Checks:
    plain, slotted = type("Plain", (), {}), type("Slotted", (), {"__slots__": ("a",)})
    get_attribute, set_attribute, new, dealloc = 58, 69, 65, 52
    for offset, number in [
        (layout.TYPE_GET_ATTRIBUTE, get_attribute),
        (layout.TYPE_SET_ATTRIBUTE, set_attribute),
        (layout.TYPE_NEW, new),
        (layout.TYPE_DEALLOC, dealloc),
    ]:
        yield read_word(id(plain) + offset) == _slot(plain, number)
    yield read_word(id(slotted) + layout.TYPE_BASIC_SIZE) == slotted.__basicsize__
    yield read_word(id(Exception) + layout.TYPE_DICT_OFFSET) == Exception.__dictoffset__
    yield read_word(read_word(id(vars(slotted)["a"]) + layout.DESCRIPTOR_DEFINITION) + 16) == 16
    yield _holds(_weakref.ref(plain), layout.WEAK_REFERENT, plain)
    first, sample = plain(), plain()
    first.a, sample.b, sample.a = None, ..., int
    yield read_int32(id(plain) + layout.TYPE_VERSION) != 0
    setattr(plain, "c", None)  # noqa: B010
    yield read_int32(id(plain) + layout.TYPE_VERSION) == 0
    yield read_word(read_word(id(plain) + layout.TYPE_SHARED_KEYS) + layout.KEYS_ENTRY_COUNT) == 2
    if layout.INLINE_VALUES == layout.ABSENT:
        values = read_word(id(sample) + layout.VALUES_POINTER) + 1 & ~1
        order = [read_byte(values - 3), read_byte(values - 4)]
    else:
        values = id(sample) + layout.INLINE_VALUES
        order = list(ctypes.string_at(values + layout.VALUES_ITEMS + 8 * read_byte(values), 2))
    yield read_byte(values + layout.VALUES_SET_COUNT) == 2 and order == [1, 0]
    yield read_word(values + layout.VALUES_ITEMS + 8) == id(...)
    yield _holds(sample, layout.MANAGED_DICT, vars(sample))


@cache
def knows_generators() -> bool:
    return all(_generators())


def _generators() -> Checks:
    def state() -> int:
        return ctypes.c_int8.from_address(id(generator) + layout.GENERATOR_STATE).value

    def sample(first: object) -> Iterator[int]:
        yield state()

    generator: Any = sample(...)
    yield type(generator).__basicsize__ == layout.GENERATOR_FRAME + layout.FRAME_SLOTS
    yield _holds(generator, layout.GENERATOR_NAME, sample.__name__)
    yield _holds(generator, layout.GENERATOR_NAME + 8, sample.__qualname__)
    yield layout.GENERATOR_CODE == layout.ABSENT or _holds(generator, layout.GENERATOR_CODE, sample.__code__)
    yield read_int32(id(sample.__code__) + layout.CODE_STACK_SIZE) == sample.__code__.co_stacksize
    yield read_int32(id(sample.__code__) + layout.CODE_LOCAL_COUNT) == len(["first", "state"])
    frame = id(generator) + layout.GENERATOR_FRAME
    yield read_word(frame + layout.FRAME_SLOTS) & ~1 == id(...)
    yield read_byte(frame + layout.FRAME_OWNER) == layout.OWNED_BY_GENERATOR
    states = [state(), next(generator), state()]
    yield states == [layout.GENERATOR_CREATED, layout.GENERATOR_RUNNING, layout.GENERATOR_SUSPENDED]
    offset = read_word(frame + layout.FRAME_INSTRUCTION) - id(sample.__code__) - layout.CODE_INSTRUCTIONS
    yield (
        opname[sample.__code__.co_code[offset - (0 if layout.RESUMES_AFTER_INSTRUCTION else 2)]]
        == "YIELD_VALUE"
    )
    yield next(generator, None) is None and state() > layout.GENERATOR_RUNNING


def _exceptions() -> Checks:
    text = 70  # As typeslots.h numbers it.
    yield read_word(id(KeyError) + layout.TYPE_STR) == _slot(KeyError, text)
    try:
        raise KeyError(...)
    except KeyError as error:
        yield _holds(error, layout.EXCEPTION_ARGS, error.args)
        # In a generator, the thread points into that.
        item = read_word(thread_state() + layout.THREAD_HANDLED)
        yield abs(item - _interpreter_frame(sys._getframe())) < layout.GENERATOR_FRAME and read_word(
            item
        ) == id(error)


def _check_running(marker: object) -> str:
    """Its own frame is the specimen, and waits here while the checks run."""
    if not all(_frame(sys._getframe(), marker)):
        return "frames"
    return "" if _is_thread(sys._getframe()) else "threads"


def _interpreter_frame(frame: FrameType) -> int:
    return read_word(id(frame) + layout.FRAME_OBJECT_FRAME)


def _frame(frame: FrameType, first_local: object) -> Checks:
    assert frame.f_back is not None
    yield FrameType.__basicsize__ == layout.FRAME_OBJECT_DATA + layout.FRAME_SLOTS
    at = _interpreter_frame(frame)
    for offset, target in [
        (layout.FRAME_CODE, frame.f_code),
        (layout.FRAME_GLOBALS, frame.f_globals),
        (layout.FRAME_BUILTINS, frame.f_builtins),
        (layout.FRAME_OBJECT, frame),
        (layout.FRAME_FUNCTION, _check_running),
        (layout.FRAME_SLOTS, first_local),
    ]:
        yield read_word(at + offset) & ~1 == id(target)
    yield read_byte(at + layout.FRAME_OWNER) == layout.OWNED_BY_THREAD
    yield read_word(at + layout.FRAME_PREVIOUS) == _interpreter_frame(frame.f_back)
    yield (
        read_word(at + layout.FRAME_INSTRUCTION)
        == id(frame.f_code) + layout.CODE_INSTRUCTIONS + frame.f_lasti
    )


def _is_thread(caller: FrameType) -> bool:
    """The current frame and the depth change with each call, so those are read here and not by a helper."""
    thread, frame = thread_state(), _interpreter_frame(sys._getframe())
    if read_int32(thread + layout.THREAD_DEPTH_LIMIT) != sys.getrecursionlimit():
        return False
    place = thread + layout.THREAD_FRAME
    if layout.THREAD_CFRAME != layout.ABSENT:
        place = read_word(thread + layout.THREAD_CFRAME) + layout.CFRAME_FRAME
    depth_left = ctypes.c_int32.from_address(thread + layout.THREAD_DEPTH_LEFT)
    return (
        ctypes.c_uint64.from_address(place).value == frame
        and read_word(frame + layout.FRAME_PREVIOUS) == _interpreter_frame(caller)
        and depth_left.value == (lambda: depth_left.value)() + 1
        and 0 < ctypes.c_uint64.from_address(thread + layout.THREAD_DATA_STACK_TOP).value - frame < 1024
        and read_word(thread + layout.THREAD_EXCEPTION) == 0
        and _is_interpreter(read_word(thread + layout.THREAD_INTERPRETER))
    )


def _is_interpreter(interpreter: int) -> bool:
    if layout.INTERPRETER_BREAKER == layout.ABSENT:
        return True
    # The breaker itself is zero, so it is known by its neighbour.
    return read_int32(interpreter + layout.INTERPRETER_DEPTH_LIMIT) == sys.getrecursionlimit()

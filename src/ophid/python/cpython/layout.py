"""Where CPython keeps things, in bytes. `selftest` checks this table against the running interpreter.

It is the same on x86-64 and AArch64. A field that this version lacks is `ABSENT`.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # `ophid.jit` imports this, and would take twice as long with `typing`.
if TYPE_CHECKING:
    from typing import Final

OLDEST: Final = 11
NEWEST: Final = 15
MINOR: Final[int] = sys.version_info[1]
ABSENT: Final = -1


def _by_version(*offsets: int) -> int:
    """From 3.11 on. The last one given holds for the versions after it."""
    return offsets[max(0, min(MINOR - OLDEST, len(offsets) - 1))]


HAS_IMMORTALS: Final = MINOR >= 12  # Their count is negative in its low 32 bits, and never changes.
HAS_TAGGED_SLOTS: Final = MINOR >= 14  # Bit 0 of a frame's slot means that it holds no count.
EMPTY_SLOT: Final = 1 if HAS_TAGGED_SLOTS else 0

OBJECT_COUNT: Final = 0
OBJECT_TYPE: Final = 8
OBJECT_SIZE: Final = 16  # Of a list, tuple, str, bytes, bytearray or `array.array`; and a dict's length.

TYPE_VECTORCALL_OFFSET: Final = 56
TYPE_AS_NUMBER: Final = 96
TYPE_HASH: Final = 120
TYPE_STR: Final = 136
TYPE_AS_BUFFER: Final = 160  # It points first to the function that gets one.
TYPE_FLAGS: Final = 168
TYPE_COMPARE: Final = 200
TYPE_ITER: Final = 216
TYPE_DESCRIPTOR_GET: Final = 272
TYPE_ALLOC: Final = 304
NUMBER_NEGATIVE: Final = 48
TYPE_NAME: Final = 24
TYPE_BASIC_SIZE: Final = 32
TYPE_DEALLOC: Final = 48
TYPE_GET_ATTRIBUTE: Final = 144
TYPE_SET_ATTRIBUTE: Final = 152
TYPE_DICT_OFFSET: Final = 288
TYPE_NEW: Final = 312
TYPE_VERSION: Final = 384  # 32 bits.
TYPE_SHARED_KEYS: Final = _by_version(872, 880, 880, 880, 888)
DESCRIPTOR_DEFINITION: Final = 40  # A slot's `PyMemberDef`, which is in the stable ABI.
WEAK_REFERENT: Final = 16

# An instance whose dict CPython manages.
MANAGED_DICT: Final = -24
VALUES_POINTER: Final = _by_version(-32, -24, ABSENT)
INLINE_VALUES: Final = _by_version(ABSENT, ABSENT, 16)  # In a class with no slots.
VALUES_ITEMS: Final = _by_version(0, 0, 8)
VALUES_SET_COUNT: Final = _by_version(-2, -2, 1)  # A byte.

# In 3.11 the header is the count of digits, with the number's sign. Later it is `count << 3 | 1 - sign`.
INT_HEADER: Final = 16
INT_HEADER_IS_TAGGED: Final = MINOR >= 12
INT_DIGITS: Final = 24  # 32 bits each, lowest first.
DIGIT_BITS: Final = 30
SCALAR_VALUE: Final = 16  # Of a float, or of a NumPy scalar.

LIST_ITEMS: Final = 24  # A pointer to them.
LIST_CAPACITY: Final = 32
TUPLE_ITEMS: Final = _by_version(24, 24, 24, 32)  # In place.
BYTES_DATA: Final = 32  # In place.
BYTEARRAY_DATA: Final = 40  # A pointer.
STR_HASH: Final = 24  # -1 until it is asked for.
STR_STATE: Final = 32  # A byte: two bits for interning, three for a character's size, compact, ASCII.
STR_COMPACT: Final = 1 << 5
STR_ASCII: Final = 1 << 6
STR_ASCII_DATA: Final = _by_version(48, 40)  # In place, if it is compact and ASCII,
STR_COMPACT_DATA: Final = _by_version(72, 56)  # or only compact.

RANGE_START: Final = 16  # These three are objects, as are a slice's three.
RANGE_STOP: Final = 24
RANGE_STEP: Final = 32
SLICE_START: Final = 16
SLICE_STOP: Final = 24
SLICE_STEP: Final = 32

# In 3.11 the index moves. Later the start does, and the length counts down.
RANGE_ITERATOR_INDEX: Final = _by_version(16, ABSENT)
RANGE_ITERATOR_START: Final = _by_version(24, 16)
RANGE_ITERATOR_STEP: Final = _by_version(32, 24)
RANGE_ITERATOR_LENGTH: Final = _by_version(40, 32)
ITERATOR_INDEX: Final = 16  # Over any built-in sequence, forward or in reverse.
ITERATOR_SEQUENCE: Final = 24  # May be null once it is exhausted; from 3.13 a list's index may then be -1.
WRAPPER_COUNT: Final = 16  # The next count of an `enumerate`, or how many iterators a `zip` has.
WRAPPER_INNER: Final = 24  # The iterator of one, or the tuple of those of the other.

DICT_WATCHERS: Final = _by_version(ABSENT, 24)  # A byte, with a bit for each.
DICT_VERSION: Final = _by_version(24, 24, 24, ABSENT)  # Its high bits differ after any change.
DICT_KEYS: Final = 32
DICT_VALUES: Final = 40  # Null unless the keys are shared.
KEYS_LOG2_SIZE: Final = 8  # A byte, like the next.
KEYS_LOG2_INDEX_BYTES: Final = 9
KEYS_KIND: Final = 10  # A byte: 1 if all are `str`, and an entry is then a key and a value.
KEYS_VERSION: Final = 12  # 32 bits.
KEYS_ENTRY_COUNT: Final = 24
KEYS_INDICES: Final = 32  # The entries follow them.
DEFAULT_FACTORY: Final = 48  # Of a `defaultdict`.

SET_FILL: Final = 16  # Its size, and the entries that were deleted.
SET_SIZE: Final = 24
SET_MASK: Final = 32
SET_TABLE: Final = 40  # A pointer to entries, each a key and its hash.
TABLE_ITERATOR_POSITION: Final = 32  # Over a dict or a set, like the next.
TABLE_ITERATOR_SIZE: Final = 24  # What the size was when it began.
DICT_ITERATOR_LEFT: Final = 48
DEQUE_LIMIT: Final = 64  # Negative if it has none.

REPEAT_COUNT: Final = 24  # How many items an `itertools.repeat` has left.

EXCEPTION_ARGS: Final = 24
CELL_CONTENTS: Final = 16
MODULE_DICT: Final = 16
METHOD_FUNCTION: Final = 16
METHOD_SELF: Final = 24
BUILTIN_DEFINITION: Final = 16
DEFINITION_FUNCTION: Final = 8  # Of a `PyMethodDef`, which is in the stable ABI.
DEFINITION_FLAGS: Final = 16  # 32 bits.
BUILTIN_SELF: Final = 24

FUNCTION_GLOBALS: Final = 16
FUNCTION_BUILTINS: Final = 24
FUNCTION_NAME: Final = 32
FUNCTION_CODE: Final = 48
FUNCTION_DEFAULTS: Final = 56
FUNCTION_KEYWORD_DEFAULTS: Final = 64
FUNCTION_CLOSURE: Final = 72
FUNCTION_ANNOTATIONS: Final = 112
FUNCTION_ANNOTATE: Final = _by_version(ABSENT, ABSENT, ABSENT, 120)
FUNCTION_VECTORCALL: Final = _by_version(120, 128, 128, 136)
FUNCTION_VERSION: Final = FUNCTION_VECTORCALL + 8  # 32 bits.

CODE_STACK_SIZE: Final = _by_version(68, 64)  # 32 bits, like the next.
CODE_LOCAL_COUNT: Final = CODE_STACK_SIZE + 8
CODE_VERSION: Final = _by_version(ABSENT, 92)  # 32 bits. A new function starts with it.
CODE_INSTRUCTIONS: Final = _by_version(184, 192, 200, 208)

# `_PyInterpreterFrame`.
FRAME_FUNCTION: Final = _by_version(0, 16)
FRAME_CODE: Final = _by_version(32, 0)
FRAME_GLOBALS: Final = _by_version(8, 24)
FRAME_BUILTINS: Final = _by_version(16, 32)
FRAME_NAMESPACE: Final = _by_version(24, 40)  # `f_locals`.
FRAME_OBJECT: Final = _by_version(40, 48)
FRAME_PREVIOUS: Final = _by_version(48, 8)
FRAME_INSTRUCTION: Final = 56  # The one that is running.
RESUMES_AFTER_INSTRUCTION: Final = MINOR < 13  # To start at one, point at the code unit before it.
FRAME_STACK_TOP: Final = 64  # A 32-bit count of slots, locals included; an address if slots are tagged.
FRAME_OWNER: Final = _by_version(69, 70, 70, 74)  # A byte.
FRAME_SLOTS: Final = _by_version(72, 72, 72, 80)
OWNED_BY_THREAD: Final = 0
OWNED_BY_FRAME_OBJECT: Final = 2

# `PyGenObject`, and the values of its state. These are checked when a generator is first met.
GENERATOR_CODE: Final = _by_version(16, ABSENT)
GENERATOR_NAME: Final = _by_version(32, 24)  # The qualified name follows, as it does a function's.
GENERATOR_STATE: Final = _by_version(75, 67)  # A signed byte.
GENERATOR_FRAME: Final = _by_version(80, 72)
GENERATOR_CREATED: Final = _by_version(-2, -2, -3, -3, 0)
GENERATOR_SUSPENDED: Final = _by_version(-1, -1, -2, -2, 1)
GENERATOR_DELEGATING: Final = _by_version(-1, -1, -1, -1, 2)
GENERATOR_RUNNING: Final = _by_version(0, 0, 0, 0, 4)
OWNED_BY_GENERATOR: Final = 1

# `PyFrameObject`.
FRAME_OBJECT_BACK: Final = 16
FRAME_OBJECT_FRAME: Final = 24
FRAME_OBJECT_TRACE: Final = 32
FRAME_OBJECT_DATA: Final = _by_version(48, 48, 64, 72)  # Where the frame goes when it outlives its call.

# `PyThreadState`.
THREAD_INTERPRETER: Final = 16
THREAD_BREAKER: Final = _by_version(ABSENT, ABSENT, 24)
THREAD_CFRAME: Final = _by_version(56, 56, ABSENT)
CFRAME_FRAME: Final = _by_version(8, 0, ABSENT)
THREAD_FRAME: Final = _by_version(ABSENT, ABSENT, 72)
THREAD_DEPTH_LEFT: Final = _by_version(32, 28, 44, 48, 52)  # 32 bits, like the next three.
THREAD_DEPTH_LIMIT: Final = THREAD_DEPTH_LEFT + 4
THREAD_C_DEPTH_LEFT: Final = _by_version(ABSENT, 36, 52, ABSENT)
THREAD_TRACING: Final = _by_version(44, 44, 60, 60, 64)  # Not zero inside a trace function.
THREAD_PROFILE_FUNCTION: Final = _by_version(64, 64, 80, 80, 104)
THREAD_TRACE_FUNCTION: Final = THREAD_PROFILE_FUNCTION + 8
THREAD_EXCEPTION: Final = _by_version(96, 96, 112, 112, 136)  # Null unless one is being raised.
THREAD_HANDLED: Final = _by_version(120, 104, 120, 120, 144)  # It points to the exception being handled.
THREAD_DATA_STACK_TOP: Final = _by_version(304, 240, 240, 240, 264)

INTERPRETER_BREAKER: Final = _by_version(100, 368, ABSENT)  # 32 bits.
INTERPRETER_DEPTH_LIMIT: Final = _by_version(96, 376, ABSENT)

# `array.array`, and NumPy's arrays and dtypes. `libraries` checks these when it first meets them.
ARRAY_DATA: Final = 24
ARRAY_DESCRIPTOR: Final = 40  # One address for each typecode.
NDARRAY_DATA: Final = 16
NDARRAY_NDIM: Final = 24  # 32 bits.
NDARRAY_SHAPE: Final = 32  # A pointer, like the strides.
NDARRAY_STRIDES: Final = 40
NDARRAY_BASE: Final = 48
NDARRAY_DTYPE: Final = 56
NDARRAY_FLAGS: Final = 64  # 32 bits.
NDARRAY_C_CONTIGUOUS: Final = 1
NDARRAY_WRITEABLE: Final = 0x400
NDARRAY_WRITES_BACK: Final = 0x2000  # To its base, when it is freed.
NDARRAY_WARNS_ON_WRITE: Final = 1 << 31  # As a result of `broadcast_arrays` does.
DTYPE_SCALAR_TYPE: Final = 16
DTYPE_BYTE_ORDER: Final = 26  # A character.
UFUNC_LOOPS: Final = 32  # Pointers to two arrays, with an entry for each of its `types`.
UFUNC_LOOP_DATA: Final = 40
UFUNC_LOOP_COUNT: Final = 48  # 32 bits.

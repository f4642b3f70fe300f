"""The records that native routines share with compiled code and with Python. Every field is one word."""

from array import array
from typing import Final, final

from ophid.ir.effects import MEMORY, Heap
from ophid.ir.types import I64, PTR, Type
from ophid.python.cpython import heaps
from ophid.python.cpython.fields import Field

WORD: Final = 8


@final
class Structure:
    def __init__(self) -> None:
        self.size = 0

    def field(self, type_: Type, heap: Heap = MEMORY) -> Field:
        self.size += WORD
        return Field(self.size - WORD, type_, heap)

    def new(self, count: int = 1) -> "array[int]":
        return array("q", bytes(self.size * count))


def index_of(field: Field) -> int:
    return field.offset // WORD


def address_of(words: "array[int]") -> int:
    return words.buffer_info()[0]


# One call of the driver. It lives on the driver's stack, and compiled functions pass it down.
ACTIVATION: Final = Structure()
THREAD: Final = ACTIVATION.field(PTR, heaps.IMMUTABLE)
BREAKER: Final = ACTIVATION.field(PTR, heaps.IMMUTABLE)
STACK_LIMIT: Final = ACTIVATION.field(PTR, heaps.IMMUTABLE)
CURRENT_FRAME: Final = ACTIVATION.field(PTR, heaps.IMMUTABLE)  # The address of the thread's own field.
DISTURBED: Final = ACTIVATION.field(I64, heaps.FRAME)  # An open call kept a frame, or began to trace.
KEPT_FRAMES: Final = ACTIVATION.field(PTR)  # A list, through OUTER.
LEFT_SLOTS: Final = ACTIVATION.field(PTR)  # What a shadow hands to the compiled loop that takes over from it,
LEFT_GATE: Final = ACTIVATION.field(PTR)  # and which loop that is.

# A place in a shadow at which a frame can stand.
PLACE: Final = Structure()
CODE: Final = PLACE.field(PTR)
RUNNING: Final = PLACE.field(PTR)  # The frame's instruction pointer while it calls or throws,
RESUMING: Final = PLACE.field(PTR)  # and in order to go on.
LOCAL_COUNT: Final = PLACE.field(I64)
SLOT_CAPACITY: Final = PLACE.field(I64)
HAS_NAMESPACE: Final = PLACE.field(I64)  # As a module's own code has: its globals.
THROWS: Final = PLACE.field(I64)

# What comes just before each `_PyInterpreterFrame` that the runtime makes.
HEADER: Final = Structure()
OUTER: Final = HEADER.field(PTR)  # In a chain, the frame that called this one.
OUTERMOST: Final = HEADER.field(PTR)  # Only in the first frame of a chain.
FRAME_PLACE: Final = HEADER.field(PTR)
NUMBER: Final = HEADER.field(
    I64
)  # Of a linked frame: how many of its activation's it makes, with its callers.
CHARGE: Final = HEADER.field(I64)  # What linking it took from the thread's depth.
OWNER: Final = HEADER.field(PTR)  # While the interpreter runs it, the activation.
SIGNATURE: Final = HEADER.field(PTR)  # Then the frame's own address, which tells it from one of CPython's.

# A unit.
UNIT: Final = Structure()
ENTRY: Final = UNIT.field(PTR)  # Its root, or null once an exit has got hot.
EXITS: Final = UNIT.field(PTR)

EXIT: Final = Structure()
TAKEN: Final = EXIT.field(I64)
TAKEN_LIMIT: Final = EXIT.field(I64)
RECIPE: Final = EXIT.field(PTR)

# A way into compiled code: a function's top, or a loop's header.
GATE: Final = Structure()
GATE_OWNER: Final = GATE.field(PTR)  # The object that keeps the code alive, or null.
GATE_UNIT: Final = GATE.field(PTR)
WAIT: Final = GATE.field(I64)  # Passes to let by before Python is asked what to do.

# The state of one function, shared by its closures.
TIER: Final = Structure()
ORIGINAL: Final = TIER.field(PTR)  # The code that all this is for. Null once it is left to CPython.
START: Final = TIER.field(PTR)  # A place. Null until there is a shadow.
GATES: Final = TIER.field(PTR)  # That of the top, and then one for each site.
HEAT: Final = TIER.field(PTR)  # The shadow's own count of calls and loop trips,
HEAT_LIMIT: Final = TIER.field(PTR)  # and the count from which the gates are tried.
PLAIN_COUNT: Final = TIER.field(I64)  # So many positional arguments need no binding; -1 if all do.
POSITIONAL_COUNT: Final = TIER.field(I64)
NAMED_COUNT: Final = TIER.field(I64)  # With the keyword-only parameters.
PARAMETER_COUNT: Final = TIER.field(I64)
EXTRA_ARGUMENTS: Final = TIER.field(I64)  # The index of `*args`, or -1.
EXTRA_KEYWORDS: Final = TIER.field(I64)
NAMES: Final = TIER.field(PTR)  # A tuple.
KEYWORD_INDICES: Final = TIER.field(PTR)  # A dict.
